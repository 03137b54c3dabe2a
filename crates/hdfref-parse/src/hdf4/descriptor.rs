//! Data descriptors, each of which gives the place of the element with one tag and reference.
//!
//! HDF4 specification, "Basic Structure of HDF Files".

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::vec::Vec;

use hdfref_core::{Error, Limits, Locate, Result};
use nom::Parser;
use nom::number::complete::{be_u16, be_u32};

use super::read_ahead::ReadAhead;
use crate::address::{Address, Extent, check_length};
use crate::input::Input;

/// The bytes that an HDF4 file starts with.
pub const SIGNATURE: &[u8; 4] = b"\x0e\x03\x13\x01";
const BLOCK: &str = "descriptor block";
/// Set in the tag of an element that starts with a header, which says how it is really stored.
const SPECIAL: u16 = 0x4000;
/// Tags from here on belong to users, and have no such bit.
const FIRST_USER_TAG: u16 = 0x8000;
/// The offset and length of an element that was never written.
const UNWRITTEN: u32 = u32::MAX;

/// The kinds of element that are read.
pub(super) mod tag {
    pub(crate) const NULL: u16 = 1;
    pub(crate) const LINKED: u16 = 20;
    pub(crate) const COMPRESSED: u16 = 40;
    pub(crate) const FILE_LABEL: u16 = 100;
    pub(crate) const FILE_DESCRIPTION: u16 = 101;
    pub(crate) const LABEL: u16 = 104;
    pub(crate) const DESCRIPTION: u16 = 105;
    pub(crate) const NUMBER_TYPE: u16 = 106;
    pub(crate) const RASTER_8: u16 = 202;
    pub(crate) const RASTER_GROUP: u16 = 306;
    pub(crate) const FLOAT_GROUP: u16 = 700;
    pub(crate) const DIMENSIONS: u16 = 701;
    pub(crate) const DATA: u16 = 702;
    pub(crate) const SCALES: u16 = 703;
    pub(crate) const LABELS: u16 = 704;
    pub(crate) const UNITS: u16 = 705;
    pub(crate) const FORMATS: u16 = 706;
    pub(crate) const RANGE: u16 = 707;
    pub(crate) const COORDINATE_SYSTEM: u16 = 708;
    pub(crate) const DATA_GROUP: u16 = 720;
    pub(crate) const CALIBRATION: u16 = 731;
    pub(crate) const FILL_VALUE: u16 = 732;
    pub(crate) const VDATA: u16 = 1962;
    pub(crate) const RECORDS: u16 = 1963;
    pub(crate) const VGROUP: u16 = 1965;
}

/// A tag and a reference number, which together name an element.
pub(super) type Id = (u16, u16);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Descriptor {
    pub(super) id: Id,
    pub(super) is_special: bool,
    pub(super) span: Extent,
}

impl Descriptor {
    fn parse(input: &mut Input<'_>) -> Result<Self> {
        let (tag, reference, offset, length) = input.parse((be_u16, be_u16, be_u32, be_u32))?;
        let span = match offset == UNWRITTEN || length == UNWRITTEN || length == 0 {
            true => Address(0).span(0),
            false => Address(offset.into()).span(length.into()),
        };
        Ok(Self { id: (plain_tag(tag), reference), is_special: plain_tag(tag) != tag, span })
    }
}

/// `tag` without the mark of a special element.
pub(super) fn plain_tag(tag: u16) -> u16 {
    if tag < FIRST_USER_TAG { tag & !SPECIAL } else { tag }
}

/// All descriptors of a file, in the order of their ids.
#[derive(Clone, Debug, Default)]
pub struct Directory(Vec<Descriptor>);

impl Directory {
    /// Follows the chain of blocks, and checks that the file holds every element.
    pub(super) async fn read(
        supply: &mut ReadAhead<'_>,
        size: u64,
        limits: &Limits,
    ) -> Result<Self> {
        let (mut all, mut seen) = (Vec::new(), BTreeSet::new());
        let (mut block, mut described) = (SIGNATURE.len() as u64, 0u64);
        while block != 0 {
            let start = block;
            let read = async {
                let prefix = supply.fetch(start, 6).await?;
                let (count, next) =
                    Input::plain(&prefix).parse((be_u16.map(u64::from), be_u32.map(u64::from)))?;
                let length = count.saturating_mul(12);
                // Blocks do not overlap, so all of them fit in the file.
                described = described.saturating_add(length).saturating_add(6);
                let bytes = supply.fetch(start.saturating_add(6), length).await?;
                if !seen.insert(start) || described > size {
                    return Err(Error::corrupt("the chain of blocks runs into itself"));
                }
                let listed = Input::plain(&bytes).list(count, Descriptor::parse)?;
                all.extend(listed.into_iter().filter(|it| it.id.0 > tag::NULL));
                Ok(next)
            };
            block = read.await.in_structure(BLOCK, start)?;
            Limits::check(
                "the number of elements",
                all.len() as u64,
                limits.max_objects,
                "max_objects",
            )?;
        }
        let ends = all.iter().map(|it: &Descriptor| it.span.address.plus(it.span.length).0);
        check_length(ends.max().unwrap_or_default(), size)?;
        all.sort_by_key(|it| it.id);
        all.dedup_by_key(|it| it.id);
        Ok(Self(all))
    }

    pub(super) fn find(&self, id: Id) -> Option<Descriptor> {
        self.0.get(self.0.binary_search_by_key(&id, |it| it.id).ok()?).copied()
    }

    pub(super) fn require(&self, id @ (tag, reference): Id) -> Result<Descriptor> {
        let missing = || format!("the element with tag {tag} and reference {reference} is missing");
        self.find(id).ok_or_else(|| Error::corrupt(missing()))
    }

    /// The reference numbers of the elements with this `tag`, rising.
    pub(super) fn references(&self, tag: u16) -> Vec<u16> {
        let from_tag = self.0.iter().skip(self.0.partition_point(|it| it.id.0 < tag));
        from_tag.take_while(|it| it.id.0 == tag).map(|it| it.id.1).collect()
    }
}

#[cfg(test)]
mod tests {
    use alloc::string::ToString;
    use core::task::Poll;

    use hdfref_core::{Slice, poll_once};

    use super::*;

    fn read(next: u8, length: u8) -> Result<Directory> {
        let data = [0x42, 0xbe, 0, 7, 0, 0, 0, 34, 0, 0, 0, length];
        let unwritten = [0x02, 0xbe, 0, 3, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff];
        let bytes = [&SIGNATURE[..], &[0, 2, 0, 0, 0, next], &data, &unwritten, b"abc"].concat();
        let (slice, limits) = (Slice(&bytes), Limits::default());
        match poll_once(Directory::read(&mut ReadAhead::new(&slice), 37, &limits)) {
            Poll::Ready(directory) => directory,
            Poll::Pending => panic!("a slice never waits"),
        }
    }

    #[test]
    fn a_special_element_is_found_by_its_plain_tag() {
        let directory = read(0, 3).unwrap();
        let found = directory.find((tag::DATA, 7)).unwrap();
        assert_eq!((found.is_special, found.span), (true, Address(34).span(3)));
        assert_eq!(directory.find((tag::DATA, 3)).unwrap().span.length, 0);
        assert_eq!(directory.references(tag::DATA), [3, 7]);
    }

    #[test]
    fn a_circle_of_blocks_and_a_cut_element_are_refused() {
        assert!(read(4, 3).unwrap_err().to_string().contains("runs into itself"));
        assert!(read(0, 4).unwrap_err().to_string().contains("should have 38 bytes"));
    }
}
