//! An open HDF5 or NetCDF file and its virtual dataset. Internal to hdfref, with no stable API.
