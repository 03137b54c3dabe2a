//! Virtual datasets as kerchunk references, and back. Internal to hdfref, with no stable API.
//!
//! Writing takes three steps: [`Plan::new`] decides and refuses, [`Plan::copy`] re-encodes what
//! cannot be referenced, and a writer such as [`Plan::write_json`] streams the set out.

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

mod block;
mod columns;
mod contents;
mod copies;
pub mod json;
mod load;
pub mod lower;
mod options;
#[cfg(feature = "parquet")]
pub mod parquet;
mod plan;
mod prefixes;
mod refusal;
mod zarr;

pub use columns::Columns;
pub use load::{Loaded, Locator};
pub use options::{Format, Options};
pub use plan::{Plan, as_skipped, locate};
pub use refusal::unsupported;
pub use zarr::Version;
pub use zarr::dtype::with_type_as_axes;
