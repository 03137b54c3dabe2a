//! Messages stored once for many objects: in a committed type's header, or in the file's table.
//!
//! HDF5 format specification, the start of IV.A.2.

use alloc::format;
use alloc::vec::Vec;

use hdfref_core::{Error, Limits, Locate, Result};

use crate::address::Address;
use crate::field::{le_u8, version};
use crate::header::{NAME, ObjectHeader};
use crate::heap::FractalHeap;
use crate::input::Input;
use crate::message::{Message, MessageKind};
use crate::reader::Reader;

const IN_HEAP: u8 = 1;

impl<'a> ObjectHeader<'a> {
    /// The first message of one kind, followed to where it is kept if it is shared.
    pub async fn get(&self, reader: &Reader<'a>, kind: MessageKind) -> Result<Option<Message<'a>>> {
        match self.find(kind) {
            Some(message) if message.shared => resolve(reader, message.clone()).await.map(Some),
            found => Ok(found.cloned()),
        }
    }

    /// Like [`Self::get`], for a message that the object must have.
    pub async fn require(&self, reader: &Reader<'a>, kind: MessageKind) -> Result<Message<'a>> {
        let missing = || Error::corrupt(format!("it has no {}", kind.name()));
        self.get(reader, kind).await?.ok_or_else(missing).in_structure(NAME, self.address.0)
    }
}

/// Where a shared message is kept.
#[derive(Debug, PartialEq)]
enum Pointer {
    Header(Address),
    Heap([u8; 8]),
}

fn parse_pointer(input: &mut Input<'_>) -> Result<Pointer> {
    match input.parse((version(1..=3), le_u8))? {
        (1, _) => input.skip(input.widths().size(6, 0, 1))?,
        (3, IN_HEAP) => return Ok(Pointer::Heap(input.u64()?.to_le_bytes())),
        _ => {}
    }
    input.address().map(Pointer::Header)
}

/// The message that `message` points at, or itself where it is not shared.
pub(crate) async fn resolve<'a>(
    reader: &Reader<'a>,
    mut message: Message<'a>,
) -> Result<Message<'a>> {
    let mut hops = 0u64;
    while message.shared {
        hops = hops.saturating_add(1);
        Limits::check("the chain of shared messages", hops, reader.limits.max_depth, "max_depth")?;
        message = alloc::boxed::Box::pin(follow(reader, &message)).await?;
    }
    Ok(message)
}

async fn follow<'a>(reader: &Reader<'a>, pointer: &Message<'a>) -> Result<Message<'a>> {
    let target = match pointer.parse(reader, parse_pointer)? {
        Pointer::Header(address) => {
            ObjectHeader::read(reader, address).await?.find(pointer.kind).cloned()
        }
        Pointer::Heap(id) => from_table(reader, pointer.kind, &[&id]).await?.pop(),
    };
    let target = target.ok_or_else(|| Error::corrupt("the message that it shares is not there"));
    let target = target.in_structure(pointer.kind.name(), pointer.address.0)?;
    Ok(Message { creation_order: pointer.creation_order, ..target })
}

/// The messages of one kind that have these heap `ids` in the file's table.
pub(crate) async fn from_table<'a>(
    reader: &Reader<'a>,
    kind: MessageKind,
    ids: &[&[u8]],
) -> Result<Vec<Message<'a>>> {
    let kept_as = if kind == MessageKind::OLD_FILL_VALUE { MessageKind::FILL_VALUE } else { kind };
    let heap = FractalHeap::read(reader, reader.superblock.shared_heaps.find(kept_as.0)?).await?;
    Message::in_heap(reader, &heap, kind, ids).await
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::whole;

    #[test]
    fn each_version_points_at_a_header_or_into_the_heap() {
        let header = Pointer::Header(Address(1009));
        assert_eq!(whole(&[1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 9, 0], parse_pointer), header);
        assert_eq!(whole(&[2, 0, 9, 0], parse_pointer), header);
        assert_eq!(whole(b"\x03\x01abcdefgh", parse_pointer), Pointer::Heap(*b"abcdefgh"));
    }
}
