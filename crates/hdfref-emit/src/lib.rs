//! Virtual datasets as kerchunk references, and back. Internal to hdfref, with no stable API.
