//! Gathers the shares of a region's pieces, and runs their tasks.

use std::sync::atomic::{AtomicU64, Ordering};

use hdfref_core::{Budget, Error, Limits, Result};
use hdfref_io::{Job, Stage};

use super::demand::{self, check_decoding};
use super::output::Output;
use super::run::BufferPool;
use super::share::Share;
use super::task::Task;
use crate::{Array, DataType, Piece, Span, Values, grid};

/// Tasks in flight at once. Each waits for a few megabytes at most, or for one chunk.
const WINDOW: usize = 128;

/// All the values of `array`.
pub async fn read_all(job: Job<'_>, array: &Array) -> Result<Values> {
    read_region(job, array, &Span::all(&array.shape)).await
}

/// The values of `array` that `selection` picks, in the array's type.
pub async fn read_region(job: Job<'_>, array: &Array, selection: &[Span]) -> Result<Values> {
    read_pieces(job, array, &array.pieces, selection).await
}

pub(super) async fn read_pieces<'a>(
    job: Job<'_>,
    array: &Array,
    pieces: impl IntoIterator<Item = &'a Piece>,
    selection: &[Span],
) -> Result<Values> {
    Span::check(selection, &array.shape)?;
    let mut values = Values::zeroed(array.dtype.clone(), Span::shape(selection))?;
    let shares = Share::all(pieces, selection, &array.dtype);
    values.heap = read_shares(job, shares, &array.dtype, selection, &mut values.bytes).await?;
    Ok(values)
}

/// The same into `out`, as `dtype`, which must have a fixed size and hold each value exactly.
pub async fn read_region_into(
    job: Job<'_>,
    array: &Array,
    selection: &[Span],
    dtype: &DataType,
    out: &mut [u8],
) -> Result<()> {
    Span::check(selection, &array.shape)?;
    let needed = grid::byte_count(&Span::shape(selection), dtype.size())?;
    if dtype.uses_heap() || needed != out.len() as u64 {
        let cause =
            format!("the selection is {needed} bytes of {dtype}, and the buffer has {}", out.len());
        return Err(Error::invalid(cause));
    }
    read_shares(job, Share::all(&array.pieces, selection, dtype), dtype, selection, out)
        .await
        .map(drop)
}

impl Piece {
    /// Reads its values and keeps them, so that its file need not be opened again.
    ///
    /// # Errors
    /// If they cannot be read.
    pub async fn keep_in_memory(&mut self, job: Job<'_>) -> Result<()> {
        if self.values.is_some() {
            return Ok(());
        }
        let (dtype, whole) = (&self.encoding.dtype, Span::all(&self.shape));
        let mut values = Values::zeroed(dtype.clone(), self.shape.to_vec())?;
        let (shares, quiet) = (Vec::from_iter(Share::decoded(self)), Job { monitor: &(), ..job });
        values.heap = read_shares(quiet, shares, dtype, &whole, &mut values.bytes).await?;
        self.values = Some(values.into());
        Ok(())
    }
}

/// Refuses a read that decodes out of all proportion. Gives the budget for its Zarr strings.
fn check_demand(
    shares: &[Share<'_>],
    dtype: &DataType,
    wanted: u64,
    limits: &Limits,
) -> Result<Budget> {
    let pieces = || shares.iter().map(|share| share.piece);
    // A single chunk that is too large has a limit of its own.
    let decoded = shares
        .iter()
        .filter(|share| share.chunk_bytes <= limits.max_chunk_size)
        .map(|share| share.piece.encoding.unfiltered_size(share.entries.len() as u64));
    check_decoding(pieces(), decoded.fold(0, u64::saturating_add), wanted, limits)?;
    let size = if dtype.uses_heap() { demand::input_size(pieces()) } else { 0 };
    Ok(Budget::new(size.saturating_add(wanted), limits))
}

/// Fills `out`, and gives the heap that its slots point into.
async fn read_shares(
    job: Job<'_>,
    mut shares: Vec<Share<'_>>,
    dtype: &DataType,
    selection: &[Span],
    out: &mut [u8],
) -> Result<Vec<u8>> {
    for share in &mut shares {
        if !share.has_chunks {
            Box::pin(share.load_chunks(job)).await?;
        }
    }
    let shares = shares.as_slice();
    let text_budget = check_demand(shares, dtype, out.len() as u64, job.limits)?;
    let tasks: Vec<_> = shares.iter().flat_map(Share::tasks).collect();
    // Counting the workers starts them.
    let is_shared = tasks.len() > 1 && job.workers.count() > 1;
    let output = Output::new(out, dtype, &Span::shape(selection), is_shared);
    for share in shares {
        share.write_unstored(&output)?;
    }
    let total = shares.iter().map(|share| share.entries.len() as u64).sum();
    let (done, buffers) = (AtomicU64::new(0), BufferPool::default());
    let run = async |task: &Task<'_>| {
        job.check_cancelled()?;
        task.run(job, &output, &buffers, &text_budget).await?;
        let chunks = task.entries.len() as u64;
        let done = done.fetch_add(chunks, Ordering::Relaxed).saturating_add(chunks);
        job.monitor.progress(Stage::Read, done.min(total), total);
        Ok(())
    };
    job.workers.try_join(WINDOW, tasks.iter().map(run)).await?;
    Ok(output.into_heap())
}
