//! Kerchunk's JSON format.

mod read;
mod relay;
mod sections;
mod templates;
mod write;

pub use read::{is_json, read};
