//! Reference sets: indexing, combining, saving and checking them.

mod append;
mod basis;
mod cache;
mod inputs;
mod load;
mod opening;
mod options;
mod pack;
mod save;
mod select;
mod set;
mod shaping;
mod summary;
mod verify;

pub use self::inputs::{Gathered, gather};
pub use self::options::{CombineOptions, IndexOptions, PackOptions, WriteOptions};
pub use self::select::select;
pub use self::set::{ReferenceSet, combine, index};
pub use self::summary::Summary;
pub use self::verify::Verified;
