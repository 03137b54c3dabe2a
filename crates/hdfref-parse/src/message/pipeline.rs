//! The filter pipeline message.

use alloc::vec::Vec;

use hdfref_core::{Error, Result};

use crate::input::{Input, until_nul};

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
        let (padded, count) = (input.version(1..=2)? == 1, input.u8()?);
        if count > MOST_FILTERS {
            return Err(Error::corrupt("it has more than 32 filters"));
        }
        input.skip(if padded { 6 } else { 0 })?;
        input.list(count, |input| Self::parse(input, padded))
    }

    fn parse(input: &mut Input<'_>, padded: bool) -> Result<Self> {
        let id = input.u16()?;
        let name_length = if padded || id >= FIRST_NAMED { input.u16()? } else { 0 };
        let (flags, count) = (input.u16()?, input.u16()?);
        let name = until_nul(input.take(name_length)?).to_vec();
        let parameters = input.list(count, Input::u32)?;
        input.skip(if padded && count % 2 == 1 { 4 } else { 0 })?;
        Ok(Self { id, name, optional: flags & 1 != 0, parameters })
    }
}
