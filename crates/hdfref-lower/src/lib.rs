//! One grid and one encoding for each array. Internal to hdfref, with no stable API.
//!
//! An array of the model is pieces, each with chunks and an encoding of its own. Zarr and NetCDF
//! have one of each. [`Chunking::choose`] finds those that keep the most stored bytes as they lie,
//! an [`Overlay`] says which cells these bytes are, and [`Chunking::copy`] encodes the other cells.
//! No other step of hdfref copies data.

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

mod candidates;
mod choose;
mod chunking;
mod copy;
mod cost;
mod estimate;
mod grid;
mod overlay;
mod rechunk;
mod references;
mod skipped;
mod unsigned;

pub use choose::Target;
pub use chunking::{Chunking, same_filters};
pub use copy::Copied;
pub use cost::{Cause, Cost};
pub use grid::{Axis, Grid, Run};
pub use overlay::Overlay;
pub use skipped::{as_skipped, list, locate, unsupported};
pub use unsigned::with_meant_sign;
