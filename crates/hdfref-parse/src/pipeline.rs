//! The filter pipeline message.
//!
//! HDF5 format specification, IV.A.2.l.

use alloc::vec::Vec;

use hdfref_core::{Error, Result};
use nom::Parser;
use nom::combinator::cond;

use crate::field::{le_u8, le_u16, until_nul, version};
use crate::input::Input;

/// A chunk's filter mask has this many bits.
const MOST_FILTERS: u8 = 32;
/// Filters below this id belong to the library, and version 2 stores no name for them.
const FIRST_NAMED: u16 = 256;

/// One step that data went through on its way to the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    /// Its registered number.
    pub id: u16,
    /// Its name, where the file gives one.
    pub name: Vec<u8>,
    /// Whether a writer may skip it for a chunk.
    pub optional: bool,
    /// Its parameters.
    pub parameters: Vec<u32>,
}

impl Filter {
    /// Parses a version 1 or 2 message into its filters, in the order of writing.
    pub fn parse_pipeline(input: &mut Input<'_>) -> Result<Vec<Self>> {
        let (padded, count) = input.parse((version(1..=2).map(|it| it == 1), le_u8))?;
        if count > MOST_FILTERS {
            return Err(Error::corrupt("it has more than 32 filters"));
        }
        input.skip(if padded { 6 } else { 0 })?;
        input.list(count, |input| Self::parse(input, padded))
    }

    fn parse(input: &mut Input<'_>, padded: bool) -> Result<Self> {
        let id = input.u16()?;
        let (name_length, flags, count) =
            input.parse((cond(padded || id >= FIRST_NAMED, le_u16), le_u16, le_u16))?;
        let name = until_nul(input.take(name_length.unwrap_or_default())?).to_vec();
        let parameters = input.u32s(count)?;
        input.skip(if padded && count % 2 == 1 { 4 } else { 0 })?;
        Ok(Self { id, name, optional: flags & 1 != 0, parameters })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{refusal, whole};

    #[test]
    fn version_2_drops_the_padding_and_the_librarys_names() {
        let first = b"\x01\x01\0\0\0\0\0\0\x01\0\x08\0\x01\0\x01\0deflate\0\x06\0\0\0\0\0\0\0";
        let deflate =
            Filter { id: 1, name: b"deflate".into(), optional: true, parameters: [6].into() };
        assert_eq!(whole(first, Filter::parse_pipeline), core::slice::from_ref(&deflate));
        let second = whole(&[2, 1, 1, 0, 1, 0, 1, 0, 6, 0, 0, 0], Filter::parse_pipeline);
        assert_eq!(second, [Filter { name: Vec::new(), ..deflate }]);
        assert!(refusal(&[2, 33], Filter::parse_pipeline).contains("32 filters"));
    }
}
