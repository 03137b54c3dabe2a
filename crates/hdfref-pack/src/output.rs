//! The output file, which many threads write at once, and the progress of its chunks.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::sync::atomic::{AtomicU64, Ordering};

use hdfref_core::{Error, ErrorKind, Result, message};
use hdfref_io::{Job, Stage, io_error};

/// Shorter writes are gathered. Longer ones go straight to the file.
const BUFFER_BYTES: usize = 128 << 10;

pub(crate) struct Output<'a> {
    pub(crate) job: Job<'a>,
    file: &'a File,
    chunks: u64,
    done: AtomicU64,
}

impl<'a> Output<'a> {
    pub(crate) fn new(job: Job<'a>, file: &'a File, chunks: u64) -> Self {
        Self { job, file, chunks, done: AtomicU64::new(0) }
    }

    pub(crate) fn write_at(&self, address: u64, bytes: &[u8]) -> Result<()> {
        At { file: self.file, address }.write_all(bytes).map_err(failed)
    }

    /// Lets `write` stream bytes to `address` and onwards.
    pub(crate) fn stream_at<T>(
        &self,
        address: u64,
        write: impl FnOnce(&mut BufWriter<At<'_>>) -> io::Result<T>,
    ) -> Result<T> {
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, At { file: self.file, address });
        write(&mut out).and_then(|result| out.flush().map(|()| result)).map_err(failed)
    }

    /// Counts `chunks` more as written, and stops if the caller has asked to.
    pub(crate) fn advance(&self, chunks: u64) -> Result<()> {
        let done = self.done.fetch_add(chunks, Ordering::Relaxed) + chunks;
        self.job.monitor.progress(Stage::Copy, done, self.chunks);
        self.job.check_cancelled()
    }
}

fn failed(error: io::Error) -> Error {
    let error = io_error(&error);
    Error::new(ErrorKind::Io, message!["cannot write the output: ", error.cause()])
}

/// Writes from a position of its own, whatever other threads do.
pub(crate) struct At<'a> {
    file: &'a File,
    address: u64,
}

impl Write for At<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let written = write_at(self.file, bytes, self.address)?;
        self.address += written as u64;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[cfg(unix)]
fn write_at(file: &File, bytes: &[u8], address: u64) -> io::Result<usize> {
    std::os::unix::fs::FileExt::write_at(file, bytes, address)
}

#[cfg(windows)]
fn write_at(file: &File, bytes: &[u8], address: u64) -> io::Result<usize> {
    std::os::windows::fs::FileExt::seek_write(file, bytes, address)
}

#[cfg(not(any(unix, windows)))]
fn write_at(_file: &File, _bytes: &[u8], _address: u64) -> io::Result<usize> {
    Err(io::ErrorKind::Unsupported.into())
}
