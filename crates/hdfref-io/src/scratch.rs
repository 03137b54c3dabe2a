//! Room for lists of chunks: so much memory, and past that a temporary file.

use std::any::Any;
use std::collections::VecDeque;
use std::fs::File;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, Weak};

use hdfref_core::{Error, ErrorKind, Result};

use crate::sink::write_all_at;
use crate::{ReadAt, lock};

/// Pages that stay at hand once they are loaded, for the next reads of the same region.
const MOST_RECENT: usize = 24;

type Shared = Arc<dyn Any + Send + Sync>;

/// The room that the operations of one environment share.
#[derive(Debug)]
pub struct Scratch {
    free: Arc<AtomicU64>,
    /// With the id of the process that made it, since a forked child must not add to it.
    file: Mutex<(u32, Weak<SpillFile>)>,
    recent: Mutex<VecDeque<(Weak<dyn Any + Send + Sync>, Shared)>>,
}

/// Bytes of a scratch's memory, which return to it when this is dropped.
#[derive(Debug)]
pub struct Lease {
    free: Arc<AtomicU64>,
    bytes: u64,
}

/// It has no name, so it goes with the last of its runs or with the process.
#[derive(Debug)]
struct SpillFile {
    file: File,
    length: AtomicU64,
}

/// A run of bytes in the temporary file.
#[derive(Debug)]
pub struct Spilled {
    file: Arc<SpillFile>,
    offset: u64,
    length: usize,
}

impl Default for Scratch {
    /// Room for 8 million chunks.
    fn default() -> Self {
        Self::new(128 << 20)
    }
}

impl Scratch {
    /// Room of `memory` bytes. The file is made when it is first needed.
    pub fn new(memory: u64) -> Self {
        Self { free: Arc::new(memory.into()), file: Mutex::default(), recent: Mutex::default() }
    }

    /// Sets `bytes` of its memory aside, if so many are free.
    pub fn lease(&self, bytes: u64) -> Option<Lease> {
        let take = |free: u64| free.checked_sub(bytes);
        self.free.fetch_update(Ordering::Relaxed, Ordering::Relaxed, take).ok()?;
        Some(Lease { free: Arc::clone(&self.free), bytes })
    }

    /// Puts `bytes` in the temporary file.
    ///
    /// # Errors
    /// If the temporary folder has no room.
    pub fn spill(&self, bytes: &[u8]) -> Result<Spilled> {
        let file = self.file().map_err(failed)?;
        let offset = file.length.fetch_add(bytes.len() as u64, Ordering::Relaxed);
        write_all_at(&file.file, bytes, offset).map_err(failed)?;
        Ok(Spilled { file, offset, length: bytes.len() })
    }

    fn file(&self) -> std::io::Result<Arc<SpillFile>> {
        let (mut current, process) = (lock(&self.file), std::process::id());
        if let Some(file) = current.1.upgrade().filter(|_| current.0 == process) {
            return Ok(file);
        }
        let file = Arc::new(SpillFile { file: tempfile::tempfile()?, length: 0.into() });
        *current = (process, Arc::downgrade(&file));
        Ok(file)
    }

    /// What was lately loaded from `origin`.
    pub fn recall<O, T: Any + Send + Sync>(&self, origin: &Arc<O>) -> Option<Arc<T>> {
        let mut recent = lock(&self.recent);
        let at =
            recent.iter().position(|it| std::ptr::addr_eq(it.0.as_ptr(), Arc::as_ptr(origin)))?;
        let found = recent.remove(at)?;
        recent.push_front(found.clone());
        found.1.downcast().ok()
    }

    /// Keeps what was `loaded` from `origin` at hand for a while.
    pub fn remember<O: Any + Send + Sync>(&self, origin: &Arc<O>, loaded: Shared) {
        let mut recent = lock(&self.recent);
        recent.push_front((Arc::<O>::downgrade(origin), loaded));
        recent.truncate(MOST_RECENT);
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.free.fetch_add(self.bytes, Ordering::Relaxed);
    }
}

impl Spilled {
    /// The bytes that were put there.
    ///
    /// # Errors
    /// If the disk fails.
    pub fn read(&self) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.length];
        self.file.file.read_exact_at(&mut bytes, self.offset).map(|()| bytes).map_err(failed)
    }
}

fn failed(error: std::io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot keep lists of chunks here: {error}"))
        .in_file(&std::env::temp_dir().to_string_lossy())
        .with_remedy("name a folder with more room in TMPDIR")
        .with_source(error)
}
