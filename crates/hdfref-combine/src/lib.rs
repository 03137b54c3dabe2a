//! Many virtual datasets arranged into one. Internal to hdfref, with no stable API.
//!
//! [`combine`] takes the inputs through the line of stages in `stages`, each of which opens with
//! what it decides and why. The other modules are what several stages share, and know of none.

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

mod axes;
mod blame;
mod combined;
mod context;
mod ids;
mod input;
mod labels;
mod lists;
mod options;
mod pattern;
mod report;
mod run;
mod stages;
mod table;
mod traces;
mod values;
mod words;

use hdfref_core::Result;
use hdfref_io::Job;

pub use combined::{Combined, JoinedDimension};
pub use input::Input;
pub use options::{Label, LabelSource, Missing, Options, OrderBy, Overlap, Unlabelled};
pub use run::Run;
pub use traces::{Traces, Trail};

/// Checks that `inputs` fit together and arranges their pieces. Notes go to the job's monitor.
///
/// # Errors
/// If an option cannot apply, if a value that places or must match cannot be read, or with all
/// conflicts at once. Each problem of a conflict has as its file the name of one input that is at
/// odds with a clear majority, or no file if there is no such majority.
pub async fn combine(job: Job<'_>, inputs: Vec<Input>, options: &Options) -> Result<Combined> {
    stages::run(job, inputs, options).await
}
