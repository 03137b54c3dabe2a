//! What one operation carries with it: sources, threads, limits and whoever watches.

use std::future::poll_fn;
use std::sync::Arc;

use hdfref_core::{Error, ErrorKind, Limits, Locate, Message, Result, Spelling};

use crate::{Opened, Store, Workers};

/// The part of an operation that progress is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// Inputs indexed.
    Index,
    /// Chunks read.
    Read,
    /// Chunks copied or re-encoded.
    Copy,
    /// Sources and chunks checked.
    Verify,
}

/// Watches an operation, from any of its threads.
pub trait Monitor: Sync {
    /// `done` of the `total` steps of `stage` are finished.
    fn progress(&self, _stage: Stage, _done: u64, _total: u64) {}

    /// Something the user should know that does not stop the work.
    fn note(&self, _message: &str) {}

    /// The result may not be what the user expects, such as fill values for a missing source.
    fn warn(&self, message: &str) {
        self.note(message);
    }

    /// The words in which notes, warnings and summaries name options.
    fn spelling(&self) -> Spelling {
        Spelling::Rust
    }

    /// Whether to stop at the next safe point.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// Watches nothing.
impl Monitor for () {}

/// The surroundings of one operation.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// Where bytes come from.
    pub store: &'a dyn Store,
    /// The threads to spread work over.
    pub workers: &'a Workers,
    /// Bounds on untrusted input.
    pub limits: &'a Limits,
    /// Progress, notes and cancellation.
    pub monitor: &'a dyn Monitor,
}

impl<'a> Job<'a> {
    /// A job that nobody watches.
    pub fn new(store: &'a dyn Store, workers: &'a Workers, limits: &'a Limits) -> Self {
        Self { store, workers, limits, monitor: &() }
    }

    /// `message` in the words of whoever watches.
    pub fn spell(self, message: &Message) -> String {
        message.spelled(self.monitor.spelling())
    }

    /// Tells the user something that does not stop the work.
    pub fn note(self, message: impl Into<Message>) {
        self.monitor.note(&self.spell(&message.into()));
    }

    /// Tells the user that the result may not be what they expect.
    pub fn warn(self, message: impl Into<Message>) {
        self.monitor.warn(&self.spell(&message.into()));
    }

    /// Waits for the file at `location`.
    pub async fn open(self, location: &str) -> Result<Arc<dyn Opened + 'a>> {
        poll_fn(|_| self.store.open(location)).await.in_file(location)
    }

    /// Waits for a file that is already indexed, fetching no more than its size and version need.
    pub async fn open_indexed(self, location: &str) -> Result<Arc<dyn Opened + 'a>> {
        poll_fn(|_| self.store.open_indexed(location)).await.in_file(location)
    }

    /// Fails if the caller has asked to stop.
    pub fn check_cancelled(self) -> Result<()> {
        if self.monitor.is_cancelled() {
            return Err(Error::new(ErrorKind::Cancelled, "cancelled"));
        }
        Ok(())
    }
}
