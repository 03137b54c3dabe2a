//! How walks get their bytes, without doing any I/O themselves.

use alloc::format;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::future::poll_fn;
use core::ops::{Deref, Range};
use core::task::Poll;

use crate::{Error, ErrorKind, Result};

/// A run of a file's bytes, handed over without a copy.
#[derive(Clone, Debug)]
pub enum Bytes<'a> {
    /// Part of a slice or a memory map.
    Borrowed(&'a [u8]),
    /// Part of a fetched block.
    Shared(Arc<Vec<u8>>, Range<usize>),
}

impl Deref for Bytes<'_> {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Borrowed(bytes) => bytes,
            Self::Shared(block, range) => block.get(range.clone()).unwrap_or_default(),
        }
    }
}

impl Bytes<'_> {
    /// The `length` bytes at `start`, if all of them are there. Nothing is copied.
    pub fn part(&self, start: usize, length: usize) -> Option<Self> {
        let end = start.checked_add(length).filter(|end| *end <= self.len())?;
        Some(match self {
            Self::Borrowed(bytes) => Self::Borrowed(bytes.get(start..end)?),
            Self::Shared(block, range) => Self::Shared(
                Arc::clone(block),
                range.start.checked_add(start)?..range.start.checked_add(end)?,
            ),
        })
    }
}

impl From<Vec<u8>> for Bytes<'_> {
    fn from(bytes: Vec<u8>) -> Self {
        let whole = 0..bytes.len();
        Self::Shared(Arc::new(bytes), whole)
    }
}

/// One file, as walks see it.
pub trait Supply: Sync {
    /// The file's length in bytes.
    fn size(&self) -> u64;

    /// Exactly the bytes of `range`, which lies within the file.
    ///
    /// `Pending` means that the range is noted as wanted. No waker is involved: the driver fetches
    /// what was wanted and polls the whole walk again.
    fn get(&self, range: Range<u64>) -> Poll<Result<Bytes<'_>>>;
}

/// Waits for `length` bytes at `offset`. Nothing is asked for unless the file holds all of them.
pub async fn fetch(supply: &dyn Supply, offset: u64, length: u64) -> Result<Bytes<'_>> {
    let size = supply.size();
    match offset.checked_add(length).filter(|end| *end <= size) {
        Some(_) if length == 0 => Ok(Bytes::Borrowed(&[])),
        Some(end) => poll_fn(|_| supply.get(offset..end)).await,
        None => Err(past_end(offset, length, size)),
    }
}

fn past_end(offset: u64, length: u64, size: u64) -> Error {
    let cause =
        format!("{length} bytes at byte {offset} lie past the end of the file ({size} bytes)");
    Error::new(ErrorKind::Truncated, cause)
}

/// A whole file in memory. It never answers `Pending`.
#[derive(Clone, Copy, Debug)]
pub struct Slice<'a>(pub &'a [u8]);

impl<'a> Slice<'a> {
    /// The bytes of `range`, borrowed for as long as the slice itself.
    #[inline]
    pub fn range(self, range: Range<u64>) -> Result<Bytes<'a>> {
        let bounds = usize::try_from(range.start).ok().zip(usize::try_from(range.end).ok());
        let bytes = bounds.and_then(|(start, end)| self.0.get(start..end));
        let length = range.end.saturating_sub(range.start);
        bytes.map(Bytes::Borrowed).ok_or_else(|| past_end(range.start, length, self.size()))
    }
}

impl Supply for Slice<'_> {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    #[inline]
    fn get(&self, range: Range<u64>) -> Poll<Result<Bytes<'_>>> {
        Poll::Ready(self.range(range))
    }
}
