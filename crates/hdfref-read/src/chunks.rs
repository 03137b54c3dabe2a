//! A dataset's stored chunks: all of them in batches, or one by its position.

use std::ops::Range;

use hdfref_core::{Error, Result};
use hdfref_io::Job;
use hdfref_model::grid;
use hdfref_parse::internal::{self as parse, ChunkListing, Stride};

use crate::columns::Edges;
use crate::dataset::{Backing, Dataset};
use crate::storage_kind::StorageKind;

/// About the most chunks in a batch. So few are still in the processor's cache when they are used.
const BATCH: u64 = 1 << 11;

/// One stored chunk. Contiguous data counts as one, and so does each NetCDF-3 record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StoredChunk<'b> {
    /// The coordinates of its first element.
    pub origin: &'b [u64],
    /// Its first byte, counted from the start of the file.
    pub offset: u64,
    /// Its stored bytes.
    pub length: u64,
    /// Its filter mask as the file states it.
    pub filter_mask: u32,
    /// The mask to decode it with, which also covers edge chunks that are stored unfiltered.
    pub skipped_filters: u32,
}

/// Some of a dataset's chunks.
#[derive(Clone, Debug, Default)]
pub struct ChunkBatch {
    rank: usize,
    origins: Vec<u64>,
    places: Vec<(u64, u64, u32, u32)>,
}

impl ChunkBatch {
    /// How many chunks it holds.
    pub fn len(&self) -> usize {
        self.places.len()
    }

    /// Whether it holds none.
    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// The chunk that is number `entry` in it.
    pub fn get(&self, entry: usize) -> Option<StoredChunk<'_>> {
        let (offset, length, filter_mask, skipped_filters) = *self.places.get(entry)?;
        let origin = self.origins.get(entry.checked_mul(self.rank)?..)?.get(..self.rank)?;
        Some(StoredChunk { origin, offset, length, filter_mask, skipped_filters })
    }

    /// Adds `chunk`, which has as many axes as the others.
    pub fn push(&mut self, chunk: StoredChunk<'_>) {
        self.rank = chunk.origin.len();
        self.origins.extend_from_slice(chunk.origin);
        self.places.push((chunk.offset, chunk.length, chunk.filter_mask, chunk.skipped_filters));
    }

    /// Each chunk.
    pub fn iter(&self) -> impl Iterator<Item = StoredChunk<'_>> {
        (0..self.len()).filter_map(|entry| self.get(entry))
    }
}

/// A listing of a dataset's chunks. It borrows nothing.
#[derive(Clone, Debug)]
pub struct ChunkStream {
    dataset: Dataset,
    source: Listing,
}

#[derive(Clone, Debug)]
enum Listing {
    Indexed(Box<ChunkListing>),
    Known(ChunkBatch),
    /// Runs of `length` bytes, `distance` apart: one for each of `rows` along the first axis.
    Runs {
        start: u64,
        length: u64,
        distance: u64,
        rows: Range<u64>,
    },
}

impl ChunkStream {
    /// The next chunks, of which there is at least one, or `None` after the last.
    pub async fn next(&mut self, job: Job<'_>) -> Result<Option<ChunkBatch>> {
        let rank = self.dataset.shape().map_or(0, <[u64]>::len);
        let mut batch = ChunkBatch { rank, ..ChunkBatch::default() };
        let filled = self.fill(job, &mut batch).await;
        self.dataset.locate(filled).map(|()| (!batch.is_empty()).then_some(batch))
    }

    async fn fill(&mut self, job: Job<'_>, batch: &mut ChunkBatch) -> Result<()> {
        job.check_cancelled()?;
        match (&mut self.source, self.dataset.backing()) {
            (Listing::Runs { start, length, distance, rows }, _) => {
                for (_, row) in (0..BATCH).zip(rows) {
                    batch
                        .origins
                        .extend((0..batch.rank).map(|axis| if axis == 0 { row } else { 0 }));
                    batch.places.push((
                        start.saturating_add(row.saturating_mul(*distance)),
                        *length,
                        0,
                        0,
                    ));
                }
            }
            (Listing::Known(all), _) => *batch = std::mem::take(all),
            (Listing::Indexed(listing), Backing::Hdf5(file, stored)) if !listing.is_done() => {
                let access = file.access(job).await?;
                let (context, edges) = (access.context().await?, Edges::of(stored));
                while batch.is_empty() && !listing.is_done() {
                    let mut add = |chunk: parse::Chunk<'_>| {
                        batch.origins.extend(chunk.origin());
                        batch.places.push((
                            chunk.offset(),
                            chunk.length(),
                            chunk.filter_mask(),
                            edges.mask(&chunk),
                        ));
                    };
                    listing.visit(&context.reader, BATCH, &mut add).await?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

impl Dataset {
    /// Starts listing its stored chunks, in the order of its index.
    ///
    /// Compact, external and virtual datasets have none.
    pub async fn chunks(&self, job: Job<'_>) -> Result<ChunkStream> {
        Ok(ChunkStream {
            dataset: self.clone(),
            source: self.locate(self.listing(job, None).await)?,
        })
    }

    /// The stored chunk that holds the element at `coordinates`, as a batch of one, if it is written.
    pub async fn chunk_at(&self, job: Job<'_>, coordinates: &[u64]) -> Result<Option<ChunkBatch>> {
        let shape = self.shape().unwrap_or(&[0]);
        if coordinates.len() != shape.len()
            || coordinates.iter().zip(shape).any(|(at, length)| at >= length)
        {
            return self.locate(Err(Error::invalid(format!(
                "{coordinates:?} does not lie within the shape {shape:?}"
            ))));
        }
        let point: Vec<_> =
            coordinates.iter().map(|at| Stride { start: *at, step: 1, count: 1 }).collect();
        let source = self.locate(self.listing(job, Some(&point)).await)?;
        ChunkStream { dataset: self.clone(), source }.next(job).await
    }

    /// The bytes that its elements take in its file. For a chunked dataset this reads the index.
    pub async fn stored_size(&self, job: Job<'_>) -> Result<u64> {
        let total = async {
            match (self.listing(job, None).await?, self.backing()) {
                (Listing::Indexed(mut listing), Backing::Hdf5(file, _)) => {
                    let (access, mut total) = (file.access(job).await?, 0u64);
                    let mut add =
                        |chunk: parse::Chunk<'_>| total = total.saturating_add(chunk.length());
                    listing
                        .visit(&access.context().await?.reader, u64::MAX, &mut add)
                        .await
                        .map(|()| total)
                }
                (_, Backing::Hdf5(_, stored)) if *self.layout() == StorageKind::Compact => {
                    stored.header.size()
                }
                (Listing::Known(all), _) => {
                    Ok(all.iter().map(|it| it.length).fold(0, u64::saturating_add))
                }
                (Listing::Runs { length, rows, .. }, _) => Ok(length.saturating_mul(rows.end)),
                _ => Ok(0),
            }
        };
        self.locate(total.await)
    }

    /// The chunks that lie in one range of its file each: all, or the one that holds a `point`.
    async fn known_chunks(&self, job: Job<'_>, point: Option<&[Stride]>) -> Result<ChunkBatch> {
        let array = self.array(job, None).await?;
        let mut batch = ChunkBatch { rank: array.shape.len(), ..ChunkBatch::default() };
        for piece in &array.pieces {
            let (counts, shape) = (piece.grid(), &piece.encoding.chunk_shape);
            for page in piece.chunks.pages() {
                let (page, mut cursor) = (page.load(job).await?, grid::Cursor::new(&counts));
                for chunk in page.iter().filter(|it| {
                    it.place.source().is_some_and(|it| it.location == self.source().location)
                }) {
                    let axes = cursor.seek(chunk.index).iter().zip(shape).zip(&piece.origin);
                    let origin = Vec::from_iter(axes.map(|((at, length), start)| {
                        at.saturating_mul(*length).saturating_add(*start)
                    }));
                    let holds = |((at, start), length): ((&Stride, &u64), &u64)| {
                        at.start.checked_sub(*start).is_some_and(|it| it < *length)
                    };
                    if point.is_none_or(|point| point.iter().zip(&origin).zip(shape).all(holds)) {
                        batch.origins.extend(origin);
                        batch.places.push((chunk.offset, chunk.length, chunk.mask, chunk.mask));
                    }
                }
            }
        }
        Ok(batch)
    }

    async fn listing(&self, job: Job<'_>, point: Option<&[Stride]>) -> Result<Listing> {
        let whole = |start, length| Listing::Runs {
            start,
            length,
            distance: 0,
            rows: 0..u64::from(length > 0),
        };
        match self.backing() {
            Backing::Hdf5(file, stored) => match (self.layout(), &stored.header.layout) {
                (StorageKind::Chunked(..), _) => {
                    let access = file.access(job).await?;
                    let listing =
                        ChunkListing::new(&access.context().await?.reader, &stored.header, point)
                            .await?;
                    Ok(Listing::Indexed(Box::new(listing)))
                }
                (
                    StorageKind::Contiguous,
                    parse::DataLayout::Contiguous { address: Some(address), .. },
                ) => Ok(whole(address.0, stored.header.size()?)),
                _ => Ok(whole(0, 0)),
            },
            Backing::Catalog(..) => {
                Box::pin(self.known_chunks(job, point)).await.map(Listing::Known)
            }
            Backing::Classic(file, number) => {
                let variable = file.variable(*number)?;
                let (start, length, records) =
                    (variable.begin, variable.slab_size, file.records(variable));
                if !file.is_interleaved(variable) {
                    return Ok(whole(start, length.saturating_mul(records)));
                }
                let row = point.and_then(<[Stride]>::first).map(|first| first.start);
                let rows = row.map_or(0..records, |row| row..row.saturating_add(1));
                Ok(Listing::Runs { start, length, distance: file.header.record_size, rows })
            }
        }
    }
}
