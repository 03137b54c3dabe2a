//! Dense storage of links or attributes: a fractal heap, and a B-tree over their names' hashes.
//!
//! HDF5 format specification, IV.A.2.c and IV.A.2.v, and record types 5 and 8 of III.A.2.

use alloc::vec::Vec;
use core::cmp::Ordering;

use hdfref_core::{Result, try_join};

use crate::address::Address;
use crate::btree2::BTree2;
use crate::checksum::lookup3;
use crate::field::{bytes, le_u8, le_u32, version};
use crate::heap::FractalHeap;
use crate::input::Input;
use crate::message::{Message, MessageKind};
use crate::reader::Reader;
use crate::shared;

const TRACKS_CREATION_ORDER: u8 = 0x01;
const RECORD_IS_SHARED: u8 = 0x02;

#[derive(Clone, Copy)]
pub(crate) struct Dense {
    heap: Address,
    names: Address,
}

impl Dense {
    /// The storage named by a link info or attribute info message, unless all is in the header.
    pub(crate) fn of(reader: &Reader<'_>, info: Option<&Message<'_>>) -> Result<Option<Self>> {
        let Some(info) = info else {
            return Ok(None);
        };
        let counter_size = if info.kind == MessageKind::LINK_INFO { 8 } else { 2 };
        info.parse(reader, |input| Self::parse(input, counter_size))
    }

    fn parse(input: &mut Input<'_>, counter_size: u8) -> Result<Option<Self>> {
        let (_, flags) = input.parse((version(0..=0), le_u8))?;
        input.skip(if flags & TRACKS_CREATION_ORDER != 0 { counter_size } else { 0 })?;
        input.optional_address()?.map(|heap| Ok(Self { heap, names: input.address()? })).transpose()
    }

    /// All link messages, or those whose name has the same hash as `name`.
    pub(crate) async fn links<'a>(
        self,
        reader: &Reader<'a>,
        name: Option<&[u8]>,
    ) -> Result<Vec<Message<'a>>> {
        let hash = name.map(lookup3);
        let compare = |record: &[u8]| match (hash, record.first_chunk()) {
            (Some(hash), Some(stored)) => u32::from_le_bytes(*stored).cmp(&hash),
            _ => Ordering::Equal,
        };
        let records =
            async { BTree2::read(reader, self.names).await?.find(reader, &compare).await };
        let (heap, records) = try_join(FractalHeap::read(reader, self.heap), records).await?;
        let ids: Vec<&[u8]> =
            records.iter().map(|record| record.get(4..).unwrap_or_default()).collect();
        Message::in_heap(reader, &heap, MessageKind::LINK, &ids).await
    }

    /// All attribute messages.
    pub(crate) async fn attributes<'a>(self, reader: &Reader<'a>) -> Result<Vec<Message<'a>>> {
        let all = |_: &[u8]| Ordering::Equal;
        let records = async { BTree2::read(reader, self.names).await?.find(reader, &all).await };
        let (heap, records) = try_join(FractalHeap::read(reader, self.heap), records).await?;
        let (mut own, mut in_table) = ((Vec::new(), Vec::new()), (Vec::new(), Vec::new()));
        for record in &records {
            let mut input = Input::new(record, reader.widths());
            let (id, flags, order) = input.parse((bytes(8), le_u8, le_u32))?;
            let (ids, orders) =
                if flags & RECORD_IS_SHARED == 0 { &mut own } else { &mut in_table };
            ids.push(id);
            orders.push(order);
        }
        let mut messages = Message::in_heap(reader, &heap, MessageKind::ATTRIBUTE, &own.0).await?;
        if !in_table.0.is_empty() {
            messages.extend(shared::from_table(reader, MessageKind::ATTRIBUTE, &in_table.0).await?);
        }
        for (message, order) in messages.iter_mut().zip(own.1.into_iter().chain(in_table.1)) {
            message.creation_order = Some(order);
        }
        Ok(messages)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::whole;

    #[test]
    fn a_counter_of_creation_comes_before_the_addresses() {
        let dense = whole(&[0, 1, 9, 9, 16, 0, 32, 0], |it| Dense::parse(it, 2)).unwrap();
        assert_eq!((dense.heap, dense.names), (Address(1016), Address(1032)));
        assert!(whole(&[0, 0, 0xff, 0xff], |it| Dense::parse(it, 8)).is_none());
    }
}
