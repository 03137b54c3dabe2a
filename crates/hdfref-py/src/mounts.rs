//! Sources of bytes that live in Python.

use std::collections::HashMap;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use hdfref::{BatchedSource, Client, OpenOptions, ReadAt};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::obstore::Obstore;

#[derive(FromPyObject)]
pub(crate) enum Mount {
    Bytes(PyBackedBytes),
    Reader(Reader),
    Store(Store),
}

/// An `hdfref._obstore.Store`, which serves all that lies below its location.
pub(crate) struct Store(Obstore);

impl<'py> FromPyObject<'_, 'py> for Store {
    type Error = PyErr;

    fn extract(store: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        store.getattr("obstore").map(|_| Self(Obstore::new(store.to_owned().unbind())))
    }
}

/// An `hdfref._access.Reader`.
#[derive(FromPyObject)]
pub(crate) struct Reader {
    size: u64,
    /// Whether it is far away, and so is asked for many ranges at a time.
    is_batched: bool,
    read_ranges: Py<PyAny>,
}

/// The client of `options` that serves each of `mounts` under its location.
pub(crate) fn client(
    mut options: OpenOptions<'static>,
    mounts: HashMap<String, Mount>,
) -> hdfref::Result<Client<'static>> {
    let mut batched = Vec::new();
    for (location, mount) in mounts {
        match mount {
            Mount::Bytes(bytes) => options = options.mount_bytes(&location, bytes),
            Mount::Reader(reader) if reader.is_batched => batched.push((location, reader)),
            Mount::Reader(reader) => options = options.mount(&location, reader),
            Mount::Store(store) => options = options.object_store(&location, Arc::new(store.0)),
        }
    }
    let mount = |client: Client<'static>, (location, reader): (String, Reader)| {
        client.mount_batched(&location, reader.size, reader)
    };
    Ok(batched.into_iter().fold(options.client()?, mount))
}

impl BatchedSource for Reader {
    fn read_ranges(&self, ranges: &[Range<u64>]) -> io::Result<Vec<Vec<u8>>> {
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
        let bytes = self.read_ranges(&[range])?.pop().filter(|bytes| bytes.len() == buffer.len());
        buffer.copy_from_slice(&bytes.ok_or(io::ErrorKind::UnexpectedEof)?);
        Ok(())
    }
}
