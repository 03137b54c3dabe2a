//! Virtual datasets as kerchunk references or Icechunk, and back. Internal to hdfref, with no
//! stable API.
//!
//! Writing takes three steps: [`Plan::new`] decides and refuses, [`Plan::copy`] re-encodes what
//! cannot be referenced, and a writer such as [`Plan::write_json`] streams the set out.

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

mod block;
mod columns;
mod contents;
mod copies;
mod copying;
#[cfg(feature = "icechunk")]
pub mod icechunk;
pub mod json;
mod load;
mod options;
#[cfg(feature = "parquet")]
pub mod parquet;
mod plan;
mod planning;
mod prefixes;
mod refusal;
mod zarr;

pub use columns::Columns;
pub use load::{Loaded, Origin};
pub use options::{CommitOptions, Options, Teamwork};
pub use plan::{Abilities, Plan};
pub use prefixes::place_digest;
pub use zarr::Version;
