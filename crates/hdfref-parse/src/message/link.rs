//! The link message: one name in a group.
//!
//! HDF5 format specification, IV.A.2.g.

use alloc::vec::Vec;

use hdfref_core::{Error, Result};
use nom::Parser;
use nom::combinator::cond;

use crate::address::Address;
use crate::field::{bytes, le_u8, le_u64, number, unknown, unused, version};
use crate::input::Input;

const HAS_CREATION_ORDER: u8 = 0x04;
const HAS_KIND: u8 = 0x08;
const HAS_CHARACTER_SET: u8 = 0x10;

/// A name in a group, and what it leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// The name, which need not be UTF-8.
    pub name: Vec<u8>,
    /// What it leads to.
    pub target: Target,
    /// Its place in the order of creation, if the group tracks that.
    pub creation_order: Option<u64>,
}

/// What a link leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    /// The object with this header.
    Hard(Address),
    /// A path in the same file.
    Soft(Vec<u8>),
    /// A path in another file.
    External {
        /// The other file's name.
        file: Vec<u8>,
        /// The path in it.
        path: Vec<u8>,
    },
    /// Something that only the program that defined this class of link can follow.
    User(u8),
}

impl Link {
    /// Parses a link message.
    pub fn parse(input: &mut Input<'_>) -> Result<Self> {
        let (_, flags) = input.parse((version(1..=1), le_u8))?;
        let (kind, creation_order, _, name) = input.parse((
            cond(flags & HAS_KIND != 0, le_u8).map(Option::unwrap_or_default),
            cond(flags & HAS_CREATION_ORDER != 0, le_u64),
            cond(flags & HAS_CHARACTER_SET != 0, unused(1)),
            number(1 << (flags & 3)).flat_map(bytes),
        ))?;
        Self::new(name, Target::parse(input, kind)?, creation_order)
    }

    pub(crate) fn new(name: &[u8], target: Target, creation_order: Option<u64>) -> Result<Self> {
        if name.is_empty() || name.contains(&b'/') {
            return Err(Error::corrupt("a link's name is empty or holds a slash"));
        }
        Ok(Self { name: name.to_vec(), target, creation_order })
    }
}

impl Target {
    fn parse(input: &mut Input<'_>, kind: u8) -> Result<Self> {
        if kind == 0 {
            return input.address().map(Self::Hard);
        }
        let length = input.u16()?;
        let mut value = Input::new(input.take(length)?, input.widths());
        match kind {
            1 => Ok(Self::Soft(value.rest().to_vec())),
            64 => {
                value.skip(1)?;
                Ok(Self::External {
                    file: value.c_string()?.to_vec(),
                    path: value.c_string()?.to_vec(),
                })
            }
            65.. => Ok(Self::User(kind)),
            _ => Err(unknown("kind", kind)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{refusal, whole};

    #[test]
    fn each_kind_has_its_target() {
        let target = |bytes| whole(bytes, Link::parse).target;
        assert_eq!(target(b"\x01\0\x01a\x09\0"), Target::Hard(Address(1009)));
        assert_eq!(target(b"\x01\x08\x01\x01a\x02\0/b"), Target::Soft(b"/b".into()));
        let external = Target::External { file: b"f".into(), path: b"p".into() };
        assert_eq!(target(b"\x01\x08\x40\x01a\x05\0\0f\0p\0"), external);
        assert!(refusal(b"\x01\0\x03a/b\x09\0", Link::parse).contains("slash"));
    }
}
