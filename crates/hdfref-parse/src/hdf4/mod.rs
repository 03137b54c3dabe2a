//! HDF4: a chain of descriptors, the elements that they point at, and the objects made of those.
//!
//! [`Contents::read`] gives a file's arrays, tables and groups. An [`Hdf4Reader`] then finds where
//! an array's bytes lie. The modules name their chapters of the HDF4 specification.

mod chunk_table;
mod contents;
mod descriptor;
mod number;
mod objects;
mod old_style;
mod read_ahead;
mod reader;
mod scientific;
mod sets;
mod special;
mod vset;

pub use chunk_table::TabledChunk;
pub use contents::Contents;
pub use descriptor::{Directory, SIGNATURE};
pub use number::NumberType;
pub use objects::{Attribute, Dimension, Group, Member, Sds, Table};
pub use reader::{Hdf4Reader, Run, Stream};
pub use special::{Chunked, Coder, Element};
pub use vset::Column;
