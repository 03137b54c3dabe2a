//! Decoded tiles of one open file, of which those used least recently give way.

use std::sync::{Arc, Mutex, PoisonError};

use hdfref_model::Values;
use lru::LruCache;

/// What keeping a tile costs beyond its elements.
const OVERHEAD: u64 = 512;

#[derive(PartialEq, Eq, Hash)]
pub(crate) struct TileKey {
    /// The file of its dataset, which a link may have led to.
    pub(crate) location: String,
    pub(crate) address: u64,
    pub(crate) position: Vec<u64>,
}

pub(crate) struct TileCache {
    /// The most bytes that it holds.
    pub(crate) capacity: u64,
    /// The tiles, and their bytes.
    held: Mutex<(LruCache<TileKey, Arc<Values>>, u64)>,
    last_missed: Mutex<Option<TileKey>>,
}

impl TileCache {
    pub(crate) fn new(capacity: u64) -> Self {
        Self {
            capacity,
            held: Mutex::new((LruCache::unbounded(), 0)),
            last_missed: Mutex::default(),
        }
    }

    pub(crate) fn get(&self, key: &TileKey) -> Option<Arc<Values>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner).0.get(key).cloned()
    }

    /// Notes that `key` was wanted and not held. Says whether the miss before it was a neighbour.
    pub(crate) fn note_miss(&self, key: TileKey) -> bool {
        let mut last = self.last_missed.lock().unwrap_or_else(PoisonError::into_inner);
        let is_near = last.as_ref().is_some_and(|last| {
            let mut axes = last.position.iter().zip(&key.position);
            last.address == key.address && axes.all(|(a, b)| a.abs_diff(*b) <= 1)
        });
        *last = Some(key);
        is_near
    }

    pub(crate) fn put(&self, key: TileKey, tile: Arc<Values>) {
        let cost = |tile: &Values| (tile.bytes.len() + tile.heap.len()) as u64 + OVERHEAD;
        let (tiles, bytes) = &mut *self.held.lock().unwrap_or_else(PoisonError::into_inner);
        *bytes += cost(&tile);
        *bytes -= tiles.put(key, tile).map_or(0, |replaced| cost(&replaced));
        while *bytes > self.capacity.saturating_add(OVERHEAD)
            && let Some((_, evicted)) = tiles.pop_lru()
        {
            *bytes -= cost(&evicted);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_stays_within_its_capacity_and_keeps_what_was_used_last() {
        let cache = TileCache::new(3 * (1000 + OVERHEAD));
        let key = |at| TileKey { location: String::new(), address: 0, position: vec![at] };
        for at in [0, 1, 2, 2, 3, 4] {
            cache.put(key(at), Arc::new(Values::text(&"x".repeat(1000))));
            cache.get(&key(0));
        }
        let held = [0, 1, 2, 3, 4].map(|at| cache.get(&key(at)).is_some());
        assert_eq!(held, [true, false, false, true, true]);
    }
}
