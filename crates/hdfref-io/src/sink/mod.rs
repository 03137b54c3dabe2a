//! Where outputs go. An output is drafted unseen, and one conditional step publishes it.
//!
//! So a run that fails or is killed leaves what was there, and of two racing runs neither undoes
//! the other's work. Errors name the output, and keep that name on their way through `std::io`.

#[cfg(feature = "remote")]
mod bucket;
mod contract;
mod disk;
mod lock;
mod memory;
mod pending;
mod tree;

#[cfg(feature = "remote")]
pub use self::bucket::BucketSink;
pub use self::contract::{Condition, DraftWriter, FileDraft, FolderDraft, Revision, Sink};
pub use self::disk::DiskSink;
pub(crate) use self::disk::write_all_at;
pub use self::memory::MemorySink;
pub use self::pending::Pending;
