//! HDF5 structures from borrowed bytes, without `std`, I/O or unsafe code.
//!
//! It does three things: opens a slice, walks its objects, and lists where their chunks lie. The
//! `hdfref` crate builds on it to read values, remote files and NetCDF-3.
//!
//! ```
//! fn stored_bytes(bytes: &[u8]) -> hdfref_parse::Result<u64> {
//!     let file = hdfref_parse::File::open(bytes)?;
//!     let mut total = 0;
//!     for object in file.objects()? {
//!         file.chunks(&object?, |chunk| total += chunk.length())?;
//!     }
//!     Ok(total)
//! }
//!
//! let error = stored_bytes(b"<html>404</html>").unwrap_err();
//! assert_eq!(error.kind(), hdfref_parse::ErrorKind::UnknownFormat);
//! ```

#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

extern crate alloc;

mod address;
mod btree1;
mod btree2;
mod cache_image;
mod checksum;
mod chunk;
mod dataset;
mod dense;
mod file;
mod format;
mod header;
mod heap;
mod input;
mod mapping;
mod members;
mod message;
mod netcdf3;
mod reader;
mod selection;
mod shared;
mod superblock;
mod symbol_table;
mod walk;

pub use chunk::Chunk;
pub use file::{File, Object};
pub use hdfref_core::{Error, ErrorKind, Result};
pub use header::ObjectKind;

/// What the other hdfref crates build on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::address::{Address, Span, Widths, product, to_usize};
    pub use crate::btree2::BTree2;
    pub use crate::checksum::lookup3;
    pub use crate::chunk::{Chunk, ChunkListing, Stride};
    pub use crate::dataset::DatasetHeader;
    pub use crate::format::{Format, has_hdf5_signature, is_netcdf3, unknown_format};
    pub use crate::header::ObjectHeader;
    pub use crate::heap::{Collection, FractalHeap, HeapId};
    pub use crate::input::{Input, until_nul};
    pub use crate::mapping::Mapping;
    pub use crate::message::*;
    pub use crate::reader::{Reader, Unfilter};
    pub use crate::selection::{Pattern, Selection};
    pub use crate::superblock::Superblock;
    pub use crate::walk::{Entry, walk};

    /// The header of a NetCDF-3 file.
    pub mod netcdf3 {
        pub use crate::netcdf3::{Attribute, Dimension, Header, Type, Variable};
    }
}
