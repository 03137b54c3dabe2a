//! A dataset: what it holds, and how that is stored.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::Arc;

use hdfref_core::{Error, Result, join_all};
use hdfref_io::Job;
use hdfref_model::{self as model, Array, Elements, Span, grid};
use hdfref_read::{self as read, Nuance, Wanted};

use super::datatype::DataType;
use super::filter::Filter;
use super::node::Node;
use super::object::Object;
use super::selection::{Selection, Taken};
use super::set_tree::{self, SetArray};
use super::values::Values;
use crate::client::Client;

/// How a dataset's elements are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// In its header, or in the reference set itself.
    Compact,
    /// In one run of the file.
    Contiguous,
    /// In chunks.
    Chunked,
    /// In other files, as raw bytes.
    External,
    /// In other datasets.
    Virtual,
    /// A record at a time, between those of a NetCDF-3 file's other variables.
    Records,
}

/// A dataset that a virtual one takes elements from. A name may hold `%b`, for a block's number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct VirtualSource {
    /// Its file, as it is stored. `.` is the virtual dataset's own.
    pub file: String,
    /// Its path in that file.
    pub path: String,
}

/// An array in a file or a reference set.
///
/// Its attributes and identity are those of its [`Object`]. An array of a set may lie in files that
/// store it in different ways, and tells of the first.
#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    object: Object<'a>,
    pub(super) storage: Storage,
}

#[derive(Clone, Debug)]
pub(super) enum Storage {
    File(read::Dataset),
    Set(Arc<SetArray>),
}

impl<'a> Deref for Dataset<'a> {
    type Target = Object<'a>;

    fn deref(&self) -> &Object<'a> {
        &self.object
    }
}

impl<'a> Object<'a> {
    /// The dataset that it is.
    ///
    /// # Errors
    /// If it is something else.
    pub fn to_dataset(&self) -> Result<Dataset<'a>> {
        let storage = match &self.node {
            Node::Stored(object) => Storage::File(object.dataset()?.clone()),
            Node::SetArray(array) => Storage::Set(Arc::clone(array)),
            Node::SetGroup(_) => {
                return self.located(Err(Error::invalid("it is a group, not a dataset")));
            }
        };
        Ok(Dataset { object: self.clone(), storage })
    }
}

impl Dataset<'_> {
    /// The path that it was reached by. Bytes that are not UTF-8 show as `%XX`.
    pub fn path(&self) -> &str {
        match &self.storage {
            Storage::File(stored) => stored.path(),
            Storage::Set(array) => &array.path,
        }
    }

    /// As [`Object::through`].
    pub fn through<'c>(&self, client: &Client<'c>) -> Dataset<'c> {
        Dataset { object: self.object.through(client), storage: self.storage.clone() }
    }

    /// The length of each axis: none for a scalar, and `None` for an empty dataspace.
    pub fn shape(&self) -> Option<&[u64]> {
        match &self.storage {
            Storage::File(stored) => stored.shape(),
            Storage::Set(array) => Some(&array.get().shape),
        }
    }

    /// How far each axis may grow. `None` is without limit.
    pub fn max_shape(&self) -> &[Option<u64>] {
        match &self.storage {
            Storage::File(stored) => stored.max_shape(),
            Storage::Set(array) => &array.max_shape,
        }
    }

    /// The type of its elements.
    ///
    /// # Errors
    /// Why they cannot be read.
    pub fn datatype(&self) -> Result<DataType> {
        Ok(DataType { plain: self.plain_type()?.clone(), nuance: self.nuance() })
    }

    /// The name that NetCDF gives that type, for an array of a set whose type has one.
    pub fn type_name(&self) -> Option<&str> {
        if let Storage::Set(array) = &self.storage {
            array.get().type_name.as_deref()
        } else {
            None
        }
    }

    /// How its elements are stored.
    pub fn layout(&self) -> Layout {
        match &self.storage {
            Storage::File(stored) => match stored.layout() {
                read::StorageKind::Compact => Layout::Compact,
                read::StorageKind::Contiguous => Layout::Contiguous,
                read::StorageKind::Chunked(..) => Layout::Chunked,
                read::StorageKind::External(_) => Layout::External,
                read::StorageKind::Virtual => Layout::Virtual,
                read::StorageKind::Records => Layout::Records,
            },
            Storage::Set(array) => match array.encoding() {
                Some(it) if it.chunk_shape.is_empty() => Layout::Contiguous,
                Some(it) if it.elements != Elements::Computed => Layout::Chunked,
                _ => Layout::Compact,
            },
        }
    }

    /// The shape of its chunks, if it is chunked.
    pub fn chunk_shape(&self) -> Option<&[u64]> {
        match &self.storage {
            Storage::File(stored) => match stored.layout() {
                read::StorageKind::Chunked(shape, _) => Some(shape),
                _ => None,
            },
            Storage::Set(array) => {
                let encoding = array.encoding().filter(|_| self.layout() == Layout::Chunked);
                encoding.map(|encoding| encoding.chunk_shape.as_slice())
            }
        }
    }

    /// The lengths of its chunks along each axis, cut to its shape, as runs of a length and a count.
    /// They are uneven where a set joins files whose lengths are no multiple of their chunks'.
    pub fn chunk_runs(&self) -> Vec<Vec<(u64, u64)>> {
        let along = |(axis, length): (usize, &u64)| match &self.storage {
            Storage::Set(array) => array.chunk_runs(axis),
            Storage::File(_) => {
                set_tree::runs([(*length, self.chunk_shape().map_or(*length, |it| it[axis]), 0)])
            }
        };
        self.shape().unwrap_or_default().iter().enumerate().map(along).collect()
    }

    /// What its chunks went through, in the order of writing.
    pub fn filters(&self) -> Vec<Filter> {
        self.codecs().iter().cloned().map(Filter).collect()
    }

    /// The name of each axis, where a NetCDF dimension, a dimension scale or a label gives one.
    ///
    /// # Errors
    /// If its attributes cannot be listed.
    pub fn dimensions(&self) -> Result<Vec<Option<String>>> {
        self.run(async |job| self.dimensions_in(job).await)
    }

    pub(crate) async fn dimensions_in(&self, job: Job<'_>) -> Result<Vec<Option<String>>> {
        Ok(self.dimensions_by(&self.node.attributes(job, Wanted::All).await?))
    }

    /// What its elements read as where nothing was written. That is not always its `_FillValue`.
    ///
    /// # Errors
    /// If its type or that value cannot be read.
    pub fn fill_value(&self) -> Result<Values> {
        self.run(async |job| self.fill_value_in(job).await)
    }

    pub(crate) async fn fill_value_in(&self, job: Job<'_>) -> Result<Values> {
        let plain = match &self.storage {
            Storage::File(stored) => stored.fill(job).await?,
            Storage::Set(array) => self.located(match array.encoding() {
                Some(encoding) => encoding.present(encoding.fill.clone(), &array.get().dtype),
                None => array.get().netcdf_fill(),
            })?,
        };
        Ok(self.typed(plain))
    }

    /// The datasets that it takes its elements from, each once, if it is virtual.
    ///
    /// # Errors
    /// If their list is damaged.
    pub fn virtual_sources(&self) -> Result<Vec<VirtualSource>> {
        let Storage::File(stored) = &self.storage else { return Ok(Vec::new()) };
        let names = self.run(async |job| stored.virtual_sources(job).await)?;
        Ok(names.into_iter().map(|(file, path)| VirtualSource { file, path }).collect())
    }

    /// The files in which a set may have chunks of `selection`, each once. This opens none of them.
    ///
    /// # Errors
    /// If the selection does not lie within the shape.
    pub fn locations(&self, selection: impl Into<Selection>) -> Result<Vec<String>> {
        let Storage::Set(array) = &self.storage else {
            return Ok(vec![self.id().location().into()]);
        };
        let bounds =
            Vec::from_iter(self.resolve(&selection.into())?.iter().map(|axis| match axis {
                Taken::Span(span) if span.count > 0 => span.start..span.last() + 1,
                Taken::Span(_) => 0..0,
                Taken::List(all) => {
                    all.iter().min().map_or(0, |it| *it)..all.iter().max().map_or(0, |it| it + 1)
                }
            }));
        let mut locations = std::collections::BTreeSet::new();
        'pieces: for piece in array.get().pieces.iter().filter(|piece| piece.values.is_none()) {
            let mut part = Cow::Borrowed(piece);
            for (axis, bound) in bounds.iter().enumerate() {
                let within = |at: u64| at.saturating_sub(piece.origin[axis]).min(piece.shape[axis]);
                match within(bound.start)..within(bound.end) {
                    range if range.is_empty() => continue 'pieces,
                    range => part = Cow::Owned(part.slice(axis, range)?),
                }
            }
            locations.extend(part.chunks.sources().map(|source| source.location.clone()));
        }
        Ok(locations.into_iter().collect())
    }

    /// The bytes that its elements would take without filters, saturating.
    pub fn unfiltered_size(&self) -> u64 {
        let each = match &self.storage {
            Storage::File(stored) => stored.stored_element_size(),
            Storage::Set(array) => array.get().dtype.size() as u64,
        };
        grid::element_count(self.extent()).unwrap_or(u64::MAX).saturating_mul(each)
    }

    /// The bytes that its elements take in their files. For a chunked dataset this reads the index.
    ///
    /// # Errors
    /// If the index cannot be read.
    pub fn stored_size(&self) -> Result<u64> {
        self.run(async |job| self.stored_size_in(job).await)
    }

    /// The same of many `datasets` of one file. Over a network they share each round trip.
    ///
    /// # Errors
    /// If the work is cancelled.
    pub fn stored_sizes(datasets: &[Self]) -> Result<Vec<Result<u64>>> {
        let Some(first) = datasets.first() else { return Ok(Vec::new()) };
        first.run(async |job| Ok(join_all(datasets.iter().map(|it| it.stored_size_in(job))).await))
    }

    pub(crate) async fn stored_size_in(&self, job: Job<'_>) -> Result<u64> {
        let array = match &self.storage {
            Storage::File(stored) => return stored.stored_size(job).await,
            Storage::Set(array) => array.get(),
        };
        let mut total = 0u64;
        for piece in &array.pieces {
            let mut chunks = piece.chunks.clone();
            self.located(chunks.settle(job).await)?;
            total = total.saturating_add(chunks.stored_size());
        }
        Ok(total)
    }

    pub(super) fn dimensions_by(&self, attributes: &[read::Attribute]) -> Vec<Option<String>> {
        let named = match &self.storage {
            Storage::File(stored) => stored.classic_dimensions(),
            Storage::Set(array) => Some(array.get().dimensions.to_vec()),
        };
        let rank = self.shape().map_or(0, <[u64]>::len);
        match named {
            Some(names) => names.into_iter().map(Some).collect(),
            None => read::dimension_names(self.path().as_bytes(), rank, attributes),
        }
    }

    /// Its shape, which is `[0]` for an empty dataspace.
    pub(crate) fn extent(&self) -> &[u64] {
        self.shape().unwrap_or(&[0])
    }

    pub(crate) fn resolve(&self, selection: &Selection) -> Result<Vec<Taken>> {
        self.located(selection.resolve(self.extent()))
    }

    pub(crate) fn plain_type(&self) -> Result<&model::DataType> {
        match &self.storage {
            Storage::File(stored) => stored.dtype(),
            Storage::Set(array) => Ok(&array.get().dtype),
        }
    }

    pub(super) fn codecs(&self) -> &[hdfref_codec::Filter] {
        match &self.storage {
            Storage::File(stored) => stored.filters(),
            Storage::Set(array) => array.encoding().map_or(&[], |encoding| &encoding.filters),
        }
    }

    fn nuance(&self) -> Nuance {
        if let Storage::File(stored) = &self.storage { stored.nuance() } else { Nuance::None }
    }

    pub(super) fn typed(&self, plain: model::Values) -> Values {
        Values { plain, nuance: self.nuance() }
    }

    /// `job`, able to check the sources if this is an array of a set.
    pub(crate) fn checking<'j>(&'j self, job: Job<'j>) -> Job<'j> {
        match &self.storage {
            Storage::File(_) => job,
            Storage::Set(array) => array.checking(&self.client.environment, job),
        }
    }

    /// The model's array, with at least the chunks that `selection` touches.
    pub(crate) async fn array(&self, job: Job<'_>, selection: &[Span]) -> Result<Cow<'_, Array>> {
        match &self.storage {
            Storage::Set(array) => Ok(Cow::Borrowed(array.get())),
            Storage::File(stored) => {
                let is_whole = Span::shape(selection) == self.extent();
                stored.array(job, (!is_whole).then_some(selection)).await.map(Cow::Owned)
            }
        }
    }

    /// What `selection` picks, from the file and with no cache.
    pub(super) async fn fetch(&self, job: Job<'_>, selection: &[Span]) -> Result<model::Values> {
        self.located(match &self.storage {
            Storage::Set(array) => array.read(self.checking(job), selection).await,
            Storage::File(_) => {
                model::read_region(job, &*self.array(job, selection).await?, selection).await
            }
        })
    }
}
