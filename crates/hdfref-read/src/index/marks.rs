//! What netCDF and HDF5's dimension scales hide in attributes.

use hdfref_parse::internal::Address;

/// What the hidden attributes of an object say.
#[derive(Clone, Debug, Default)]
pub(super) struct Marks {
    pub(super) is_scale: bool,
    pub(super) without_variable: bool,
    /// Whether the netCDF library wrote it.
    pub(super) by_netcdf: bool,
    /// A scale's `_Netcdf4Dimid`.
    pub(super) id: Option<i128>,
    /// The id of each axis's dimension, from `_Netcdf4Coordinates`.
    pub(super) ids: Vec<i128>,
    /// The scale that is attached to each axis.
    pub(super) scales: Vec<Option<Address>>,
}
