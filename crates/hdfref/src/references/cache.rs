//! Keeps each file's index on disk, so that a run that was killed need not start over.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use hdfref_io::io_error;
use hdfref_model::{Dataset, Source};
use twox_hash::XxHash3_128;

use crate::Result;
use crate::output::Destination;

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

    /// The index of this version of the file. A damaged entry counts as none.
    pub(super) fn get(&self, source: &Source) -> Option<Dataset> {
        let entry = fs::read(self.path(source)?).ok()?;
        let (checksum, snapshot) = entry.split_first_chunk()?;
        let is_whole = XxHash3_128::oneshot(snapshot).to_le_bytes() == *checksum;
        let dataset = is_whole.then(|| Dataset::from_snapshot(snapshot).ok())??;
        matches!(dataset.inputs.as_slice(), [input] if **input == *source).then_some(dataset)
    }

    pub(super) fn put(&self, source: &Source, dataset: &Dataset) -> Result<()> {
        // An index that takes in other files would not notice when they change.
        let pieces = dataset.arrays().flat_map(|(_, array)| &array.pieces);
        let stands_alone = pieces
            .flat_map(|piece| piece.chunks.places())
            .filter_map(|place| place.source())
            .all(|it| it.location == source.location);
        let Some(path) = self.path(source).filter(|_| stands_alone && dataset.skipped.is_empty())
        else {
            return Ok(());
        };
        let snapshot = dataset.to_snapshot()?;
        let entry = [&XxHash3_128::oneshot(&snapshot).to_le_bytes(), snapshot.as_slice()].concat();
        Destination::new(&path, [])?
            .write(|file| file.write_all(&entry).map_err(|error| io_error(&error)))
    }

    /// Where the entry lies, if a change to the file can be noticed at all.
    fn path(&self, source: &Source) -> Option<PathBuf> {
        let key = XxHash3_128::oneshot(format!("{} {}", self.settings, source.location).as_bytes());
        (source.modified.is_some() || source.etag.is_some())
            .then(|| self.folder.join(format!("{key:032x}.index")))
    }
}
