//! Options that are in effect.

use std::path::Path;
use std::sync::Arc;

use hdfref_core::Result;
use hdfref_io::{Keyring, Monitor, ReadAt, Workers, location};

use crate::environment::{BatchedSource, Environment};
use crate::tile_cache::TileCache;

/// [`OpenOptions`](crate::OpenOptions) in effect. All that is opened through one client, or through
/// a clone of it, shares its connections, fetched blocks and secrets.
///
/// Every handle has a client, and can be given another with `through`. So one call can have a
/// monitor or threads of its own:
///
/// ```
/// # std::env::set_current_dir("../../testdata/samples")?;
/// struct Cancelled;
///
/// impl hdfref::Monitor for Cancelled {
///     fn is_cancelled(&self) -> bool {
///         true
///     }
/// }
///
/// let tas = hdfref::File::open("days/day_1.nc")?.dataset("tas")?;
/// let hasty = tas.client().clone().monitor(std::sync::Arc::new(Cancelled));
/// assert!(tas.through(&hasty).read::<f32>(..).is_err());
/// assert!(tas.read::<f32>(..).is_ok());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Client<'a> {
    pub(crate) environment: Arc<Environment<'a>>,
}

impl<'a> Client<'a> {
    fn changed(mut self, change: impl FnOnce(&mut Environment<'a>)) -> Self {
        change(Arc::make_mut(&mut self.environment));
        self
    }

    /// The same client with another `monitor`.
    #[must_use]
    pub fn monitor(self, monitor: Arc<dyn Monitor + Send + 'a>) -> Self {
        self.changed(|environment| environment.monitor = monitor)
    }

    /// The same client, keeping all work on the calling thread.
    #[must_use]
    pub fn single_threaded(self) -> Self {
        self.changed(|environment| environment.workers = Workers::Caller)
    }

    /// The same client, working on `pool`.
    #[cfg(feature = "rayon-1")]
    #[must_use]
    pub fn thread_pool(self, pool: Arc<rayon::ThreadPool>) -> Self {
        self.changed(|environment| environment.workers = Workers::Pool(pool))
    }

    /// The same client, which also serves the location `name` from a blocking source.
    ///
    /// # Errors
    /// If the source does not know its size.
    pub fn mount(mut self, name: &str, source: impl ReadAt + 'a) -> Result<Self> {
        Arc::make_mut(&mut self.environment).sources.mount_reader(name, source).map(|()| self)
    }

    /// The same for `size` bytes of a source that is asked once in each round of an operation.
    #[must_use]
    pub fn mount_batched(self, name: &str, size: u64, source: impl BatchedSource + 'a) -> Self {
        self.mount_async(name, size).changed(|environment| {
            let batched = Arc::make_mut(environment.batched.get_or_insert_default());
            batched.insert(name.into(), Arc::new(source));
        })
    }

    /// The same for `size` bytes that the sources of an [`AsyncReader`](crate::AsyncReader) serve.
    #[must_use]
    pub fn mount_async(self, name: &str, size: u64) -> Self {
        self.changed(|environment| environment.sources.mount_async(name, size))
    }

    /// What errors and references call `input`: a mounted name, an absolute path, or a URL without
    /// its secrets. The client keeps those, and uses them whenever it opens that location.
    ///
    /// # Errors
    /// If a path is not UTF-8.
    pub fn locate(&self, input: impl AsRef<Path>) -> Result<String> {
        self.environment.sources.locate(&text_of(input)?)
    }

    /// The locations that a file, a saved set, a folder or a glob stands for.
    ///
    /// # Errors
    /// If it stands for none, or cannot be listed.
    pub fn expand(&self, input: impl AsRef<Path>) -> Result<Vec<String>> {
        let files =
            self.environment.sources.expand(&text_of(input)?, &*self.environment.monitor)?;
        Ok(files.into_iter().map(|file| file.location).collect())
    }

    /// The secrets that it has been given so far, each tied to the origin that it is for.
    pub fn keyring(&self) -> Keyring {
        self.environment.sources.keyring()
    }

    /// Reaches each origin of another client's `keyring` as that does, unless it has secrets for it
    /// already. So sets that were opened apart can be joined, and no secret goes to another's server.
    ///
    /// # Errors
    /// If two URLs that may be two files would get one location.
    pub fn add_keyring(&self, keyring: &Keyring) -> Result<()> {
        self.environment.sources.add_keyring(keyring)
    }

    /// The same client for one open file, whose decoded tiles it keeps.
    pub(crate) fn for_one_file(self) -> Self {
        self.changed(|it| it.tiles = Some(Arc::new(TileCache::new(it.chunk_cache))))
    }
}

/// A location as text, which references need it to be.
pub(crate) fn text_of(location: impl AsRef<Path>) -> Result<String> {
    location::path_text(location.as_ref().into())
}

/// `url` without its credentials and its signature, as errors and references give it.
pub fn without_secrets(url: &str) -> String {
    location::recordable(url)
}
