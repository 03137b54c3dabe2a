//! Kerchunk's JSON format.

mod read;
mod templates;
mod write;

pub use read::{is_json, read};
