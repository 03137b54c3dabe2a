//! The threads that wait for the network, and how a blocking caller waits for them.

use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use futures_util::FutureExt;
use hdfref_core::{Error, ErrorKind, Result};
use tokio::runtime::{Builder, Handle};
use tokio::task::JoinSet;

use crate::{Monitor, io_error, lock};

/// More would only take cores from parsing and decoding.
const MOST_THREADS: usize = 8;

/// The process's one pool, which like rayon's starts when first needed. A forked child has none of
/// its parent's threads, and so starts its own.
fn handle() -> Result<Handle> {
    static POOL: Mutex<Option<(u32, Handle)>> = Mutex::new(None);
    let (mut pool, process) = (lock(&POOL), std::process::id());
    if let Some((_, handle)) = pool.as_ref().filter(|(maker, _)| *maker == process) {
        return Ok(handle.clone());
    }
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS);
    let mut builder = Builder::new_multi_thread();
    let runtime = builder.worker_threads(threads).thread_name("hdfref-fetch").enable_all().build();
    let runtime = Box::leak(Box::new(runtime.map_err(|error| io_error(&error))?));
    Ok(pool.insert((process, runtime.handle().clone())).1.clone())
}

/// Runs `tasks`, up to `width` at once, and hands each result to `done` on this thread.
///
/// Cancelling drops them, and so never waits for a stalled server.
pub(crate) fn spread<F: Future<Output: Send> + Send + 'static>(
    tasks: impl IntoIterator<Item = F>,
    width: usize,
    monitor: &dyn Monitor,
    mut done: impl FnMut(F::Output),
) -> Result<()> {
    let (handle, mut tasks, mut running) = (handle()?, tasks.into_iter(), JoinSet::new());
    let (sender, results) = mpsc::channel();
    let mut awaited = 0usize;
    loop {
        for task in tasks.by_ref().take(width.max(1).saturating_sub(awaited)) {
            // A store of the user's own may panic, and must not leave us waiting.
            let (task, sender) =
                (std::panic::AssertUnwindSafe(task).catch_unwind(), sender.clone());
            running.spawn_on(task.map(move |outcome| drop(sender.send(outcome.ok()))), &handle);
            awaited = awaited.saturating_add(1);
        }
        if awaited == 0 {
            return Ok(());
        }
        if monitor.is_cancelled() {
            return Err(Error::new(ErrorKind::Cancelled, "cancelled"));
        }
        match results.recv_timeout(Duration::from_millis(50)) {
            Ok(Some(result)) => {
                done(result);
                awaited = awaited.saturating_sub(1);
                running.try_join_next();
            }
            Err(RecvTimeoutError::Timeout) => {}
            Ok(None) | Err(RecvTimeoutError::Disconnected) => return Err(ended_early()),
        }
    }
}

/// Runs one task.
pub(crate) fn wait_for<T: Send + 'static>(
    monitor: &dyn Monitor,
    task: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    let mut outcome = None;
    spread([task], 1, monitor, |result| outcome = Some(result))?;
    outcome.unwrap_or_else(|| Err(ended_early()))
}

fn ended_early() -> Error {
    Error::new(ErrorKind::Io, "a network task ended early")
}
