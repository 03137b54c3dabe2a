//! Sources that answer at once through positioned reads, with a little read-ahead.

use std::collections::VecDeque;
use std::io;
use std::ops::Range;
use std::sync::Mutex;
use std::task::Poll;

use hdfref_core::{Bytes, Error, ErrorKind, Result, Supply};

use crate::cache::Block;
use crate::{Opened, Stamp, io_error, length, lock, too_large, zeros};

/// The least that is read. It doubles for as long as reads follow one another.
const LEAST_AHEAD: u64 = 4 << 10;
const MOST_AHEAD: u64 = 128 << 10;
/// Reads this long are made exactly, and not kept.
pub(crate) const BULK: u64 = 32 << 10;
/// Enough for several threads to keep a block for each level of a tree.
const KEPT_BLOCKS: usize = 16;

/// A blocking source of bytes, which several threads may read at once.
pub trait ReadAt: Send + Sync {
    /// The length in bytes.
    ///
    /// # Errors
    /// Whatever keeps the source from knowing.
    fn size(&self) -> io::Result<u64>;

    /// Fills `buffer` with the bytes at `offset`. They lie within [`size`](Self::size).
    ///
    /// # Errors
    /// Whatever keeps the source from giving all of them.
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()>;
}

pub(crate) struct Buffered<R> {
    source: R,
    stamp: Stamp,
    /// The most recently used first.
    blocks: Mutex<VecDeque<Block>>,
}

impl<R: ReadAt> Buffered<R> {
    pub(crate) fn new(source: R, stamp: Stamp) -> Self {
        Self { source, stamp, blocks: Mutex::default() }
    }

    #[cfg(feature = "mmap")]
    pub(crate) fn source(&self) -> &R {
        &self.source
    }

    fn read(&self, range: Range<u64>) -> Result<Bytes<'static>> {
        if length(&range) >= BULK {
            return self.read_exactly(range).map(Bytes::from);
        }
        let ahead = match self.recall(&range) {
            Ok(bytes) => return Ok(bytes),
            Err(ahead) => ahead,
        };
        let end = range.start.saturating_add(ahead).min(self.stamp.size).max(range.end);
        let block = Block::new(range.start, self.read_exactly(range.start..end)?);
        let bytes = block.get(&range).unwrap_or(Bytes::Borrowed(&[]));
        let mut blocks = lock(&self.blocks);
        blocks.push_front(block);
        blocks.truncate(KEPT_BLOCKS);
        Ok(bytes)
    }

    /// The bytes of `range` if a kept block has them, else how far to read ahead.
    fn recall(&self, range: &Range<u64>) -> Result<Bytes<'static>, u64> {
        let mut blocks = lock(&self.blocks);
        let mut ahead = LEAST_AHEAD;
        for (at, block) in blocks.iter().enumerate() {
            if let Some(bytes) = block.get(range) {
                blocks.swap(at, at / 2);
                return Ok(bytes);
            }
            if (block.start..block.end().saturating_add(LEAST_AHEAD)).contains(&range.start) {
                ahead = block.size().saturating_mul(2).clamp(ahead, MOST_AHEAD);
            }
        }
        Err(ahead)
    }

    pub(crate) fn read_exactly(&self, range: Range<u64>) -> Result<Vec<u8>> {
        let mut buffer = zeros(length(&range)).ok_or_else(|| too_large(length(&range)))?;
        match self.source.read_exact_at(&mut buffer, range.start) {
            Ok(()) => Ok(buffer),
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                let cause = format!("it shrank from {} bytes while being read", self.stamp.size);
                Err(Error::new(ErrorKind::Changed, cause)
                    .with_remedy("try again once nothing is writing to it"))
            }
            Err(error) => Err(io_error(&error)),
        }
    }
}

impl<R: ReadAt> Supply for Buffered<R> {
    fn size(&self) -> u64 {
        self.stamp.size
    }

    fn get(&self, range: Range<u64>) -> Poll<Result<Bytes<'_>>> {
        Poll::Ready(self.read(range))
    }
}

impl<R: ReadAt> Opened for Buffered<R> {
    fn stamp(&self) -> Stamp {
        self.stamp.clone()
    }
}
