//! The one way in which a joined variable is stored, and the part that it follows.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::hash::Hash;

use hdfref_cf::{CODING, MASKS, VALID};
use hdfref_model::{Array, Attributes, DataType, Values};

use crate::table::Part;

/// Bytes of one variable that may be read to learn whether its missing values clash.
pub(super) const SCAN_BYTES: u64 = 32 << 20;

pub(crate) struct Unified {
    pub(crate) dtype: DataType,
    /// Those of them that it [decides](Self::decides) are true of the joined variable.
    pub(super) attributes: Attributes,
    /// What holes hold, if it has any.
    pub(crate) fill: Option<Values>,
}

impl Unified {
    pub(super) fn like(array: &Array) -> Self {
        Self { dtype: array.dtype.clone(), attributes: array.attributes.clone(), fill: None }
    }

    /// The attributes that unifying answers for, in a variable like `array`.
    pub(crate) fn decides(array: &Array) -> impl Iterator<Item = &'static str> + use<> {
        let is_text = array.dtype.is_text();
        let has_range = array.dtype.number().is_some() && !array.is_coordinate();
        let coding = CODING.into_iter().filter(move |name| !is_text || MASKS.contains(name));
        coding.chain(VALID.into_iter().filter(move |_| has_range))
    }

    /// Gives `array` its type and those attributes.
    pub(crate) fn apply(&self, array: &mut Array) {
        array.dtype.clone_from(&self.dtype);
        for name in Self::decides(array) {
            match self.attributes.get(name) {
                Some(values) if array.attributes.get(name) == Some(values) => {}
                Some(values) => array.attributes.set(name, values.clone()),
                None => array.attributes.remove(name),
            }
        }
    }
}

/// The first of `candidates` in the class that has the most elements, among those of the highest
/// rank. `describe` gives a candidate's part, class and rank.
pub(crate) fn leader<'a, T: Copy, C: Eq + Hash, R: Ord + Copy>(
    candidates: impl IntoIterator<Item = T>,
    describe: impl Fn(T) -> (&'a Part, C, R),
) -> Option<T> {
    let mut classes = HashMap::new();
    for candidate in candidates {
        let (part, class, rank) = describe(candidate);
        let ((_, weight, _), _) =
            classes.entry(class).or_insert(((rank, 0u64, Reverse(part.input)), candidate));
        *weight = weight.saturating_add(part.element_count());
    }
    classes.into_values().max_by_key(|(standing, _)| *standing).map(|(_, candidate)| candidate)
}
