//! Stored chunks: listing them, their raw bytes, and decoding those.

use std::fmt;
use std::sync::Arc;

use hdfref_codec::{self as codec, Decoder};
use hdfref_core::fetch;
use hdfref_io::Job;
use hdfref_read::{self as read, ChunkBatch, ChunkStream};

use crate::{Dataset, Result};

/// One stage of a dataset's pipeline. It displays as its name.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Filter(codec::Filter);

impl Filter {
    /// The filter with a registered `id` and HDF5's `cd_values`.
    pub fn new(id: u16, parameters: &[u32]) -> Self {
        Self(codec::Filter::from_hdf5(id, parameters.into(), ""))
    }

    pub(super) fn from_codec(filter: codec::Filter) -> Self {
        Self(filter)
    }

    /// The id that The HDF Group registered for it, or 0 if it is no filter of HDF5.
    pub fn id(&self) -> u16 {
        self.0.hdf5_id().unwrap_or(0)
    }

    /// HDF5's `cd_values`.
    pub fn parameters(&self) -> &[u32] {
        &self.0.params
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.0.label())
    }
}

/// Undoes a pipeline of filters. It needs no file, and reuses its buffers from chunk to chunk.
///
/// ```
/// # std::env::set_current_dir("../../testdata/samples")?;
/// let tas = hdfref::File::open("days/day_1.nc")?.dataset("tas")?;
/// let mut decoder = hdfref::ChunkDecoder::new(tas.filters());
/// let mut decoded = vec![0; 8 * 24 * size_of::<f32>()];
/// for chunk in tas.chunks()? {
///     let chunk = chunk?;
///     decoder.decode(&tas.read_chunk(&chunk)?, chunk.skipped_filters(), &mut decoded)?;
/// }
/// assert_eq!(Some(&decoded[..]), tas.read_values(&[0.into(), (8..).into()])?.as_bytes());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ChunkDecoder {
    filters: Vec<codec::Filter>,
    decoder: Decoder,
}

impl ChunkDecoder {
    /// A decoder for `filters`, in the order of writing.
    pub fn new(filters: impl IntoIterator<Item = Filter>) -> Self {
        Self {
            filters: filters.into_iter().map(|filter| filter.0).collect(),
            decoder: Decoder::default(),
        }
    }

    /// Decodes `stored` into `out`, which it must fill exactly. Bit `i` of `skipped` skips filter `i`.
    pub fn decode(&mut self, stored: &[u8], skipped: u32, out: &mut [u8]) -> Result<()> {
        self.decoder.decode(&self.filters, skipped, stored, out)
    }
}

impl fmt::Debug for ChunkDecoder {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("ChunkDecoder").field("filters", &self.filters).finish_non_exhaustive()
    }
}

/// One stored chunk. Contiguous data counts as one, and so does each NetCDF-3 record.
#[derive(Clone)]
pub struct Chunk {
    batch: Arc<ChunkBatch>,
    entry: usize,
}

impl Chunk {
    #[inline]
    fn get<'c, T: Default>(&'c self, field: impl FnOnce(read::Chunk<'c>) -> T) -> T {
        self.batch.get(self.entry).map(field).unwrap_or_default()
    }

    /// The coordinates of its first element.
    #[inline]
    pub fn origin(&self) -> &[u64] {
        self.get(|chunk| chunk.origin)
    }

    /// Its first byte, counted from the start of the file.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.get(|chunk| chunk.offset)
    }

    /// Its stored bytes.
    #[inline]
    pub fn length(&self) -> u64 {
        self.get(|chunk| chunk.length)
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

    pub(super) fn all(batch: ChunkBatch) -> impl Iterator<Item = Self> {
        let batch = Arc::new(batch);
        (0..batch.len()).map(move |entry| Self { batch: Arc::clone(&batch), entry })
    }
}

impl fmt::Debug for Chunk {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.get(|chunk| Some(chunk.fmt(out))).unwrap_or(Ok(()))
    }
}

/// A dataset's stored chunks in the order of its index, which is read as they are asked for.
#[derive(Debug)]
pub struct Chunks<'a> {
    dataset: Dataset<'a>,
    /// `None` after the last batch, or an error.
    stream: Option<ChunkStream>,
    batch: Arc<ChunkBatch>,
    next: usize,
}

impl Iterator for Chunks<'_> {
    type Item = Result<Chunk>;

    #[inline]
    fn next(&mut self) -> Option<Result<Chunk>> {
        if self.next == self.batch.len()
            && let Err(error) = self.refill()?
        {
            return Some(Err(error));
        }
        self.next += 1;
        Some(Ok(Chunk { batch: Arc::clone(&self.batch), entry: self.next - 1 }))
    }
}

impl Chunks<'_> {
    fn refill(&mut self) -> Option<Result<()>> {
        let mut stream = self.stream.take()?;
        let batch =
            self.dataset.environment().run(async |job| stream.next(job).await).transpose()?;
        Some(
            batch.map(|batch| {
                (self.batch, self.next, self.stream) = (Arc::new(batch), 0, Some(stream))
            }),
        )
    }
}

impl<'a> Dataset<'a> {
    /// Its stored chunks. Compact, external and virtual datasets have none.
    pub fn chunks(&self) -> Result<Chunks<'a>> {
        let stream = self.environment().run(async |job| self.stored.chunks(job).await)?;
        Ok(Chunks { dataset: self.clone(), stream: Some(stream), batch: Arc::default(), next: 0 })
    }

    /// The stored chunk that holds the element at `coordinates`, if it was written.
    pub fn chunk_at(&self, coordinates: &[u64]) -> Result<Option<Chunk>> {
        let found =
            self.environment().run(async |job| self.stored.chunk_at(job, coordinates).await)?;
        Ok(found.and_then(|batch| Chunk::all(batch).next()))
    }

    /// The bytes of one of its chunks, as they are stored.
    pub fn read_chunk(&self, chunk: &Chunk) -> Result<Vec<u8>> {
        self.environment().run(async |job| self.read_chunk_in(job, chunk).await)
    }

    pub(super) async fn read_chunk_in(&self, job: Job<'_>, chunk: &Chunk) -> Result<Vec<u8>> {
        let file = self.stored.source().open(job).await?;
        self.located(
            fetch(&*file, chunk.offset(), chunk.length()).await.map(|bytes| bytes.to_vec()),
        )
    }
}
