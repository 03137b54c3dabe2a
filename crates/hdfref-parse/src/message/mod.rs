//! The messages of an object header, one module each.
//!
//! HDF5 format specification, IV.A.2.

mod dataspace;
mod datatype;
mod external;
mod fill;
mod layout;
mod link;
mod raw;

pub use dataspace::Dataspace;
pub use datatype::{Bits, Class, Datatype, Endian, Float, Member, Padding, ReferenceKind};
pub use external::ExternalSegment;
pub use fill::FillValue;
pub use layout::{ChunkedLayout, DataLayout, IndexKind};
pub use link::{Link, Target};
pub use raw::{Message, MessageKind};
