//! Works out which chunks a read needs, and which of them to fetch together.

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use hdfref_core::Result;

use super::output::Output;
use super::task::Task;
use crate::{Chunk, DataType, Elements, Piece, Span, Values, grid};

/// The decoded bytes after which a task takes no more chunks, so that threads share the work.
const TASK_BYTES: u64 = 1 << 20;
/// Unwanted bytes between two wanted ranges that cost less to read than to skip.
const GAP_BYTES: u64 = 32 << 10;

/// What one piece gives to a read.
pub(super) struct Share<'a> {
    pub(super) piece: &'a Piece,
    /// The selected elements, counted from the piece's first.
    selection: Vec<Span>,
    /// The same, counted from the corner of its first chunk.
    pub(super) in_grid: Vec<Span>,
    /// Where the first of them goes in the output.
    pub(super) target: Vec<u64>,
    pub(super) grid: Vec<u64>,
    /// The stored chunks that hold them.
    pub(super) entries: Vec<usize>,
    /// The bytes between elements of a decoded chunk.
    pub(super) strides: Vec<u64>,
    pub(super) element_size: usize,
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
        Self {
            entries: if piece.values.is_some() {
                Vec::new()
            } else {
                piece.entries_touching(&in_grid)
            },
            grid: piece.grid(),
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
            drawn: AtomicU64::new(0),
            recoded,
        }
    }

    /// Decoded values as the output holds them.
    pub(super) fn present(&self, values: Values, dtype: &DataType) -> Result<Values> {
        if self.recoded { self.piece.encoding.present(values, dtype) } else { Ok(values) }
    }

    /// Writes what needs no chunk: values kept in memory, or the fill value under missing chunks.
    pub(super) fn write_unstored(&self, output: &Output<'_>) -> Result<()> {
        let touched = || grid::element_count(&self.piece.touched_counts(&self.in_grid));
        let values = match &self.piece.values {
            Some(values) => values.select(&self.selection)?,
            None if touched()? > self.entries.len() as u64 => self.piece.encoding.fill.clone(),
            None => return Ok(()),
        };
        let start = grid::offset(self.target.iter().copied(), &output.strides);
        output.write_values(
            self.present(values, output.dtype)?,
            start,
            &Span::shape(&self.selection),
        )
    }

    pub(super) fn chunk_bytes(&self) -> u64 {
        grid::byte_count(&self.piece.encoding.chunk_shape, self.element_size).unwrap_or(u64::MAX)
    }

    /// Whether the elements of `chunk` lie in the file as they are.
    #[inline]
    pub(super) fn is_raw(&self, chunk: Chunk<'_>) -> bool {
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

    /// The work, cut so that each task needs one range of bytes.
    pub(super) fn tasks(&self) -> Vec<Task<'_>> {
        let chunk_bytes = self.chunk_bytes();
        let chunk_of = |entry: &usize| self.piece.chunks.entry(*entry);
        let mut tasks = Vec::new();
        let mut rest = self.entries.as_slice();
        while let Some(first) = rest.first().and_then(chunk_of) {
            let mut bytes = range_of(first);
            let (mut decoded, mut wanted) = (chunk_bytes, first.length);
            let joins = |chunk: &Chunk<'_>| {
                let range = range_of(*chunk);
                let grown = bytes.start.min(range.start)..bytes.end.max(range.end);
                (decoded, wanted) =
                    (decoded.saturating_add(chunk_bytes), wanted.saturating_add(chunk.length));
                let dense = grown.end.saturating_sub(grown.start)
                    <= wanted.saturating_mul(2).saturating_add(GAP_BYTES);
                let joins = decoded <= TASK_BYTES && dense && chunk.place.is(first.place);
                if joins {
                    bytes = grown;
                }
                joins
            };
            let more = rest.iter().skip(1).map_while(chunk_of).take_while(joins).count();
            let entries = rest.split_off(..=more).unwrap_or_default();
            let task = Task { share: self, entries, place: first.place, bytes, part: None };
            if more == 0 && chunk_bytes > GAP_BYTES && self.is_raw(first) {
                self.cut_raw(task, first, &mut tasks);
            } else {
                tasks.push(task);
            }
        }
        tasks
    }

    /// Cuts the task of one unfiltered chunk into those of the byte ranges that are selected.
    fn cut_raw<'s>(&'s self, whole: Task<'s>, chunk: Chunk<'_>, tasks: &mut Vec<Task<'s>>) {
        let mut position = vec![0; self.grid.len()];
        grid::position_of(chunk.index, &self.grid, &mut position);
        let selected: Vec<Span> = self.overlaps(&position).map(|(span, _)| span).collect();

        // Take axes from the fastest while the range stays short and has no long gaps.
        let (mut most, mut extent) = (1u64, self.element_size as u64);
        for (span, stride) in
            selected.iter().zip(&self.strides).rev().filter(|(span, _)| span.count > 1)
        {
            let step = stride.saturating_mul(span.step);
            let fitting = TASK_BYTES.checked_div(step).unwrap_or(1).clamp(1, span.count);
            let count = if step.saturating_sub(extent) > GAP_BYTES { 1 } else { fitting };
            (most, extent) = (most.saturating_mul(count), step.saturating_mul(count));
            if count < span.count {
                break;
            }
        }
        let most = if self.piece.encoding.axis_order.is_some() { u64::MAX } else { most };
        tasks.extend(Span::split(&selected, most).map(|part| {
            let start = grid::offset(part.iter().map(|span| span.start), &self.strides);
            let end = grid::offset(part.iter().map(|span| span.last()), &self.strides)
                .saturating_add(self.element_size as u64);
            let in_file = |at: u64| chunk.offset.saturating_add(at.min(chunk.length));
            Task { bytes: in_file(start)..in_file(end), part: Some(part), ..whole.clone() }
        }));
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

#[inline]
fn range_of(chunk: Chunk<'_>) -> Range<u64> {
    chunk.offset..chunk.offset.saturating_add(chunk.length)
}
