//! Files in memory that watch or delay what is read from them.

use std::collections::HashSet;
use std::ops::Range;
use std::pin::pin;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};

use hdfref_core::{Bytes, Result, Slice, Supply, poll_once};

/// The result of a walk that has all its bytes at hand.
pub(crate) fn finish<T>(walk: impl Future<Output = T>) -> T {
    match poll_once(walk) {
        Poll::Ready(result) => result,
        Poll::Pending => panic!("a walk over a slice had to wait"),
    }
}

/// Keeps the bytes that were read, and leaves zeros for the rest.
pub(crate) struct Recorder<'a> {
    file: Slice<'a>,
    seen: Mutex<Vec<u8>>,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(file: &'a [u8]) -> Self {
        Self { file: Slice(file), seen: Mutex::new(vec![0; file.len()]) }
    }

    pub(crate) fn into_seen(self) -> Vec<u8> {
        self.seen.into_inner().unwrap()
    }
}

impl Supply for Recorder<'_> {
    fn size(&self) -> u64 {
        self.file.size()
    }

    fn get(&self, range: Range<u64>) -> Poll<Result<Bytes<'_>>> {
        let part = range.start as usize..range.end as usize;
        self.seen.lock().unwrap()[part.clone()].copy_from_slice(&self.file.0[part]);
        self.file.get(range)
    }
}

/// Makes every range wait for a round, and delivers only the latest half of those wanted in each.
pub(crate) struct Trickle<'a> {
    file: &'a [u8],
    wanted: Mutex<Vec<Range<u64>>>,
    arrived: Mutex<HashSet<Range<u64>>>,
}

impl<'a> Trickle<'a> {
    pub(crate) fn new(file: &'a [u8]) -> Self {
        Self { file, wanted: Mutex::default(), arrived: Mutex::default() }
    }

    pub(crate) fn drive<T>(&self, walk: impl Future<Output = T>) -> T {
        let mut walk = pin!(walk);
        loop {
            if let Poll::Ready(result) = walk.as_mut().poll(&mut Context::from_waker(Waker::noop()))
            {
                return result;
            }
            let mut wanted = std::mem::take(&mut *self.wanted.lock().unwrap());
            assert!(!wanted.is_empty(), "a walk waits, but wants nothing");
            self.arrived.lock().unwrap().extend(wanted.split_off(wanted.len() / 2));
        }
    }
}

impl Supply for Trickle<'_> {
    fn size(&self) -> u64 {
        self.file.len() as u64
    }

    fn get(&self, range: Range<u64>) -> Poll<Result<Bytes<'_>>> {
        // Indexing also checks that no walk asks for bytes outside the file.
        let bytes = &self.file[range.start as usize..range.end as usize];
        if self.arrived.lock().unwrap().contains(&range) {
            return Poll::Ready(Ok(bytes.to_vec().into()));
        }
        self.wanted.lock().unwrap().push(range);
        Poll::Pending
    }
}
