//! Stored chunks in memory, kept as columns.

use std::ops::Range;
use std::sync::Arc;

use hdfref_core::{Error, Result};
use hdfref_io::Source;
use smallvec::{SmallVec, smallvec};

/// What the offset of a chunk counts from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// The first byte of a file.
    File(Arc<Source>),
    /// Bytes that came with the metadata, still encoded.
    Memory(Arc<Vec<u8>>),
}

impl Place {
    /// The file, if it is one.
    pub fn source(&self) -> Option<&Arc<Source>> {
        if let Self::File(source) = self { Some(source) } else { None }
    }

    /// Whether both are the very same value, which is cheaper to ask than `==`.
    #[inline]
    pub fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::File(a), Self::File(b)) => Arc::ptr_eq(a, b),
            (Self::Memory(a), Self::Memory(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

/// One stored chunk.
#[derive(Clone, Copy, Debug)]
pub struct ChunkRef<'a> {
    /// Its linear index in the piece's grid.
    pub index: u64,
    /// What `offset` counts from.
    pub place: &'a Place,
    /// Its first byte.
    pub offset: u64,
    /// Its stored bytes.
    pub length: u64,
    /// Bit `i` is set if filter `i` was skipped.
    pub mask: u32,
}

/// Stored chunks by rising index. An *entry* is a chunk's number among them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Page {
    /// The offset and length of each entry.
    pub(super) ranges: Vec<(u64, u64)>,
    /// The index of the first entry.
    pub(super) first: u64,
    /// The index of each entry. Empty while each follows the one before.
    pub(super) indexes: Vec<u64>,
    /// The entries that have a filter mask.
    pub(super) masks: Vec<(usize, u32)>,
    /// Each place, with the first of the run of entries that lie in it.
    pub(super) places: SmallVec<[(usize, Place); 1]>,
}

impl Page {
    pub(super) fn single(place: Place, offset: u64, length: u64) -> Self {
        Self { ranges: vec![(offset, length)], places: smallvec![(0, place)], ..Self::default() }
    }

    /// How many chunks it has.
    pub fn len(&self) -> usize {
        self.ranges.len()
    }

    /// Whether it has none.
    pub fn is_empty(&self) -> bool {
        self.ranges.is_empty()
    }

    /// The chunk at `entry`.
    #[inline]
    pub fn entry(&self, entry: usize) -> Option<ChunkRef<'_>> {
        let ((offset, length), index) = (*self.ranges.get(entry)?, self.index_at(entry)?);
        let run = self.places.partition_point(|(first, _)| *first <= entry).checked_sub(1)?;
        let masked = self.masks.binary_search_by_key(&entry, |(masked, _)| *masked);
        let mask = masked.ok().and_then(|at| self.masks.get(at)).map_or(0, |(_, mask)| *mask);
        Some(ChunkRef { index, place: &self.places.get(run)?.1, offset, length, mask })
    }

    #[inline]
    pub(super) fn index_at(&self, entry: usize) -> Option<u64> {
        let following = || self.first.wrapping_add(entry as u64);
        (entry < self.len()).then(|| self.indexes.get(entry).copied().unwrap_or_else(following))
    }

    /// The first entry whose linear index is at least `index`, or else the number of entries.
    #[inline]
    pub fn entry_from(&self, index: u64) -> usize {
        if !self.indexes.is_empty() {
            return self.indexes.partition_point(|stored| *stored < index);
        }
        usize::try_from(index.saturating_sub(self.first)).unwrap_or(usize::MAX).min(self.len())
    }

    /// From the linear index of its first chunk to just past that of its last.
    pub fn indexes(&self) -> Range<u64> {
        let last = self.len().checked_sub(1).and_then(|last| self.index_at(last));
        last.map_or(0..0, |last| self.first..last.saturating_add(1))
    }

    /// Every chunk.
    pub fn iter(&self) -> impl Iterator<Item = ChunkRef<'_>> {
        self.among(0..self.len())
    }

    /// The chunks at `entries`, as far as there are any.
    pub fn among(&self, entries: Range<usize>) -> impl Iterator<Item = ChunkRef<'_>> {
        entries.map_while(|entry| self.entry(entry))
    }

    pub(super) fn has_masks(&self) -> bool {
        !self.masks.is_empty()
    }

    /// The sum of the chunks' lengths.
    pub fn stored_size(&self) -> u64 {
        self.ranges.iter().fold(0, |total, (_, length)| total.saturating_add(*length))
    }

    /// The place of each run of chunks.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.places.iter().map(|(_, place)| place)
    }

    /// The place of all its chunks, if they are one run.
    pub fn only_place(&self) -> Option<&Place> {
        self.places().next().filter(|_| self.places.len() == 1)
    }

    /// The entries of each run of chunks, and its place.
    pub fn runs(&self) -> impl Iterator<Item = (Range<usize>, &Place)> {
        let ends = self.places.iter().skip(1).map(|(first, _)| *first).chain([self.len()]);
        self.places.iter().zip(ends).map(|((first, place), end)| (*first..end, place))
    }

    /// The linear indexes of the chunks at `entries`, and their offsets and lengths.
    #[inline]
    pub fn columns(&self, entries: Range<usize>) -> (impl Iterator<Item = u64>, &[(u64, u64)]) {
        let ranges = self.ranges.get(entries.clone()).unwrap_or_default();
        (entries.map_while(|entry| self.index_at(entry)), ranges)
    }

    /// The chunks at `entries`, with `shift` added to each linear index.
    pub fn shifted(&self, entries: Range<usize>, shift: u64) -> PageBuilder {
        let moved = |chunk: ChunkRef<'_>| chunk.index.saturating_add(shift);
        let mut part = PageBuilder::default();
        match self.entry(entries.start).zip(self.ranges.get(entries.clone())) {
            Some((first, ranges @ [_, ..]))
                if self.indexes.is_empty() && self.masks.is_empty() && self.places.len() == 1 =>
            {
                let places = self.places.clone();
                part.0 = Self { ranges: ranges.into(), first: moved(first), places, ..part.0 };
            }
            _ => self.among(entries).for_each(|it| part.push(ChunkRef { index: moved(it), ..it })),
        }
        part
    }

    /// A sum over where each chunk belongs and lies, which is the same however they are paged.
    /// Saved sets hold digests of it, so it must not change.
    pub fn checksum(&self) -> u64 {
        let term = |(entry, (offset, length)): (usize, &(u64, u64))| {
            let index = self.index_at(entry).unwrap_or(0);
            (offset ^ length.rotate_left(40))
                .wrapping_mul(index.wrapping_mul(0x9e37_79b9_7f4a_7c16) | 1)
        };
        self.ranges.iter().enumerate().map(term).fold(0, u64::wrapping_add)
    }

    pub(super) fn size_in_memory(&self) -> u64 {
        size_of_val(&*self.ranges).saturating_add(size_of_val(&*self.indexes)) as u64
    }
}

/// Collects the chunks of one page in any order. Rising order is the cheapest.
#[derive(Debug, Default)]
pub struct PageBuilder(Page);

impl PageBuilder {
    /// A builder that takes `count` chunks without moving any.
    pub fn with_room(count: usize) -> Self {
        Self(Page { ranges: Vec::with_capacity(count), ..Page::default() })
    }

    /// Adds one chunk.
    #[inline]
    pub fn push(&mut self, chunk: ChunkRef<'_>) {
        let goes_on = chunk.mask == 0
            && self.is_followed_by(chunk.index)
            && self.0.places.last().is_some_and(|(_, place)| place.is(chunk.place));
        if !goes_on {
            self.describe(chunk);
        }
        self.0.ranges.push((chunk.offset, chunk.length));
    }

    /// Notes the index, the mask and the place of the next chunk.
    #[inline(never)]
    fn describe(&mut self, chunk: ChunkRef<'_>) {
        if self.0.is_empty() {
            self.0.first = chunk.index;
        } else if !self.is_followed_by(chunk.index) {
            self.spell_out(chunk.index);
        }
        let Page { ranges, masks, places, .. } = &mut self.0;
        if chunk.mask != 0 {
            masks.push((ranges.len(), chunk.mask));
        }
        if !places.last().is_some_and(|(_, place)| place.is(chunk.place)) {
            places.push((ranges.len(), chunk.place.clone()));
        }
    }

    /// Adds all the chunks of `later`.
    pub fn append(&mut self, Self(later): Self) {
        let lies_alike = |(_, last): &(usize, Place)| later.places().all(|it| it.is(last));
        let follows = later.indexes.is_empty() && self.is_followed_by(later.first);
        if self.0.is_empty() {
            self.0 = later;
        } else if follows && !later.has_masks() && self.0.places.last().is_some_and(lies_alike) {
            self.0.ranges.extend_from_slice(&later.ranges);
        } else {
            later.iter().for_each(|chunk| self.push(chunk));
        }
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether all its chunks and one with `index` follow each other without a gap.
    #[inline]
    fn is_followed_by(&self, index: u64) -> bool {
        self.0.indexes.is_empty() && self.0.first.checked_add(self.len() as u64) == Some(index)
    }

    #[inline]
    fn spell_out(&mut self, index: u64) {
        if self.0.indexes.is_empty() {
            self.0.indexes.extend((self.0.first..=u64::MAX).take(self.0.len()));
        }
        self.0.indexes.push(index);
    }

    /// The chunks in order.
    ///
    /// # Errors
    /// If two have the same index.
    pub fn finish(self) -> Result<Page> {
        let Self(mut page) = self;
        if !page.indexes.is_sorted() {
            let mut order: Vec<usize> = (0..page.len()).collect();
            order.sort_unstable_by_key(|entry| page.indexes.get(*entry));
            let mut sorted = Self::default();
            order.into_iter().filter_map(|entry| page.entry(entry)).for_each(|it| sorted.push(it));
            page = sorted.0;
        }
        if !page.indexes.is_sorted_by(|a, b| a < b) {
            return Err(Error::corrupt("two stored chunks claim the same position"));
        }
        page.ranges.shrink_to_fit();
        page.indexes.shrink_to_fit();
        Ok(page)
    }
}
