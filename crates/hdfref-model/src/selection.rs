//! Strided selections: one [`Span`] for each axis.

use hdfref_core::{Error, Result};

/// `count` indexes along one axis: `start`, `start + step`, and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first index.
    pub start: u64,
    /// How many there are.
    pub count: u64,
    /// The distance between them, at least 1.
    pub step: u64,
}

impl Span {
    /// `count` neighbouring indexes.
    pub fn new(start: u64, count: u64) -> Self {
        Self { start, count, step: 1 }
    }

    /// The selection of everything in `shape`.
    pub fn all(shape: &[u64]) -> Vec<Self> {
        shape.iter().map(|length| Self::new(0, *length)).collect()
    }

    /// The shape of what `selection` picks.
    pub fn shape(selection: &[Self]) -> Vec<u64> {
        selection.iter().map(|span| span.count).collect()
    }

    /// Fails unless `selection` lies within `shape`.
    pub fn check(selection: &[Self], shape: &[u64]) -> Result<()> {
        let fits = |(span, length): (&Self, &u64)| {
            span.step > 0 && (span.count == 0 || span.last() < *length)
        };
        if selection.len() == shape.len() && selection.iter().zip(shape).all(fits) {
            return Ok(());
        }
        Err(Error::invalid(format!("the selection does not lie within the shape {shape:?}")))
    }

    /// The index `steps` steps from the start, saturating.
    #[inline]
    pub fn at(self, steps: u64) -> u64 {
        self.start.saturating_add(steps.saturating_mul(self.step))
    }

    /// The last index of a span that has one.
    #[inline]
    pub fn last(self) -> u64 {
        self.at(self.count.saturating_sub(1))
    }

    /// The indexes among the `length` from `low`, counted from `low`, and how many came before them.
    #[inline]
    pub fn within(self, low: u64, length: u64) -> Option<(Self, u64)> {
        let steps_to = |index: u64| {
            let distance = index.saturating_sub(self.start);
            if self.step > 1 { distance.div_ceil(self.step) } else { distance }.min(self.count)
        };
        let before = steps_to(low);
        let count =
            steps_to(low.saturating_add(length)).checked_sub(before).filter(|count| *count > 0)?;
        Some((Self { start: self.at(before).saturating_sub(low), count, step: self.step }, before))
    }

    /// Cuts `selection` into consecutive parts, in C order, of at most `most` elements each.
    pub fn split(selection: &[Self], most: u64) -> impl Iterator<Item = Vec<Self>> + use<> {
        let part = crate::grid::largest_run(&Self::shape(selection), most);
        let grid = crate::grid::chunk_counts(&Self::shape(selection), &part);
        let selection = selection.to_vec();
        (0..crate::grid::element_count(&grid).unwrap_or(u64::MAX)).map(move |index| {
            let mut position = vec![0; grid.len()];
            crate::grid::position_of(index, &grid, &mut position);
            let cut = |((span, at), length): ((&Self, u64), &u64)| {
                let before = at.saturating_mul(*length);
                Self {
                    start: span.at(before),
                    count: span.count.saturating_sub(before).min(*length),
                    step: span.step,
                }
            };
            selection.iter().zip(position).zip(&part).map(cut).collect()
        })
    }
}
