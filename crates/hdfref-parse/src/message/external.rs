//! The external data files message.
//!
//! HDF5 format specification, IV.A.2.h.

use alloc::vec::Vec;

use hdfref_core::Result;
use nom::multi::count;

use super::raw::Message;
use crate::address::Address;
use crate::field::{address, le_u16, length, optional_number, unused, version};
use crate::heap::LocalHeap;
use crate::input::Input;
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
        let (heap, slots) = message.parse(reader, parse)?;
        let names = LocalHeap::read(reader, heap).await?.load(reader).await?;
        let segment = |(name, offset, length)| {
            Ok(Self { file: names.string(reader, name)?.to_vec(), offset, length })
        };
        message.locate(slots.into_iter().map(segment).collect())
    }
}

/// The place of a file's name in the heap, and the offset and length of a run of that file.
type Slot = (u64, u64, Option<u64>);

fn parse(input: &mut Input<'_>) -> Result<(Address, Vec<Slot>)> {
    let widths = input.widths();
    let (_, _, used, heap) = input.parse((version(1..=1), unused(5), le_u16, address(widths)))?;
    let slot = (length(widths), length(widths), optional_number(widths.length));
    Ok((heap, input.parse(count(slot, used.into()))?))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::whole;

    #[test]
    fn the_last_run_may_be_without_limit() {
        let bytes = [1, 0, 0, 0, 4, 0, 2, 0, 9, 0, 8, 0, 0, 0, 50, 0, 16, 0, 7, 0, 0xff, 0xff];
        assert_eq!(whole(&bytes, parse), (Address(1009), [(8, 0, Some(50)), (16, 7, None)].into()));
    }
}
