//! HTTP and buckets against loopback servers. No test sees the process's environment or another address.

#![cfg(test)]
#![cfg(feature = "remote")]

mod faults;
mod freshness;
mod s3;
mod secrets;
mod server;
mod sink;

use std::future::poll_fn;
use std::sync::Mutex;

use hdfref_core::{Result, fetch, try_join_all};
use hdfref_io::{Monitor, RemoteOptions, SourceOptions, Sources, Store};

/// A range within the first request, and one that needs another.
const SPANS: [(u64, u64); 2] = [(0, 8), (2_000_000, 100)];

fn options(variables: &[(&str, &str)]) -> RemoteOptions {
    let all = [("AWS_EC2_METADATA_DISABLED", "true")].iter().chain(variables);
    let environment = Some(all.map(|&(name, value)| (name.into(), value.into())).collect());
    RemoteOptions { environment, retries: 2, ..RemoteOptions::default() }
}

fn sources(remote: RemoteOptions) -> Sources<'static> {
    Sources::new(SourceOptions { remote, ..SourceOptions::default() })
}

#[derive(Default)]
struct Notes(Mutex<Vec<String>>);

impl Monitor for Notes {
    fn note(&self, message: &str) {
        self.0.lock().unwrap().push(message.into());
    }
}

/// Reads `spans` side by side, and checks that they hold the server's bytes.
fn read_watched(
    remote: RemoteOptions,
    url: &str,
    spans: &[(u64, u64)],
    monitor: &dyn Monitor,
) -> Result<()> {
    let sources = sources(remote);
    read_located(&sources, &sources.locate(url)?, spans, monitor)
}

fn read_located(
    sources: &Sources<'_>,
    location: &str,
    spans: &[(u64, u64)],
    monitor: &dyn Monitor,
) -> Result<()> {
    let session = sources.session().watched_by(monitor);
    session.block_on(async {
        let file = poll_fn(|_| session.open(location)).await?;
        let parts =
            try_join_all(spans.iter().map(|&(at, length)| fetch(&*file, at, length))).await?;
        for (part, &(at, length)) in parts.iter().zip(spans) {
            assert!(**part == server::content(at..at + length), "wrong bytes at {at}");
        }
        Ok(())
    })
}

fn read(remote: RemoteOptions, url: &str) -> Result<()> {
    read_watched(remote, url, &SPANS, &())
}
