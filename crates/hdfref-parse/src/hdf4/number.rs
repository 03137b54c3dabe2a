//! The types of numbers.
//!
//! HDF4 specification, "Tag Specifications": `DFTAG_NT`.

use alloc::format;
use alloc::vec::Vec;

use hdfref_core::{Error, Result};
use nom::number::complete::be_u8;

use crate::field::unknown;
use crate::input::Input;
use crate::netcdf3::Type;

const UNSIGNED_CHAR: u8 = 3;
/// Set in a Vdata's type where its bytes are in Intel's order, or in that of whoever wrote them.
const LITTLE_OR_NATIVE: u16 = 0x4000 | 0x1000;

/// How one number or character is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumberType {
    /// What it is.
    pub kind: Type,
    /// Whether its least significant byte comes first.
    pub is_little_endian: bool,
    code: u8,
}

impl NumberType {
    pub(super) const CHAR: Self = Self { kind: Type::Char, is_little_endian: false, code: 4 };

    /// The type with this `code`, as a Vdata gives it.
    pub(super) fn of(code: u16) -> Result<Self> {
        let [low, _] = code.to_le_bytes();
        let kind = match low {
            UNSIGNED_CHAR | 21 => Type::Unsigned(1),
            4 => Type::Char,
            5 => Type::Float(4),
            6 => Type::Float(8),
            20 => Type::Signed(1),
            22 => Type::Signed(2),
            23 => Type::Unsigned(2),
            24 => Type::Signed(4),
            25 => Type::Unsigned(4),
            26 => Type::Signed(8),
            27 => Type::Unsigned(8),
            other => return Err(unknown("number type", other)),
        };
        Ok(Self { kind, is_little_endian: code & LITTLE_OR_NATIVE != 0, code: low })
    }

    /// Parses a number type element.
    pub(super) fn parse(input: &mut Input<'_>) -> Result<Self> {
        let (_version, code, _bits, class) = input.parse((be_u8, be_u8, be_u8, be_u8))?;
        let number = Self::of(code.into())?;
        match class {
            0 | 1 => Ok(number),
            4 => Ok(Self { is_little_endian: true, ..number }),
            _ if number.kind.size() == 1 => Ok(number),
            _ => Err(Error::unsupported(format!(
                "its numbers are of class {class}, such as a VAX's or a Cray's"
            ))),
        }
    }

    /// Bytes of one element.
    pub fn size(self) -> u64 {
        self.kind.size().into()
    }

    /// The stored bytes that libhdf4 gives for unwritten data without a fill value. It knows only
    /// NetCDF's signed types, whose defaults the unsigned ones share.
    pub fn default_fill(self) -> Vec<u8> {
        const FLOAT: f32 = 9.969_21e36;
        let mut bytes: Vec<u8> = match self.kind {
            _ if self.kind == Type::Char || self.code == UNSIGNED_CHAR => [0].into(),
            Type::Float(4) => FLOAT.to_be_bytes().into(),
            Type::Float(_) => f64::from(FLOAT).to_be_bytes().into(),
            _ => match self.size() {
                1 => (-i8::MAX).to_be_bytes().into(),
                2 => (-i16::MAX).to_be_bytes().into(),
                4 => (-i32::MAX).to_be_bytes().into(),
                _ => (-i64::MAX).to_be_bytes().into(),
            },
        };
        if self.is_little_endian {
            bytes.reverse();
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{refusal, whole};

    #[test]
    fn the_class_gives_the_byte_order() {
        let little = whole(&[1, 23, 16, 4], NumberType::parse);
        assert_eq!((little.kind, little.default_fill()), (Type::Unsigned(2), [1, 0x80].into()));
        assert_eq!(NumberType::of(0x4000 | 23).unwrap(), little);
        assert!(!whole(&[1, 5, 32, 1], NumberType::parse).is_little_endian);
        assert!(refusal(&[1, 5, 32, 2], NumberType::parse).contains("VAX"));
    }
}
