//! What a survey of an HDF5 file finds, before its axes have dimensions.

use hdfref_model::{Array, Attributes, DataType, Skipped};
use hdfref_parse::internal::Address;

use super::marks::Marks;
use crate::resolve::Node;

/// The groups from the file's root down to the one that was asked for, and all below that one.
#[derive(Default)]
pub(super) struct Survey {
    /// Each after its parent.
    pub(super) groups: Vec<FoundGroup>,
    pub(super) types: Vec<(String, DataType)>,
    pub(super) skipped: Vec<Skipped>,
    pub(super) by_netcdf: bool,
}

pub(super) struct FoundGroup {
    /// Its path in the file.
    pub(super) path: String,
    pub(super) parent: Option<usize>,
    pub(super) attributes: Attributes,
    pub(super) datasets: Vec<FoundDataset>,
    pub(super) node: Node,
    pub(super) depth: u64,
}

pub(super) struct FoundDataset {
    /// The name of its link.
    pub(super) name: String,
    /// The place of that link among those of its group.
    pub(super) ordinal: usize,
    pub(super) address: Address,
    pub(super) marks: Marks,
    pub(super) shape: Vec<u64>,
    pub(super) unlimited: Vec<bool>,
    /// For an unlimited scale, how far the variables that were not read may reach along it.
    pub(super) reach: u64,
    /// Whether the writer chose a fill value, and whether the chunks are padded with it.
    pub(super) has_fill: bool,
    pub(super) padded_with_fill: bool,
    /// Its variable, unless it is none or is not wanted.
    pub(super) array: Option<Array>,
}
