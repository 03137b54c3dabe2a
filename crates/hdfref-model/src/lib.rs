//! The virtual dataset: arrays made of pieces of files. Internal to hdfref, with no stable API.
//!
//! A [`Dataset`] holds [`Group`]s, which hold [`Array`]s. An array is tiled by [`Piece`]s, each
//! with an [`Encoding`] and [`Chunks`] of its own. [`read_region`] is the one way to their values.

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

mod attribute;
mod cast;
mod chunks;
mod copy;
mod dataset;
mod datatype;
pub mod foreign;
pub mod grid;
pub mod json;
mod netcdf_fill;
mod number;
pub mod numpy;
mod piece;
mod read;
mod selection;
mod share;
mod snapshot;
mod values;
pub mod vlen_utf8;

pub use attribute::{Attribute, Attributes};
pub use cast::Recode;
pub use chunks::{Chunk, Chunks, ChunksBuilder, Place, Source};
pub use dataset::{Array, Dataset, Dimension, Group, Skipped};
pub use datatype::{DataType, Field};
pub use number::{ByteOrder, Number, NumberKind, Scalar};
pub use piece::{Elements, Encoding, Piece};
pub use read::{PieceIndex, check_decoding, read_all, read_region, read_region_into};
pub use selection::Span;
pub use share::Sharing;
pub use values::{Element, Values};
