//! Read, index and combine HDF5 and NetCDF files in pure Rust.
