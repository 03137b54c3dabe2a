//! The version 1 B-tree that finds a dataset's chunks. Its size follows from their number alone.

use std::io::{self, Write};

use hdfref_model::grid;

use super::{Fields, UNDEFINED};

/// The children that every node has room for.
const CHILDREN: usize = 64;

/// A chunk in the file, or a node together with its first chunk's key.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    /// The linear index in the grid.
    pub(crate) index: u64,
    pub(crate) address: u64,
    pub(crate) length: u64,
}

/// The shape of one dataset's tree.
pub(crate) struct ChunkIndex {
    pub(crate) chunk_shape: Vec<u64>,
    pub(crate) grid: Vec<u64>,
    pub(crate) element_size: usize,
}

impl ChunkIndex {
    /// The bytes of the tree over `chunks` chunks.
    pub(crate) fn size(&self, chunks: u64) -> u64 {
        let above = |nodes: &u64| (*nodes > 1).then(|| nodes.div_ceil(CHILDREN as u64));
        let nodes: u64 = std::iter::successors(Some(chunks.div_ceil(CHILDREN as u64)), above).sum();
        nodes.saturating_mul(self.node_size() as u64)
    }

    /// Writes the tree of the sorted `chunks` from the leaves up, and gives its root.
    pub(crate) fn write(
        &self,
        mut chunks: Vec<Entry>,
        mut address: u64,
        out: &mut impl Write,
    ) -> io::Result<u64> {
        let Some(last) = chunks.last().copied() else { return Ok(UNDEFINED) };
        let step = self.node_size() as u64;
        for level in 0.. {
            let nodes: Vec<&[Entry]> = chunks.chunks(CHILDREN).collect();
            let mut parents = Vec::with_capacity(nodes.len());
            for (place, children) in nodes.iter().enumerate() {
                let next = nodes.get(place + 1).map(|next| next[0]);
                let left = if place == 0 { UNDEFINED } else { address - step };
                let right = next.map_or(UNDEFINED, |_| address + step);
                let node = Fields::new(b"TREE\x01")
                    .u8(level)
                    .u16(children.len() as u64)
                    .each([left, right], Fields::u64)
                    .each(*children, |node, child| self.key(node, *child, 0).u64(child.address));
                let node = match next {
                    Some(next) => self.key(node, next, 0),
                    None => self.key(node, Entry { length: 0, ..last }, 1),
                };
                out.write_all(&node.padded_to(self.node_size()).finish())?;
                parents.push(Entry { address, ..children[0] });
                address += step;
            }
            chunks = parents;
            if chunks.len() == 1 {
                break;
            }
        }
        Ok(address - step)
    }

    fn node_size(&self) -> usize {
        let key = 8 * (self.grid.len() + 2);
        24 + CHILDREN * (key + 8) + key
    }

    /// The key of the chunk that lies `past` chunks beyond `entry` on every axis.
    fn key(&self, out: Fields, entry: Entry, past: u64) -> Fields {
        let mut position = [0; super::MOST_AXES];
        grid::position_of(entry.index, &self.grid, &mut position[..self.grid.len()]);
        let corner = position
            .iter()
            .zip(&self.chunk_shape)
            .map(|(at, chunk)| chunk.saturating_mul(at.saturating_add(past)));
        out.u32(entry.length).u32(0).each(corner, Fields::u64).u64(past * self.element_size as u64)
    }
}
