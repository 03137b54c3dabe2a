//! Stored chunks: listing them, and their raw bytes.

use std::collections::VecDeque;
use std::fmt;
use std::sync::Arc;

use hdfref_core::{Error, Result, Slice, fetch};
use hdfref_io::Job;
use hdfref_model::{self as model, Piece, Place, grid};
use hdfref_read::{self as read, ChunkBatch, ChunkStream};

use super::dataset::{Dataset, Storage};
use super::filter::Filter;
use super::set_tree::SetArray;

/// One stored chunk. Contiguous data counts as one, and so does each NetCDF-3 record.
#[derive(Clone)]
pub struct Chunk {
    run: Arc<Run>,
    entry: usize,
}

/// Chunks that lie in one place and went through the same filters.
#[derive(Debug)]
struct Run {
    batch: ChunkBatch,
    place: Place,
    filters: Vec<hdfref_codec::Filter>,
}

impl Chunk {
    #[inline]
    fn get<'c, T: Default>(&'c self, field: impl FnOnce(read::StoredChunk<'c>) -> T) -> T {
        self.run.batch.get(self.entry).map(field).unwrap_or_default()
    }

    /// The coordinates of its first element. Where a set leaves out its start, of the first it uses.
    #[inline]
    pub fn origin(&self) -> &[u64] {
        self.get(|chunk| chunk.origin)
    }

    /// The file that it lies in, unless a set holds its bytes itself.
    pub fn location(&self) -> Option<&str> {
        self.run.place.source().map(|source| source.location.as_str())
    }

    /// Its first byte, counted from the start of that file.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.get(|chunk| chunk.offset)
    }

    /// Its stored bytes.
    #[inline]
    pub fn length(&self) -> u64 {
        self.get(|chunk| chunk.length)
    }

    /// The pipeline of its file, which in a set need not be that of the others.
    pub fn filters(&self) -> Vec<Filter> {
        self.run.filters.iter().cloned().map(Filter).collect()
    }

    /// Its filter mask, as the file states it.
    #[inline]
    pub fn filter_mask(&self) -> u32 {
        self.get(|chunk| chunk.filter_mask)
    }

    /// The mask to decode it with, which also covers edge chunks that are stored unfiltered.
    #[inline]
    pub fn skipped_filters(&self) -> u32 {
        self.get(|chunk| chunk.skipped_filters)
    }
}

impl fmt::Debug for Chunk {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get(|chunk| Some(chunk.fmt(out))).unwrap_or(Ok(()))
    }
}

/// How far a listing has come.
#[derive(Debug)]
enum Listing {
    File(read::Dataset, ChunkStream),
    Set { array: Arc<SetArray>, piece: usize, page: usize },
}

impl Listing {
    async fn start(dataset: &Dataset<'_>, job: Job<'_>) -> Result<Self> {
        Ok(match &dataset.storage {
            Storage::File(stored) => Self::File(stored.clone(), stored.chunks(job).await?),
            Storage::Set(array) => Self::Set { array: Arc::clone(array), piece: 0, page: 0 },
        })
    }

    /// Some more runs, or `None` after the last.
    async fn next(&mut self, job: Job<'_>) -> Result<Option<Vec<Arc<Run>>>> {
        match self {
            Self::File(stored, stream) => {
                Ok(stream.next(job).await?.map(|batch| vec![run_in_file(stored, batch)]))
            }
            Self::Set { array, piece, page } => {
                let Some(current) = array.get().pieces.get(*piece) else { return Ok(None) };
                let Some(next) = current.chunks.pages().nth(*page) else {
                    (*piece, *page) = (*piece + 1, 0);
                    return Ok(Some(Vec::new()));
                };
                *page += 1;
                Ok(Some(runs_in_piece(current, next.load(job).await?.iter())))
            }
        }
    }
}

fn run_in_file(stored: &read::Dataset, batch: ChunkBatch) -> Arc<Run> {
    let place = Place::File(Arc::clone(stored.source()));
    Arc::new(Run { batch, place, filters: stored.filters().into() })
}

fn runs_in_piece<'c>(
    piece: &Piece,
    chunks: impl Iterator<Item = model::ChunkRef<'c>>,
) -> Vec<Arc<Run>> {
    let (grid, mut origin) = (piece.grid(), vec![0; piece.shape.len()]);
    let mut runs: Vec<Run> = Vec::new();
    for model::ChunkRef { index, place, offset, length, mask } in chunks {
        grid::position_of(index, &grid, &mut origin);
        for (axis, at) in origin.iter_mut().enumerate() {
            let within = at.saturating_mul(piece.encoding.chunk_shape[axis]);
            *at = piece.origin[axis].saturating_add(within.saturating_sub(piece.skipped(axis)));
        }
        if !runs.last().is_some_and(|run| run.place.is(place)) {
            let filters = piece.encoding.filters.clone();
            runs.push(Run { batch: ChunkBatch::default(), place: place.clone(), filters });
        }
        if let Some(run) = runs.last_mut() {
            let (filter_mask, skipped_filters) = (mask, mask);
            run.batch.push(read::StoredChunk {
                origin: &origin,
                offset,
                length,
                filter_mask,
                skipped_filters,
            });
        }
    }
    runs.into_iter().map(Arc::new).collect()
}

fn chunks_of(run: Arc<Run>) -> impl Iterator<Item = Chunk> {
    (0..run.batch.len()).map(move |entry| Chunk { run: Arc::clone(&run), entry })
}

/// A dataset's stored chunks in the order of its index, which is read as they are asked for.
#[derive(Debug)]
pub struct Chunks<'a> {
    dataset: Dataset<'a>,
    /// `None` after the last run, or an error.
    listing: Option<Listing>,
    runs: VecDeque<Arc<Run>>,
    /// The next entry of the first run.
    next: usize,
}

impl Iterator for Chunks<'_> {
    type Item = Result<Chunk>;

    #[inline]
    fn next(&mut self) -> Option<Result<Chunk>> {
        loop {
            if let Some(run) = self.runs.front().filter(|run| self.next < run.batch.len()) {
                self.next += 1;
                return Some(Ok(Chunk { run: Arc::clone(run), entry: self.next - 1 }));
            }
            if let Err(error) = self.advance()? {
                return Some(Err(error));
            }
        }
    }
}

impl Chunks<'_> {
    fn advance(&mut self) -> Option<Result<()>> {
        self.next = 0;
        if self.runs.pop_front().is_some() {
            return Some(Ok(()));
        }
        let mut listing = self.listing.take()?;
        let runs = self.dataset.located(self.dataset.run(async |job| listing.next(job).await));
        Some(runs.transpose()?.map(|runs| (self.runs, self.listing) = (runs.into(), Some(listing))))
    }
}

impl<'a> Dataset<'a> {
    /// Its stored chunks. Compact, external and virtual datasets have none.
    ///
    /// # Errors
    /// If its index cannot be read.
    pub fn chunks(&self) -> Result<Chunks<'a>> {
        let listing = Some(self.run(async |job| Listing::start(self, job).await)?);
        Ok(Chunks { dataset: self.clone(), listing, runs: VecDeque::new(), next: 0 })
    }

    /// The stored chunk that holds the element at `coordinates`, if it was written.
    ///
    /// # Errors
    /// If they lie outside the shape, or the index cannot be read.
    pub fn chunk_at(&self, coordinates: &[u64]) -> Result<Option<Chunk>> {
        self.run(async |job| self.chunk_at_in(job, coordinates).await)
    }

    /// The bytes of one of its chunks, as they are stored.
    ///
    /// # Errors
    /// If its file cannot be read, or has changed.
    pub fn read_chunk(&self, chunk: &Chunk) -> Result<Vec<u8>> {
        self.run(async |job| self.read_chunk_in(job, chunk).await)
    }

    pub(crate) async fn chunks_in(&self, job: Job<'_>) -> Result<Vec<Chunk>> {
        let (mut listing, mut all) = (Listing::start(self, job).await?, Vec::new());
        while let Some(runs) = self.located(listing.next(job).await)? {
            all.extend(runs.into_iter().flat_map(chunks_of));
        }
        Ok(all)
    }

    pub(crate) async fn chunk_at_in(&self, job: Job<'_>, at: &[u64]) -> Result<Option<Chunk>> {
        let runs = match &self.storage {
            Storage::File(stored) => {
                Vec::from_iter(stored.chunk_at(job, at).await?.map(|it| run_in_file(stored, it)))
            }
            Storage::Set(array) => self.located(run_at(job, array.get(), at).await)?,
        };
        Ok(runs.into_iter().flat_map(chunks_of).next())
    }

    pub(crate) async fn read_chunk_in(&self, job: Job<'_>, chunk: &Chunk) -> Result<Vec<u8>> {
        let (offset, length) = (chunk.offset(), chunk.length());
        self.located(match &chunk.run.place {
            Place::Memory(bytes) => {
                Slice(bytes).range(offset..offset.saturating_add(length)).map(|it| it.to_vec())
            }
            Place::File(source) => {
                let file = source.open(self.checking(job)).await?;
                fetch(&*file, offset, length).await.map(|bytes| bytes.to_vec())
            }
        })
    }
}

async fn run_at(job: Job<'_>, array: &model::Array, at: &[u64]) -> Result<Vec<Arc<Run>>> {
    let index_in = |piece: &Piece| {
        let along = |(axis, at): (usize, &u64)| {
            let within =
                at.checked_sub(*piece.origin.get(axis)?).filter(|it| *it < piece.shape[axis])?;
            Some((within + piece.skipped(axis)) / piece.encoding.chunk_shape[axis])
        };
        let position: Vec<u64> = at.iter().enumerate().map(along).collect::<Option<_>>()?;
        grid::linear_index(position, &piece.grid()).filter(|_| at.len() == piece.shape.len())
    };
    let found = array.pieces.iter().find_map(|piece| Some((piece, index_in(piece)?)));
    let (piece, index) = found.ok_or_else(|| {
        Error::invalid(format!("{at:?} does not lie within the shape {:?}", array.shape))
    })?;
    let mut runs = Vec::new();
    for page in piece.chunks.pages().filter(|page| page.indexes().contains(&index)) {
        let page = page.load(job).await?;
        let chunk = page.entry(page.entry_from(index)).filter(|chunk| chunk.index == index);
        runs.extend(runs_in_piece(piece, chunk.into_iter()));
    }
    Ok(runs)
}
