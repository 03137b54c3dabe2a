//! What every handle keeps of the options that it was opened with.

use std::fmt;
use std::sync::Arc;

use hdfref_core::Limits;
use hdfref_io::{Job, Monitor, Scratch, Session, Sources, Workers};

use crate::Result;

/// Sources, threads, limits and a monitor, from which each operation makes its [`Job`].
#[derive(Clone)]
pub struct Environment<'a> {
    /// Where bytes come from.
    pub sources: Sources<'a>,
    /// The threads to work on.
    pub workers: Workers,
    /// Bounds on untrusted input.
    pub limits: Limits,
    /// Room for lists of chunks.
    pub scratch: Arc<Scratch>,
    /// Who watches.
    pub monitor: Arc<dyn Monitor + Send + 'a>,
    /// Whether paths named inside a file may leave its folder.
    pub allow_outside: bool,
}

impl Environment<'_> {
    /// The state of one operation.
    pub fn session(&self) -> Session<'_> {
        self.sources.session().watched_by(&*self.monitor)
    }

    /// The job that reads through `session`.
    pub fn job<'s>(&'s self, session: &'s Session<'s>) -> Job<'s> {
        let (monitor, scratch) = (&*self.monitor, Some(&*self.scratch));
        Job { monitor, scratch, ..Job::new(session, &self.workers, &self.limits) }
    }

    /// Runs one operation to its end on this thread.
    pub fn run<T>(&self, operation: impl AsyncFnOnce(Job<'_>) -> Result<T>) -> Result<T> {
        let session = self.session();
        session.block_on(operation(self.job(&session)))
    }
}

impl fmt::Debug for Environment<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Environment").field("limits", &self.limits).finish_non_exhaustive()
    }
}
