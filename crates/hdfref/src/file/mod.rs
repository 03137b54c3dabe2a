//! An open file, and the groups in it.

mod asynchronous;
mod chunks;
mod dataset;
mod entry;
mod slice;
mod values;

use std::path::Path;
use std::sync::Arc;

use hdfref_io::{Job, ReadAt};
use hdfref_read::{self as read, Kind, Object};

pub use self::asynchronous::AsyncFile;
pub use self::chunks::{Chunk, ChunkDecoder, Chunks, Filter};
pub use self::dataset::{Dataset, Layout};
pub use self::entry::{Attribute, Entry, EntryKind};
pub use self::slice::Slice;
pub use self::values::{Class, DataType, Number, Values};
use crate::environment::Environment;
use crate::open::text_of;
use crate::{Error, ErrorKind, OpenOptions, Result};

/// An open HDF5, NetCDF-4 or NetCDF-3 file.
///
/// The lifetime is that of borrowed bytes, and `'static` for anything else. Groups and datasets do
/// not borrow the file: they keep it open themselves.
#[derive(Clone, Debug)]
pub struct File<'a> {
    root: Group<'a>,
    location: Arc<str>,
}

impl File<'static> {
    /// Opens a path or a URL with the default [`OpenOptions`].
    pub fn open(location: impl AsRef<Path>) -> Result<Self> {
        OpenOptions::new().open(location)
    }
}

impl<'a> File<'a> {
    /// Opens a file in memory, borrowed or owned. Errors call it `name`.
    pub fn from_bytes(name: &str, bytes: impl AsRef<[u8]> + Send + Sync + 'a) -> Result<Self> {
        OpenOptions::new().mount_bytes(name, bytes).open(name)
    }

    /// Opens a blocking source of your own. Errors call it `name`.
    pub fn from_source(name: &str, source: impl ReadAt + 'a) -> Result<Self> {
        OpenOptions::new().mount(name, source).open(name)
    }

    /// Opens `location` within a job of `environment`. For hdfref's own front ends.
    #[doc(hidden)]
    pub async fn open_in(
        environment: &Arc<Environment<'a>>,
        job: Job<'_>,
        location: &str,
    ) -> Result<Self> {
        let options = read::OpenOptions { allow_outside: environment.allow_outside };
        let object = read::File::open(job, location, options).await?.root();
        Ok(Self {
            root: Group(Handle { environment: Arc::clone(environment), object }),
            location: location.into(),
        })
    }

    /// Its absolute path, its URL without any secret, or the name that it was given.
    pub fn location(&self) -> &str {
        &self.location
    }

    /// The root group.
    pub fn root(&self) -> &Group<'a> {
        &self.root
    }

    /// The group at `path`.
    pub fn group(&self, path: impl AsRef<[u8]>) -> Result<Group<'a>> {
        self.root.group(path)
    }

    /// The dataset at `path`.
    pub fn dataset(&self, path: impl AsRef<[u8]>) -> Result<Dataset<'a>> {
        self.root.dataset(path)
    }

    /// The root and every link in the file. See [`Group::walk`].
    pub fn walk(&self) -> Result<Vec<Entry<'a>>> {
        self.root.walk()
    }
}

impl<'a> OpenOptions<'a> {
    /// Opens the file at `location`.
    pub fn open(&self, location: impl AsRef<Path>) -> Result<File<'a>> {
        let mut environment = self.environment()?;
        let location = environment.sources.locate(&text_of(location)?)?;
        environment.sources.hold(&location)?;
        let environment = Arc::new(environment);
        environment.run(async |job| File::open_in(&environment, job, &location).await)
    }
}

/// A group of an open file.
#[derive(Clone, Debug)]
pub struct Group<'a>(Handle<'a>);

impl<'a> Group<'a> {
    /// The path that it was reached by. Bytes that are not UTF-8 show as `%XX`.
    pub fn path(&self) -> String {
        read::text(self.0.object.path())
    }

    /// The names of its members: in the order of creation where the file tracks it, else sorted.
    pub fn names(&self) -> Result<Vec<String>> {
        Ok(self.names_as_bytes()?.iter().map(|name| read::text(name)).collect())
    }

    /// The same as they are stored, which need not be UTF-8.
    pub fn names_as_bytes(&self) -> Result<Vec<Vec<u8>>> {
        let links = self.0.environment.run(async |job| self.0.object.links(job).await)?;
        Ok(links.into_iter().map(|link| link.name).collect())
    }

    /// The group at `path`, from here or from the root. Soft and external links are followed.
    pub fn group(&self, path: impl AsRef<[u8]>) -> Result<Self> {
        let found = self.0.environment.run(async |job| self.0.get(job, path.as_ref()).await)?;
        match found.object.kind() {
            Kind::Group => Ok(Self(found)),
            _ => found.object.locate(Err(Error::invalid("it is not a group"))),
        }
    }

    /// The dataset at `path`, from here or from the root. Soft and external links are followed.
    pub fn dataset(&self, path: impl AsRef<[u8]>) -> Result<Dataset<'a>> {
        self.0.environment.run(async |job| self.dataset_in(job, path.as_ref()).await)
    }

    /// The same within a job. For hdfref's own front ends.
    #[doc(hidden)]
    pub async fn dataset_in(&self, job: Job<'_>, path: &[u8]) -> Result<Dataset<'a>> {
        Dataset::new(self.0.get(job, path).await?)
    }

    /// All its attributes.
    pub fn attributes(&self) -> Result<Vec<Attribute>> {
        self.0.attributes()
    }

    /// The value of the attribute `name`.
    pub fn attribute(&self, name: impl AsRef<[u8]>) -> Result<Values> {
        self.0.attribute(name.as_ref())
    }

    /// This group and every link below it, each group before its members.
    ///
    /// Only hard links are followed, and a group with several names is entered under one. An object
    /// that cannot be read has an [`Entry::problem`], and hides no other.
    pub fn walk(&self) -> Result<Vec<Entry<'a>>> {
        self.0.environment.run(async |job| self.walk_in(job).await)
    }

    /// The same within a job. For hdfref's own front ends.
    #[doc(hidden)]
    pub async fn walk_in(&self, job: Job<'_>) -> Result<Vec<Entry<'a>>> {
        let entries = self.0.object.walk(job, true).await?;
        Ok(entries.into_iter().map(|entry| Entry::new(&self.0.environment, entry)).collect())
    }
}

/// An object, with all that it takes to read it.
#[derive(Clone, Debug)]
struct Handle<'a> {
    environment: Arc<Environment<'a>>,
    object: Object,
}

impl Handle<'_> {
    async fn get(&self, job: Job<'_>, path: &[u8]) -> Result<Self> {
        Ok(Self {
            environment: Arc::clone(&self.environment),
            object: self.object.get(job, path).await?,
        })
    }

    fn stored_attributes(&self) -> Result<Vec<read::Attribute>> {
        self.environment.run(async |job| self.object.attributes(job).await)
    }

    fn attributes(&self) -> Result<Vec<Attribute>> {
        Ok(self.stored_attributes()?.into_iter().map(Attribute::new).collect())
    }

    fn attribute(&self, name: &[u8]) -> Result<Values> {
        let absent = || {
            Error::new(ErrorKind::NotFound, format!("there is no attribute {}", read::text(name)))
        };
        let found = self.stored_attributes()?.into_iter().find(|attribute| attribute.name == name);
        let values = found.ok_or_else(absent).and_then(|attribute| attribute.values);
        self.object.locate(values.map(Values::new))
    }
}
