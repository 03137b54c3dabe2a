//! How many requests are in flight, and when a failed one is made again.
//!
//! object_store's own retries are off: they know neither `Retry-After` nor plain HTTP sources.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use hdfref_core::{Error, ErrorKind, message};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::failure::{Attempt, Failure, Retry};
use crate::RemoteOptions;

const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// The most that a server's `Retry-After` is followed.
const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(60);
const MOST_UNANSWERED: u32 = 3;
/// A busy server narrows the flow to no fewer requests than this.
const NARROWEST: usize = 2;
/// Successes that widen it again by one.
const SUCCESSES_TO_WIDEN: usize = 8;

/// Bounds the requests in flight over all operations, more tightly while a server says it is busy.
pub(super) struct Pace {
    slots: Arc<Semaphore>,
    width: AtomicUsize,
    successes: AtomicUsize,
    widest: usize,
    retries: u32,
}

impl Pace {
    pub(super) fn new(options: &RemoteOptions) -> Self {
        let widest = options.connections.clamp(1, Semaphore::MAX_PERMITS);
        let slots = Arc::new(Semaphore::new(widest));
        Self { slots, width: widest.into(), successes: 0.into(), widest, retries: options.retries }
    }

    /// Repeats `attempt`, with ever longer pauses, until it succeeds or more tries are no use.
    pub(super) async fn retry<T, F: Future<Output = Attempt<T>>>(
        &self,
        attempt: impl Fn() -> F,
    ) -> Attempt<T> {
        let (mut tries, mut unanswered, mut backoff) = (0u32, 0u32, FIRST_PAUSE);
        loop {
            let failure = match attempt().await {
                Ok(value) => return Ok(value),
                Err(failure) => failure,
            };
            tries = tries.saturating_add(1);
            unanswered = unanswered.saturating_add((failure.retry == Retry::Unreachable).into());
            let asked = match failure.retry {
                Retry::Never => return Err(failure),
                _ if tries > self.retries || unanswered == MOST_UNANSWERED => {
                    return Err(gave_up(failure, tries));
                }
                Retry::Throttled(pause) => pause.min(LONGEST_ASKED_PAUSE),
                Retry::Soon | Retry::Unreachable => Duration::ZERO,
            };
            // Requests that failed together should not return together.
            let [jitter, ..] = RandomState::new().hash_one(tries).to_le_bytes();
            tokio::time::sleep(backoff.mul_f32(0.5 + f32::from(jitter) / 512.0).max(asked)).await;
            backoff = backoff.saturating_mul(2).min(LONGEST_PAUSE);
        }
    }

    /// Runs `request` once there is room. It counts as in flight until its slot is dropped.
    pub(super) async fn admit<T>(
        &self,
        request: impl Future<Output = Attempt<T>>,
    ) -> Attempt<(T, OwnedSemaphorePermit)> {
        let slot = self.slots.clone().acquire_owned().await;
        let slot = slot.map_err(|_| Error::new(ErrorKind::Cancelled, "cancelled"))?;

        match request.await {
            Ok(reply) => {
                let is_due =
                    self.successes.fetch_add(1, Relaxed).is_multiple_of(SUCCESSES_TO_WIDEN);
                if is_due
                    && self.resize(|width| width.checked_add(1).filter(|it| *it <= self.widest))
                {
                    self.slots.add_permits(1);
                }
                Ok((reply, slot))
            }
            Err(failure) => {
                let is_busy = matches!(failure.retry, Retry::Throttled(_));
                if is_busy
                    && self.resize(|width| width.checked_sub(1).filter(|it| *it >= NARROWEST))
                {
                    slot.forget();
                }
                Err(failure)
            }
        }
    }

    fn resize(&self, to: impl FnMut(usize) -> Option<usize>) -> bool {
        self.width.try_update(Relaxed, Relaxed, to).is_ok()
    }
}

fn gave_up(failure: Failure, tries: u32) -> Failure {
    let times = if tries > 1 { format!(", {tries} times") } else { String::new() };
    let error = Error::new(failure.error.kind(), message![failure.error.cause(), times])
        .with_remedy(failure.error.remedy().unwrap_or("try again later".into()));
    Failure { error, retry: Retry::Never, ..failure }
}
