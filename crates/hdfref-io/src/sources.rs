//! Where bytes come from, for as many operations as the user likes.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::{fmt, io};

use hdfref_core::{Locate, Result};

use crate::blocking::Buffered;
use crate::cache::{Cache, FileId};
use crate::file::{self, Memory};
use crate::keyring::{Grant, Keyring, trusted_origin};
use crate::plan::{RemoteFile, Route};
use crate::{Opened, Reach, ReadAt, SourceOptions, Stamp, io_error, location, lock};
#[cfg(feature = "remote")]
use crate::{
    plan::Versions,
    remote::{Address, Client, Network},
};

/// Files by location: those mounted here, then local paths and URLs.
///
/// Each operation sees a remote file as it is then, and reuses cached blocks only if its ETag is
/// the same. Clones share their cache, connections and secrets. What is mounted on a clone is the clone's alone.
#[derive(Clone)]
pub struct Sources<'a> {
    mounts: Arc<HashMap<String, Mount<'a>>>,
    /// The versions that all operations read, once a URL is [held](Self::hold).
    #[cfg(feature = "remote")]
    pub(crate) held: Option<Arc<Versions>>,
    pub(crate) shared: Arc<Shared>,
}

#[derive(Clone)]
pub(crate) enum Mount<'a> {
    Ready(Arc<dyn Opened + 'a>),
    Async(Arc<RemoteFile>),
}

pub(crate) struct Shared {
    pub(crate) options: SourceOptions,
    pub(crate) cache: Mutex<Cache>,
    pub(crate) keyring: Mutex<Keyring>,
    pub(crate) memo: crate::Memo,
    /// Whether the user has said which HTTP origins get secrets.
    has_trusted_hosts: bool,
    next_id: AtomicU64,
    #[cfg(feature = "remote")]
    network: Network,
    /// The versions whose blocks may be in the cache.
    #[cfg(feature = "remote")]
    pub(crate) last_seen: Versions,
    /// What the locations of outputs and their sidecars begin with.
    #[cfg(feature = "remote")]
    pub(crate) outputs: Mutex<std::collections::HashSet<String>>,
}

impl<'a> Sources<'a> {
    /// Sources with nothing mounted. This opens nothing and starts no thread.
    pub fn new(options: SourceOptions) -> Self {
        let listed = options.remote.variable(&["HDFREF_TRUST"]).unwrap_or_default();
        let entries =
            options.remote.trust.iter().map(String::as_str).chain(listed.split([',', ' ']));
        let trusted = Vec::from_iter(entries.filter(|it| !it.is_empty()).map(trusted_origin));
        let shared = Shared {
            cache: Mutex::new(Cache::new(options.cache_size)),
            keyring: Mutex::default(),
            memo: crate::Memo::default(),
            has_trusted_hosts: trusted.iter().any(|origin| location::is_http(origin)),
            next_id: AtomicU64::new(0),
            #[cfg(feature = "remote")]
            network: Network::default(),
            #[cfg(feature = "remote")]
            last_seen: Versions::default(),
            #[cfg(feature = "remote")]
            outputs: Mutex::default(),
            options,
        };
        trusted.into_iter().for_each(|origin| shared.grant(origin));
        Self {
            mounts: Arc::default(),
            #[cfg(feature = "remote")]
            held: None,
            shared: Arc::new(shared),
        }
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
        self.mount(location, Mount::Async(self.shared.remote_file(location, stamp, Route::Caller)));
    }

    /// Makes all later operations of this value and its clones read one version of `location`.
    ///
    /// A local file stays open, even if its path is removed or replaced. A URL, and any that it
    /// links to, is an error once it has changed.
    ///
    /// # Errors
    /// If a local file cannot be opened.
    pub fn hold(&mut self, location: &str) -> Result<()> {
        let location = crate::archive::split(location).map_or(location, |(archive, _)| archive);
        if location::is_remote(location) {
            #[cfg(feature = "remote")]
            self.held.replace(Arc::default());
        } else if !self.is_mounted(location) {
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
    /// A URL's credentials and signature stay here, and are used when its location is opened. Its
    /// origin is granted the secrets of the options, so pass what a set names to
    /// [`locate_in`](Self::locate_in) instead.
    ///
    /// # Errors
    /// If a path is not UTF-8, or two URLs that may be two files would get one location.
    pub fn locate(&self, input: &str) -> Result<String> {
        if self.is_mounted(input) {
            return Ok(input.into());
        }
        let Some(origin) = location::origin(input) else { return location::absolute(input) };
        if location::is_bucket(input) || !self.shared.has_trusted_hosts {
            self.shared.grant(origin);
        }
        self.sign(input)
    }

    /// The location of a file that the set at `set` names. No HTTP origin gains a secret by that,
    /// and a bucket only if the set does not come from the web.
    ///
    /// # Errors
    /// As [`locate`](Self::locate).
    pub fn locate_in(&self, set: &str, named: &str) -> Result<String> {
        if self.is_mounted(named) {
            return Ok(named.into());
        }
        let Some(origin) = location::origin(named) else { return location::absolute(named) };
        if location::is_bucket(named) && location::is_http(set) {
            lock(&self.shared.keyring).distrust(origin);
        } else if location::is_bucket(named) && !location::is_azure_account(named) {
            self.shared.grant(origin);
        }
        self.sign(named)
    }

    fn sign(&self, url: &str) -> Result<String> {
        let clean = location::recordable(url);
        if clean != url {
            lock(&self.shared.keyring).sign(&clean, url)?;
        }
        Ok(clean)
    }

    /// How the bucket that `location` lies in has been reached, or else how the options say to.
    pub fn reach(&self, location: &str) -> Reach {
        #[cfg(feature = "remote")]
        if location::is_bucket(location) {
            let address = self.shared.address(location);
            let by_options = || address.grant.as_ref().map(|grant| Reach::from(&grant.bucket));
            return self.shared.client().reach(&address).or_else(by_options).unwrap_or_default();
        }
        let options = location::is_bucket(location).then(|| self.shared.options.remote.bucket());
        options.as_ref().map(Reach::from).unwrap_or_default()
    }

    /// The secrets given so far, each tied to its origin.
    pub fn keyring(&self) -> Keyring {
        lock(&self.shared.keyring).clone()
    }

    /// Reaches each origin of `keyring` as its owner does, unless it has secrets here already.
    ///
    /// # Errors
    /// If one location stands for two files.
    pub fn add_keyring(&self, keyring: &Keyring) -> Result<()> {
        lock(&self.shared.keyring).merge(keyring)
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
    fn grant(&self, origin: String) {
        let options = &self.options.remote;
        let grant = if location::is_bucket(&origin) {
            Grant { bucket: options.bucket(), ..Grant::default() }
        } else {
            let bearer =
                |token: &String| ("authorization".into(), format!("Bearer {}", token.trim()));
            let has_own =
                options.headers.iter().any(|it| it.0.eq_ignore_ascii_case("authorization"));
            let token = options.bearer_token.iter().filter(|_| !has_own).map(bearer);
            Grant {
                headers: options.headers.iter().cloned().chain(token).collect(),
                ..Grant::default()
            }
        };
        lock(&self.keyring).grant(origin, grant);
    }

    pub(crate) fn remote_file(
        &self,
        location: &str,
        stamp: Stamp,
        route: Route,
    ) -> Arc<RemoteFile> {
        let id = FileId(self.next_id.fetch_add(1, Ordering::Relaxed));
        Arc::new(RemoteFile { id, location: location.into(), stamp, route })
    }
}

#[cfg(feature = "remote")]
impl Shared {
    pub(crate) fn client(&self) -> Arc<Client> {
        self.network.client(&self.options.remote)
    }

    /// Whether `location` lies in a bucket, or in a store of the user's own.
    pub(crate) fn is_in_store(&self, location: &str) -> bool {
        location::is_bucket(location) || self.options.remote.stores.serving(location).is_some()
    }

    /// `location` with the secrets that are meant for it.
    pub(crate) fn address(&self, location: &str) -> Address {
        let (origin, options) =
            (location::origin(location).unwrap_or_default(), &self.options.remote);
        let is_output = lock(&self.outputs).iter().any(|start| location.starts_with(start));
        let keyring = lock(&self.keyring);
        // Cloud credentials are for the user's own endpoint, whichever of its buckets is read.
        let is_at_own_endpoint = location::is_bucket(location)
            && !location::is_azure_account(location)
            && !keyring.distrusts(&origin);
        let of_bucket = |bucket| Grant { bucket, ..Grant::default() };
        let grant = match keyring.granted(&origin) {
            _ if is_output => Some(of_bucket(options.output_bucket())),
            None if is_at_own_endpoint => Some(of_bucket(options.bucket())),
            grant => grant.cloned(),
        };
        Address { url: keyring.signed_url(location), grant }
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
