//! A virtual dataset written as one NetCDF-4 file. Internal to hdfref, with no stable API.
