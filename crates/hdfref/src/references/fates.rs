//! What became of each input, and which are bad files.

use std::path::Path;

use hdfref_core::{Error, ErrorKind, Result, Spelling};
use serde::Serialize;

use crate::output::Output;

/// What became of each input of a run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct InputReport {
    /// Those that the dataset is made of, or would have been but for the others.
    pub used: Vec<String>,
    /// The bad files: those that are damaged, are no data, or disagree with the majority.
    pub skipped: Vec<LeftOut>,
    /// Those that are in order, but of which the dataset holds nothing, as after `prefer`.
    pub unused: Vec<String>,
    /// Those that could not be reached. They always fail the run.
    pub unreached: Vec<LeftOut>,
}

/// An input that is not in the dataset.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// Its location.
    pub file: String,
    /// What is wrong with it.
    pub cause: String,
}

impl LeftOut {
    pub(super) fn new(file: &str, problem: &Error, spelling: Spelling) -> Self {
        let named = [problem.file().filter(|it| *it != file), problem.object()];
        let place = String::from_iter(named.into_iter().flatten().flat_map(|it| [it, ": "]));
        Self { file: file.into(), cause: place + &problem.cause().spelled(spelling) }
    }
}

impl InputReport {
    pub(super) fn write(&self, path: &Path) -> Result<()> {
        let text = serde_json::to_vec_pretty(self).map_err(|it| Error::invalid(it.to_string()))?;
        Output::at(path)?.write(|draft| draft.write_at(0, &text))
    }
}

/// Whether `error` lies in what a file holds, and not in the way to it.
pub(super) fn is_files_fault(error: &Error) -> bool {
    use ErrorKind::*;
    matches!(error.kind(), Conflict | Corrupt | Limit | Truncated | UnknownFormat | Unsupported)
}
