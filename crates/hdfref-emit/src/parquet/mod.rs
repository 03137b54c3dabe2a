//! Kerchunk's Parquet format: a folder with the metadata, and tables of references for each array.
//!
//! Chunk `i` of an array is row `i % record_size` of its table `i / record_size`. Our block outlines
//! each table, so a set opens without them, and a table that has not changed is not written again.

mod columns;
mod decode;
mod encode;
mod names;
mod pages;
mod read;
mod saved;
mod tables;
mod write;

pub use names::{METADATA, is_table};
pub use read::{is_metadata, read};
pub use write::ABILITIES;

pub use crate::load::Need;
