//! The ways to read a dataset.

use hdfref_core::{Error, Result};
use hdfref_io::Job;
use hdfref_model::{self as model, Span, grid, read_region_into};
use serde::de::DeserializeOwned;

use super::dataset::Dataset;
use super::element::{Element, Number, plain_type, zeros};
use super::selection::{Selection, Taken};
use super::values::Values;

/// A read takes only the chunks that hold its [`Selection`], and the index nodes above those. Unless
/// its name says otherwise, it gives the stored values: nothing is masked or scaled.
impl Dataset<'_> {
    /// The elements of `selection`, in C order.
    ///
    /// ```
    /// # std::env::set_current_dir("../../testdata/samples")?;
    /// let lat = hdfref::File::open("days/day_1.nc")?.dataset("lat")?;
    /// assert_eq!(lat.read::<f32>(..3)?, [-75.0, -65.0, -55.0]);
    /// assert_eq!(lat.read::<i8>(([15, 0],))?, [75, -75]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If it lies outside the shape, cannot be read, or has a value that `T` cannot hold exactly.
    pub fn read<T: Element>(&self, selection: impl Into<Selection>) -> Result<Vec<T>> {
        let axes = self.resolve(&selection.into())?;
        self.run(async |job| self.read_in(job, &axes).await)
    }

    /// The one element that a scalar has, or that `selection` picks.
    ///
    /// # Errors
    /// As [`read`](Self::read), and if there are more elements or none.
    pub fn read_scalar<T: Element>(&self, selection: impl Into<Selection>) -> Result<T> {
        let selection = selection.into();
        let shape = Vec::from_iter(self.resolve(&selection)?.iter().map(Taken::count));
        if shape.iter().any(|length| *length != 1) {
            return self.located(Err(Error::invalid(format!("{shape:?} values are not one"))));
        }
        self.located(self.read_values(selection)?.to_scalar())
    }

    /// Numbers as the nearest that `T` has. See [`Values::to_vec_lossy`].
    ///
    /// # Errors
    /// If the selection lies outside the shape, cannot be read, or holds no numbers.
    pub fn read_lossy<T: Number>(&self, selection: impl Into<Selection>) -> Result<Vec<T>> {
        self.located(self.read_values(selection)?.to_vec_lossy())
    }

    /// As [`read`](Self::read), into `out`.
    ///
    /// ```
    /// # std::env::set_current_dir("../../testdata/samples")?;
    /// let lat = hdfref::File::open("days/day_1.nc")?.dataset("lat")?;
    /// let mut south = [0f64; 3];
    /// lat.read_into(..3, &mut south)?;
    /// assert_eq!(south, [-75.0, -65.0, -55.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// As [`read`](Self::read), and unless `out` is just long enough.
    pub fn read_into<T: Number>(
        &self,
        selection: impl Into<Selection>,
        out: &mut [T],
    ) -> Result<()> {
        let axes = self.resolve(&selection.into())?;
        self.run(async |job| {
            self.read_into_in(job, &axes, &plain_type::<T>()?, T::bytes_of(out)).await
        })
    }

    /// As [`read`](Self::read), as an array with as many axes as the dataset.
    ///
    /// # Errors
    /// As [`read`](Self::read).
    #[cfg(feature = "ndarray-0_17")]
    pub fn read_array<T: Element>(
        &self,
        selection: impl Into<Selection>,
    ) -> Result<ndarray::ArrayD<T>> {
        let axes = self.resolve(&selection.into())?;
        let shape: Vec<_> =
            axes.iter().map(|it| grid::to_usize(it.count())).collect::<Result<_>>()?;
        let values = self.run(async |job| self.read_in(job, &axes).await)?;
        let array = ndarray::ArrayD::from_shape_vec(shape, values);
        self.located(array.map_err(|error| Error::invalid(error.to_string())))
    }

    /// The elements of `selection`, of any type: strings, records and sequences too.
    ///
    /// # Errors
    /// If it lies outside the shape, or cannot be read.
    pub fn read_values(&self, selection: impl Into<Selection>) -> Result<Values> {
        let axes = self.resolve(&selection.into())?;
        self.run(async |job| self.read_values_in(job, &axes).await)
    }

    /// Records as a struct of your own. See [`Values::deserialize`].
    ///
    /// # Errors
    /// As [`read_values`](Self::read_values), and if an element does not fit `T`.
    pub fn read_records<T: DeserializeOwned>(
        &self,
        selection: impl Into<Selection>,
    ) -> Result<Vec<T>> {
        self.located(self.read_values(selection)?.deserialize())
    }

    /// Masked and scaled values, as xarray gives them. See [`Values::decoded`].
    ///
    /// # Errors
    /// As [`read`](Self::read). `f64` holds all that is masked or scaled.
    pub fn read_decoded<T: Element>(&self, selection: impl Into<Selection>) -> Result<Vec<T>> {
        let attributes = self.attributes_without_references()?;
        self.located(self.read_values(selection)?.decoded(&attributes).and_then(Values::into_vec))
    }

    /// Times as dates. See [`Values::dates`].
    ///
    /// # Errors
    /// As [`read_values`](Self::read_values), and if they are not times.
    pub fn read_dates(&self, selection: impl Into<Selection>) -> Result<Vec<Option<String>>> {
        let attributes = self.attributes_without_references()?;
        self.located(self.read_values(selection)?.dates(&attributes))
    }

    pub(crate) async fn read_in<T: Element>(&self, job: Job<'_>, axes: &[Taken]) -> Result<Vec<T>> {
        let Some(dtype) = T::plain_type() else {
            return self.located(self.read_values_in(job, axes).await?.into_vec());
        };
        let count = grid::element_count(&Vec::from_iter(axes.iter().map(Taken::count)));
        let mut values = self.located(count.and_then(zeros))?;
        self.read_into_in(job, axes, &dtype, T::bytes_of(&mut values)).await.map(|()| values)
    }

    async fn read_into_in(
        &self,
        job: Job<'_>,
        axes: &[Taken],
        dtype: &model::DataType,
        out: &mut [u8],
    ) -> Result<()> {
        let is_direct = |spans: &Vec<Span>| self.touched(spans).is_none();
        if let Some(spans) = Taken::spans(axes).filter(is_direct) {
            let array = self.array(job, &spans).await?;
            return self
                .located(read_region_into(self.checking(job), &array, &spans, dtype, out).await);
        }
        let bytes = self.located(self.read_values_in(job, axes).await?.plain.cast(dtype))?.bytes;
        if bytes.len() != out.len() {
            let (needed, given) = (bytes.len(), out.len());
            let cause =
                format!("the selection is {needed} bytes of {dtype}, and the buffer has {given}");
            return self.located(Err(Error::invalid(cause)));
        }
        out.copy_from_slice(&bytes);
        Ok(())
    }

    pub(crate) async fn read_values_in(&self, job: Job<'_>, axes: &[Taken]) -> Result<Values> {
        let plain = match Taken::spans(axes) {
            Some(spans) => self.read_box(job, &spans).await,
            None => Box::pin(self.read_lists(job, axes)).await,
        };
        self.located(plain).map(|plain| self.typed(plain))
    }
}
