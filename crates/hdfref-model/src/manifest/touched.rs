//! The chunks of a grid that hold part of a selection, without listing them.

use std::ops::Range;

use super::page::Page;
use crate::{Span, grid};

/// A selection, counted from the corner of the first chunk, over a grid of chunks.
#[derive(Debug)]
pub(crate) struct Touched<'a> {
    pub(crate) selection: &'a [Span],
    pub(crate) chunk_shape: &'a [u64],
    pub(crate) grid: &'a [u64],
}

impl Touched<'_> {
    /// How many chunks along each axis it touches, stored or not.
    pub(crate) fn counts(&self) -> impl Iterator<Item = u64> {
        self.selection.iter().zip(self.chunk_shape).map(|(span, chunk)| {
            let chunk_of = |index: u64| index.checked_div(*chunk).unwrap_or(0);
            let spanned = chunk_of(span.last()).saturating_sub(chunk_of(span.start));
            spanned.saturating_add(1).min(span.count)
        })
    }

    /// Whether it touches a chunk with one of these linear `indexes`.
    pub(super) fn meets(&self, indexes: &Range<u64>) -> bool {
        let next = self.next(indexes.start, &mut vec![0; self.grid.len()]);
        next.is_some_and(|index| index < indexes.end)
    }

    /// The entries of `page` that it touches. Each side skips to the other's next chunk, so the
    /// shorter of the two sets the cost.
    pub(super) fn entries(&self, page: &Page) -> Vec<usize> {
        if self.counts().eq(self.grid.iter().copied()) {
            return (0..page.len()).collect();
        }
        let (mut entries, mut entry, mut position) = (Vec::new(), 0, vec![0; self.grid.len()]);
        while let Some(stored) = page.index_at(entry)
            && let Some(wanted) = self.next(stored, &mut position)
        {
            if wanted == stored {
                entries.push(entry);
            }
            entry =
                if wanted == stored { entry.saturating_add(1) } else { page.entry_from(wanted) };
        }
        entries
    }

    /// The first touched chunk at or after the linear `index`.
    fn next(&self, index: u64, position: &mut [u64]) -> Option<u64> {
        grid::position_of(index, self.grid, position);
        let is_off = |(axis, at): &(usize, &u64)| self.along(*axis, **at) != Some(**at);
        let Some((off, _)) = position.iter().enumerate().find(is_off) else { return Some(index) };
        // As in counting: move on along that axis, or else along the nearest one before it.
        let moved =
            |axis: usize| Some((axis, self.along(axis, position.get(axis)?.checked_add(1)?)?));
        let (axis, at) = (0..=off).rev().find_map(moved)?;
        for (later, slot) in position.iter_mut().enumerate().skip(axis) {
            *slot = if later == axis { at } else { self.along(later, 0)? };
        }
        grid::linear_index(position.iter().copied(), self.grid).filter(|next| *next > index)
    }

    /// The first touched chunk along `axis` at or after the one `at`.
    fn along(&self, axis: usize, at: u64) -> Option<u64> {
        let (span, chunk) = (self.selection.get(axis)?, *self.chunk_shape.get(axis)?);
        let (rest, _) = span.within(at.checked_mul(chunk)?, u64::MAX)?;
        rest.start.checked_div(chunk)?.checked_add(at)
    }
}
