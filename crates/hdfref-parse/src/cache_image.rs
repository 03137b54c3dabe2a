//! The metadata cache image: copies of structures that are newer than their own addresses.

use alloc::vec::Vec;

use hdfref_core::{Locate, Result};

use crate::address::{Address, Span};
use crate::input::Input;
use crate::message::Message;
use crate::reader::Reader;

const NAME: &str = "metadata cache image";

/// Each cached structure's address and where its copy lies, in the order of the addresses.
#[derive(Clone, Debug, Default)]
pub(crate) struct CacheImage(Vec<(Address, Span)>);

impl CacheImage {
    pub(crate) async fn read(reader: &Reader<'_>, message: &Message<'_>) -> Result<Self> {
        let span = message.parse(reader, |input| {
            input.version(0..=0)?;
            let address = input.optional_address()?;
            let length = input.length()?;
            Ok(address.map(|address| address.span(length)))
        })?;
        let Some(span) = span else {
            return Ok(Self::default());
        };
        let bytes = reader.fetch(span).await;
        bytes
            .and_then(|bytes| Self::parse(&mut reader.input(&bytes), span.address))
            .in_structure(NAME, span.address.0)
    }

    fn parse(input: &mut Input<'_>, image: Address) -> Result<Self> {
        input.signature(b"MDCI")?;
        input.version(0..=0)?;
        input.skip(input.widths().size(1, 0, 1))?;
        let count = input.u32()?;
        let mut entries = input.list(count, |input| {
            input.skip(8)?;
            let parents = input.u16()?;
            input.skip(4)?;
            let (address, length) = (input.address()?, input.length()?);
            input.skip(input.widths().size(0, parents.into(), 0))?;
            let copy = image.plus(input.position() as u64).span(length);
            input.skip(length).map(|()| (address, copy))
        })?;
        input.checksum()?;
        entries.sort_unstable_by_key(|(address, _)| *address);
        Ok(Self(entries))
    }

    /// The copy of the bytes from `address` to the end of the structure that holds it.
    #[inline]
    pub(crate) fn find(&self, address: Address) -> Option<Span> {
        let after = self.0.partition_point(|(start, _)| *start <= address);
        let (start, copy) = self.0.get(after.checked_sub(1)?)?;
        let skipped = address.0.checked_sub(start.0)?;
        let length = copy.length.checked_sub(skipped).filter(|length| *length > 0)?;
        Some(copy.address.plus(skipped).span(length))
    }
}
