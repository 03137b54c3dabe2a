//! Keeps each file's index on disk, so that a run that was killed need not start over.

use std::fs;
use std::path::{Path, PathBuf};

use hdfref_io::{Job, io_error};
use hdfref_model::{Dataset, Source};
use twox_hash::XxHash3_128;

use crate::output::Output;
use crate::{Result, snapshot};

pub(super) struct Cache {
    folder: PathBuf,
    /// All that an index depends on, apart from its file.
    settings: String,
}

impl Cache {
    pub(super) fn new(folder: &Path, settings: impl std::fmt::Debug) -> Result<Self> {
        fs::create_dir_all(folder)
            .map_err(|error| io_error(&error).in_file(&folder.to_string_lossy()))?;
        Ok(Self {
            folder: folder.into(),
            settings: format!("{} {settings:?}", env!("CARGO_PKG_VERSION")),
        })
    }

    /// The index of this version of a file: the one that is kept, or else that of `index`.
    pub(super) async fn get_or(
        &self,
        job: Job<'_>,
        source: Source,
        index: impl Future<Output = Result<Dataset>>,
    ) -> Result<Dataset> {
        let Some(path) = self.path(&source) else { return index.await };
        if let Some(dataset) = read(job, &path, &source) {
            return Ok(dataset);
        }
        let dataset = index.await?;
        // An index that takes in other files would not notice when they change.
        if dataset.skipped.is_empty() && dataset.sources().all(|it| it.location == source.location)
        {
            let snapshot = snapshot::encode(job, &dataset).await?;
            let entry = [&XxHash3_128::oneshot(&snapshot).to_le_bytes(), snapshot.as_slice()];
            Output::at(&path)?.write(|draft| draft.write_at(0, &entry.concat()))?;
        }
        Ok(dataset)
    }

    /// Where the entry lies, if a change to the file can be noticed at all.
    fn path(&self, source: &Source) -> Option<PathBuf> {
        let key = XxHash3_128::oneshot(format!("{} {}", self.settings, source.location).as_bytes());
        (source.modified.is_some() || source.etag.is_some())
            .then(|| self.folder.join(format!("{key:032x}.index")))
    }
}

/// The index at `path`, if it is that of `source`. A damaged entry counts as none.
fn read(job: Job<'_>, path: &Path, source: &Source) -> Option<Dataset> {
    let entry = fs::read(path).ok()?;
    let (checksum, snapshot) = entry.split_first_chunk()?;
    (XxHash3_128::oneshot(snapshot).to_le_bytes() == *checksum).then_some(())?;
    let dataset = snapshot::restore(job, snapshot).ok()?;
    matches!(dataset.inputs.as_slice(), [input] if **input == *source).then_some(dataset)
}
