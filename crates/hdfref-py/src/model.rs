//! A virtual dataset and its arrays, as Python sees them. Nothing here reads a file by itself.

use std::sync::Arc;

use hdfref::internal::combine::Input;
use hdfref::internal::emit::Version;
use hdfref::internal::io::Job;
use hdfref::internal::lower::Axis;
use hdfref::internal::model::{
    Array, Dataset, Group, Piece, PieceIndex, Span, Values, with_type_as_axes,
};
use hdfref::internal::{Environment, from_snapshot, to_snapshot};
use hdfref::{Error, OpenOptions, ReferenceSet, Result};
use pyo3::prelude::*;

use crate::run::exception;
use crate::values::{self, Encoded};

/// A reference set, apart from how its files are reached.
#[pyclass(frozen, module = "hdfref._native")]
pub(crate) struct Model {
    pub(crate) dataset: Arc<Dataset>,
    pub(crate) version: Option<Version>,
    #[pyo3(get)]
    pub(crate) name: String,
    #[pyo3(get)]
    pub(crate) plan: String,
}

#[derive(IntoPyObject)]
struct GroupView {
    path: String,
    attributes: Vec<(String, Encoded)>,
    unlimited: Vec<String>,
    shapes: Vec<(String, Vec<u64>)>,
}

fn snapshot_of(dataset: &Dataset) -> Result<Vec<u8>> {
    OpenOptions::new()
        .single_threaded()
        .environment()?
        .run(async |job| to_snapshot(job, dataset).await)
}

fn restore(snapshot: &[u8]) -> Result<Dataset> {
    OpenOptions::new()
        .single_threaded()
        .environment()?
        .run(async |job| from_snapshot(job, snapshot).await)
}

impl Model {
    pub(crate) fn new(name: String, dataset: Arc<Dataset>) -> Self {
        Self { dataset, version: None, name, plan: String::new() }
    }

    pub(crate) fn of_set(name: String, set: &ReferenceSet<'_>) -> Self {
        Self { plan: set.plan().into(), ..Self::new(name, Arc::clone(set.model())) }
    }

    pub(crate) fn set(&self, environment: &Arc<Environment<'static>>) -> ReferenceSet<'static> {
        ReferenceSet::from_shared(environment, &self.name, &self.dataset, self.version)
    }

    pub(crate) fn input(&self) -> Input {
        Input::new(self.name.clone(), Dataset::clone(&self.dataset))
    }
}

#[pymethods]
impl Model {
    #[new]
    fn restore(
        py: Python<'_>,
        snapshot: &[u8],
        name: String,
        zarr: Option<u8>,
        plan: String,
    ) -> PyResult<Self> {
        let dataset = py.detach(|| restore(snapshot)).map_err(exception)?;
        let version = [Version::V2, Version::V3].into_iter().find(|it| Some(it.number()) == zarr);
        Ok(Self { dataset: dataset.into(), version, name, plan })
    }

    fn snapshot(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        py.detach(|| snapshot_of(&self.dataset)).map_err(exception)
    }

    #[getter]
    fn zarr(&self) -> Option<u8> {
        self.version.map(Version::number)
    }

    fn inputs(&self) -> Vec<String> {
        self.dataset.inputs.iter().map(|input| input.location.clone()).collect()
    }

    fn skipped(&self) -> Vec<(String, String, String)> {
        let all = self.dataset.skipped.iter().cloned();
        all.map(|skipped| {
            (skipped.file, skipped.path, skipped.reason.spelled(hdfref::Spelling::Python))
        })
        .collect()
    }

    fn groups(&self) -> Vec<GroupView> {
        let view = |group: &Group| GroupView {
            path: group.path.clone(),
            attributes: values::attributes(&group.attributes),
            unlimited: (group.dimensions.iter().filter(|dimension| dimension.unlimited))
                .map(|dimension| dimension.name.clone())
                .collect(),
            shapes: group.arrays.iter().map(|it| (it.name.clone(), it.shape.clone())).collect(),
        };
        self.dataset.groups.iter().map(view).collect()
    }

    fn variable(&self, path: &str) -> PyResult<Variable> {
        let array =
            self.dataset.array(path).ok_or_else(|| Error::invalid("there is no such array"));
        let array =
            array.and_then(with_type_as_axes).map_err(|it| exception(it.in_object(path)))?;
        Ok(Variable::new(path.into(), array.into_owned()))
    }
}

/// One array by itself, so that a task that reads it carries no other.
#[pyclass(frozen, module = "hdfref._native")]
pub(crate) struct Variable {
    #[pyo3(get)]
    path: String,
    array: Array,
    pieces: PieceIndex,
}

#[derive(IntoPyObject)]
struct VariableView {
    dimensions: Vec<String>,
    shape: Vec<u64>,
    dtype: String,
    type_name: Option<String>,
    attributes: Vec<(String, Encoded)>,
    /// The chunk shape and the filters of the first piece.
    chunk_shape: Vec<u64>,
    filters: Vec<(u16, Vec<u32>)>,
    /// Along each axis, the runs of stored chunks, as a size and a count.
    runs: Vec<Vec<(u64, u64)>>,
}

impl Variable {
    fn new(path: String, array: Array) -> Self {
        Self { path, pieces: PieceIndex::new(&array), array }
    }

    pub(crate) async fn read(&self, job: Job<'_>, selection: &[Span]) -> Result<Values> {
        let values = self.pieces.read(job, &self.array, selection).await;
        values.map_err(|error| error.in_object(&self.path))
    }

    /// The chunks that lie along `axis` at the start of every other.
    fn runs(&self, axis: usize) -> Vec<(u64, u64)> {
        let is_on_axis = |piece: &&Piece| {
            piece.origin.iter().enumerate().all(|(other, at)| other == axis || *at == 0)
        };
        let mut pieces: Vec<&Piece> = self.array.pieces.iter().filter(is_on_axis).collect();
        pieces.sort_by_key(|piece| piece.origin[axis]);
        let mut cells = Axis::default();
        for piece in pieces {
            let (length, chunk) = (piece.shape[axis], piece.encoding.chunk_shape[axis]);
            let first = chunk.saturating_sub(piece.skipped(axis)).min(length);
            cells.push(first, 1);
            cells.push(chunk, (length - first) / chunk);
            cells.push((length - first) % chunk, 1);
        }
        cells.runs().iter().map(|run| (run.size, run.count)).collect()
    }
}

#[pymethods]
impl Variable {
    #[new]
    fn restore(py: Python<'_>, snapshot: &[u8], path: String) -> PyResult<Self> {
        let mut dataset = py.detach(|| restore(snapshot)).map_err(exception)?;
        let array = dataset.groups.pop().and_then(|mut group| group.arrays.pop());
        let empty = || exception(Error::corrupt("the snapshot holds no array"));
        Ok(Self::new(path, array.ok_or_else(empty)?))
    }

    fn snapshot(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let take = || {
            let group = Group { arrays: vec![self.array.clone()], ..Group::default() };
            snapshot_of(&Dataset { groups: vec![group], ..Dataset::default() })
        };
        py.detach(take).map_err(exception)
    }

    fn describe(&self) -> VariableView {
        let array = &self.array;
        let first = array.pieces.first().map(|piece| &piece.encoding);
        let filters = first.iter().flat_map(|encoding| &encoding.filters);
        VariableView {
            dimensions: array.dimensions.clone(),
            shape: array.shape.clone(),
            dtype: values::describe(&array.dtype).to_string(),
            type_name: array.type_name.clone(),
            attributes: values::attributes(&array.attributes),
            chunk_shape: first.map(|encoding| encoding.chunk_shape.clone()).unwrap_or_default(),
            filters: filters
                .map(|filter| (filter.hdf5_id().unwrap_or(0), filter.params.clone()))
                .collect(),
            runs: (0..array.shape.len()).map(|axis| self.runs(axis)).collect(),
        }
    }
}
