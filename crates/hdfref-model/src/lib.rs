//! The virtual dataset: arrays made of pieces of files. Internal to hdfref, with no stable API.
