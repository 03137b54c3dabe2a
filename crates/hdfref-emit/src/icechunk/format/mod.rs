//! Icechunk's files, as its specification 2.1 lays them out. Nothing here does I/O.

mod builder;
mod bulk;
pub(super) mod envelope;
pub(super) mod flex;
mod id;
pub(super) mod log;
pub(super) mod manifest;
mod operations;
pub(super) mod repo;
pub(super) mod snapshot;
mod view;

pub(super) use self::id::{FIRST_SNAPSHOT, Id, NodeId, ObjectId};

/// A box of chunks: the range of their numbers along each axis.
pub(super) type Extents = Vec<std::ops::Range<u64>>;
