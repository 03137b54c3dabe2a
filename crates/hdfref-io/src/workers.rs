//! Spreads work over threads, or keeps it on the caller's where there are none.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};

use hdfref_core::{Error, Result};

use crate::lock;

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

    /// `work` applied to each item, in order.
    pub fn map<T: Send, R: Send>(
        &self,
        items: Vec<T>,
        work: impl Fn(T) -> R + Send + Sync,
    ) -> Vec<R> {
        #[cfg(feature = "threads")]
        if items.len() > 1 && self.count() > 1 {
            use rayon::prelude::*;
            let spread = || items.into_par_iter().map(work).collect();
            return if let Self::Pool(pool) = self { pool.install(spread) } else { spread() };
        }
        items.into_iter().map(work).collect()
    }

    /// Runs `work` once for each thread, up to `most` times, and waits for all.
    pub fn together(&self, most: usize, work: &(dyn Fn() + Sync)) {
        self.map(vec![(); if most > 1 { most.min(self.count()) } else { 1 }], |()| work());
    }

    /// Joins walks, of which up to `window` are under way at a time, on all threads.
    ///
    /// Walks over local files finish in their first poll, so this is a parallel loop for them. Over
    /// a network, the wants of the whole window share each round trip and no thread waits.
    pub async fn try_join<T: Send, F: Future<Output = Result<T>> + Send>(
        &self,
        window: usize,
        walks: impl IntoIterator<Item = F, IntoIter: Send>,
    ) -> Result<Vec<T>> {
        let mut unstarted = walks.into_iter().fuse();
        let mut results = Vec::with_capacity(unstarted.size_hint().0.min(window));
        let mut waiting = Vec::new();
        poll_fn(|_| {
            let left = unstarted.size_hint().1.unwrap_or(window).saturating_add(waiting.len());
            let round = Mutex::new(Round {
                room: window.max(1).saturating_sub(waiting.len()),
                due: std::mem::take(&mut waiting).into_iter(),
                unstarted: &mut unstarted,
                waiting: &mut waiting,
                results: &mut results,
                failure: None,
            });
            self.together(left.min(window), &|| Round::work(&round));
            let mut round = lock(&round);
            match round.failure.take() {
                Some((_, error)) => Poll::Ready(Err(error)),
                None if round.waiting.is_empty() => Poll::Ready(Ok(())),
                None => Poll::Pending,
            }
        })
        .await?;
        Ok(results.into_iter().map_while(|result| result).collect())
    }
}

/// A walk, and the place of its result.
type Walk<F> = (usize, Pin<Box<F>>);

/// One poll of a join. Threads take walks from it until all have finished or wait.
struct Round<'r, T, F, I> {
    /// The walks that waited in the round before.
    due: std::vec::IntoIter<Walk<F>>,
    unstarted: &'r mut I,
    /// How many more walks may be under way.
    room: usize,
    waiting: &'r mut Vec<Walk<F>>,
    results: &'r mut Vec<Option<T>>,
    /// That of the earliest walk, so that the threads' timing does not choose the message.
    failure: Option<(usize, Error)>,
}

impl<T, F: Future<Output = Result<T>>, I: Iterator<Item = F>> Round<'_, T, F, I> {
    fn work(round: &Mutex<Self>) {
        let mut next = lock(round).next(None);
        while let Some((index, mut walk)) = next {
            let poll = walk.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            let mut round = lock(round);
            next = match poll {
                Poll::Ready(outcome) => {
                    round.finish(index, outcome);
                    round.next(Some(walk))
                }
                Poll::Pending => {
                    round.waiting.push((index, walk));
                    round.next(None)
                }
            };
        }
    }

    fn finish(&mut self, index: usize, outcome: Result<T>) {
        self.room = self.room.saturating_add(1);
        match (outcome, self.results.get_mut(index)) {
            (Ok(value), Some(slot)) => *slot = Some(value),
            (Err(error), _) if self.failure.as_ref().is_none_or(|(first, _)| index < *first) => {
                self.failure = Some((index, error));
            }
            _ => {}
        }
    }

    /// The next walk to poll. A new one takes the memory of one that has `finished`.
    fn next(&mut self, finished: Option<Pin<Box<F>>>) -> Option<Walk<F>> {
        if self.failure.is_some() {
            return None;
        }
        if let Some(due) = self.due.next() {
            return Some(due);
        }
        let room = self.room.checked_sub(1)?;
        let walk = match (self.unstarted.next()?, finished) {
            (walk, Some(mut reused)) => {
                reused.set(walk);
                reused
            }
            (walk, None) => Box::pin(walk),
        };
        let index = self.results.len();
        self.results.push(None);
        self.room = room;
        Some((index, walk))
    }
}
