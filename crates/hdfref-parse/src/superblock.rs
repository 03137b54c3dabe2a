//! The superblock, versions 0 to 3.
//!
//! HDF5 format specification, II.A.

use hdfref_core::Result;
use nom::combinator::cond;
use nom::sequence::terminated;

use crate::address::{Address, Widths};
use crate::cache_image::CacheImage;
use crate::field::{
    address, checked, le_u8, le_u16, length, number, optional_address, optional_number, unknown,
    unused, version,
};
use crate::input::Input;
use crate::shared_table::SharedHeaps;

pub(crate) const SIGNATURE: &[u8; 8] = b"\x89HDF\r\n\x1a\n";
const OPEN_FOR_SWMR: u8 = 0x04;

/// The parameters of an HDF5 file.
#[derive(Clone, Debug)]
pub struct Superblock {
    /// The superblock's version.
    pub version: u8,
    /// How addresses and lengths are written.
    pub widths: Widths,
    /// The root group's header.
    pub root: Address,
    pub(crate) ranks: TreeRanks,
    pub(crate) cache_image: CacheImage,
    pub(crate) shared_heaps: SharedHeaps,
}

/// Half the most children that each kind of version 1 B-tree node has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TreeRanks {
    pub(crate) symbols: u16,
    pub(crate) groups: u16,
    pub(crate) chunks: u16,
}

/// The fields that only opening needs.
pub(crate) struct Opening {
    /// The file's length, unless a writer may not have reached it yet.
    pub(crate) length: Option<u64>,
    pub(crate) driver_info: Option<Address>,
    pub(crate) extension: Option<Address>,
}

impl Superblock {
    /// Parses the superblock that lies at `start`.
    pub(crate) fn parse(bytes: &[u8], start: Address) -> Result<(Self, Opening)> {
        let mut input = Input::new(bytes, Widths::USUAL);
        let (_, version) = input.parse((unused(SIGNATURE.len() as u64), version(0..=3)))?;
        let early = version < 2;
        let (_, offset, length_width, flags, group_ranks, chunk_rank) = input.parse((
            cond(early, unused(4)),                   // versions of other structures
            checked(le_u8, width),                    // size of offsets
            checked(le_u8, width),                    // size of lengths
            le_u8,                                    // consistency flags
            cond(early, (le_u16, le_u16, unused(4))), // K of a group's leaves and nodes
            cond(version == 1, (le_u16, unused(2))),  // K of a chunk index's nodes
        ))?;
        let widths = Widths { offset, length: length_width, base: start.0 };
        let (stated_base, extension, end, driver_info, root) = input.parse((
            number(offset),                                                    // base address
            optional_address(widths), // extension, or an early file's free space
            optional_number(offset),  // end of file
            cond(early, terminated(optional_address(widths), length(widths))), // driver
            address(widths),          // the root group's header
        ))?;
        if version >= 2 {
            input.checksum()?;
        }
        let (symbols, groups, ()) = group_ranks.unwrap_or((4, 16, ()));
        let ranks = TreeRanks { symbols, groups, chunks: chunk_rank.map_or(32, |(rank, ())| rank) };
        // A file can be given a user block afterwards, which leaves its stated base behind.
        let length = end.map(|end| start.plus(end.saturating_sub(stated_base)).0);
        let (cache_image, shared_heaps) = Default::default();
        let opening = Opening {
            length: length.filter(|_| version < 3 || flags & OPEN_FOR_SWMR == 0),
            driver_info: driver_info.flatten(),
            extension: extension.filter(|_| version >= 2),
        };
        Ok((Self { version, widths, root, ranks, cache_image, shared_heaps }, opening))
    }
}

fn width(stated: u8) -> Result<u8> {
    match stated {
        width @ (2 | 4 | 8 | 16 | 32) => Ok(width),
        other => Err(unknown("size of addresses or lengths", other)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{refusal, sealed, whole};

    #[test]
    fn addresses_count_from_the_superblock_behind_a_user_block() {
        let bytes = sealed(&[SIGNATURE, &[2, 2, 4, 0], &[0, 0, 0xff, 0xff, 200, 0, 24, 0]]);
        let (found, opening) = whole(&bytes, |it| Superblock::parse(it.rest(), Address(512)));
        assert_eq!(found.widths, Widths { offset: 2, length: 4, base: 512 });
        assert_eq!(
            (found.root, opening.length, opening.extension),
            (Address(536), Some(712), None)
        );
    }

    #[test]
    fn version_1_states_the_ranks_of_its_trees() {
        let ranks = [5, 0, 6, 0, 0, 0, 0, 0, 7, 0, 0, 0];
        let places = [0, 0, 0xff, 0xff, 200, 0, 0xff, 0xff, 0, 0, 96, 0];
        let bytes =
            |width| [&SIGNATURE[..], &[1, 0, 0, 0, 0, width, 2, 0], &ranks, &places].concat();
        let parse = |it: &mut Input<'_>| Superblock::parse(it.rest(), Address(0));
        let Superblock { ranks, root, .. } = whole(&bytes(2), parse).0;
        assert_eq!((ranks.symbols, ranks.groups, ranks.chunks, root), (5, 6, 7, Address(96)));
        assert!(refusal(&bytes(3), parse).contains("size of addresses"));
    }
}
