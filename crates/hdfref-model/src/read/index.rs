//! Finds the pieces under a selection without looking at all of them.

use hdfref_core::Result;
use hdfref_io::Job;

use crate::{Array, Piece, Span, Values};

/// The pieces of one array, sorted along its most divided axis, for many small reads.
#[derive(Clone, Debug)]
pub struct PieceIndex {
    axis: usize,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    piece: usize,
    start: u64,
    /// The furthest end of this piece and all before it.
    reach: u64,
}

impl PieceIndex {
    /// The index of `array`.
    pub fn new(array: &Array) -> Self {
        let along = |lengths: &[u64], axis: usize| lengths.get(axis).copied().unwrap_or(0);
        let moved = |axis: &usize| {
            array.pieces.iter().filter(|piece| along(&piece.origin, *axis) > 0).count()
        };
        let axis = (0..array.shape.len()).max_by_key(moved).unwrap_or(0);
        let entry = |(piece, Piece { origin, shape, .. }): (usize, &Piece)| {
            let start = along(origin, axis);
            Entry { piece, start, reach: start.saturating_add(along(shape, axis)) }
        };
        let mut entries: Vec<Entry> = array.pieces.iter().enumerate().map(entry).collect();
        entries.sort_by_key(|entry| entry.start);
        let mut reach = 0;
        for entry in &mut entries {
            reach = entry.reach.max(reach);
            entry.reach = reach;
        }
        Self { axis, entries }
    }

    /// As [`read_region`](crate::read_region), for the array that this index was made from.
    pub async fn read(&self, job: Job<'_>, array: &Array, selection: &[Span]) -> Result<Values> {
        let near = selection.get(self.axis).map_or(0..self.entries.len(), |span| {
            let first = self.entries.partition_point(|entry| entry.reach <= span.start);
            first..self.entries.partition_point(|entry| entry.start <= span.last())
        });
        let entries = self.entries.get(near).unwrap_or_default();
        let pieces: Vec<&Piece> =
            entries.iter().filter_map(|entry| array.pieces.get(entry.piece)).collect();
        super::region::read_pieces(job, array, pieces, selection).await
    }
}
