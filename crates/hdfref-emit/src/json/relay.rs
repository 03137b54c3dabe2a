//! Lets threads make the sections of one stream side by side, and write them in order.
//!
//! Sections are started in order, so the earliest one is always running and never has to wait.

use std::io::Write;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use hdfref_core::{Error, Result};
use hdfref_io::{Workers, io_error};

/// The text that a section holds before it waits for its turn to write.
const MOST_HELD: usize = 1 << 20;

/// Writes `sections` to `out`, each as `make` spells it, and adds up the counts that it gives.
pub(super) fn relay(
    workers: &Workers,
    out: &mut (dyn Write + Send),
    sections: usize,
    make: &(dyn Fn(usize, &mut Turn<'_, '_>) -> Result<u64> + Sync),
) -> Result<u64> {
    let stream = Mutex::new(Stream { out, turn: 0, count: 0, failure: None });
    let (baton, started) = (Baton { stream, passed: Condvar::new() }, AtomicUsize::new(0));
    workers.together(sections, &|| {
        let mut text = Vec::new();
        while let number = started.fetch_add(1, Ordering::Relaxed)
            && number < sections
        {
            let mut turn = Turn { text: &mut text, number, baton: &baton };
            let made = make(number, &mut turn);
            if !baton.finish(number, turn.text, made) {
                started.store(sections, Ordering::Relaxed);
            }
        }
    });
    let stream = baton.stream.into_inner().unwrap_or_else(PoisonError::into_inner);
    stream.failure.map_or(Ok(stream.count), Err)
}

struct Stream<'o> {
    out: &'o mut (dyn Write + Send),
    /// The section that may write.
    turn: usize,
    count: u64,
    failure: Option<Error>,
}

struct Baton<'o> {
    stream: Mutex<Stream<'o>>,
    passed: Condvar,
}

impl<'o> Baton<'o> {
    fn wait(&self, number: usize) -> MutexGuard<'_, Stream<'o>> {
        let stream = self.stream.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.passed.wait_while(stream, |stream| stream.turn < number);
        waited.unwrap_or_else(PoisonError::into_inner)
    }

    /// Writes the rest of a section. Gives whether all is still well.
    fn finish(&self, number: usize, text: &mut Vec<u8>, made: Result<u64>) -> bool {
        self.write(number, text);
        let mut stream = self.wait(number);
        match made {
            Ok(count) => stream.count = stream.count.saturating_add(count),
            Err(error) => stream.failure = stream.failure.take().or(Some(error)),
        }
        stream.failure.is_none()
    }

    /// Waits for the turn of section `number`, and moves `text` to the stream.
    fn write(&self, number: usize, text: &mut Vec<u8>) {
        let mut stream = self.wait(number);
        if stream.failure.is_none() {
            stream.failure = stream.out.write_all(text).err().map(|error| io_error(&error));
        }
        text.clear();
    }

    /// Ends that turn.
    fn pass(&self, number: usize) {
        self.wait(number).turn = number.saturating_add(1);
        self.passed.notify_all();
    }
}

/// One section's share of the stream. Dropping it passes the turn on, so no failure blocks the rest.
pub(super) struct Turn<'l, 'o> {
    /// What is not written yet.
    pub(super) text: &'l mut Vec<u8>,
    number: usize,
    baton: &'l Baton<'o>,
}

impl Turn<'_, '_> {
    /// Writes the text if it has grown long.
    #[inline]
    pub(super) fn keep_short(&mut self) {
        if self.text.len() >= MOST_HELD {
            self.baton.write(self.number, self.text);
        }
    }
}

impl Drop for Turn<'_, '_> {
    fn drop(&mut self) {
        self.baton.pass(self.number);
    }
}
