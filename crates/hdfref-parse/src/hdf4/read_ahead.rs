//! Follows a chain of small structures in few round trips, by fetching what lies after each.

use alloc::collections::VecDeque;
use core::ops::Range;
use core::task::Poll;

use hdfref_core::{Bytes, Result, Supply, fetch, poll_once};

/// The first window after a leap. Each one that closely follows the last is twice as long.
const SHORTEST: u64 = 256 << 10;
const LONGEST: u64 = 16 << 20;
/// The windows that are held, since the elements that a block describes mostly lie beside it.
const MOST_HELD: usize = 8;

/// A supply that holds on to the last windows that it had to wait for.
pub(super) struct ReadAhead<'a> {
    supply: &'a dyn Supply,
    windows: VecDeque<(u64, Bytes<'a>)>,
}

impl<'a> ReadAhead<'a> {
    pub(super) fn new(supply: &'a dyn Supply) -> Self {
        Self { supply, windows: VecDeque::new() }
    }

    fn held(&self, offset: u64, length: u64) -> Option<Bytes<'a>> {
        self.windows.iter().find_map(|(start, window)| {
            window.part(offset.checked_sub(*start)?.try_into().ok()?, length.try_into().ok()?)
        })
    }

    /// The `length` bytes at `offset`. If they must be waited for, a whole window comes with them.
    pub(super) async fn fetch(&mut self, offset: u64, length: u64) -> Result<Bytes<'a>> {
        if let Some(bytes) = self.held(offset, length) {
            return Ok(bytes);
        }
        if let Poll::Ready(bytes) = poll_once(fetch(self.supply, offset, length)) {
            return bytes;
        }
        let grown = self.windows.back().and_then(|(start, last)| {
            let last = last.len() as u64;
            (offset.checked_sub(*start)? / 4 <= last).then(|| last.saturating_mul(2))
        });
        let wanted = grown.unwrap_or_default().clamp(SHORTEST, LONGEST);
        let size = wanted.min(self.size().saturating_sub(offset)).max(length);
        let window = fetch(self.supply, offset, size).await?;
        if self.windows.len() == MOST_HELD {
            self.windows.pop_front();
        }
        self.windows.push_back((offset, window));
        self.held(offset, length).ok_or_else(crate::field::ends_early)
    }
}

impl Supply for ReadAhead<'_> {
    fn size(&self) -> u64 {
        self.supply.size()
    }

    fn get(&self, range: Range<u64>) -> Poll<Result<Bytes<'_>>> {
        match self.held(range.start, range.end.saturating_sub(range.start)) {
            Some(bytes) => Poll::Ready(Ok(bytes)),
            None => self.supply.get(range),
        }
    }
}
