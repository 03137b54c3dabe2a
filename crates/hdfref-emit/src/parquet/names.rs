//! The names within a set's folder.

use hdfref_core::{Error, Result};
use hdfref_io::location;

/// The file that holds the Zarr documents.
pub const METADATA: &str = ".zmetadata";
/// Inline bytes that start with this are base64.
pub(super) const BASE64_PREFIX: &[u8] = b"base64:";

pub(super) fn table_name(array: &str, number: u64) -> String {
    format!("{array}/refs.{number}.parq")
}

/// Whether the file with this `name` within a set's folder is one of its tables.
pub fn is_table(name: &str) -> bool {
    let number = name.rsplit_once("/refs.").and_then(|(_, rest)| rest.strip_suffix(".parq"));
    number.is_some_and(|number| number.parse::<u64>().is_ok())
}

/// The location of the file `name` in `folder`.
pub(super) fn member(folder: &str, name: &str) -> Result<String> {
    if name.split(['/', '\\']).any(|part| matches!(part, "" | "." | "..")) {
        return Err(Error::corrupt(format!("the key {name:?} leads out of the set")));
    }
    location::resolve(&format!("{}/{METADATA}", folder.trim_end_matches('/')), name, false)
}
