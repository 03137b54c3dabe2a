//! A virtual dataset written as one NetCDF-4 file. Internal to hdfref, with no stable API.

use std::fs::File;

use hdfref_io::Job;
use hdfref_model::{Dataset, Skipped};
use hdfref_parse::{Error, Result};

/// The choices in packing.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether what NetCDF cannot hold is left out and listed, in place of an error.
    pub skip_unsupported: bool,
}

/// What [`pack`] wrote.
#[derive(Clone, Debug, Default)]
pub struct Packed {
    /// The length of the file.
    pub bytes: u64,
    /// How many variables it has.
    pub variables: usize,
    /// The chunks that were copied as they are.
    pub copied_chunks: u64,
    /// The chunks that were decoded and encoded again.
    pub reencoded_chunks: u64,
    /// What was left out.
    pub skipped: Vec<Skipped>,
}

/// Writes `dataset` into `out`, an empty file that is open for writing.
pub async fn pack(_: Job<'_>, _: &Dataset, _: &Options, _: &File) -> Result<Packed> {
    Err(Error::unsupported("this build cannot write NetCDF-4"))
}
