//! Stored elements that are not laid out as any type of the model is.

use std::any::Any;
use std::fmt::Debug;
use std::hash::{Hash, Hasher};
use std::sync::atomic::AtomicU64;

use hdfref_core::{BoxFuture, Result};
use hdfref_io::Job;

use crate::Values;

/// Turns such elements into plain ones. The reader of their format provides it.
pub trait Converter: Any + Debug + Send + Sync {
    /// Bytes in one stored element.
    fn stored_size(&self) -> usize;

    /// The plain values, of the same shape, of elements given as opaque bytes.
    ///
    /// `drawn` adds up what the calls of one read take from elsewhere in the file. They share one
    /// budget, since every chunk could point at the same large object.
    fn convert<'a>(
        &'a self,
        job: Job<'a>,
        stored: Values,
        drawn: &'a AtomicU64,
    ) -> BoxFuture<'a, Result<Values>>;

    /// Whether `other` converts all elements as this one does.
    fn same_as(&self, other: &dyn Any) -> bool;

    /// The location of the file that its elements point into, if they do.
    fn location(&self) -> Option<&str>;
}

impl PartialEq for dyn Converter {
    fn eq(&self, other: &Self) -> bool {
        self.same_as(other)
    }
}

impl Eq for dyn Converter {}

impl Hash for dyn Converter {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.stored_size(), self.location()).hash(state);
    }
}
