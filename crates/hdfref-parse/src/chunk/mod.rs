//! Lists a dataset's chunks, whichever of the six indexes finds them.
//!
//! A listing first finds the index's leaves, a level at a time, then decodes them in order. So it
//! can stop and go on, and its round trips grow only with the index's depth and size.
//!
//! HDF5 format specification, IV.A.2.i and appendix C.

mod decode;
mod extensible_array;
mod fixed_array;
mod grid;
mod leaves;
mod order;
mod pages;
mod region;
mod trees;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use decode::{Cursor, Decoder};
pub use grid::Chunk;
use grid::Grid;
use leaves::{IMPLICIT_BATCH, Leaves};
use order::Order;
use region::Region;
pub use region::Stride;

use hdfref_core::{Error, Locate, Result};

use crate::address::{Address, product};
use crate::btree1::BTree1;
use crate::btree2::BTree2;
use crate::dataset::DatasetHeader;
use crate::message::{ChunkedLayout, DataLayout, IndexKind};
use crate::reader::Reader;

/// A listing of chunks that can stop and go on. It borrows nothing.
#[derive(Clone, Debug)]
pub struct ChunkListing {
    grid: Grid,
    region: Option<Region>,
    leaves: Leaves,
    /// The leaves that are still to be decoded.
    remaining: Range<usize>,
    cursor: Cursor,
}

impl ChunkListing {
    /// Starts on the stored chunks of `dataset`: all, or those that `selection` touches.
    ///
    /// A dataset that is not chunked has none.
    pub async fn new(
        reader: &Reader<'_>,
        dataset: &DatasetHeader,
        selection: Option<&[Stride]>,
    ) -> Result<Self> {
        let layout =
            if let DataLayout::Chunked(layout) = &dataset.layout { Some(layout) } else { None };
        let chunk_shape = layout.map(|layout| layout.shape.clone()).unwrap_or_default();
        let axes = dataset.dataspace.shape.iter().zip(&chunk_shape);
        let counts: Vec<u64> =
            axes.map(|(length, chunk)| length.div_ceil((*chunk).max(1))).collect();
        let chunk_size = product(&[product(&chunk_shape)?, dataset.datatype.size.into()])?;
        let region = selection.map(|strides| Region::new(strides, &chunk_shape));
        let nothing = matches!(region, Some(None)) || counts.contains(&0) || dataset.dataspace.null;
        let mut listing = Self {
            cursor: Cursor::new(counts.len()),
            grid: Grid { chunk_shape, counts, chunk_size },
            region: region.flatten(),
            leaves: Leaves::None,
            remaining: 0..0,
        };
        if let Some(layout @ ChunkedLayout { address: Some(address), .. }) =
            layout.filter(|_| !nothing)
        {
            listing.leaves = match layout.index {
                IndexKind::BTree1 => listing.btree1_leaves(reader, *address).await?,
                _ => Box::pin(listing.newer_leaves(reader, dataset, layout, *address)).await?,
            };
            listing.remaining = 0..listing.leaves.len();
        }
        Ok(listing)
    }

    async fn btree1_leaves(&self, reader: &Reader<'_>, root: Address) -> Result<Leaves> {
        let (shape, region) = (&self.grid.chunk_shape, self.region.as_ref());
        let tree = BTree1::of_chunks(reader, shape.len());
        Ok(Leaves::BTree1(tree, trees::btree1_leaves(reader, tree, root, shape, region).await?))
    }

    async fn newer_leaves(
        &self,
        reader: &Reader<'_>,
        dataset: &DatasetHeader,
        layout: &ChunkedLayout,
        address: Address,
    ) -> Result<Leaves> {
        let (region, rank) = (self.region.as_ref(), layout.shape.len());
        let filtered = !dataset.filters.is_empty();
        let axes = dataset.dataspace.max_shape().zip(&layout.shape);
        let max_grid: Vec<_> =
            axes.map(|(most, chunk)| Some(most?.div_ceil((*chunk).max(1)))).collect();
        match layout.index {
            IndexKind::BTree1 => self.btree1_leaves(reader, address).await,
            IndexKind::Single if self.grid.counts.iter().any(|count| *count > 1) => {
                Err(Error::corrupt("it has room for many chunks, but an index for one"))
            }
            IndexKind::Single => {
                let (length, mask) = layout.single.unwrap_or((self.grid.chunk_size, 0));
                Ok(Leaves::Single(address.span(length), mask))
            }
            IndexKind::Implicit => self.implicit_leaves(reader, address, &max_grid),
            IndexKind::BTree2 => {
                let tree = BTree2::read(reader, address).await?;
                let place_size =
                    u64::from(tree.record_size).saturating_sub((rank as u64).saturating_mul(8));
                check_entry_size(reader, place_size, filtered)
                    .in_structure("chunk index", address.0)?;
                let runs = trees::btree2_runs(reader, &tree, rank, region).await?;
                Ok(Leaves::BTree2(tree, runs))
            }
            IndexKind::FixedArray | IndexKind::ExtensibleArray => {
                let order = Order::new(&max_grid)?;
                let pages::Pager { entry_size, pages, .. } = match layout.index {
                    IndexKind::FixedArray => {
                        fixed_array::pages(reader, address, order.sieve(region)).await?
                    }
                    _ => extensible_array::pages(reader, address, order.sieve(region)).await?,
                };
                check_entry_size(reader, entry_size.into(), filtered)
                    .in_structure("chunk index", address.0)?;
                Ok(Leaves::Array(order, entry_size, pages))
            }
        }
    }

    fn implicit_leaves(
        &self,
        reader: &Reader<'_>,
        start: Address,
        max_grid: &[Option<u64>],
    ) -> Result<Leaves> {
        let counts: Vec<u64> = max_grid.iter().map(|most| most.unwrap_or(u64::MAX)).collect();
        let (order, count) = (Order::new(max_grid)?, product(&counts)?);
        reader.check_within(start.span(product(&[count, self.grid.chunk_size])?))?;
        let mut sieve = order.sieve(self.region.as_ref());
        let firsts = (0..count).step_by(IMPLICIT_BATCH.into());
        let wanted = firsts.filter(|first| sieve.wants(*first, IMPLICIT_BATCH.into()));
        let batches = wanted
            .map(|first| first..first.saturating_add(IMPLICIT_BATCH.into()).min(count))
            .collect();
        Ok(Leaves::Implicit(order, start, batches))
    }

    /// Chunks along each axis of the dataset.
    pub fn grid(&self) -> &[u64] {
        &self.grid.counts
    }

    /// Whether all chunks have been given.
    pub fn is_done(&self) -> bool {
        self.remaining.is_empty()
    }

    /// Gives `sink` the next chunks, and stops once it may have had `enough` of them.
    pub async fn visit(
        &mut self,
        reader: &Reader<'_>,
        enough: u64,
        sink: &mut (impl FnMut(Chunk<'_>) + Send),
    ) -> Result<()> {
        let Self { grid, region, leaves, remaining, cursor } = self;
        let mut decoder =
            Decoder { reader, grid, region: region.as_ref(), cursor, sink, muted: false };
        let mut given = 0u64;
        while given < enough.max(1) && remaining.start < remaining.end {
            leaves.decode(remaining.clone(), &mut decoder).await?;
            given = given.saturating_add(leaves.capacity(remaining.start));
            remaining.next();
        }
        Ok(())
    }

    /// Cuts what is left into parts for [`Self::visit_part`], each of about `size` chunks or fewer.
    pub fn parts(&self, size: u64) -> Vec<Range<usize>> {
        let (mut parts, mut start, mut chunks) = (Vec::new(), self.remaining.start, 0u64);
        for leaf in self.remaining.clone() {
            chunks = chunks.saturating_add(self.leaves.capacity(leaf));
            let end = leaf.saturating_add(1);
            if chunks >= size || end == self.remaining.end {
                parts.push(start..end);
                (start, chunks) = (end, 0);
            }
        }
        parts
    }

    /// Gives `sink` the chunks of one part. Other threads may do other parts meanwhile.
    pub async fn visit_part(
        &self,
        reader: &Reader<'_>,
        part: Range<usize>,
        sink: &mut (impl FnMut(Chunk<'_>) + Send),
    ) -> Result<()> {
        let (grid, region) = (&self.grid, self.region.as_ref());
        let cursor = &mut Cursor::new(grid.counts.len());
        let mut decoder = Decoder { reader, grid, region, cursor, sink, muted: false };
        // The leaf before is decoded too, so that the order is checked across the cut.
        for leaf in part.start.saturating_sub(1)..part.end {
            decoder.muted = leaf < part.start;
            self.leaves.decode(leaf..part.end, &mut decoder).await?;
        }
        Ok(())
    }
}

/// An entry is an address, and where there are filters a size and a mask.
fn check_entry_size(reader: &Reader<'_>, size: u64, filtered: bool) -> Result<()> {
    match (size.checked_sub(reader.widths().offset.into()), filtered) {
        (Some(0), false) | (Some(5..=36), true) => Ok(()),
        _ => Err(Error::corrupt("its entries do not suit the dataset's filters")),
    }
}
