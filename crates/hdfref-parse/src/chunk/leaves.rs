//! The lowest parts of an index: found first, then fetched and decoded in order.
//!
//! HDF5 format specification, III.A.1, III.A.2 and appendix C.

use alloc::vec::Vec;
use core::ops::Range;

use hdfref_core::{Locate, Result};

use super::decode::{Decoder, Entries};
use super::grid::Chunk;
use super::order::Order;
use super::pages::Page;
use crate::address::{Address, Extent};
use crate::btree1::{self, BTree1};
use crate::btree2::{self, BTree2, Run};

/// Chunks that an implicit index gives at a time.
pub(super) const IMPLICIT_BATCH: u16 = 4096;

/// The parts of an index that hold its entries.
#[derive(Clone, Debug)]
pub(super) enum Leaves {
    None,
    Single(Extent, u32),
    Implicit(Order, Address, Vec<Range<u64>>),
    BTree1(BTree1, Vec<Extent>),
    BTree2(BTree2, Vec<Run>),
    Array(Order, u8, Vec<Page>),
}

impl Leaves {
    pub(super) fn len(&self) -> usize {
        match self {
            Self::None => 0,
            Self::Single(..) => 1,
            Self::Implicit(.., batches) => batches.len(),
            Self::BTree1(_, spans) => spans.len(),
            Self::BTree2(_, runs) => runs.len(),
            Self::Array(.., pages) => pages.len(),
        }
    }

    /// The most chunks that one leaf holds.
    pub(super) fn capacity(&self, leaf: usize) -> u64 {
        match self {
            Self::None | Self::Single(..) => 1,
            Self::Implicit(..) => IMPLICIT_BATCH.into(),
            Self::BTree1(tree, _) => tree.capacity,
            Self::BTree2(_, runs) => runs.get(leaf).map_or(0, |run| run.count),
            Self::Array(.., pages) => pages.get(leaf).map_or(0, |page| page.count),
        }
    }

    /// Decodes the first of the leaves `due`. The others are fetched along with it.
    pub(super) async fn decode<F: FnMut(Chunk<'_>)>(
        &self,
        due: Range<usize>,
        decoder: &mut Decoder<'_, '_, F>,
    ) -> Result<()> {
        let reader = decoder.reader;
        match self {
            Self::None => {}
            Self::Single(span, mask) => decoder.decode(Entries::Single(*span, *mask))?,
            Self::Implicit(order, start, batches) => {
                if let Some(places) = batches.get(due.start) {
                    reader.charge(places.end.saturating_sub(places.start))?;
                    decoder.decode(Entries::Implicit(order, *start, places))?;
                }
            }
            Self::BTree1(tree, spans) => {
                let mut queue = reader.queue(spans.get(due).unwrap_or_default(), |span| *span);
                if let Some((span, bytes)) = queue.next().await {
                    bytes
                        .and_then(|bytes| {
                            decoder.decode(Entries::BTree1(&tree.node(warm(&bytes), Some(0))?))
                        })
                        .in_structure(btree1::NAME, span.address.0)?;
                }
            }
            Self::BTree2(tree, runs) => {
                let mut queue = reader.queue(runs.get(due).unwrap_or_default(), |run| run.span);
                if let Some((run, bytes)) = queue.next().await {
                    let decoded = bytes.and_then(|bytes| {
                        decoder.decode(Entries::BTree2(
                            tree.records(run, warm(&bytes))?,
                            tree.record_size,
                        ))
                    });
                    decoded.in_structure(btree2::NODE, run.span.address.0)?;
                }
            }
            Self::Array(order, size, pages) => {
                let mut queue = reader.queue(pages.get(due).unwrap_or_default(), |page| page.span);
                if let Some((page, bytes)) = queue.next().await {
                    let decoded = bytes.and_then(|bytes| {
                        let entries = page.entries(reader, warm(&bytes), *size)?;
                        decoder.decode(Entries::Array(order, entries, *size, page.first))
                    });
                    decoded.in_structure("array index block", page.span.address.0)?;
                }
            }
        }
        Ok(())
    }
}

/// Loads all cache lines of a leaf at once. Leaves lie scattered, so decoding would wait for each.
fn warm(leaf: &[u8]) -> &[u8] {
    core::hint::black_box(leaf.iter().step_by(64).take(256).fold(0, |all, byte| all ^ byte));
    leaf
}
