//! The temporary file that holds a draft until it is uploaded.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::sync::Arc;

use bytes::Bytes;
use hdfref_core::{Error, ErrorKind, Result};

use crate::sink::disk::write_all_at;
use crate::{ReadAt, length, too_large, zeros};

/// It has no name, so it is gone however the process ends.
#[derive(Clone)]
pub(super) struct Spool(Arc<File>);

impl Spool {
    pub(super) fn new() -> Result<Self> {
        tempfile::tempfile().map(|file| Self(Arc::new(file))).map_err(failed)
    }

    pub(super) fn write_at(&self, offset: u64, bytes: &[u8]) -> Result<()> {
        write_all_at(&self.0, bytes, offset).map_err(failed)
    }

    pub(super) fn size(&self) -> Result<u64> {
        self.0.size().map_err(failed)
    }

    pub(super) fn read(&self, range: Range<u64>) -> Result<Bytes> {
        let mut bytes: Vec<u8> = zeros(length(&range)).ok_or_else(|| too_large(length(&range)))?;
        self.0.read_exact_at(&mut bytes, range.start).map_err(failed)?;
        Ok(bytes.into())
    }
}

fn failed(error: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("its draft does not fit in the temporary folder: {error}"))
        .with_remedy("name one with more room in TMPDIR")
}
