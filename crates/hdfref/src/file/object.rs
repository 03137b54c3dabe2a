//! What groups, datasets and named types have in common.

use std::sync::Arc;

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_io::Job;
use hdfref_read::{self as read, Wanted};

use super::attribute::Attribute;
use super::datatype::DataType;
use super::node::Node;
use super::values::Values;
use crate::client::Client;

/// A group, a dataset or a named type. [`Group`](crate::Group) and [`Dataset`](crate::Dataset)
/// dereference to it.
#[derive(Clone, Debug)]
pub struct Object<'a> {
    pub(crate) client: Client<'a>,
    pub(super) node: Node,
}

/// What is the same for an object by whichever of its names it was reached.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId {
    address: u64,
    location: Arc<str>,
}

impl ObjectId {
    /// The file or the set that holds it. An external link may have led there.
    pub fn location(&self) -> &str {
        &self.location
    }

    /// The first byte of its header in an HDF5 file. Elsewhere it is only a number of its own.
    pub fn address(&self) -> u64 {
        self.address
    }
}

impl<'a> Object<'a> {
    /// The path that it was reached by. Bytes that are not UTF-8 show as `%XX`.
    pub fn path(&self) -> String {
        read::text(self.node.path())
    }

    /// That path with the names as they are stored.
    pub fn path_as_bytes(&self) -> &[u8] {
        self.node.path()
    }

    /// Its identity.
    pub fn id(&self) -> ObjectId {
        ObjectId { address: self.node.address(), location: self.node.location().into() }
    }

    /// What it reads through.
    pub fn client(&self) -> &Client<'a> {
        &self.client
    }

    /// The same object, read through `client`, which should come from [its own](Self::client).
    pub fn through<'c>(&self, client: &Client<'c>) -> Object<'c> {
        Object { client: client.clone(), node: self.node.clone() }
    }

    /// The type that it names, if it is a named type, or why that cannot be read.
    pub fn named_type(&self) -> Option<Result<DataType>> {
        let Node::Stored(object) = &self.node else { return None };
        let read::Kind::Datatype(dtype) = object.kind() else { return None };
        Some(dtype.clone().map(DataType::new))
    }

    /// All its attributes, in the order of creation where the file tracks that, else sorted.
    ///
    /// # Errors
    /// If they cannot be listed. One whose value cannot be read says so itself.
    pub fn attributes(&self) -> Result<Vec<Attribute>> {
        self.run(async |job| self.attributes_in(job, Wanted::All).await)
    }

    /// The same, but that those which hold references have an error for a value. Naming the targets
    /// of references takes one walk of the whole file.
    ///
    /// # Errors
    /// If they cannot be listed.
    pub fn attributes_without_references(&self) -> Result<Vec<Attribute>> {
        self.run(async |job| self.attributes_in(job, Wanted::WithoutReferences).await)
    }

    /// The value of the attribute `name`.
    ///
    /// # Errors
    /// If there is none, or it cannot be read.
    pub fn attribute(&self, name: impl AsRef<[u8]>) -> Result<Values> {
        let name = name.as_ref();
        let found = self.run(async |job| self.attributes_in(job, Wanted::Named(name)).await)?.pop();
        let absent = || {
            Error::new(ErrorKind::NotFound, format!("there is no attribute {}", read::text(name)))
        };
        self.node.locate(found.ok_or_else(absent).and_then(|found| found.values().cloned()))
    }

    pub(crate) async fn attributes_in(
        &self,
        job: Job<'_>,
        wanted: Wanted<'_>,
    ) -> Result<Vec<Attribute>> {
        Ok(self.node.attributes(job, wanted).await?.into_iter().map(Attribute::new).collect())
    }

    pub(crate) fn run<T>(&self, operation: impl AsyncFnOnce(Job<'_>) -> Result<T>) -> Result<T> {
        self.client.environment.run(operation)
    }

    /// Names this object and its file in an error.
    pub(crate) fn located<T>(&self, result: Result<T>) -> Result<T> {
        self.node.locate(result)
    }

    pub(super) fn with_node(&self, node: Node) -> Self {
        Self { client: self.client.clone(), node }
    }
}
