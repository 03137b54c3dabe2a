//! Keeps the steps of an operation on one version of one file.

use std::sync::Arc;
use std::task::Poll;

use hdfref_core::Result;

use crate::{Opened, Store};

/// A store that hands out one open file again, instead of opening it anew.
pub struct Holding<'a> {
    /// Where the file lies.
    pub location: &'a str,
    /// The file.
    pub opened: Arc<dyn Opened + 'a>,
    /// The store of all other files.
    pub others: &'a dyn Store,
}

impl Holding<'_> {
    fn held(&self, location: &str) -> Option<Poll<Result<Arc<dyn Opened + '_>>>> {
        (location == self.location).then(|| Poll::Ready(Ok(Arc::clone(&self.opened) as _)))
    }
}

impl Store for Holding<'_> {
    fn open(&self, location: &str) -> Poll<Result<Arc<dyn Opened + '_>>> {
        self.held(location).unwrap_or_else(|| self.others.open(location))
    }

    fn open_indexed(&self, location: &str) -> Poll<Result<Arc<dyn Opened + '_>>> {
        self.held(location).unwrap_or_else(|| self.others.open_indexed(location))
    }

    fn memo(&self) -> Option<&crate::Memo> {
        self.others.memo()
    }

    fn locate_named(&self, set: &str, url: &str) -> Result<String> {
        self.others.locate_named(set, url)
    }
}
