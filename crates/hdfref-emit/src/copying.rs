//! Carries out a plan's copies, and keeps them inline or in a sidecar.

use std::io::Write;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use hdfref_core::{BoxFuture, Result};
use hdfref_io::{Job, Stage, io_error};
use hdfref_lower::{Copied, as_skipped, locate, unsupported};
use hdfref_model::{Place, check_decoding, grid};

use crate::copies::{Copies, Kept};
use crate::plan::{Plan, Planned};
use crate::prefixes::Following;
use crate::refusal;

/// An array's copies go inline up to this many bytes.
const INLINE_BYTES: u64 = 256 << 10;
/// Arrays with inline copies that are worked on at once.
const WINDOW: usize = 256;

/// Cells are read one at a time, so this bounds what all of them together make us decode.
fn check_demand<'p>(arrays: impl Iterator<Item = &'p Planned<'p>>, job: Job<'_>) -> Result<()> {
    let arrays: Vec<_> = arrays.collect();
    let pieces = || arrays.iter().flat_map(|planned| &planned.array.pieces);
    let (mut decoded, mut wanted) = (0u64, 0u64);
    for piece in pieces().filter(|piece| piece.values.is_none()) {
        let unfiltered = piece.encoding.unfiltered_size(piece.chunks.len());
        let logical = grid::byte_count(&piece.shape, piece.encoding.element_size());
        decoded = decoded.saturating_add(unfiltered);
        wanted = wanted.saturating_add(logical.unwrap_or(u64::MAX).min(unfiltered));
    }
    check_decoding(pieces(), decoded, wanted, job.limits)
}

/// Where the large copies of all arrays go, one after another.
struct Sidecar<'w> {
    out: &'w mut (dyn Write + Send),
    length: u64,
}

impl Sidecar<'_> {
    fn append(&mut self, bytes: &[u8]) -> Result<Kept> {
        self.out.write_all(bytes).map_err(|error| io_error(&error))?;
        let (offset, length) = (self.length, bytes.len() as u64);
        self.length = offset.saturating_add(length);
        Ok(Kept::Sidecar { offset, length })
    }
}

impl Plan<'_> {
    /// Whether [`Plan::copy`] will write to its sidecar.
    pub fn needs_sidecar(&self) -> bool {
        self.arrays.iter().any(|planned| self.goes_to_sidecar(planned))
    }

    fn goes_to_sidecar(&self, planned: &Planned<'_>) -> bool {
        self.abilities.sidecar && planned.capped_bytes(false) > INLINE_BYTES
    }

    /// Reads and encodes all that cannot be referenced. Gives the bytes that count against the cap.
    ///
    /// # Errors
    /// If a source cannot be read, the sidecar cannot be written, or the copies outgrow the cap.
    pub fn copy<'f>(
        &'f mut self,
        job: Job<'f>,
        sidecar: &'f mut (dyn Write + Send),
    ) -> BoxFuture<'f, Result<u64>> {
        Box::pin(async move {
            let store = Following { store: job.store, prefixes: &self.options.prefixes };
            let job = Job { store: &store, ..job };
            let sidecar = Mutex::new(Sidecar { out: sidecar, length: 0 });
            let (capped, done) = (AtomicU64::new(0), AtomicU64::new(0));
            let copying = || {
                self.arrays
                    .iter()
                    .enumerate()
                    .filter(|(_, planned)| planned.chunking.cost.cause.is_some())
            };
            check_demand(copying().map(|(_, planned)| planned), job)?;
            let total = copying().count() as u64;
            let (large, small): (Vec<_>, Vec<_>) =
                copying().partition(|(_, planned)| self.goes_to_sidecar(planned));

            let copy_one = async |index: usize, planned: &Planned<'_>| {
                let outcome = self.copy_array(job, planned, &sidecar, &capped).await;
                job.monitor.progress(
                    Stage::Copy,
                    done.fetch_add(1, Ordering::Relaxed).saturating_add(1),
                    total,
                );
                match outcome
                    .map_err(|error| locate(error, self.dataset, planned.group, &planned.array))
                {
                    Ok(copies) => Ok((index, Ok(copies))),
                    Err(error) => Ok((index, Err(as_skipped(error)?))),
                }
            };
            let walks: Vec<_> =
                small.into_iter().map(|(index, planned)| copy_one(index, planned)).collect();
            let mut outcomes = job.workers.try_join(WINDOW, walks).await?;
            // One array after another, so that the sidecar is the same on every run.
            for (index, planned) in large {
                outcomes.push(copy_one(index, planned).await?);
            }

            outcomes.sort_unstable_by_key(|(index, _)| std::cmp::Reverse(*index));
            for (index, outcome) in outcomes {
                match (outcome, self.arrays.get_mut(index)) {
                    (Ok(copies), Some(planned)) => planned.copies = copies,
                    (Err(skipped), Some(_)) => {
                        self.arrays.remove(index);
                        self.referenced.take();
                        self.skipped.push(skipped);
                    }
                    (_, None) => {}
                }
            }
            if !self.skipped.is_empty() && !self.options.skip_unsupported {
                return Err(unsupported(&self.skipped));
            }
            Ok(capped.into_inner())
        })
    }

    async fn copy_array(
        &self,
        job: Job<'_>,
        planned: &Planned<'_>,
        sidecar: &Mutex<Sidecar<'_>>,
        capped: &AtomicU64,
    ) -> Result<Copies> {
        let mut copies = Copies::default();
        let to_sidecar = self.goes_to_sidecar(planned);
        let keep = |Copied { indexes, bytes }| {
            let length = bytes.len() as u64;
            let counted = if planned.chunking.is_inlined { 0 } else { length };
            if capped.fetch_add(counted, Ordering::Relaxed).saturating_add(counted)
                > self.options.max_copy
            {
                return Err(refusal::outgrown(self.options.max_copy));
            }
            let kept = match to_sidecar {
                true => sidecar.lock().unwrap_or_else(PoisonError::into_inner).append(&bytes)?,
                false => Kept::Inline(Place::Memory(Arc::new(bytes)), length),
            };
            copies.0.push((indexes, kept));
            Ok(())
        };
        planned.chunking.copy(job, &planned.array, keep).await?;
        Ok(copies)
    }
}
