//! The elements that one side of a mapping picks, once the extents are known.

use std::ops::Range;

use hdfref_core::{Error, Result};
use hdfref_model::grid;
use hdfref_parse::internal::{Pattern, Selection};

/// The first `count` indexes of blocks that start `stride` apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Axis {
    start: u64,
    stride: u64,
    block: u64,
    pub(super) count: u64,
}

impl Axis {
    pub(super) fn run(start: u64, count: u64) -> Self {
        Self { start, stride: u64::MAX, block: u64::MAX, count }
    }

    /// An unlimited pattern has `u64::MAX` indexes until it is clipped.
    fn new(pattern: &Pattern) -> Result<Self> {
        let (blocks, block) =
            (pattern.count.unwrap_or(u64::MAX), pattern.block.unwrap_or(u64::MAX));
        let (start, stride, count) = (pattern.start, pattern.stride, blocks.saturating_mul(block));
        match stride.cmp(&block) {
            _ if blocks <= 1 || block == 0 => Ok(Self::run(start, count)),
            std::cmp::Ordering::Less => Err(Error::corrupt("the blocks of a selection overlap")),
            std::cmp::Ordering::Equal => Ok(Self::run(start, count)),
            std::cmp::Ordering::Greater => Ok(Self { start, stride, block, count }),
        }
    }

    /// The index that is number `nth`, and how many neighbours start with it.
    pub(super) fn at(self, nth: u64) -> (u64, u64) {
        let (blocks, within) =
            (nth.checked_div(self.block).unwrap_or(0), nth.checked_rem(self.block).unwrap_or(0));
        let index =
            self.start.saturating_add(blocks.saturating_mul(self.stride)).saturating_add(within);
        (index, self.block.saturating_sub(within).min(self.count.saturating_sub(nth)))
    }

    /// From its first index to past its last.
    pub(super) fn bounds(self) -> Range<u64> {
        self.count.checked_sub(1).map_or(0..0, |last| self.start..self.at(last).0.saturating_add(1))
    }

    /// Only its indexes below `length`.
    pub(super) fn clipped(self, length: u64) -> Self {
        let room = length.saturating_sub(self.start);
        let (blocks, rest) = (
            room.checked_div(self.stride).unwrap_or(0),
            room.checked_rem(self.stride).unwrap_or(0),
        );
        self.first(blocks.saturating_mul(self.block).saturating_add(rest.min(self.block)))
    }

    /// Only its first `count` indexes.
    pub(super) fn first(self, count: u64) -> Self {
        Self { count: self.count.min(count), ..self }
    }

    fn runs(self) -> impl Iterator<Item = (u64, u64)> {
        let mut nth = 0;
        std::iter::from_fn(move || {
            let (index, length) = Some(self.at(nth)).filter(|(_, length)| *length > 0)?;
            nth = nth.saturating_add(length);
            Some((index, length))
        })
    }
}

/// Products of axes that share no element. Most selections are one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Picks(pub(super) Vec<Vec<Axis>>);

/// The axis on which `selection` has no limit, and its pattern there.
pub(super) fn unlimited(selection: &Selection) -> Option<(usize, Pattern)> {
    let Selection::Regular(patterns) = selection else {
        return None;
    };
    patterns.iter().copied().enumerate().find(|(_, it)| it.count.is_none() || it.block.is_none())
}

impl Picks {
    /// What `selection` picks from an array of `shape`.
    pub(super) fn new(selection: &Selection, shape: &[u64]) -> Result<Self> {
        let span = |(first, last): (&u64, &u64)| {
            Axis::run(*first, last.saturating_add(1).saturating_sub(*first))
        };
        let products: Vec<Vec<Axis>> = match selection {
            Selection::All => vec![shape.iter().map(|length| Axis::run(0, *length)).collect()],
            Selection::Regular(patterns) => {
                vec![patterns.iter().map(Axis::new).collect::<Result<_>>()?]
            }
            Selection::Boxes(boxes) => boxes
                .iter()
                .map(|(first, last)| first.iter().zip(last).map(span).collect())
                .collect(),
            Selection::Points(_) => {
                return Err(Error::unsupported("a mapping selects single points"));
            }
        };
        if products.iter().any(|axes| axes.len() != shape.len()) {
            return Err(Error::corrupt("a mapping's selection differs in rank from its dataset"));
        }
        Ok(Self(products))
    }

    pub(super) fn axis_mut(&mut self, axis: usize) -> Result<&mut Axis> {
        let found = self.0.first_mut().and_then(|axes| axes.get_mut(axis));
        found.ok_or_else(|| Error::corrupt("a mapping's selection lacks an axis"))
    }

    pub(super) fn count(&self) -> u64 {
        let count =
            |axes: &Vec<Axis>| axes.iter().fold(1u64, |all, axis| all.saturating_mul(axis.count));
        self.0.iter().map(count).fold(0, u64::saturating_add)
    }

    pub(super) fn fits(&self, shape: &[u64]) -> bool {
        self.0
            .iter()
            .all(|axes| axes.iter().zip(shape).all(|(axis, length)| axis.bounds().end <= *length))
    }

    /// How many runs of neighbouring elements it is made of.
    pub(super) fn run_count(&self) -> u64 {
        let count = |axes: &Vec<Axis>| match axes.split_last() {
            Some((last, outer)) => {
                outer.iter().fold(last.count.div_ceil(last.block.max(1)), |all, it| {
                    all.saturating_mul(it.count)
                })
            }
            None => 1,
        };
        self.0.iter().map(count).fold(0, u64::saturating_add)
    }

    /// Those runs in row-major order, as linear indexes into an array of `shape` that holds them.
    pub(super) fn runs(&self, shape: &[u64]) -> Result<Vec<Range<u64>>> {
        let (strides, mut runs) = (grid::byte_strides(shape, 1, None), Vec::new());
        for axes in &self.0 {
            let (last, outer) = axes
                .split_last()
                .map_or((Axis::run(0, 1), &[][..]), |(last, outer)| (*last, outer));
            let rows: Vec<_> = outer.iter().map(|axis| 0..axis.count).collect();
            grid::for_each_position(&rows, |row| {
                let start = grid::offset(
                    outer.iter().zip(row).map(|(axis, nth)| axis.at(*nth).0),
                    &strides,
                );
                let placed =
                    last.runs().map(|(index, length)| (start.saturating_add(index), length));
                runs.extend(placed.map(|(first, length)| first..first.saturating_add(length)));
                Ok::<(), Error>(())
            })?;
        }
        runs.sort_unstable_by_key(|run| run.start);
        Ok(runs)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::{Axis, Pattern};

    proptest! {
        #[test]
        fn a_clipped_pattern_keeps_the_indexes_below_the_length(
            start in 0..9u64, block in 1..5u64, gap in 0..4u64, length in 0..40u64,
        ) {
            let stride = block + gap;
            let axis = Axis::new(&Pattern { start, stride, count: None, block: Some(block) }).unwrap().clipped(length);
            let expected: Vec<u64> = (start..length).filter(|at| (at - start) % stride < block).collect();
            prop_assert_eq!(&axis.runs().flat_map(|(at, count)| at..at + count).collect::<Vec<_>>(), &expected);
            prop_assert_eq!(axis.bounds().end, expected.last().map_or(0, |last| last + 1));
        }
    }
}
