//! The inner loops that turn index entries into chunks. They allocate nothing.
//!
//! HDF5 format specification, III.A.1 for the keys of B-trees and appendix C for other entries.

use alloc::vec;
use alloc::vec::Vec;
use core::ops::Range;

use hdfref_core::{Error, Result};

use super::grid::{Chunk, Grid};
use super::order::Order;
use super::region::Region;
use super::trees::coordinates;
use crate::address::{Address, Extent};
use crate::btree1::Node;
use crate::field::{defined, ends_early, uint};
use crate::reader::Reader;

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

/// The checked contents of one leaf of an index.
#[derive(Clone, Copy)]
pub(super) enum Entries<'e> {
    Single(Extent, u32),
    /// These places of a dataset whose chunks all lie in order from an address.
    Implicit(&'e Order, Address, &'e Range<u64>),
    BTree1(&'e Node<'e>),
    /// Records of this size.
    BTree2(&'e [u8], u16),
    /// Entries of this size, from this place on.
    Array(&'e Order, &'e [u8], u8, u64),
}

pub(super) struct Decoder<'d, 'a, F> {
    pub(super) reader: &'d Reader<'a>,
    pub(super) grid: &'d Grid,
    pub(super) region: Option<&'d Region>,
    pub(super) cursor: &'d mut Cursor,
    pub(super) sink: &'d mut F,
    /// Whether entries only move the cursor.
    pub(super) muted: bool,
}

impl<F: FnMut(Chunk<'_>)> Decoder<'_, '_, F> {
    /// Gives the sink the chunks of `entries`.
    pub(super) fn decode(&mut self, entries: Entries<'_>) -> Result<()> {
        // With the rank and the width as constants, the loops over axes and bytes are unrolled.
        match (self.grid.counts.len(), self.reader.widths().offset) {
            (1, 8) => self.sized(1, 8)?.decode(entries),
            (2, 8) => self.sized(2, 8)?.decode(entries),
            (3, 8) => self.sized(3, 8)?.decode(entries),
            (4, 8) => self.sized(4, 8)?.decode(entries),
            (rank, width) => self.sized(rank, width.into())?.decode(entries),
        }
    }

    #[inline(always)]
    fn sized(&mut self, rank: usize, width: usize) -> Result<Loop<'_, F>> {
        Ok(Loop {
            position: self.cursor.position.get_mut(..rank).ok_or_else(ends_early)?,
            origin: self.cursor.origin.get_mut(..rank).ok_or_else(ends_early)?,
            started: &mut self.cursor.started,
            counts: self.grid.counts.get(..rank).ok_or_else(ends_early)?,
            shape: self.grid.chunk_shape.get(..rank).ok_or_else(ends_early)?,
            chunk_size: self.grid.chunk_size,
            width,
            base: Address(self.reader.widths().base),
            file_size: self.reader.size(),
            region: self.region,
            sink: self.sink,
            muted: self.muted,
        })
    }
}

/// All that the loop over one leaf needs, where the compiler can keep it in registers.
struct Loop<'l, F> {
    position: &'l mut [u64],
    origin: &'l mut [u64],
    started: &'l mut bool,
    counts: &'l [u64],
    shape: &'l [u64],
    chunk_size: u64,
    /// Bytes of an address.
    width: usize,
    base: Address,
    file_size: u64,
    region: Option<&'l Region>,
    sink: &'l mut F,
    muted: bool,
}

impl<F: FnMut(Chunk<'_>)> Loop<'_, F> {
    #[inline(always)]
    fn decode(mut self, entries: Entries<'_>) -> Result<()> {
        match entries {
            Entries::Single(span, mask) => self.emit(span, mask),
            Entries::Implicit(order, start, places) => self.implicit(order, start, places.clone()),
            Entries::BTree1(node) => self.btree1(node),
            Entries::BTree2(records, size) => self.btree2(records, size.into()),
            Entries::Array(order, entries, size, first) => {
                self.array(order, entries, size.into(), first)
            }
        }
    }

    /// Hands over the chunk at the cursor. One outside the dataset is left over from a shrink, or
    /// belongs to a write that has not finished.
    #[inline(always)]
    fn emit(&mut self, span: Extent, mask: u32) -> Result<()> {
        let (position, shape) = (&*self.position, self.shape);
        if !self.muted
            && position.iter().zip(self.counts).all(|(at, count)| at < count)
            && self.region.is_none_or(|region| region.contains(position))
        {
            span.check_within(self.file_size)?;
            let axes = position.iter().zip(self.counts);
            (self.sink)(Chunk {
                position,
                index: axes
                    .fold(0, |index, (at, count)| index.wrapping_mul(*count).wrapping_add(*at)),
                shape,
                offset: span.address.0,
                length: span.length,
                mask,
            });
        }
        Ok(())
    }

    /// Keys must rise, so that no chunk is listed twice and none hides from a lookup.
    #[inline(always)]
    fn check_order(&mut self, rose: Option<bool>) -> Result<()> {
        if core::mem::replace(self.started, true) && rose != Some(true) {
            return Err(Error::corrupt("its chunks are out of order"));
        }
        Ok(())
    }

    /// Hands over an entry: an address, followed by a size and a mask where there are filters.
    #[inline(always)]
    fn emit_entry(&mut self, entry: &[u8]) -> Result<()> {
        let (address, rest) = entry.split_at_checked(self.width).ok_or_else(ends_early)?;
        let Some(address) = defined(address)? else {
            return Ok(());
        };
        let (length, mask) = match rest.split_last_chunk() {
            Some((length, mask)) => (uint(length)?, u32::from_le_bytes(*mask)),
            None => (self.chunk_size, 0),
        };
        self.emit(self.base.plus(address).span(length), mask)
    }

    #[inline(always)]
    fn btree1(&mut self, node: &Node<'_>) -> Result<()> {
        let key_size = self.position.len().saturating_add(2).saturating_mul(8);
        for entry in node.entry_bytes().chunks_exact(key_size.saturating_add(self.width)) {
            let (key, child) = entry.split_at(key_size);
            let (&[a, b, c, d, mask @ ..], origin) =
                key.split_first_chunk::<8>().ok_or_else(ends_early)?;
            let mut rose = None;
            let axes = self.position.iter_mut().zip(&mut *self.origin).zip(self.shape);
            for (((at, known), chunk), start) in axes.zip(coordinates(origin)) {
                if start != *known {
                    rose = rose.or(Some(start > *known));
                    let is_next = Some(start) == known.checked_add(*chunk);
                    *at = if is_next { at.wrapping_add(1) } else { divide(start, *chunk)? };
                    *known = start;
                }
            }
            self.check_order(rose)?;
            if let Some(address) = defined(child)? {
                let length = u32::from_le_bytes([a, b, c, d]).into();
                self.emit(self.base.plus(address).span(length), u32::from_le_bytes(mask))?;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn btree2(&mut self, records: &[u8], record_size: usize) -> Result<()> {
        let position_size = self.position.len().saturating_mul(8);
        let entry_size = record_size.checked_sub(position_size).ok_or_else(ends_early)?;
        for record in records.chunks_exact(record_size) {
            let (entry, position) = record.split_at(entry_size);
            let mut rose = None;
            for (at, new) in self.position.iter_mut().zip(coordinates(position)) {
                rose = rose.or((new != *at).then_some(new > *at));
                *at = new;
            }
            self.check_order(rose)?;
            self.emit_entry(entry)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn array(&mut self, order: &Order, entries: &[u8], size: usize, first: u64) -> Result<()> {
        order.locate(first, self.position);
        for entry in entries.chunks_exact(size) {
            self.emit_entry(entry)?;
            order.advance(self.position);
        }
        Ok(())
    }

    #[inline(always)]
    fn implicit(&mut self, order: &Order, start: Address, places: Range<u64>) -> Result<()> {
        order.locate(places.start, self.position);
        for place in places {
            self.emit(start.plus(place.saturating_mul(self.chunk_size)).span(self.chunk_size), 0)?;
            order.advance(self.position);
        }
        Ok(())
    }
}

#[inline]
fn divide(start: u64, chunk: u64) -> Result<u64> {
    let exact = start.checked_div(chunk).filter(|at| at.wrapping_mul(chunk) == start);
    exact.ok_or_else(|| Error::corrupt("a chunk does not start on the grid of chunks"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::string::ToString;

    /// The position, offset and length of each chunk in `records`, for 3 chunks in 1,100 bytes.
    fn listed(records: &[(u8, u64)]) -> Result<Vec<(u64, u64, u64)>> {
        let record = |(at, position): &(u8, u64)| {
            [&[*at, 0, 7, 0, 0, 0, 0][..], &position.to_le_bytes()].concat()
        };
        let (bytes, mut found) = (Vec::from_iter(records.iter().flat_map(record)), Vec::new());
        let leaf = Loop {
            position: &mut [0],
            origin: &mut [0],
            started: &mut false,
            counts: &[3],
            shape: &[10],
            chunk_size: 40,
            width: 2,
            base: Address(1000),
            file_size: 1100,
            region: None,
            sink: &mut |it: Chunk<'_>| found.push((it.position[0], it.offset, it.length)),
            muted: false,
        };
        leaf.decode(Entries::BTree2(&bytes, 15)).map(|()| found)
    }

    #[test]
    fn chunks_past_the_dataset_are_passed_over() {
        assert_eq!(listed(&[(10, 0), (20, 2), (30, 3)]).unwrap(), [(0, 1010, 7), (2, 1020, 7)]);
    }

    #[test]
    fn chunks_must_rise_and_lie_in_the_file() {
        assert!(listed(&[(10, 1), (20, 1)]).unwrap_err().to_string().contains("out of order"));
        assert!(listed(&[(94, 0)]).unwrap_err().to_string().contains("outside the file"));
    }
}
