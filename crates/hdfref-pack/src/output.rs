//! The output file, which many threads write at once, and the progress of its chunks.

use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use hdfref_core::Result;
use hdfref_io::sink::{DraftWriter, FileDraft};
use hdfref_io::{Job, Stage, io_error};

/// Shorter writes are gathered. Longer ones go straight to the file.
const BUFFER_BYTES: usize = 128 << 10;

pub(crate) struct Output<'a> {
    pub(crate) job: Job<'a>,
    file: &'a dyn FileDraft,
    chunks: u64,
    done: AtomicU64,
}

impl<'a> Output<'a> {
    pub(crate) fn new(job: Job<'a>, file: &'a dyn FileDraft, chunks: u64) -> Self {
        Self { job, file, chunks, done: AtomicU64::new(0) }
    }

    pub(crate) fn write_at(&self, address: u64, bytes: &[u8]) -> Result<()> {
        self.file.write_at(address, bytes)
    }

    /// Lets `write` stream bytes to `address` and onwards.
    pub(crate) fn stream_at<T>(
        &self,
        address: u64,
        write: impl FnOnce(&mut BufWriter<DraftWriter<'_>>) -> io::Result<T>,
    ) -> Result<T> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, DraftWriter::at(self.file, address));
        write(&mut out)
            .and_then(|result| out.flush().map(|()| result))
            .map_err(|error| io_error(&error))
    }

    /// Counts `chunks` more as written, and stops if the caller has asked to.
    pub(crate) fn advance(&self, chunks: u64) -> Result<()> {
        let done = self.done.fetch_add(chunks, Ordering::Relaxed).saturating_add(chunks);
        self.job.monitor.progress(Stage::Copy, done, self.chunks);
        self.job.check_cancelled()
    }
}
