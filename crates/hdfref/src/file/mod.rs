//! Handles on what a file or a reference set holds, and reading through them.
//!
//! A [`node`] is an object of either. The handles add an environment to one, and a read goes from a
//! [`selection`] through [`lists`] and [`tiles`] to the node.

mod attribute;
mod blocks;
mod chunks;
mod dataset;
mod datatype;
mod element;
mod entry;
mod filter;
mod group;
mod lists;
mod node;
mod object;
mod provenance;
mod reading;
mod records;
mod selection;
mod set_tree;
mod tiles;
mod values;

pub use self::attribute::Attribute;
pub use self::blocks::Block;
pub use self::chunks::{Chunk, Chunks};
pub use self::dataset::{Dataset, Layout, VirtualSource};
pub use self::datatype::{Class, DataType};
pub use self::element::{Element, Number};
pub use self::entry::{Entry, EntryKind, Link};
pub use self::filter::{ChunkDecoder, ChunkEncoder, Filter};
pub use self::group::{File, Group};
pub use self::object::{Object, ObjectId};
pub use self::provenance::{JoinedAxis, Provenance};
pub(crate) use self::selection::Taken;
pub use self::selection::{Pick, Selection, Slice};
pub(crate) use self::set_tree::SetTree;
pub use self::values::{Value, Values};
