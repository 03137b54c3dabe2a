//! The leaves of the two B-trees that index chunks.
//!
//! HDF5 format specification, III.A.1 (node type 1) and III.A.2 (record types 10 and 11).

use alloc::vec;
use alloc::vec::Vec;

use byteorder::{ByteOrder, LittleEndian};
use hdfref_core::{Locate, Result};

use super::region::Region;
use crate::address::{Address, Extent};
use crate::btree1::{self, BTree1};
use crate::btree2::{BTree2, Run};
use crate::reader::Reader;

/// The coordinates that end a record, or that follow the size and mask in a key.
#[inline]
pub(super) fn coordinates(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks::<8>().0.iter().map(|word| LittleEndian::read_u64(word))
}

/// The leaves under `root` that may hold a chunk of `region`, in order.
pub(super) async fn btree1_leaves(
    reader: &Reader<'_>,
    tree: BTree1,
    root: Address,
    chunk_shape: &[u64],
    region: Option<&Region>,
) -> Result<Vec<Extent>> {
    let (mut lower, mut upper) = (Vec::new(), Vec::new());
    let mut wants = |first: &[u8], next: Option<&[u8]>| {
        region.is_none_or(|region| {
            let position = |key| key_position(key, chunk_shape);
            let upper_key = next.unwrap_or_default();
            if region.lies_outside(position(first), position(upper_key)) {
                return false;
            }
            for (key, bound) in [(first, &mut lower), (upper_key, &mut upper)] {
                bound.clear();
                bound.extend(position(key));
            }
            // A key whose last, extra coordinate is not zero lies just past its position.
            if next.is_some_and(|key| key.ends_with(&[0; 8])) {
                step_back(&mut upper);
            }
            region.meets(&lower, &upper)
        })
    };
    let (mut spans, mut level) = (vec![tree.span(reader, root)], None);
    while level != Some(0) && !spans.is_empty() {
        let (mut queue, mut below, expected) =
            (reader.queue(&spans, |span| *span), Vec::new(), level);
        while let Some((span, bytes)) = queue.next().await {
            let added = bytes.and_then(|bytes| {
                let node = tree.node(&bytes, expected)?;
                level = Some(node.level.saturating_sub(1));
                if node.level == 0 {
                    below.push(*span);
                    return Ok(());
                }
                // The key after the last child is not that of a chunk, so it bounds nothing.
                let nexts = node.entries().skip(1).map(|(key, _)| Some(key)).chain([None]);
                for ((first, child), next) in node.entries().zip(nexts) {
                    if wants(first, next) {
                        below.push(tree.span(reader, tree.address(child)?));
                    }
                }
                Ok(())
            });
            added.in_structure(btree1::NAME, span.address.0)?;
        }
        spans = below;
    }
    Ok(spans)
}

fn key_position(key: &[u8], chunk_shape: &[u64]) -> impl Iterator<Item = u64> {
    let origin = coordinates(key.get(8..).unwrap_or_default());
    origin.zip(chunk_shape).filter_map(|(at, chunk)| at.checked_div(*chunk))
}

/// Makes a bound that leaves out its own position into one that takes it in.
fn step_back(bound: &mut [u64]) {
    for at in bound.iter_mut().rev() {
        *at = at.wrapping_sub(1);
        if *at != u64::MAX {
            return;
        }
    }
}

/// The runs of `tree` that may hold a chunk of `region`, in order. Records end in `rank` coordinates.
pub(super) async fn btree2_runs(
    reader: &Reader<'_>,
    tree: &BTree2,
    rank: usize,
    region: Option<&Region>,
) -> Result<Vec<Run>> {
    let place_size = usize::from(tree.record_size).saturating_sub(rank.saturating_mul(8));
    let (mut lower, mut upper) = (Vec::new(), Vec::new());
    let mut enter = |before: Option<&[u8]>, after: Option<&[u8]>| {
        region.is_none_or(|region| {
            for (record, bound) in [(before, &mut lower), (after, &mut upper)] {
                bound.clear();
                bound.extend(coordinates(
                    record.and_then(|it| it.get(place_size..)).unwrap_or_default(),
                ));
            }
            region.meets(&lower, &upper)
        })
    };
    tree.runs(reader, &mut enter).await
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_gives_the_position_of_its_chunk() {
        let key = [[9, 0, 0, 0, 0, 0, 0, 0], 20u64.to_le_bytes(), [0; 8], [0; 8]].concat();
        let mut position = Vec::from_iter(key_position(&key, &[10, 4]));
        assert_eq!(position, [2, 0]);
        step_back(&mut position);
        assert_eq!(position, [1, u64::MAX]);
    }
}
