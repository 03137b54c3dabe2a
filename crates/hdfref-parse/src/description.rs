//! What a dataset is, for users of this crate alone.

use core::ops::Range;

use crate::dataset::DatasetHeader;
use crate::message::{DataLayout, Datatype};

/// A dataset's shape, type and storage.
#[derive(Clone, Debug)]
pub struct Description(pub(crate) DatasetHeader);

impl Description {
    /// The length of each axis: none for a scalar. A null dataspace has no shape at all.
    pub fn shape(&self) -> Option<&[u64]> {
        (!self.0.dataspace.null).then_some(&self.0.dataspace.shape)
    }

    /// How far each axis may grow. `None` is without limit.
    pub fn max_shape(&self) -> impl Iterator<Item = Option<u64>> {
        self.0.dataspace.max_shape()
    }

    /// The type of its elements, as they are stored.
    pub fn datatype(&self) -> &Datatype {
        &self.0.datatype
    }

    /// The stored bytes of an element that was never written, unless they are all zero by default.
    pub fn fill_value(&self) -> Option<&[u8]> {
        self.0.fill.value.as_deref()
    }

    /// The shape of each chunk, if it is chunked.
    pub fn chunk_shape(&self) -> Option<&[u64]> {
        match &self.0.layout {
            DataLayout::Chunked(chunks) => Some(&chunks.shape),
            _ => None,
        }
    }

    /// The id and parameters of each filter that its chunks went through, in the order of writing.
    pub fn filters(&self) -> impl Iterator<Item = (u16, &[u32])> {
        self.0.filters.iter().map(|filter| (filter.id, &filter.parameters[..]))
    }

    /// The bytes of the file that hold all its elements, if it is contiguous and was written.
    pub fn contiguous_bytes(&self) -> Option<Range<u64>> {
        match self.0.layout {
            DataLayout::Contiguous { address: Some(start), .. } if self.0.external.is_empty() => {
                Some(start.0..start.plus(self.0.size().ok()?).0)
            }
            _ => None,
        }
    }
}
