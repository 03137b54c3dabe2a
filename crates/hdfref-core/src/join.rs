//! Runs sibling walks side by side, so that one round trip serves them all.
//!
//! These joins poll every unfinished future each time, because a [`Supply`](crate::supply::Supply)
//! wakes nobody.

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::convert::Infallible;
use core::future::poll_fn;
use core::pin::{Pin, pin};
use core::task::{Context, Poll, Waker};

/// A boxed walk, as recursion needs.
///
/// Large entry points return one too, since an `async fn` is compiled anew in each crate that awaits it.
pub type BoxFuture<'a, T> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

/// Siblings waiting at once. It bounds memory, and still fills a round of fetching.
pub const MOST_WAITING: usize = 4096;

/// Polls `future` once, which finishes any walk over a slice.
pub fn poll_once<F: Future>(future: F) -> Poll<F::Output> {
    pin!(future).poll(&mut Context::from_waker(Waker::noop()))
}

/// The results of `futures` in their order, or the first error met.
///
/// Futures that finish at once share one allocation.
pub async fn try_join_all<T, E, F>(futures: impl IntoIterator<Item = F>) -> Result<Vec<T>, E>
where
    F: Future<Output = Result<T, E>>,
{
    let mut unstarted = futures.into_iter().fuse();
    let mut results: Vec<Option<T>> = Vec::new();
    let mut waiting: Vec<(usize, Pin<Box<F>>)> = Vec::new();
    let mut spare: Option<Pin<Box<F>>> = None;
    poll_fn(|context| {
        for (index, mut future) in core::mem::take(&mut waiting) {
            match (future.as_mut().poll(context)?, results.get_mut(index)) {
                (Poll::Ready(value), Some(slot)) => *slot = Some(value),
                _ => waiting.push((index, future)),
            }
        }
        while waiting.len() < MOST_WAITING
            && let Some(next) = unstarted.next()
        {
            let mut future = match spare.take() {
                Some(mut reused) => {
                    reused.set(next);
                    reused
                }
                None => Box::pin(next),
            };
            if let Poll::Ready(value) = future.as_mut().poll(context)? {
                results.push(Some(value));
                spare = Some(future);
            } else {
                waiting.push((results.len(), future));
                results.push(None);
            }
        }
        if waiting.is_empty() { Poll::Ready(Ok(())) } else { Poll::Pending }
    })
    .await?;
    Ok(results.into_iter().flatten().collect())
}

/// The results of two unlike futures, or the first error met.
pub async fn try_join<A, B, E>(
    first: impl Future<Output = Result<A, E>>,
    second: impl Future<Output = Result<B, E>>,
) -> Result<(A, B), E> {
    let (mut first, mut second) = (pin!(first), pin!(second));
    let (mut one, mut other) = (None, None);
    poll_fn(|context| {
        if one.is_none()
            && let Poll::Ready(value) = first.as_mut().poll(context)?
        {
            one = Some(value);
        }
        if other.is_none()
            && let Poll::Ready(value) = second.as_mut().poll(context)?
        {
            other = Some(value);
        }
        let both = one.take_if(|_| other.is_some()).and_then(|one| Some((one, other.take()?)));
        both.map_or(Poll::Pending, |both| Poll::Ready(Ok(both)))
    })
    .await
}

/// The outputs of `futures`, in their order.
pub async fn join_all<F: Future>(futures: impl IntoIterator<Item = F>) -> Vec<F::Output> {
    // Collected, because the compiler cannot prove a `map` held across an await to be `Send`.
    let futures: Vec<_> = futures.into_iter().map(infallible).collect();
    let Ok(outputs) = try_join_all(futures).await;
    outputs
}

async fn infallible<F: Future>(future: F) -> Result<F::Output, Infallible> {
    Ok(future.await)
}
