//! The table of the heaps in which a file keeps its shared messages.
//!
//! HDF5 format specification, III.I and IV.A.2.p.

use alloc::vec::Vec;

use hdfref_core::{Error, Result};
use nom::Parser;
use nom::multi::count;

use crate::address::{Address, Extent, table_size};
use crate::field::{
    address, checksummed, le_u8, le_u16, optional_address, signature, unused, version,
};
use crate::input::Input;

pub(crate) const NAME: &str = "shared message table";

/// The heaps of the table, each with a bit for every kind of message it holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedHeaps(Vec<(u16, Option<Address>)>);

impl SharedHeaps {
    /// Parses the message that says where the table lies, and how many heaps it has.
    pub(crate) fn parse_place(input: &mut Input<'_>) -> Result<(Extent, u8)> {
        let widths = input.widths();
        let (_, table, heaps) = input.parse((version(0..=0), address(widths), le_u8))?;
        Ok((table.span(table_size(8, heaps.into(), widths.size(14, 2, 0))), heaps))
    }

    pub(crate) fn parse(input: &mut Input<'_>, heaps: u8) -> Result<Self> {
        let widths = input.widths();
        let index = (
            unused(2),                     // version and type of index
            le_u16,                        // kinds of message
            unused(widths.size(10, 1, 0)), // thresholds, count and the index's address
            optional_address(widths),      // heap
        );
        let indexes = count(index.map(|(_, kinds, _, heap)| (kinds, heap)), heaps.into());
        input.parse(checksummed((signature(b"SMTB"), indexes))).map(|(_, heaps)| Self(heaps))
    }

    /// The heap of the messages whose type has this `code`.
    pub(crate) fn find(&self, code: u16) -> Result<Address> {
        let bit = 1u16.checked_shl(code.into()).unwrap_or_default();
        let heap = self.0.iter().find(|(kinds, _)| kinds & bit != 0).and_then(|(_, heap)| *heap);
        heap.ok_or_else(|| Error::corrupt("a message is shared, but the file has no table for it"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{sealed, whole};

    #[test]
    fn a_heap_serves_the_kinds_whose_bits_it_has() {
        let bytes = sealed(&[b"SMTB", &[0, 0, 0b1010, 0], &[0; 12], &[7, 0]]);
        let heaps = whole(&bytes, |it| SharedHeaps::parse(it, 1));
        assert_eq!(heaps.find(3).unwrap(), Address(1007));
        assert!(heaps.find(2).is_err() && heaps.find(200).is_err());
    }
}
