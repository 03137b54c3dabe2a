//! HTTP and S3. This file joins them to a session's rounds.

mod agents;
mod auth;
mod aws;
mod client;
mod failure;
mod listing;
mod object;
mod pace;
mod roles;
mod sign;
mod url;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::sync::{Arc, Mutex};
use std::task::Poll;

use hdfref_core::{Locate, Result};
use tempfile::TempPath;

use self::client::Client;
use self::object::Content;
use self::pace::spread;
use crate::blocking::Buffered;
use crate::cache::Block;
use crate::plan::{Distant, Opening, Route, Span};
use crate::sources::Shared;
use crate::{Opened, RemoteOptions, Session, Stamp, io_error, location, lock};

/// Objects opened in one round. Each brings its front, so this bounds a round's bytes too.
const MOST_OPENS: usize = 256;
/// What opening an indexed object fetches: about what a new connection sends in its first burst.
const INDEXED_FRONT: u64 = 12 << 10;

/// What one [`Sources`](crate::Sources) keeps of the network. Until a URL is read, it is empty.
#[derive(Default)]
pub(crate) struct Network {
    /// With the id of the process that made it: a forked child must not share its connections.
    client: Mutex<Option<(u32, Arc<Client>)>>,
    /// The one version of each object that is read, by location.
    objects: Mutex<HashMap<String, Object>>,
}

enum Object {
    Ranged(Arc<Distant>),
    /// A copy, from a server that sends only whole files.
    Downloaded(TempPath, Stamp),
}

enum Task {
    Open(Opening),
    Read(Span),
}

enum Reply {
    Opened(String, Result<(Stamp, Content)>),
    Read(Span, Result<Vec<u8>>),
}

impl Shared {
    pub(crate) fn client(&self) -> Arc<Client> {
        let (mut slot, process) = (lock(&self.network.client), std::process::id());
        slot.take_if(|(maker, _)| *maker != process);
        let new = || (process, Arc::new(Client::new(self.options.remote.clone())));
        slot.get_or_insert_with(new).1.clone()
    }

    /// The URL of `location` as the user gave it.
    fn url_with_secrets(&self, location: &str) -> String {
        lock(&self.given).get(location).map_or(location, String::as_str).into()
    }
}

impl Session<'_> {
    pub(crate) fn open_url(&self, url: &str, indexed: bool) -> Poll<Result<Arc<dyn Opened + '_>>> {
        match lock(&self.sources.shared.network.objects).get(url) {
            Some(Object::Ranged(file)) => return Poll::Ready(Ok(self.handle(file.clone()))),
            Some(Object::Downloaded(path, stamp)) => {
                let file = File::open(path).map_err(|error| io_error(&error));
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
    pub(crate) fn fetch_from_network(
        &self,
        mut opens: Vec<Opening>,
        requests: Vec<Span>,
    ) -> Result<()> {
        if opens.is_empty() && requests.is_empty() {
            return Ok(());
        }
        opens.sort_unstable();
        opens.dedup_by(|later, first| later.location == first.location);
        opens.truncate(MOST_OPENS);
        let tasks = requests.into_iter().map(Task::Read).chain(opens.into_iter().map(Task::Open));
        let (shared, client) = (self.sources.shared.clone(), self.sources.shared.client());
        let (worker, broken) = (client.clone(), Mutex::new(HashSet::new()));
        let work = move |task| match task {
            Task::Open(Opening { location, indexed }) => {
                let front = if indexed { INDEXED_FRONT } else { Route::Network.front() };
                let opened = worker.open(&shared.url_with_secrets(&location), front);
                Some(Reply::Opened(location, opened))
            }
            // Once one range of a file has failed for good, the others are not worth their retries.
            Task::Read(span) if lock(&broken).contains(&span.file.id) => None,
            Task::Read(span) => {
                let url = shared.url_with_secrets(&span.file.location);
                let bytes = worker.read(&url, &span.file.stamp, span.range.clone());
                if bytes.is_err() {
                    lock(&broken).insert(span.file.id);
                }
                Some(Reply::Read(span, bytes))
            }
        };
        spread(
            tasks.collect(),
            client.options.connections,
            self.monitor,
            work,
            |reply| match reply {
                Some(Reply::Opened(location, Ok((stamp, content)))) => {
                    self.admit(location, stamp, content)
                }
                Some(Reply::Opened(location, Err(error))) => self.fail(&location, error),
                Some(Reply::Read(span, bytes)) => self.deliver(&span, bytes),
                None => {}
            },
        )?;
        client.take_warnings().iter().for_each(|warning| self.monitor.note(warning));
        Ok(())
    }

    fn admit(&self, location: String, stamp: Stamp, content: Content) {
        let shared = &self.sources.shared;
        let object = match content {
            Content::Front(bytes) => {
                let file = shared.distant(&location, stamp, Route::Network);
                self.keep(&file, Block::new(0, bytes));
                Object::Ranged(file)
            }
            Content::Whole(path) => Object::Downloaded(path, stamp),
        };
        lock(&shared.network.objects).entry(location).or_insert(object);
    }
}

impl RemoteOptions {
    /// The first of these environment variables that is set and not empty.
    fn variable(&self, names: &[&str]) -> Option<String> {
        let value = |name: &&str| match &self.environment {
            Some(variables) => variables.get(*name).cloned(),
            None => std::env::var(name).ok(),
        };
        names
            .iter()
            .filter_map(value)
            .map(|value| value.trim().to_owned())
            .find(|value| !value.is_empty())
    }

    /// The text of the file that `variable` names, or else of `usual` in the home folder.
    fn settings_file(&self, variable: &str, usual: &str) -> Option<String> {
        let at_home = || Some(format!("{}/{usual}", self.variable(&["HOME", "USERPROFILE"])?));
        let bytes = std::fs::read(self.variable(&[variable]).or_else(at_home)?).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
    }
}
