//! A local file that is mapped once it is read enough for that to pay.
//!
//! Making a map, faulting in a few pages and taking it down again costs as much as thirty reads.

use std::fs::File;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, LazyLock, OnceLock};
use std::task::Poll;

use hdfref_core::{Bytes, Result, Slice, Supply};

use crate::blocking::{BULK, Buffered};
use crate::file::Memory;
use crate::map::{Mapped, map};
use crate::{Opened, Stamp, length};

/// Small ranges that are served before the map is made. Most lie in a block that was read already.
const UNMAPPED_RANGES: u32 = 64;
/// A map needs no descriptor, and a file that waits for its map does. Beyond so many, none waits.
const MOST_WAITING: usize = 16;

/// Each [`LargeFile`] has a clone, which counts them.
static WAITING: LazyLock<Arc<()>> = LazyLock::new(Arc::default);

struct LargeFile {
    file: Buffered<File>,
    ranges: AtomicU32,
    /// Nothing, if the file system refuses.
    map: OnceLock<Option<Mapped>>,
    _counted: Arc<()>,
}

pub(crate) fn open(file: File, stamp: Stamp) -> Arc<dyn Opened> {
    if Arc::strong_count(&WAITING) <= MOST_WAITING {
        return Arc::new(LargeFile {
            file: Buffered::new(file, stamp),
            ranges: AtomicU32::new(0),
            map: OnceLock::new(),
            _counted: Arc::clone(&WAITING),
        });
    }
    match map(&file, stamp.size) {
        Some(bytes) => Arc::new(Memory { bytes, modified: stamp.modified }),
        None => Arc::new(Buffered::new(file, stamp)),
    }
}

impl Supply for LargeFile {
    fn size(&self) -> u64 {
        self.file.size()
    }

    fn get(&self, range: Range<u64>) -> Poll<Result<Bytes<'_>>> {
        let waits = self.map.get().is_none()
            && length(&range) < BULK
            && self.ranges.fetch_add(1, Ordering::Relaxed) < UNMAPPED_RANGES;
        let make = || map(self.file.source(), self.size());
        match (!waits).then(|| self.map.get_or_init(make)) {
            Some(Some(map)) => Poll::Ready(Slice(map.as_ref()).range(range)),
            _ => self.file.get(range),
        }
    }
}

impl Opened for LargeFile {
    fn stamp(&self) -> Stamp {
        self.file.stamp()
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn files_give_the_same_bytes_before_and_after_their_maps_and_few_wait() {
        let content = Vec::from_iter((0..1u32 << 16).flat_map(u32::to_le_bytes));
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(&content).unwrap();
        let stamp = Stamp { size: content.len() as u64, ..Stamp::default() };
        let files = Vec::from_iter((0..40).map(|_| open(file.try_clone().unwrap(), stamp.clone())));
        let is_mapped = |file: &Arc<dyn Opened>, start: usize| {
            let range = start..start + 100;
            let asked = file.get(range.start as u64..range.end as u64);
            let Poll::Ready(Ok(bytes)) = asked else { panic!("no bytes at {start}") };
            assert_eq!(*bytes, content[range]);
            matches!(bytes, Bytes::Borrowed(_))
        };
        let waiting = files.iter().filter(|file| !is_mapped(file, 0)).count();
        assert!((1..=MOST_WAITING).contains(&waiting));
        for file in &files {
            let mapped = Vec::from_iter((0..100).map(|at| is_mapped(file, at * 2000)));
            assert!(mapped.is_sorted() && mapped.contains(&true));
        }
    }
}
