//! Converts the inline strings of other writers to the one form that the model reads.

use hdfref_codec::{Decoder, Filter};
use hdfref_core::{Error, Limits, Result};
use hdfref_model::{Values, vlen_utf8};
use serde_json::Value;

use crate::zarr::attributes::parse_python_json;
use crate::zarr::parse::OtherStrings;

/// The unfiltered vlen-utf8 chunk that holds the strings of `stored`.
pub(super) fn convert(
    stored: &[u8],
    form: OtherStrings,
    filters: &[Filter],
    limits: &Limits,
) -> Result<Vec<u8>> {
    let limit = usize::try_from(limits.max_chunk_size).unwrap_or(usize::MAX);
    let bytes = Decoder::default().decode_unsized(filters, 0, stored, limit)?;
    let strings = match form {
        OtherStrings::Json => from_json(&parse_python_json(&bytes)?),
        OtherStrings::Utf32(width) => {
            bytes.chunks(width.saturating_mul(4).max(1)).map(from_utf32).collect()
        }
    };
    vlen_utf8::encode(&Values::strings(
        strings.ok_or_else(|| Error::corrupt("a chunk of strings is malformed"))?,
    ))
}

/// numcodecs writes the nested items, then the type and the shape.
fn from_json(chunk: &Value) -> Option<Vec<String>> {
    fn flatten(item: &Value, strings: &mut Vec<String>) -> Option<()> {
        match item {
            Value::Array(items) => return items.iter().try_for_each(|item| flatten(item, strings)),
            Value::Null => strings.push(String::new()),
            _ => strings.push(item.as_str()?.into()),
        }
        Some(())
    }
    let [items @ .., _dtype, _shape] = chunk.as_array()?.as_slice() else { return None };
    let mut strings = Vec::new();
    items.iter().try_for_each(|item| flatten(item, &mut strings)).map(|()| strings)
}

fn from_utf32(bytes: &[u8]) -> Option<String> {
    let text: Option<String> = bytes
        .as_chunks()
        .0
        .iter()
        .map(|point| char::from_u32(u32::from_le_bytes(*point)))
        .collect();
    text.map(|text| text.trim_end_matches('\0').into())
}
