//! The data layout message, versions 1 to 5.
//!
//! HDF5 format specification, IV.A.2.i.

use alloc::vec::Vec;

use hdfref_core::{Error, Result};
use nom::combinator::cond;

use crate::address::Address;
use crate::field::{le_u8, le_u32, length, optional_address, unknown, unused, version};
use crate::heap::HeapId;
use crate::input::Input;

const UNFILTERED_EDGES: u8 = 0x01;
const SINGLE_IS_FILTERED: u8 = 0x02;

/// How a dataset's elements are stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DataLayout {
    /// In the header itself.
    Compact(Vec<u8>),
    /// In one run of this file, or in external files.
    Contiguous {
        /// Where the run starts, once it is allocated.
        address: Option<Address>,
        /// Its size. Versions 1 and 2 do not say.
        size: Option<u64>,
    },
    /// In chunks of one shape.
    Chunked(ChunkedLayout),
    /// In other datasets, by the mappings in this heap object.
    Virtual(Option<HeapId>),
}

/// The chunks of a dataset.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChunkedLayout {
    /// The shape of each chunk. No axis is zero.
    pub shape: Vec<u64>,
    /// The structure that finds them.
    pub index: IndexKind,
    /// Where that structure starts, once a chunk is written.
    pub address: Option<Address>,
    /// Whether chunks that reach past the dataset's edge skip the filters.
    pub unfiltered_edges: bool,
    /// The stored size and filter mask of a single, filtered chunk.
    pub single: Option<(u64, u32)>,
}

/// The six structures that find chunks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum IndexKind {
    /// A version 1 B-tree.
    BTree1,
    /// None: there is one chunk.
    Single,
    /// None: all chunks lie in order.
    Implicit,
    /// A fixed array.
    FixedArray,
    /// An extensible array.
    ExtensibleArray,
    /// A version 2 B-tree.
    BTree2,
}

impl IndexKind {
    /// Its name in the specification.
    pub fn name(self) -> &'static str {
        match self {
            Self::BTree1 => "B-tree v1",
            Self::Single => "single chunk",
            Self::Implicit => "implicit",
            Self::FixedArray => "fixed array",
            Self::ExtensibleArray => "extensible array",
            Self::BTree2 => "B-tree v2",
        }
    }
}

impl DataLayout {
    /// Parses a message of any version.
    pub(crate) fn parse(input: &mut Input<'_>) -> Result<Self> {
        let (widths, version) = (input.widths(), input.parse(version(1..=5))?);
        if version < 3 {
            return Self::parse_early(input);
        }
        match input.u8()? {
            0 => input.u16().and_then(|size| Self::compact(input, size.into())),
            1 => {
                let (address, size) = input.parse((optional_address(widths), length(widths)))?;
                Ok(Self::Contiguous { address, size: Some(size) })
            }
            2 if version == 3 => {
                let (axes, address) = input.parse((le_u8, optional_address(widths)))?;
                ChunkedLayout::under_btree1(input, axes, address).map(Self::Chunked)
            }
            2 => ChunkedLayout::parse(input).map(Self::Chunked),
            3 if version > 3 => HeapId::parse(input).map(Self::Virtual),
            class => Err(unknown("class", class)),
        }
    }

    fn parse_early(input: &mut Input<'_>) -> Result<Self> {
        let (axes, class, _) = input.parse((le_u8, le_u8, unused(5)))?;
        match class {
            0 => {
                input.skip(usize::from(axes).saturating_mul(4))?;
                input.u32().and_then(|size| Self::compact(input, size))
            }
            1 => Ok(Self::Contiguous { address: input.optional_address()?, size: None }),
            2 => {
                let address = input.optional_address()?;
                ChunkedLayout::under_btree1(input, axes, address).map(Self::Chunked)
            }
            class => Err(unknown("class", class)),
        }
    }

    fn compact(input: &mut Input<'_>, size: u32) -> Result<Self> {
        Ok(Self::Compact(input.take(size)?.to_vec()))
    }
}

impl ChunkedLayout {
    fn under_btree1(input: &mut Input<'_>, axes: u8, address: Option<Address>) -> Result<Self> {
        let shape = chunk_shape(input, axes, 4)?;
        Ok(Self { shape, index: IndexKind::BTree1, address, unfiltered_edges: false, single: None })
    }

    fn parse(input: &mut Input<'_>) -> Result<Self> {
        let (flags, axes, width) = input.parse((le_u8, le_u8, le_u8))?;
        let shape = chunk_shape(input, axes, width)?;
        // The index's own header repeats the parameters that are skipped here.
        let (index, parameter_bytes) = match input.u8()? {
            1 => (IndexKind::Single, 0),
            2 => (IndexKind::Implicit, 0),
            3 => (IndexKind::FixedArray, 1),
            4 => (IndexKind::ExtensibleArray, 5),
            5 => (IndexKind::BTree2, 6),
            other => return Err(unknown("kind of chunk index", other)),
        };
        let filtered_single = index == IndexKind::Single && flags & SINGLE_IS_FILTERED != 0;
        let (_, single, address) = input.parse((
            unused(parameter_bytes),
            cond(filtered_single, (length(input.widths()), le_u32)),
            optional_address(input.widths()),
        ))?;
        let unfiltered_edges = flags & UNFILTERED_EDGES != 0;
        Ok(Self { shape, index, address, unfiltered_edges, single })
    }
}

/// The last of the stored `axes` is the element's size, which the datatype gives too.
fn chunk_shape(input: &mut Input<'_>, axes: u8, width: u8) -> Result<Vec<u64>> {
    let mut shape = input.list(axes, |input| input.uint(width))?;
    if shape.contains(&0) || shape.pop().is_none() {
        return Err(Error::corrupt("its chunks have no elements"));
    }
    Ok(shape)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{refusal, whole};

    fn chunked(bytes: &[u8]) -> ChunkedLayout {
        let DataLayout::Chunked(layout) = whole(bytes, DataLayout::parse) else {
            panic!("not chunked")
        };
        layout
    }

    #[test]
    fn a_chunk_loses_the_axis_of_its_elements_bytes() {
        let old = chunked(&[3, 2, 2, 8, 0, 10, 0, 0, 0, 4, 0, 0, 0]);
        assert_eq!(
            (old.shape, old.index, old.address),
            ([10].into(), IndexKind::BTree1, Some(Address(1008)))
        );
        let single = chunked(&[4, 2, 2, 2, 1, 10, 4, 1, 33, 0, 1, 0, 0, 0, 8, 0]);
        assert_eq!((single.index, single.single), (IndexKind::Single, Some((33, 1))));
        assert!(
            refusal(&[4, 2, 0, 2, 1, 0, 4, 2, 8, 0], DataLayout::parse).contains("no elements")
        );
    }

    #[test]
    fn unchunked_data_lie_in_the_message_or_in_one_run() {
        assert_eq!(
            whole(&[3, 0, 2, 0, 5, 6], DataLayout::parse),
            DataLayout::Compact([5, 6].into())
        );
        let unwritten = DataLayout::Contiguous { address: None, size: Some(40) };
        assert_eq!(whole(&[3, 1, 0xff, 0xff, 40, 0], DataLayout::parse), unwritten);
    }
}
