//! The kinds of message, and a message that is not yet parsed.
//!
//! HDF5 format specification, IV.A.2.

use alloc::vec::Vec;

use hdfref_core::{Bytes, Locate, Result};

use crate::address::Address;
use crate::heap::FractalHeap;
use crate::input::Input;
use crate::reader::Reader;

/// The code of a kind of message. Unknown codes survive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MessageKind(pub u16);

macro_rules! kinds {
    ($($constant:ident = $code:literal $name:literal,)*) => {
        impl MessageKind {
            $(#[doc = concat!("The ", $name, " message.")] pub const $constant: Self = Self($code);)*

            pub(crate) const UNKNOWN: &str = "unknown message";

            pub(crate) fn name(self) -> &'static str {
                match self {
                    $(Self::$constant => concat!($name, " message"),)*
                    _ => Self::UNKNOWN,
                }
            }
        }
    };
}

kinds! {
    NIL = 0x00 "nil",
    DATASPACE = 0x01 "dataspace",
    LINK_INFO = 0x02 "link info",
    DATATYPE = 0x03 "datatype",
    OLD_FILL_VALUE = 0x04 "old fill value",
    FILL_VALUE = 0x05 "fill value",
    LINK = 0x06 "link",
    EXTERNAL_FILES = 0x07 "external files",
    LAYOUT = 0x08 "layout",
    GROUP_INFO = 0x0a "group info",
    PIPELINE = 0x0b "filter pipeline",
    ATTRIBUTE = 0x0c "attribute",
    COMMENT = 0x0d "comment",
    OLD_MODIFIED = 0x0e "old modification time",
    SHARED_TABLE = 0x0f "shared table",
    CONTINUATION = 0x10 "continuation",
    SYMBOL_TABLE = 0x11 "symbol table",
    MODIFIED = 0x12 "modification time",
    TREE_RANKS = 0x13 "B-tree rank",
    DRIVER_INFO = 0x14 "driver info",
    ATTRIBUTE_INFO = 0x15 "attribute info",
    REFERENCE_COUNT = 0x16 "reference count",
    FREE_SPACE = 0x17 "file space info",
    CACHE_IMAGE = 0x18 "cache image",
}

/// One message, not yet parsed.
#[derive(Clone, Debug)]
pub struct Message<'a> {
    /// What it describes.
    pub kind: MessageKind,
    /// Whether the bytes only point at the real message.
    pub shared: bool,
    /// For an attribute, its place in the order of creation, if the object tracks that.
    pub creation_order: Option<u32>,
    /// Where it lies, or the heap that holds it.
    pub address: Address,
    /// Its body.
    pub bytes: Bytes<'a>,
}

impl<'a> Message<'a> {
    /// The objects of `heap` with these `ids`, as messages of one `kind`.
    pub(crate) async fn in_heap(
        reader: &Reader<'a>,
        heap: &FractalHeap,
        kind: MessageKind,
        ids: &[&[u8]],
    ) -> Result<Vec<Self>> {
        let address = heap.address;
        let message = |bytes| Self { kind, shared: false, creation_order: None, address, bytes };
        Ok(heap.objects(reader, ids).await?.into_iter().map(message).collect())
    }

    /// Applies `parser` to the body. A failure names this message.
    #[inline]
    pub fn parse<'m, T>(
        &'m self,
        reader: &Reader<'_>,
        parser: impl FnOnce(&mut Input<'m>) -> Result<T>,
    ) -> Result<T> {
        parser(&mut reader.input(&self.bytes))
            .map_err(|error| error.in_structure(self.kind.name(), self.address.0))
    }

    pub(crate) fn locate<T>(&self, result: Result<T>) -> Result<T> {
        result.in_structure(self.kind.name(), self.address.0)
    }
}
