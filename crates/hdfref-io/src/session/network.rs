//! The part of a round that goes over the network.

use std::collections::HashSet;
use std::fs::File;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use futures_util::FutureExt;
use hdfref_core::{Locate, Result};

use super::Session;
use crate::blocking::Buffered;
use crate::cache::Block;
use crate::plan::{FileRange, Opening, Route, Version};
use crate::remote::{Content, spread};
use crate::{Opened, Stamp, io_error, location, lock};

/// Objects opened in one round. Each brings its front, so this bounds a round's bytes too.
const MOST_OPENS: usize = 256;
/// What opening an indexed object fetches: about what a new connection sends in its first burst.
const INDEXED_FRONT: u64 = 12 << 10;
/// The objects whose last version is remembered between operations.
const MOST_REMEMBERED: usize = 1 << 16;

enum Outcome {
    Opened(String, Result<(Stamp, Content)>),
    Read(FileRange, Result<Vec<u8>>),
    Skipped,
}

impl Session<'_> {
    pub(super) fn open_url(&self, url: &str, indexed: bool) -> Poll<Result<Arc<dyn Opened + '_>>> {
        match lock(&self.versions).get(url) {
            Some(Version::Ranged(file)) => return Poll::Ready(Ok(self.handle(file.clone()))),
            Some(Version::Downloaded(path, stamp)) => {
                let file = File::open(&**path).map_err(|error| io_error(&error));
                let file = file.in_file(&location::recordable(url))?;
                return Poll::Ready(Ok(Arc::new(Buffered::new(file, stamp.clone()))));
            }
            None => {}
        }
        let mut round = lock(&self.round);
        if let Some(error) = round.failures.get(url) {
            return Poll::Ready(Err(error.clone()));
        }
        round.opens.push(Opening { location: url.into(), indexed });
        Poll::Pending
    }

    /// Makes one round's requests side by side, and waits for them all.
    pub(super) fn fetch_from_network(
        &self,
        mut opens: Vec<Opening>,
        requests: Vec<FileRange>,
    ) -> Result<()> {
        if opens.is_empty() && requests.is_empty() {
            return Ok(());
        }
        opens.sort_unstable();
        opens.dedup_by(|later, first| later.location == first.location);
        opens.truncate(MOST_OPENS);
        let shared = &self.sources.shared;
        let (client, broken) = (shared.client(), Mutex::new(HashSet::new()));
        let read = |wanted: FileRange| {
            // Once one range of a file has failed for good, the others are not worth their retries.
            if lock(&broken).contains(&wanted.file.id) {
                return std::future::ready(Outcome::Skipped).boxed();
            }
            let (client, address) = (client.clone(), shared.address(&wanted.file.location));
            async move {
                let bytes = client.read(&address, &wanted.file.stamp, wanted.range.clone()).await;
                Outcome::Read(wanted, bytes)
            }
            .boxed()
        };
        let open = |Opening { location, indexed }| {
            let (client, address) = (client.clone(), shared.address(&location));
            let (has_front, copied) = match lock(&shared.last_seen).get(&location) {
                Some(Version::Ranged(file)) => {
                    (lock(&shared.cache).get(file.id, &(0..1)).is_some(), None)
                }
                Some(Version::Downloaded(_, stamp)) => (false, Some(stamp.clone())),
                None => (false, None),
            };
            let front = if indexed || has_front { INDEXED_FRONT } else { Route::Network.front() };
            async move { Outcome::Opened(location, client.open(&address, front, copied.as_ref()).await) }.boxed()
        };
        let tasks = requests.into_iter().map(read).chain(opens.into_iter().map(open));
        spread(tasks, shared.options.remote.connections, self.monitor, |outcome| match outcome {
            Outcome::Opened(location, Ok((stamp, content))) => self.admit(location, stamp, content),
            Outcome::Opened(location, Err(error)) => self.fail(&location, error),
            Outcome::Read(wanted, bytes) => {
                lock(&broken).extend(bytes.is_err().then_some(wanted.file.id));
                self.deliver(&wanted, bytes);
            }
            Outcome::Skipped => {}
        })?;
        client.take_warnings().iter().for_each(|warning| self.monitor.note(warning));
        Ok(())
    }

    /// Makes this the version that the operation reads. If an earlier one read it too, what that
    /// one fetched is used again.
    fn admit(&self, location: String, stamp: Stamp, content: Content) {
        let shared = &self.sources.shared;
        let is_strong = stamp.is_strong();
        let known = lock(&shared.last_seen).remove(&location).filter(|it| *it.stamp() == stamp);
        let version = match (content, known) {
            (Content::Front(bytes), known) => {
                let file = match known {
                    Some(Version::Ranged(file)) => file,
                    _ => shared.remote_file(&location, stamp, Route::Network),
                };
                self.keep(&file, Block::new(0, bytes));
                Version::Ranged(file)
            }
            (Content::Whole(path), _) => Version::Downloaded(Arc::new(path), stamp),
            (Content::Unchanged, Some(known)) => known,
            // Another operation has dropped the copy meanwhile, so the next round asks again.
            (Content::Unchanged, None) => return,
        };
        if is_strong {
            let mut last_seen = lock(&shared.last_seen);
            if last_seen.len() >= MOST_REMEMBERED {
                last_seen.clear();
            }
            last_seen.insert(location.clone(), version.clone());
        }
        lock(&self.versions).entry(location).or_insert(version);
    }
}
