//! The files that seeds are derived from.

use std::fs;
use std::path::{Path, PathBuf};

/// Larger files cost more executions than they bring coverage.
const LARGEST: usize = 512 << 10;

pub(crate) fn path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../testdata").join(name)
}

/// The files in and below `folder`, in order. A folder that does not exist has none.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut paths: Vec<_> = entries
        .flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] })
        .collect();
    paths.sort();
    paths
}

/// The bytes of each HDF5 and NetCDF file.
pub(crate) fn files() -> Vec<Vec<u8>> {
    let is_data = |path: &PathBuf| path.extension().is_some_and(|end| end == "h5" || end == "nc");
    let paths = files_below(&path("")).into_iter().filter(is_data);
    paths.map(|path| fs::read(path).unwrap()).filter(|file| file.len() <= LARGEST).collect()
}
