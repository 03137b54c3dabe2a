//! HDF5 and NetCDF-3 structures from borrowed bytes, without `std`, I/O or unsafe code.

#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

extern crate alloc;

mod error;
mod join;
mod limits;
mod supply;

pub use error::{Error, ErrorKind, Result};

/// What the other hdfref crates build on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::error::Locate;
    pub use crate::join::{BoxFuture, join_all, poll_once, try_join_all};
    pub use crate::limits::Limits;
    pub use crate::supply::{Bytes, Slice, Supply, fetch};
}
