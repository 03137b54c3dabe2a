//! Copies stored chunks as they are, in parallel, reading neighbours as one range.

use std::collections::HashMap;
use std::io::Write;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use hdfref_core::{Locate, Result, Slice, Supply, fetch, try_join_all};
use hdfref_model::{ChunkRef, Place, Source};

use crate::output::Output;

/// The most bytes and ranges in one transfer.
const MOST_BYTES: u64 = 2 << 20;
const MOST_RANGES: usize = 1024;
/// Transfers in flight at once. Over a network they share a round trip.
const WINDOW: usize = 64;

/// Ranges of one input that lie end to end in the output.
struct Transfer<'a> {
    place: Place,
    /// The variable that they belong to.
    path: &'a str,
    from: Vec<Range<u64>>,
    to: Range<u64>,
    /// The chunks that end in it.
    chunks: u64,
}

#[derive(Default)]
pub(super) struct Transfers<'a>(Vec<Transfer<'a>>);

impl<'a> Transfers<'a> {
    /// Notes that `chunk` of the variable at `path` goes to `address`.
    pub(super) fn push(&mut self, path: &'a str, chunk: ChunkRef<'_>, mut address: u64) {
        let (mut offset, end) = (chunk.offset, chunk.offset.saturating_add(chunk.length));
        loop {
            let goes_on = |last: &mut Transfer<'_>| {
                last.to.end == address
                    && last.place.is(chunk.place)
                    && std::ptr::eq(last.path, path)
                    && last.room() > 0
            };
            let mut transfer = self.0.pop_if(goes_on).unwrap_or_else(|| Transfer {
                place: chunk.place.clone(),
                path,
                from: Vec::new(),
                to: address..address,
                chunks: 0,
            });
            let length = transfer.room().min(end.saturating_sub(offset));
            let next = offset.saturating_add(length);
            match transfer.from.last_mut() {
                Some(last) if last.end == offset => last.end = next,
                _ => transfer.from.push(offset..next),
            }
            (offset, address) = (next, address.saturating_add(length));
            transfer.to.end = address;
            transfer.chunks = transfer.chunks.saturating_add((offset == end).into());
            self.0.push(transfer);
            if offset == end {
                return;
            }
        }
    }

    /// Makes all transfers, and tells `spent` of each file once its last is done.
    pub(super) async fn run(&self, out: &Output<'_>, spent: Option<fn(&Source)>) -> Result<()> {
        let mut left: HashMap<&str, AtomicUsize> = HashMap::new();
        for source in self.0.iter().filter_map(|transfer| spent.and(transfer.place.source())) {
            left.entry(&source.location).or_default().fetch_add(1, Ordering::Relaxed);
        }
        let run = async |transfer: &Transfer<'_>| {
            transfer.run(out).await?;
            if let Some((spent, source)) = spent.zip(transfer.place.source())
                && let Some(left) = left.get(source.location.as_str())
                && left.fetch_sub(1, Ordering::AcqRel) == 1
            {
                spent(source);
            }
            Ok(())
        };
        let walks: Vec<_> = self.0.iter().map(run).collect();
        out.job.workers.try_join(WINDOW, walks).await.map(drop)
    }
}

fn length(range: &Range<u64>) -> u64 {
    range.end.saturating_sub(range.start)
}

impl Transfer<'_> {
    fn room(&self) -> u64 {
        if self.from.len() < MOST_RANGES { MOST_BYTES.saturating_sub(length(&self.to)) } else { 0 }
    }

    async fn run(&self, out: &Output<'_>) -> Result<()> {
        out.job.check_cancelled()?;
        match &self.place {
            Place::Memory(bytes) => self.copy(&Slice(bytes), "", out).await?,
            Place::File(source) => {
                let file = source.open(out.job).await?;
                self.copy(&*file, &source.location, out).await?;
            }
        }
        out.advance(self.chunks)
    }

    async fn copy(&self, supply: &dyn Supply, location: &str, out: &Output<'_>) -> Result<()> {
        let fetches: Vec<_> =
            self.from.iter().map(|range| fetch(supply, range.start, length(range))).collect();
        let parts = try_join_all(fetches).await.in_object(self.path);
        let parts = if location.is_empty() { parts } else { parts.in_file(location) }?;
        out.stream_at(self.to.start, |out| parts.iter().try_for_each(|part| out.write_all(part)))
    }
}
