//! One NetCDF-4 file from chunks that many writers have each stored in a file of their own.

use std::path::Path;
use std::sync::Arc;

use hdfref_core::Result;
use hdfref_model::{
    self as model, Array, Attribute, Attributes, ChunkRef, DataTree, DataType, Encoding, Group,
    Manifest, PageBuilder, Piece, Place, Source, grid,
};

use super::options::PackOptions;
use super::set::ReferenceSet;
use super::summary::Summary;
use crate::client::Client;
use crate::file::{Filter, Values};

/// A dataset of one group, for [`Client::pack_parts`].
#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// Its attributes.
    pub attributes: Vec<(String, Values)>,
    /// The name and the length of each dimension, and whether it may grow.
    pub dimensions: Vec<(String, u64, bool)>,
    /// Its variables.
    pub variables: Vec<Variable>,
}

/// One variable of an [`Assembly`].
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// The dimension of each axis.
    pub dimensions: Vec<String>,
    /// Its attributes.
    pub attributes: Vec<(String, Values)>,
    /// The name and the members of its type, if that is an enum.
    pub enumeration: Option<(String, Vec<(String, i128)>)>,
    /// Its elements.
    pub content: Content,
}

/// Where the elements of a [`Variable`] are.
#[derive(Clone, Debug)]
pub enum Content {
    /// All of them are here.
    Values(Values),
    /// They lie in parts, which cover the shape exactly once.
    Parts {
        /// The length of each axis.
        shape: Vec<u64>,
        /// One element of its type, which pads the chunks at its edges.
        fill: Values,
        /// The shape of every chunk.
        chunk_shape: Vec<u64>,
        /// What the chunks went through. See [`ChunkEncoder`](crate::ChunkEncoder).
        filters: Vec<Filter>,
        /// The parts.
        parts: Vec<Part>,
    },
}

/// A box of a variable that starts where a chunk does. Its chunks lie end to end in a file, in C order.
#[derive(Clone, Debug)]
pub struct Part {
    /// The coordinates of its first element.
    pub origin: Vec<u64>,
    /// Its lengths.
    pub shape: Vec<u64>,
    /// The absolute path of that file.
    pub path: String,
    /// The stored bytes of each chunk.
    pub lengths: Vec<u64>,
}

impl Client<'_> {
    /// Writes `assembly` as one NetCDF-4 file, and removes each part as soon as it is copied. So the
    /// parts need little room beside the result, and most never reach the disk.
    ///
    /// # Errors
    /// If the parts do not cover a variable, or as [`ReferenceSet::pack`]. Some parts then stay.
    pub fn pack_parts(&self, assembly: Assembly, path: impl AsRef<Path>) -> Result<Summary> {
        let dimension = |(name, length, unlimited)| model::Dimension { name, length, unlimited };
        let root = Group {
            path: "/".into(),
            attributes: attributes(assembly.attributes),
            dimensions: assembly.dimensions.into_iter().map(dimension).collect(),
            arrays: assembly.variables.into_iter().map(Variable::array).collect::<Result<_>>()?,
        };
        let dataset = DataTree { groups: vec![root], ..DataTree::default() };
        let remove = |part: &Source| drop(std::fs::remove_file(&part.location));
        ReferenceSet::new(&self.environment, String::new(), dataset)
            .pack(path, &PackOptions::new().spending(remove))
    }
}

impl crate::file::DataType {
    /// What NetCDF leaves in an element of this type that was never written.
    ///
    /// # Errors
    /// If there is no memory for one element.
    pub fn netcdf_fill(&self) -> Result<Values> {
        let zero = model::Values::zeroed(self.plain.clone(), Vec::new())?;
        Array::new(String::new(), Vec::new(), Piece::computed(zero)).netcdf_fill().map(Values::new)
    }
}

fn attributes(given: Vec<(String, Values)>) -> Attributes {
    given.into_iter().map(|(name, values)| Attribute { name, values: values.plain }).collect()
}

impl Variable {
    fn array(self) -> Result<Array> {
        let Self { name, dimensions, enumeration, .. } = self;
        let (Content::Values(given) | Content::Parts { fill: given, .. }) = &self.content;
        let (dtype, type_name) = match enumeration.zip(given.plain.dtype.number()) {
            Some(((name, members), base)) => (DataType::Enum { base, members }, Some(name)),
            None => (given.plain.dtype.clone(), None),
        };
        let typed = |values: Values| model::Values { dtype: dtype.clone(), ..values.plain };
        let (shape, pieces) = match self.content {
            Content::Values(values) => {
                (values.shape().into(), Ok(vec![Piece::computed(typed(values))]))
            }
            Content::Parts { shape, fill, chunk_shape, filters, parts } => {
                let filters = filters.into_iter().map(|filter| filter.0).collect();
                let encoding =
                    Arc::new(Encoding { filters, ..Encoding::plain(typed(fill), &chunk_shape) });
                let pieces = match grid::element_count(&shape)? {
                    0 => Ok(vec![Piece::new(shape.clone(), encoding, Manifest::default())]),
                    _ => parts.into_iter().map(|part| part.piece(&encoding)).collect::<Result<_>>(),
                };
                (shape, pieces)
            }
        };
        let pieces = pieces.map_err(|error| error.in_object(&name))?;
        let attributes = attributes(self.attributes);
        let array = Array {
            name,
            dimensions: dimensions.into(),
            shape,
            dtype,
            type_name,
            attributes,
            pieces,
        };
        array.validate().map(|()| array)
    }
}

impl Part {
    fn piece(self, encoding: &Arc<Encoding>) -> Result<Piece> {
        let size = Some(self.lengths.iter().sum());
        let place =
            Place::File(Arc::new(Source { location: self.path, size, ..Source::default() }));
        let (mut chunks, mut offset) = (PageBuilder::default(), 0);
        for (index, length) in (0..).zip(self.lengths) {
            chunks.push(ChunkRef { index, place: &place, offset, length, mask: 0 });
            offset += length;
        }
        Ok(Piece::new(self.shape, Arc::clone(encoding), chunks.finish()?.into()).at(self.origin))
    }
}
