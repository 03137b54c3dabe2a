//! Object headers, versions 1 and 2, with their continuation blocks.
//!
//! HDF5 format specification, IV.A.1 and IV.A.2.q.

use alloc::collections::BTreeSet;
use alloc::format;
use alloc::vec::Vec;

use hdfref_core::{Bytes, Error, Locate, Result};
use nom::Parser;
use nom::combinator::cond;

use crate::address::{Address, Extent};
use crate::field::{ends_early, le_u8, le_u16, le_u32, number, signature, span, unused, version};
use crate::input::Input;
use crate::message::{Message, MessageKind};
use crate::reader::Reader;

pub(crate) const NAME: &str = "object header";
const CONTINUATION: &str = "object header continuation";
/// Fetched before the header's size is known. Most headers fit.
const GUESS: u64 = 512;

const TRACKS_ATTRIBUTE_ORDER: u8 = 0x04;
const HAS_ATTRIBUTE_THRESHOLDS: u8 = 0x10;
const HAS_TIMES: u8 = 0x20;
const MESSAGE_SHARED: u8 = 0x02;
const MESSAGE_ESSENTIAL: u8 = 0x80;

/// What an object is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ObjectKind {
    /// A group of links to other objects.
    Group,
    /// An array.
    Dataset,
    /// A datatype stored under a name.
    Datatype,
}

/// The messages that describe one object.
#[derive(Clone, Debug)]
pub struct ObjectHeader<'a> {
    /// Where the header lies, which identifies the object.
    pub address: Address,
    style: Style,
    messages: Vec<Message<'a>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Style {
    Version1,
    Version2 { ordered: bool },
}

impl<'a> ObjectHeader<'a> {
    /// Reads the header at `address`.
    pub async fn read(reader: &Reader<'a>, address: Address) -> Result<Self> {
        let mut header =
            Self::read_first_block(reader, address).await.in_structure(NAME, address.0)?;
        let (mut seen, mut searched) = (BTreeSet::new(), 0);
        loop {
            let blocks = header.continuations(reader, searched)?;
            if blocks.is_empty() {
                return Ok(header);
            }
            searched = header.messages.len();
            let mut queue = reader.queue(&blocks, |span| *span);
            while let Some((span, bytes)) = queue.next().await {
                let added = match seen.insert(span.address) {
                    true => bytes
                        .and_then(|bytes| header.add_continuation(reader, &bytes, span.address)),
                    false => Err(Error::corrupt("it continues into itself")),
                };
                added.in_structure(CONTINUATION, span.address.0)?;
            }
        }
    }

    async fn read_first_block(reader: &Reader<'a>, address: Address) -> Result<Self> {
        let mut bytes = reader.fetch(reader.clip(address.span(GUESS))).await?;
        let mut input = reader.input(&bytes);
        let (style, length) = parse_prefix(&mut input)?;
        let start = input.position();
        let trailer = if style == Style::Version1 { 0 } else { 4 };
        let size = length.saturating_add(start as u64).saturating_add(trailer);
        if size > bytes.len() as u64 {
            bytes = reader.fetch(address.span(size)).await?;
        }
        let mut header = Self { address, style, messages: Vec::with_capacity(16) };
        header.add_block(reader, &bytes, address, start, length)?;
        Ok(header)
    }

    fn continuations(&self, reader: &Reader<'_>, from: usize) -> Result<Vec<Extent>> {
        let parse = |input: &mut Input<'_>| input.parse(span(input.widths()));
        let recent = self.messages.iter().skip(from);
        let pointers = recent.filter(|message| message.kind == MessageKind::CONTINUATION);
        pointers.map(|message| message.parse(reader, parse)).collect()
    }

    fn add_continuation(
        &mut self,
        reader: &Reader<'_>,
        block: &Bytes<'a>,
        at: Address,
    ) -> Result<()> {
        let length = block.len() as u64;
        if self.style == Style::Version1 {
            return self.add_block(reader, block, at, 0, length);
        }
        reader.input(block).parse(signature(b"OCHK"))?;
        self.add_block(reader, block, at, 4, length.saturating_sub(8))
    }

    /// Adds the messages in the `length` bytes at `start` of `block`, which lies `at`.
    fn add_block(
        &mut self,
        reader: &Reader<'_>,
        block: &Bytes<'a>,
        at: Address,
        start: usize,
        length: u64,
    ) -> Result<()> {
        let mut whole = reader.input(block);
        whole.skip(start)?;
        let mut input = reader.input(whole.take(length)?);
        let smallest = match self.style {
            Style::Version1 => 8,
            Style::Version2 { ordered } => {
                whole.checksum().map(|()| if ordered { 6 } else { 4 })?
            }
        };
        while input.rest().len() >= smallest {
            let (kind, size, flags, creation_order) = self.parse_message_prefix(&mut input)?;
            let offset = start.saturating_add(input.position());
            input.skip(size)?;
            if kind.name() == MessageKind::UNKNOWN && flags & MESSAGE_ESSENTIAL != 0 {
                return Err(Error::unsupported(format!("it needs message type {}", kind.0)));
            }
            if kind != MessageKind::NIL {
                let bytes = block.part(offset, size.into()).ok_or_else(ends_early)?;
                let (shared, address) = (flags & MESSAGE_SHARED != 0, at.plus(offset as u64));
                self.messages.push(Message { kind, shared, creation_order, address, bytes });
            }
        }
        Ok(())
    }

    fn parse_message_prefix(
        &self,
        input: &mut Input<'_>,
    ) -> Result<(MessageKind, u16, u8, Option<u32>)> {
        let (kind, size, flags, order) = match self.style {
            Style::Version1 => input.parse((le_u16, le_u16, le_u8, unused(3).map(|()| None)))?,
            Style::Version2 { ordered } => {
                let order = cond(ordered, le_u16.map(u32::from));
                input.parse((le_u8.map(u16::from), le_u16, le_u8, order))?
            }
        };
        Ok((MessageKind(kind), size, flags, order))
    }

    /// Whether attributes carry the order that they were created in.
    pub fn tracks_attribute_order(&self) -> bool {
        self.style == Style::Version2 { ordered: true }
    }

    /// The messages of one kind, as they are stored.
    pub fn all(&self, kind: MessageKind) -> impl Iterator<Item = &Message<'a>> {
        self.messages.iter().filter(move |message| message.kind == kind)
    }

    /// The first message of one kind, as it is stored.
    pub fn find(&self, kind: MessageKind) -> Option<&Message<'a>> {
        self.all(kind).next()
    }

    /// What the object is, going by its messages.
    pub fn kind(&self) -> Result<ObjectKind> {
        let has = |kind| self.find(kind).is_some();
        if has(MessageKind::SYMBOL_TABLE) || has(MessageKind::LINK_INFO) {
            Ok(ObjectKind::Group)
        } else if has(MessageKind::DATATYPE) {
            Ok(if has(MessageKind::DATASPACE) { ObjectKind::Dataset } else { ObjectKind::Datatype })
        } else {
            Err(Error::corrupt("it is not a group, dataset or type")
                .in_structure(NAME, self.address.0))
        }
    }
}

/// The header's style, and the length of the messages in its first block.
fn parse_prefix(input: &mut Input<'_>) -> Result<(Style, u64)> {
    if !input.rest().starts_with(b"OHDR") {
        let (_, _, size, _) = input.parse((
            version(1..=1),
            unused(7), // counts of messages and of links to the object
            le_u32,    // size of the messages
            unused(4),
        ))?;
        return Ok((Style::Version1, size.into()));
    }
    let (_, _, flags) = input.parse((signature(b"OHDR"), version(2..=2), le_u8))?;
    let (_, _, size) = input.parse((
        cond(flags & HAS_TIMES != 0, unused(16)),
        cond(flags & HAS_ATTRIBUTE_THRESHOLDS != 0, unused(4)),
        number(1 << (flags & 3)), // size of the messages
    ))?;
    let style = Style::Version2 { ordered: flags & TRACKS_ATTRIBUTE_ORDER != 0 };
    Ok((style, size))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{refusal, whole};

    #[test]
    fn both_prefixes_give_the_size_of_the_messages() {
        let first = [1, 0, 3, 0, 1, 0, 0, 0, 24, 1, 0, 0, 0, 0, 0, 0];
        assert_eq!(whole(&first, parse_prefix), (Style::Version1, 280));
        let second = [&b"OHDR\x02\x35"[..], &[7; 20], &[24, 1]].concat();
        assert_eq!(whole(&second, parse_prefix), (Style::Version2 { ordered: true }, 280));
        assert!(refusal(b"OHDR\x03\0\0", parse_prefix).contains("version, 3"));
    }
}
