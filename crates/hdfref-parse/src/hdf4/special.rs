//! The headers of special elements: linked blocks, external, compressed and chunked.
//!
//! HDF4 specification, "Extended Tags and Special Elements".

use alloc::boxed::Box;
use alloc::format;
use alloc::vec::Vec;

use hdfref_core::{Error, Limits, Result};
use nom::Parser;
use nom::multi::count;
use nom::number::complete::{be_u8, be_u16, be_u32};

use crate::address::{Extent, product};
use crate::field::{bytes, until_nul, unused};
use crate::input::Input;

const LINKED: u16 = 1;
const EXTERNAL: u16 = 2;
const COMPRESSED: u16 = 3;
const CHUNKED: u16 = 5;

/// How an element's bytes are stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Element {
    /// In one run of the file, which is empty if it was never written.
    Plain(Extent),
    /// In blocks that a chain of tables lists.
    Linked {
        /// Its bytes in all.
        length: u64,
        /// Bytes of each block but the first.
        block_length: u64,
        /// Blocks that each table has room for.
        table_length: u64,
        /// The first table's reference.
        table: u16,
    },
    /// In a run of another file.
    External {
        /// That file's name.
        file: Vec<u8>,
        /// The run.
        span: Extent,
    },
    /// In another element, coded.
    Compressed {
        /// Its bytes once they are decoded.
        length: u64,
        /// The other element's reference.
        stream: u16,
        /// How they are coded.
        coder: Coder,
    },
    /// In chunks, each an element of its own.
    Chunked(Box<Chunked>),
}

/// An array's chunks.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chunked {
    /// The shape of the array, by which its chunks are numbered.
    pub shape: Vec<u64>,
    /// The shape of each chunk, edge chunks included. No axis is zero.
    pub chunk_shape: Vec<u64>,
    /// Bytes of one element.
    pub element_size: u64,
    /// The stored bytes of an element of an unwritten chunk.
    pub fill: Vec<u8>,
    /// How each chunk is coded.
    pub coder: Coder,
    /// The reference of the Vdata that lists them.
    pub(super) table: u16,
}

/// A way to code an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coder {
    /// None.
    None,
    /// Runs of equal bytes.
    RunLength,
    /// Some of the bits of each number.
    Nbit {
        /// Whether the highest of them fills the bits above.
        extends_sign: bool,
        /// Whether the other bits are ones.
        fills_with_ones: bool,
        /// The highest bit that is kept.
        highest: u32,
        /// How many are kept.
        bits: u32,
    },
    /// Adaptive Huffman codes, with this many trees that take turns.
    SkippingHuffman(u32),
    /// A zlib stream, at this level.
    Deflate(u16),
    /// Adaptive entropy coding.
    Szip {
        /// The library's options.
        options: u32,
        /// Samples of a scanline.
        scanline: u32,
        /// Bits of a sample.
        bits: u8,
        /// Samples of a block.
        block: u8,
    },
}

impl Element {
    /// Parses the header of a special element.
    pub(super) fn parse(input: &mut Input<'_>, limits: &Limits) -> Result<Self> {
        let size = || be_u32.map(u64::from);
        match input.parse(be_u16)? {
            LINKED => {
                let (length, block_length, table_length, table) =
                    input.parse((size(), size(), size(), be_u16))?;
                Ok(Self::Linked { length, block_length, table_length, table })
            }
            EXTERNAL => {
                let (length, offset, name) =
                    input.parse((size(), size(), size().flat_map(bytes)))?;
                let span = crate::address::Address(offset).span(length);
                Ok(Self::External { file: until_nul(name).into(), span })
            }
            COMPRESSED => {
                let (_version, length, stream) = input.parse((be_u16, size(), be_u16))?;
                Ok(Self::Compressed { length, stream, coder: Coder::parse(input)? })
            }
            CHUNKED => Chunked::parse(input, limits).map(Box::new).map(Self::Chunked),
            other => Err(Error::unsupported(format!("it is a special element of kind {other}"))),
        }
    }

    /// Its bytes, once they are gathered and decoded.
    pub fn length(&self) -> u64 {
        match self {
            Self::Plain(span) | Self::External { span, .. } => span.length,
            Self::Linked { length, .. } | Self::Compressed { length, .. } => *length,
            Self::Chunked(it) => {
                product(&it.shape).unwrap_or(u64::MAX).saturating_mul(it.element_size)
            }
        }
    }
}

impl Chunked {
    fn parse(input: &mut Input<'_>, limits: &Limits) -> Result<Self> {
        let size = || be_u32.map(u64::from);
        let (_, flags, _, element_size, _, table, _, rank) = input.parse((
            unused(5), // the header's length and version
            be_u32,    // flags
            unused(8), // elements of the array and of a chunk
            size(),    // bytes of an element
            unused(2), // the table's tag
            be_u16,    // the table's reference
            unused(4),
            be_u32, // rank
        ))?;
        Limits::check("the rank", rank.into(), limits.max_rank, "max_rank")?;
        let axis = (unused(4), size(), size()).map(|(_, length, chunk)| (length, chunk));
        let (axes, fill) = input.parse((count(axis, rank as usize), size().flat_map(bytes)))?;
        let (shape, chunk_shape): (Vec<u64>, Vec<u64>) = axes.into_iter().unzip();
        if chunk_shape.contains(&0) {
            return Err(Error::corrupt("its chunks have no elements"));
        }
        let coder = match flags & 0xff == COMPRESSED.into() {
            true => input.skip(6).and_then(|()| Coder::parse(input))?,
            false => Coder::None,
        };
        Ok(Self { shape, chunk_shape, element_size, fill: fill.into(), coder, table })
    }
}

impl Coder {
    fn parse(input: &mut Input<'_>) -> Result<Self> {
        let flag = || be_u16.map(|flag| flag != 0);
        let (_model, code) = input.parse((be_u16, be_u16))?;
        Ok(match code {
            0 => Self::None,
            1 => Self::RunLength,
            2 => {
                let (_type, extends_sign, fills_with_ones, highest, bits) =
                    input.parse((be_u32, flag(), flag(), be_u32, be_u32))?;
                Self::Nbit { extends_sign, fills_with_ones, highest, bits }
            }
            3 => Self::SkippingHuffman(input.parse(be_u32)?),
            4 => Self::Deflate(input.parse(be_u16)?),
            5 => {
                let (_samples, scanline, options, bits, block) =
                    input.parse((be_u32, be_u32, be_u32, be_u8, be_u8))?;
                Self::Szip { options, scanline, bits, block }
            }
            _ => return Err(Error::unsupported(format!("it is compressed with coder {code}"))),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{refusal, whole};

    fn parse(input: &mut Input<'_>) -> Result<Element> {
        Element::parse(input, &Limits::default())
    }

    #[test]
    fn each_header_says_how_long_its_element_is() {
        let linked = whole(&[0, 1, 0, 0, 1, 0, 0, 0, 0, 64, 0, 0, 0, 16, 0, 9], parse);
        assert_eq!(
            linked,
            Element::Linked { length: 256, block_length: 64, table_length: 16, table: 9 }
        );
        let deflated = whole(&[0, 3, 0, 0, 0, 0, 0, 80, 0, 2, 0, 0, 0, 4, 0, 6], parse);
        assert_eq!(
            deflated,
            Element::Compressed { length: 80, stream: 2, coder: Coder::Deflate(6) }
        );
        assert_eq!(whole(b"\0\x02\0\0\0\x28\0\0\0\x04\0\0\0\x01f", parse).length(), 40);
    }

    #[test]
    fn chunks_have_a_shape_a_fill_value_and_a_coder() {
        let header = |chunk| {
            let start =
                [&[0, 5][..], &[0; 5], &[0, 0, 0, 3], &[0; 8], &[0, 0, 0, 2], &[7, 0xaa, 0, 4]];
            let axes = [0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 10, 0, 0, 0, chunk];
            [&start.concat()[..], &axes, &[0, 0, 0, 2, 1, 2], &[0, 3, 0, 0, 0, 4, 0, 0, 0, 1]]
                .concat()
        };
        let Element::Chunked(it) = whole(&header(4), parse) else { panic!("not chunked") };
        assert_eq!((it.chunk_shape, it.fill), ([4].into(), [1, 2].into()));
        assert_eq!((it.coder, it.table), (Coder::RunLength, 4));
        assert!(refusal(&header(0), parse).contains("no elements"));
    }
}
