//! Joining walks on several threads.

#![cfg(test)]
#![cfg(feature = "threads")]

use std::future::poll_fn;
use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::task::Poll;

use hdfref_core::{Error, Result, poll_once};
use hdfref_io::Workers;

fn all_kinds() -> [Workers; 2] {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(5).build().unwrap();
    [Workers::Caller, Workers::Pool(pool.into())]
}

/// The outcome of `join`, and the polls that it took.
fn drive<T>(join: impl Future<Output = T>) -> (T, usize) {
    let mut join = pin!(join);
    let finished = |polls| match poll_once(join.as_mut()) {
        Poll::Ready(outcome) => Some((outcome, polls)),
        Poll::Pending => None,
    };
    (1..1000).find_map(finished).unwrap()
}

async fn wait(mut polls: usize) {
    poll_fn(|_| match polls.checked_sub(1) {
        Some(left) => {
            polls = left;
            Poll::Pending
        }
        None => Poll::Ready(()),
    })
    .await;
}

#[test]
fn results_keep_their_order_and_the_window_is_full_but_never_passed() {
    for workers in all_kinds() {
        let (under_way, most) = (AtomicUsize::new(0), AtomicUsize::new(0));
        let walk = async |number: usize| -> Result<usize> {
            most.fetch_max(under_way.fetch_add(1, SeqCst) + 1, SeqCst);
            wait(number % 2).await;
            under_way.fetch_sub(1, SeqCst);
            Ok(number)
        };
        let (results, polls) = drive(workers.try_join(10, (0..200).map(walk)));
        assert_eq!(results.unwrap(), Vec::from_iter(0..200));
        // A hundred walks wait once each, ten at a time.
        assert_eq!((most.into_inner(), polls), (10, 11));
    }
}

#[test]
fn the_earliest_failure_counts_and_stops_the_rest() {
    for workers in all_kinds() {
        let started = AtomicUsize::new(0);
        let walk = async |number: usize| {
            started.fetch_add(1, SeqCst);
            if number < 50 { Ok(()) } else { Err(Error::invalid(number.to_string())) }
        };
        let (outcome, _) = drive(workers.try_join(100, (0..1000).map(walk)));
        assert_eq!(outcome.unwrap_err().to_string(), "50");
        assert!(started.into_inner() <= 50 + workers.count());
    }
}
