//! What one operation carries with it: sources, threads, limits and whoever watches.

use std::future::poll_fn;
use std::sync::Arc;

use hdfref_core::{
    BoxFuture, Error, ErrorKind, Limits, Locate, Message, Result, Setting, Spelling, message,
};

#[cfg(feature = "archives")]
use crate::archive;
use crate::{Likeness, Opened, Scratch, Source, Store, Workers};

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

/// Tells from a file's content whether it is still a source, where its stamp cannot.
pub trait Referee: Sync {
    /// Whether the file at the location of `source` has that one's fingerprint.
    fn recognises<'a>(&'a self, job: Job<'a>, source: &'a Source) -> BoxFuture<'a, Result<bool>>;
}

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
    /// Room for long lists of chunks. Without it they all stay in memory.
    pub scratch: Option<&'a Scratch>,
    /// Without one, a source whose time has changed counts as changed.
    pub referee: Option<&'a dyn Referee>,
}

impl<'a> Job<'a> {
    /// A job that nobody watches.
    pub fn new(store: &'a dyn Store, workers: &'a Workers, limits: &'a Limits) -> Self {
        Self { store, workers, limits, monitor: &(), scratch: None, referee: None }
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
        #[cfg(feature = "archives")]
        if archive::is_packed(location) {
            return Box::pin(self.unpacker().open(location)).await.in_file(location);
        }
        poll_fn(|_| self.store.open(location)).await.in_file(location)
    }

    /// Waits for a file that is already indexed, fetching no more than its size and version need.
    pub async fn open_indexed(self, location: &str) -> Result<Arc<dyn Opened + 'a>> {
        #[cfg(feature = "archives")]
        if archive::is_packed(location) {
            return Box::pin(self.unpacker().open(location)).await.in_file(location);
        }
        poll_fn(|_| self.store.open_indexed(location)).await.in_file(location)
    }

    /// What opens its archives and compressed files.
    #[cfg(feature = "archives")]
    pub fn unpacker(self) -> archive::Unpacker<'a> {
        archive::Unpacker { store: self.store, limits: self.limits }
    }

    /// Fails if the caller has asked to stop.
    pub fn check_cancelled(self) -> Result<()> {
        if self.monitor.is_cancelled() {
            return Err(Error::new(ErrorKind::Cancelled, "cancelled"));
        }
        Ok(())
    }
}

impl Source {
    /// Opens the file, if it is still the one that was indexed. Every read of a chunk starts here.
    ///
    /// # Errors
    /// Of the kind `Changed` if it is another one by now, or whatever keeps it from being opened.
    pub async fn open<'a>(&self, job: Job<'a>) -> Result<Arc<dyn Opened + 'a>> {
        let file = job.open_indexed(&self.location).await.map_err(suggest_moving)?;
        let now = file.stamp();
        let referee = job.referee.filter(|_| self.fingerprint().is_some());
        let cause = match (self.likeness(&now), referee) {
            (Likeness::Same, _) => return Ok(file),
            (Likeness::Different(cause), _) => cause,
            (Likeness::Doubtful, None) => "it has another modification time".into(),
            (Likeness::Doubtful, Some(referee)) => {
                if referee.recognises(job, self).await.in_file(&self.location)? {
                    self.confirm(now);
                    return Ok(file);
                }
                "it has the same size, but other content".into()
            }
        };
        let cause = format!("the file has changed since it was indexed: {cause}");
        Err(Error::new(ErrorKind::Changed, cause)
            .in_file(&self.location)
            .with_remedy("index it again"))
    }
}

fn suggest_moving(error: Error) -> Error {
    if error.kind() != ErrorKind::NotFound {
        return error;
    }
    let prefix = Setting::pair("replace_prefix", "OLD", "NEW");
    error.with_remedy(message!["if it has moved, convert the set with ", prefix])
}
