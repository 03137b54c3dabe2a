//! The random names of files and nodes, and their spelling in Crockford's base 32.

use std::fmt;
use std::str::FromStr;

use hdfref_core::{Error, ErrorKind, Result};
use serde::{Deserialize, Serialize};

const DIGITS: &[u8; 32] = b"0123456789ABCDEFGHJKMNPQRSTVWXYZ";

/// `N` bytes, at most 15.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Id<const N: usize>(pub(crate) [u8; N]);

/// The name of a snapshot, a manifest or a file of chunks.
pub(crate) type ObjectId = Id<12>;
/// What a group or an array is known by for as long as it exists.
pub(crate) type NodeId = Id<8>;

/// The empty snapshot that every history starts with.
pub(crate) const FIRST_SNAPSHOT: ObjectId =
    Id([0x0b, 0x1c, 0xc8, 0xd6, 0x78, 0x75, 0x80, 0xf0, 0xe3, 0x3a, 0x65, 0x34]);

impl<const N: usize> Id<N> {
    const LENGTH: usize = (N * 8).div_ceil(5);
    /// The zero bits that fill up the last digit.
    const PADDING: usize = Self::LENGTH * 5 - N * 8;

    pub(crate) fn random() -> Result<Self> {
        let mut bytes = [0; N];
        getrandom::fill(&mut bytes).map(|()| Self(bytes)).map_err(|error| {
            Error::new(ErrorKind::Io, format!("the system gives no random numbers: {error}"))
        })
    }
}

impl<const N: usize> fmt::Display for Id<N> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = self.0.iter().fold(0u128, |bits, byte| bits << 8 | u128::from(*byte));
        let digit = |place: usize| {
            let value = (bits << Self::PADDING >> place.saturating_mul(5)) & 31;
            DIGITS.get(usize::try_from(value).ok()?).map(|digit| char::from(*digit))
        };
        out.write_str(&(0..Self::LENGTH).rev().filter_map(digit).collect::<String>())
    }
}

impl<const N: usize> FromStr for Id<N> {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let value = |digit: u8| DIGITS.iter().position(|it| *it == digit.to_ascii_uppercase());
            let bits =
                text.bytes().try_fold(0u128, |bits, it| Some(bits << 5 | value(it)? as u128))?;
            let bytes = (bits >> Self::PADDING).to_be_bytes();
            bytes.last_chunk().copied().filter(|_| text.len() == Self::LENGTH)
        };
        let cause = || format!("{text:?} is no id, which has {} letters and digits", Self::LENGTH);
        parse().map(Self).ok_or_else(|| Error::invalid(cause()))
    }
}

impl<const N: usize> From<Id<N>> for String {
    fn from(id: Id<N>) -> Self {
        id.to_string()
    }
}

impl<const N: usize> TryFrom<String> for Id<N> {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_spelled_as_in_the_specification() {
        assert_eq!(FIRST_SNAPSHOT.to_string(), "1CECHNKREP0F1RSTCMT0");
        assert_eq!("1cechnkrep0f1rstcmt0".parse::<ObjectId>().unwrap(), FIRST_SNAPSHOT);
        assert_eq!(Id([0xff; 8]).to_string(), "ZZZZZZZZZZZZY");
        for wrong in ["", "1CECHNKREP0F1RSTCMT", "1CECHNKREP0F1RSTCMTU", "../../../../../../.."] {
            assert!(wrong.parse::<ObjectId>().is_err());
        }
    }
}
