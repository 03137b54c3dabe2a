//! The HDF5 filter pipeline. Internal to hdfref, with no stable API.

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

mod decoder;
#[cfg(feature = "deflate")]
mod deflate;
mod encoder;
mod filter;
mod fletcher32;
mod output;
mod shuffle;

pub use decoder::Decoder;
pub use encoder::Encoder;
pub use filter::{Filter, id};
