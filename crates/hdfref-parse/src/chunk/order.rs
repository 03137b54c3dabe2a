//! The order of chunks in the array indexes: row-major over the largest grid that the dataset can
//! grow to, with its unlimited axis moved to the front.
//!
//! HDF5 format specification, appendix C, which leaves this order to libhdf5.

use alloc::vec;
use alloc::vec::Vec;
use core::num::NonZeroU64;

use hdfref_core::{Error, Result};

use super::region::Region;

/// Turns places in an array index into positions in the grid of chunks.
#[derive(Clone, Debug)]
pub(super) struct Order {
    /// The axis that varies slowest.
    first: usize,
    /// Every other axis with its most chunks, the fastest first.
    inner: Vec<(usize, NonZeroU64)>,
}

impl Order {
    /// The order for a grid of at most `max_grid` chunks, where `None` is without limit.
    pub(super) fn new(max_grid: &[Option<u64>]) -> Result<Self> {
        let first = max_grid.iter().position(Option::is_none).unwrap_or_default();
        let others = max_grid.iter().enumerate().rev().filter(|(axis, _)| *axis != first);
        let inner = others.map(|(axis, most)| Some((axis, NonZeroU64::new((*most)?)?)));
        // Without an axis, every place would be the same chunk.
        let inner = inner.collect::<Option<_>>().filter(|_| !max_grid.is_empty());
        Ok(Self {
            first,
            inner: inner.ok_or_else(|| Error::corrupt("its index cannot serve its shape"))?,
        })
    }

    /// Sets `position` to that of the chunk at `place`.
    pub(super) fn locate(&self, mut place: u64, position: &mut [u64]) {
        for (axis, most) in &self.inner {
            set(position, *axis, place % *most);
            place /= *most;
        }
        set(position, self.first, place);
    }

    /// Moves `position` to the next place.
    #[inline]
    pub(super) fn advance(&self, position: &mut [u64]) {
        for (axis, most) in &self.inner {
            if let Some(at) = position.get_mut(*axis) {
                *at = at.wrapping_add(1);
                if *at < most.get() {
                    return;
                }
                *at = 0;
            }
        }
        if let Some(at) = position.get_mut(self.first) {
            *at = at.saturating_add(1);
        }
    }

    /// Tells which runs of places hold a chunk of `region`.
    pub(super) fn sieve(&self, region: Option<&Region>) -> Sieve<'_> {
        let bounds = || vec![0; self.inner.len().saturating_add(1)];
        Sieve {
            order: self,
            wanted: region.map(|it| (it.with_first(self.first), bounds(), bounds())),
        }
    }
}

fn set(position: &mut [u64], axis: usize, value: u64) {
    if let Some(at) = position.get_mut(axis) {
        *at = value;
    }
}

pub(super) struct Sieve<'o> {
    order: &'o Order,
    /// The region with the slowest axis first, and room for two bounds.
    wanted: Option<(Region, Vec<u64>, Vec<u64>)>,
}

impl Sieve<'_> {
    /// Whether any of the `count` places from `first` is wanted.
    pub(super) fn wants(&mut self, first: u64, count: u64) -> bool {
        let Some(more) = count.checked_sub(1) else {
            return false;
        };
        let Some((region, lower, upper)) = &mut self.wanted else {
            return true;
        };
        for (place, bound) in [(first, &mut *lower), (first.saturating_add(more), &mut *upper)] {
            self.order.locate(place, bound);
            if let Some(front) = bound.get_mut(..=self.order.first) {
                front.rotate_right(1);
            }
        }
        region.meets(lower, upper)
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec;
    use alloc::vec::Vec;

    use proptest::prelude::*;

    use super::{Order, Region};
    use crate::chunk::region::Stride;

    /// Every position, sorted by the unlimited axis and then by the others.
    fn naive(grid: &[u64], unlimited: usize) -> Vec<Vec<u64>> {
        let mut all = vec![Vec::new()];
        for length in grid {
            all = all
                .iter()
                .flat_map(|p| (0..*length).map(move |at| [&p[..], &[at]].concat()))
                .collect();
        }
        all.sort_by_key(|position| position[unlimited]);
        all
    }

    proptest! {
        #[test]
        fn places_agree_with_sorting_the_grid(
            grid in prop::collection::vec(1..5u64, 1..5),
            (axis, chosen, from, count) in (0..4usize, 0..256usize, 0..256usize, 1..9usize),
        ) {
            let unlimited = axis % grid.len();
            let mut max_grid: Vec<_> = grid.iter().copied().map(Some).collect();
            max_grid[unlimited] = None;
            let (order, all) = (Order::new(&max_grid).unwrap(), naive(&grid, unlimited));
            let (mut stepped, mut located) = (vec![0; grid.len()], vec![0; grid.len()]);
            for (place, expected) in all.iter().enumerate() {
                order.locate(place as u64, &mut located);
                prop_assert_eq!((&stepped, &located), (expected, expected));
                order.advance(&mut stepped);
            }

            let (chosen, from) = (chosen % all.len(), from % all.len());
            let point: Vec<_> = all[chosen].iter().map(|at| Stride { start: *at, step: 1, count: 1 }).collect();
            let region = Region::new(&point, &vec![1; grid.len()]);
            let wanted = order.sieve(region.as_ref()).wants(from as u64, count as u64);
            prop_assert_eq!(wanted, (from..from + count).contains(&chosen));
        }
    }

    #[test]
    fn a_grid_past_64_bits_does_not_overflow() {
        let order = Order::new(&[Some(u64::MAX), None, Some(u64::MAX)]).unwrap();
        let mut position = [0; 3];
        order.locate(u64::MAX, &mut position);
        assert_eq!(position, [1, 0, 0]);
    }

    #[test]
    fn an_array_index_needs_an_axis_and_at_most_one_that_is_unlimited() {
        assert!(Order::new(&[]).is_err() && Order::new(&[None, None]).is_err());
    }
}
