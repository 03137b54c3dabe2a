//! One operation's access to an HDF5 file: its bytes, within a budget of work.

use alloc::vec::Vec;
use core::future::poll_fn;
use core::ops::Range;
use core::task::Poll;

use hdfref_core::{Budget, Bytes, Limits, Result, Supply};

use crate::address::{Extent, Widths};
use crate::input::Input;
use crate::pipeline::Filter;
use crate::superblock::Superblock;

/// Undoes the `filters` that `mask` does not skip, giving exactly `size` bytes.
pub type Unfilter = fn(filters: &[Filter], mask: u32, stored: &[u8], size: u64) -> Result<Vec<u8>>;

/// Bytes that one round trip is asked for ahead of need.
const ROUND_BYTES: u64 = 8 << 20;

/// What every walk of one operation shares.
pub struct Reader<'a> {
    supply: &'a dyn Supply,
    size: u64,
    /// The file's parameters.
    pub superblock: &'a Superblock,
    /// Bounds on what the file may ask for.
    pub limits: &'a Limits,
    pub(crate) unfilter: Option<Unfilter>,
    /// The work that is left.
    pub budget: Budget,
}

impl<'a> Reader<'a> {
    /// Starts an operation, with a full budget.
    pub fn new(supply: &'a dyn Supply, superblock: &'a Superblock, limits: &'a Limits) -> Self {
        let size = supply.size();
        Self { supply, size, superblock, limits, unfilter: None, budget: Budget::new(size, limits) }
    }

    /// Lets the walks read heaps that are stored through filters.
    pub fn with_unfilter(self, unfilter: Unfilter) -> Self {
        Self { unfilter: Some(unfilter), ..self }
    }

    /// The file's length in bytes.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// The file's widths.
    pub fn widths(&self) -> Widths {
        self.superblock.widths
    }

    /// Starts reading fields from `bytes`.
    pub fn input<'b>(&self, bytes: &'b [u8]) -> Input<'b> {
        Input::new(bytes, self.widths())
    }

    /// Counts `bytes` of structure against the budget. Once that fails, it always does.
    pub fn charge(&self, bytes: u64) -> Result<()> {
        self.budget.charge(bytes)
    }

    /// `span`, cut off where the file or the cached structure ends. For sizes that are guesses.
    pub(crate) fn clip(&self, span: Extent) -> Extent {
        let room = match self.superblock.cache_image.find(span.address) {
            Some(copy) => copy.length,
            None => self.size.saturating_sub(span.address.0).max(1),
        };
        span.address.span(span.length.min(room))
    }

    /// Fails unless the file holds all of `span`.
    #[inline]
    pub(crate) fn check_within(&self, span: Extent) -> Result<()> {
        span.check_within(self.size)
    }

    fn locate(&self, span: Extent) -> Result<Range<u64>> {
        let copy = self.superblock.cache_image.find(span.address);
        let start = copy.map_or(span.address, |copy| copy.address);
        self.check_within(start.span(span.length))?;
        Ok(start.0..start.plus(span.length).0)
    }

    fn poll(&self, range: Range<u64>) -> Poll<Result<Bytes<'a>>> {
        if range.is_empty() {
            Poll::Ready(Ok(Bytes::Borrowed(&[])))
        } else {
            self.supply.get(range)
        }
    }

    /// The bytes of a structure.
    pub async fn fetch(&self, span: Extent) -> Result<Bytes<'a>> {
        self.fetch_first::<Extent>(span, &[], |span| *span).await
    }

    /// The bytes at `span`. Where they must be waited for, the same round trip brings those of the
    /// `upcoming` siblings, so a plain loop over a tree's level costs few round trips.
    pub(crate) async fn fetch_first<T: Sync>(
        &self,
        span: Extent,
        upcoming: &[T],
        span_of: fn(&T) -> Extent,
    ) -> Result<Bytes<'a>> {
        let range = self.locate(span)?;
        self.charge(span.length)?;
        poll_fn(|_| {
            let poll = self.poll(range.clone());
            if poll.is_pending() {
                self.want(upcoming.iter().map(span_of));
            }
            poll
        })
        .await
    }

    fn want(&self, spans: impl Iterator<Item = Extent>) {
        let mut room = ROUND_BYTES;
        for span in spans {
            let (Some(left), Ok(range)) = (room.checked_sub(span.length), self.locate(span)) else {
                return;
            };
            room = left;
            // Only the noting matters: a failure shows again when these bytes are due.
            drop(self.poll(range));
        }
    }

    /// Fetches the bytes of each of `items` in turn.
    pub(crate) fn queue<'q, T>(
        &'q self,
        items: &'q [T],
        span_of: fn(&T) -> Extent,
    ) -> Queue<'a, 'q, T> {
        Queue { reader: self, items, span_of }
    }
}

/// Sibling structures, delivered in order and fetched together.
pub(crate) struct Queue<'a, 'q, T> {
    reader: &'q Reader<'a>,
    items: &'q [T],
    span_of: fn(&T) -> Extent,
}

impl<'a, 'q, T: Sync> Queue<'a, 'q, T> {
    /// The next item and its bytes, or the failure to get them.
    pub(crate) async fn next(&mut self) -> Option<(&'q T, Result<Bytes<'a>>)> {
        let item = self.items.split_off_first()?;
        Some((item, self.reader.fetch_first((self.span_of)(item), self.items, self.span_of).await))
    }
}
