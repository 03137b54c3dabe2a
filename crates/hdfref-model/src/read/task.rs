//! Cuts a share into tasks, each of which needs one range of bytes.

use std::ops::Range;

use super::share::Share;
use crate::{ChunkRef, Place, Span, grid};

/// The decoded bytes after which a task takes no more chunks, so that threads share the work.
const TASK_BYTES: u64 = 1 << 20;
/// Unwanted bytes between two wanted ranges that cost less to read than to skip.
const GAP_BYTES: u64 = 32 << 10;

/// Neighbouring chunks of one piece, or a part of one unfiltered chunk.
#[derive(Clone)]
pub(super) struct Task<'a> {
    pub(super) share: &'a Share<'a>,
    pub(super) entries: &'a [usize],
    pub(super) place: &'a Place,
    pub(super) bytes: Range<u64>,
    /// The elements of the one chunk that `bytes` holds, where it does not hold all.
    pub(super) part: Option<Vec<Span>>,
}

impl Share<'_> {
    /// The work, cut so that each task needs one range of bytes.
    pub(super) fn tasks(&self) -> Vec<Task<'_>> {
        let chunk_bytes = self.chunk_bytes;
        let chunk_of = |entry: &usize| self.page.entry(*entry);
        let mut tasks = Vec::new();
        let mut rest = self.entries.as_slice();
        while let Some(first) = rest.first().and_then(chunk_of) {
            let mut bytes = range_of(first);
            let (mut decoded, mut wanted) = (chunk_bytes, first.length);
            let joins = |chunk: &ChunkRef<'_>| {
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
    fn cut_raw<'s>(&'s self, whole: Task<'s>, chunk: ChunkRef<'_>, tasks: &mut Vec<Task<'s>>) {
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
}

#[inline]
fn range_of(chunk: ChunkRef<'_>) -> Range<u64> {
    chunk.offset..chunk.offset.saturating_add(chunk.length)
}
