//! HDF4, DMR++, HDF-EOS5's metadata, and archives.

use crate::reading::{digest, index_bytes, model};
use crate::store::with_file;
use crate::testdata;

/// Reads and indexes an HDF4 file.
pub fn hdf4(input: &[u8]) {
    if hdfref_read::is_hdf4(input) {
        with_file(input, digest);
        index_bytes(input);
    }
}

/// Reads and indexes a DMR++ file, which is its own granule too.
pub fn dmrpp(input: &[u8]) {
    if hdfref_read::is_dmrpp(input) {
        with_file(input, digest);
        index_bytes(input);
    }
}

/// Indexes an HDF5 file, from a seed that is mostly the text of its `StructMetadata`.
pub fn eos5(input: &[u8]) {
    index_bytes(input);
}

/// Lists the input as each kind of archive, and indexes its first members.
pub fn archive(input: &[u8]) {
    with_file(input, async |job| {
        for archive in ["/input/a.tar", "/input/a.zip", "/input/a.tgz"] {
            for name in job.unpacker().names(archive).await.unwrap_or_default().iter().take(2) {
                drop(model(job, &format!("{archive}::{name}")).await);
            }
        }
    });
}

/// The test files with these `endings`.
pub fn seeds(endings: &[&str]) -> Vec<Vec<u8>> {
    let mut paths = testdata::files_below(&testdata::path("formats"));
    paths.retain(|path| {
        path.extension().is_some_and(|it| endings.iter().any(|ending| it == *ending))
    });
    paths.iter().map(|path| std::fs::read(path).unwrap()).collect()
}
