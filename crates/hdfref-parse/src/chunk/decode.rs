//! The inner loops that turn index entries into chunks. They allocate nothing.

use alloc::vec;
use alloc::vec::Vec;

use super::order::Order;
use super::region::Region;
use super::trees::coordinates;
use super::{Chunk, Grid};
use crate::address::Address;
use crate::btree1::Node;
use crate::input::{defined, ends_early, uint};
use crate::reader::Reader;
use crate::{Error, Result};

/// Where a chunk is stored.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) address: Address,
    pub(super) length: u64,
    pub(super) mask: u32,
}

/// The position that a listing has reached.
#[derive(Clone, Debug)]
pub(super) struct Cursor {
    position: Vec<u64>,
    /// The first element of `position`, which spares most divisions under a version 1 B-tree.
    origin: Vec<u64>,
    started: bool,
}

impl Cursor {
    pub(super) fn new(rank: usize) -> Self {
        Self { position: vec![0; rank], origin: vec![0; rank], started: false }
    }
}

pub(super) struct Decoder<'d, 'a, F> {
    pub(super) reader: &'d Reader<'a>,
    pub(super) grid: &'d Grid,
    pub(super) region: Option<&'d Region>,
    pub(super) cursor: &'d mut Cursor,
    pub(super) sink: &'d mut F,
}

impl<F: FnMut(Chunk<'_>)> Decoder<'_, '_, F> {
    /// Hands over the chunk at the cursor. One outside the dataset is left over from a shrink, or
    /// belongs to a write that has not finished.
    #[inline(always)]
    pub(super) fn emit(&mut self, Place { address, length, mask }: Place) -> Result<()> {
        let position = &self.cursor.position[..];
        if position.iter().zip(&self.grid.counts).all(|(at, count)| at < count)
            && self.region.is_none_or(|region| region.contains(position))
        {
            self.reader.check_within(address.span(length))?;
            (self.sink)(Chunk {
                position,
                shape: &self.grid.chunk_shape,
                offset: address.0,
                length,
                mask,
            });
        }
        Ok(())
    }

    /// Keys must rise, so that no chunk is listed twice and none hides from a lookup.
    #[inline(always)]
    fn check_order(&mut self, rose: Option<bool>) -> Result<()> {
        if core::mem::replace(&mut self.cursor.started, true) && rose != Some(true) {
            return Err(Error::corrupt("its chunks are out of order"));
        }
        Ok(())
    }

    #[inline(always)]
    fn address(&self, stored: &[u8]) -> Result<Option<Address>> {
        Ok(defined(stored)?.map(|stored| Address(self.reader.widths().base).plus(stored)))
    }

    /// An address, followed by a size and a filter mask where there are filters.
    #[inline(always)]
    fn place(&self, entry: &[u8]) -> Result<Option<Place>> {
        let (address, rest) =
            entry.split_at_checked(self.reader.widths().offset.into()).ok_or_else(ends_early)?;
        let (length, mask) = match rest.split_last_chunk() {
            Some((length, mask)) => (uint(length)?, u32::from_le_bytes(*mask)),
            None => (self.grid.chunk_size, 0),
        };
        Ok(self.address(address)?.map(|address| Place { address, length, mask }))
    }

    pub(super) fn btree1_leaf(&mut self, node: &Node<'_>) -> Result<()> {
        for (key, child) in node.entries() {
            let (&[a, b, c, d, mask @ ..], origin) =
                key.split_first_chunk::<8>().ok_or_else(ends_early)?;
            let Cursor { position, origin: known, .. } = &mut *self.cursor;
            let mut rose = None;
            let axes = position.iter_mut().zip(known).zip(&self.grid.chunk_shape);
            for (((at, known), chunk), start) in axes.zip(coordinates(origin)) {
                if start != *known {
                    rose = rose.or(Some(start > *known));
                    let is_next = Some(start) == known.checked_add(*chunk);
                    *at = if is_next { at.wrapping_add(1) } else { divide(start, *chunk)? };
                    *known = start;
                }
            }
            self.check_order(rose)?;
            if let Some(address) = self.address(child)? {
                let length = u32::from_le_bytes([a, b, c, d]).into();
                self.emit(Place { address, length, mask: u32::from_le_bytes(mask) })?;
            }
        }
        Ok(())
    }

    pub(super) fn btree2_records(&mut self, records: &[u8], record_size: u16) -> Result<()> {
        let place_size =
            usize::from(record_size).saturating_sub(self.grid.counts.len().saturating_mul(8));
        for record in records.chunks_exact(record_size.into()) {
            let (place, position) = record.split_at(place_size);
            let mut rose = None;
            for (at, new) in self.cursor.position.iter_mut().zip(coordinates(position)) {
                rose = rose.or((new != *at).then_some(new > *at));
                *at = new;
            }
            self.check_order(rose)?;
            if let Some(place) = self.place(place)? {
                self.emit(place)?;
            }
        }
        Ok(())
    }

    /// The `entries` of an array, from the place `first` on.
    pub(super) fn array_entries(
        &mut self,
        order: &Order,
        first: u64,
        entries: &[u8],
        size: u8,
    ) -> Result<()> {
        order.locate(first, &mut self.cursor.position);
        for entry in entries.chunks_exact(size.into()) {
            if let Some(place) = self.place(entry)? {
                self.emit(place)?;
            }
            order.advance(&mut self.cursor.position);
        }
        Ok(())
    }

    /// The chunks at `places` of a dataset whose chunks all lie in order from `start`.
    pub(super) fn implicit(
        &mut self,
        order: &Order,
        start: Address,
        places: core::ops::Range<u64>,
    ) -> Result<()> {
        order.locate(places.start, &mut self.cursor.position);
        let length = self.grid.chunk_size;
        for place in places {
            self.emit(Place {
                address: start.plus(place.saturating_mul(length)),
                length,
                mask: 0,
            })?;
            order.advance(&mut self.cursor.position);
        }
        Ok(())
    }
}

#[inline]
fn divide(start: u64, chunk: u64) -> Result<u64> {
    let exact = start.checked_div(chunk).filter(|at| at.wrapping_mul(chunk) == start);
    exact.ok_or_else(|| Error::corrupt("a chunk does not start on the grid of chunks"))
}
