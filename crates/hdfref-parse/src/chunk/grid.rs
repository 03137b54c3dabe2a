//! A dataset's grid of chunks, and one chunk in it.

use alloc::vec::Vec;

/// One stored chunk of a dataset.
#[derive(Clone, Copy, Debug)]
pub struct Chunk<'c> {
    pub(super) position: &'c [u64],
    pub(super) index: u64,
    pub(super) shape: &'c [u64],
    pub(super) offset: u64,
    pub(super) length: u64,
    pub(super) mask: u32,
}

impl<'c> Chunk<'c> {
    /// Its position in the grid of chunks.
    #[inline]
    pub fn position(&self) -> &'c [u64] {
        self.position
    }

    /// Its linear index in that grid, in C order. It wraps around if the grid has over 2^64 chunks.
    #[doc(hidden)]
    #[inline]
    pub fn index(&self) -> u64 {
        self.index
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
pub(super) struct Grid {
    pub(super) chunk_shape: Vec<u64>,
    /// Chunks along each axis.
    pub(super) counts: Vec<u64>,
    /// Bytes of a chunk before any filter.
    pub(super) chunk_size: u64,
}
