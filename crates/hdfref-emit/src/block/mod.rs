//! The `"hdfref"` block of a saved set: what Zarr's metadata loses.
//!
//! Sets outlive releases, so these types are the stored format. Add only optional fields.

mod file;
mod node;

use hdfref_core::{Error, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;

pub(crate) use self::file::FileRecord;
#[cfg(any(feature = "icechunk", feature = "parquet"))]
pub(crate) use self::file::Hex;
pub(crate) use self::node::{Node, TableRecord};

/// Version 1 has no fingerprints and no outlines, and in JSON is an object and not its text.
const VERSION: u64 = 2;

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Block {
    version: u64,
    /// The data files that the set was made from.
    pub(crate) inputs: Vec<FileRecord>,
    /// The other files that chunks lie in: sidecars, and external storage.
    pub(crate) others: Vec<FileRecord>,
    /// Groups and arrays, in order.
    pub(crate) nodes: Vec<Node>,
    /// How the set was made, in the front door's words.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) recipe: Option<Value>,
}

impl Block {
    pub(crate) fn new(
        inputs: Vec<FileRecord>,
        others: Vec<FileRecord>,
        nodes: Vec<Node>,
        recipe: Option<Value>,
    ) -> Self {
        Self { version: VERSION, inputs, others, nodes, recipe }
    }

    /// The block that is this object, or this text of one.
    pub(crate) fn parse(block: Value) -> Result<Self> {
        let malformed = |error| Error::corrupt(format!("malformed hdfref block: {error}"));
        let block = match block {
            Value::String(text) => serde_json::from_str(&text).map_err(malformed)?,
            object => object,
        };
        if !block
            .get("version")
            .and_then(Value::as_u64)
            .is_some_and(|it| (1..=VERSION).contains(&it))
        {
            let error = Error::unsupported("a newer hdfref wrote this reference set");
            return Err(error.with_remedy("upgrade hdfref"));
        }
        serde_json::from_value(block).map_err(malformed)
    }
}
