//! The pieces that hold an HDF5 dataset, for each layout.

use std::sync::Arc;

use hdfref_core::{Limits, Result};
use hdfref_model::{Array, DataType, Elements, Encoding, Manifest, Piece, Place, Span, Values};
use hdfref_parse::internal::{Address, DataLayout, DatasetHeader, ObjectHeader};

use crate::conversion::{Conversion, Hdf5Converter, codec_filters};
use crate::file::Context;
use crate::virtual_dataset::{self, Nesting};
use crate::{columns, external};

/// Fill values count this much less than structure. Real files have elements of over 128 MiB.
const FILL_DISCOUNT: u64 = 4;

/// An HDF5 dataset as its file describes it.
#[derive(Clone, Debug)]
pub(crate) struct Stored {
    pub(crate) address: Address,
    pub(crate) header: DatasetHeader,
    /// `[0]` for an empty dataspace. A virtual dataset's sources may have outgrown its header.
    pub(crate) shape: Vec<u64>,
}

impl Stored {
    pub(crate) async fn read<'a>(
        context: &Context<'a>,
        object: &ObjectHeader<'a>,
        nesting: &Nesting<'_>,
    ) -> Result<Self> {
        let header = DatasetHeader::read(&context.reader, object).await?;
        let shape = if header.dataspace.null { vec![0] } else { header.dataspace.shape.clone() };
        let mut stored = Self { address: object.address, header, shape };
        if matches!(stored.header.layout, DataLayout::Virtual(_))
            && stored.is_unlimited().any(|it| it)
        {
            stored.shape = virtual_dataset::shape(context, &stored, nesting).await?;
        }
        Ok(stored)
    }

    /// For each axis, whether it may grow without limit.
    pub(crate) fn is_unlimited(&self) -> impl Iterator<Item = bool> {
        self.header.dataspace.max_shape().map(|most| most.is_none())
    }

    pub(crate) fn plan(&self, context: &Context<'_>) -> Result<(DataType, Conversion)> {
        let (dtype, conversion) = Conversion::plan(&self.header.datatype)?;
        check_in_memory("the size of one element", dtype.size() as u64, context.job.limits)?;
        Ok((dtype, conversion))
    }

    /// Its array, with no names. Given a `selection`, that holds only the chunks this touches.
    pub(crate) async fn array(
        &self,
        context: &Context<'_>,
        path: &str,
        selection: Option<&[Span]>,
        nesting: &Nesting<'_>,
    ) -> Result<Array> {
        let encoding = self.encoding(context, path).await?;
        let (dtype, shape) = (encoding.dtype.clone(), self.shape.clone());
        let file = || Place::File(Arc::clone(&context.file.shared.source));
        let one = |encoding, chunks| vec![Piece::new(shape.clone(), Arc::new(encoding), chunks)];
        let pieces = match &self.header.layout {
            _ if shape.contains(&0) => one(encoding, Manifest::default()),
            _ if !self.header.external.is_empty() => {
                Box::pin(external::pieces(context, self, path, encoding, nesting.holes())).await?
            }
            DataLayout::Compact(data) => one(
                encoding,
                Manifest::single(Place::Memory(Arc::new(data.clone())), 0, self.header.size()?),
            ),
            DataLayout::Contiguous { address: None, .. } => one(encoding, Manifest::default()),
            DataLayout::Contiguous { address: Some(address), .. } => {
                one(encoding, Manifest::single(file(), address.0, self.header.size()?))
            }
            DataLayout::Chunked(_) => {
                one(encoding, columns::list(context, self, &file(), selection).await?)
            }
            DataLayout::Virtual(_) => {
                virtual_dataset::pieces(context, self, path, encoding.fill, selection, nesting)
                    .await?
            }
        };
        let (name, dimensions, attributes) = Default::default();
        Ok(Array { name, dimensions, shape, dtype, type_name: None, attributes, pieces })
    }

    pub(crate) async fn encoding(&self, context: &Context<'_>, path: &str) -> Result<Encoding> {
        let (dtype, conversion) = self.plan(context)?;
        let (shared, reader) = (&context.file.shared, &context.reader);
        // A header of a few bytes can ask for a fill value of any size.
        reader.budget.discounted(FILL_DISCOUNT).charge(dtype.size() as u64)?;
        // Where the fill value is never written, libhdf5 leaves the reader's zeros as they are.
        let fill = match self.header.fill.value.as_ref().filter(|_| !self.header.fill.never_written)
        {
            Some(stored) if conversion.is_plain() => {
                Values::new(dtype.clone(), Vec::new(), stored.clone())
            }
            Some(stored) => {
                Box::pin(shared.convert(reader, &conversion, &dtype, Vec::new(), stored)).await?
            }
            None => Values::zeroed(dtype.clone(), Vec::new())?,
        };
        let mut encoding = match &self.header.layout {
            DataLayout::Chunked(chunks) if !self.header.dataspace.null => Encoding {
                filters: codec_filters(&self.header.filters),
                ..Encoding::plain(fill, &chunks.shape)
            },
            _ => Encoding::plain(fill, &self.shape),
        };
        if !conversion.is_plain() {
            if conversion.rounds() {
                context.note_rounding(path);
            }
            if conversion.has_references() {
                Box::pin(shared.load_paths(reader)).await?;
            }
            encoding.elements =
                Elements::Converted(Arc::new(Hdf5Converter::new(conversion, dtype, shared)));
        }
        Ok(encoding)
    }
}

/// Refuses to hold `size` bytes of `what` in memory at once if a chunk could not be as large.
pub(crate) fn check_in_memory(what: &str, size: u64, limits: &Limits) -> Result<()> {
    Limits::check(what, size, limits.max_chunk_size, "max_chunk_size")
}
