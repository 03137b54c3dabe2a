//! Stored elements that are not laid out as any [`DataType`] is.
//!
//! [`Conversion::plan`] gives the plain type of any HDF5 type, and the steps that lead to it.

mod convert;
mod home;
mod numbers;
mod plan;

use std::sync::Arc;

use hdfref_io::Job;
use hdfref_parse::Result;
use hdfref_parse::internal::Locate;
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
    pub async fn convert(&self, job: Job<'_>, stored: Values) -> Result<Values> {
        let Some(home) = &self.home else {
            return convert::in_place(&self.conversion, &self.dtype, stored.shape, &stored.bytes);
        };
        let converted = async {
            let supply = home.source.open(job).await?;
            let reader = home.reader(&*supply, job.limits).await?;
            home.convert(&reader, &self.conversion, &self.dtype, stored.shape, &stored.bytes).await
        };
        Box::pin(converted).await.in_file(&home.source.location)
    }
}
