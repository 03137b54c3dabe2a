//! How many requests are in flight, and when a failed one is made again.

use std::hash::{BuildHasher, RandomState};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use hdfref_core::{Error, ErrorKind, Result, message};

use super::failure::{Attempt, Failure, Outlook};
use crate::{Monitor, RemoteOptions, io_error, lock};

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// The most that a server's `Retry-After` is followed.
const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(60);
const MOST_SILENT_TRIES: u32 = 3;
/// A busy server narrows the flow to no fewer requests than this.
const NARROWEST: usize = 2;
/// Successes that widen it again by one.
const SUCCESSES_TO_WIDEN: usize = 8;

/// Runs `work` on up to `width` threads, and hands each result to `done` on this one.
///
/// The threads are not joined, so that cancelling need not wait for a stalled server.
pub(super) fn spread<T: Send + 'static, R: Send + 'static>(
    tasks: Vec<T>,
    width: usize,
    monitor: &dyn Monitor,
    work: impl Fn(T) -> R + Send + Sync + 'static,
    mut done: impl FnMut(R),
) -> Result<()> {
    let mut awaited = tasks.len();
    let shared = Arc::new((Mutex::new(tasks.into_iter()), work));
    let (sender, results) = mpsc::channel();
    for started in 0..awaited.min(width.max(1)) {
        let (shared, sender) = (shared.clone(), sender.clone());
        let spawned = thread::Builder::new()
            .name("hdfref-fetch".into())
            .stack_size(512 << 10)
            .spawn(move || {
                let (queue, work) = &*shared;
                std::iter::from_fn(|| lock(queue).next())
                    .try_for_each(|task| sender.send(work(task)).ok())
            });
        match spawned {
            Err(error) if started == 0 => return Err(io_error(&error)),
            Err(_) => break,
            Ok(_) => {}
        }
    }
    drop(sender);
    while awaited > 0 {
        if monitor.is_cancelled() {
            return Err(Error::new(ErrorKind::Cancelled, "cancelled"));
        }
        match results.recv_timeout(Duration::from_millis(50)) {
            Ok(result) => {
                done(result);
                awaited = awaited.saturating_sub(1);
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Error::new(ErrorKind::Io, "a network thread ended early"));
            }
        }
    }
    Ok(())
}

/// Bounds the requests in flight over all operations, more tightly while a server says it is busy.
pub(super) struct Pace {
    flow: Mutex<Flow>,
    freed: Condvar,
    widest: usize,
    retries: u32,
}

struct Flow {
    in_flight: usize,
    width: usize,
    successes: usize,
}

impl Pace {
    pub(super) fn new(options: &RemoteOptions) -> Self {
        let widest = options.connections.max(1);
        let flow = Mutex::new(Flow { in_flight: 0, width: widest, successes: 0 });
        Self { flow, freed: Condvar::new(), widest, retries: options.retries }
    }

    /// Repeats `attempt`, with ever longer pauses, until it succeeds or more tries are no use.
    pub(super) fn retry<T>(&self, mut attempt: impl FnMut() -> Attempt<T>) -> Result<T> {
        let (mut tries, mut silent, mut backoff) = (0u32, 0u32, FIRST_PAUSE);
        loop {
            let Failure { error, outlook } = match self.admit(&mut attempt) {
                Ok(value) => return Ok(value),
                Err(failure) => failure,
            };
            tries = tries.saturating_add(1);
            silent = silent.saturating_add((outlook == Outlook::Silent).into());
            let asked = match outlook {
                Outlook::Lasting => return Err(error),
                _ if tries > self.retries || silent == MOST_SILENT_TRIES => {
                    return Err(gave_up(&error, tries));
                }
                Outlook::Throttled(pause) => pause.min(LONGEST_ASKED_PAUSE),
                Outlook::Passing | Outlook::Silent => Duration::ZERO,
            };
            // Requests that failed together should not return together.
            let [jitter, ..] = RandomState::new().hash_one(tries).to_le_bytes();
            thread::sleep(backoff.mul_f32(0.5 + f32::from(jitter) / 512.0).max(asked));
            backoff = backoff.saturating_mul(2).min(LONGEST_PAUSE);
        }
    }

    fn admit<T>(&self, attempt: impl FnOnce() -> Attempt<T>) -> Attempt<T> {
        let waited = self.freed.wait_while(lock(&self.flow), |flow| flow.in_flight >= flow.width);
        let mut flow = waited.unwrap_or_else(PoisonError::into_inner);
        flow.in_flight = flow.in_flight.saturating_add(1);
        drop(flow);
        let outcome = attempt();
        let mut flow = lock(&self.flow);
        flow.in_flight = flow.in_flight.saturating_sub(1);
        if let Err(Failure { outlook: Outlook::Throttled(_), .. }) = outcome {
            flow.width = flow.width.saturating_sub(1).max(NARROWEST).min(self.widest);
        } else if outcome.is_ok() {
            flow.successes = flow.successes.wrapping_add(1);
            if flow.width < self.widest && flow.successes.is_multiple_of(SUCCESSES_TO_WIDEN) {
                flow.width = flow.width.saturating_add(1);
                self.freed.notify_one();
            }
        }
        self.freed.notify_one();
        outcome
    }
}

fn gave_up(error: &Error, tries: u32) -> Error {
    let times = if tries > 1 { format!(", {tries} times") } else { String::new() };
    Error::new(error.kind(), message![error.cause(), times])
        .with_remedy(error.remedy().unwrap_or("try again later".into()))
}
