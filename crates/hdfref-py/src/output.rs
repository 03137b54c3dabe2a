//! What writing gives back to Python.

use std::path::{Path, PathBuf};

use hdfref::{ChunkGrid, InputReport, LeftOut, Summary, Update, ZarrTable};
use pyo3::prelude::*;

use crate::run::exception;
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
    snapshot: Option<String>,
    skipped: Vec<(String, String)>,
    renamed: Vec<(String, String)>,
    opening_call: String,
}

impl Report {
    pub(crate) fn new(summary: Summary, path: &Path) -> Self {
        let opening_call = summary.opening_call(path);
        let Summary {
            inputs,
            arrays,
            chunks,
            copied_bytes,
            zarr,
            sidecar,
            snapshot,
            skipped,
            renamed,
            ..
        } = summary;
        Self {
            inputs,
            arrays,
            chunks,
            copied_bytes,
            zarr,
            sidecar,
            snapshot,
            skipped,
            renamed,
            opening_call,
        }
    }
}

/// The fields of `hdfref.InputReport`.
#[derive(IntoPyObject)]
pub(crate) struct Fates {
    used: Vec<String>,
    skipped: Vec<(String, String)>,
    unused: Vec<String>,
}

impl From<InputReport> for Fates {
    fn from(InputReport { used, skipped, unused, .. }: InputReport) -> Self {
        let skipped = skipped.into_iter().map(|LeftOut { file, cause, .. }| (file, cause));
        Self { used, skipped: skipped.collect(), unused }
    }
}

/// The fields of `hdfref.Update`.
#[derive(IntoPyObject)]
pub(crate) struct Updated {
    added: Vec<String>,
    changed: Vec<String>,
    removed: Vec<String>,
    report: Fates,
    summary: Option<Report>,
}

impl Updated {
    pub(crate) fn new(
        Update { added, changed, removed, report, summary, .. }: Update,
        path: &Path,
    ) -> Self {
        let summary = summary.map(|summary| Report::new(summary, path));
        Self { added, changed, removed, report: report.into(), summary }
    }
}

/// A whole set as Zarr metadata and references.
#[derive(IntoPyObject)]
pub(crate) struct Table {
    documents: Vec<(String, Vec<u8>)>,
    arrays: Vec<ChunkTable>,
    skipped: Vec<(String, String)>,
    renamed: Vec<(String, String)>,
}

impl From<ZarrTable> for Table {
    fn from(ZarrTable { documents, arrays, summary, .. }: ZarrTable) -> Self {
        let arrays = arrays.into_iter().map(ChunkTable).collect();
        Self { documents, arrays, skipped: summary.skipped, renamed: summary.renamed }
    }
}

/// The chunks of one array.
#[pyclass(frozen, module = "hdfref._native")]
pub(crate) struct ChunkTable(hdfref::ChunkTable);

/// A box's origin and shape, and each cell's file number, offset and length.
type Grid = (Vec<u64>, Vec<u64>, Buffer, Buffer, Buffer);

fn grid(grid: hdfref::Result<ChunkGrid>) -> PyResult<Grid> {
    let ChunkGrid { origin, shape, files, offsets, lengths, .. } = grid.map_err(exception)?;
    Ok((origin, shape, files.into(), offsets.into(), lengths.into()))
}

#[pymethods]
impl ChunkTable {
    #[getter]
    fn key(&self) -> &str {
        &self.0.key
    }

    #[getter]
    fn locations(&self) -> &[String] {
        &self.0.locations
    }

    #[getter]
    fn inline(&self) -> &[(Vec<u64>, Vec<u8>)] {
        &self.0.inline
    }

    fn whole(&self) -> PyResult<Grid> {
        grid(self.0.whole())
    }

    fn by_file(&self) -> PyResult<Vec<Grid>> {
        self.0.by_file().map(grid).collect()
    }
}
