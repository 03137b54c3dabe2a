//! A whole file as a virtual dataset, under NetCDF's conventions.

mod attributes;
mod classic;
mod dimensions;
mod survey;
mod tail;

use hdfref_core::{Budget, Error, ErrorKind, Locate, Result};
use hdfref_io::{Holding, Job, Workers};
use hdfref_model::{Array, Dataset, Skipped};

use crate::file::{File, OpenOptions};
use crate::object::normal_path;
use crate::text;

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
    /// Whether to take the variable that has this path in the result, such as `/a/t`.
    pub keep: Option<&'a (dyn Fn(&str) -> bool + Sync)>,
    /// Arrays of fewer bytes keep their values in memory, as scalars and coordinates always do.
    pub keep_below: u64,
}

/// The virtual dataset of the file at `location`, as netCDF4 and xarray see that file.
///
/// What cannot be read is listed in [`Dataset::skipped`].
pub async fn index(job: Job<'_>, location: &str, options: &IndexOptions<'_>) -> Result<Dataset> {
    let holding = Holding { location, opened: job.open(location).await?, others: job.store };
    let job = Job { store: &holding, ..job };
    let file = File::read(job, &*holding.opened, location, options.open).await?;
    let root = text(&normal_path(options.group.unwrap_or_default().as_bytes()));
    let mut dataset = match &file {
        File::Classic(_) if root != "/" => Err(no_such_group(&root)),
        File::Classic(file) => classic::index(job, file, options).await,
        File::Hdf5(file) => {
            let access = file.access(job).await?;
            let context = access.context().await?;
            let found = survey::survey(&context, &root, options).await;
            file.shared.forget_collections();
            found.and_then(|found| dimensions::arrange(found, &root, &context.reader.budget))
        }
    }
    .in_file(location)?;
    dataset.inputs.push(file.source().clone());
    Ok(dataset)
}

impl IndexOptions<'_> {
    fn keeps(&self, path: &str) -> bool {
        self.keep.is_none_or(|keep| keep(path))
    }

    /// Reads the values of a small array or a coordinate, so that its file need not be opened again.
    async fn keep_values(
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

fn no_such_group(path: &str) -> Error {
    Error::new(ErrorKind::NotFound, "there is no such group")
        .in_object(path)
        .with_remedy("`hdfref ls` lists the groups")
}

/// The record of leaving out the object at `path` of the file at `location`.
fn skipped(location: &str, path: &str, error: &Error) -> Skipped {
    let reason = error.message_within(location, path);
    Skipped { file: location.into(), path: path.into(), reason }
}
