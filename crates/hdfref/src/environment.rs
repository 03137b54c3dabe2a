//! What every handle keeps of the options that it was opened with.

use std::collections::HashMap;
use std::future::ready;
use std::ops::Range;
use std::sync::Arc;
use std::task::Poll;
use std::{fmt, io};

use hdfref_core::{Error, Limits, Result, poll_once};
use hdfref_io::{Job, Monitor, Scratch, Session, Sources, Workers};

use crate::tile_cache::TileCache;

/// A blocking source of bytes that is far away, and so is asked for many ranges at a time.
pub trait BatchedSource: Send + Sync {
    /// Exactly the bytes of each range, in order.
    ///
    /// # Errors
    /// Whatever keeps the source from giving all of them.
    fn read_ranges(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Vec<u8>>>;
}

/// Sources, threads, limits and a monitor, from which each operation makes its [`Job`].
#[derive(Clone)]
pub(crate) struct Environment<'a> {
    pub(crate) sources: Sources<'a>,
    /// The sources that are served between an operation's rounds, by location.
    pub(crate) batched: Option<Arc<HashMap<String, Arc<dyn BatchedSource + 'a>>>>,
    pub(crate) workers: Workers,
    pub(crate) limits: Limits,
    /// Room for lists of chunks.
    pub(crate) scratch: Arc<Scratch>,
    /// The decoded tiles of the file that it was opened for, if it was.
    pub(crate) tiles: Option<Arc<TileCache>>,
    /// The bytes of tiles that each file may keep.
    pub(crate) chunk_cache: u64,
    pub(crate) monitor: Arc<dyn Monitor + Send + 'a>,
    /// Whether paths named inside a file may leave its folder.
    pub(crate) allow_outside: bool,
}

impl Environment<'_> {
    fn session(&self) -> Session<'_> {
        self.sources.session().watched_by(&*self.monitor)
    }

    fn job<'s>(&'s self, session: &'s Session<'s>) -> Job<'s> {
        let (monitor, scratch) = (&*self.monitor, Some(&*self.scratch));
        Job { monitor, scratch, ..Job::new(session, &self.workers, &self.limits) }
    }

    /// Runs one operation to its end on this thread.
    pub(crate) fn run<T>(&self, operation: impl AsyncFnOnce(Job<'_>) -> Result<T>) -> Result<T> {
        self.run_fetching(operation, &|location, ranges| {
            let source = self.batched.as_ref().and_then(|all| all.get(location));
            let unserved = || io::Error::other("an async source cannot serve a blocking call");
            source.ok_or_else(unserved)?.read_ranges(ranges)
        })
    }

    /// The same, with `fetch` for the sources that are served between its rounds.
    pub(crate) fn run_fetching<T>(
        &self,
        operation: impl AsyncFnOnce(Job<'_>) -> Result<T>,
        fetch: &Fetch<'_>,
    ) -> Result<T> {
        let fetch = |location: String, ranges: Vec<_>| ready(fetch(&location, &ranges));
        match poll_once(self.drive(operation, fetch)) {
            Poll::Ready(outcome) => outcome,
            Poll::Pending => Err(Error::invalid("a source that blocks was left waiting")),
        }
    }

    /// Runs one operation, and awaits `fetch` for the sources that are served between its rounds.
    pub(crate) async fn drive<T, F: Future<Output = io::Result<Vec<Vec<u8>>>>>(
        &self,
        operation: impl AsyncFnOnce(Job<'_>) -> Result<T>,
        fetch: impl Fn(String, Vec<Range<u64>>) -> F,
    ) -> Result<T> {
        let (session, mut outcome) = (self.session(), None);
        {
            // Behind a pointer and without its result, so that the driver's code is there only once.
            let job = self.job(&session);
            let work = std::pin::pin!(async { operation(job).await.map(|it| outcome = Some(it)) });
            session.drive(work as Work<'_>, fetch).await?;
        }
        outcome.ok_or_else(|| Error::invalid("the operation gave no result"))
    }
}

type Fetch<'f> = dyn Fn(&str, &[Range<u64>]) -> io::Result<Vec<Vec<u8>>> + 'f;
type Work<'w> = std::pin::Pin<&'w mut (dyn Future<Output = Result<()>> + 'w)>;

impl fmt::Debug for Environment<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Environment").field("limits", &self.limits).finish_non_exhaustive()
    }
}
