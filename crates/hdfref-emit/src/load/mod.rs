//! Builds a virtual dataset from a set's metadata and references, whatever format held them.

mod collector;
mod files;
mod loader;
mod pieces;
mod strings;
mod tree;

#[cfg(feature = "parquet")]
pub(crate) use self::collector::Reading;
pub(crate) use self::collector::{Collector, Reference};
pub use self::files::Origin;
pub use self::loader::Loaded;
pub(crate) use self::loader::{Loader, Loading};
pub(crate) use self::tree::Metadata;
