//! The conventions of HDF-EOS, which its two versions share: grids, swaths, and how values are packed.

mod grid;
#[cfg(feature = "hdf4")]
mod packing;
mod projection;
mod statements;
mod structure;

#[cfg(feature = "hdf4")]
pub(crate) use packing::Product;
#[cfg(feature = "hdf4")]
pub(crate) use statements::metadata;
pub(crate) use structure::Structure;
