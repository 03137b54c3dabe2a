//! What writing gives back to Python.

use std::path::{Path, PathBuf};

use hdfref::internal::emit::{Columns, Plan};
use hdfref::internal::model::Source;
use hdfref::{Result, Summary};
use pyo3::prelude::*;

use crate::values::Buffer;

/// The fields of `hdfref.Summary`.
#[derive(IntoPyObject)]
pub(crate) struct Report {
    inputs: u64,
    arrays: u64,
    chunks: u64,
    copied_bytes: u64,
    zarr: Option<u8>,
    sidecar: Option<PathBuf>,
    skipped: Vec<(String, String)>,
    renamed: Vec<(String, String)>,
    opening_call: String,
}

impl Report {
    pub(crate) fn new(summary: Summary, path: &Path) -> Self {
        let opening_call = summary.opening_call(path);
        let Summary {
            inputs, arrays, chunks, copied_bytes, zarr, sidecar, skipped, renamed, ..
        } = summary;
        Self { inputs, arrays, chunks, copied_bytes, zarr, sidecar, skipped, renamed, opening_call }
    }
}

/// A whole set as Zarr metadata and columns of references.
#[derive(IntoPyObject)]
pub(crate) struct Table {
    documents: Vec<(String, Vec<u8>)>,
    arrays: Vec<ArrayColumns>,
    skipped: Vec<(String, String)>,
    renamed: Vec<(String, String)>,
}

impl Table {
    pub(crate) fn new(plan: &Plan<'_>, columns: Vec<Columns>) -> Result<Self> {
        Ok(Self {
            documents: plan.documents()?,
            arrays: columns.into_iter().map(ArrayColumns::from).collect(),
            skipped: plan
                .skipped()
                .iter()
                .map(|it| (it.path.clone(), it.reason.spelled(hdfref::Spelling::Python)))
                .collect(),
            renamed: plan.renamed(),
        })
    }
}

#[derive(IntoPyObject)]
struct ArrayColumns {
    key: String,
    counts: Vec<u64>,
    /// Each run's location and number of rows.
    files: Vec<(String, u64)>,
    indexes: Buffer,
    offsets: Buffer,
    lengths: Buffer,
    inline: Vec<(u64, Vec<u8>)>,
}

impl From<Columns> for ArrayColumns {
    fn from(Columns { key, counts, files, indexes, offsets, lengths, inline }: Columns) -> Self {
        let files = files.into_iter().map(|(Source { location, .. }, rows)| (location, rows));
        let [indexes, offsets, lengths] = [indexes, offsets, lengths].map(Buffer::from);
        Self { key, counts, files: files.collect(), indexes, offsets, lengths, inline }
    }
}
