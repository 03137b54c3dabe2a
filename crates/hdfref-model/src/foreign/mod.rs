//! Stored elements that are not laid out as any [`DataType`] is.
//!
//! [`Conversion::plan`] gives the plain type of any HDF5 type, and the steps that lead to it.

mod convert;
mod home;
mod numbers;
mod plan;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use hdfref_core::{Locate, Result};
use hdfref_io::Job;
use serde::{Deserialize, Serialize};

pub use home::{Home, codec_filters};
pub use plan::Conversion;

use crate::{DataType, Values};

/// How to turn such elements into plain ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Foreign {
    conversion: Conversion,
    dtype: DataType,
    /// Only where elements point into their file, so that other encodings are equal across files.
    home: Option<Arc<Home>>,
}

impl Foreign {
    /// The elements of the file `home` that `conversion` turns into `dtype`.
    pub fn new(conversion: Conversion, dtype: DataType, home: &Arc<Home>) -> Self {
        let home = conversion.points_into_file().then(|| Arc::clone(home));
        Self { conversion, dtype, home }
    }

    /// Bytes in one stored element.
    pub fn stored_size(&self) -> usize {
        self.conversion.stored_size
    }

    /// The plain values, of the same shape, of elements given as opaque bytes.
    ///
    /// `drawn` adds up what the calls of one read take from the file's heap. They share one budget,
    /// since every chunk could point at the same large object.
    pub async fn convert(&self, job: Job<'_>, stored: Values, drawn: &AtomicU64) -> Result<Values> {
        let Some(home) = &self.home else {
            return convert::in_place(&self.conversion, &self.dtype, stored.shape, &stored.bytes);
        };
        let converted = async {
            let supply = home.source.open(job).await?;
            let reader = home.reader(&*supply, job.limits).await?;
            reader.charge(drawn.load(Ordering::Relaxed))?;
            let values = home
                .convert(&reader, &self.conversion, &self.dtype, stored.shape, &stored.bytes)
                .await?;
            drawn.fetch_add(values.heap.len() as u64, Ordering::Relaxed);
            Ok(values)
        };
        Box::pin(converted).await.in_file(&home.source.location)
    }
}
