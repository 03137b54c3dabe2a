//! Reference sets: indexing, combining, saving and checking them.

mod append;
mod basis;
mod cache;
mod fates;
mod inputs;
mod joining;
mod load;
mod making;
mod opening;
mod options;
mod pack;
mod parts;
mod racing;
mod renewal;
mod save;
mod select;
mod set;
mod shaping;
mod summary;
mod table;
mod update;
mod verify;
mod views;

pub use self::fates::{InputReport, LeftOut};
pub use self::making::{Input, combine, index};
pub use self::options::{CombineOptions, IndexOptions, PackOptions, WriteOptions};
pub use self::parts::{Assembly, Content, Part, Variable};
pub use self::set::ReferenceSet;
pub use self::summary::Summary;
pub use self::table::{ChunkGrid, ChunkTable, FileVersion, ZarrTable};
pub use self::update::{Update, UpdateOptions, update};
pub use self::verify::Verified;
pub use self::views::Snapshot;
