//! Byte sources: memory, files, HTTP and S3. Internal to hdfref, with no stable API.

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

mod job;
mod store;
mod workers;

pub use job::{Job, Monitor, Stage};
pub use store::{Opened, Stamp, Store};
pub use workers::Workers;
