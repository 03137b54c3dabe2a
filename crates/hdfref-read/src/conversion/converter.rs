//! A conversion as the model calls it.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hdfref_core::{BoxFuture, Locate, Result};
use hdfref_io::Job;
use hdfref_model::{Converter, DataType, Source, Values};

use super::file::Hdf5Source;
use super::pass::in_place;
use super::steps::Conversion;
use super::stored::StoredConversion;

/// How to turn the stored elements of one HDF5 type into plain ones.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hdf5Converter {
    conversion: Conversion,
    dtype: DataType,
    /// Only where elements point into their file, so that other encodings are equal across files.
    file: Option<Arc<Hdf5Source>>,
}

impl Hdf5Converter {
    /// The elements of `file` that `conversion` turns into `dtype`.
    pub(crate) fn new(conversion: Conversion, dtype: DataType, file: &Arc<Hdf5Source>) -> Self {
        let file = conversion.points_into_file().then(|| Arc::clone(file));
        Self { conversion, dtype, file }
    }

    /// The steps and the file that a snapshot keeps of it. Its type is that of its encoding.
    pub fn to_stored(&self) -> (StoredConversion, Option<&Arc<Source>>) {
        ((&self.conversion).into(), self.file.as_ref().map(|file| &file.source))
    }

    /// The converter that a snapshot kept.
    pub fn from_stored(
        steps: StoredConversion,
        dtype: DataType,
        file: Option<Arc<Source>>,
    ) -> Self {
        Self { conversion: steps.into(), dtype, file: file.map(Hdf5Source::unread).map(Arc::new) }
    }

    async fn convert_with(
        &self,
        job: Job<'_>,
        file: &Hdf5Source,
        stored: Values,
        drawn: &AtomicU64,
    ) -> Result<Values> {
        let supply = file.source.open(job).await?;
        let reader = file.reader(&*supply, job.limits).await?;
        reader.charge(drawn.load(Ordering::Relaxed))?;
        let values = file
            .convert(&reader, &self.conversion, &self.dtype, stored.shape, &stored.bytes)
            .await?;
        drawn.fetch_add(values.heap.len() as u64, Ordering::Relaxed);
        Ok(values)
    }
}

impl Converter for Hdf5Converter {
    fn stored_size(&self) -> usize {
        self.conversion.stored_size
    }

    fn convert<'a>(
        &'a self,
        job: Job<'a>,
        stored: Values,
        drawn: &'a AtomicU64,
    ) -> BoxFuture<'a, Result<Values>> {
        Box::pin(async move {
            match &self.file {
                Some(file) => {
                    self.convert_with(job, file, stored, drawn).await.in_file(&file.source.location)
                }
                None => in_place(&self.conversion, &self.dtype, stored.shape, &stored.bytes),
            }
        })
    }

    fn same_as(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }

    fn location(&self) -> Option<&str> {
        self.file.as_ref().map(|file| file.source.location.as_str())
    }
}
