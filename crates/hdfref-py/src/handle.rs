//! An object of an open file or set, for `hdfref.h5py`.

use std::sync::{Mutex, PoisonError};

use hdfref::{Attribute, Chunk, Dataset, Error, Object, Result};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyByteArray, PyTuple, PyType};

use crate::picks::Picks;
use crate::run::{Runner, exception};
use crate::values::{self, Buffer, Encoded};

/// A result of up to this many bytes is copied, which costs less than lending it.
const COPIED_BYTES: usize = 32 << 10;

/// Handles hold no file open themselves, so that closing their [`Opened`] closes it.
#[pyclass(frozen, module = "hdfref._native")]
pub(crate) struct Handle {
    object: Object<'static>,
    dataset: Option<Dataset<'static>>,
    opened: std::sync::Arc<Opened>,
}

/// What all the objects of one file are read through, until it is closed.
struct Opened(Mutex<Option<Runner>>);

#[derive(IntoPyObject)]
struct DatasetView {
    shape: Option<Vec<u64>>,
    max_shape: Vec<Option<u64>>,
    chunk_shape: Option<Vec<u64>>,
    layout: String,
    filters: Vec<(u16, String, Vec<u32>)>,
}

/// A link's name, whether it is hard, and the file and the path that it names.
type LinkView = (Vec<u8>, bool, Option<String>, Option<String>);
/// An attribute's name, whether it has no dataspace, and its value unless `attribute` must give that.
type AttributeView = (Vec<u8>, bool, Option<Encoded>);
/// A chunk's origin, filter mask, offset and length.
type ChunkView = (Vec<u64>, u32, u64, u64);

fn chunk_view(chunk: Chunk) -> ChunkView {
    (chunk.origin().into(), chunk.filter_mask(), chunk.offset(), chunk.length())
}

impl Handle {
    pub(crate) fn new(root: Object<'static>, idle: &Runner) -> Self {
        let runner = Runner { client: root.client().clone(), jobs: idle.jobs };
        let opened = Opened(Mutex::new(Some(runner))).into();
        Self { object: root.through(&idle.client), dataset: None, opened }
    }

    fn runner(&self) -> PyResult<Runner> {
        let runner = self.opened.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        runner.ok_or_else(|| {
            exception(Error::invalid("it is closed").in_file(self.object.id().location()))
        })
    }

    fn on_object<T: Send>(
        &self,
        py: Python<'_>,
        operation: impl FnOnce(Object<'static>) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.runner()?.run_briefly(py, |client| operation(self.object.through(client)))
    }

    fn on_dataset<T: Send>(
        &self,
        py: Python<'_>,
        operation: impl FnOnce(Dataset<'static>) -> Result<T> + Send,
    ) -> PyResult<T> {
        self.on_object(py, |object| operation(object.to_dataset()?))
    }

    fn dataset(&self) -> PyResult<&Dataset<'static>> {
        self.dataset.as_ref().ok_or_else(|| exception(Error::invalid("it is not a dataset")))
    }
}

#[pymethods]
impl Handle {
    fn close(&self) {
        let closed = self.opened.0.lock().unwrap_or_else(PoisonError::into_inner).take();
        drop(closed);
    }

    #[getter]
    fn is_open(&self) -> bool {
        self.opened.0.lock().unwrap_or_else(PoisonError::into_inner).is_some()
    }

    #[getter]
    fn kind(&self) -> &'static str {
        match (&self.dataset, self.object.is_group()) {
            (Some(_), _) => "dataset",
            (None, true) => "group",
            (None, false) => "datatype",
        }
    }

    #[getter]
    fn path(&self) -> &[u8] {
        self.object.path_as_bytes()
    }

    #[getter]
    fn identity(&self) -> (String, u64) {
        let id = self.object.id();
        (id.location().into(), id.address())
    }

    fn get(&self, py: Python<'_>, path: &[u8]) -> PyResult<Self> {
        let found = self.on_object(py, |object| match path {
            b"/" => object.root().map(|root| (*root).clone()),
            _ => object.to_group()?.get(path),
        })?;
        let object = found.through(self.object.client());
        let dataset = (!object.is_group()).then(|| object.to_dataset().ok()).flatten();
        Ok(Self { object, dataset, opened: self.opened.clone() })
    }

    fn links(&self, py: Python<'_>) -> PyResult<Vec<LinkView>> {
        let links = self.on_object(py, |object| object.to_group()?.links())?.into_iter();
        Ok(links
            .map(|it| (it.name_as_bytes().into(), it.is_hard(), it.target_file(), it.target_path()))
            .collect())
    }

    fn attributes(&self, py: Python<'_>) -> PyResult<Vec<AttributeView>> {
        let all = self.on_object(py, |object| object.attributes_without_references())?;
        let view = |it: &Attribute| {
            (it.name_as_bytes().into(), it.is_null(), it.values().ok().cloned().map(Into::into))
        };
        Ok(all.iter().map(view).collect())
    }

    fn attribute(&self, py: Python<'_>, name: &[u8]) -> PyResult<Encoded> {
        self.on_object(py, |object| object.attribute(name)).map(Into::into)
    }

    fn dtype(&self) -> PyResult<String> {
        let dtype =
            self.object.named_type().map_or_else(|| self.dataset().map(Dataset::datatype), Ok)?;
        Ok(values::describe(&dtype.map_err(exception)?).to_string())
    }

    fn describe(&self) -> PyResult<DatasetView> {
        let dataset = self.dataset()?;
        let filter = |it: hdfref::Filter| (it.id(), it.to_string(), it.parameters().into());
        Ok(DatasetView {
            shape: dataset.shape().map(Into::into),
            max_shape: dataset.max_shape().into(),
            chunk_shape: dataset.chunk_shape().map(Into::into),
            layout: format!("{:?}", dataset.layout()),
            filters: dataset.filters().into_iter().map(filter).collect(),
        })
    }

    fn read(&self, py: Python<'_>, picks: Picks) -> PyResult<Encoded> {
        picks.read(py, &self.runner()?, self.dataset()?).map(Into::into)
    }

    /// What a simple `key` picks, for a `dtype` that lies in memory as it is stored. Else `None`.
    fn read_simply<'py>(
        &self,
        key: &Bound<'py, PyAny>,
        dtype: &Bound<'py, PyAny>,
    ) -> PyResult<Option<Bound<'py, PyAny>>> {
        static NDARRAY: PyOnceLock<Py<PyType>> = PyOnceLock::new();
        let (py, dataset) = (key.py(), self.dataset()?);
        let shape = dataset.shape().filter(|shape| !shape.is_empty());
        let Some((picks, shape)) = shape.and_then(|shape| Picks::of_simple(key, shape)) else {
            return Ok(None);
        };
        let (bytes, _) = picks.read(py, &self.runner()?, dataset)?.into_raw();
        let memory = match bytes.len() <= COPIED_BYTES {
            true => PyByteArray::new(py, &bytes).into_any(),
            false => py.import("numpy")?.call_method1("asarray", (Buffer::from(bytes),))?,
        };
        let array = NDARRAY.import(py, "numpy", "ndarray")?.call1((
            PyTuple::new(py, &shape)?,
            dtype,
            memory,
        ))?;
        if shape.is_empty() { array.get_item(()).map(Some) } else { Ok(Some(array)) }
    }

    fn fill_value(&self, py: Python<'_>) -> PyResult<Encoded> {
        self.on_dataset(py, |dataset| dataset.fill_value()).map(Into::into)
    }

    fn dimensions(&self, py: Python<'_>) -> PyResult<Vec<Option<String>>> {
        self.on_dataset(py, |dataset| dataset.dimensions())
    }

    fn stored_size(&self, py: Python<'_>) -> PyResult<u64> {
        self.on_dataset(py, |dataset| dataset.stored_size())
    }

    fn virtual_sources(&self, py: Python<'_>) -> PyResult<Vec<(String, String)>> {
        let sources = self.on_dataset(py, |dataset| dataset.virtual_sources())?;
        Ok(sources.into_iter().map(|source| (source.file, source.path)).collect())
    }

    fn chunks(&self, py: Python<'_>) -> PyResult<Vec<ChunkView>> {
        self.on_dataset(py, |dataset| {
            dataset.chunks()?.map(|chunk| chunk.map(chunk_view)).collect()
        })
    }

    fn chunk_at(&self, py: Python<'_>, coordinates: Vec<u64>) -> PyResult<Option<ChunkView>> {
        self.on_dataset(py, |dataset| Ok(dataset.chunk_at(&coordinates)?.map(chunk_view)))
    }

    /// The filter mask and the stored bytes of the chunk at `coordinates`, if it was written.
    fn read_chunk(
        &self,
        py: Python<'_>,
        coordinates: Vec<u64>,
    ) -> PyResult<Option<(u32, Vec<u8>)>> {
        self.on_dataset(py, |dataset| {
            let read = |chunk: Chunk| Ok((chunk.filter_mask(), dataset.read_chunk(&chunk)?));
            dataset.chunk_at(&coordinates)?.map(read).transpose()
        })
    }
}
