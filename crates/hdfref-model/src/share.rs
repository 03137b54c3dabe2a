//! Keeps one copy of what many files repeat.

use std::collections::HashSet;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::{Attributes, DataTree, Encoding, Names, Values};

/// Makes equal attributes, dimensions, encodings and kept values one allocation, across datasets.
///
/// That bounds the memory of a long series, and lets comparisons stop at the pointer.
#[derive(Debug, Default)]
pub struct Sharing {
    attributes: Pool<Attributes>,
    dimensions: Pool<Names>,
    encodings: Pool<Arc<Encoding>>,
    values: Pool<Arc<Values>>,
}

impl Sharing {
    /// Swaps the parts of `dataset` for equal ones met before.
    pub fn apply(&self, dataset: &mut DataTree) {
        self.attributes.share(dataset.groups.iter_mut().flat_map(|group| {
            let of_arrays = group.arrays.iter_mut().map(|array| &mut array.attributes);
            of_arrays.chain([&mut group.attributes])
        }));
        let arrays = dataset.groups.iter_mut().flat_map(|group| &mut group.arrays);
        self.dimensions.share(arrays.map(|array| &mut array.dimensions));
        self.encodings.share(dataset.pieces_mut().map(|piece| &mut piece.encoding));
        self.values.share(dataset.pieces_mut().filter_map(|piece| piece.values.as_mut()));
    }
}

#[derive(Debug)]
struct Pool<T> {
    /// The items of one dataset. Most others repeat them in order, which needs no hash and no lock.
    usual: OnceLock<Vec<T>>,
    known: Mutex<HashSet<T>>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { usual: OnceLock::new(), known: Mutex::default() }
    }
}

impl<T: Clone + Eq + Hash> Pool<T> {
    fn share<'i>(&self, items: impl Iterator<Item = &'i mut T>)
    where
        T: 'i,
    {
        let (usual, mut met) = (self.usual.get(), Vec::new());
        for (at, item) in items.enumerate() {
            let same = usual.and_then(|usual| usual.get(at)).filter(|usual| *usual == item);
            *item = same.cloned().unwrap_or_else(|| self.first_like(item));
            met.extend(usual.is_none().then(|| item.clone()));
        }
        self.usual.get_or_init(|| met);
    }

    fn first_like(&self, item: &T) -> T {
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        known.get(item).cloned().unwrap_or_else(|| {
            known.insert(item.clone());
            item.clone()
        })
    }
}
