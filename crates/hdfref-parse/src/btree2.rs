//! Version 2 B-trees, which index links, attributes, huge heap objects and chunks.
//!
//! HDF5 format specification, III.A.2.

use alloc::vec;
use alloc::vec::Vec;
use core::cmp::Ordering;

use hdfref_core::{Bytes, Error, Locate, Result};

use crate::address::{Address, Extent, Widths, bytes_to_hold, table_size};
use crate::field::{
    checksummed, ends_early, le_u8, le_u16, le_u32, length, optional_address, signature, unknown,
    unused, version,
};
use crate::input::Input;
use crate::reader::Reader;

const HEADER: &str = "B-tree v2 header";
pub(crate) const NODE: &str = "B-tree v2 node";
/// A node's signature, version and kind.
const PREFIX: u8 = 6;
/// The prefix and the checksum.
const FRAME: u64 = 10;
/// Each level at least doubles the records, whose count has 64 bits.
const DEEPEST: u16 = 64;

/// Whether a subtree between two records, or an open end, may hold anything wanted.
pub(crate) type Enter<'f> = &'f mut (dyn FnMut(Option<&[u8]>, Option<&[u8]>) -> bool + Send);

/// The header of a version 2 B-tree.
#[derive(Clone, Debug)]
pub struct BTree2 {
    pub(crate) kind: u8,
    pub(crate) record_size: u16,
    widths: Widths,
    root: Option<(Address, u16)>,
    /// Bytes of a child's count of its own records.
    count_width: u8,
    /// For each level of internal nodes from the lowest up, bytes of a pointer to a child.
    pointer_sizes: Vec<u64>,
}

/// Neighbouring records: a leaf, or one record of an internal node that is checked already.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub(crate) span: Extent,
    pub(crate) count: u64,
    is_node: bool,
}

impl BTree2 {
    /// Reads the header at `address`.
    pub async fn read(reader: &Reader<'_>, address: Address) -> Result<Self> {
        let bytes = reader.fetch(address.span(reader.widths().size(22, 1, 1))).await;
        bytes
            .and_then(|bytes| Self::parse(&mut reader.input(&bytes)))
            .in_structure(HEADER, address.0)
    }

    fn parse(input: &mut Input<'_>) -> Result<Self> {
        let widths = input.widths();
        let (_, _, kind, node_size, record_size, depth, _, root, root_count, _) =
            input.parse(checksummed((
                signature(b"BTHD"),
                version(0..=0),
                le_u8,                    // type
                le_u32,                   // node size
                le_u16,                   // record size
                le_u16,                   // depth
                unused(2),                // split and merge percent
                optional_address(widths), // root node
                le_u16,                   // records in the root node
                length(widths),           // records in the tree
            )))?;
        if record_size == 0 || depth > DEEPEST {
            return Err(Error::corrupt("its records are empty, or it is impossibly deep"));
        }

        // The width of each count follows from the most records that could lie below it.
        let room = u64::from(node_size).saturating_sub(FRAME);
        let mut below = room.checked_div(record_size.into()).unwrap_or_default();
        let (count_width, mut total_width) = (bytes_to_hold(below), 0);
        let pointer_sizes = (0..depth).map(|_| {
            let pointer = widths.size(count_width.saturating_add(total_width).into(), 1, 0);
            let entry = pointer.saturating_add(record_size.into());
            let records = room.saturating_sub(pointer).checked_div(entry).unwrap_or_default();
            below = table_size(records, records.saturating_add(1), below);
            total_width = bytes_to_hold(below);
            pointer
        });
        let (pointer_sizes, root) = (pointer_sizes.collect(), root.map(|root| (root, root_count)));
        Ok(Self { kind, record_size, widths, root, count_width, pointer_sizes })
    }

    /// The node at `address`, with `height` levels below it.
    fn node(&self, address: Address, count: u64, height: usize) -> Run {
        let pointer = height.checked_sub(1).and_then(|level| self.pointer_sizes.get(level));
        let records = table_size(FRAME, count, self.record_size.into());
        let size =
            table_size(records, count.saturating_add(1), pointer.copied().unwrap_or_default());
        Run { span: address.span(size), count, is_node: true }
    }

    /// The runs of records in their order, but for the subtrees that `enter` turns down.
    pub(crate) async fn runs(&self, reader: &Reader<'_>, enter: Enter<'_>) -> Result<Vec<Run>> {
        let Some((root, count)) = self.root else {
            return Ok(Vec::new());
        };
        let mut level = vec![self.node(root, count.into(), self.pointer_sizes.len())];
        for height in (0..self.pointer_sizes.len()).rev() {
            let mut below = Vec::new();
            let mut queue = reader
                .queue(&level, |run| if run.is_node { run.span } else { run.span.address.span(0) });
            while let Some((run, bytes)) = queue.next().await {
                match run.is_node {
                    true => bytes
                        .and_then(|bytes| self.expand(&bytes, *run, height, enter, &mut below))
                        .in_structure(NODE, run.span.address.0)?,
                    false => below.push(*run),
                }
            }
            level = below;
        }
        Ok(level)
    }

    /// Adds an internal node's records and its children, which have `height` levels below them.
    fn expand(
        &self,
        bytes: &[u8],
        node: Run,
        height: usize,
        enter: Enter<'_>,
        below: &mut Vec<Run>,
    ) -> Result<()> {
        let pointer_size = self.pointer_sizes.get(height).copied().unwrap_or_default();
        let mut input = self.open(bytes, b"BTIN")?;
        let size = u64::from(self.record_size);
        let mut records =
            input.take(node.count.saturating_mul(size))?.chunks_exact(self.record_size.into());
        let (mut place, mut lower) = (node.span.address.plus(PREFIX.into()), None);
        for _ in 0..=node.count {
            let mut pointer = Input::new(input.take(pointer_size)?, self.widths);
            let upper = records.next();
            if enter(lower, upper) {
                below.push(self.node(pointer.address()?, pointer.uint(self.count_width)?, height));
            }
            if upper.is_some() && enter(upper, upper) {
                below.push(Run { span: place.span(size), count: 1, is_node: false });
            }
            (place, lower) = (place.plus(size), upper);
        }
        input.checksum()
    }

    fn open<'b>(&self, bytes: &'b [u8], magic: &'static [u8; 4]) -> Result<Input<'b>> {
        let mut input = Input::new(bytes, self.widths);
        match input.parse((signature(magic), version(0..=0), le_u8))? {
            (.., kind) if kind == self.kind => Ok(input),
            (.., other) => Err(unknown("kind", other)),
        }
    }

    /// The records in the `bytes` of `run`, end to end.
    pub(crate) fn records<'b>(&self, run: &Run, bytes: &'b [u8]) -> Result<&'b [u8]> {
        if !run.is_node {
            return Ok(bytes);
        }
        let mut input = self.open(bytes, b"BTLF")?;
        let records = input.take(run.count.saturating_mul(self.record_size.into()))?;
        input.checksum().map(|()| records)
    }

    /// The records that `compare` finds equal to what is sought, in their order.
    pub async fn find<'a>(
        &self,
        reader: &Reader<'a>,
        compare: &(dyn Fn(&[u8]) -> Ordering + Sync),
    ) -> Result<Vec<Bytes<'a>>> {
        let mut enter = |lower: Option<&[u8]>, upper: Option<&[u8]>| {
            lower.is_none_or(|lower| compare(lower).is_le())
                && upper.is_none_or(|upper| compare(upper).is_ge())
        };
        let runs = self.runs(reader, &mut enter).await?;
        let (mut queue, mut found) = (reader.queue(&runs, |run| run.span), Vec::new());
        while let Some((run, bytes)) = queue.next().await {
            let collected = bytes.and_then(|bytes| {
                let mut start = if run.is_node { PREFIX.into() } else { 0 };
                for record in self.records(run, &bytes)?.chunks_exact(self.record_size.into()) {
                    if compare(record).is_eq() {
                        found.push(bytes.part(start, record.len()).ok_or_else(ends_early)?);
                    }
                    start = start.saturating_add(record.len());
                }
                Ok(())
            });
            collected.in_structure(NODE, run.span.address.0)?;
        }
        Ok(found)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{refusal, sealed, whole};

    fn header(record_size: u8, depth: u8) -> Vec<u8> {
        let sizes = [0, 2, 0, 0, record_size, 0, depth, 0];
        sealed(&[b"BTHD\0\x05", &sizes, &[100, 40], &[8, 0, 3, 0], &[200, 0]])
    }

    #[test]
    fn pointers_widen_with_the_records_below_them() {
        let tree = whole(&header(11, 2), BTree2::parse);
        assert_eq!((tree.kind, tree.root), (5, Some((Address(1008), 3))));
        // A leaf of 512 bytes holds 45 records, and a node above it over a thousand.
        assert_eq!(tree.pointer_sizes, [2 + 1, 2 + 1 + 2]);
    }

    #[test]
    fn empty_records_and_endless_depth_are_refused() {
        assert!(refusal(&header(0, 1), BTree2::parse).contains("empty"));
        assert!(refusal(&header(11, 65), BTree2::parse).contains("deep"));
    }
}
