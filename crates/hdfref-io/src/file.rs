//! Local files and bytes in memory.

use std::fs::{self, File, Metadata};
use std::io;
use std::ops::Range;
use std::sync::{Arc, OnceLock};
use std::task::Poll;
use std::time::UNIX_EPOCH;

use hdfref_core::{Bytes, Error, Result, Slice, Supply};

use crate::blocking::Buffered;
use crate::{Opened, ReadAt, Stamp, io_error};

/// Up to this size, one read of the whole file costs less than a map or many small reads.
const SMALL: u64 = 1 << 20;

/// Opens the regular file at `path`, mapping it if that is allowed and pays.
pub(crate) fn open(path: &str, may_map: bool) -> Result<Arc<dyn Opened>> {
    // Opening a pipe would wait for its writer, so look first.
    check_regular(&fs::metadata(path).map_err(|error| io_error(&error))?)?;
    let file = File::open(path).map_err(|error| io_error(&error))?;
    let stamp = stamp(&file.metadata().map_err(|error| io_error(&error))?);
    if stamp.size <= SMALL {
        return Ok(Arc::new(SmallFile {
            file: Buffered::new(file, stamp),
            whole: OnceLock::new(),
        }));
    }
    if may_map {
        #[cfg(feature = "mmap")]
        return Ok(crate::large_file::open(file, stamp));
    }
    Ok(Arc::new(Buffered::new(file, stamp)))
}

fn check_regular(metadata: &Metadata) -> Result<()> {
    if metadata.is_dir() {
        Err(Error::invalid("it is a directory, not a file"))
    } else if metadata.is_file() {
        Ok(())
    } else {
        Err(Error::invalid("it is a pipe or a device, which cannot be read out of order")
            .with_remedy("save it to a file first"))
    }
}

fn stamp(metadata: &Metadata) -> Stamp {
    let since_1970 = metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    let modified = since_1970.and_then(|time| i64::try_from(time.as_nanos()).ok());
    Stamp { size: metadata.len(), modified, etag: None }
}

impl ReadAt for File {
    fn size(&self) -> io::Result<u64> {
        Ok(self.metadata()?.len())
    }

    #[cfg(unix)]
    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(self, buffer, offset)
    }

    #[cfg(windows)]
    fn read_exact_at(&self, mut buffer: &mut [u8], mut offset: u64) -> io::Result<()> {
        while !buffer.is_empty() {
            let count = std::os::windows::fs::FileExt::seek_read(self, buffer, offset)?;
            if count == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            buffer = buffer.get_mut(count..).unwrap_or_default();
            offset = offset.saturating_add(count as u64);
        }
        Ok(())
    }

    #[cfg(not(any(unix, windows)))]
    fn read_exact_at(&self, _buffer: &mut [u8], _offset: u64) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

/// Read whole once its first byte is wanted, which is how a walk starts and a chunk does not.
struct SmallFile {
    file: Buffered<File>,
    whole: OnceLock<Result<Vec<u8>>>,
}

impl Supply for SmallFile {
    fn size(&self) -> u64 {
        self.file.size()
    }

    fn get(&self, range: Range<u64>) -> Poll<Result<Bytes<'_>>> {
        if range.start == 0 {
            self.whole.get_or_init(|| self.file.read_exactly(0..self.size()));
        }
        match self.whole.get() {
            Some(Ok(whole)) => Poll::Ready(Slice(whole).range(range)),
            _ => self.file.get(range),
        }
    }
}

impl Opened for SmallFile {
    fn stamp(&self) -> Stamp {
        self.file.stamp()
    }
}

/// A whole file as one slice: borrowed, owned or mapped.
pub(crate) struct Memory<B> {
    pub(crate) bytes: B,
    pub(crate) modified: Option<i64>,
}

impl<B: AsRef<[u8]> + Sync> Supply for Memory<B> {
    fn size(&self) -> u64 {
        self.bytes.as_ref().len() as u64
    }

    fn get(&self, range: Range<u64>) -> Poll<Result<Bytes<'_>>> {
        Poll::Ready(Slice(self.bytes.as_ref()).range(range))
    }
}

impl<B: AsRef<[u8]> + Send + Sync> Opened for Memory<B> {
    fn stamp(&self) -> Stamp {
        Stamp { size: self.size(), modified: self.modified, etag: None }
    }
}
