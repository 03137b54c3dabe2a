//! A dataset: what it holds, and reading it.

use hdfref_io::Job;
use hdfref_model::{Array, Span, grid, read_region, read_region_into};
use hdfref_read as read;

use super::Handle;
use super::values::{type_of, zeros};
use crate::environment::Environment;
use crate::{Attribute, DataType, Filter, Number, Result, Slice, Values};

/// How a dataset's elements are stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Layout {
    /// In its header.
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

/// An array in a file. Reads give the stored values: nothing is masked or scaled.
#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    handle: Handle<'a>,
    pub(super) stored: read::Dataset,
}

impl<'a> Dataset<'a> {
    pub(super) fn new(handle: Handle<'a>) -> Result<Self> {
        Ok(Self { stored: handle.object.dataset()?.clone(), handle })
    }

    /// The path that it was reached by. Bytes that are not UTF-8 show as `%XX`.
    pub fn path(&self) -> &str {
        self.stored.path()
    }

    /// The length of each axis: none for a scalar, and `None` for an empty dataspace.
    pub fn shape(&self) -> Option<&[u64]> {
        self.stored.shape()
    }

    /// How far each axis may grow. `None` is without limit.
    pub fn max_shape(&self) -> &[Option<u64>] {
        self.stored.max_shape()
    }

    /// The type of its elements, or why they cannot be read.
    pub fn datatype(&self) -> Result<DataType> {
        self.stored.dtype().cloned().map(DataType::new)
    }

    /// How its elements are stored.
    pub fn layout(&self) -> Layout {
        match self.stored.layout() {
            read::Layout::Compact => Layout::Compact,
            read::Layout::Contiguous => Layout::Contiguous,
            read::Layout::Chunked(..) => Layout::Chunked,
            read::Layout::External(_) => Layout::External,
            read::Layout::Virtual => Layout::Virtual,
            read::Layout::Records => Layout::Records,
        }
    }

    /// The shape of its chunks, if it is chunked.
    pub fn chunk_shape(&self) -> Option<&[u64]> {
        if let read::Layout::Chunked(shape, _) = self.stored.layout() { Some(shape) } else { None }
    }

    /// What its chunks went through, in the order of writing.
    pub fn filters(&self) -> Vec<Filter> {
        self.stored.filters().iter().cloned().map(Filter::from_codec).collect()
    }

    /// The name of each axis, where a NetCDF dimension, a dimension scale or a label gives one.
    pub fn dimensions(&self) -> Result<Vec<Option<String>>> {
        Ok(dimensions(&self.stored, &self.handle.stored_attributes()?))
    }

    /// All its attributes.
    pub fn attributes(&self) -> Result<Vec<Attribute>> {
        self.handle.attributes()
    }

    /// The value of the attribute `name`.
    pub fn attribute(&self, name: impl AsRef<[u8]>) -> Result<Values> {
        self.handle.attribute(name.as_ref())
    }

    /// The bytes that its elements take in its file. For a chunked dataset this reads the index.
    pub fn stored_size(&self) -> Result<u64> {
        self.environment().run(async |job| self.stored.stored_size(job).await)
    }

    /// The numbers that `slices` select, in C order. `&[]` selects all.
    ///
    /// It reads only the chunks that hold them, and the index nodes above those.
    pub fn read<T: Number>(&self, slices: &[Slice]) -> Result<Vec<T>> {
        self.environment().run(async |job| self.read_in(job, slices).await)
    }

    /// The same into `out`, which must be just long enough.
    ///
    /// ```
    /// # std::env::set_current_dir("../../testdata/samples")?;
    /// let lat = hdfref::File::open("days/day_1.nc")?.dataset("lat")?;
    /// let mut south = [0f64; 3];
    /// lat.read_into(&[(..3).into()], &mut south)?;
    /// assert_eq!(south, [-75.0, -65.0, -55.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn read_into<T: Number>(&self, slices: &[Slice], out: &mut [T]) -> Result<()> {
        self.environment().run(async |job| self.read_into_in(job, slices, out).await)
    }

    /// The same as an array.
    #[cfg(feature = "ndarray-0_17")]
    pub fn read_array<T: Number>(&self, slices: &[Slice]) -> Result<ndarray::ArrayD<T>> {
        let shape: Vec<usize> = self
            .selection(slices)?
            .iter()
            .map(|span| grid::to_usize(span.count))
            .collect::<Result<_>>()?;
        ndarray::ArrayD::from_shape_vec(shape, self.read(slices)?)
            .map_err(|error| crate::Error::invalid(error.to_string()))
    }

    /// The elements that `slices` select, of any type: strings, records and sequences too.
    pub fn read_values(&self, slices: &[Slice]) -> Result<Values> {
        self.environment().run(async |job| self.read_values_in(job, slices).await)
    }

    pub(super) async fn read_in<T: Number>(
        &self,
        job: Job<'_>,
        slices: &[Slice],
    ) -> Result<Vec<T>> {
        let count = grid::element_count(&Span::shape(&self.selection(slices)?));
        let mut values = self.located(count.and_then(zeros))?;
        self.read_into_in(job, slices, &mut values).await.map(|()| values)
    }

    async fn read_into_in<T: Number>(
        &self,
        job: Job<'_>,
        slices: &[Slice],
        out: &mut [T],
    ) -> Result<()> {
        let (array, selection) = self.array_in(job, slices).await?;
        let out = bytemuck::cast_slice_mut(out);
        self.located(read_region_into(job, &array, &selection, &type_of::<T>()?, out).await)
    }

    fn selection(&self, slices: &[Slice]) -> Result<Vec<Span>> {
        self.located(Slice::resolve(slices, self.shape().unwrap_or(&[0])))
    }
}

/// For hdfref's own front ends.
#[doc(hidden)]
impl<'a> Dataset<'a> {
    pub fn environment(&self) -> &Environment<'a> {
        &self.handle.environment
    }

    pub fn stored(&self) -> &read::Dataset {
        &self.stored
    }

    /// The model's array, with the chunks that `slices` touch, and their selection.
    pub async fn array_in(&self, job: Job<'_>, slices: &[Slice]) -> Result<(Array, Vec<Span>)> {
        let selection = self.selection(slices)?;
        let is_whole = slices.iter().all(|slice| *slice == Slice::ALL);
        Ok((self.stored.array(job, (!is_whole).then_some(&selection)).await?, selection))
    }

    pub async fn read_values_in(&self, job: Job<'_>, slices: &[Slice]) -> Result<Values> {
        let (array, selection) = self.array_in(job, slices).await?;
        self.located(read_region(job, &array, &selection).await).map(Values::new)
    }

    /// Names this dataset and its file in an error.
    pub fn located<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.in_file(&self.stored.source().location).in_object(self.path()))
    }
}

pub(super) fn dimensions(
    dataset: &read::Dataset,
    attributes: &[read::Attribute],
) -> Vec<Option<String>> {
    match dataset.classic_dimensions() {
        Some(names) => names.into_iter().map(Some).collect(),
        None => read::dimension_names(
            dataset.path().as_bytes(),
            dataset.shape().map_or(0, <[u64]>::len),
            attributes,
        ),
    }
}
