//! Which chunks a strided selection touches, and so which parts of an index it needs.

use alloc::vec::Vec;
use core::cmp::Ordering;
use core::num::NonZeroU64;

/// `count` elements along one axis, `step` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stride {
    /// The first element.
    pub start: u64,
    /// From each element to the next. Zero counts as one.
    pub step: u64,
    /// How many elements there are.
    pub count: u64,
}

/// The chunks that a [`Stride`] touches on its axis.
#[derive(Clone, Copy, Debug)]
struct Axis {
    start: u64,
    step: NonZeroU64,
    chunk: NonZeroU64,
    first: u64,
    last: u64,
}

impl Axis {
    /// The first touched chunk at or after `position`.
    #[inline]
    fn next(&self, position: u64) -> Option<u64> {
        if position <= self.first {
            return Some(self.first);
        }
        if position > self.last {
            return None;
        }
        if self.step <= self.chunk {
            return Some(position);
        }
        let ahead = position.checked_mul(self.chunk.get())?.checked_sub(self.start)?;
        Some(ahead.checked_next_multiple_of(self.step.get())?.checked_add(self.start)? / self.chunk)
    }
}

/// A set of positions in the grid of chunks. It is never empty.
#[derive(Clone, Debug)]
pub(super) struct Region(Vec<Axis>);

impl Region {
    /// The chunks of `chunk_shape` that `strides` touch, if any.
    pub(super) fn new(strides: &[Stride], chunk_shape: &[u64]) -> Option<Self> {
        let axis = |(stride, chunk): (&Stride, &u64)| {
            let (start, chunk) = (stride.start, NonZeroU64::new(*chunk)?);
            let step = NonZeroU64::new(stride.step).unwrap_or(NonZeroU64::MIN);
            let end = start.saturating_add(stride.count.checked_sub(1)?.saturating_mul(step.get()));
            Some(Axis { start, step, chunk, first: start / chunk, last: end / chunk })
        };
        strides.iter().zip(chunk_shape).map(axis).collect::<Option<_>>().map(Self)
    }

    /// The same region, with `axis` moved to the front.
    pub(super) fn with_first(&self, axis: usize) -> Self {
        let mut axes = self.0.clone();
        if let Some(front) = axes.get_mut(..=axis) {
            front.rotate_right(1);
        }
        Self(axes)
    }

    #[inline]
    pub(super) fn contains(&self, position: &[u64]) -> bool {
        self.0.iter().zip(position).all(|(axis, at)| axis.next(*at) == Some(*at))
    }

    /// Whether any position lies from `lower` to `upper` in row-major order. An empty bound is open.
    pub(super) fn meets(&self, lower: &[u64], upper: &[u64]) -> bool {
        meets(&self.0, lower, upper)
    }

    /// Whether it ends before `lower` or starts after `upper`. That rules out most of a node's
    /// children at a fraction of the cost of [`meets`](Self::meets).
    #[inline]
    pub(super) fn lies_outside(
        &self,
        lower: impl Iterator<Item = u64>,
        upper: impl Iterator<Item = u64>,
    ) -> bool {
        let mut ends = self.0.iter().zip(lower).map(|(axis, at)| axis.last.cmp(&at));
        let mut starts = self.0.iter().zip(upper).map(|(axis, at)| axis.first.cmp(&at));
        ends.find(|order| order.is_ne()) == Some(Ordering::Less)
            || starts.find(|order| order.is_ne()) == Some(Ordering::Greater)
    }
}

fn meets(axes: &[Axis], lower: &[u64], upper: &[u64]) -> bool {
    let Some((axis, inner)) = axes.split_first() else {
        return true;
    };
    let (low, high) = (lower.split_first(), upper.split_first());
    // A position on a bound is still bound on the inner axes. Any between them will do.
    let reaches = |at: u64| {
        let rest = |bound: Option<(&u64, _)>| {
            bound.filter(|(edge, _)| **edge == at).map_or(&[][..], |it| it.1)
        };
        high.is_none_or(|(high, _)| at <= *high) && meets(inner, rest(low), rest(high))
    };
    let Some(first) = axis.next(low.map_or(0, |(low, _)| *low)) else {
        return false;
    };
    let on_lower = low.is_some_and(|(low, _)| *low == first);
    reaches(first)
        || on_lower && first.checked_add(1).and_then(|at| axis.next(at)).is_some_and(reaches)
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use proptest::prelude::*;

    use super::{Region, Stride};

    fn axis() -> impl Strategy<Value = (Stride, u64, u64, u64)> {
        let stride = (0..9u64, 1..7u64, 1..4u64).prop_map(|(start, step, count)| Stride {
            start,
            step,
            count,
        });
        (stride, 1..5u64, 0..12u64, 0..12u64)
    }

    proptest! {
        #[test]
        fn agrees_with_visiting_every_element(axes in prop::collection::vec(axis(), 1..4)) {
            let strides: Vec<_> = axes.iter().map(|axis| axis.0).collect();
            let chunk: Vec<_> = axes.iter().map(|axis| axis.1).collect();
            let lower: Vec<_> = axes.iter().map(|axis| axis.2).collect();
            let upper: Vec<_> = axes.iter().map(|axis| axis.3).collect();
            let mut touched = alloc::vec![Vec::new()];
            for (stride, chunk) in strides.iter().zip(&chunk) {
                let along = (0..stride.count).map(|n| (stride.start + n * stride.step) / chunk);
                touched = along.flat_map(|at| touched.iter().map(move |p| [&p[..], &[at]].concat())).collect();
            }
            let region = Region::new(&strides, &chunk).unwrap();
            prop_assert_eq!(region.contains(&lower), touched.contains(&lower));
            prop_assert_eq!(region.meets(&lower, &upper), touched.iter().any(|p| (&lower..=&upper).contains(&p)));
            prop_assert_eq!(region.meets(&lower, &[]), touched.iter().any(|p| *p >= lower));
            prop_assert_eq!(region.meets(&[], &upper), touched.iter().any(|p| *p <= upper));
            let is_outside = touched.iter().all(|p| *p < lower) || touched.iter().all(|p| *p > upper);
            prop_assert_eq!(region.lies_outside(lower.into_iter(), upper.into_iter()), is_outside);
        }
    }
}
