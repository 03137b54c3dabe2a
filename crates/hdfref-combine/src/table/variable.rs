//! What all the inputs hold of one variable.

use hdfref_cf::Clock;
use hdfref_model::{Array, Attributes};

use super::part::Part;
use crate::ids::{InputId, ScopeId};

/// A variable that at least one input has. Emptying its parts leaves it out of the result.
#[derive(Default)]
pub(crate) struct Variable {
    pub(crate) scope: ScopeId,
    pub(crate) name: String,
    /// Its path, without the first slash.
    pub(crate) path: String,
    /// By rising input.
    pub(crate) parts: Vec<Part>,
    /// Whether the user wants each input's values of it.
    pub(crate) is_per_file: bool,
}

impl Variable {
    pub(crate) fn part(&self, input: InputId) -> Option<&Part> {
        self.parts.get(self.parts.binary_search_by_key(&input, |part| part.input).ok()?)
    }

    /// Adds `parts`, in place of any that their inputs had.
    pub(crate) fn put(&mut self, mut parts: Vec<Part>) {
        parts.append(&mut self.parts);
        parts.sort_by_key(|part| part.input);
        parts.dedup_by_key(|part| part.input);
        self.parts = parts;
    }

    /// The inputs that have it.
    pub(crate) fn holders(&self) -> impl Iterator<Item = InputId> + Clone {
        self.parts.iter().map(|part| part.input)
    }

    /// The array of its first part.
    pub(crate) fn first(&self) -> Option<&Array> {
        self.parts.first().map(|part| &part.array)
    }

    /// The dimensions of its first part.
    pub(crate) fn dimensions(&self) -> &[String] {
        self.first().map_or(&[], |array| &array.dimensions)
    }

    /// What its first part counts on, if it holds times.
    pub(crate) fn clock(&self) -> Option<Clock> {
        Clock::of(&self.first()?.attributes)
    }

    pub(crate) fn is_coordinate(&self) -> bool {
        self.parts.first().is_some_and(Part::is_coordinate)
    }

    /// Whether any input gives it `dimension`.
    pub(crate) fn has(&self, dimension: &str) -> bool {
        self.parts.iter().any(|part| part.length(dimension).is_some())
    }

    pub(crate) fn has_any(&self, dimensions: &[String]) -> bool {
        dimensions.iter().any(|name| self.has(name))
    }

    /// Whether all its parts have the same dimensions in the same order.
    pub(crate) fn is_aligned(&self) -> bool {
        self.parts.array_windows().all(|[a, b]| a.array.dimensions == b.array.dimensions)
    }

    /// The attributes of its parts, without most repeats.
    pub(crate) fn attribute_sets(&self) -> impl Iterator<Item = &Attributes> {
        distinct(self.parts.iter().map(|part| &part.array.attributes))
    }
}

pub(super) fn distinct<'a>(
    sets: impl Iterator<Item = &'a Attributes>,
) -> impl Iterator<Item = &'a Attributes> {
    let mut last = None;
    sets.filter(move |set| last.replace(*set) != Some(*set))
}
