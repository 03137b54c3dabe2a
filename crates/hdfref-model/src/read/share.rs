//! Works out which chunks of a piece a read needs.

use std::borrow::Cow;
use std::sync::atomic::AtomicU64;

use hdfref_core::Result;
use hdfref_io::Job;

use super::output::Output;
use crate::manifest::Touched;
use crate::{ChunkRef, DataType, Elements, Page, PerAxis, Piece, Span, Values, grid};

/// What one piece gives to a read.
pub(super) struct Share<'a> {
    pub(super) piece: &'a Piece,
    /// The selected elements, counted from the piece's first.
    selection: Vec<Span>,
    /// The same, counted from the corner of its first chunk.
    pub(super) in_grid: Vec<Span>,
    /// Where the first of them goes in the output.
    pub(super) target: Vec<u64>,
    pub(super) grid: PerAxis,
    /// The stored chunks that hold them are these entries of this page, once it `has_chunks`.
    pub(super) page: Cow<'a, Page>,
    pub(super) has_chunks: bool,
    pub(super) entries: Vec<usize>,
    /// The bytes between elements of a decoded chunk.
    pub(super) strides: Vec<u64>,
    pub(super) element_size: usize,
    /// The bytes of a decoded chunk.
    pub(super) chunk_bytes: u64,
    /// Whether decoded elements go to the output as they are.
    pub(super) direct: bool,
    /// Bytes that its elements have drawn from their file's heap so far.
    pub(super) drawn: AtomicU64,
    recoded: bool,
}

impl<'a> Share<'a> {
    /// The shares of the `pieces` that hold part of `selection`.
    pub(super) fn all(
        pieces: impl IntoIterator<Item = &'a Piece>,
        selection: &[Span],
        dtype: &DataType,
    ) -> Vec<Self> {
        let share = |piece: &'a Piece| {
            let axes = || selection.iter().zip(&piece.origin).zip(&piece.shape);
            let overlaps = || axes().map(|((span, origin), length)| span.within(*origin, *length));
            overlaps().all(|overlap| overlap.is_some()).then(|| {
                let (selection, target) = overlaps().flatten().unzip();
                Self::new(piece, selection, target, dtype, true)
            })
        };
        pieces.into_iter().filter_map(share).collect()
    }

    /// The whole of `piece`, not recoded.
    pub(super) fn decoded(piece: &'a Piece) -> Option<Self> {
        let target = vec![0; piece.shape.len()];
        let whole =
            || Self::new(piece, Span::all(&piece.shape), target, &piece.encoding.dtype, false);
        (!piece.shape.contains(&0)).then(whole)
    }

    fn new(
        piece: &'a Piece,
        selection: Vec<Span>,
        target: Vec<u64>,
        dtype: &DataType,
        recoded: bool,
    ) -> Self {
        let encoding = &piece.encoding;
        let element_size = encoding.element_size();
        let in_grid = piece.in_grid(&selection);
        let grid = piece.grid();
        let touched =
            Touched { selection: &in_grid, chunk_shape: &encoding.chunk_shape, grid: &grid };
        let at_hand = piece.values.is_none().then(|| piece.chunks.touching_resident(&touched));
        let has_chunks = !matches!(at_hand, Some(None));
        let (page, entries) = at_hand.flatten().unzip();
        Self {
            page: page.map_or_else(Cow::default, Cow::Borrowed),
            entries: entries.unwrap_or_default(),
            has_chunks,
            grid,
            strides: grid::byte_strides(
                &encoding.chunk_shape,
                element_size,
                encoding.axis_order.as_deref(),
            ),
            direct: encoding.is_stored_as(dtype),
            piece,
            selection,
            in_grid,
            target,
            element_size,
            chunk_bytes: grid::byte_count(&encoding.chunk_shape, element_size).unwrap_or(u64::MAX),
            drawn: AtomicU64::new(0),
            recoded,
        }
    }

    fn touched(&self) -> Touched<'_> {
        let chunk_shape = &self.piece.encoding.chunk_shape;
        Touched { selection: &self.in_grid, chunk_shape, grid: &self.grid }
    }

    /// Finds its chunks in pages that are not in memory.
    pub(super) async fn load_chunks(&mut self, job: Job<'_>) -> Result<()> {
        let page = self.piece.chunks.touching(job, &self.touched()).await?;
        (self.entries, self.has_chunks) = ((0..page.len()).collect(), true);
        self.page = Cow::Owned(page);
        Ok(())
    }

    /// Decoded values as the output holds them.
    pub(super) fn present(&self, values: Values, dtype: &DataType) -> Result<Values> {
        if self.recoded { self.piece.encoding.present(values, dtype) } else { Ok(values) }
    }

    /// Writes what needs no chunk: values kept in memory, or the fill value under missing chunks.
    pub(super) fn write_unstored(&self, output: &Output<'_>) -> Result<()> {
        let touched = || self.touched().counts().fold(1, u64::saturating_mul);
        let values = match &self.piece.values {
            Some(values) => values.select(&self.selection)?,
            None if touched() > self.entries.len() as u64 => self.piece.encoding.fill.clone(),
            None => return Ok(()),
        };
        let start = grid::offset(self.target.iter().copied(), &output.strides);
        output.write_values(
            self.present(values, output.dtype)?,
            start,
            &Span::shape(&self.selection),
        )
    }

    /// The bytes of the decoded chunk at `position`, up to its last element that the piece has.
    pub(super) fn bytes_within_piece(&self, position: &[u64]) -> u64 {
        let axes = self.piece.shape.iter().zip(&self.piece.encoding.chunk_shape).zip(position);
        let last = axes.enumerate().map(|(axis, ((length, chunk), at))| {
            let end = length.saturating_add(self.piece.skipped(axis));
            end.saturating_sub(at.saturating_mul(*chunk)).min(*chunk).saturating_sub(1)
        });
        grid::offset(last, &self.strides).saturating_add(self.element_size as u64)
    }

    /// Whether the elements of `chunk` lie in the file as they are.
    #[inline]
    pub(super) fn is_raw(&self, chunk: ChunkRef<'_>) -> bool {
        let encoding = &self.piece.encoding;
        chunk.mask.trailing_ones() as usize >= encoding.filters.len()
            && !matches!(encoding.elements, Elements::VlenUtf8)
    }

    /// Whether a chunk that is wholly selected lies in `output` just as it decodes.
    pub(super) fn decodes_into(&self, output: &Output<'_>) -> bool {
        let mut axes =
            self.piece.encoding.chunk_shape.iter().zip(&self.strides).zip(&output.strides);
        self.direct && axes.all(|((length, from), to)| *length == 1 || from == to)
    }

    /// The byte of `output` at which the chunk at `position` starts, if it is wholly selected.
    #[inline]
    pub(super) fn start_of_whole(&self, position: &[u64], output: &Output<'_>) -> Option<u64> {
        let mut axes =
            self.overlaps(position).zip(&self.piece.encoding.chunk_shape).zip(&output.strides);
        axes.try_fold(0u64, |start, (((span, target), length), stride)| {
            start.checked_add(target.checked_mul(*stride)?).filter(|_| span.count == *length)
        })
    }

    /// For each axis, what is selected of the chunk at `position`, and where in the output it goes.
    #[inline]
    pub(super) fn overlaps(&self, position: &[u64]) -> impl Iterator<Item = (Span, u64)> {
        let axes = self
            .in_grid
            .iter()
            .zip(&self.piece.encoding.chunk_shape)
            .zip(position)
            .zip(&self.target);
        axes.map(|(((span, chunk), at), target)| {
            let (span, before) =
                span.within(at.saturating_mul(*chunk), *chunk).unwrap_or((Span::new(0, 0), 0));
            (span, target.saturating_add(before))
        })
    }
}
