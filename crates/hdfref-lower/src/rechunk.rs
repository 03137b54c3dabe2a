//! Writes an array in chunks of the user's shape, in bounded memory.
//!
//! Reading cell by cell would decode a map once for every time series in it. So the array is read
//! in blocks of whole cells that span a source chunk, which decodes that at most twice along each
//! axis. Where such a block is too large for memory, the values pass through the scratch file:
//! they are read in blocks of whole source chunks, and come back in blocks of whole cells.

use std::ops::Range;

use hdfref_codec::Encoder;
use hdfref_core::{Error, Result};
use hdfref_io::{Job, Scratch};
use hdfref_model::{Array, PieceIndex, Span, Values, grid};

use crate::chunking::Chunking;
use crate::copy::Copied;

/// Decoded bytes that one thread encodes at a time.
const TASK_BYTES: u64 = 1 << 20;
/// Tasks for each thread whose results are held until they are kept.
const TASKS_FOR_A_THREAD: usize = 16;

/// Boxes of one shape that tile an array. Those at its edges are cut short.
struct Tiling<'a> {
    shape: &'a [u64],
    tile: Vec<u64>,
    counts: Vec<u64>,
}

impl<'a> Tiling<'a> {
    fn new(shape: &'a [u64], tile: Vec<u64>) -> Self {
        Self { shape, counts: grid::chunk_counts(shape, &tile), tile }
    }

    /// The same with `tile` multiplied, along its last axes first, up to `most` elements.
    fn grown(shape: &'a [u64], tile: &[u64], most: u64) -> Self {
        let room = most.checked_div(volume(tile, shape)).unwrap_or(1);
        let factors = grid::largest_run(&grid::chunk_counts(shape, tile), room);
        Self::new(
            shape,
            tile.iter().zip(factors).map(|(it, times)| it.saturating_mul(times)).collect(),
        )
    }

    fn indexes(&self) -> Result<Range<u64>> {
        Ok(0..grid::element_count(&self.counts)?)
    }

    fn tile(&self, index: u64) -> Vec<Span> {
        let mut position = vec![0; self.counts.len()];
        grid::position_of(index, &self.counts, &mut position);
        let span = |((at, size), length): ((u64, &u64), &u64)| {
            let start = at.saturating_mul(*size);
            Span::new(start, length.saturating_sub(start).min(*size))
        };
        position.into_iter().zip(&self.tile).zip(self.shape).map(span).collect()
    }

    /// The indexes of the tiles that touch `region`.
    fn touching(&self, region: &[Span]) -> Result<Vec<u64>> {
        let along = |(span, size): (&Span, &u64)| {
            span.start.checked_div(*size).unwrap_or(0)
                ..span.last().saturating_add(1).div_ceil(*size)
        };
        let mut indexes = Vec::new();
        grid::for_each_position(&Vec::from_iter(region.iter().zip(&self.tile).map(along)), |at| {
            indexes.extend(grid::linear_index(at.iter().copied(), &self.counts));
            Ok::<_, Error>(())
        })?;
        Ok(indexes)
    }
}

/// The elements of a box of `tile` within `shape`.
fn volume(tile: &[u64], shape: &[u64]) -> u64 {
    tile.iter().zip(shape).fold(1, |all, (size, length)| all.saturating_mul(*size.min(length)))
}

/// What `other` covers of `block`, counted from the corner of `block`.
fn within(block: &[Span], other: &[Span]) -> Vec<Span> {
    let cut = |(block, other): (&Span, &Span)| {
        other.within(block.start, block.count).map_or(Span::new(0, 0), |it| it.0)
    };
    block.iter().zip(other).map(cut).collect()
}

impl Chunking {
    /// Encodes every cell of `array`, whose elements have a fixed size, and hands it to `keep`.
    ///
    /// A block of values takes up to `memory` bytes, or else one cell or source chunk.
    ///
    /// # Errors
    /// That of `keep`, or if the values cannot be read or the scratch file has no room.
    pub async fn rechunk(
        &self,
        job: Job<'_>,
        array: &Array,
        memory: u64,
        mut keep: impl FnMut(Copied) -> Result<()>,
    ) -> Result<()> {
        let (shape, cell) = (array.shape.as_slice(), self.grid.cell_shape());
        job.limits.check_chunk(grid::byte_count(&cell, self.dtype.size())?)?;
        let (pieces, quiet) = (PieceIndex::new(array), Job { monitor: &(), ..job });
        let most = memory.checked_div(self.dtype.size() as u64).unwrap_or(1);
        let source = source_chunk(array, most);
        let spanning =
            source.iter().zip(&cell).map(|(it, cell)| it.div_ceil(*cell).saturating_mul(*cell));
        let spanning: Vec<u64> = spanning.collect();
        if volume(&spanning, shape) <= most {
            let blocks = Tiling::grown(shape, &spanning, most / 4);
            for block in blocks.indexes()?.map(|index| blocks.tile(index)) {
                let values = pieces.read(quiet, array, &block).await?.cast(&self.dtype)?;
                self.encode_block(job, shape, &block, &values, &mut keep).await?;
            }
            return Ok(());
        }

        let [reads, writes] = [&source, &cell].map(|tile| Tiling::grown(shape, tile, most));
        let own = Scratch::new(0);
        let (scratch, mut spilled) = (job.scratch.unwrap_or(&own), Vec::new());
        for read in reads.indexes()? {
            job.check_cancelled()?;
            let block = reads.tile(read);
            let values = pieces.read(quiet, array, &block).await?.cast(&self.dtype)?;
            for write in writes.touching(&block)? {
                let part = values.select(&within(&block, &writes.tile(write)))?;
                spilled.push((write, read, scratch.spill(&part.bytes)?));
            }
        }
        spilled.sort_unstable_by_key(|(write, read, _)| (*write, *read));
        for parts in spilled.chunk_by(|a, b| a.0 == b.0) {
            let block = writes.tile(parts.first().map_or(0, |(write, ..)| *write));
            let mut values = Values::zeroed(self.dtype.clone(), Span::shape(&block))?;
            for (_, read, bytes) in parts {
                let place = within(&block, &reads.tile(*read));
                let part = Values::new(self.dtype.clone(), Span::shape(&place), bytes.read()?);
                values.paste(&Vec::from_iter(place.iter().map(|span| span.start)), &part)?;
            }
            self.encode_block(job, shape, &block, &values, &mut keep).await?;
        }
        Ok(())
    }

    /// Encodes the cells that make up `block`, which holds `values`.
    async fn encode_block(
        &self,
        job: Job<'_>,
        shape: &[u64],
        block: &[Span],
        values: &Values,
        keep: &mut impl FnMut(Copied) -> Result<()>,
    ) -> Result<()> {
        let cells = Tiling::new(shape, self.grid.cell_shape());
        let encode = async |indexes: &[u64]| {
            let mut encoder = Encoder::default();
            let one = |&index: &u64| {
                let mut cell = values.select(&within(block, &cells.tile(index)))?;
                if cell.shape != cells.tile {
                    let padded =
                        self.unwritten.as_ref().unwrap_or(&self.fill).repeated(&cells.tile)?;
                    let part = std::mem::replace(&mut cell, padded);
                    cell.paste(&vec![0; shape.len()], &part)?;
                }
                let bytes = match self.filters.as_slice() {
                    [] => cell.bytes,
                    filters => encoder.encode(filters, &cell.bytes)?,
                };
                Ok(Copied { indexes: vec![index], bytes })
            };
            indexes.iter().map(one).collect::<Result<Vec<_>>>()
        };
        let cell_bytes = grid::byte_count(&cells.tile, self.dtype.size())?;
        let for_a_task = grid::to_usize(TASK_BYTES.checked_div(cell_bytes).unwrap_or(1).max(1))?;
        let for_a_thread = if cell_bytes > TASK_BYTES { 1 } else { TASKS_FOR_A_THREAD };
        let window = job.workers.count().saturating_mul(for_a_thread).max(1);
        for batch in cells.touching(block)?.chunks(for_a_task.saturating_mul(window)) {
            job.check_cancelled()?;
            let tasks: Vec<_> = batch.chunks(for_a_task).map(encode).collect();
            job.workers
                .try_join(window, tasks)
                .await?
                .into_iter()
                .flatten()
                .try_for_each(&mut *keep)?;
        }
        Ok(())
    }
}

/// The box that spans any chunk of `array`. Unfiltered ones can be read in parts of `most` elements.
fn source_chunk(array: &Array, most: u64) -> Vec<u64> {
    let mut largest = vec![1; array.shape.len()];
    for piece in array.pieces.iter().filter(|piece| !piece.chunks.is_empty()) {
        let sizes = piece.encoding.chunk_shape.iter().zip(&piece.shape);
        let mut chunk: Vec<u64> = sizes.map(|(size, length)| *size.min(length)).collect();
        if piece.encoding.filters.is_empty() {
            chunk = grid::largest_run(&chunk, most / 4);
        }
        largest.iter_mut().zip(chunk).for_each(|(known, size)| *known = size.max(*known));
    }
    largest
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use hdfref_codec::{Codec, Filter};
    use hdfref_core::Limits;
    use hdfref_io::{SourceOptions, Sources, Workers};
    use hdfref_model::{Encoding, Manifest, Number, Piece, Place, Scalar};

    use super::*;
    use crate::{Grid, Target};

    /// Seven shuffled maps of 5 by 6, and their values.
    fn maps() -> (Array, Values) {
        let whole = Values::numbers(Number::I32, (0..210).map(Scalar::Int))
            .unwrap()
            .reshaped(vec![7, 5, 6]);
        let fill = Values::zeroed(whole.dtype.clone(), Vec::new()).unwrap();
        let filters = vec![Filter::new(Codec::Shuffle, vec![4])];
        let encoding = Arc::new(Encoding { filters, ..Encoding::plain(fill, &[1, 5, 6]) });
        let map = |(plain, day)| {
            let bytes = Encoder::default().encode(&encoding.filters, plain).unwrap();
            let (length, place) = (bytes.len() as u64, Place::Memory(Arc::new(bytes)));
            Piece::new(vec![1, 5, 6], encoding.clone(), Manifest::single(place, 0, length))
                .at(vec![day, 0, 0])
        };
        let pieces: Vec<Piece> = whole.bytes.chunks(120).zip(0..).map(map).collect();
        let first =
            Array::new("v".into(), ["t", "y", "x"].map(String::from).into(), pieces[0].clone());
        (Array { shape: whole.shape.clone(), pieces, ..first }, whole)
    }

    #[test]
    fn every_cell_is_right_in_any_memory() {
        let ((array, whole), session) = (maps(), Sources::new(SourceOptions::default()).session());
        let (workers, limits) = (Workers::default(), Limits::default());
        let job = Job::new(&session, &workers, &limits);
        let target =
            Target { rectilinear: false, cut_freely: false, decodes: |_, _| true, inline_below: 0 };
        let fill = array.pieces[0].encoding.fill.clone();
        let chosen =
            session.block_on(Chunking::choose(job, &array, fill.clone(), &target)).unwrap();
        for (cell, memory) in
            [([7, 2, 4], 1 << 20), ([7, 2, 4], 300), ([3, 1, 1], 1), ([2, 5, 6], 1000)]
        {
            let grid = Grid::regular(&array.shape, &cell);
            let chunking = Chunking { grid, filters: Vec::new(), ..chosen.clone() };
            let counts = chunking.grid.counts();
            let mut padded = fill.repeated(&[9, 6, 8]).unwrap();
            let keep = |Copied { indexes, bytes }| {
                let spans = chunking.grid.cell(grid::Cursor::new(&counts).seek(indexes[0]));
                let origin = Vec::from_iter(spans.iter().map(|span| span.start));
                padded.paste(&origin, &Values::new(whole.dtype.clone(), cell.into(), bytes))
            };
            session.block_on(chunking.rechunk(job, &array, memory, keep)).unwrap();
            assert_eq!(
                padded.select(&Span::all(&whole.shape)).unwrap(),
                whole,
                "{cell:?} in {memory}"
            );
        }
    }
}
