//! Fetched runs of bytes, by file and offset.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use hdfref_core::Bytes;

/// A file's number among those that one [`Sources`](crate::Sources) has met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileId(pub(crate) u64);

/// Bytes of a file, and where they start.
#[derive(Clone)]
pub(crate) struct Block {
    pub(crate) start: u64,
    pub(crate) bytes: Arc<Vec<u8>>,
}

impl Block {
    pub(crate) fn new(start: u64, bytes: Vec<u8>) -> Self {
        Self { start, bytes: Arc::new(bytes) }
    }

    pub(crate) fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    pub(crate) fn end(&self) -> u64 {
        self.start.saturating_add(self.size())
    }

    /// The bytes of `range`, if this block holds them all.
    #[inline]
    pub(crate) fn get(&self, range: &Range<u64>) -> Option<Bytes<'static>> {
        let within = |at: u64| usize::try_from(at.checked_sub(self.start)?).ok();
        let range = within(range.start)?..within(range.end)?;
        (range.end <= self.bytes.len()).then(|| Bytes::Shared(self.bytes.clone(), range))
    }
}

/// Blocks up to a total size, past which the oldest go.
///
/// Blocks may overlap, but none lies inside another. So of those that start at or before an offset,
/// the last reaches furthest.
pub(crate) struct Cache {
    blocks: BTreeMap<(FileId, u64), Block>,
    arrivals: VecDeque<(FileId, Range<u64>)>,
    /// The total of `arrivals`, which still counts blocks that a wider one has replaced.
    size: u64,
    capacity: u64,
}

impl Cache {
    pub(crate) fn new(capacity: u64) -> Self {
        Self { blocks: BTreeMap::new(), arrivals: VecDeque::new(), size: 0, capacity }
    }

    pub(crate) fn insert(&mut self, file: FileId, block: Block) {
        let (start, end) = (block.start, block.end());
        let known = self.reaching(file, start).is_some_and(|held| held.end() >= end);
        if known || block.size() > self.capacity {
            return;
        }
        let overlapping = (file, start)..(file, end);
        self.blocks.extract_if(overlapping, |_, held| held.end() <= end).for_each(drop);
        self.size = self.size.saturating_add(block.size());
        self.arrivals.push_back((file, start..end));
        self.blocks.insert((file, start), block);
        while self.size > self.capacity
            && let Some((file, oldest)) = self.arrivals.pop_front()
        {
            self.size = self.size.saturating_sub(crate::length(&oldest));
            let key = (file, oldest.start);
            if self.blocks.get(&key).is_some_and(|held| held.end() == oldest.end) {
                self.blocks.remove(&key);
            }
        }
    }

    /// The parts that make up `range`, in order, if all of it is here.
    pub(crate) fn get(&self, file: FileId, range: &Range<u64>) -> Option<Vec<Bytes<'static>>> {
        let (mut parts, mut at) = (Vec::new(), range.start);
        while at < range.end {
            let block = self.reaching(file, at)?;
            let end = block.end().min(range.end);
            parts.push(block.get(&(at..end))?);
            at = end;
        }
        Some(parts)
    }

    /// The block that holds the byte at `offset` and the most after it.
    fn reaching(&self, file: FileId, offset: u64) -> Option<&Block> {
        let (_, block) = self.blocks.range((file, 0)..=(file, offset)).next_back()?;
        (block.end() > offset).then_some(block)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILE: FileId = FileId(7);

    fn filled(capacity: u64, ranges: &[Range<u8>]) -> Cache {
        let mut cache = Cache::new(capacity);
        for range in ranges {
            cache.insert(FILE, Block::new(range.start.into(), range.clone().collect()));
        }
        cache
    }

    fn read(cache: &Cache, range: Range<u64>) -> Option<Vec<u8>> {
        Some(cache.get(FILE, &range)?.iter().flat_map(|part| part.to_vec()).collect())
    }

    #[test]
    fn a_range_may_span_blocks_but_not_holes() {
        let cache = filled(1000, &[12..14, 10..20, 15..30, 16..18, 30..40, 41..50]);
        assert_eq!(read(&cache, 13..40), Some((13..40).collect()));
        assert_eq!(read(&cache, 13..42), None);
        assert!(cache.get(FileId(8), &(13..14)).is_none());
    }

    #[test]
    fn the_oldest_blocks_go_first() {
        let cache = filled(25, &[0..10, 20..30, 40..50, 100..200]);
        assert_eq!(
            [0, 20, 40, 100].map(|at| read(&cache, at..at + 1).is_some()),
            [false, true, true, false]
        );
    }
}
