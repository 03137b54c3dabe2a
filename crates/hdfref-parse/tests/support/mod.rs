//! The files of `testdata/structures`, and a supply that makes walks wait.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;
use std::pin::pin;
use std::sync::Mutex;
use std::task::Poll;

use hdfref_core::{Bytes, Result, Slice, Supply, poll_once};

pub(crate) fn read(name: &str) -> Vec<u8> {
    std::fs::read(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/structures").join(name),
    )
    .unwrap()
}

/// Answers `Pending` to each range until a round trip has brought exactly that range.
pub(crate) struct Trickle<'a> {
    bytes: Slice<'a>,
    wanted: Mutex<BTreeSet<(u64, u64)>>,
    held: Mutex<BTreeSet<(u64, u64)>>,
}

/// What a walk cost.
#[derive(Debug)]
pub(crate) struct Cost {
    pub(crate) rounds: usize,
    pub(crate) ranges: usize,
}

impl<'a> Trickle<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes: Slice(bytes), wanted: Mutex::default(), held: Mutex::default() }
    }

    /// Drives `walk`, with nothing held from earlier walks.
    pub(crate) fn run<T>(&self, walk: impl Future<Output = T>) -> (T, Cost) {
        self.held.lock().unwrap().clear();
        let (mut walk, mut rounds) = (pin!(walk), 0);
        loop {
            let poll = poll_once(walk.as_mut());
            let (mut wanted, mut held) = (self.wanted.lock().unwrap(), self.held.lock().unwrap());
            if let Poll::Ready(outcome) = poll {
                wanted.clear();
                return (outcome, Cost { rounds, ranges: held.len() });
            }
            assert!(!wanted.is_empty(), "the walk waits for nothing");
            held.append(&mut wanted);
            rounds += 1;
        }
    }
}

impl Supply for Trickle<'_> {
    fn size(&self) -> u64 {
        self.bytes.size()
    }

    fn get(&self, range: Range<u64>) -> Poll<Result<Bytes<'_>>> {
        if self.held.lock().unwrap().contains(&(range.start, range.end)) {
            return Poll::Ready(self.bytes.range(range).map(|bytes| bytes.to_vec().into()));
        }
        self.wanted.lock().unwrap().insert((range.start, range.end));
        Poll::Pending
    }
}
