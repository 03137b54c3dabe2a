//! The grids worth trying for an array.
//!
//! The usual chunk shape comes first. Unfiltered chunks can also be cut by byte range, which lines
//! up files of unlike lengths for free, and a rectilinear grid follows every piece as it is.

use std::collections::BTreeMap;

use hdfref_model::{Array, Piece, grid};

use super::grid::{Axis, Grid};

/// Unfiltered data is cut into ranges of about this size, so that one element never fetches more.
const RANGE_BYTES: u64 = 32 << 20;
/// The size that re-encoded chunks aim for.
const BLOCK_BYTES: u64 = 1 << 20;

/// The grid of an array that is re-encoded whole, given the piece that most of it is like.
///
/// Cells are multiples of that piece's chunks where they can be, so that each is decoded once.
pub(super) fn for_copying(array: &Array, model: &Piece) -> Grid {
    let size = array.dtype.size();
    let bytes = |cell: &[u64]| grid::byte_count(cell, size).unwrap_or(u64::MAX);
    let clip = |(chunk, length): (&u64, &u64)| (*chunk).min(*length).max(1);
    let mut cell: Vec<u64> =
        model.encoding.chunk_shape.iter().zip(&array.shape).map(clip).collect();
    let divisible = model.encoding.filters.is_empty() || model.chunks.is_empty();
    let is_sparse = !model.chunks.is_empty()
        && grid::element_count(&model.grid()).unwrap_or(u64::MAX) / 2 > model.chunks.len();
    if divisible && bytes(&cell) > RANGE_BYTES / 4 {
        cell = block_shape(&cell, size, RANGE_BYTES / 4);
    } else if !is_sparse {
        let counts = grid::chunk_counts(&array.shape, &cell);
        let per_cell =
            block_shape(&counts, usize::try_from(bytes(&cell)).unwrap_or(usize::MAX), BLOCK_BYTES);
        let grown: Vec<u64> =
            cell.iter().zip(per_cell).map(|(chunk, count)| chunk.saturating_mul(count)).collect();
        cell = grown.iter().zip(&array.shape).map(clip).collect();
    }
    Grid::regular(&array.shape, &cell)
}

/// The grid of an array that goes inline: one cell, unless many small files make it long.
pub(super) fn for_inlining(array: &Array) -> Grid {
    let most = if array.is_coordinate() { u64::MAX } else { BLOCK_BYTES };
    Grid::regular(&array.shape, &block_shape(&array.shape, array.dtype.size(), most))
}

/// The largest box of at most `most` bytes, or one element, that is contiguous within `shape`.
fn block_shape(shape: &[u64], element_size: usize, most: u64) -> Vec<u64> {
    grid::largest_run(shape, most.checked_div(element_size as u64).unwrap_or(1))
}

/// Regular grids whose cells are byte ranges of the unfiltered chunks of `pieces`, coarsest first.
pub(super) fn cuts(array: &Array, pieces: &[&Piece]) -> Vec<Grid> {
    let mut grids: Vec<Grid> = [false, true]
        .map(|to_the_end| {
            let mut cell: Vec<u64> = (0..array.shape.len())
                .map(|axis| common_step(array, pieces, axis, to_the_end))
                .collect();
            // A cell is one range only if it is a single row of every axis before the one it cuts.
            let is_cut = |axis: &usize| {
                pieces.iter().any(|piece| piece.encoding.chunk_shape.get(*axis) != cell.get(*axis))
            };
            let last_cut = (0..cell.len()).rfind(is_cut).unwrap_or(0);
            cell.iter_mut().take(last_cut).for_each(|length| *length = 1);
            Grid::regular(&array.shape, &cell)
        })
        .into();
    grids.dedup();
    grids
}

/// The longest cell along `axis` that no chunk of `pieces` begins or ends in.
fn common_step(array: &Array, pieces: &[&Piece], axis: usize, to_the_end: bool) -> u64 {
    let length = array.shape.get(axis).copied().unwrap_or(1);
    let mut step = if to_the_end { length } else { 0 };
    let mut shortest = u64::MAX;
    for along in pieces.iter().map(|piece| Along::new(piece, axis)) {
        let second = along.next_boundary(along.start);
        let inner = [
            along.start,
            along.end,
            second.min(along.end),
            second.saturating_add(along.chunk).min(along.end),
        ];
        step = inner.into_iter().filter(|boundary| *boundary < length).fold(step, gcd);
        shortest = shortest.min(along.chunk);
    }
    if step == 0 { shortest } else { step }
}

fn gcd(a: u64, b: u64) -> u64 {
    a.checked_rem(b).map_or(a, |rest| gcd(b, rest))
}

/// The grid that follows each piece's own chunks, and crops those that are padded in mid-axis.
///
/// Where pieces side by side disagree, the one with the most bytes among `kept` decides.
pub(super) fn rectilinear(array: &Array, kept: &[&Piece], usual_chunk: &[u64]) -> Grid {
    let axis = |(axis, (length, usual)): (usize, (&u64, &u64))| {
        let mut starts: BTreeMap<u64, Option<&Piece>> =
            array.pieces.iter().map(|piece| (Along::new(piece, axis).start, None)).collect();
        for piece in kept {
            let owner = starts.entry(Along::new(piece, axis).start).or_default();
            if owner.is_none_or(|owner| owner.chunks.stored_size() < piece.chunks.stored_size()) {
                *owner = Some(piece);
            }
        }
        let ends = starts.keys().skip(1).chain([length]);
        let (mut cells, mut current) = (Axis::default(), None::<Along>);
        for ((start, owner), end) in starts.iter().zip(ends) {
            current = owner
                .map(|piece| Along::new(piece, axis))
                .or(current.filter(|along| along.end > *start));
            let along =
                current.unwrap_or(Along { start: *start, end: *end, skip: 0, chunk: *usual });
            along.cover(*start, *end, end == length, &mut cells);
        }
        cells
    };
    Grid { axes: array.shape.iter().zip(usual_chunk).enumerate().map(axis).collect() }
}

/// The same grid with no cell of unfiltered data much over [`RANGE_BYTES`].
pub(super) fn with_short_ranges(
    grid: Grid,
    shape: &[u64],
    element_size: usize,
    may_be_irregular: bool,
) -> Grid {
    let cell = grid.cell_shape();
    if grid::byte_count(&cell, element_size).is_ok_and(|bytes| bytes <= 2 * RANGE_BYTES) {
        return grid;
    }
    let block = block_shape(&cell, element_size, RANGE_BYTES);
    let cut = |((axis, most), length): ((&Axis, u64), &u64)| {
        let mut cells = Axis::default();
        for run in axis.runs() {
            let divisor = (most.div_ceil(32)..=most.min(run.size))
                .rev()
                .find(|size| run.size.is_multiple_of(*size));
            match divisor {
                _ if run.size <= most => cells.push(run.size, run.count),
                Some(size) => {
                    cells.push(size, run.count.saturating_mul(run.size.checked_div(size)?))
                }
                None if may_be_irregular => (0..run.count).for_each(|_| {
                    cells.push(most, run.size.checked_div(most).unwrap_or(0));
                    cells.push(run.size.checked_rem(most).unwrap_or(0), 1);
                }),
                // The last cell then overhangs its chunk and is copied, so it is kept small.
                None if axis.len() == 1 => cells = Axis::regular(*length, most.div_ceil(32)),
                None => return None,
            }
        }
        Some(cells)
    };
    let axes = grid.axes.iter().zip(block).zip(shape).map(cut).collect::<Option<_>>();
    axes.map_or(grid, |axes| Grid { axes })
}

/// Where a piece and its chunks lie along one axis of the array.
#[derive(Clone, Copy, Debug)]
pub(super) struct Along {
    pub(super) start: u64,
    pub(super) end: u64,
    pub(super) skip: u64,
    pub(super) chunk: u64,
}

impl Along {
    pub(super) fn new(piece: &Piece, axis: usize) -> Self {
        let of = |lengths: &[u64]| lengths.get(axis).copied().unwrap_or(0);
        let start = of(&piece.origin);
        let chunk = of(&piece.encoding.chunk_shape).max(1);
        Self {
            start,
            end: start.saturating_add(of(&piece.shape)),
            skip: piece.skipped(axis),
            chunk,
        }
    }

    /// How far into its chunk the array's `element` lies.
    pub(super) fn phase(self, element: u64) -> u64 {
        element
            .saturating_sub(self.start)
            .saturating_add(self.skip)
            .checked_rem(self.chunk)
            .unwrap_or(0)
    }

    /// The end of the chunk that holds `element`.
    fn next_boundary(self, element: u64) -> u64 {
        element.saturating_add(self.chunk.saturating_sub(self.phase(element)))
    }

    /// Appends the cells from `start` to `end`. Only the array's last chunk keeps its padding.
    fn cover(self, start: u64, end: u64, is_last: bool, cells: &mut Axis) {
        let first_whole =
            if self.phase(start) == 0 { start } else { self.next_boundary(start).min(end) };
        let rest = end.saturating_sub(first_whole);
        cells.push(first_whole.saturating_sub(start), 1);
        cells.push(self.chunk, rest.checked_div(self.chunk).unwrap_or(0));
        match rest.checked_rem(self.chunk) {
            Some(1..) if is_last => cells.push(self.chunk, 1),
            edge => cells.push(edge.unwrap_or(0), 1),
        }
    }
}
