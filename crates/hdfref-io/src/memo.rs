//! What was costly to work out from a file, kept for the operations that follow.

use std::any::Any;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use crate::lock;

/// Older entries go once the newer ones have this many bytes, or are this many.
const MOST_BYTES: usize = 512 << 20;
const MOST_ENTRIES: usize = 1024;

type Entry = (String, usize, Arc<dyn Any + Send + Sync>);

/// Values by key, each with its size, the newest first.
#[derive(Debug, Default)]
pub struct Memo(Mutex<VecDeque<Entry>>);

impl Memo {
    /// What was last put under `key`, if it is still there.
    pub fn get<T: Any + Send + Sync>(&self, key: &str) -> Option<Arc<T>> {
        let found =
            lock(&self.0).iter().find(|entry| entry.0 == key).map(|entry| Arc::clone(&entry.2));
        found?.downcast().ok()
    }

    /// Keeps `value`, which takes `size` bytes.
    pub fn put<T: Any + Send + Sync>(&self, key: String, size: usize, value: Arc<T>) {
        let (mut entries, mut total) = (lock(&self.0), size);
        entries.truncate(MOST_ENTRIES);
        entries.retain(|entry| {
            total = total.saturating_add(entry.1);
            total <= MOST_BYTES
        });
        entries.push_front((key, size, value));
    }
}
