//! How files are reached: sources, credentials, limits, threads and progress.

use std::fmt;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use hdfref_io::{AwsKeys, Monitor, ReadAt, Sources, Workers};

use crate::Result;
use crate::client::Client;
use crate::environment::Environment;
use crate::options::{AccessOptions, Credentials, Seconds, Size};

/// Options for opening files and reference sets.
///
/// A *location* is a path, an `http(s)://`, `s3://`, `gs://` or `az://` URL (with the feature
/// `remote`), or a name given to [`mount_bytes`](Self::mount_bytes) or [`mount`](Self::mount).
///
/// ```
/// # std::env::set_current_dir("../../testdata/samples")?;
/// let bytes = std::fs::read("days/day_1.nc")?;
/// let options = hdfref::OpenOptions::new().max_chunk_size(1 << 20).mount_bytes("upload", &bytes);
/// assert_eq!(options.open("upload")?.dataset("tas")?.shape(), Some(&[1, 16, 24][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct OpenOptions<'a> {
    access: AccessOptions,
    mounts: Vec<(String, Mount<'a>)>,
    workers: Option<Workers>,
    monitor: Arc<dyn Monitor + Send + 'a>,
}

#[derive(Clone)]
enum Mount<'a> {
    Bytes(Shared<dyn AsRef<[u8]> + Send + Sync + 'a>),
    Source(Shared<dyn ReadAt + 'a>),
}

macro_rules! limits {
    ($($(#[$doc:meta])+ $name:ident as $kind:path,)+) => {$(
        $(#[$doc])+
        pub fn $name(mut self, limit: u64) -> Self {
            self.access.$name = Some($kind(limit));
            self
        }
    )+};
}

impl<'a> OpenOptions<'a> {
    /// The defaults: positioned reads, rayon's pool, and limits above what real files bring.
    pub fn new() -> Self {
        AccessOptions::default().into()
    }

    /// Serves the location `name` from `bytes`, borrowed or owned.
    pub fn mount_bytes(mut self, name: &str, bytes: impl AsRef<[u8]> + Send + Sync + 'a) -> Self {
        self.mounts.push((name.into(), Mount::Bytes(Shared(Arc::new(bytes)))));
        self
    }

    /// Serves the location `name` from a blocking source of your own.
    pub fn mount(mut self, name: &str, source: impl ReadAt + 'a) -> Self {
        self.mounts.push((name.into(), Mount::Source(Shared(Arc::new(source)))));
        self
    }

    /// Maps large files into memory. It is faster, but a file that shrinks then kills the process.
    #[cfg(feature = "mmap")]
    pub fn memory_map(mut self, map: bool) -> Self {
        self.access.memory_map = map;
        self
    }

    /// Lets external links, external storage and virtual datasets leave their file's folder.
    pub fn allow_outside(mut self, allow: bool) -> Self {
        self.access.allow_outside = allow;
        self
    }

    /// Keeps up to this many `bytes` of decoded chunks for each open file, in place of 32 MiB. They
    /// serve reads that take only a part of their chunks.
    pub fn chunk_cache(mut self, bytes: u64) -> Self {
        self.access.chunk_cache = Some(Size(bytes));
        self
    }

    /// Reports progress, notes and warnings to `monitor`, and lets it cancel. Without one, warnings
    /// go to standard error.
    pub fn monitor(mut self, monitor: impl Monitor + Send + 'a) -> Self {
        self.monitor = Arc::new(monitor);
        self
    }

    /// The number of threads that was asked for as data, if any was.
    pub fn jobs(&self) -> Option<NonZeroUsize> {
        self.access.jobs
    }

    /// Keeps all work on the calling thread.
    pub fn single_threaded(mut self) -> Self {
        self.workers = Some(Workers::Caller);
        self
    }

    /// Works on `pool`, in place of the pool that the caller runs in or the global one.
    #[cfg(feature = "rayon-1")]
    pub fn thread_pool(mut self, pool: Arc<rayon::ThreadPool>) -> Self {
        self.workers = Some(Workers::Pool(pool));
        self
    }

    limits! {
        /// Limits the nesting of groups, types, links and virtual datasets.
        max_depth as u64::from,
        /// Limits the dimensions of one array.
        max_rank as u64::from,
        /// Limits the objects and links in one file.
        max_objects as u64::from,
        /// Limits the bytes of one attribute.
        max_attribute_size as Size,
        /// Limits the bytes of one decoded chunk.
        max_chunk_size as Size,
        /// Limits the bytes of structure that one operation visits, for each byte of the file.
        max_work as u64::from,
    }

    /// Reaches S3 at this URL, in place of `AWS_ENDPOINT_URL` or Amazon's.
    pub fn s3_endpoint(mut self, url: &str) -> Self {
        self.access.endpoint_url = Some(url.into());
        self
    }

    /// Signs for this region, in place of `AWS_REGION` or the profile's.
    pub fn s3_region(mut self, region: &str) -> Self {
        self.access.region = Some(region.into());
        self
    }

    /// Takes credentials from this AWS profile, in place of `AWS_PROFILE`.
    pub fn s3_profile(mut self, profile: &str) -> Self {
        self.access.profile = Some(profile.into());
        self
    }

    /// Accepts the charges of requester-pays buckets.
    pub fn requester_pays(mut self, pays: bool) -> Self {
        self.access.requester_pays = pays;
        self
    }

    /// Reads buckets with no credentials. Outputs are still signed.
    pub fn anonymous(mut self, anonymous: bool) -> Self {
        self.access.anonymous = anonymous;
        self
    }

    /// Sends this token to the HTTP hosts that you name, and to none that only a set, a link or a
    /// redirect names.
    pub fn bearer_token(mut self, token: &str) -> Self {
        self.access.bearer_token = Some(token.into());
        self
    }

    /// Sends this header where [`bearer_token`](Self::bearer_token) would go.
    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.access.headers.push((name.into(), value.into()));
        self
    }

    /// Signs S3 requests with this key, its `secret` and, if they are temporary, a session `token`.
    pub fn s3_credentials(mut self, key: &str, secret: &str, token: Option<&str>) -> Self {
        let keys = AwsKeys { id: key.into(), secret: secret.into(), token: token.map(Into::into) };
        self.access.credentials = Some(Credentials(keys));
        self
    }

    /// Sends your secrets to `origin`, such as `https://host` or `s3://bucket`, though only a set
    /// names it. Once a host is trusted, the token and the headers go to trusted hosts alone.
    pub fn trust(mut self, origin: &str) -> Self {
        self.access.trust.push(origin.into());
        self
    }

    /// Lets buckets see a variable, such as `AZURE_STORAGE_ACCOUNT_KEY`, over the environment's.
    pub fn variable(mut self, name: &str, value: &str) -> Self {
        self.access.variables.push((name.into(), value.into()));
        self
    }

    /// The same for the bucket of an output alone.
    pub fn output_variable(mut self, name: &str, value: &str) -> Self {
        self.access.output_variables.push((name.into(), value.into()));
        self
    }

    /// Reaches the S3 of an output at this URL, in place of that of the inputs.
    pub fn output_endpoint_url(mut self, url: &str) -> Self {
        self.access.output_endpoint_url = Some(url.into());
        self
    }

    /// Signs the S3 requests of an output for this region.
    pub fn output_region(mut self, region: &str) -> Self {
        self.access.output_region = Some(region.into());
        self
    }

    /// Takes the credentials of an output from this AWS profile.
    pub fn output_profile(mut self, profile: &str) -> Self {
        self.access.output_profile = Some(profile.into());
        self
    }

    /// Signs the S3 requests of an output with these keys.
    pub fn output_credentials(mut self, key: &str, secret: &str, token: Option<&str>) -> Self {
        let keys = AwsKeys { id: key.into(), secret: secret.into(), token: token.map(Into::into) };
        self.access.output_credentials = Some(Credentials(keys));
        self
    }

    /// Reads, lists and writes all URLs below `root` through a store of your own.
    ///
    /// Its paths are what follows `root`, and it does its own retrying.
    #[cfg(feature = "remote")]
    pub fn object_store(
        mut self,
        root: &str,
        store: Arc<dyn crate::object_store::ObjectStore>,
    ) -> Self {
        self.access.stores.insert(root, store);
        self
    }

    /// Keeps up to this many requests in flight.
    pub fn connections(mut self, connections: usize) -> Self {
        self.access.connections = NonZeroUsize::new(connections.max(1));
        self
    }

    /// Repeats a request up to this many times after a passing fault.
    pub fn retries(mut self, retries: u32) -> Self {
        self.access.retries = Some(retries);
        self
    }

    /// Counts a request as stalled after this long without progress.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.access.timeout = Some(Seconds(timeout));
        self
    }

    /// Puts these options into effect, so that many files can share connections and secrets.
    ///
    /// # Errors
    /// If a mounted source does not know its size, or threads cannot be started.
    pub fn client(&self) -> Result<Client<'a>> {
        self.environment().map(|environment| Client { environment: Arc::new(environment) })
    }

    pub(crate) fn environment(&self) -> Result<Environment<'a>> {
        let mut sources = Sources::new(self.access.sources());
        for (name, mount) in self.mounts.iter().cloned() {
            match mount {
                Mount::Bytes(bytes) => sources.mount_bytes(&name, bytes),
                Mount::Source(source) => sources.mount_reader(&name, source)?,
            }
        }
        Ok(Environment {
            sources,
            workers: self.workers.clone().map_or_else(|| workers(self.access.jobs), Ok)?,
            limits: self.access.limits(),
            scratch: Arc::default(),
            batched: None,
            tiles: None,
            chunk_cache: self.access.chunk_cache.map_or(32 << 20, |size| size.0),
            monitor: Arc::clone(&self.monitor),
            allow_outside: self.access.allow_outside,
        })
    }
}

/// Threads of their own for `jobs`, if a number is given.
fn workers(jobs: Option<NonZeroUsize>) -> Result<Workers> {
    match jobs.map(usize::from) {
        None => Ok(Workers::default()),
        #[cfg(feature = "threads")]
        Some(jobs @ 2..) => match rayon::ThreadPoolBuilder::new().num_threads(jobs).build() {
            Ok(pool) => Ok(Workers::Pool(Arc::new(pool))),
            Err(error) => {
                let cause = format!("cannot start {jobs} threads: {error}");
                Err(crate::Error::new(crate::ErrorKind::Io, cause).with_source(error))
            }
        },
        Some(_) => Ok(Workers::Caller),
    }
}

impl From<AccessOptions> for OpenOptions<'_> {
    fn from(access: AccessOptions) -> Self {
        Self { access, mounts: Vec::new(), workers: None, monitor: Arc::new(WarningsToStderr) }
    }
}

impl Default for OpenOptions<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for OpenOptions<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("OpenOptions").field("access", &self.access).finish_non_exhaustive()
    }
}

/// The monitor of those who give none: it shows warnings, and nothing else.
struct WarningsToStderr;

impl Monitor for WarningsToStderr {
    fn warn(&self, message: &str) {
        let message =
            String::from_iter(message.chars().filter(|it| *it == '\n' || !it.is_control()));
        // There is nowhere left to report that standard error is closed.
        let _ = writeln!(io::stderr(), "hdfref: warning: {message}");
    }
}

/// Something mounted, which each use of the options gets a handle on.
struct Shared<T: ?Sized>(Arc<T>);

impl<T: ?Sized> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T: AsRef<[u8]> + ?Sized> AsRef<[u8]> for Shared<T> {
    fn as_ref(&self) -> &[u8] {
        T::as_ref(&self.0)
    }
}

impl<T: ReadAt + ?Sized> ReadAt for Shared<T> {
    fn size(&self) -> io::Result<u64> {
        self.0.size()
    }

    fn read_exact_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<()> {
        self.0.read_exact_at(buffer, offset)
    }
}
