//! Sources of bytes that live in Python.

use std::io;
use std::ops::Range;

use hdfref::ReadAt;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

#[derive(FromPyObject)]
pub(crate) enum Mount {
    Bytes(PyBackedBytes),
    Reader(Reader),
}

/// An `hdfref._access.Reader`.
#[derive(FromPyObject)]
pub(crate) struct Reader {
    pub(crate) size: u64,
    /// Whether it is far away, and so is asked for many ranges at a time.
    pub(crate) is_batched: bool,
    read_ranges: Py<PyAny>,
}

impl Reader {
    pub(crate) fn fetch(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Vec<u8>>> {
        let pairs: Vec<(u64, u64)> = ranges.iter().map(|range| (range.start, range.end)).collect();
        Python::attach(|py| {
            let reply = self.read_ranges.bind(py).call1((pairs,));
            let parts: PyResult<Vec<PyBackedBytes>> = reply.and_then(|reply| reply.extract());
            let parts = parts.map_err(|error| io::Error::other(error.to_string()))?;
            Ok(parts.iter().map(|part| part.to_vec()).collect())
        })
    }
}

impl ReadAt for Reader {
    fn size(&self) -> io::Result<u64> {
        Ok(self.size)
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        let range = offset..offset.saturating_add(buffer.len() as u64);
        let bytes = self.fetch(&[range])?.pop().filter(|bytes| bytes.len() == buffer.len());
        buffer.copy_from_slice(&bytes.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }
}
