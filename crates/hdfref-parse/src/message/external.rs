//! The external data files message.

use alloc::vec::Vec;

use hdfref_core::Result;

use super::Message;
use crate::heap::LocalHeap;
use crate::reader::Reader;

/// A run of another file that holds the next bytes of a contiguous dataset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExternalSegment {
    /// The other file's name.
    pub file: Vec<u8>,
    /// The run's first byte.
    pub offset: u64,
    /// The run's length. `None` is without limit.
    pub length: Option<u64>,
}

impl ExternalSegment {
    pub(crate) async fn read_all(reader: &Reader<'_>, message: &Message<'_>) -> Result<Vec<Self>> {
        let (heap, slots) = message.parse(reader, |input| {
            input.version(1..=1)?;
            input.skip(5)?;
            let (used, heap, width) = (input.u16()?, input.address()?, input.widths().length);
            let slots =
                input.list(used, |slot| Ok((slot.length()?, slot.length()?, slot.defined(width)?)));
            Ok((heap, slots?))
        })?;
        let names = LocalHeap::read(reader, heap).await?.load(reader).await?;
        let segment = |(name, offset, length)| {
            Ok(Self { file: names.string(reader, name)?.to_vec(), offset, length })
        };
        message.locate(slots.into_iter().map(segment).collect())
    }
}
