//! What one operation carries with it: sources, threads, limits and whoever watches.

use std::future::poll_fn;
use std::sync::Arc;

use hdfref_parse::internal::{Limits, Locate};
use hdfref_parse::{Error, ErrorKind, Result};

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
