//! An HDF5 dataset's header, and the encoding of its elements.

use std::sync::Arc;

use hdfref_core::{Limits, Result};
use hdfref_model::{DataType, Elements, Encoding, Values};
use hdfref_parse::internal::{Address, DataLayout, DatasetHeader, ObjectHeader};

use crate::conversion::{Conversion, Hdf5Converter, codec_filters};
use crate::file::Context;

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
    /// With the shape that its header states.
    pub(crate) async fn as_stated<'a>(
        context: &Context<'a>,
        object: &ObjectHeader<'a>,
    ) -> Result<Self> {
        let header = DatasetHeader::read(&context.reader, object).await?;
        let shape = if header.dataspace.null { vec![0] } else { header.dataspace.shape.clone() };
        Ok(Self { address: object.address, header, shape })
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
