//! The only files that a target can open: parts of its input.

use std::sync::Arc;
use std::task::Poll;

use hdfref_core::{Bytes, Error, ErrorKind, Result, Slice, Supply};
use hdfref_io::{Job, Opened, Stamp, Store, Workers};

use crate::LIMITS;

/// Gives the file at a location, if there is one.
type Find<'a> = dyn Fn(&str) -> Option<&'a dyn Supply> + Sync + 'a;

pub(crate) struct Files<'a>(Box<Find<'a>>);

impl<'a> Files<'a> {
    pub(crate) fn new(find: impl Fn(&str) -> Option<&'a dyn Supply> + Sync + 'a) -> Self {
        Self(Box::new(find))
    }
}

struct Open<'a>(&'a dyn Supply);

impl Store for Files<'_> {
    fn open(&self, location: &str) -> Poll<Result<Arc<dyn Opened + '_>>> {
        let Some(supply) = self.0(location) else {
            return Poll::Ready(Err(Error::new(ErrorKind::NotFound, "it is not in the input")));
        };
        Poll::Ready(Ok(Arc::new(Open(supply))))
    }
}

impl Supply for Open<'_> {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn get(&self, range: std::ops::Range<u64>) -> Poll<Result<Bytes<'_>>> {
        self.0.get(range)
    }
}

impl Opened for Open<'_> {
    fn stamp(&self) -> Stamp {
        Stamp { size: self.size(), ..Stamp::default() }
    }
}

pub(crate) fn job(store: &dyn Store) -> Job<'_> {
    Job::new(store, &Workers::Caller, &LIMITS)
}

/// Runs `work` with `bytes` at every location, so that external links lead back into the input.
pub(crate) fn with_file<T>(bytes: &[u8], work: impl AsyncFnOnce(Job<'_>) -> T) -> T {
    let file: &dyn Supply = &Slice(bytes);
    let files = Files::new(|_| Some(file));
    crate::supply::finish(work(job(&files)))
}
