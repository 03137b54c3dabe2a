//! The global heap, which holds variable-length data.
//!
//! HDF5 format specification, III.E.

use alloc::format;
use alloc::vec::Vec;
use core::ops::Range;

use hdfref_core::{Bytes, Error, Locate, Result};

use crate::address::Address;
use crate::field::{le_u32, optional_address, signature, unused, version};
use crate::input::Input;
use crate::reader::Reader;

const NAME: &str = "global heap";
/// The size of most collections, and the least of any.
const USUAL_SIZE: u64 = 4096;

/// One object of the global heap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HeapId {
    /// The collection that holds it.
    pub collection: Address,
    /// Its number there.
    pub index: u32,
}

impl HeapId {
    /// Parses an id. An address that is zero or undefined stands for no object.
    pub fn parse(input: &mut Input<'_>) -> Result<Option<Self>> {
        let (address, index) = input.parse((optional_address(input.widths()), le_u32))?;
        let collection = address.filter(|address| address.0 != input.widths().base);
        Ok(collection.map(|collection| Self { collection, index }))
    }
}

/// One collection of the global heap.
#[derive(Clone, Debug)]
pub struct Collection<'a> {
    address: Address,
    bytes: Bytes<'a>,
    /// Each object's number and bytes, in the order of the numbers.
    objects: Vec<(u16, Range<usize>)>,
}

impl<'a> Collection<'a> {
    /// Reads the collection at `address`.
    pub async fn read(reader: &Reader<'a>, address: Address) -> Result<Self> {
        Self::load(reader, address).await.in_structure(NAME, address.0)
    }

    async fn load(reader: &Reader<'a>, address: Address) -> Result<Self> {
        let mut bytes = reader.fetch(reader.clip(address.span(USUAL_SIZE))).await?;
        let size = parse_prefix(&mut reader.input(&bytes))?;
        if size != bytes.len() as u64 {
            bytes = reader.fetch(address.span(size)).await?;
        }
        let objects = parse_objects(&mut reader.input(&bytes))?;
        Ok(Self { address, bytes, objects })
    }

    /// The same collection, copied out of the file.
    pub fn into_owned(self) -> Collection<'static> {
        Collection {
            address: self.address,
            bytes: self.bytes.to_vec().into(),
            objects: self.objects,
        }
    }

    /// Its size in bytes.
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// The bytes of the object numbered `index`.
    pub fn object(&self, index: u32) -> Result<&[u8]> {
        let found = self.objects.binary_search_by_key(&index, |(number, _)| (*number).into()).ok();
        let bytes = found.and_then(|at| self.bytes.get(self.objects.get(at)?.1.clone()));
        bytes.ok_or_else(|| {
            Error::corrupt(format!("it has no object {index}")).in_structure(NAME, self.address.0)
        })
    }
}

/// A length that follows eight bytes of a prefix, which is padded to a multiple of eight.
fn padded_length(input: &mut Input<'_>) -> Result<u64> {
    let widths = input.widths();
    Input::new(input.take_padded(widths.length.into(), 8)?, widths).length()
}

fn parse_prefix(input: &mut Input<'_>) -> Result<u64> {
    input.parse((signature(b"GCOL"), version(1..=1), unused(3)))?;
    padded_length(input)
}

fn parse_objects(input: &mut Input<'_>) -> Result<Vec<(u16, Range<usize>)>> {
    parse_prefix(input)?;
    let prefix_size = input.position();
    let mut objects = Vec::new();
    // Object zero is the free space at the end.
    while input.rest().len() >= prefix_size
        && let number @ 1.. = input.u16()?
    {
        input.skip(6)?;
        let size = padded_length(input)?;
        let start = input.position();
        let object = input.take_padded(size, 8)?;
        objects.push((number, start..start.saturating_add(object.len())));
    }
    objects.sort_unstable_by_key(|(number, _)| *number);
    Ok(objects)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{input, refusal, whole};

    #[test]
    fn objects_are_padded_and_end_at_the_free_space() {
        let object = |number, size| [number, 0, 0, 0, 0, 0, 0, 0, size, 0, 0, 0, 0, 0, 0, 0];
        let prefix = b"GCOL\x01\0\0\0\0\x10\0\0\0\0\0\0";
        let bytes =
            [&prefix[..], &object(2, 3), b"abc.....", &object(1, 0), &object(0, 9)].concat();
        assert_eq!(parse_objects(&mut input(&bytes)).unwrap(), [(1, 56..56), (2, 32..35)]);
        assert!(
            refusal(&[*prefix, object(1, 200)].concat(), parse_objects).contains("ends before")
        );
    }

    #[test]
    fn an_address_of_zero_names_no_object() {
        assert_eq!(whole(&[0, 0, 1, 0, 0, 0], HeapId::parse), None);
        let id = HeapId { collection: Address(1008), index: 1 };
        assert_eq!(whole(&[8, 0, 1, 0, 0, 0], HeapId::parse), Some(id));
    }
}
