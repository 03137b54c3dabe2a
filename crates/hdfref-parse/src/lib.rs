//! HDF5 structures from borrowed bytes, without `std`, I/O or unsafe code.
//!
//! It opens a slice, walks its objects, gives each dataset's shape and type, and lists where its
//! chunks lie. The `hdfref` crate builds on it to read values, remote files and other formats.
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
mod attribute;
mod btree1;
mod btree2;
mod cache_image;
mod checksum;
mod chunk;
mod dataset;
mod dense;
mod description;
mod field;
mod file;
mod format;
#[cfg(feature = "hdf4")]
mod hdf4;
mod header;
mod heap;
mod input;
mod mapping;
mod members;
mod message;
mod netcdf3;
mod opening;
mod pipeline;
mod reader;
mod selection;
mod shared;
mod shared_table;
mod superblock;
mod symbol_table;
#[cfg(test)]
mod testing;
mod walk;

pub use chunk::Chunk;
pub use description::Description;
pub use file::{File, Object};
pub use hdfref_core::{Error, ErrorKind, Result};
pub use header::ObjectKind;
pub use message::{Bits, Class, Datatype, Endian, Float, Member, Padding, ReferenceKind};

/// What the other hdfref crates build on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::address::{Address, Extent, Widths, product, to_usize};
    pub use crate::attribute::Attribute;
    pub use crate::btree2::BTree2;
    pub use crate::checksum::lookup3;
    pub use crate::chunk::{Chunk, ChunkListing, Stride};
    pub use crate::dataset::DatasetHeader;
    pub use crate::field::until_nul;
    pub use crate::format::{Format, has_hdf5_signature, is_netcdf3, unknown_format};
    pub use crate::header::ObjectHeader;
    pub use crate::heap::{Collection, FractalHeap, HeapId};
    pub use crate::input::Input;
    pub use crate::mapping::Mapping;
    pub use crate::message::*;
    pub use crate::pipeline::Filter;
    pub use crate::reader::{Reader, Unfilter};
    pub use crate::selection::{Pattern, Selection};
    pub use crate::superblock::Superblock;
    pub use crate::walk::{Entry, walk};

    /// The objects and elements of an HDF4 file.
    #[cfg(feature = "hdf4")]
    pub mod hdf4 {
        pub use crate::hdf4::*;
    }

    /// The header of a NetCDF-3 file.
    pub mod netcdf3 {
        pub use crate::netcdf3::{Attribute, Dimension, Header, Type, Variable};
    }
}
