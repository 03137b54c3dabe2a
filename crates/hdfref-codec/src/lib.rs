//! The HDF5 filter pipeline. Internal to hdfref, with no stable API.
