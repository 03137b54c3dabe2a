//! Checks that a set's sources are still what it was made from, and that its chunks decode.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hdfref_codec::Decoder;
use hdfref_core::{Limits, Locate, Slice, fetch, try_join_all};
use hdfref_io::{Job, Stage};
use hdfref_model::{
    Chunk, DataType, Dataset, Elements, Encoding, Place, Source, Values, grid, vlen_utf8,
};

use crate::{Error, ErrorKind, Result};

/// The chunks of each array that are decoded, unless all are.
const SAMPLE: usize = 16;
/// Sources that are opened at once, and runs of chunks that are decoded at once.
const WINDOW: usize = 128;
/// The stored bytes, and the chunks, after which a run takes no more.
const RUN_BYTES: u64 = 1 << 20;
const RUN_CHUNKS: usize = 1024;

/// What [`ReferenceSet::verify`](crate::ReferenceSet::verify) found to be in order.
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

/// Neighbouring chunks of one piece, in one place.
struct Run<'a> {
    path: Arc<str>,
    encoding: &'a Encoding,
    chunks: Vec<Chunk<'a>>,
    bytes: u64,
}

pub(super) async fn verify(job: Job<'_>, dataset: &Dataset, deep: bool) -> Result<Verified> {
    let left_out =
        dataset.skipped.iter().map(|it| Error::unsupported(&it.reason).in_object(&it.path));
    Error::check_all(left_out.collect())?;
    // Each source, with the furthest byte that is referenced and the array that references it.
    let mut sources: BTreeMap<&str, (&Source, u64, Arc<str>)> = BTreeMap::new();
    sources.extend(
        dataset.inputs.iter().map(|input| (input.location.as_str(), (&**input, 0, Arc::from("")))),
    );
    let (mut runs, mut chunks) = (Vec::<Run<'_>>::new(), 0);
    for (group, array) in dataset.arrays() {
        let path: Arc<str> = group.path_of(&array.name).into();
        let stored: usize = array.pieces.iter().map(|piece| piece.chunks.len()).sum();
        let step = if deep { 1 } else { stored.div_ceil(SAMPLE) };
        let all = array
            .pieces
            .iter()
            .flat_map(|piece| piece.chunks.iter().map(|chunk| (&*piece.encoding, chunk)));
        for (number, (encoding, chunk)) in all.enumerate() {
            if let Place::File(source) = chunk.place {
                let (_, furthest, by) =
                    sources.entry(&source.location).or_insert_with(|| (source, 0, path.clone()));
                if chunk.offset.saturating_add(chunk.length) > *furthest {
                    (*furthest, *by) = (chunk.offset.saturating_add(chunk.length), path.clone());
                }
            }
            if number % step == 0 || number + 1 == stored {
                add_to_runs(&mut runs, &path, encoding, chunk);
            }
        }
        chunks += stored as u64;
    }

    let decoded = runs.iter().map(|run| run.chunks.len() as u64).sum();
    let verified = Verified { sources: sources.len() as u64, chunks, decoded };
    let total = verified.sources + runs.len() as u64;
    let done = AtomicU64::new(0);
    let finish = |outcome: Result<()>| {
        job.monitor.progress(Stage::Verify, done.fetch_add(1, Ordering::Relaxed) + 1, total);
        job.check_cancelled().map(|()| outcome.err())
    };
    let opening = sources
        .values()
        .map(async |(source, furthest, by)| finish(check_source(job, source, *furthest, by).await));
    let mut problems: Vec<Error> =
        job.workers.try_join(WINDOW, opening).await?.into_iter().flatten().collect();
    if problems.is_empty() {
        let decoding =
            runs.iter().map(async |run| finish(check_run(job, run).await.in_object(&run.path)));
        problems.extend(job.workers.try_join(WINDOW, decoding).await?.into_iter().flatten());
    }
    Error::check_all(problems).map(|()| verified)
}

fn add_to_runs<'a>(
    runs: &mut Vec<Run<'a>>,
    path: &Arc<str>,
    encoding: &'a Encoding,
    chunk: Chunk<'a>,
) {
    let has_room = |run: &&mut Run<'a>| {
        let is_alike = Arc::ptr_eq(&run.path, path) && std::ptr::eq(run.encoding, encoding);
        is_alike
            && run.bytes < RUN_BYTES
            && run.chunks.len() < RUN_CHUNKS
            && run.chunks.last().is_some_and(|last| last.place.is(chunk.place))
    };
    match runs.last_mut().filter(has_room) {
        Some(run) => {
            run.chunks.push(chunk);
            run.bytes = run.bytes.saturating_add(chunk.length);
        }
        None => runs.push(Run {
            path: path.clone(),
            encoding,
            chunks: vec![chunk],
            bytes: chunk.length,
        }),
    }
}

/// The size of `source`, if it is still the file that was indexed.
pub(super) async fn check_unchanged(job: Job<'_>, source: &Source) -> Result<u64> {
    let now = source.open(job).await?.stamp();
    if source.modified.zip(now.modified).is_some_and(|(before, after)| before != after) {
        let error = Error::new(ErrorKind::Changed, "the file was modified after it was indexed");
        return Err(error.in_file(&source.location).with_remedy("index it again"));
    }
    Ok(now.size)
}

async fn check_source(job: Job<'_>, source: &Source, furthest: u64, array: &str) -> Result<()> {
    let size = check_unchanged(job, source).await?;
    if furthest > size {
        let cause =
            format!("a chunk ends at byte {furthest}, past the end of the file ({size} bytes)");
        return Err(Error::new(ErrorKind::Truncated, cause)
            .in_file(&source.location)
            .in_object(array));
    }
    Ok(())
}

async fn check_run(job: Job<'_>, Run { encoding, chunks, .. }: &Run<'_>) -> Result<()> {
    match chunks.first().map(|chunk| chunk.place) {
        Some(Place::File(source)) => {
            let file = source.open(job).await?;
            let fetches: Vec<_> =
                chunks.iter().map(|chunk| fetch(&*file, chunk.offset, chunk.length)).collect();
            let stored = try_join_all(fetches).await.in_file(&source.location)?;
            decode(job.limits, encoding, chunks, &stored).in_file(&source.location)
        }
        Some(Place::Memory(bytes)) => {
            let range = |chunk: &Chunk<'_>| {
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
    chunks: &[Chunk<'_>],
    stored: &[hdfref_core::Bytes<'_>],
) -> Result<()> {
    let size = grid::byte_count(&encoding.chunk_shape, encoding.element_size())?;
    let (mut decoder, mut decoded) = (Decoder::default(), Vec::new());
    let mut check = |chunk: &Chunk<'_>, stored: &[u8]| {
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
