//! The two halves of `hdfref.to_netcdf`: encoding a chunk, and making a dataset of the parts.

use std::sync::Arc;

use hdfref::internal::model::{
    Array, Attribute, Attributes, Chunk, DataType, Dataset, Dimension, Encoding, Group,
    PageBuilder, Piece, Place, Source, Values, grid, numpy,
};
use hdfref::{Error, Result};
use hdfref_codec::{Encoder, Filter};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::model::Model;
use crate::run::exception;

/// Each filter's id and parameters, in the order of writing.
type Pipeline = Vec<(u16, Vec<u32>)>;

fn filters(pipeline: Pipeline) -> Vec<Filter> {
    pipeline.into_iter().map(|(id, params)| Filter::from_hdf5(id, params, "")).collect()
}

/// The stored form of the chunk `plain`.
#[pyfunction]
pub(crate) fn encode(py: Python<'_>, pipeline: Pipeline, plain: &[u8]) -> PyResult<Vec<u8>> {
    py.detach(|| Encoder::default().encode(&filters(pipeline), plain)).map_err(exception)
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
            Self::Text(text) => Ok(Values::text(&text)),
            Self::Strings(shape, items) => Ok(Values::strings(items).reshaped(shape)),
            Self::Fixed(name, shape, bytes) => {
                let unknown = || Error::unsupported(format!("NetCDF has no type for {name}"));
                let dtype = numpy::parse_type_string(&name).ok_or_else(unknown)?;
                Ok(Values::new(dtype, shape, bytes.to_vec()))
            }
        }
    }
}

fn attributes(given: Vec<(String, GivenValues)>) -> Result<Attributes> {
    given.into_iter().map(|(name, it)| Ok(Attribute { name, values: it.values()? })).collect()
}

/// One block of a variable, whose chunks lie end to end in a file.
#[derive(FromPyObject)]
struct Part {
    origin: Vec<u64>,
    shape: Vec<u64>,
    path: String,
    lengths: Vec<u64>,
}

impl Part {
    fn piece(self, encoding: &Arc<Encoding>) -> Result<Piece> {
        let size = Some(self.lengths.iter().sum());
        let place =
            Place::File(Arc::new(Source { location: self.path, size, ..Source::default() }));
        let (mut chunks, mut offset) = (PageBuilder::default(), 0);
        for (index, length) in (0..).zip(self.lengths) {
            chunks.push(Chunk { index, place: &place, offset, length, mask: 0 });
            offset += length;
        }
        Ok(Piece::new(self.shape, Arc::clone(encoding), chunks.finish()?.into()).at(self.origin))
    }
}

/// An `hdfref._storage.Stored`.
#[derive(FromPyObject)]
pub(crate) struct Stored {
    name: String,
    dimensions: Vec<String>,
    shape: Vec<u64>,
    attributes: Vec<(String, GivenValues)>,
    /// The name and the members of its type, if that is an enum.
    enumeration: Option<(String, Vec<(String, i128)>)>,
    /// Its fill value if it has chunks, and else all its values.
    values: GivenValues,
    chunk_shape: Option<Vec<u64>>,
    pipeline: Pipeline,
    parts: Vec<Part>,
}

impl Stored {
    fn array(self) -> Result<Array> {
        let (mut values, mut type_name) = (self.values.values()?, None);
        if let Some(((name, members), base)) = self.enumeration.zip(values.dtype.number()) {
            (values.dtype, type_name) = (DataType::Enum { base, members }, Some(name));
        }
        let dtype = values.dtype.clone();
        let pieces = match self.chunk_shape {
            None => vec![Piece::computed(values)],
            Some(chunk_shape) => {
                let plain = Encoding::plain(values, &chunk_shape);
                let encoding = Arc::new(Encoding { filters: filters(self.pipeline), ..plain });
                match grid::element_count(&self.shape)? {
                    0 => vec![Piece::new(self.shape.clone(), encoding, Default::default())],
                    _ => self
                        .parts
                        .into_iter()
                        .map(|it| it.piece(&encoding))
                        .collect::<Result<_>>()?,
                }
            }
        };
        let (name, dimensions, shape) = (self.name, self.dimensions, self.shape);
        let attributes = attributes(self.attributes)?;
        let array = Array { name, dimensions, shape, dtype, type_name, attributes, pieces };
        array.validate().map(|()| array)
    }
}

/// The root group's attributes and its dimensions: a name, a length and whether it may grow.
#[derive(FromPyObject)]
pub(crate) struct Root(Vec<(String, GivenValues)>, Vec<(String, u64, bool)>);

/// The dataset of one group that holds `variables`.
#[pyfunction]
pub(crate) fn assemble(root: Root, variables: Vec<Stored>) -> PyResult<Model> {
    let dimension = |(name, length, unlimited)| Dimension { name, length, unlimited };
    let array = |stored: Stored| {
        let name = stored.name.clone();
        stored.array().map_err(|error| exception(error.in_object(&name)))
    };
    let group = Group {
        path: "/".into(),
        attributes: attributes(root.0).map_err(exception)?,
        dimensions: root.1.into_iter().map(dimension).collect(),
        arrays: variables.into_iter().map(array).collect::<PyResult<_>>()?,
    };
    let dataset = Dataset { groups: vec![group], ..Dataset::default() };
    Ok(Model::new(String::new(), dataset.into()))
}
