//! Keeps each file's index on disk, so that a run that was killed need not start over.

use std::fs;
use std::path::{Path, PathBuf};

use hdfref_io::{Job, io_error};
use hdfref_model::{DataTree, Source};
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

    /// The index of the file at `location`, as it is now. A damaged entry counts as none.
    pub(super) async fn get(&self, job: Job<'_>, location: &str) -> Option<DataTree> {
        let entry = fs::read(self.path(location)).ok()?;
        let (checksum, snapshot) = entry.split_first_chunk()?;
        (XxHash3_128::oneshot(snapshot).to_le_bytes() == *checksum).then_some(())?;
        let dataset = snapshot::restore(job, snapshot).ok()?;
        let now = Source::new(location, job.open_indexed(location).await.ok()?.stamp());
        matches!(dataset.inputs.as_slice(), [input] if **input == now).then_some(dataset)
    }

    /// Keeps the index of `source`, if a change to what it is made from could be noticed.
    pub(super) async fn put(
        &self,
        job: Job<'_>,
        source: &Source,
        dataset: &DataTree,
    ) -> Result<()> {
        let stands_alone = dataset.sources().all(|it| it.location == source.location);
        if !stands_alone || !source.is_stamped() || !dataset.skipped.is_empty() {
            return Ok(());
        }
        let snapshot = snapshot::encode(job, dataset).await?;
        let entry = [&XxHash3_128::oneshot(&snapshot).to_le_bytes(), snapshot.as_slice()].concat();
        Output::at(&self.path(&source.location))?.write(|draft| draft.write_at(0, &entry))
    }

    fn path(&self, location: &str) -> PathBuf {
        let key = XxHash3_128::oneshot(format!("{} {location}", self.settings).as_bytes());
        self.folder.join(format!("{key:032x}.index"))
    }
}
