//! Version 1 B-tree nodes, which index old-style groups and chunks.
//!
//! HDF5 format specification, III.A.1.

use hdfref_core::{Error, Result};

use crate::address::{Address, Extent, Widths, table_size};
use crate::field::{le_u8, le_u16, signature, unknown, unused};
use crate::input::Input;
use crate::reader::Reader;

pub(crate) const NAME: &str = "B-tree v1 node";

/// What all nodes of one tree have in common.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BTree1 {
    kind: u8,
    key_size: usize,
    widths: Widths,
    /// The most children of a node.
    pub(crate) capacity: u64,
}

/// Children, each between two keys.
pub(crate) struct Node<'b> {
    tree: BTree1,
    /// Zero where the children are not nodes of the tree.
    pub(crate) level: u8,
    /// Each child's address after the key before it.
    entries: &'b [u8],
    last_key: &'b [u8],
}

impl BTree1 {
    pub(crate) fn of_group(reader: &Reader<'_>) -> Self {
        Self::new(reader, 0, reader.widths().length.into(), reader.superblock.ranks.groups)
    }

    pub(crate) fn of_chunks(reader: &Reader<'_>, rank: usize) -> Self {
        Self::new(
            reader,
            1,
            rank.saturating_add(2).saturating_mul(8),
            reader.superblock.ranks.chunks,
        )
    }

    fn new(reader: &Reader<'_>, kind: u8, key_size: usize, half: u16) -> Self {
        Self {
            kind,
            key_size,
            widths: reader.widths(),
            capacity: u64::from(half).saturating_mul(2),
        }
    }

    fn entry_size(self) -> usize {
        self.key_size.saturating_add(self.widths.offset.into())
    }

    /// The bytes that a node at `address` may fill.
    pub(crate) fn span(self, reader: &Reader<'_>, address: Address) -> Extent {
        let frame = self.widths.size(8, 2, 0).saturating_add(self.key_size as u64);
        reader.clip(address.span(table_size(frame, self.capacity, self.entry_size() as u64)))
    }

    /// The address of a `child`, from its stored bytes.
    pub(crate) fn address(self, child: &[u8]) -> Result<Address> {
        Input::new(child, self.widths).address()
    }

    /// Parses a node. Below the root its `level` is known, which rules out cycles.
    pub(crate) fn node(self, bytes: &[u8], level: Option<u8>) -> Result<Node<'_>> {
        let mut input = Input::new(bytes, self.widths);
        let siblings = self.widths.size(0, 2, 0);
        let (_, kind, found, used, _) =
            input.parse((signature(b"TREE"), le_u8, le_u8, le_u16, unused(siblings)))?;
        if kind != self.kind {
            return Err(unknown("kind", kind));
        }
        if level.is_some_and(|level| level != found) {
            return Err(Error::corrupt("it is not one level below its parent"));
        }
        let entries = input.take(self.entry_size().saturating_mul(used.into()))?;
        Ok(Node { tree: self, level: found, entries, last_key: input.take(self.key_size)? })
    }
}

impl<'b> Node<'b> {
    /// Each child's first key and stored address.
    #[inline]
    pub(crate) fn entries(&self) -> impl Iterator<Item = (&'b [u8], &'b [u8])> + use<'b> {
        let key_size = self.tree.key_size;
        self.entries.chunks_exact(self.tree.entry_size()).map(move |entry| entry.split_at(key_size))
    }

    /// The same, end to end.
    pub(crate) fn entry_bytes(&self) -> &'b [u8] {
        self.entries
    }

    /// The key after each child.
    pub(crate) fn upper_keys(&self) -> impl Iterator<Item = &'b [u8]> + use<'b> {
        self.entries().skip(1).map(|(key, _)| key).chain([self.last_key])
    }

    /// Each child's address.
    pub(crate) fn children(&self) -> impl Iterator<Item = Result<Address>> + use<'b> {
        let tree = self.tree;
        self.entries().map(move |(_, child)| tree.address(child))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{WIDTHS, refusal, whole};

    const TREE: BTree1 = BTree1 { kind: 0, key_size: 2, widths: WIDTHS, capacity: 4 };
    const NODE: &[u8] = b"TREE\0\x01\x02\0\xff\xff\xff\xffaa\x10\0bb\x20\0cc";

    #[test]
    fn children_lie_between_keys() {
        let node = whole(NODE, |it| TREE.node(it.rest(), Some(1)));
        assert!(node.children().map(Result::unwrap).eq([Address(1016), Address(1032)]));
        assert!(node.upper_keys().eq([b"bb", b"cc"]));
    }

    #[test]
    fn a_node_at_another_level_is_refused() {
        assert!(refusal(NODE, |it| TREE.node(it.rest(), Some(0))).contains("one level below"));
    }
}
