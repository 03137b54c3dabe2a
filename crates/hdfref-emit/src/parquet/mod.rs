//! Kerchunk's Parquet format: a folder with the metadata, and tables of references for each array.
//!
//! Chunk `i` of an array is row `i % record_size` of its table `i / record_size`.

mod decode;
mod encode;
mod pages;
mod read;
mod write;

pub use read::read;

/// The file that holds the Zarr documents.
const METADATA: &str = ".zmetadata";
/// Inline bytes that start with this are base64.
const BASE64_PREFIX: &[u8] = b"base64:";

fn table_name(record: u64) -> String {
    format!("refs.{record}.parq")
}
