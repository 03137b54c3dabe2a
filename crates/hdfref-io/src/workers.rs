//! Spreads work over threads, or keeps it on the caller's where there are none.

use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use hdfref_parse::Result;

/// The threads that an operation may use.
#[derive(Clone, Debug, Default)]
pub enum Workers {
    /// The calling thread alone.
    #[cfg_attr(not(feature = "threads"), default)]
    Caller,
    /// The rayon pool that the caller runs in, else the global one.
    #[cfg(feature = "threads")]
    #[default]
    Ambient,
    /// A pool of the caller's choice.
    #[cfg(feature = "threads")]
    Pool(std::sync::Arc<rayon::ThreadPool>),
}

impl Workers {
    /// How many items can be worked on at once.
    pub fn count(&self) -> usize {
        match self {
            Self::Caller => 1,
            #[cfg(feature = "threads")]
            Self::Ambient => rayon::current_num_threads(),
            #[cfg(feature = "threads")]
            Self::Pool(pool) => pool.current_num_threads(),
        }
    }

    /// `work` applied to each item, in order. Each run of items shares one `scratch()`.
    pub fn map_with<T: Send, S, R: Send>(
        &self,
        items: Vec<T>,
        scratch: impl Fn() -> S + Send + Sync,
        work: impl Fn(&mut S, T) -> R + Send + Sync,
    ) -> Vec<R> {
        #[cfg(feature = "threads")]
        if items.len() > 1 && self.count() > 1 {
            use rayon::prelude::*;
            let spread = || items.into_par_iter().map_init(scratch, work).collect();
            return if let Self::Pool(pool) = self { pool.install(spread) } else { spread() };
        }
        let mut scratch = scratch();
        items.into_iter().map(|item| work(&mut scratch, item)).collect()
    }

    /// `work` applied to each item, in order.
    pub fn map<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        work: impl Fn(T) -> R + Send + Sync,
    ) -> Vec<R> {
        self.map_with(items, || (), |(), item| work(item))
    }

    /// Joins walks, polling up to `window` of them at a time on all threads.
    ///
    /// Walks over local files finish in their first poll, so this is a parallel loop for them. Over
    /// a network, the wants of the whole window share each round trip and no thread waits.
    pub async fn try_join<T: Send, F: Future<Output = Result<T>> + Send>(
        &self,
        window: usize,
        walks: impl IntoIterator<Item = F>,
    ) -> Result<Vec<T>> {
        let mut unstarted = walks.into_iter().fuse();
        let mut results: Vec<Option<T>> = Vec::new();
        let mut waiting: Vec<(usize, Pin<Box<F>>)> = Vec::new();
        poll_fn(|_| -> Poll<Result<()>> {
            let mut due = std::mem::take(&mut waiting);
            loop {
                let room = window.max(1).saturating_sub(waiting.len()).saturating_sub(due.len());
                for walk in unstarted.by_ref().take(room) {
                    due.push((results.len(), Box::pin(walk)));
                    results.push(None);
                }
                if due.is_empty() {
                    return if waiting.is_empty() { Poll::Ready(Ok(())) } else { Poll::Pending };
                }
                let polled = self.map(std::mem::take(&mut due), |(index, mut walk)| {
                    let poll = walk.as_mut().poll(&mut Context::from_waker(Waker::noop()));
                    (index, walk, poll)
                });
                for (index, walk, poll) in polled {
                    match (poll?, results.get_mut(index)) {
                        (Poll::Ready(value), Some(slot)) => *slot = Some(value),
                        _ => waiting.push((index, walk)),
                    }
                }
            }
        })
        .await?;
        Ok(results.into_iter().flatten().collect())
    }
}
