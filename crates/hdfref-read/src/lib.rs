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
mod holes;
mod index;
mod named;
mod object;
mod path;
mod resolve;
mod storage;
mod virtual_dataset;

pub use attribute::{Attribute, dimension_names};
pub use chunks::{Chunk, ChunkBatch, ChunkStream};
pub use conversion::{Hdf5Converter, StoredConversion};
pub use dataset::{Dataset, Layout};
pub use file::{File, Format};
pub use hdfref_parse::internal::{IndexKind, has_hdf5_signature, is_netcdf3, unknown_format};
pub use holes::Holes;
pub use index::{Choice, IndexOptions, index, narrow, rooted_at};
pub use named::OpenOptions;
pub use object::{Entry, Kind, Link, LinkKind, Object};
pub use path::text;

/// Objects that are worked on at once. Over a network, they share each round trip.
const WINDOW: usize = 2048;
