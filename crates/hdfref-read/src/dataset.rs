//! A dataset of any format: what it holds, and the way to its values.

use std::sync::Arc;

use hdfref_codec::Filter;
use hdfref_core::{BoxFuture, Result};
use hdfref_io::Job;
use hdfref_model::{Array, DataType, Span, Values};
use hdfref_parse::internal::{self as parse, Mapping, ObjectHeader};

use crate::catalog::Catalog;
use crate::conversion::codec_filters;
use crate::file::{Classic, Context, Hdf5};
use crate::holes::Holes;
use crate::nuance::Nuance;
use crate::path::{split, upwards};
use crate::storage::Stored;
use crate::storage_kind::StorageKind;
use crate::virtual_dataset::Nesting;
use crate::{classic, text};

/// An array in a file. Clones share it.
#[derive(Clone, Debug)]
pub struct Dataset(Arc<Described>);

#[derive(Debug)]
struct Described {
    path: String,
    shape: Option<Vec<u64>>,
    max_shape: Vec<Option<u64>>,
    dtype: Result<DataType>,
    layout: StorageKind,
    filters: Vec<Filter>,
    backing: Backing,
}

#[derive(Debug)]
pub(crate) enum Backing {
    Hdf5(Hdf5, Box<Stored>),
    /// The variable with this number.
    Classic(Classic, usize),
    Catalog(Arc<Catalog>, Box<Array>),
}

impl Dataset {
    pub(crate) async fn describe<'a>(
        context: &Context<'a>,
        header: &ObjectHeader<'a>,
        path: String,
    ) -> Result<Self> {
        let stored = Stored::read(context, header, &Nesting::outermost(Holes::Fill)).await?;
        let dataset = &stored.header;
        let layout = match &dataset.layout {
            _ if !dataset.external.is_empty() => StorageKind::External(
                dataset.external.iter().map(|segment| text(&segment.file)).collect(),
            ),
            parse::DataLayout::Compact(_) => StorageKind::Compact,
            parse::DataLayout::Contiguous { .. } => StorageKind::Contiguous,
            parse::DataLayout::Chunked(chunks) => {
                StorageKind::Chunked(chunks.shape.clone(), Some(chunks.index))
            }
            parse::DataLayout::Virtual(_) => StorageKind::Virtual,
        };
        Ok(Self(Arc::new(Described {
            path,
            shape: (!dataset.dataspace.null).then(|| stored.shape.clone()),
            max_shape: dataset.dataspace.max_shape().collect(),
            dtype: stored.plan(context).map(|(dtype, _)| dtype),
            layout,
            filters: codec_filters(&dataset.filters),
            backing: Backing::Hdf5(context.file.clone(), Box::new(stored)),
        })))
    }

    pub(crate) fn classic(file: &Classic, number: usize) -> Result<Self> {
        let variable = file.variable(number)?;
        Ok(Self(Arc::new(Described {
            path: format!("/{}", text(&variable.name)),
            shape: Some(file.axes(variable).map(|axis| axis.length).collect()),
            max_shape: file
                .axes(variable)
                .map(|axis| (!axis.unlimited).then_some(axis.length))
                .collect(),
            dtype: Ok(classic::dtype(variable.kind)),
            layout: if file.is_interleaved(variable) {
                StorageKind::Records
            } else {
                StorageKind::Contiguous
            },
            filters: Vec::new(),
            backing: Backing::Classic(file.clone(), number),
        })))
    }

    /// The `array` at `path` of a catalog.
    pub(crate) fn listed(catalog: &Arc<Catalog>, path: &str, array: &Array) -> Self {
        let is_unlimited = |name: &String| {
            let groups = upwards(split(path).0).filter_map(|path| catalog.find(path));
            groups
                .flat_map(|(group, _)| &group.dimensions)
                .find(|it| it.name == *name)
                .is_some_and(|it| it.unlimited)
        };
        let axes = array.dimensions.iter().zip(&array.shape);
        Self(Arc::new(Described {
            path: path.into(),
            shape: Some(array.shape.clone()),
            max_shape: axes
                .map(|(name, length)| (!is_unlimited(name)).then_some(*length))
                .collect(),
            dtype: Ok(array.dtype.clone()),
            layout: catalog.layout(array),
            filters: array.pieces.first().map(|it| it.encoding.filters.clone()).unwrap_or_default(),
            backing: Backing::Catalog(Arc::clone(catalog), Box::new(array.clone())),
        }))
    }

    /// The path that it was reached by.
    pub fn path(&self) -> &str {
        &self.0.path
    }

    /// The length of each axis: none for a scalar, and `None` for an empty dataspace.
    pub fn shape(&self) -> Option<&[u64]> {
        self.0.shape.as_deref()
    }

    /// How far each axis may grow. `None` is without limit.
    pub fn max_shape(&self) -> &[Option<u64>] {
        &self.0.max_shape
    }

    /// The type that reads give, or why there is none.
    pub fn dtype(&self) -> Result<&DataType> {
        self.locate(self.0.dtype.as_ref().map_err(Clone::clone))
    }

    /// What more its stored type says.
    pub fn nuance(&self) -> Nuance {
        match self.backing() {
            Backing::Hdf5(_, stored) => Nuance::of(&stored.header.datatype),
            _ => Nuance::None,
        }
    }

    /// What its elements read as where nothing was written.
    ///
    /// # Errors
    /// If its type or that value cannot be read.
    pub async fn fill(&self, job: Job<'_>) -> Result<Values> {
        let Backing::Hdf5(file, stored) = self.backing() else {
            let nothing =
                Vec::from_iter(self.shape().unwrap_or(&[0]).iter().map(|_| Span::new(0, 0)));
            let array = self.array(job, Some(&nothing)).await?;
            let stated = array.pieces.first().map(|piece| &piece.encoding);
            return stated.map_or_else(
                || array.netcdf_fill(),
                |it| it.present(it.fill.clone(), &array.dtype),
            );
        };
        let access = file.access(job).await?;
        self.locate(stored.encoding(&access.context().await?, self.path()).await.map(|it| it.fill))
    }

    /// The file and the path of each source, once, if it is virtual.
    ///
    /// # Errors
    /// If their list is damaged.
    pub async fn virtual_sources(&self, job: Job<'_>) -> Result<Vec<(String, String)>> {
        let Backing::Hdf5(file, stored) = self.backing() else { return Ok(Vec::new()) };
        let parse::DataLayout::Virtual(Some(id)) = stored.header.layout else {
            return Ok(Vec::new());
        };
        let access = file.access(job).await?;
        let reader = &access.context().await?.reader;
        let (mut names, mut seen) = (Vec::new(), std::collections::HashSet::new());
        for Mapping { file, dataset, .. } in self.locate(Mapping::read_all(reader, id).await)? {
            self.locate(reader.charge(file.len().saturating_add(dataset.len()) as u64))?;
            let name = (text(&file), text(&dataset));
            names.extend(seen.insert((file, dataset)).then_some(name));
        }
        Ok(names)
    }

    /// Bytes of one element in a decoded chunk, which differs from the type's size if it is converted.
    pub fn stored_element_size(&self) -> u64 {
        match self.backing() {
            Backing::Hdf5(_, stored) => stored.header.datatype.size.into(),
            Backing::Catalog(_, array) => array.dtype.size() as u64,
            Backing::Classic(file, number) => {
                file.variable(*number).map_or(1, |it| it.kind.size().into())
            }
        }
    }

    /// How its elements are stored.
    pub fn layout(&self) -> &StorageKind {
        &self.0.layout
    }

    /// What its chunks went through, in the order of writing.
    pub fn filters(&self) -> &[Filter] {
        &self.0.filters
    }

    /// The file that its chunks' offsets count in. An external link may have led to it.
    pub fn source(&self) -> &Arc<hdfref_model::Source> {
        match self.backing() {
            Backing::Hdf5(file, _) => &file.shared.source,
            Backing::Classic(file, _) => &file.source,
            Backing::Catalog(file, array) => {
                array.pieces.first().and_then(|it| it.source()).unwrap_or(&file.source)
            }
        }
    }

    /// The names of its dimensions, unless it is HDF5: for that, see [`crate::dimension_names`].
    pub fn classic_dimensions(&self) -> Option<Vec<String>> {
        match self.backing() {
            Backing::Hdf5(..) => None,
            Backing::Classic(file, number) => {
                Some(file.axes(file.variable(*number).ok()?).map(|axis| text(&axis.name)).collect())
            }
            Backing::Catalog(_, array) => Some(array.dimensions.to_vec()),
        }
    }

    pub(crate) fn backing(&self) -> &Backing {
        &self.0.backing
    }

    pub(crate) fn locate<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.in_file(&self.source().location).in_object(self.path()))
    }

    /// The array that the model reads, without attributes. An empty dataspace has the shape `[0]`.
    ///
    /// Given a `selection`, it knows only the chunks that this touches, and serves no other.
    pub fn array<'a>(
        &'a self,
        job: Job<'a>,
        selection: Option<&'a [Span]>,
    ) -> BoxFuture<'a, Result<Array>> {
        Box::pin(async move {
            let build = async {
                let shape = self.shape().unwrap_or(&[0]);
                selection.map_or(Ok(()), |selection| Span::check(selection, shape))?;
                let mut array = match self.backing() {
                    Backing::Classic(file, number) => {
                        file.array(file.variable(*number)?, selection)?
                    }
                    Backing::Catalog(file, array) => {
                        let whole =
                            Box::pin(file.complete(job, &file.budget(job), array, selection))
                                .await?;
                        Array { attributes: Default::default(), ..whole }
                    }
                    Backing::Hdf5(file, stored) => {
                        let access = file.access(job).await?;
                        let (context, nesting) =
                            (access.context().await?, Nesting::outermost(Holes::Fill));
                        let mut array =
                            stored.array(&context, self.path(), selection, &nesting).await?;
                        array.dimensions =
                            (0..shape.len()).map(|axis| format!("phony_dim_{axis}")).collect();
                        array
                    }
                };
                array.name = self.path().rsplit('/').next().unwrap_or_default().into();
                Ok(array)
            };
            self.locate(build.await)
        })
    }
}
