//! What is taken from a file, and which of its values are kept in memory.

use hdfref_core::{Budget, Error, Result};
use hdfref_io::{Job, Workers};
use hdfref_model::{Array, Skipped};

use super::choice::Choice;
use super::memo::AttributeMemo;
use crate::holes::Holes;
use crate::named::OpenOptions;

/// Coordinates larger than this are left in their file.
const MOST_COORDINATE_BYTES: u64 = 64 << 20;
/// So are larger ones than this, if none of them is written.
const MOST_UNWRITTEN_BYTES: u64 = 1 << 20;
/// Values that are kept, and chunks that are decoded for them, count this much less than structure.
const KEPT_DISCOUNT: u64 = 4;
const DECODED_DISCOUNT: u64 = 64;

/// What to take from a file.
#[derive(Clone, Copy, Default)]
pub struct IndexOptions<'a> {
    /// How to open it.
    pub open: OpenOptions,
    /// The group to make the root. The dimensions that it inherits come along, with their coordinates.
    pub group: Option<&'a str>,
    /// The variables to take, if not all. Others may come along, until the dataset is narrowed.
    pub choice: Option<&'a dyn Choice>,
    /// What to make of data whose source is missing.
    pub holes: Holes,
    /// Arrays of fewer bytes keep their values in memory, as scalars and coordinates always do.
    pub keep_below: u64,
    /// What earlier variables and files have in common with this one's.
    pub memo: Option<&'a AttributeMemo>,
}

impl IndexOptions<'_> {
    /// Reads the values of a small array or a coordinate, so that its file need not be opened again.
    pub(super) async fn keep_values(
        &self,
        job: Job<'_>,
        budget: &Budget,
        array: &mut Array,
        is_coordinate: bool,
    ) -> Result<()> {
        let size = array.logical_size();
        let is_written = size <= MOST_UNWRITTEN_BYTES
            || array.pieces.iter().any(|piece| !piece.chunks.is_empty());
        let labels = (is_coordinate || array.shape.is_empty())
            && size <= MOST_COORDINATE_BYTES
            && is_written;
        if labels || size < self.keep_below {
            let job = Job { workers: &Workers::Caller, ..job };
            budget.discounted(KEPT_DISCOUNT).charge(size)?;
            for piece in &mut array.pieces {
                // Chunks that we cannot decode may still be referenced.
                if piece.encoding.filters.iter().all(|filter| filter.can_decode()) {
                    let decoded = piece.encoding.unfiltered_size(piece.chunks.len());
                    budget.discounted(DECODED_DISCOUNT).charge(decoded)?;
                    Box::pin(piece.keep_in_memory(job)).await?;
                    budget.charge(
                        piece.values.as_ref().map_or(0, |values| values.heap.len() as u64),
                    )?;
                }
            }
        }
        Ok(())
    }
}

/// The record of leaving out the object at `path` of the file at `location`.
pub(super) fn skipped(location: &str, path: &str, error: &Error) -> Skipped {
    let reason = error.message_within(location, path);
    Skipped { file: location.into(), path: path.into(), reason }
}
