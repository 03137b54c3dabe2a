//! Codecs, and pipelines of them. Internal to hdfref, with no stable API.
//!
//! Shuffle and fletcher32 are always built. Each other filter has a feature of its name.

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

#[cfg(any(feature = "nbit", feature = "scaleoffset", feature = "szip"))]
#[cfg_attr(not(feature = "szip"), allow(dead_code, reason = "only szip needs all of it"))]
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
mod dispatch;
mod encoder;
mod filter;
mod fletcher32;
#[cfg(feature = "hdf4")]
mod hdf4;
#[cfg_attr(not(feature = "blosc"), allow(dead_code, reason = "only Blosc needs all of it"))]
mod input;
#[cfg(feature = "lz4")]
mod lz4;
#[cfg(feature = "lzf")]
#[cfg_attr(not(feature = "blosc"), allow(dead_code, reason = "only Blosc needs all of it"))]
mod lzf;
#[cfg(feature = "nbit")]
mod nbit;
#[cfg_attr(
    not(all(feature = "blosc", feature = "szip")),
    allow(dead_code, reason = "filters share it")
)]
mod output;
mod registry;
#[cfg(feature = "scaleoffset")]
mod scaleoffset;
#[cfg_attr(not(feature = "blosc"), allow(dead_code, reason = "only Blosc needs all of it"))]
mod shuffle;
#[cfg_attr(not(feature = "blosc"), allow(dead_code, reason = "only Blosc needs all of it"))]
mod stages;
#[cfg(feature = "szip")]
mod szip;
#[cfg(feature = "zstd")]
mod zstd;

pub use decoder::Decoder;
pub use encoder::Encoder;
pub use filter::{Codec, Filter};
