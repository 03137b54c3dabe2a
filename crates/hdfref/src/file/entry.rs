//! What a group lists and a walk finds.

use hdfref_core::{Error, Result};
use hdfref_read::{self as read, LinkKind};

use super::attribute::Attribute;
use super::dataset::Dataset;
use super::datatype::DataType;
use super::node::Met;
use super::object::Object;

/// A name in a group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link(pub(super) read::Link);

impl Link {
    /// Its name. Bytes that are not UTF-8 show as `%XX`.
    pub fn name(&self) -> String {
        read::text(&self.0.name)
    }

    /// Its name as it is stored.
    pub fn name_as_bytes(&self) -> &[u8] {
        &self.0.name
    }

    /// Whether it leads straight to an object, and not to a path or where only its writer knows.
    pub fn is_hard(&self) -> bool {
        self.0.kind == LinkKind::Hard
    }

    /// The path that a soft or external link names.
    pub fn target_path(&self) -> Option<String> {
        target_path(&self.0.kind)
    }

    /// The file that an external link names.
    pub fn target_file(&self) -> Option<String> {
        target_file(&self.0.kind)
    }
}

fn target_path(link: &LinkKind) -> Option<String> {
    match link {
        LinkKind::Soft(path) | LinkKind::External { path, .. } => Some(read::text(path)),
        LinkKind::Hard | LinkKind::User(_) => None,
    }
}

fn target_file(link: &LinkKind) -> Option<String> {
    if let LinkKind::External { file, .. } = link { Some(read::text(file)) } else { None }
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

impl EntryKind {
    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Group => "group",
            Self::Dataset => "dataset",
            Self::Datatype => "datatype",
            Self::Link => "link",
            Self::Unreadable => "unreadable",
        }
    }
}

/// One link that a walk met, or the object that it started from.
#[derive(Clone, Debug)]
pub struct Entry<'a> {
    path: Vec<u8>,
    link: LinkKind,
    object: Option<Object<'a>>,
    attributes: Vec<Attribute>,
    dimensions: Vec<Option<String>>,
    problem: Option<Error>,
}

impl<'a> Entry<'a> {
    pub(super) fn new(
        start: &Object<'a>,
        Met { path, link, node, attributes, problem }: Met,
    ) -> Self {
        let object = node.map(|node| start.with_node(node));
        let mut entry =
            Self { path, link, object, attributes: Vec::new(), dimensions: Vec::new(), problem };
        entry.dimensions =
            entry.dataset().map(|it| it.dimensions_by(&attributes)).unwrap_or_default();
        entry.attributes = attributes.into_iter().map(Attribute::new).collect();
        entry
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
        match &self.object {
            Some(object) if object.node.is_group() => EntryKind::Group,
            Some(object) if object.named_type().is_some() => EntryKind::Datatype,
            Some(_) => EntryKind::Dataset,
            None if self.link == LinkKind::Hard => EntryKind::Unreadable,
            None => EntryKind::Link,
        }
    }

    /// The object of a hard link, unless it cannot be read.
    pub fn object(&self) -> Option<&Object<'a>> {
        self.object.as_ref()
    }

    /// The dataset, if it is one.
    pub fn dataset(&self) -> Option<Dataset<'a>> {
        self.object().filter(|_| self.kind() == EntryKind::Dataset)?.to_dataset().ok()
    }

    /// The type of a dataset or a named type, or why it cannot be read.
    pub fn datatype(&self) -> Option<Result<DataType>> {
        self.object()?.named_type().or_else(|| Some(self.dataset()?.datatype()))
    }

    /// As [`Dataset::dimensions`], without reading anything more.
    pub fn dimensions(&self) -> &[Option<String>] {
        &self.dimensions
    }

    /// The path that a soft or external link names.
    pub fn target_path(&self) -> Option<String> {
        target_path(&self.link)
    }

    /// The file that an external link names.
    pub fn target_file(&self) -> Option<String> {
        target_file(&self.link)
    }

    /// The object's attributes.
    pub fn attributes(&self) -> &[Attribute] {
        &self.attributes
    }

    /// Why the object, its attributes or its members are missing.
    pub fn problem(&self) -> Option<&Error> {
        self.problem.as_ref()
    }
}
