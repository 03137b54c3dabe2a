//! The virtual dataset: arrays made of pieces of files. Internal to hdfref, with no stable API.
//!
//! A [`DataTree`] holds [`Group`]s, which hold [`Array`]s. An array is tiled by [`Piece`]s, each
//! with an [`Encoding`] and a [`Manifest`] of its own. [`read_region`] is the one way to their values.

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

mod attribute;
mod cast;
mod converter;
mod copy;
mod dataset;
mod datatype;
pub mod grid;
pub mod json;
mod manifest;
mod names;
mod netcdf_fill;
mod number;
pub mod numpy;
mod piece;
mod read;
mod selection;
mod share;
mod type_axes;
mod values;
pub mod vlen_utf8;

pub use attribute::{Attribute, Attributes};
pub use cast::Recode;
pub use converter::Converter;
pub use dataset::{Array, DataTree, Dimension, Group, Skipped};
pub use datatype::{DataType, Field};
pub use hdfref_io::Source;
pub use manifest::{
    ChunkRef, Lineage, LoadedPage, Manifest, ManifestBuilder, Outline, Page, PageBuilder,
    PageHandle, PageRef, Pages, PieceId, Place, SavedPage,
};
pub use names::Names;
pub use number::{ByteOrder, Number, NumberKind, Scalar};
pub use piece::{Elements, Encoding, PerAxis, Piece};
pub use read::{PieceIndex, check_decoding, read_all, read_region, read_region_into};
pub use selection::Span;
pub use share::Sharing;
pub use type_axes::with_type_as_axes;
pub use values::{Element, Values, does_not_fit, zeroed_bytes};
