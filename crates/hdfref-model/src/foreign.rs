//! Stored elements that are not laid out as any [`DataType`](crate::DataType) is.

use hdfref_io::Job;
use hdfref_parse::Result;
use serde::{Deserialize, Serialize};

use crate::Values;

/// How to turn such elements into plain ones.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Foreign {}

impl Foreign {
    /// Bytes in one stored element.
    pub fn stored_size(&self) -> usize {
        match *self {}
    }

    /// The plain values, of the same shape, of elements given as opaque bytes.
    pub async fn convert(&self, _job: Job<'_>, _stored: Values) -> Result<Values> {
        match *self {}
    }
}
