//! The argument `KEY=VALUE` of an option.

use std::str::FromStr;

use hdfref_core::{Error, Result};
use serde::{Deserialize, Serialize};

/// A key and its value. As data, the value may also be a number or a list, which commas join.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "(String, Words)")]
pub struct Pair(pub String, pub String);

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected text, a number or a list of them")]
enum Words {
    Text(String),
    Integer(i64),
    Float(f64),
    List(Vec<Words>),
}

impl Words {
    fn joined(self) -> String {
        match self {
            Self::Text(text) => text,
            Self::Integer(number) => number.to_string(),
            Self::Float(number) => format!("{number:?}"),
            Self::List(items) => Vec::from_iter(items.into_iter().map(Self::joined)).join(","),
        }
    }
}

impl From<(String, Words)> for Pair {
    fn from((key, value): (String, Words)) -> Self {
        Self(key, value.joined())
    }
}

impl FromStr for Pair {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let split = text.split_once('=').filter(|(key, _)| !key.is_empty());
        let (key, value) = split.ok_or_else(|| Error::invalid("expected a name, = and a value"))?;
        Ok(Self(key.into(), value.into()))
    }
}
