//! A number of bytes, as people write it.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// Bytes, given as a number or as text with a unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "Written")]
pub(crate) struct Size(pub(crate) u64);

const EXPECTED: &str = "expected a size, such as 4096, 500MB or 2GiB";

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a size, such as 4096, 500MB or 2GiB")]
enum Written {
    Whole(u64),
    Float(f64),
    Text(String),
}

impl TryFrom<Written> for Size {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        match written {
            Written::Whole(bytes) => Ok(Self(bytes)),
            Written::Float(bytes) => bytes.to_string().parse(),
            Written::Text(text) => text.parse(),
        }
    }
}

impl FromStr for Size {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse::<bytesize::ByteSize>().map(|size| Self(size.as_u64())).or(Err(EXPECTED))
    }
}
