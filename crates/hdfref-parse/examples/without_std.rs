//! The parser in a crate that has no `std`, as on a device or in a kernel. It needs only `alloc`.

#![no_std]

extern crate alloc;

use alloc::string::String;
use alloc::vec::Vec;

use hdfref_parse::{Class, File, Result};

/// The path and shape of each dataset of 32-bit floats in the file in `bytes`.
pub fn single_floats(bytes: &[u8]) -> Result<Vec<(String, Vec<u64>)>> {
    let (file, mut found) = (File::open(bytes)?, Vec::new());
    for object in file.objects()? {
        let object = object?;
        if let Some(dataset) = file.describe(&object)?
            && let (Class::Float(_), 4) = (&dataset.datatype().class, dataset.datatype().size)
            && let Some(shape) = dataset.shape()
        {
            found.push((object.path().into(), shape.into()));
        }
    }
    Ok(found)
}

/// How many chunks the file in `bytes` stores, and their bytes.
pub fn count_chunks(bytes: &[u8]) -> Result<(u64, u64)> {
    let (file, mut count, mut stored) = (File::open(bytes)?, 0u64, 0u64);
    for object in file.objects()? {
        file.chunks(&object?, |chunk| {
            count += 1;
            stored = stored.saturating_add(chunk.length());
        })?;
    }
    Ok((count, stored))
}
