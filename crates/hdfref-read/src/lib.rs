//! An open HDF5 or NetCDF file and its virtual dataset. Internal to hdfref, with no stable API.
//!
//! [`File`] gives [`Object`]s, and a [`Dataset`] gives the model's array, which the model reads.
//! These handles borrow nothing and hold no file open: each call takes a job. [`index`] describes a
//! whole file under NetCDF's conventions.

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

mod attribute;
mod chunks;
mod classic;
mod columns;
mod conversion;
mod dataset;
mod external;
mod file;
mod index;
mod object;
mod resolve;
mod storage;
mod virtual_dataset;

pub use attribute::{Attribute, dimension_names};
pub use chunks::{Chunk, ChunkBatch, ChunkStream};
pub use conversion::{Hdf5Converter, StoredConversion};
pub use dataset::{Dataset, Layout};
pub use file::{File, Format, OpenOptions};
pub use hdfref_parse::internal::{IndexKind, has_hdf5_signature, is_netcdf3, unknown_format};
pub use index::{IndexOptions, index};
pub use object::{Entry, Kind, Link, LinkKind, Object};

/// Objects that are worked on at once. Over a network, they share each round trip.
const WINDOW: usize = 2048;

/// A name or path for messages. Bytes that are not UTF-8 become `%XX`, so unlike names stay unlike.
pub fn text(name: &[u8]) -> String {
    if let Ok(text) = str::from_utf8(name) {
        return text.into();
    }
    let mut text = String::new();
    for part in name.utf8_chunks() {
        text.push_str(part.valid());
        text.extend(part.invalid().iter().map(|byte| format!("%{byte:02X}")));
    }
    text
}
