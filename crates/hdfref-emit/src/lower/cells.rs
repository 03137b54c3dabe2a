//! Decides, for each cell of a grid, whether a piece's bytes serve as they lie.

use std::collections::HashSet;
use std::ops::Range;

use hdfref_core::{Error, Result};
use hdfref_model::{Chunk, Piece, grid};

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

/// What a stored chunk means for one cell that it overlaps.
pub(super) enum Cell<'a> {
    /// These bytes are the cell.
    Reference(Chunk<'a>),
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
    pub(super) fn stored(&self, visit: impl FnMut(Chunk<'a>, Cell<'a>)) -> Result<()> {
        self.stored_among(0..usize::MAX, visit)
    }

    /// The same for those that are numbers `entries` among them.
    pub(super) fn stored_among(
        &self,
        entries: Range<usize>,
        mut visit: impl FnMut(Chunk<'a>, Cell<'a>),
    ) -> Result<()> {
        let (mut chunks, mut cursor) =
            (self.piece.chunks.among(entries), grid::Cursor::new(&self.grid));
        let Some(first) = self.first_cell() else {
            return chunks.try_for_each(|chunk| {
                self.cells(cursor.seek(chunk.index), chunk, |cell| visit(chunk, cell))
            });
        };
        // A piece that spans all axes but the first has its chunks in the order of the cells.
        let spans = self.grid.iter().zip(self.counts).skip(1).all(|(own, all)| own == all);
        let start = grid::linear_index(first.iter().copied(), self.counts).filter(|_| spans);
        for chunk in chunks {
            let index = match start {
                Some(start) => start.saturating_add(chunk.index),
                None => {
                    let position = cursor.seek(chunk.index).iter().zip(&first);
                    self.index(position.map(|(at, first)| at.saturating_add(*first)))?
                }
            };
            visit(chunk, Cell::Reference(Chunk { index, ..chunk }));
        }
        Ok(())
    }

    /// Visits each cell under the piece that no stored chunk overlaps, with whether it lies wholly
    /// within the piece. There may be very many.
    pub(super) fn untouched(&self, mut visit: impl FnMut(u64, bool)) -> Result<()> {
        let mut touched = HashSet::new();
        self.stored(|_, (Cell::Reference(Chunk { index, .. }) | Cell::Copy { index, .. })| {
            touched.insert(index);
        })?;
        let whole: Vec<Range<u64>> = self.axes.iter().map(|along| along.start..along.end).collect();
        self.cells_over(&whole, |_, index, _, inside| {
            if !touched.contains(&index) {
                visit(index, inside);
            }
        })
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
        chunk: Chunk<'a>,
        mut visit: impl FnMut(Cell<'a>),
    ) -> Result<()> {
        let held = |(along, at): (&Along, &u64)| {
            let corner = along.start.saturating_add(at.saturating_mul(along.chunk));
            let end = corner.saturating_add(along.chunk).saturating_sub(along.skip);
            corner.saturating_sub(along.skip).max(along.start)..end.min(along.end)
        };
        let held: Vec<Range<u64>> = self.axes.iter().zip(position).map(held).collect();
        self.cells_over(&held, |cell, index, elements, inside| {
            let bytes = inside.then(|| self.bytes_of(cell, chunk)).flatten();
            visit(bytes.map_or(Cell::Copy { index, elements }, |it| {
                Cell::Reference(Chunk { index, ..it })
            }));
        })
    }

    /// Visits each cell that overlaps the box `held`: its position, its index, the elements that it
    /// shares with the box, and whether those are all that it has within the array.
    fn cells_over(
        &self,
        held: &[Range<u64>],
        mut visit: impl FnMut(&[u64], u64, u64, bool),
    ) -> Result<()> {
        let axes = &self.layout.grid.axes;
        let cells: Vec<Range<u64>> =
            axes.iter().zip(held).map(|(axis, held)| axis.cells_over(held)).collect();
        grid::for_each_position(&cells, |cell| {
            let index = self.index(cell.iter().copied())?;
            let (mut elements, mut inside) = (1u64, true);
            for (((axis, at), held), length) in axes.iter().zip(cell).zip(held).zip(self.shape) {
                let span = axis.span(*at);
                let end = span.at(span.count).min(*length);
                elements = elements
                    .saturating_mul(end.min(held.end).saturating_sub(span.start.max(held.start)));
                inside &= held.start <= span.start && end <= held.end;
            }
            visit(cell, index, elements, inside);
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
