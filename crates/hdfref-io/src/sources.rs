//! Where bytes come from, for as many operations as the user likes.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::{fmt, io};

use hdfref_core::{Locate, Result};

use crate::blocking::Buffered;
use crate::cache::{Cache, FileId};
use crate::file::{self, Memory};
use crate::plan::{Distant, Route};
use crate::{Opened, ReadAt, Session, SourceOptions, Stamp, io_error, location, lock};

/// Files by location: those mounted here, then local paths and URLs.
///
/// Clones share their cache and connections. What is mounted on a clone is the clone's alone.
#[derive(Clone)]
pub struct Sources<'a> {
    mounts: Arc<HashMap<String, Mount<'a>>>,
    pub(crate) shared: Arc<Shared>,
}

#[derive(Clone)]
pub(crate) enum Mount<'a> {
    Ready(Arc<dyn Opened + 'a>),
    Distant(Arc<Distant>),
}

pub(crate) struct Shared {
    pub(crate) options: SourceOptions,
    pub(crate) cache: Mutex<Cache>,
    /// URLs as they were given, secrets and all, by their recordable form.
    pub(crate) given: Mutex<HashMap<String, String>>,
    next_id: AtomicU64,
    #[cfg(feature = "remote")]
    pub(crate) network: crate::remote::Network,
}

impl<'a> Sources<'a> {
    /// Sources with nothing mounted. This opens nothing and starts no thread.
    pub fn new(options: SourceOptions) -> Self {
        let shared = Shared {
            cache: Mutex::new(Cache::new(options.cache_size)),
            given: Mutex::default(),
            next_id: AtomicU64::new(0),
            #[cfg(feature = "remote")]
            network: crate::remote::Network::default(),
            options,
        };
        Self { mounts: Arc::default(), shared: Arc::new(shared) }
    }

    /// The state of one operation.
    pub fn session(&self) -> Session<'a> {
        Session::new(self.clone())
    }

    /// Serves `location` from bytes in memory, borrowed or owned.
    pub fn mount_bytes(&mut self, location: &str, bytes: impl AsRef<[u8]> + Send + Sync + 'a) {
        self.mount(location, Mount::Ready(Arc::new(Memory { bytes, modified: None })));
    }

    /// Serves `location` from the caller's blocking source.
    pub fn mount_reader(&mut self, location: &str, source: impl ReadAt + 'a) -> Result<()> {
        let size = source.size().map_err(|error| io_error(&error)).in_file(location)?;
        let stamp = Stamp { size, ..Stamp::default() };
        self.mount(location, Mount::Ready(Arc::new(Buffered::new(source, stamp))));
        Ok(())
    }

    /// Serves the `size` bytes of `location` through the callback of [`Session::drive`].
    pub fn mount_async(&mut self, location: &str, size: u64) {
        let stamp = Stamp { size, ..Stamp::default() };
        self.mount(location, Mount::Distant(self.shared.distant(location, stamp, Route::Caller)));
    }

    /// Keeps the local file at `location` open, so that later operations see the same file even if
    /// its path is removed or replaced. Other locations need no holding.
    pub fn hold(&mut self, location: &str) -> Result<()> {
        if !self.is_mounted(location) && !location::is_remote(location) {
            self.mount(location, Mount::Ready(self.open_local(location)?));
        }
        Ok(())
    }

    /// Whether something is mounted or held under `location`.
    pub(crate) fn is_mounted(&self, location: &str) -> bool {
        self.mounts.contains_key(location)
    }

    /// The location of what a user typed: a mounted name, an absolute path or a recordable URL.
    ///
    /// A URL's credentials and signature stay here, and are used when its location is opened.
    pub fn locate(&self, input: &str) -> Result<String> {
        if self.is_mounted(input) {
            return Ok(input.into());
        }
        if !location::is_remote(input) {
            return location::absolute(input);
        }
        let clean = location::recordable(input);
        if clean != input {
            lock(&self.shared.given).insert(clean.clone(), input.into());
        }
        Ok(clean)
    }

    pub(crate) fn mounted(&self, location: &str) -> Option<&Mount<'a>> {
        self.mounts.get(location)
    }

    pub(crate) fn open_local(&self, location: &str) -> Result<Arc<dyn Opened>> {
        // A name found in mounted bytes must not reach into the working directory.
        let is_relative = location::scheme(location).is_none() && !location::is_absolute(location);
        let has_no_files = cfg!(all(target_family = "wasm", target_os = "unknown"));
        if is_relative || has_no_files {
            return Err(io_error(&io::ErrorKind::NotFound.into()).in_file(location).with_remedy(
                "open the file that names it by its path, or supply this one under that name",
            ));
        }
        let opened = match location::file_url_path(location) {
            Some(path) => file::open(&path, self.shared.options.map),
            None => file::open(location, self.shared.options.map),
        };
        opened.in_file(location)
    }

    fn mount(&mut self, location: &str, mount: Mount<'a>) {
        Arc::make_mut(&mut self.mounts).insert(location.into(), mount);
    }
}

impl Shared {
    pub(crate) fn distant(&self, location: &str, stamp: Stamp, route: Route) -> Arc<Distant> {
        let id = FileId(self.next_id.fetch_add(1, Ordering::Relaxed));
        Arc::new(Distant { id, location: location.into(), stamp, route })
    }
}

impl Default for Sources<'_> {
    fn default() -> Self {
        Self::new(SourceOptions::default())
    }
}

impl fmt::Debug for Sources<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Sources").field("mounts", &self.mounts.len()).finish_non_exhaustive()
    }
}
