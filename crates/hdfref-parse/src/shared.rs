//! Messages stored once for many objects: in a committed type's header, or in the file's table.

use alloc::vec::Vec;

use hdfref_core::{Error, Limits, Locate, Result};

use crate::address::{Address, table_size};
use crate::header::ObjectHeader;
use crate::heap::FractalHeap;
use crate::input::Input;
use crate::message::{Message, MessageKind};
use crate::reader::Reader;

const TABLE: &str = "shared message table";
const IN_HEAP: u8 = 1;

/// The heaps of the shared message table, each with a bit for every kind of message it holds.
#[derive(Clone, Debug, Default)]
pub(crate) struct SharedHeaps(Vec<(u16, Option<Address>)>);

impl SharedHeaps {
    pub(crate) async fn read(reader: &Reader<'_>, message: &Message<'_>) -> Result<Self> {
        let (address, count) = message.parse(reader, |input| {
            input.version(0..=0)?;
            Ok((input.address()?, input.u8()?))
        })?;
        let size = table_size(8, count.into(), reader.widths().size(14, 2, 0));
        let bytes = reader.fetch(address.span(size)).await;
        bytes
            .and_then(|bytes| Self::parse(&mut reader.input(&bytes), count))
            .in_structure(TABLE, address.0)
    }

    fn parse(input: &mut Input<'_>, count: u8) -> Result<Self> {
        input.signature(b"SMTB")?;
        let heaps = input.list(count, |input| {
            input.skip(2)?;
            let kinds = input.u16()?;
            input.skip(input.widths().size(10, 1, 0))?;
            Ok((kinds, input.optional_address()?))
        })?;
        input.checksum().map(|()| Self(heaps))
    }

    fn find(&self, kind: MessageKind) -> Result<Address> {
        let kind = if kind == MessageKind::OLD_FILL_VALUE { MessageKind::FILL_VALUE } else { kind };
        let bit = 1u16.checked_shl(kind.0.into()).unwrap_or_default();
        let heap = self.0.iter().find(|(kinds, _)| kinds & bit != 0).and_then(|(_, heap)| *heap);
        heap.ok_or_else(|| Error::corrupt("a message is shared, but the file has no table for it"))
    }
}

enum Home {
    Header(Address),
    Heap([u8; 8]),
}

fn parse_pointer(input: &mut Input<'_>) -> Result<Home> {
    match (input.version(1..=3)?, input.u8()?) {
        (1, _) => input.skip(input.widths().size(6, 0, 1))?,
        (3, IN_HEAP) => return Ok(Home::Heap(input.u64()?.to_le_bytes())),
        _ => {}
    }
    input.address().map(Home::Header)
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
        Home::Header(address) => {
            ObjectHeader::read(reader, address).await?.find(pointer.kind).cloned()
        }
        Home::Heap(id) => from_table(reader, pointer.kind, &[&id]).await?.pop(),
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
    let heap = FractalHeap::read(reader, reader.superblock.shared_heaps.find(kind)?).await?;
    heap.messages(reader, kind, ids).await
}
