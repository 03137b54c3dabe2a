//! Builds a virtual dataset from a set's metadata and references, whatever format held them.

mod collector;
mod files;
#[cfg(any(feature = "icechunk", feature = "parquet"))]
mod lazy;
mod loader;
mod pieces;
mod strings;
mod tree;

#[cfg(feature = "parquet")]
pub(crate) use self::collector::Reading;
pub(crate) use self::collector::{Collector, Reference};
#[cfg(feature = "icechunk")]
pub(crate) use self::files::Files;
pub use self::files::Origin;
#[cfg(any(feature = "icechunk", feature = "parquet"))]
pub use self::lazy::Need;
#[cfg(any(feature = "icechunk", feature = "parquet"))]
pub(crate) use self::lazy::whole_file;
pub use self::loader::Loaded;
pub(crate) use self::loader::{Loader, Loading};
pub(crate) use self::tree::Metadata;
