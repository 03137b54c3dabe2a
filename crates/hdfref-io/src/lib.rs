//! Sources and sinks of bytes: memory, files, HTTP and buckets. Internal to hdfref, with no stable API.
//!
//! [`Sources`] knows where bytes come from, and lives as long as its user likes. Each operation
//! takes a [`Session`] from it, hands that to its walks as their [`Store`], and drives them with
//! it. Memory and local files answer at once. For the rest, the session notes what is wanted,
//! fetches it all in one round, and polls the walks again.

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

pub mod archive;
mod blocking;
mod cache;
mod condition;
mod expand;
mod file;
mod holding;
mod job;
mod keyring;
#[cfg(feature = "mmap")]
mod large_file;
pub mod location;
#[cfg(feature = "mmap")]
mod map;
mod memo;
mod names;
mod options;
mod plan;
mod query;
mod reach;
#[cfg(feature = "remote")]
mod remote;
mod scratch;
mod session;
pub mod sink;
mod source;
mod sources;
mod store;
#[cfg(feature = "remote")]
mod stores;
mod workers;

use std::io;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub use blocking::ReadAt;
pub use expand::Listed;
use hdfref_core::{Error, ErrorKind};
pub use holding::Holding;
pub use job::{Job, Monitor, Referee, Stage};
pub use keyring::Keyring;
#[cfg(feature = "mmap")]
pub use map::exit_if_a_mapped_file_shrinks;
pub use memo::Memo;
pub use options::{AwsKeys, BucketOptions, RemoteOptions, SourceOptions};
pub use reach::Reach;
pub use scratch::{Lease, Scratch, Spilled};
pub use session::{AsyncSource, Session};
pub use source::{Anchor, Evidence, Fingerprint, Likeness, Original, Scope, Source};
pub use sources::Sources;
pub use store::{Opened, Stamp, Store};
pub use workers::Workers;
#[cfg(feature = "remote")]
pub use {object_store, stores::Stores};

/// An I/O failure as the workspace's error, of the matching kind. One of ours that has passed
/// through `std::io` comes back as it was.
pub fn io_error(error: &io::Error) -> Error {
    if let Some(ours) = error.get_ref().and_then(|inner| inner.downcast_ref::<Error>()) {
        return ours.clone();
    }
    let kind = match error.kind() {
        io::ErrorKind::NotFound => ErrorKind::NotFound,
        io::ErrorKind::PermissionDenied => ErrorKind::PermissionDenied,
        _ => ErrorKind::Io,
    };
    let retold = || io::Error::new(error.kind(), error.to_string());
    let source = error.raw_os_error().map_or_else(retold, io::Error::from_raw_os_error);
    Error::new(kind, error.to_string()).with_source(source)
}

/// No lock in this crate guards state that a panic could leave half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn length(range: &std::ops::Range<u64>) -> u64 {
    range.end.saturating_sub(range.start)
}

/// An empty buffer with room for `length` bytes, or an error where memory cannot hold them.
fn allocate(length: u64) -> hdfref_core::Result<Vec<u8>> {
    let mut buffer = Vec::new();
    match usize::try_from(length) {
        Ok(length) if buffer.try_reserve_exact(length).is_ok() => Ok(buffer),
        _ => Err(too_large(length)),
    }
}

/// `count` zeros, if there is memory for them.
///
/// They come from the allocator, since a build for size would write them a byte at a time.
pub fn zeros<T: bytemuck::Pod>(count: u64) -> Option<Vec<T>> {
    let zeros = bytemuck::allocation::try_zeroed_vec(usize::try_from(count).ok()?).ok()?;
    #[cfg(all(feature = "mmap", target_os = "linux"))]
    map::prefer_huge_pages(bytemuck::cast_slice(&zeros));
    Some(zeros)
}

fn too_large(length: u64) -> Error {
    Error::new(ErrorKind::Limit, format!("{length} bytes do not fit in memory"))
}
