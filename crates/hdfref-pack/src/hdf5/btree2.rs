//! Version 2 B-trees, built whole from sorted records.

use super::{Fields, Image, UNDEFINED, width_of};

const NODE_SIZE: usize = 512;
/// A node without its signature, version, kind and checksum.
const ROOM: usize = NODE_SIZE - 10;
const SPLIT_PERCENT: u64 = 100;
const MERGE_PERCENT: u64 = 40;

/// What the records of a tree are.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    HugeObjects = 1,
    LinkNames = 5,
    LinkOrder = 6,
    AttributeNames = 8,
    AttributeOrder = 9,
}

struct Tree {
    kind: Kind,
    /// The most records in and below a node of each height.
    capacities: Vec<usize>,
}

/// Writes the tree of `records`, which have one size, and gives its address if there are any.
pub(super) fn write(image: &mut Image, kind: Kind, records: &[Vec<u8>]) -> u64 {
    let Some(record_size) = records.first().map(Vec::len) else { return UNDEFINED };
    let mut tree = Tree { kind, capacities: vec![ROOM / record_size] };
    let mut height = 0;
    while tree.capacities[height] < records.len() {
        let pointer = 8 + tree.count_width() + tree.total_width(height);
        let own = (ROOM - pointer) / (record_size + pointer);
        tree.capacities.push(own + (own + 1) * tree.capacities[height]);
        height += 1;
    }
    let (root, count) = tree.node(image, height, records);
    let header = Fields::new(b"BTHD\0")
        .u8(kind as u64)
        .u32(NODE_SIZE as u64)
        .u16(record_size as u64)
        .u16(height as u64)
        .u8(SPLIT_PERCENT)
        .u8(MERGE_PERCENT)
        .u64(root)
        .u16(count)
        .u64(records.len() as u64);
    image.push(&header.checksum().finish())
}

impl Tree {
    fn count_width(&self) -> usize {
        width_of(self.capacities[0] as u64)
    }

    /// A pointer to a leaf has no total.
    fn total_width(&self, height: usize) -> usize {
        if height == 0 { 0 } else { width_of(self.capacities[height] as u64) }
    }

    /// Writes the subtree of `records`. Gives its address and the count of its own records.
    ///
    /// Children get even shares, which keeps each above the fill at which libhdf5 merges nodes.
    fn node(&self, image: &mut Image, height: usize, mut records: &[Vec<u8>]) -> (u64, u64) {
        let (mut own, mut pointers) = (Vec::new(), Fields::default());
        if let Some(below) = height.checked_sub(1) {
            let children = (records.len() + 1).div_ceil(self.capacities[below] + 1);
            for left in (1..=children).rev() {
                let (share, rest) = records.split_at((records.len() + 1) / left - 1);
                let (address, count) = self.node(image, below, share);
                pointers = pointers
                    .u64(address)
                    .uint(count, self.count_width())
                    .uint(share.len() as u64, self.total_width(below));
                own.extend(rest.first());
                records = rest.get(1..).unwrap_or_default();
            }
        }
        own.extend(records);
        let node = Fields::new(if height == 0 { b"BTLF\0" } else { b"BTIN\0" })
            .u8(self.kind as u64)
            .each(&own, |node, record| node.bytes(record))
            .bytes(&pointers.finish());
        (image.push(&node.checksum().padded_to(NODE_SIZE).finish()), own.len() as u64)
    }
}
