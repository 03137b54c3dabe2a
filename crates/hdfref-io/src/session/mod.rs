//! One operation's view of its sources, and the drivers that feed its walks.

#[cfg(feature = "remote")]
mod network;

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};

use hdfref_core::{Bytes, Error, ErrorKind, Result, Supply, join_all};

use crate::cache::{Block, Cache};
use crate::plan::{FileRange, Opening, RemoteFile, Route, plan};
use crate::sources::Mount;
use crate::{Monitor, Opened, Sources, Stamp, Store, allocate, io_error, length, location, lock};

/// A source of bytes that is awaited. Neither it nor its futures need be `Send`.
pub trait AsyncSource {
    /// Exactly the bytes of each range, in order. They may be fetched concurrently.
    fn read_ranges(&self, ranges: &[Range<u64>]) -> impl Future<Output = io::Result<Vec<Vec<u8>>>>;
}

/// The [`Store`] of one operation. One driver at a time may use it.
pub struct Session<'a> {
    sources: Sources<'a>,
    monitor: &'a dyn Monitor,
    round: Mutex<Round>,
    #[cfg(feature = "remote")]
    versions: Arc<crate::plan::Versions>,
}

struct Round {
    opens: Vec<Opening>,
    wants: Vec<FileRange>,
    /// What the last round fetched. Unlike the shared cache, it cannot lose a block before the poll
    /// that wanted it.
    pinned: Cache,
    /// By location. Each walk meets its own failure, and so can say what it was reading.
    failures: HashMap<String, Error>,
}

impl<'a> Sources<'a> {
    /// The state of one operation.
    pub fn session(&self) -> Session<'a> {
        let pinned = Cache::new(u64::MAX);
        let round =
            Round { opens: Vec::new(), wants: Vec::new(), pinned, failures: HashMap::new() };
        Session {
            sources: self.clone(),
            monitor: &(),
            round: Mutex::new(round),
            #[cfg(feature = "remote")]
            versions: self.held.clone().unwrap_or_default(),
        }
    }
}

impl<'a> Session<'a> {
    /// Sends warnings to `monitor`, and stops waiting for the network once it cancels.
    #[must_use]
    pub fn watched_by(self, monitor: &'a dyn Monitor) -> Self {
        Self { monitor, ..self }
    }

    /// Runs `walk` to its end on this thread.
    pub fn block_on<T>(&self, walk: impl Future<Output = Result<T>>) -> Result<T> {
        let mut walk = pin!(walk);
        loop {
            match self.advance(walk.as_mut()) {
                Ok(requests) => {
                    for request in requests {
                        let error = Error::invalid("an async source cannot serve a blocking call");
                        self.fail(&request.file.location, error);
                    }
                }
                Err(outcome) => return outcome,
            }
        }
    }

    /// Runs `walk` to its end, awaiting `fetch(location, ranges)` for the files that were mounted
    /// with [`Sources::mount_async`]. The calls of one round, one for each file, run side by side.
    ///
    /// Any other file is read as [`block_on`](Self::block_on) reads it.
    pub async fn drive<T, F: Future<Output = io::Result<Vec<Vec<u8>>>>>(
        &self,
        walk: impl Future<Output = Result<T>>,
        fetch: impl Fn(String, Vec<Range<u64>>) -> F,
    ) -> Result<T> {
        let mut walk = pin!(walk);
        loop {
            let requests = match self.advance(walk.as_mut()) {
                Ok(requests) => requests,
                Err(outcome) => return outcome,
            };
            let (mut batches, mut calls) = (Vec::new(), Vec::new());
            for batch in requests.chunk_by(|one, next| one.file.id == next.file.id) {
                let location = batch.first().map(|span| span.file.location.clone());
                let ranges = batch.iter().map(|span| span.range.clone()).collect();
                calls.push(fetch(location.unwrap_or_default(), ranges));
                batches.push(batch);
            }
            let replies = join_all(calls).await;
            for (batch, reply) in batches.into_iter().zip(replies) {
                let mut reply = reply.map(Vec::into_iter).map_err(|error| io_error(&error));
                for span in batch {
                    let next = reply.as_mut().map(|parts| parts.next().unwrap_or_default());
                    self.deliver(span, next.map_err(|error| error.clone()));
                }
            }
        }
    }

    /// Polls `walk` once. Gives the requests that are the caller's to make, or else its outcome.
    fn advance<T>(
        &self,
        walk: Pin<&mut impl Future<Output = Result<T>>>,
    ) -> Result<Vec<FileRange>, Result<T>> {
        let poll = walk.poll(&mut Context::from_waker(Waker::noop()));
        let (opens, wants) = {
            let mut round = lock(&self.round);
            (std::mem::take(&mut round.opens), std::mem::take(&mut round.wants))
        };
        match poll {
            Poll::Ready(outcome) => Err(outcome),
            Poll::Pending => self.start_round(opens, wants).map_err(Err),
        }
    }

    fn start_round(&self, opens: Vec<Opening>, wants: Vec<FileRange>) -> Result<Vec<FileRange>> {
        if self.monitor.is_cancelled() {
            return Err(Error::new(ErrorKind::Cancelled, "cancelled"));
        }
        if opens.is_empty() && wants.is_empty() {
            return Err(Error::invalid("the operation waits for something other than its sources"));
        }
        lock(&self.round).pinned = Cache::new(u64::MAX);
        let (callers, ours) =
            plan(wants).into_iter().partition(|request| request.file.route == Route::Caller);
        self.fetch_from_network(opens, ours)?;
        Ok(callers)
    }

    /// Keeps a fetched block for the next poll, and for later ones while the cache has room.
    fn keep(&self, file: &RemoteFile, block: Block) {
        lock(&self.sources.shared.cache).insert(file.id, block.clone());
        lock(&self.round).pinned.insert(file.id, block);
    }

    fn deliver(&self, FileRange { file, range }: &FileRange, reply: Result<Vec<u8>>) {
        match reply {
            Ok(bytes) if bytes.len() as u64 == length(range) => {
                self.keep(file, Block::new(range.start, bytes));
            }
            Ok(bytes) => {
                let cause =
                    format!("the source gave {} bytes for the range {range:?}", bytes.len());
                self.fail(&file.location, Error::new(ErrorKind::Io, cause));
            }
            Err(error) => self.fail(&file.location, error),
        }
    }

    fn fail(&self, location: &str, error: Error) {
        let error = error.in_file(&location::recordable(location));
        lock(&self.round).failures.entry(location.into()).or_insert(error);
    }

    fn find(&self, location: &str, indexed: bool) -> Poll<Result<Arc<dyn Opened + '_>>> {
        Poll::Ready(match self.sources.mounted(location) {
            Some(Mount::Ready(file)) => Ok(file.clone()),
            Some(Mount::Async(file)) => Ok(self.handle(file.clone())),
            None if location::is_remote(location) => return self.open_url(location, indexed),
            None => self.sources.open_local(location),
        })
    }

    fn get(&self, file: &Arc<RemoteFile>, range: Range<u64>) -> Poll<Result<Bytes<'static>>> {
        let mut round = lock(&self.round);
        let cached = || lock(&self.sources.shared.cache).get(file.id, &range);
        if let Some(parts) = round.pinned.get(file.id, &range).or_else(cached) {
            drop(round);
            return Poll::Ready(concatenate(parts, length(&range)));
        }
        if let Some(error) = round.failures.get(&file.location) {
            return Poll::Ready(Err(error.clone()));
        }
        round.wants.push(FileRange { file: file.clone(), range });
        Poll::Pending
    }

    fn handle(&self, file: Arc<RemoteFile>) -> Arc<dyn Opened + '_> {
        Arc::new(Handle { session: self, file })
    }
}

#[cfg(not(feature = "remote"))]
impl Session<'_> {
    fn open_url(&self, url: &str, _indexed: bool) -> Poll<Result<Arc<dyn Opened + '_>>> {
        Poll::Ready(Err(Error::unsupported("this build cannot read URLs")
            .in_file(&location::recordable(url))
            .with_remedy("build hdfref with the feature `remote`, or supply the bytes yourself")))
    }

    fn fetch_from_network(&self, _opens: Vec<Opening>, _requests: Vec<FileRange>) -> Result<()> {
        Ok(())
    }
}

fn concatenate(parts: Vec<Bytes<'static>>, length: u64) -> Result<Bytes<'static>> {
    match <[_; 1]>::try_from(parts) {
        Ok([whole]) => Ok(whole),
        Err(parts) => {
            let mut whole = allocate(length)?;
            parts.iter().for_each(|part| whole.extend_from_slice(part));
            Ok(whole.into())
        }
    }
}

impl Store for Session<'_> {
    fn open(&self, location: &str) -> Poll<Result<Arc<dyn Opened + '_>>> {
        self.find(location, false)
    }

    fn open_indexed(&self, location: &str) -> Poll<Result<Arc<dyn Opened + '_>>> {
        self.find(location, true)
    }

    fn memo(&self) -> Option<&crate::Memo> {
        Some(&self.sources.shared.memo)
    }

    fn locate_named(&self, set: &str, url: &str) -> Result<String> {
        self.sources.locate_in(set, url)
    }
}

struct Handle<'s> {
    session: &'s Session<'s>,
    file: Arc<RemoteFile>,
}

impl Supply for Handle<'_> {
    fn size(&self) -> u64 {
        self.file.stamp.size
    }

    fn get(&self, range: Range<u64>) -> Poll<Result<Bytes<'_>>> {
        self.session.get(&self.file, range)
    }
}

impl Opened for Handle<'_> {
    fn stamp(&self) -> Stamp {
        self.file.stamp.clone()
    }
}
