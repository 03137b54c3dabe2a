//! A virtual dataset written as one NetCDF-4 file. Internal to hdfref, with no stable API.
//!
//! The file has three parts: object headers, chunk indexes, and data. The first two have sizes that
//! are known before any data is read, so the data goes straight to its place and they follow.

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

mod chunks;
mod data;
#[cfg_attr(
    not(test),
    expect(clippy::indexing_slicing, reason = "places in the schema's own lists")
)]
mod front;
mod hdf5;
mod output;
#[cfg_attr(not(test), expect(clippy::indexing_slicing, reason = "places in its own lists"))]
mod schema;
mod storage;

use hdfref_core::{BoxFuture, Result};
use hdfref_io::Job;
use hdfref_io::sink::FileDraft;
use hdfref_model::{DataTree, Skipped, Source};

pub use crate::chunks::ChunkLengths;
use crate::front::Front;
use crate::output::Output;
use crate::schema::Schema;
use crate::storage::Storage;

/// The choices in packing.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Whether what NetCDF cannot hold is left out and listed, in place of an error.
    pub skip_unsupported: bool,
    /// The chunks to write, where they are not to stay as they are.
    pub chunks: ChunkLengths,
    /// Called with a file as soon as its last chunk is copied, after which it is not read again.
    pub spent: Option<fn(&Source)>,
}

/// What [`pack`] wrote.
#[derive(Clone, Debug, Default)]
pub struct Packed {
    /// The length of the file.
    pub bytes: u64,
    /// The bytes at its front that hold all the metadata, chunk indexes included.
    pub metadata_bytes: u64,
    /// How many variables it has.
    pub variables: usize,
    /// The chunks that were copied as they are.
    pub copied_chunks: u64,
    /// The chunks that were decoded and encoded again.
    pub reencoded_chunks: u64,
    /// What was left out.
    pub skipped: Vec<Skipped>,
}

/// Writes `dataset` into `out`, an empty draft. Its manifests are settled.
///
/// # Errors
/// Lists what NetCDF cannot hold, or says what could not be read or written.
pub fn pack<'a>(
    job: Job<'a>,
    dataset: &'a DataTree,
    options: &'a Options,
    out: &'a dyn FileDraft,
) -> BoxFuture<'a, Result<Packed>> {
    Box::pin(async move {
        options.chunks.check(dataset)?;
        let schema = Schema::new(job, dataset, &options.chunks).await?;
        if !schema.skipped.is_empty() && !options.skip_unsupported {
            return Err(hdfref_lower::unsupported(&schema.skipped));
        }
        let total = |count: fn(&Storage) -> u64| {
            schema.variables.iter().map(|it| count(&it.storage)).fold(0, u64::saturating_add)
        };
        let front = Front::measure(&schema)?;
        let out = Output::new(job, out, total(Storage::chunks));
        let (addresses, bytes) = data::write(&schema, front.size, &out, options.spent).await?;
        out.write_at(0, &front.encode(&addresses, bytes)?)?;
        Ok(Packed {
            bytes,
            metadata_bytes: front.size.saturating_add(total(Storage::index_size)),
            variables: schema.variables.len(),
            copied_chunks: total(|storage| storage.copied),
            reencoded_chunks: total(|storage| storage.reencoded),
            skipped: schema.skipped.clone(),
        })
    })
}
