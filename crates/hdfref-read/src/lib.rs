//! An open file of any format and its virtual dataset. Internal to hdfref, with no stable API.
//!
//! [`OpenFile`] gives [`Object`]s, and a [`Dataset`] gives the model's array, which the model reads.
//! These handles borrow nothing and hold no file open: each call takes a job. [`index`] describes a
//! whole file under NetCDF's conventions.

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

mod attribute;
mod catalog;
mod chunks;
mod classic;
mod columns;
mod conversion;
mod dataset;
#[cfg(feature = "dmrpp")]
mod dmrpp;
#[cfg(feature = "eos")]
mod eos;
mod external;
mod file;
#[cfg(feature = "hdf4")]
mod hdf4;
mod holes;
mod index;
mod layouts;
mod named;
mod nuance;
mod object;
mod path;
mod resolve;
mod signs;
mod storage;
mod storage_kind;
mod virtual_dataset;

pub use attribute::{Attribute, Wanted, dimension_names};
pub use chunks::{ChunkBatch, ChunkStream, StoredChunk};
pub use conversion::{Hdf5Converter, StoredConversion};
pub use dataset::Dataset;
pub use file::OpenFile;
pub use hdfref_parse::internal::{IndexKind, has_hdf5_signature, is_netcdf3, unknown_format};
pub use holes::Holes;
pub use index::{AttributeMemo, Choice, IndexOptions, index, narrow, rooted_at};
pub use named::OpenOptions;
pub use nuance::Nuance;
pub use object::{Entry, Kind, Link, LinkKind, Object, normal_path};
pub use path::text;
pub use signs::{is_dmrpp, is_hdf4};
pub use storage_kind::StorageKind;

/// Objects that are worked on at once. Over a network, they share each round trip.
const WINDOW: usize = 2048;
