//! The public face of this crate: a file in a slice, its objects and their chunks.

use alloc::string::String;
use alloc::vec::Vec;
use core::task::Poll;

use hdfref_core::{Error, ErrorKind, Limits, Locate, Result, Slice, poll_once};

use crate::address::Address;
use crate::chunk::{Chunk, ChunkListing};
use crate::dataset::DatasetHeader;
use crate::description::Description;
use crate::format::Format;
use crate::header::{ObjectHeader, ObjectKind};
use crate::message::Target;
use crate::reader::Reader;
use crate::superblock::Superblock;
use crate::walk::{Entry, walk};

/// An HDF5 or NetCDF-4 file that lies in memory.
#[derive(Clone)]
pub struct File<'a> {
    bytes: Slice<'a>,
    superblock: Superblock,
    limits: Limits,
}

/// A group, dataset or named datatype.
#[derive(Clone, Debug)]
pub struct Object {
    path: Vec<u8>,
    kind: ObjectKind,
    address: Address,
}

impl<'a> File<'a> {
    /// Opens the file that `bytes` hold, without copying them.
    ///
    /// # Errors
    /// If the bytes are truncated, damaged, or not HDF5. NetCDF-3 is not, and has no chunks.
    pub fn open(bytes: &'a [u8]) -> Result<Self> {
        let (bytes, limits) = (Slice(bytes), Limits::default());
        match finish(Format::read(&bytes, &limits))? {
            Format::Hdf5(superblock) => Ok(Self { bytes, superblock, limits }),
            Format::Netcdf3(_) => Err(Error::unsupported("this is a NetCDF-3 file, not HDF5")
                .with_remedy("read it with the hdfref crate")),
        }
    }

    fn reader(&self) -> Reader<'_> {
        Reader::new(&self.bytes, &self.superblock, &self.limits)
    }

    /// The root and each object that a hard link names, every group before its members.
    ///
    /// # Errors
    /// An object that cannot be read is an error in its place, and hides no other. The whole walk
    /// fails only if the file is past a limit.
    pub fn objects(&self) -> Result<impl Iterator<Item = Result<Object>> + use<>> {
        let entries = finish(walk(&self.reader(), self.superblock.root, b"/"))?;
        Ok(entries.into_iter().filter_map(|entry| match entry {
            Entry { problem: Some(error), .. } => Some(Err(error)),
            Entry { path, kind: Some(kind), target: Target::Hard(address), .. } => {
                Some(Ok(Object { path, kind, address }))
            }
            _ => None,
        }))
    }

    /// The shape, type and storage of `object`, if it is a dataset.
    ///
    /// # Errors
    /// If the dataset's header is damaged.
    pub fn describe(&self, object: &Object) -> Result<Option<Description>> {
        if object.kind != ObjectKind::Dataset {
            return Ok(None);
        }
        let reader = self.reader();
        let dataset = finish(async {
            DatasetHeader::read(&reader, &ObjectHeader::read(&reader, object.address).await?).await
        });
        dataset.map(|dataset| Some(Description(dataset))).in_object(&object.path())
    }

    /// Calls `visit` with each stored chunk of `object`, allocating nothing for each one.
    ///
    /// Only a chunked dataset has any.
    ///
    /// # Errors
    /// If the dataset's header or index is damaged.
    pub fn chunks(&self, object: &Object, mut visit: impl FnMut(Chunk<'_>) + Send) -> Result<()> {
        let Some(Description(dataset)) = self.describe(object)? else {
            return Ok(());
        };
        let reader = self.reader();
        let listed = finish(async {
            ChunkListing::new(&reader, &dataset, None)
                .await?
                .visit(&reader, u64::MAX, &mut visit)
                .await
        });
        listed.in_object(&object.path())
    }
}

impl core::fmt::Debug for File<'_> {
    fn fmt(&self, out: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        out.debug_struct("File").field("size", &self.bytes.0.len()).finish_non_exhaustive()
    }
}

impl Object {
    /// Its path, such as `/a/b`. Bytes that are not UTF-8 become U+FFFD.
    pub fn path(&self) -> alloc::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.path)
    }

    /// Its path, as the file spells it.
    pub fn path_as_bytes(&self) -> &[u8] {
        &self.path
    }

    /// What it is.
    pub fn kind(&self) -> ObjectKind {
        self.kind
    }
}

/// Runs a walk over a slice, which never has to wait.
fn finish<T>(walk: impl Future<Output = Result<T>>) -> Result<T> {
    match poll_once(walk) {
        Poll::Ready(result) => result,
        Poll::Pending => Err(Error::new(ErrorKind::Io, "a walk over a slice had to wait")),
    }
}
