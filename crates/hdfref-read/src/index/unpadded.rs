//! Last chunks that were stored without their padding. libhdf5 reads them, and Zarr does not.
//!
//! Only decoding tells. A writer that omits padding does so for every chunk of the last row, so one
//! chunk is tried, and that row is copied if it is short.

use hdfref_codec::Decoder;
use hdfref_core::{Result, fetch};
use hdfref_io::{Job, Workers};
use hdfref_model::{Array, Piece, grid, read_all};

use crate::file::{Context, is_local};
use crate::storage::check_in_memory;

/// A chunk that is decoded for this counts so much less than structure.
const DECODED_DISCOUNT: u64 = 512;

/// Where the last row of chunks starts, if the array ends within it.
fn last_row(piece: &Piece) -> Option<u64> {
    let (length, chunk) = piece.shape.first().zip(piece.encoding.chunk_shape.first())?;
    length.checked_rem(*chunk).filter(|rest| *rest > 0).map(|rest| length.saturating_sub(rest))
}

pub(super) fn may_be_short(array: &Array) -> bool {
    let [piece] = &array.pieces[..] else { return false };
    let filters = &piece.encoding.filters;
    !filters.is_empty()
        && filters.iter().all(|it| it.can_decode())
        && piece.skip.is_empty()
        && last_row(piece).is_some()
}

pub(super) async fn copy_short_chunks(context: &Context<'_>, array: &mut Array) -> Result<()> {
    let job = Job { workers: &Workers::Caller, monitor: &(), ..context.job };
    let Some((piece, start)) = array.pieces.first().and_then(|it| Some((it, last_row(it)?))) else {
        return Ok(());
    };
    match is_short(context, job, piece).await {
        // A damaged chunk is reported when it is read.
        Err(error) if !is_local(&error) => return Err(error),
        Ok(false) | Err(_) => return Ok(()),
        Ok(true) => {}
    }
    let tail = piece.slice(0, start..piece.shape.first().copied().unwrap_or_default())?;
    let alone =
        Array::new(array.name.clone(), Vec::new(), tail.clone().at(vec![0; tail.shape.len()]));
    check_in_memory(
        "the size of unpadded chunks that have to be copied",
        alone.logical_size(),
        job.limits,
    )?;
    context.reader.budget.discounted(DECODED_DISCOUNT).charge(alone.logical_size())?;
    let copy = Piece::computed(read_all(job, &alone).await?).at(tail.origin);
    let head = (start > 0).then(|| piece.slice(0, 0..start)).transpose()?;
    array.pieces = head.into_iter().chain([copy]).collect();
    Ok(())
}

async fn is_short(context: &Context<'_>, job: Job<'_>, piece: &Piece) -> Result<bool> {
    let Some(page) = piece.chunks.pages().max_by_key(|page| page.indexes().end) else {
        return Ok(false);
    };
    let page = page.load(job).await?;
    let Some((chunk, source)) =
        page.entry(page.len().saturating_sub(1)).and_then(|it| Some((it, it.place.source()?)))
    else {
        return Ok(false);
    };
    let size = piece.encoding.unfiltered_size(1);
    job.limits.check_chunk(size)?;
    context.reader.budget.discounted(DECODED_DISCOUNT).charge(size)?;
    let file = source.open(job).await?;
    let stored = fetch(&*file, chunk.offset, chunk.length).await?;
    let (filters, size) = (&piece.encoding.filters, grid::to_usize(size)?);
    Ok(Decoder::default().decode_unsized(filters, chunk.mask, &stored, size)?.len() < size)
}
