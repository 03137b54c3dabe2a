//! Checks that a set's sources are still what it was made from, and that its chunks decode.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hdfref_codec::Decoder;
use hdfref_core::{Limits, Locate, Slice, fetch, try_join_all};
use hdfref_io::{Job, Stage};
use hdfref_model::{
    ChunkRef, DataTree, DataType, Elements, Encoding, Page, PageRef, Place, Source, Values, grid,
    vlen_utf8,
};

use super::set::ReferenceSet;
use crate::{Error, ErrorKind, Result};

/// The chunks of each array that are decoded, unless all are.
const SAMPLE: u64 = 16;
/// Sources that are opened at once, and runs of chunks that are decoded at once.
const WINDOW: usize = 128;
/// The stored bytes, and the chunks, after which a run takes no more.
const RUN_BYTES: u64 = 1 << 20;
const RUN_CHUNKS: usize = 1024;
/// Pages that are loaded at once.
const PAGES: usize = 16;

/// What [`ReferenceSet::verify`] found to be in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Verified {
    /// The files that exist and are unchanged.
    pub sources: u64,
    /// The chunks that lie within their files.
    pub chunks: u64,
    /// Those of them that were read and decoded.
    pub decoded: u64,
}

impl ReferenceSet<'_> {
    /// Checks that every source exists and is unchanged, that every chunk lies within its source,
    /// and that a sample of each array's chunks decodes. If `deep`, all are decoded.
    ///
    /// # Errors
    /// Lists all that is not in order.
    pub fn verify(&self, deep: bool) -> Result<Verified> {
        self.environment.run_on_set(async |job| verify(job, &*self.settled(job).await?, deep).await)
    }
}

/// One page of an array, and which of its chunks are decoded.
struct Part<'a> {
    path: Arc<str>,
    encoding: &'a Encoding,
    page: PageRef<'a>,
    /// The array's chunks that come before it, and all of them.
    before: u64,
    stored: u64,
    step: u64,
}

async fn verify<'a>(job: Job<'_>, dataset: &'a DataTree, deep: bool) -> Result<Verified> {
    let left_out =
        dataset.skipped.iter().map(|it| Error::unsupported(&it.reason).in_object(&it.path));
    Error::check_all(left_out.collect())?;
    let mut seen = HashSet::new();
    let is_new = |it: &&'a Arc<Source>| seen.insert((&it.location, it.size, it.modified, &it.etag));
    let sources: Vec<&Arc<Source>> = dataset.sources().filter(is_new).collect();
    let parts = parts_of(dataset, deep);

    let (done, total) = (AtomicU64::new(0), (sources.len() + parts.len()) as u64);
    let count = || {
        job.monitor.progress(Stage::Verify, done.fetch_add(1, Ordering::Relaxed) + 1, total);
        job.check_cancelled()
    };
    let measure = async |source: &&Arc<Source>| {
        let sized = source.open(job).await.map(|file| (source.location.clone(), file.size()));
        count().map(|()| sized)
    };
    let sizes = job.workers.try_join(WINDOW, sources.iter().map(measure)).await?;
    let sizes: HashMap<String, u64> = all(sizes)?.into_iter().collect();

    let window = if parts.iter().all(|it| it.page.resident().is_some()) { WINDOW } else { PAGES };
    let runs = (WINDOW / parts.len().clamp(1, window)).max(2);
    let check = async |part: &Part<'_>| {
        let decoded = part.check(job, &sizes, runs).await.in_object(&part.path);
        count().map(|()| decoded)
    };
    let decoded = all(job.workers.try_join(window, parts.iter().map(check)).await?)?;
    let chunks = parts.iter().map(|part| part.page.count()).sum();
    Ok(Verified { sources: sizes.len() as u64, chunks, decoded: decoded.into_iter().sum() })
}

/// Every value, or else every error.
fn all<T>(outcomes: Vec<Result<T>>) -> Result<Vec<T>> {
    Error::check_all(outcomes.iter().filter_map(|it| it.as_ref().err().cloned()).collect())?;
    outcomes.into_iter().collect()
}

fn parts_of(dataset: &DataTree, deep: bool) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    for (group, array) in dataset.arrays() {
        let path: Arc<str> = group.path_of(&array.name).into();
        let stored: u64 = array.pieces.iter().map(|piece| piece.chunks.len()).sum();
        let (step, mut before) = (if deep { 1 } else { stored.div_ceil(SAMPLE) }, 0);
        for piece in &array.pieces {
            for page in piece.chunks.pages() {
                let (path, encoding) = (Arc::clone(&path), &*piece.encoding);
                parts.push(Part { path, encoding, page, before, stored, step });
                before += page.count();
            }
        }
    }
    parts
}

impl Part<'_> {
    /// Gives the number of chunks that were decoded, `window` runs of them at once.
    async fn check(
        &self,
        job: Job<'_>,
        sizes: &HashMap<String, u64>,
        window: usize,
    ) -> Result<u64> {
        let page = self.page.load(job).await?;
        check_bounds(&page, sizes)?;
        let runs = self.sample(&page);
        let check = async |run: &Vec<ChunkRef<'_>>| {
            job.check_cancelled()
                .map(|()| check_run(job, self.encoding, run))?
                .await
                .map(|()| run.len() as u64)
        };
        Ok(job.workers.try_join(window, runs.iter().map(check)).await?.into_iter().sum())
    }

    /// The chunks to decode, as runs of neighbours in one place.
    fn sample<'p>(&self, page: &'p Page) -> Vec<Vec<ChunkRef<'p>>> {
        let is_taken = |number: u64| number.is_multiple_of(self.step) || number + 1 == self.stored;
        let (mut runs, mut bytes) = (Vec::<Vec<ChunkRef<'_>>>::new(), 0u64);
        for (_, chunk) in (self.before..).zip(page.iter()).filter(|(number, _)| is_taken(*number)) {
            let has_room = |run: &&mut Vec<ChunkRef<'_>>| {
                bytes < RUN_BYTES && run.len() < RUN_CHUNKS && run[0].place.is(chunk.place)
            };
            match runs.last_mut().filter(has_room) {
                Some(run) => run.push(chunk),
                None => {
                    runs.push(vec![chunk]);
                    bytes = 0;
                }
            }
            bytes = bytes.saturating_add(chunk.length);
        }
        runs
    }
}

fn check_bounds(page: &Page, sizes: &HashMap<String, u64>) -> Result<()> {
    let mut known: Option<(&Place, u64)> = None;
    for chunk in page.iter() {
        let Place::File(source) = chunk.place else { continue };
        let look_up = || (chunk.place, sizes.get(&source.location).copied().unwrap_or(0));
        let (_, size) =
            *known.insert(known.filter(|it| it.0.is(chunk.place)).unwrap_or_else(look_up));
        let end = chunk.offset.saturating_add(chunk.length);
        if end > size {
            let cause =
                format!("a chunk ends at byte {end}, past the end of the file ({size} bytes)");
            return Err(Error::new(ErrorKind::Truncated, cause).in_file(&source.location));
        }
    }
    Ok(())
}

async fn check_run(job: Job<'_>, encoding: &Encoding, chunks: &[ChunkRef<'_>]) -> Result<()> {
    match chunks.first().map(|chunk| chunk.place) {
        Some(Place::File(source)) => {
            let file = source.open(job).await?;
            let fetches: Vec<_> =
                chunks.iter().map(|chunk| fetch(&*file, chunk.offset, chunk.length)).collect();
            let stored = try_join_all(fetches).await.in_file(&source.location)?;
            decode(job.limits, encoding, chunks, &stored).in_file(&source.location)
        }
        Some(Place::Memory(bytes)) => {
            let range = |chunk: &ChunkRef<'_>| {
                Slice(bytes).range(chunk.offset..chunk.offset.saturating_add(chunk.length))
            };
            decode(
                job.limits,
                encoding,
                chunks,
                &chunks.iter().map(range).collect::<Result<Vec<_>>>()?,
            )
        }
        None => Ok(()),
    }
}

fn decode(
    limits: &Limits,
    encoding: &Encoding,
    chunks: &[ChunkRef<'_>],
    stored: &[hdfref_core::Bytes<'_>],
) -> Result<()> {
    let size = grid::byte_count(&encoding.chunk_shape, encoding.element_size())?;
    let (mut decoder, mut decoded) = (Decoder::default(), Vec::new());
    let mut check = |chunk: &ChunkRef<'_>, stored: &[u8]| {
        if encoding.elements == Elements::VlenUtf8 {
            let limit = usize::try_from(limits.max_chunk_size).unwrap_or(usize::MAX);
            return vlen_utf8::decode(
                &decoder.decode_unsized(&encoding.filters, chunk.mask, stored, limit)?,
                &encoding.chunk_shape,
            )
            .map(drop);
        }
        if encoding.filters.is_empty() {
            let wrong_length = || {
                Error::corrupt(format!("it has {} bytes, and its shape needs {size}", chunk.length))
            };
            return (chunk.length == size).then_some(()).ok_or_else(wrong_length);
        }
        if decoded.is_empty() {
            limits.check_chunk(size)?;
            decoded = Values::zeroed(DataType::Opaque(1), vec![size])?.bytes;
        }
        decoder.decode(&encoding.filters, chunk.mask, stored, &mut decoded)
    };
    chunks
        .iter()
        .zip(stored)
        .try_for_each(|(chunk, stored)| check(chunk, stored).in_structure("chunk", chunk.offset))
}
