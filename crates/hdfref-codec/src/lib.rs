//! The HDF5 filter pipeline. Internal to hdfref, with no stable API.
//!
//! Shuffle and fletcher32 are always built. Each other filter has a feature of its name.

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]
// The filters share helpers, and a build that leaves filters out does not use them all.
#![cfg_attr(not(all(feature = "blosc2", feature = "nbit", feature = "szip")), allow(dead_code))]

mod bits;
#[cfg(feature = "bitshuffle")]
mod bitshuffle;
#[cfg(feature = "blosc")]
mod blosc;
#[cfg(feature = "blosc2")]
mod blosc2;
#[cfg(feature = "bzip2")]
mod bzip2;
mod decoder;
#[cfg(feature = "deflate")]
mod deflate;
mod encoder;
mod filter;
mod fletcher32;
mod input;
#[cfg(feature = "lz4")]
mod lz4;
#[cfg(feature = "lzf")]
mod lzf;
#[cfg(feature = "nbit")]
mod nbit;
mod output;
#[cfg(feature = "scaleoffset")]
mod scaleoffset;
mod shuffle;
mod stages;
#[cfg(feature = "szip")]
mod szip;
#[cfg(feature = "zstd")]
mod zstd;

pub use decoder::Decoder;
pub use encoder::Encoder;
pub use filter::{Filter, id};
