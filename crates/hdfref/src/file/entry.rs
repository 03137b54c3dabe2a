//! What a walk finds: links, objects and attributes.

use std::sync::Arc;

use hdfref_read::{self as read, Kind, LinkKind};

use super::{Dataset, Handle};
use crate::environment::Environment;
use crate::{DataType, Error, Result, Values};

/// A named value on a group, a dataset or a named type.
#[derive(Clone, Debug)]
pub struct Attribute {
    name: Vec<u8>,
    values: Result<Values>,
}

impl Attribute {
    pub(super) fn new(attribute: read::Attribute) -> Self {
        Self { name: attribute.name, values: attribute.values.map(Values::new) }
    }

    /// Its name. Bytes that are not UTF-8 show as `%XX`.
    pub fn name(&self) -> String {
        read::text(&self.name)
    }

    /// Its name as it is stored.
    pub fn name_as_bytes(&self) -> &[u8] {
        &self.name
    }

    /// Its value, or why that cannot be read. An empty dataspace has the shape `[0]`.
    pub fn values(&self) -> Result<&Values> {
        self.values.as_ref().map_err(Clone::clone)
    }
}

/// What an [`Entry`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EntryKind {
    /// A group.
    Group,
    /// A dataset.
    Dataset,
    /// A named type.
    Datatype,
    /// A soft, external or user-defined link.
    Link,
    /// An object whose header cannot be read.
    Unreadable,
}

/// One link that a walk met, or the group that it started from.
#[derive(Clone, Debug)]
pub struct Entry<'a> {
    path: Vec<u8>,
    link: LinkKind,
    handle: Option<Handle<'a>>,
    attributes: Vec<Attribute>,
    dimensions: Vec<Option<String>>,
    problem: Option<Error>,
}

impl<'a> Entry<'a> {
    pub(super) fn new(environment: &Arc<Environment<'a>>, entry: read::Entry) -> Self {
        let read::Entry { path, link, object, attributes, problem } = entry;
        let dimensions = match object.as_ref().map(read::Object::kind) {
            Some(Kind::Dataset(dataset)) => super::dataset::dimensions(dataset, &attributes),
            _ => Vec::new(),
        };
        let handle = object.map(|object| Handle { environment: Arc::clone(environment), object });
        Self {
            path,
            link,
            handle,
            attributes: attributes.into_iter().map(Attribute::new).collect(),
            dimensions,
            problem,
        }
    }

    /// Its path, such as `/a/b`. Bytes that are not UTF-8 show as `%XX`.
    pub fn path(&self) -> String {
        read::text(&self.path)
    }

    /// Its path with the names as they are stored.
    pub fn path_as_bytes(&self) -> &[u8] {
        &self.path
    }

    /// What it is.
    pub fn kind(&self) -> EntryKind {
        match self.object_kind() {
            Some(Kind::Group) => EntryKind::Group,
            Some(Kind::Dataset(_)) => EntryKind::Dataset,
            Some(Kind::Datatype(_)) => EntryKind::Datatype,
            None if self.link == LinkKind::Hard => EntryKind::Unreadable,
            None => EntryKind::Link,
        }
    }

    /// The dataset, if it is one.
    pub fn dataset(&self) -> Option<Dataset<'a>> {
        Dataset::new(self.handle.clone().filter(|_| self.kind() == EntryKind::Dataset)?).ok()
    }

    /// The type of a dataset or a named type, or why it cannot be read.
    pub fn datatype(&self) -> Option<Result<DataType>> {
        match self.object_kind()? {
            Kind::Group => None,
            Kind::Dataset(dataset) => Some(dataset.dtype().cloned().map(DataType::new)),
            Kind::Datatype(dtype) => Some(dtype.clone().map(DataType::new)),
        }
    }

    /// As [`Dataset::dimensions`], without reading anything more.
    pub fn dimensions(&self) -> &[Option<String>] {
        &self.dimensions
    }

    /// The path that a soft or external link names.
    pub fn target_path(&self) -> Option<String> {
        match &self.link {
            LinkKind::Soft(path) | LinkKind::External { path, .. } => Some(read::text(path)),
            LinkKind::Hard | LinkKind::User(_) => None,
        }
    }

    /// The file that an external link names.
    pub fn target_file(&self) -> Option<String> {
        if let LinkKind::External { file, .. } = &self.link { Some(read::text(file)) } else { None }
    }

    /// The object's attributes.
    pub fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    /// Why the object, its attributes or its members are missing.
    pub fn problem(&self) -> Option<&Error> {
        self.problem.as_ref()
    }

    fn object_kind(&self) -> Option<&Kind> {
        self.handle.as_ref().map(|handle| handle.object.kind())
    }
}
