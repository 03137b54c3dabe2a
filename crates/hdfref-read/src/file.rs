//! An open file of any format.

use std::sync::Arc;

use hdfref_core::{BoxFuture, Error, ErrorKind, Locate, Result};
use hdfref_io::{Job, Opened};
use hdfref_model::Source;
use hdfref_parse::internal::{self as parse, Address, Reader, netcdf3};

use crate::catalog::{Catalog, Listing};
use crate::conversion::Hdf5Source;
use crate::named::OpenOptions;
use crate::path;

/// A file whose header has been read and whose length has been checked.
#[derive(Clone, Debug)]
pub enum OpenFile {
    /// HDF5 or NetCDF-4.
    #[doc(hidden)]
    Hdf5(Hdf5),
    /// NetCDF-3.
    #[doc(hidden)]
    Classic(Classic),
    /// Any other.
    #[doc(hidden)]
    Catalog(Arc<Catalog>),
}

/// An HDF5 file.
#[derive(Clone, Debug)]
pub struct Hdf5 {
    pub(crate) shared: Arc<Hdf5Source>,
    pub(crate) root: Address,
    pub(crate) options: OpenOptions,
}

/// A NetCDF-3 file.
#[derive(Clone, Debug)]
pub struct Classic {
    pub(crate) source: Arc<Source>,
    pub(crate) header: Arc<netcdf3::Header>,
}

impl OpenFile {
    /// Opens the file at `location`, which the job's store must know.
    pub fn open<'a>(
        job: Job<'a>,
        location: &'a str,
        options: OpenOptions,
    ) -> BoxFuture<'a, Result<Self>> {
        Box::pin(
            async move { Self::read(job, &*job.open(location).await?, location, options).await },
        )
    }

    pub(crate) async fn read(
        job: Job<'_>,
        opened: &dyn Opened,
        location: &str,
        options: OpenOptions,
    ) -> Result<Self> {
        let source = Arc::new(Source::new(location, opened.stamp()));
        if let Some(listing) = listing(job, opened, &source, options).await.in_file(location)? {
            return Ok(Self::Catalog(Arc::new(listing.finish(source))));
        }
        Ok(match parse::Format::read(opened, job.limits).await.in_file(location)? {
            parse::Format::Hdf5(superblock) => {
                let root = superblock.root;
                Self::Hdf5(Hdf5 {
                    shared: Arc::new(Hdf5Source::new(source, superblock)),
                    root,
                    options,
                })
            }
            parse::Format::Netcdf3(mut header) => {
                let dimensions = header.dimensions.iter_mut().map(|it| &mut it.name);
                for name in header.variables.iter_mut().map(|it| &mut it.name).chain(dimensions) {
                    *name = path::without_slashes(name);
                }
                Self::Classic(Classic { source, header: Arc::new(header) })
            }
        })
    }

    /// Its location, size and version.
    pub fn source(&self) -> &Arc<Source> {
        match self {
            Self::Hdf5(file) => &file.shared.source,
            Self::Classic(file) => &file.source,
            Self::Catalog(file) => &file.source,
        }
    }
}

/// What a file holds, if it is of a format that has a catalog.
#[cfg_attr(
    not(all(feature = "hdf4", feature = "dmrpp")),
    allow(unused, reason = "formats are features")
)]
async fn listing(
    job: Job<'_>,
    opened: &dyn Opened,
    source: &Arc<Source>,
    options: OpenOptions,
) -> Result<Option<Listing>> {
    let front = hdfref_core::fetch(opened, 0, opened.size().min(crate::signs::FRONT)).await?;
    #[cfg(feature = "hdf4")]
    if crate::signs::is_hdf4(&front) {
        return Box::pin(crate::hdf4::list(job, opened, source, options)).await.map(Some);
    }
    #[cfg(feature = "dmrpp")]
    if crate::signs::is_dmrpp(&front) {
        return Box::pin(crate::dmrpp::list(job, opened, source, options)).await.map(Some);
    }
    crate::signs::check_built(&front).map(|()| None)
}

impl Hdf5 {
    pub(crate) fn location(&self) -> &str {
        &self.shared.source.location
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    /// Opens the file for one operation.
    pub(crate) async fn access<'a>(&'a self, job: Job<'a>) -> Result<Access<'a>> {
        Ok(Access { job, file: self, opened: self.shared.source.open(job).await? })
    }

    /// Opens an HDF5 file that this one names.
    pub(crate) async fn open_linked(&self, job: Job<'_>, name: &[u8]) -> Result<Self> {
        let (location, opened) = self.options.open_named(job, self.location(), name).await?;
        match OpenFile::read(job, &*opened, &location, self.options).await? {
            OpenFile::Hdf5(file) => Ok(file),
            _ => Err(Error::unsupported("a linked file is not HDF5").in_file(&location)),
        }
    }
}

/// An HDF5 file that is held open.
pub(crate) struct Access<'a> {
    job: Job<'a>,
    file: &'a Hdf5,
    opened: Arc<dyn Opened + 'a>,
}

impl Access<'_> {
    pub(crate) async fn context(&self) -> Result<Context<'_>> {
        let reader = self.file.shared.reader(&*self.opened, self.job.limits).await?;
        Ok(Context { job: self.job, file: self.file, reader })
    }

    /// A context for what `outer` leads to. A link back into its file brings no fresh budget.
    pub(crate) async fn context_within(&self, outer: &Context<'_>) -> Result<Context<'_>> {
        let mut context = self.context().await?;
        if self.file.location() == outer.file.location() {
            context.reader.budget = outer.reader.budget.clone();
        }
        Ok(context)
    }
}

/// What the walks of one operation on one HDF5 file share.
pub(crate) struct Context<'a> {
    pub(crate) job: Job<'a>,
    pub(crate) file: &'a Hdf5,
    pub(crate) reader: Reader<'a>,
}

impl Context<'_> {
    /// Tells the user something about `what` in this file.
    pub(crate) fn note(&self, what: &str, message: &str) {
        self.job.monitor.note(&format!("{}: {what}: {message}", self.file.location()));
    }

    /// Tells the user that `what` in this file may not be what they expect.
    pub(crate) fn warn(&self, what: &str, message: &str) {
        self.job.warn(format!("{}: {what}: {message}", self.file.location()));
    }

    pub(crate) fn note_rounding(&self, what: &str) {
        self.warn(what, "its floats are wider than 64 bits, and are rounded to float64");
    }
}

/// Whether `error` concerns one object, so that the others may still be read.
pub(crate) fn is_local(error: &Error) -> bool {
    use ErrorKind::*;
    !matches!(error.kind(), Io | PermissionDenied | Changed | Cancelled | Conflict)
}
