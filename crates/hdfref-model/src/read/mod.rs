//! Reads a region of an array, touching only the chunks that hold it.

mod demand;
mod index;
mod output;
mod region;
mod run;
mod share;
mod task;

pub use self::demand::check_decoding;
pub use self::index::PieceIndex;
pub use self::region::{read_all, read_region, read_region_into};
