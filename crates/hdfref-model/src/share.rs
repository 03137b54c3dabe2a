//! Keeps one copy of what many files repeat.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::{Arc, Mutex, PoisonError};

use crate::{Attributes, Dataset, Encoding, Place, Source, Values};

/// Makes equal attributes, encodings, sources and kept values one allocation, across datasets.
///
/// That bounds the memory of a long series, and lets comparisons stop at the pointer.
#[derive(Debug, Default)]
pub struct Sharing {
    attributes: Pool<Attributes>,
    encodings: Pool<Arc<Encoding>>,
    sources: Pool<Arc<Source>>,
    values: Pool<Arc<Values>>,
}

impl Sharing {
    /// Swaps the parts of `dataset` for equal ones met before.
    pub fn apply(&self, dataset: &mut Dataset) {
        for group in &mut dataset.groups {
            self.attributes.share(&mut group.attributes);
            group.arrays.iter_mut().for_each(|array| self.attributes.share(&mut array.attributes));
        }
        for piece in dataset.pieces_mut() {
            self.encodings.share(&mut piece.encoding);
            piece.values.iter_mut().for_each(|values| self.values.share(values));
        }
    }

    /// Also swaps its sources, which a snapshot repeats for each piece.
    pub(crate) fn apply_with_sources(&self, dataset: &mut Dataset) {
        self.apply(dataset);
        dataset.inputs.iter_mut().for_each(|source| self.sources.share(source));
        for place in dataset.pieces_mut().flat_map(|piece| piece.chunks.places_mut()) {
            if let Place::File(source) = place {
                self.sources.share(source);
            }
        }
    }
}

#[derive(Debug)]
struct Pool<T>(Mutex<HashSet<T>>);

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone + Eq + Hash> Pool<T> {
    fn share(&self, item: &mut T) {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match known.get(item).cloned() {
            Some(first) => {
                drop(known);
                *item = first;
            }
            None => drop(known.insert(item.clone())),
        }
    }
}
