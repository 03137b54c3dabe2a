//! The fill value messages, old and new.
//!
//! HDF5 format specification, IV.A.2.e and IV.A.2.f.

use alloc::vec::Vec;

use hdfref_core::Result;

use crate::field::{le_i32, le_u8, version};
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
        let (write_time, has_value) = if input.parse(version(1..=3))? < 3 {
            let (_allocation_time, write_time, defined) = input.parse((le_u8, le_u8, le_u8))?;
            (write_time, defined != 0)
        } else {
            let flags = input.u8()?;
            (flags >> 2 & 3, flags & HAS_VALUE != 0)
        };
        let value = if has_value { Self::parse_old(input)?.value } else { None };
        Ok(Self { value, never_written: write_time == WRITE_NEVER })
    }

    pub(crate) fn parse_old(input: &mut Input<'_>) -> Result<Self> {
        // The size is signed, and negative where the value is undefined.
        let size = input.parse(le_i32)?;
        let value = if size > 0 { Some(input.take(size)?.to_vec()) } else { None };
        Ok(Self { value, never_written: false })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::whole;

    #[test]
    fn each_version_gives_the_value_and_when_it_is_written() {
        let never = FillValue { value: Some([7, 8].into()), never_written: true };
        assert_eq!(whole(&[2, 1, 1, 1, 2, 0, 0, 0, 7, 8], FillValue::parse), never);
        assert_eq!(whole(&[3, 0x24, 2, 0, 0, 0, 7, 8], FillValue::parse), never);
        assert_eq!(whole(&[0xff; 4], FillValue::parse_old), FillValue::default());
    }
}
