//! Decides, for each cell of a grid, whether a piece's bytes serve as they lie.
//!
//! They do if the cell is one whole chunk of the right encoding, or one run of an unfiltered chunk.

use std::collections::HashSet;
use std::ops::Range;

use hdfref_core::{Error, Result};
use hdfref_io::Job;
use hdfref_model::{ChunkRef, Page, PerAxis, Piece, grid};

use crate::candidates::Along;
use crate::chunking::Chunking;

/// One piece laid over the grid of its array.
pub struct Overlay<'l> {
    chunking: &'l Chunking,
    piece: &'l Piece,
    shape: &'l [u64],
    counts: &'l [u64],
    /// Whether the piece's encoding is the chunking's.
    pub(crate) usable: bool,
    axes: Vec<Along>,
    grid: PerAxis,
}

/// What a stored chunk means for one cell that it overlaps.
pub(crate) enum Cell<'a> {
    /// These bytes are the cell.
    Reference(ChunkRef<'a>),
    /// The cell has to be read and encoded again. It holds so many elements of the chunk.
    Copy { index: u64, elements: u64 },
}

impl<'l> Overlay<'l> {
    pub(crate) fn new(
        chunking: &'l Chunking,
        shape: &'l [u64],
        counts: &'l [u64],
        piece: &'l Piece,
    ) -> Self {
        let axes = (0..shape.len()).map(|axis| Along::new(piece, axis)).collect();
        Self {
            chunking,
            piece,
            shape,
            counts,
            usable: chunking.accepts(&piece.encoding),
            axes,
            grid: piece.grid(),
        }
    }

    /// The cell of the piece's first chunk, if every chunk is exactly one cell.
    pub(crate) fn first_cell(&self) -> Option<PerAxis> {
        if !self.usable || self.piece.chunks.has_masks() {
            return None;
        }
        let axes = self.axes.iter().zip(&self.chunking.grid.axes).zip(self.shape).zip(&self.grid);
        axes.map(|(((along, axis), length), count)| {
            let unpadded = along.skip == 0 && (along.end == *length || along.phase(along.end) == 0);
            axis.aligned(along.start, along.chunk, *count).filter(|_| unpadded)
        })
        .collect()
    }

    /// What is added to the linear index of each chunk to give that of its cell, if that is all.
    ///
    /// It is for a piece whose chunks are cells, and that spans all axes but the first.
    pub fn shift(&self) -> Option<u64> {
        self.shift_from(&self.first_cell()?)
    }

    /// Whether the `cells` are all the piece's own, and each has the linear index of its chunk.
    pub fn covers(&self, cells: &Range<u64>) -> bool {
        self.shift() == Some(0) && grid::element_count(&self.grid).is_ok_and(|own| cells.end <= own)
    }

    fn shift_from(&self, first: &[u64]) -> Option<u64> {
        let spans = self.grid.iter().zip(self.counts).skip(1).all(|(own, all)| own == all);
        grid::linear_index(first.iter().copied(), self.counts).filter(|_| spans)
    }

    /// Bounds on the cells under the chunks with these linear `indexes`, of which there are some.
    ///
    /// # Errors
    /// If they lie outside the array.
    pub fn cells_under(&self, indexes: &Range<u64>) -> Result<Range<u64>> {
        let mut cursor = grid::Cursor::new(&self.grid);
        let mut cells = |index| self.cell_ranges(&self.held(cursor.seek(index)));
        let (first, last) = (cells(indexes.start), cells(indexes.end.saturating_sub(1)));
        // Along later axes, a chunk that is cut into cells may lie on either side of its neighbour.
        let exact_axes = if self.first_cell().is_some() { self.counts.len() } else { 1 };
        let start = first.iter().take(exact_axes).map(|it| it.start).chain(std::iter::repeat(0));
        let ends = last
            .iter()
            .take(exact_axes)
            .map(|it| &it.end)
            .chain(self.counts.iter().skip(exact_axes));
        Ok(self.index(start)?..self.index(ends.map(|end| end.saturating_sub(1)))?.saturating_add(1))
    }

    /// Whether each chunk is the cell that has its position.
    pub fn is_at_origin(&self) -> bool {
        self.first_cell().is_some_and(|first| first.iter().all(|at| *at == 0))
    }

    /// A box around the cells under the chunks with these linear `indexes`, of which there are some.
    pub fn box_under(&self, indexes: &Range<u64>) -> Vec<Range<u64>> {
        let mut cursor = grid::Cursor::new(&self.grid);
        let mut first = cursor.seek(indexes.start).to_vec();
        let end = indexes.end.min(grid::element_count(&self.grid).unwrap_or(u64::MAX));
        let mut last = cursor.seek(end.saturating_sub(1)).to_vec();
        let shared = first.iter().zip(&last).take_while(|(first, last)| first == last).count();
        let later = first.iter_mut().zip(&mut last).zip(&self.grid).skip(shared.saturating_add(1));
        later.for_each(|((first, last), count)| (*first, *last) = (0, count.saturating_sub(1)));
        let [first, last] = [first, last].map(|corner| self.cell_ranges(&self.held(&corner)));
        first.iter().zip(last).map(|(first, last)| first.start..last.end).collect()
    }

    /// Bounds on the linear indexes of the chunks that overlap a box of `cells`.
    pub fn chunks_over(&self, cells: &[Range<u64>]) -> Range<u64> {
        let axes = self.chunking.grid.axes.iter().zip(cells).zip(&self.axes);
        let chunks = Vec::from_iter(axes.map(|((axis, cells), along)| {
            let last = axis.span(cells.end.saturating_sub(1));
            let start = axis.span(cells.start).start.max(along.start);
            let end = last.at(last.count).min(along.end);
            let own = |element: u64| element.saturating_sub(along.start).saturating_add(along.skip);
            let first = own(start).checked_div(along.chunk).unwrap_or(0);
            if start < end { first..own(end).div_ceil(along.chunk) } else { 0..0 }
        }));
        grid::linear_bounds(&chunks, &self.grid).unwrap_or_default()
    }

    /// Visits the cells that the chunks at `entries` of one of the piece's pages are, as they lie.
    ///
    /// # Errors
    /// If one lies outside the array.
    #[inline]
    pub fn references<'p>(
        &self,
        page: &'p Page,
        entries: Range<usize>,
        mut visit: impl FnMut(ChunkRef<'p>),
    ) -> Result<()> {
        self.stored_among(page, entries, |_, cell| {
            if let Cell::Reference(chunk) = cell {
                visit(chunk);
            }
        })
    }

    /// Visits the cells under each stored chunk, a page at a time.
    pub(crate) async fn stored(
        &self,
        job: Job<'_>,
        mut visit: impl FnMut(ChunkRef<'_>, Cell<'_>),
    ) -> Result<()> {
        for page in self.piece.chunks.pages() {
            job.check_cancelled()?;
            self.stored_among(&*page.load(job).await?, 0..usize::MAX, &mut visit)?;
        }
        Ok(())
    }

    #[inline]
    fn stored_among<'a>(
        &self,
        page: &'a Page,
        entries: Range<usize>,
        mut visit: impl FnMut(ChunkRef<'a>, Cell<'a>),
    ) -> Result<()> {
        let (mut chunks, first) = (page.among(entries), self.first_cell());
        if let Some(shift) = first.as_ref().and_then(|first| self.shift_from(first)) {
            for chunk in chunks {
                let index = shift.saturating_add(chunk.index);
                visit(chunk, Cell::Reference(ChunkRef { index, ..chunk }));
            }
            return Ok(());
        }
        let mut cursor = grid::Cursor::new(&self.grid);
        let Some(first) = first else {
            return chunks.try_for_each(|chunk| {
                self.cells(cursor.seek(chunk.index), chunk, |cell| visit(chunk, cell))
            });
        };
        for chunk in chunks {
            let position = cursor.seek(chunk.index).iter().zip(&first);
            let index = self.index(position.map(|(at, first)| at.saturating_add(*first)))?;
            visit(chunk, Cell::Reference(ChunkRef { index, ..chunk }));
        }
        Ok(())
    }

    /// Visits each cell under the piece that no stored chunk overlaps, with whether it lies wholly
    /// within the piece. There may be very many.
    pub(crate) async fn untouched(
        &self,
        job: Job<'_>,
        mut visit: impl FnMut(u64, bool),
    ) -> Result<()> {
        let mut touched = HashSet::new();
        self.stored(
            job,
            |_, (Cell::Reference(ChunkRef { index, .. }) | Cell::Copy { index, .. })| {
                touched.insert(index);
            },
        )
        .await?;
        let whole: Vec<Range<u64>> = self.axes.iter().map(|along| along.start..along.end).collect();
        self.cells_over(&whole, |_, index, _, inside| {
            if !touched.contains(&index) {
                visit(index, inside);
            }
        })
    }

    /// The share of the piece that lies in no stored chunk, as a number of cells, rounded up.
    pub(crate) fn unstored_cells(&self) -> u64 {
        let chunks = grid::element_count(&self.grid).unwrap_or(u64::MAX);
        let over = self
            .axes
            .iter()
            .zip(&self.chunking.grid.axes)
            .map(|(along, axis)| axis.cells_over(&(along.start..along.end)));
        let cells =
            over.fold(1u64, |all, range| all.saturating_mul(range.end.saturating_sub(range.start)));
        let unstored = u128::from(chunks.saturating_sub(self.piece.chunks.len()));
        u64::try_from(unstored.saturating_mul(cells.into()).div_ceil(chunks.max(1).into()))
            .unwrap_or(u64::MAX)
    }

    /// The elements of the array that the chunk at `position` holds.
    fn held(&self, position: &[u64]) -> Vec<Range<u64>> {
        let held = |(along, at): (&Along, &u64)| {
            let corner = along.start.saturating_add(at.saturating_mul(along.chunk));
            let end = corner.saturating_add(along.chunk).saturating_sub(along.skip);
            corner.saturating_sub(along.skip).max(along.start)..end.min(along.end)
        };
        self.axes.iter().zip(position).map(held).collect()
    }

    fn cell_ranges(&self, held: &[Range<u64>]) -> Vec<Range<u64>> {
        self.chunking.grid.axes.iter().zip(held).map(|(axis, held)| axis.cells_over(held)).collect()
    }

    fn cells<'a>(
        &self,
        position: &[u64],
        chunk: ChunkRef<'a>,
        mut visit: impl FnMut(Cell<'a>),
    ) -> Result<()> {
        self.cells_over(&self.held(position), |cell, index, elements, inside| {
            let bytes = inside.then(|| self.bytes_of(cell, chunk)).flatten();
            visit(bytes.map_or(Cell::Copy { index, elements }, |it| {
                Cell::Reference(ChunkRef { index, ..it })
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
        let axes = &self.chunking.grid.axes;
        grid::for_each_position(&self.cell_ranges(held), |cell| {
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
    fn bytes_of<'a>(&self, position: &[u64], chunk: ChunkRef<'a>) -> Option<ChunkRef<'a>> {
        if !self.usable || chunk.mask != 0 {
            return None;
        }
        let element_size = self.chunking.dtype.size() as u64;
        let (mut start, mut length, mut stride) = (0u64, element_size, element_size);
        for ((axis, at), along) in
            self.chunking.grid.axes.iter().zip(position).zip(&self.axes).rev()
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
        if !self.chunking.is_raw() {
            return (length == stride).then_some(chunk);
        }
        let offset = chunk.offset.checked_add(start)?;
        (start.checked_add(length)? <= chunk.length).then_some(ChunkRef { offset, length, ..chunk })
    }

    #[inline]
    fn index(&self, position: impl IntoIterator<Item = u64>) -> Result<u64> {
        grid::linear_index(position, self.counts)
            .ok_or_else(|| Error::corrupt("a chunk lies outside its array"))
    }
}
