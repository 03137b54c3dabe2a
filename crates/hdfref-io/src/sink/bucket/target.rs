//! A prefix, as the blocking writers see it.

use std::sync::Arc;
use std::time::Duration;

use hdfref_core::{Error, ErrorKind, Result, message};

use crate::Monitor;
use crate::remote::{Prefix, wait_for};

/// How long tidying up may hold back the failure that called for it.
const TIDYING: Duration = Duration::from_secs(5);

pub(super) struct Target<'a> {
    pub(super) prefix: Arc<Prefix>,
    pub(super) monitor: Arc<dyn Monitor + Send + 'a>,
}

impl Target<'_> {
    /// Waits for a step in writing the object `name`, unless the user cancels.
    pub(super) fn run<T: Send + 'static>(
        &self,
        name: &str,
        step: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        self.conclude(name, wait_for(&*self.monitor, step))
    }

    /// Waits for a step that is better finished than cut short.
    pub(super) fn finish<T: Send + 'static>(
        &self,
        name: &str,
        step: impl Future<Output = Result<T>> + Send + 'static,
    ) -> Result<T> {
        self.conclude(name, wait_for(&(), step))
    }

    /// Removes what a failure has left, if that goes quickly.
    pub(super) fn tidy(step: impl Future<Output = Result<()>> + Send + 'static) {
        let _ = wait_for(&(), async { Ok(tokio::time::timeout(TIDYING, step).await) });
    }

    fn conclude<T>(&self, name: &str, outcome: Result<T>) -> Result<T> {
        self.prefix.take_warnings().iter().for_each(|warning| self.monitor.warn(warning));
        outcome.map_err(|error| self.failed(name, error))
    }

    pub(super) fn failed(&self, name: &str, error: Error) -> Error {
        let error = match error.kind() {
            ErrorKind::Cancelled | ErrorKind::Changed => error,
            kind => Error::new(kind, message!["cannot write the output: ", error.message()])
                .with_source(error),
        };
        error.in_file(&self.prefix.url(name))
    }
}
