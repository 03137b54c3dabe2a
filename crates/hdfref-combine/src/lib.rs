//! Many virtual datasets arranged into one. Internal to hdfref, with no stable API.
