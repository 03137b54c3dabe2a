//! Kerchunk's JSON format.

mod chunk_keys;
mod digits;
mod keys;
mod read;
mod relay;
mod sections;
mod templates;
mod write;

pub use read::{is_json, read};

use crate::plan::Abilities;

/// What a JSON file can hold, if a sidecar can lie beside it.
pub const ABILITIES: Abilities = Abilities { only_version: None, rectilinear: true, sidecar: true };
