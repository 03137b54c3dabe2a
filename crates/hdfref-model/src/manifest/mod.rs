//! Where a piece's stored chunks lie, as pages that need not be in memory.
//!
//! A [`Manifest`] knows the [`Outline`] of each [`Page`], which is all that joining and planning
//! ask. Reads and writers load the pages that they need, one at a time. So memory follows the number
//! of files and variables, and not that of chunks.

mod builder;
mod handle;
mod lineage;
mod list;
mod packed;
mod page;
mod regrid;
mod touched;

pub use self::builder::ManifestBuilder;
pub use self::handle::{LoadedPage, Outline, PageHandle, PageRef, SavedPage};
pub use self::lineage::{Lineage, PieceId};
pub use self::list::{Manifest, Pages};
pub use self::page::{ChunkRef, Page, PageBuilder, Place};
pub(crate) use self::regrid::Regrid;
pub(crate) use self::touched::Touched;
