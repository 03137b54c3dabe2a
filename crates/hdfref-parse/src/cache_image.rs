//! The metadata cache image: copies of structures that are newer than their own addresses.
//!
//! The block that message type 0x18 of an HDF5 superblock extension points at. The format
//! specification has no section on it: libhdf5's `H5Cimage.c` defines it.

use alloc::vec::Vec;

use hdfref_core::Result;

use crate::address::{Address, Extent};
use crate::field::{le_u16, le_u32, length, optional_address, signature, span, unused, version};
use crate::input::Input;

pub(crate) const NAME: &str = "metadata cache image";

/// Each cached structure's address and where its copy lies, in the order of the addresses.
#[derive(Clone, Debug, Default)]
pub(crate) struct CacheImage(Vec<(Address, Extent)>);

impl CacheImage {
    /// Parses the message that says where the image lies.
    pub(crate) fn parse_place(input: &mut Input<'_>) -> Result<Option<Extent>> {
        let widths = input.widths();
        let (_, image, size) =
            input.parse((version(0..=0), optional_address(widths), length(widths)))?;
        Ok(image.map(|image| image.span(size)))
    }

    /// Parses the image that lies at `image`.
    pub(crate) fn parse(input: &mut Input<'_>, image: Address) -> Result<Self> {
        let widths = input.widths();
        let (.., count) = input.parse((
            signature(b"MDCI"),
            version(0..=0),
            unused(widths.size(1, 0, 1)), // flags and size
            le_u32,                       // entries
        ))?;
        let mut entries = input.list(count, |input| {
            let (_, parents, _, Extent { address, length }) = input.parse((
                unused(8),    // type, flags, ring, age and counts of children
                le_u16,       // parents
                unused(4),    // rank in the cache
                span(widths), // the structure's own place
            ))?;
            input.skip(widths.size(0, parents.into(), 0))?;
            let copy = image.plus(input.position() as u64).span(length);
            input.skip(length).map(|()| (address, copy))
        })?;
        input.checksum()?;
        entries.sort_unstable_by_key(|(address, _)| *address);
        Ok(Self(entries))
    }

    /// The copy of the bytes from `address` to the end of the structure that holds it.
    #[inline]
    pub(crate) fn find(&self, address: Address) -> Option<Extent> {
        let after = self.0.partition_point(|(start, _)| *start <= address);
        let (start, copy) = self.0.get(after.checked_sub(1)?)?;
        let skipped = address.0.checked_sub(start.0)?;
        let length = copy.length.checked_sub(skipped).filter(|length| *length > 0)?;
        Some(copy.address.plus(skipped).span(length))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{sealed, whole};

    #[test]
    fn an_address_within_a_cached_structure_finds_the_rest_of_its_copy() {
        let entry = [&[0; 8][..], &[1, 0], &[0; 4], &[50, 0, 3, 0], &[9, 9], b"abc"].concat();
        let bytes = sealed(&[b"MDCI\0\0\0\0", &[1, 0, 0, 0], &entry]);
        let image = whole(&bytes, |it| CacheImage::parse(it, Address(0)));
        assert_eq!(image.find(Address(1051)), Some(Address(33).span(2)));
        assert_eq!((image.find(Address(1049)), image.find(Address(1053))), (None, None));
    }
}
