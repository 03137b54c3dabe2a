//! Read, index and combine HDF5 and NetCDF files in pure Rust.
//!
//! Values equal libhdf5's, or the [`Error`] names the file, the object, the cause and the way out.
//! There is no global state and no lock around reading: every handle is `Send + Sync` and cheap to clone.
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
//! let weekly: Vec<f32> = tas.read((Slice::ALL.step_by(7), 2, 3))?;
//! assert_eq!(weekly.len(), 53);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to get | use |
//! |---|---|
//! | numbers, `bool`, text or complex numbers | [`Dataset::read`] with a [`Selection`]; [`read_scalar`](Dataset::read_scalar), [`read_lossy`](Dataset::read_lossy) |
//! | records as a struct of your own | [`Dataset::read_records`] |
//! | any type at all | [`Dataset::read_values`], [`Values`] |
//! | masked and scaled values, and dates | [`Dataset::read_decoded`], [`Dataset::read_dates`] |
//! | more than fits in memory | [`Dataset::blocks`], [`Dataset::for_each_block`], [`Dataset::export`] |
//! | NetCDF's dimensions and variables | [`File::netcdf`] |
//! | links, references and identity | [`Group::links`], [`Group::get`], [`Object::id`] |
//! | where chunks lie | [`Dataset::chunks`] |
//! | any of these from a reference set | [`File::open`], [`ReferenceSet::open`] |
//! | any of these from sources that are awaited | [`AsyncFile`], [`AsyncReader`] |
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
//! | `formats` | yes | `virtual` datasets, `hdf4`, `eos`, `dmrpp` and `archives`, each a feature too |
//! | `threads` | yes | work in parallel, on rayon |
//! | `remote` | | `http(s)://`, `s3://`, `gs://` and `az://` locations, and `OpenOptions::object_store` |
//! | `parquet` | | kerchunk Parquet |
//! | `jinja` | | `gen` and Jinja templates in the reference sets that are read |
//! | `mmap` | | `OpenOptions::memory_map`; on Linux, huge pages for large results |
//! | `clap` | | each group of options is `clap::Args`, with the flags of the `hdfref` command |
//! | `rayon-1` | | `OpenOptions::thread_pool` |
//! | `ndarray-0_17` | | `Dataset::read_array` |
//! | `num-complex-0_4` | | `Complex` as an [`Element`] |
//!
//! The minimum Rust version is 1.95.

mod asynchronous;
mod client;
mod diff;
mod environment;
mod export;
mod file;
mod fingerprint;
mod formats;
mod open;
mod opening;
mod options;
mod output;
mod recipe;
mod references;
mod snapshot;
mod tile_cache;

pub use asynchronous::{AsyncFile, AsyncReader, AsyncSources};
pub use client::{Client, without_secrets};
pub use diff::{DiffOptions, Difference, diff};
pub use environment::BatchedSource;
pub use export::ExportOptions;
pub use file::{
    Attribute, Block, Chunk, ChunkDecoder, ChunkEncoder, Chunks, Class, DataType, Dataset, Element,
    Entry, EntryKind, File, Filter, Group, JoinedAxis, Layout, Link, Number, Object, ObjectId,
    Pick, Provenance, Selection, Slice, Value, Values, VirtualSource,
};
pub use hdfref_cf::Mask;
pub use hdfref_core::{Error, ErrorKind, Message, Result, Setting, Spelling, format_size};
pub use hdfref_emit::Teamwork;
#[cfg(feature = "mmap")]
pub use hdfref_io::exit_if_a_mapped_file_shrinks;
#[cfg(feature = "remote")]
pub use hdfref_io::object_store;
pub use hdfref_io::sink::{Condition, FileDraft, FolderDraft, MemorySink, Revision, Sink};
pub use hdfref_io::{AsyncSource, Keyring, Monitor, ReadAt, Stage};
pub use open::OpenOptions;
pub use opening::Dimension;
pub use options::{AccessOptions, Settings};
pub use output::Output;
pub use recipe::Recipe;
pub use references::{
    Assembly, ChunkGrid, ChunkTable, CombineOptions, Content, FileVersion, IndexOptions, Input,
    InputReport, LeftOut, PackOptions, Part, ReferenceSet, Snapshot, Summary, Update,
    UpdateOptions, Variable, Verified, WriteOptions, ZarrTable, combine, index, update,
};
