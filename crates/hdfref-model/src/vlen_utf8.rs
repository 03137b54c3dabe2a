//! Zarr's chunks of strings: a count, then each string's length and bytes, as little-endian `u32`s.

use hdfref_core::{Error, Result};

use crate::{Values, grid};

/// The chunk that holds `values`, which must be valid UTF-8.
pub fn encode(values: &Values) -> Result<Vec<u8>> {
    let prefix = |length: usize| {
        u32::try_from(length)
            .map(u32::to_le_bytes)
            .map_err(|_| Error::unsupported("a string is over 4 GiB"))
    };
    let mut chunk = prefix(values.len())?.to_vec();
    for text in values.elements().filter_map(|element| element.text()) {
        if str::from_utf8(text).is_err() {
            return Err(Error::unsupported("a string is not UTF-8, and Zarr has no other"));
        }
        chunk.extend(prefix(text.len())?);
        chunk.extend(text);
    }
    Ok(chunk)
}

/// The strings of a chunk of `shape`.
pub fn decode(mut chunk: &[u8], shape: &[u64]) -> Result<Values> {
    let malformed = || Error::corrupt("a chunk of strings is malformed");
    let count = take_length(&mut chunk).ok_or_else(malformed)?;
    if count as u64 != grid::element_count(shape)? {
        return Err(malformed());
    }
    let next = |_| take_length(&mut chunk).and_then(|length| chunk.split_off(..length));
    let strings: Vec<&[u8]> = (0..count).map(next).collect::<Option<_>>().ok_or_else(malformed)?;
    Ok(Values::strings(strings).reshaped(shape.to_vec()))
}

fn take_length(bytes: &mut &[u8]) -> Option<usize> {
    usize::try_from(u32::from_le_bytes(*bytes.split_off(..4)?.first_chunk()?)).ok()
}
