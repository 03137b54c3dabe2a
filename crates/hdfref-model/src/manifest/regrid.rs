//! Moves chunks from one grid to another, as slicing, turning or growing a piece does.

use std::ops::Range;

use hdfref_core::{Error, Result};

use super::page::{ChunkRef, Page, PageBuilder};
use super::touched::Touched;
use crate::{Span, grid};

/// Keeps a box of one grid, and lays it at the origin of another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Regrid {
    pub(crate) from: Vec<u64>,
    pub(crate) kept: Vec<Span>,
    /// Axis `i` of the new grid is axis `axes[i]` of the old.
    pub(crate) axes: Vec<usize>,
    pub(crate) to: Vec<u64>,
}

impl Regrid {
    /// The chunks of `page` that are kept, in their new places.
    pub(super) fn apply(&self, page: &Page) -> Result<Page> {
        let (mut cursor, mut moved) = (grid::Cursor::new(&self.from), PageBuilder::default());
        let ones = vec![1; self.from.len()];
        let kept = Touched { selection: &self.kept, chunk_shape: &ones, grid: &self.from };
        for chunk in kept.entries(page).into_iter().filter_map(|entry| page.entry(entry)) {
            let position = cursor.seek(chunk.index);
            let along =
                |axis: &usize| position.get(*axis)?.checked_sub(self.kept.get(*axis)?.start);
            let index = grid::linear_index(self.axes.iter().filter_map(along), &self.to);
            let too_many = || Error::unsupported("its grid has more than 2^64 chunks");
            moved.push(ChunkRef { index: index.ok_or_else(too_many)?, ..chunk });
        }
        moved.finish()
    }

    /// Whether it may keep a chunk with one of these linear `indexes`.
    pub(super) fn meets(&self, indexes: &Range<u64>) -> bool {
        let ones = vec![1; self.from.len()];
        Touched { selection: &self.kept, chunk_shape: &ones, grid: &self.from }.meets(indexes)
    }

    /// The linear indexes that it keeps, if they are one run and each only drops by the first.
    pub(super) fn run(&self) -> Option<Range<u64>> {
        let axis = self.from.iter().zip(&self.to).position(|both| both != (&1, &1)).unwrap_or(0);
        let after = axis.saturating_add(1);
        let (inner, kept) = (self.from.get(after..)?, self.kept.get(axis)?);
        let is_whole =
            *self.kept.get(after..)? == *Span::all(inner) && self.to.get(after..)? == inner;
        let row = grid::element_count(inner).ok().filter(|_| is_whole && self.axes.is_sorted())?;
        Some(kept.start.checked_mul(row)?..kept.at(kept.count).checked_mul(row)?)
    }

    /// Bounds on where the chunks with these linear `indexes` go.
    pub(super) fn bounds(&self, indexes: &Range<u64>) -> Range<u64> {
        if let Some(run) = self.run() {
            let moved = |index: u64| index.min(run.end).saturating_sub(run.start);
            return moved(indexes.start)..moved(indexes.end);
        }
        let by_rows = || {
            let row_of = |grid: &[u64]| grid::element_count(grid.get(1..)?).ok();
            let (old, new) = (row_of(&self.from).filter(|row| *row > 0)?, row_of(&self.to)?);
            let dropped = self.kept.first().filter(|_| self.axes.first() == Some(&0))?.start;
            let moved = |row: u64| row.saturating_sub(dropped).saturating_mul(new);
            Some(moved(indexes.start.checked_div(old)?)..moved(indexes.end.div_ceil(old)))
        };
        let all = grid::element_count(&self.to).unwrap_or(u64::MAX);
        by_rows().map_or(0..all, |rows| rows.start.min(all)..rows.end.min(all))
    }
}
