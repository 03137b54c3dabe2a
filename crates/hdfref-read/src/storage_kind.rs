//! The ways to store a dataset.

use hdfref_parse::internal::IndexKind;

/// How a dataset's elements are stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum StorageKind {
    /// In its header.
    Compact,
    /// In one run of the file.
    Contiguous,
    /// In chunks of this shape, which this index finds in HDF5.
    Chunked(Vec<u64>, Option<IndexKind>),
    /// In runs of the files with these names.
    External(Vec<String>),
    /// In other datasets.
    Virtual,
    /// A record at a time, between those of a NetCDF-3 file's other variables.
    Records,
}
