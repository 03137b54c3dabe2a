//! The two halves of `hdfref.to_netcdf`: encoding a chunk, and describing the parts.

use hdfref::{Assembly, ChunkEncoder, Content, DataType, Filter, Result, Values, Variable};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::run::exception;
use crate::values::Encoded;

/// Each filter's id and parameters, in the order of writing.
type Pipeline = Vec<(u16, Vec<u32>)>;

fn filters(pipeline: &Pipeline) -> Vec<Filter> {
    pipeline.iter().map(|(id, parameters)| Filter::new(*id, parameters)).collect()
}

/// The stored form of the chunk `plain`.
#[pyfunction]
pub(crate) fn encode(py: Python<'_>, pipeline: Pipeline, plain: &[u8]) -> PyResult<Vec<u8>> {
    py.detach(|| ChunkEncoder::new(filters(&pipeline)).encode(plain)).map_err(exception)
}

/// What NetCDF leaves in an unwritten element of NumPy's type `dtype`.
#[pyfunction]
pub(crate) fn netcdf_fill(dtype: &str) -> PyResult<Encoded> {
    DataType::from_numpy(dtype).and_then(|it| it.netcdf_fill()).map(Into::into).map_err(exception)
}

#[derive(FromPyObject)]
enum GivenValues {
    Text(String),
    /// NumPy's type string, the shape and the elements.
    Fixed(String, Vec<u64>, PyBackedBytes),
    Strings(Vec<u64>, Vec<String>),
}

impl GivenValues {
    fn values(self) -> Result<Values> {
        match self {
            Self::Text(text) => Ok(Values::from_text(&text)),
            Self::Strings(shape, items) => Values::from_strings(&shape, &items),
            Self::Fixed(name, shape, bytes) => {
                Values::from_bytes(DataType::from_numpy(&name)?, &shape, bytes.to_vec())
            }
        }
    }
}

fn attributes(given: Vec<(String, GivenValues)>) -> Result<Vec<(String, Values)>> {
    given.into_iter().map(|(name, it)| Ok((name, it.values()?))).collect()
}

/// An `hdfref._parts.Part`.
#[derive(FromPyObject)]
struct Part {
    origin: Vec<u64>,
    shape: Vec<u64>,
    path: String,
    lengths: Vec<u64>,
}

/// An `hdfref._storage.Stored`.
#[derive(FromPyObject)]
pub(crate) struct Stored {
    name: String,
    dimensions: Vec<String>,
    shape: Vec<u64>,
    attributes: Vec<(String, GivenValues)>,
    enumeration: Option<(String, Vec<(String, i128)>)>,
    /// Its fill value if it has chunks, and else all its values.
    values: GivenValues,
    chunk_shape: Option<Vec<u64>>,
    pipeline: Pipeline,
    parts: Vec<Part>,
}

impl Stored {
    fn variable(self) -> Result<Variable> {
        let Self { name, dimensions, shape, enumeration, .. } = self;
        let given = attributes(self.attributes).and_then(|it| Ok((it, self.values.values()?)));
        let (attributes, values) = given.map_err(|error| error.in_object(&name))?;
        let part =
            |Part { origin, shape, path, lengths }| hdfref::Part { origin, shape, path, lengths };
        let (filters, parts) =
            (filters(&self.pipeline), self.parts.into_iter().map(part).collect());
        let content = match self.chunk_shape {
            None => Content::Values(values),
            Some(chunk_shape) => {
                Content::Parts { shape, fill: values, chunk_shape, filters, parts }
            }
        };
        Ok(Variable { name, dimensions, attributes, enumeration, content })
    }
}

/// The root group's attributes and its dimensions: a name, a length and whether it may grow.
#[derive(FromPyObject)]
pub(crate) struct Root(Vec<(String, GivenValues)>, Vec<(String, u64, bool)>);

pub(crate) fn assembly(Root(given, dimensions): Root, variables: Vec<Stored>) -> Result<Assembly> {
    let variables = variables.into_iter().map(Stored::variable).collect::<Result<_>>()?;
    Ok(Assembly { attributes: attributes(given)?, dimensions, variables })
}
