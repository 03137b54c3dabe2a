//! Zarr's metadata, versions 2 and 3, in both directions.

pub(crate) mod attributes;
pub(crate) mod codecs;
pub(crate) mod dtype;
pub(crate) mod fill;
pub(crate) mod names;
pub(crate) mod parse;
pub(crate) mod write;

/// A version of the Zarr format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Version {
    /// Opens everywhere.
    V2,
    /// Has rectilinear grids, and a fill value apart from the mask.
    V3,
}

impl Version {
    /// 2 or 3.
    pub fn number(self) -> u8 {
        match self {
            Self::V2 => 2,
            Self::V3 => 3,
        }
    }
}

/// The attribute in which xarray finds the dimensions of a version 2 array.
pub(crate) const DIMENSIONS: &str = "_ARRAY_DIMENSIONS";
/// The attribute that holds the value to mask.
pub(crate) const FILL_VALUE: &str = "_FillValue";
