//! Lays out a vector with a table for each of very many chunks.
//!
//! A table's vtable says how far behind it each field lies, so the fields of a block of tables can
//! be columns. The offsets within a block are then the same from table to table or from block to
//! block. That takes no work to write, and compresses to nothing.

#![expect(clippy::arithmetic_side_effects, reason = "all sizes are bounded by that of a file")]

use hdfref_model::grid::Cursor;

use super::builder::narrow;

/// The most tables in a block. Its columns must lie within 64 KiB.
pub(super) const BLOCK: usize = 1024;
/// The bytes of a log's block before its first table, and those of a manifest's.
const LOG_VTABLE: usize = 8;
const MANIFEST_VTABLES: usize = 40;

/// What the references of one block share.
pub(super) struct Shared<'a> {
    pub(super) url: &'a str,
    pub(super) etag: Option<&'a str>,
    pub(super) modified: Option<u32>,
}

/// Appends `count` words that start at `first` and change by `step`.
fn series(out: &mut Vec<u8>, count: usize, first: usize, step: i32) {
    let word = |at: i32| narrow(first).wrapping_add_signed(step.wrapping_mul(at)).to_le_bytes();
    out.extend((0..narrow(count).cast_signed()).flat_map(word));
}

fn repeat(out: &mut Vec<u8>, count: usize, word: u32) {
    out.extend(std::iter::repeat_n(word.to_le_bytes(), count).flatten());
}

fn vtable(out: &mut Vec<u8>, entries: &[usize]) {
    out.extend(entries.iter().flat_map(|it| u16::try_from(*it).unwrap_or(0).to_le_bytes()));
}

fn string(out: &mut Vec<u8>, text: &str) {
    out.extend(narrow(text.len()).to_le_bytes());
    out.extend(text.as_bytes());
    out.resize((out.len() + 1).next_multiple_of(4), 0);
}

/// Appends the `count` vectors of the positions that have these linear `indexes`.
fn positions(
    out: &mut Vec<u8>,
    (cursor, rank): (&mut Cursor<'_>, usize),
    count: usize,
    indexes: impl Iterator<Item = u64>,
) {
    let start = out.len();
    out.resize(start + count * 4 * (rank + 1), 0);
    let words = out.get_mut(start..).unwrap_or_default().as_chunks_mut::<4>().0;
    for (vector, index) in words.chunks_exact_mut(rank + 1).zip(indexes) {
        let Some((length, numbers)) = vector.split_first_mut() else { continue };
        *length = narrow(rank).to_le_bytes();
        for (word, at) in numbers.iter_mut().zip(cursor.seek(index)) {
            *word = narrow(*at).to_le_bytes();
        }
    }
}

/// Appends a block of the references that have these linear `indexes`, and these offsets and
/// lengths. Gives where its first table lies; each of the others is 4 bytes further on.
pub(super) fn references(
    out: &mut Vec<u8>,
    (cursor, rank): (&mut Cursor<'_>, usize),
    shared: &Shared<'_>,
    indexes: impl Iterator<Item = u64>,
    ranges: &[(u64, u64)],
) -> usize {
    out.resize(out.len().next_multiple_of(8), 0);
    let rows = ranges.len().next_multiple_of(2);
    let (column, first) = (4 * rows, out.len() + MANIFEST_VTABLES);
    // Tables lie 4 bytes apart and 64-bit fields 8, so even and odd rows have columns of their own.
    for odd in [0, 1] {
        let wide = |number: usize| (number + odd) * column - 4 * odd;
        let checksum = |is_present: bool| if is_present { 3 * column } else { 0 };
        let (etag, modified) = (shared.etag.is_some(), shared.modified.is_some());
        let (size, etag, modified) = (wide(6) + 8, checksum(etag), checksum(modified && !etag));
        vtable(out, &[20, size, column, 0, wide(4), wide(6), 0, 2 * column, etag, modified]);
    }
    let to_vtable = |row: usize| narrow(MANIFEST_VTABLES + 4 * row - 20 * (row % 2)).to_le_bytes();
    out.extend((0..rows).flat_map(to_vtable));

    let url = 8 * column + ranges.len() * 4 * (rank + 1);
    series(out, rows, 7 * column, narrow(4 * rank).cast_signed());
    series(out, rows, url - 2 * column, -4);
    match shared.etag {
        Some(_) => {
            series(out, rows, url + (shared.url.len() + 5).next_multiple_of(4) - 3 * column, -4)
        }
        None => repeat(out, rows, shared.modified.unwrap_or(0)),
    }
    let start = out.len();
    out.resize(start + 4 * column, 0);
    let wide = out.get_mut(start..).unwrap_or_default().as_chunks_mut::<8>().0;
    let (offsets, lengths) = wide.split_at_mut(rows);
    let halves = offsets.chunks_mut(rows / 2).zip(lengths.chunks_mut(rows / 2));
    for (odd, (offsets, lengths)) in halves.enumerate() {
        let rows = ranges.iter().skip(odd).step_by(2);
        for ((offset, length), range) in offsets.iter_mut().zip(lengths).zip(rows) {
            (*offset, *length) = (range.0.to_le_bytes(), range.1.to_le_bytes());
        }
    }
    positions(out, (cursor, rank), ranges.len(), indexes);
    string(out, shared.url);
    shared.etag.inspect(|etag| string(out, etag));
    first
}

/// The bytes of a log's vector of `count` positions, with its tables.
pub(super) fn size_of_positions(count: usize, rank: usize) -> usize {
    4 + count * (16 + 4 * rank) + count.div_ceil(BLOCK) * LOG_VTABLE
}

/// Writes a log's vector of the `count` positions in `grid` that have these linear `indexes`.
pub(super) fn write_positions(
    out: &mut dyn std::io::Write,
    grid: &[u64],
    count: usize,
    mut indexes: impl Iterator<Item = u64>,
) -> std::io::Result<()> {
    let (rank, mut cursor, mut block) = (grid.len(), Cursor::new(grid), Vec::new());
    let blocks = || (0..count).step_by(BLOCK).map(|first| (first, BLOCK.min(count - first)));
    out.write_all(&narrow(count).to_le_bytes())?;
    for (first, rows) in blocks() {
        let before = first * (12 + 4 * rank) + first / BLOCK * LOG_VTABLE;
        block.clear();
        repeat(&mut block, rows, narrow(4 * (count - first) + before + LOG_VTABLE));
        out.write_all(&block)?;
    }
    for (_, rows) in blocks() {
        block.clear();
        vtable(&mut block, &[6, 4 * rows + 4, 4 * rows, 0]);
        series(&mut block, rows, LOG_VTABLE, 4);
        series(&mut block, rows, 4 * rows, narrow(4 * rank).cast_signed());
        positions(&mut block, (&mut cursor, rank), rows, indexes.by_ref().take(rows));
        out.write_all(&block)?;
    }
    Ok(())
}
