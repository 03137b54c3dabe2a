//! Selections along one axis.

use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use hdfref_model::Span;

use crate::{Error, Result};

/// Indexes along one axis. It is made from an index or a range: `5.into()`, `(2..8).into()`.
///
/// A read takes one for each axis, and reads the whole of any axes after the last. An index keeps
/// its axis, with length 1. What lies past an axis's end is an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slice {
    start: u64,
    end: Option<u64>,
    step: u64,
}

impl Slice {
    /// The whole axis.
    pub const ALL: Self = Self { start: 0, end: None, step: 1 };

    /// Every `step`-th index, from the first.
    #[must_use]
    pub fn step_by(self, step: u64) -> Self {
        Self { step, ..self }
    }

    /// The selection that `slices` make in `shape`.
    pub(super) fn resolve(slices: &[Self], shape: &[u64]) -> Result<Vec<Span>> {
        if slices.len() > shape.len() {
            return Err(Error::invalid(format!(
                "the slice has {} axes, and the shape is {shape:?}",
                slices.len()
            )));
        }
        let span = |(axis, length): (usize, &u64)| {
            let Self { start, end, step } = slices.get(axis).copied().unwrap_or(Self::ALL);
            let end = end.unwrap_or(*length);
            if step == 0 {
                return Err(Error::invalid("a slice's step must be at least 1"));
            }
            if start > end || end > *length {
                return Err(Error::invalid(format!(
                    "{start}:{end} does not lie within axis {axis} of the shape {shape:?}"
                )));
            }
            Ok(Span { start, count: (end - start).div_ceil(step), step })
        };
        shape.iter().enumerate().map(span).collect()
    }
}

impl From<u64> for Slice {
    fn from(index: u64) -> Self {
        (index..index.saturating_add(1)).into()
    }
}

impl From<Range<u64>> for Slice {
    fn from(range: Range<u64>) -> Self {
        Self { start: range.start, end: Some(range.end), step: 1 }
    }
}

impl From<RangeFrom<u64>> for Slice {
    fn from(range: RangeFrom<u64>) -> Self {
        Self { start: range.start, ..Self::ALL }
    }
}

impl From<RangeTo<u64>> for Slice {
    fn from(range: RangeTo<u64>) -> Self {
        (0..range.end).into()
    }
}

impl From<RangeFull> for Slice {
    fn from(_: RangeFull) -> Self {
        Self::ALL
    }
}
