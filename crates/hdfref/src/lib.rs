//! Read, index and combine HDF5 and NetCDF files in pure Rust.
//!
//! Values equal libhdf5's, or the [`Error`] names the file, the object, the cause and the way out.
//! There is no global state and no lock: every handle is `Send + Sync` and cheap to clone.
//!
//! # Read
//!
//! ```
//! # std::env::set_current_dir("../../testdata/samples")?;
//! use hdfref::{File, Slice};
//!
//! let tas = File::open("years/year_2004.nc")?.dataset("tas")?;
//! assert_eq!(tas.shape(), Some(&[366, 4, 6][..]));
//! assert_eq!(tas.attribute("units")?.to_strings()?, ["K"]);
//!
//! // Every seventh day at one place. Only the chunks that hold them are read.
//! let weekly: Vec<f32> = tas.read(&[Slice::ALL.step_by(7), 2.into(), 3.into()])?;
//! assert_eq!(weekly.len(), 53);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Combine
//!
//! ```
//! # std::env::set_current_dir("../../testdata/samples")?;
//! use hdfref::{CombineOptions, WriteOptions};
//!
//! let set = hdfref::combine(["days/*.nc"], &CombineOptions::new().concat("time"))?;
//! let mut json = Vec::new();
//! let summary = set.write_json(&mut json, &WriteOptions::new())?;
//! assert_eq!((summary.inputs, summary.arrays, summary.copied_bytes), (4, 4, 0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # Pack
//!
//! ```
//! # std::env::set_current_dir("../../testdata/samples")?;
//! # let folder = tempfile::tempdir()?;
//! # let whole = folder.path().join("whole.nc");
//! use hdfref::{CombineOptions, File, PackOptions};
//!
//! let parts = hdfref::combine(["parts/*.nc"], &CombineOptions::new().concat("z"))?;
//! parts.pack(&whole, &PackOptions::new())?;
//! assert_eq!(File::open(&whole)?.dataset("field")?.shape(), Some(&[6, 10, 24][..]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`OpenOptions`] adds limits, progress, cancellation, credentials and sources of your own.
//!
//! # Features
//!
//! | feature | default | what it adds |
//! |---|---|---|
//! | `filters` | yes | `deflate`, `szip`, `nbit`, `scaleoffset`, `zstd`, `lz4`, `lzf`, `bzip2`, `blosc`, `blosc2` and `bitshuffle`, each a feature too. Shuffle and Fletcher-32 are always there |
//! | `threads` | yes | work in parallel, on rayon |
//! | `remote` | | `http(s)://`, `s3://`, `gs://` and `az://` locations, and `OpenOptions::object_store` |
//! | `parquet` | | kerchunk Parquet |
//! | `jinja` | | `gen` and Jinja templates in the reference sets that are read |
//! | `mmap` | | `OpenOptions::memory_map`; on Linux, huge pages for large results |
//! | `clap` | | each group of options is `clap::Args`, with the flags of the `hdfref` command |
//! | `rayon-1` | | `OpenOptions::thread_pool` |
//! | `ndarray-0_17` | | `Dataset::read_array` |
//!
//! The minimum Rust version is 1.95.

mod environment;
mod file;
mod fingerprint;
mod formats;
mod open;
mod options;
mod output;
mod references;
mod snapshot;

pub use file::{
    AsyncFile, Attribute, Chunk, ChunkDecoder, Chunks, Class, DataType, Dataset, Entry, EntryKind,
    File, Filter, Group, Layout, Number, Slice, Values,
};
pub use hdfref_core::{Error, ErrorKind, Result};
pub use hdfref_core::{Message, Setting, Spelling, format_size};
#[cfg(feature = "remote")]
pub use hdfref_io::object_store;
pub use hdfref_io::sink::{Condition, FileDraft, FolderDraft, MemorySink, Revision, Sink};
pub use hdfref_io::{AsyncSource, Monitor, ReadAt, Stage};
pub use open::OpenOptions;
pub use options::{AccessOptions, Settings};
pub use output::Output;
pub use references::{
    CombineOptions, IndexOptions, PackOptions, ReferenceSet, Summary, Verified, WriteOptions,
    combine, index,
};

/// What hdfref's own command, Python and WASM packages build on. It may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use hdfref_combine as combine;
    pub use hdfref_core as core;
    pub use hdfref_emit as emit;
    pub use hdfref_io as io;
    pub use hdfref_lower as lower;
    pub use hdfref_model as model;
    pub use hdfref_read as read;

    pub use crate::environment::Environment;
    pub use crate::references::{Gathered, gather, select};
    pub use crate::snapshot::{decode as from_snapshot, encode as to_snapshot};
}
