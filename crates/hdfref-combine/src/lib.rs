//! Many virtual datasets arranged into one. Internal to hdfref, with no stable API.

mod options;

use hdfref_io::Job;
use hdfref_model::Dataset;
use hdfref_parse::{Error, Result};

pub use options::{Label, LabelSource, Missing, Options, OrderBy, Overlap, Unlabelled};

/// One file or reference set.
#[derive(Clone, Debug)]
pub struct Input {
    /// Its path or URL, for messages and for patterns over its name.
    pub name: String,
    /// What it holds.
    pub dataset: Dataset,
}

/// The outcome of [`combine`].
#[derive(Clone, Debug)]
pub struct Combined {
    /// All the inputs as one dataset.
    pub dataset: Dataset,
    /// What was joined and in what order, for `--dry-run`.
    pub plan: String,
}

/// Checks that `inputs` fit together and arranges their pieces. Notes go to the job's monitor.
pub async fn combine(_job: Job<'_>, _inputs: Vec<Input>, _options: &Options) -> Result<Combined> {
    Err(Error::unsupported("this build cannot combine"))
}
