//! The local heap, which holds the names of an old-style group.
//!
//! HDF5 format specification, III.D.

use alloc::vec::Vec;

use hdfref_core::{Bytes, Error, Locate, Result};

use crate::address::{Address, Extent};
use crate::field::{address, length, signature, unused, version};
use crate::input::Input;
use crate::reader::Reader;

const NAME: &str = "local heap";

/// Where a local heap's strings lie.
#[derive(Clone, Copy)]
pub(crate) struct LocalHeap(Extent);

/// All of a local heap's strings.
pub(crate) struct Strings<'a>(Address, Bytes<'a>);

impl LocalHeap {
    pub(crate) async fn read(reader: &Reader<'_>, address: Address) -> Result<Self> {
        let bytes = reader.fetch(address.span(reader.widths().size(8, 1, 2))).await;
        bytes.and_then(|bytes| Self::parse(&mut reader.input(&bytes))).in_structure(NAME, address.0)
    }

    fn parse(input: &mut Input<'_>) -> Result<Self> {
        let widths = input.widths();
        let (_, _, _, size, _, data) = input.parse((
            signature(b"HEAP"),
            version(0..=0),
            unused(3),
            length(widths),               // size of the data
            unused(widths.length.into()), // head of the free list
            address(widths),              // the data
        ))?;
        Ok(Self(data.span(size)))
    }

    pub(crate) async fn load<'a>(self, reader: &Reader<'a>) -> Result<Strings<'a>> {
        let address = self.0.address;
        Ok(Strings(address, reader.fetch(self.0).await.in_structure(NAME, address.0)?))
    }

    /// Up to `most` bytes at each of `offsets`: enough to compare names without loading the heap.
    pub(crate) async fn peek<'a>(
        self,
        reader: &Reader<'a>,
        offsets: &[u64],
        most: u64,
    ) -> Result<Vec<Bytes<'a>>> {
        let Extent { address, length } = self.0;
        let span =
            |offset: &u64| address.plus(*offset).span(most.min(length.saturating_sub(*offset)));
        let spans: Vec<Extent> = offsets.iter().map(span).collect();
        let (mut queue, mut found) = (reader.queue(&spans, |span| *span), Vec::new());
        while let Some((_, bytes)) = queue.next().await {
            found.push(bytes.in_structure(NAME, address.0)?);
        }
        Ok(found)
    }
}

impl Strings<'_> {
    /// The string at `offset`. It counts as work, since many entries may name one long string.
    pub(crate) fn string(&self, reader: &Reader<'_>, offset: u64) -> Result<&[u8]> {
        let mut input = reader.input(&self.1);
        let text = input.skip(offset).and_then(|()| input.c_string());
        let outside = |_| Error::corrupt("a name lies outside it").in_structure(NAME, self.0.0);
        let text = text.map_err(outside)?;
        reader.charge(text.len() as u64).map(|()| text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::whole;

    #[test]
    fn the_header_says_where_the_strings_lie() {
        let heap = whole(b"HEAP\0\0\0\0\x58\0\xff\xff\x20\0", LocalHeap::parse);
        assert_eq!(heap.0, Address(1032).span(88));
    }
}
