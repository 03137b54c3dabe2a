//! Lists a dataset's chunks, whichever of the six indexes finds them.
//!
//! A listing first finds the index's leaves, a level at a time, then decodes them in order. So it
//! can stop and go on, and its round trips grow only with the index's depth and size.

mod decode;
mod extensible_array;
mod fixed_array;
mod order;
mod pages;
mod region;
mod trees;

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Range;

use decode::{Cursor, Decoder, Place};
use order::Order;
use pages::Page;
use region::Region;
pub use region::Stride;

use crate::address::{Address, Span, product};
use crate::btree1::{self, BTree1};
use crate::btree2::{self, BTree2, Run};
use crate::dataset::DatasetHeader;
use crate::error::Locate;
use crate::message::{ChunkedLayout, IndexKind, Layout};
use crate::reader::Reader;
use crate::{Error, Result};

/// Chunks that an implicit index gives at a time.
const IMPLICIT_BATCH: u16 = 4096;

/// One stored chunk of a dataset.
#[derive(Clone, Copy, Debug)]
pub struct Chunk<'c> {
    position: &'c [u64],
    shape: &'c [u64],
    offset: u64,
    length: u64,
    mask: u32,
}

impl<'c> Chunk<'c> {
    /// Its position in the grid of chunks.
    #[inline]
    pub fn position(&self) -> &'c [u64] {
        self.position
    }

    /// The coordinates of its first element.
    #[inline]
    pub fn origin(&self) -> impl Iterator<Item = u64> + use<'c> {
        self.position.iter().zip(self.shape).map(|(at, length)| at.saturating_mul(*length))
    }

    /// Its first byte, counted from the start of the file.
    #[inline]
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Its stored bytes, all of which lie within the file.
    #[inline]
    pub fn length(&self) -> u64 {
        self.length
    }

    /// A bit for each filter of the pipeline that this chunk skipped.
    #[inline]
    pub fn filter_mask(&self) -> u32 {
        self.mask
    }
}

#[derive(Clone, Debug)]
struct Grid {
    chunk_shape: Vec<u64>,
    /// Chunks along each axis.
    counts: Vec<u64>,
    /// Bytes of a chunk before any filter.
    chunk_size: u64,
}

/// The lowest parts of an index, which hold its entries.
#[derive(Clone, Debug)]
enum Leaves {
    None,
    Single(Span, u32),
    Implicit(Order, Address, Vec<Range<u64>>),
    BTree1(BTree1, Vec<Span>),
    BTree2(BTree2, Vec<Run>),
    Array(Order, u8, Vec<Page>),
}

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
            if let Layout::Chunked(layout) = &dataset.layout { Some(layout) } else { None };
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

    /// Whether chunks come in row-major order. In any order, none comes twice.
    pub fn is_row_major(&self) -> bool {
        !matches!(&self.leaves, Leaves::Array(order, ..) if !order.is_row_major())
    }

    /// Whether all chunks have been given.
    pub fn is_done(&self) -> bool {
        self.remaining.is_empty()
    }

    /// No more chunks than this are left. The leaves have not been read, so it may be far too many.
    pub fn most_left(&self) -> u64 {
        self.remaining.clone().map(|leaf| self.leaves.capacity(leaf)).fold(0, u64::saturating_add)
    }

    /// Gives `sink` the next chunks, and stops once it may have had `enough` of them.
    pub async fn visit(
        &mut self,
        reader: &Reader<'_>,
        enough: u64,
        sink: &mut (impl FnMut(Chunk<'_>) + Send),
    ) -> Result<()> {
        let Self { grid, region, leaves, remaining, cursor } = self;
        let mut decoder = Decoder { reader, grid, region: region.as_ref(), cursor, sink };
        let mut given = 0u64;
        while given < enough.max(1) && remaining.start < remaining.end {
            leaves.decode(remaining.clone(), &mut decoder).await?;
            given = given.saturating_add(leaves.capacity(remaining.start));
            remaining.next();
        }
        Ok(())
    }
}

impl Leaves {
    fn len(&self) -> usize {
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
    fn capacity(&self, leaf: usize) -> u64 {
        match self {
            Self::None | Self::Single(..) => 1,
            Self::Implicit(..) => IMPLICIT_BATCH.into(),
            Self::BTree1(tree, _) => tree.capacity,
            Self::BTree2(_, runs) => runs.get(leaf).map_or(0, |run| run.count),
            Self::Array(.., pages) => pages.get(leaf).map_or(0, |page| page.count),
        }
    }

    /// Decodes the first of the leaves `due`.
    async fn decode<F: FnMut(Chunk<'_>)>(
        &self,
        due: Range<usize>,
        decoder: &mut Decoder<'_, '_, F>,
    ) -> Result<()> {
        let reader = decoder.reader;
        match self {
            Self::None => {}
            Self::Single(Span { address, length }, mask) => {
                decoder.emit(Place { address: *address, length: *length, mask: *mask })?;
            }
            Self::Implicit(order, start, batches) => {
                reader.charge(IMPLICIT_BATCH.into())?;
                decoder.implicit(
                    order,
                    *start,
                    batches.get(due.start).cloned().unwrap_or_default(),
                )?;
            }
            Self::BTree1(tree, spans) => {
                if let Some((span, bytes)) =
                    reader.queue(spans.get(due).unwrap_or_default(), |it| *it).next().await
                {
                    bytes
                        .and_then(|bytes| decoder.btree1_leaf(&tree.node(&bytes, Some(0))?))
                        .in_structure(btree1::NAME, span.address.0)?;
                }
            }
            Self::BTree2(tree, runs) => {
                if let Some((run, bytes)) =
                    reader.queue(runs.get(due).unwrap_or_default(), |it| it.span).next().await
                {
                    bytes
                        .and_then(|bytes| {
                            decoder.btree2_records(tree.records(run, &bytes)?, tree.record_size)
                        })
                        .in_structure(btree2::NODE, run.span.address.0)?;
                }
            }
            Self::Array(order, size, pages) => {
                if let Some((page, bytes)) =
                    reader.queue(pages.get(due).unwrap_or_default(), |it| it.span).next().await
                {
                    bytes
                        .and_then(|bytes| {
                            decoder.array_entries(
                                order,
                                page.first,
                                page.entries(reader, &bytes, *size)?,
                                *size,
                            )
                        })
                        .in_structure("array index block", page.span.address.0)?;
                }
            }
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
