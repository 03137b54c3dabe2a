//! The fill value messages, old and new.

use alloc::vec::Vec;

use hdfref_core::Result;

use crate::input::Input;

const WRITE_NEVER: u8 = 1;
const HAS_VALUE: u8 = 0x20;

/// What elements hold before they are written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct FillValue {
    /// One element as the dataset stores it, where the writer chose one. Otherwise all bytes are zero.
    pub value: Option<Vec<u8>>,
    /// Whether new storage is left as it is found, without the value.
    pub never_written: bool,
}

impl FillValue {
    pub(crate) fn parse(input: &mut Input<'_>) -> Result<Self> {
        let (write_time, has_value) = if input.version(1..=3)? < 3 {
            input.skip(1)?;
            (input.u8()?, input.u8()? != 0)
        } else {
            let flags = input.u8()?;
            (flags >> 2 & 3, flags & HAS_VALUE != 0)
        };
        let value = if has_value { Self::parse_old(input)?.value } else { None };
        Ok(Self { value, never_written: write_time == WRITE_NEVER })
    }

    pub(crate) fn parse_old(input: &mut Input<'_>) -> Result<Self> {
        // The size is signed, and negative where the value is undefined.
        let size = input.u32()?.cast_signed();
        let value = if size > 0 { Some(input.take(size)?.to_vec()) } else { None };
        Ok(Self { value, never_written: false })
    }
}
