//! A reference set and its arrays, as Python sees them. Nothing here reads a file by itself.

use hdfref::{Dataset, Error, OpenOptions, ReferenceSet, Result, Snapshot, Spelling};
use pyo3::prelude::*;

use crate::output::Fates;
use crate::run::exception;
use crate::values::{self, Encoded};

/// A reference set, apart from how its files are reached.
#[pyclass(frozen, module = "hdfref._native")]
pub(crate) struct Model(pub(crate) ReferenceSet<'static>);

#[derive(IntoPyObject)]
struct GroupView {
    path: String,
    attributes: Vec<(String, Encoded)>,
    unlimited: Vec<String>,
    variables: Vec<String>,
}

#[pymethods]
impl Model {
    #[new]
    fn restore(
        py: Python<'_>,
        bytes: &[u8],
        name: String,
        zarr: Option<u8>,
        plan: String,
    ) -> PyResult<Self> {
        let snapshot = Snapshot { bytes: bytes.into(), name, zarr, plan };
        let restore = || OpenOptions::new().single_threaded().client()?.restore(snapshot);
        py.detach(restore).map(Self).map_err(exception)
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    #[getter]
    fn plan(&self) -> &str {
        self.0.plan()
    }

    fn inputs(&self) -> Vec<&str> {
        self.0.inputs().collect()
    }

    fn report(&self) -> Fates {
        self.0.report().clone().into()
    }

    fn arrays(&self) -> Vec<(String, Vec<u64>)> {
        self.0.arrays().map(|(path, shape)| (path, shape.into())).collect()
    }

    fn skipped(&self) -> Vec<(&str, &str, String)> {
        self.0
            .skipped()
            .map(|(file, path, why)| (file, path, why.spelled(Spelling::Python)))
            .collect()
    }

    fn groups(&self) -> PyResult<Vec<GroupView>> {
        let view = |entry: &hdfref::Entry<'_>| {
            let group = entry.object().filter(|object| object.is_group())?.to_group();
            Some(group.and_then(|group| {
                let unlimited = group.dimensions()?.into_iter().filter(|it| it.is_unlimited);
                Ok(GroupView {
                    path: entry.path(),
                    attributes: values::attributes(entry.attributes())?,
                    unlimited: unlimited.map(|dimension| dimension.name).collect(),
                    variables: group.variables()?.iter().map(|it| it.path().into()).collect(),
                })
            }))
        };
        let entries = self.0.open().and_then(|file| file.walk());
        entries.and_then(|entries| entries.iter().filter_map(view).collect()).map_err(exception)
    }

    fn only(&self, path: &str) -> PyResult<Self> {
        self.0.only(path).map(Self).map_err(exception)
    }

    /// Its first array.
    fn variable(&self) -> PyResult<Variable> {
        let first = || {
            let path = self.0.arrays().next().ok_or_else(|| Error::corrupt("it holds no array"))?.0;
            Ok(Variable { dataset: self.0.open()?.dataset(path)? })
        };
        first().map_err(exception)
    }
}

/// One array of a set.
#[pyclass(frozen, module = "hdfref._native")]
pub(crate) struct Variable {
    pub(crate) dataset: Dataset<'static>,
}

#[derive(IntoPyObject)]
struct VariableView {
    dimensions: Vec<Option<String>>,
    shape: Vec<u64>,
    dtype: String,
    type_name: Option<String>,
    attributes: Vec<(String, Encoded)>,
    /// The chunk shape and the filters of the first file.
    chunk_shape: Option<Vec<u64>>,
    filters: Vec<(u16, Vec<u32>)>,
    /// Along each axis, the runs of stored chunks, as a size and a count.
    runs: Vec<Vec<(u64, u64)>>,
}

#[pymethods]
impl Variable {
    fn describe(&self) -> PyResult<VariableView> {
        let view = |dataset: &Dataset<'_>| -> Result<_> {
            Ok(VariableView {
                dimensions: dataset.dimensions()?,
                shape: dataset.shape().unwrap_or_default().into(),
                dtype: values::describe(&dataset.datatype()?).to_string(),
                type_name: dataset.type_name().map(Into::into),
                attributes: values::attributes(&dataset.attributes()?)?,
                chunk_shape: dataset.chunk_shape().map(Into::into),
                filters: dataset
                    .filters()
                    .iter()
                    .map(|it| (it.id(), it.parameters().into()))
                    .collect(),
                runs: dataset.chunk_runs(),
            })
        };
        view(&self.dataset).map_err(exception)
    }
}
