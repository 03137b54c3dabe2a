//! Decides, for each cell of a grid, whether a piece's bytes serve as they lie.

use std::ops::Range;

use hdfref_model::{Chunk, Elements, Piece, grid};
use hdfref_parse::{Error, Result};

use super::Layout;
use super::candidates::Along;

/// One piece laid over the grid of its array.
pub(super) struct Overlay<'a, 'l> {
    layout: &'l Layout,
    piece: &'a Piece,
    shape: &'l [u64],
    counts: &'l [u64],
    /// Whether the piece's encoding is the layout's.
    pub(super) usable: bool,
    axes: Vec<Along>,
    pub(super) grid: Vec<u64>,
}

/// What a chunk, stored or not, means for one cell that it overlaps.
pub(super) enum Cell<'a> {
    /// These bytes are the cell.
    Reference(Chunk<'a>),
    /// The cell lies wholly within an unwritten chunk.
    Unwritten(u64),
    /// The cell has to be read and encoded again. It holds so many elements of the chunk.
    Copy { index: u64, elements: u64 },
}

impl<'a, 'l> Overlay<'a, 'l> {
    pub(super) fn new(
        layout: &'l Layout,
        shape: &'l [u64],
        counts: &'l [u64],
        piece: &'a Piece,
    ) -> Self {
        let axes = (0..shape.len()).map(|axis| Along::new(piece, axis)).collect();
        Self {
            layout,
            piece,
            shape,
            counts,
            usable: layout.accepts(&piece.encoding),
            axes,
            grid: piece.grid(),
        }
    }

    /// The cell of the piece's first chunk, if every chunk is exactly one cell.
    pub(super) fn first_cell(&self) -> Option<Vec<u64>> {
        if !self.usable || self.piece.chunks.has_masks() {
            return None;
        }
        let axes = self.axes.iter().zip(&self.layout.grid.axes).zip(self.shape).zip(&self.grid);
        axes.map(|(((along, axis), length), count)| {
            let unpadded = along.skip == 0 && (along.end == *length || along.phase(along.end) == 0);
            axis.aligned(along.start, along.chunk, *count).filter(|_| unpadded)
        })
        .collect()
    }

    /// Visits the cells under each stored chunk.
    pub(super) fn stored(&self, mut visit: impl FnMut(Chunk<'a>, Cell<'a>)) -> Result<()> {
        let mut cursor = grid::Cursor::new(&self.grid);
        let Some(first) = self.first_cell() else {
            let mut chunks = self.piece.chunks.iter();
            return chunks.try_for_each(|chunk| {
                self.cells(cursor.seek(chunk.index), Some(chunk), |cell| visit(chunk, cell))
            });
        };
        for chunk in self.piece.chunks.iter() {
            let position = cursor
                .seek(chunk.index)
                .iter()
                .zip(&first)
                .map(|(at, first)| at.saturating_add(*first));
            visit(chunk, Cell::Reference(Chunk { index: self.index(position)?, ..chunk }));
        }
        Ok(())
    }

    /// Visits the cells under each chunk that is not stored. There may be very many.
    pub(super) fn unstored(&self, mut visit: impl FnMut(Cell<'a>)) -> Result<()> {
        let mut cursor = grid::Cursor::new(&self.grid);
        let mut unstored = (0..grid::element_count(&self.grid)?)
            .filter(|index| self.piece.chunks.entry_of(*index).is_none());
        unstored.try_for_each(|index| self.cells(cursor.seek(index), None, &mut visit))
    }

    /// The share of the piece that lies in no stored chunk, as a number of cells, rounded up.
    pub(super) fn unstored_cells(&self) -> u64 {
        let chunks = grid::element_count(&self.grid).unwrap_or(u64::MAX);
        let over = self
            .axes
            .iter()
            .zip(&self.layout.grid.axes)
            .map(|(along, axis)| axis.cells_over(&(along.start..along.end)));
        let cells =
            over.fold(1u64, |all, range| all.saturating_mul(range.end.saturating_sub(range.start)));
        let unstored = u128::from(chunks.saturating_sub(self.piece.chunks.len() as u64));
        u64::try_from(unstored.saturating_mul(cells.into()).div_ceil(chunks.max(1).into()))
            .unwrap_or(u64::MAX)
    }

    fn cells(
        &self,
        position: &[u64],
        chunk: Option<Chunk<'a>>,
        mut visit: impl FnMut(Cell<'a>),
    ) -> Result<()> {
        let held = |(along, at): (&Along, &u64)| {
            let corner = along.start.saturating_add(at.saturating_mul(along.chunk));
            let end = corner.saturating_add(along.chunk).saturating_sub(along.skip);
            corner.saturating_sub(along.skip).max(along.start)..end.min(along.end)
        };
        let held: Vec<Range<u64>> = self.axes.iter().zip(position).map(held).collect();
        let axes = &self.layout.grid.axes;
        let cells: Vec<Range<u64>> =
            axes.iter().zip(&held).map(|(axis, held)| axis.cells_over(held)).collect();
        grid::for_each_position(&cells, |cell| {
            let index = self.index(cell.iter().copied())?;
            let (mut elements, mut inside) = (1u64, true);
            for (((axis, at), held), length) in axes.iter().zip(cell).zip(&held).zip(self.shape) {
                let span = axis.span(*at);
                let end = span.at(span.count).min(*length);
                elements = elements
                    .saturating_mul(end.min(held.end).saturating_sub(span.start.max(held.start)));
                inside &= held.start <= span.start && end <= held.end;
            }
            let whole = match chunk {
                _ if !inside => None,
                Some(chunk) => self
                    .bytes_of(cell, chunk)
                    .map(|chunk| Cell::Reference(Chunk { index, ..chunk })),
                None => (self.piece.encoding.elements != Elements::Computed)
                    .then_some(Cell::Unwritten(index)),
            };
            visit(whole.unwrap_or(Cell::Copy { index, elements }));
            Ok(())
        })
    }

    /// The part of `chunk` that is the cell at `position`, which lies within it.
    fn bytes_of(&self, position: &[u64], chunk: Chunk<'a>) -> Option<Chunk<'a>> {
        if !self.usable || chunk.mask != 0 {
            return None;
        }
        let element_size = self.layout.dtype.size() as u64;
        let (mut start, mut length, mut stride) = (0u64, element_size, element_size);
        for ((axis, at), along) in self.layout.grid.axes.iter().zip(position).zip(&self.axes).rev()
        {
            let span = axis.span(*at);
            let phase = along.phase(span.start);
            let contiguous = span.count == 1 || length == stride;
            if !contiguous || phase.checked_add(span.count)? > along.chunk {
                return None;
            }
            start = start.checked_add(phase.checked_mul(stride)?)?;
            (length, stride) = (length.checked_mul(span.count)?, stride.checked_mul(along.chunk)?);
        }
        if !self.layout.is_raw() {
            return (length == stride).then_some(chunk);
        }
        let offset = chunk.offset.checked_add(start)?;
        (start.checked_add(length)? <= chunk.length).then_some(Chunk { offset, length, ..chunk })
    }

    #[inline]
    fn index(&self, position: impl IntoIterator<Item = u64>) -> Result<u64> {
        grid::linear_index(position, self.counts)
            .ok_or_else(|| Error::corrupt("a chunk lies outside its array"))
    }
}
