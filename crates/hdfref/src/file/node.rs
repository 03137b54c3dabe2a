//! An object of a file or of a reference set.

use std::sync::Arc;

use hdfref_core::{Error, Result};
use hdfref_io::Job;
use hdfref_model as model;
use hdfref_read::{self as read, LinkKind, Wanted};

use super::set_tree::{SetArray, SetGroup};

#[derive(Clone, Debug)]
pub(super) enum Node {
    Stored(read::Object),
    SetGroup(SetGroup),
    SetArray(Arc<SetArray>),
}

/// One link that a walk met.
pub(super) struct Met {
    pub(super) path: Vec<u8>,
    pub(super) link: LinkKind,
    pub(super) node: Option<Node>,
    pub(super) attributes: Vec<read::Attribute>,
    pub(super) problem: Option<Error>,
}

impl Node {
    pub(super) fn path(&self) -> &[u8] {
        match self {
            Self::Stored(object) => object.path(),
            Self::SetGroup(group) => group.get().path.as_bytes(),
            Self::SetArray(array) => array.path.as_bytes(),
        }
    }

    /// The file or the set that holds it.
    pub(super) fn location(&self) -> &str {
        match self {
            Self::Stored(object) => object.location(),
            Self::SetGroup(group) => &group.tree.name,
            Self::SetArray(array) => &array.group.tree.name,
        }
    }

    /// What tells it from the other objects there.
    pub(super) fn address(&self) -> u64 {
        match self {
            Self::Stored(object) => object.address(),
            Self::SetGroup(group) => (group.number as u64) << 32,
            Self::SetArray(array) => ((array.group.number as u64) << 32) + array.number as u64 + 1,
        }
    }

    pub(super) fn is_group(&self) -> bool {
        match self {
            Self::Stored(object) => matches!(object.kind(), read::Kind::Group),
            other => matches!(other, Self::SetGroup(_)),
        }
    }

    /// Names this object and its file in an error.
    pub(super) fn locate<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.in_file(self.location()).in_object(&read::text(self.path())))
    }

    /// The object at `path`, from this group or from the root.
    pub(super) async fn get(&self, job: Job<'_>, path: &[u8]) -> Result<Self> {
        let group = match self {
            Self::Stored(object) => return object.get(job, path).await.map(Self::Stored),
            Self::SetGroup(group) => group,
            Self::SetArray(array) => &array.group,
        };
        let base = if path.starts_with(b"/") { &[] } else { self.path() };
        let path = read::text(&read::normal_path(&[base, b"/", path].concat()));
        // As for zarr, an array hides a group of its name.
        match (group.array_at(&path), group.at(&path)) {
            (Ok(array), _) => Ok(Self::SetArray(Arc::new(array))),
            (Err(_), Some(group)) => Ok(Self::SetGroup(group)),
            (Err(error), None) => Err(error.in_file(self.location()).in_object(&path)),
        }
    }

    pub(super) async fn links(&self, job: Job<'_>) -> Result<Vec<read::Link>> {
        if let Self::Stored(object) = self {
            return object.links(job).await;
        }
        let link = |member: Self| {
            let name = member.path().rsplit(|byte| *byte == b'/').next().unwrap_or_default();
            read::Link { name: name.into(), kind: LinkKind::Hard }
        };
        Ok(self.set_members().into_iter().map(link).collect())
    }

    fn set_members(&self) -> Vec<Self> {
        let Self::SetGroup(group) = self else { return Vec::new() };
        let arrays = group.arrays().map(|array| Self::SetArray(Arc::new(array)));
        arrays.chain(group.groups().map(Self::SetGroup)).collect()
    }

    pub(super) async fn attributes(
        &self,
        job: Job<'_>,
        wanted: Wanted<'_>,
    ) -> Result<Vec<read::Attribute>> {
        match self {
            Self::Stored(object) => object.some_attributes(job, wanted).await,
            _ => Ok(self.set_attributes(wanted)),
        }
    }

    fn set_attributes(&self, wanted: Wanted<'_>) -> Vec<read::Attribute> {
        let all: &[model::Attribute] = match self {
            Self::Stored(_) => &[],
            Self::SetGroup(group) => &group.get().attributes,
            Self::SetArray(array) => &array.get().attributes,
        };
        let wanted = all.iter().filter(|it| wanted.has(it.name.as_bytes()));
        wanted.map(|it| read::Attribute::plain(it.name.clone().into(), it.values.clone())).collect()
    }

    /// This object and every link below it, each group before its members.
    pub(super) async fn walk(&self, job: Job<'_>) -> Result<Vec<Met>> {
        let Self::Stored(object) = self else { return Ok(self.walk_set()) };
        let met = |read::Entry { path, link, object, attributes, problem }| Met {
            path,
            link,
            node: object.map(Self::Stored),
            attributes,
            problem,
        };
        Ok(object.walk(job, true).await?.into_iter().map(met).collect())
    }

    fn walk_set(&self) -> Vec<Met> {
        let (mut all, mut pending) = (Vec::new(), vec![self.clone()]);
        while let Some(node) = pending.pop() {
            pending.extend(node.set_members().into_iter().rev());
            let (path, attributes) = (node.path().into(), node.set_attributes(Wanted::All));
            all.push(Met {
                path,
                link: LinkKind::Hard,
                node: Some(node),
                attributes,
                problem: None,
            });
        }
        all
    }

    /// It alone, as a walk would start.
    pub(super) async fn met(&self, job: Job<'_>) -> Result<Met> {
        let (path, attributes) = (self.path().into(), self.attributes(job, Wanted::All).await?);
        Ok(Met { path, link: LinkKind::Hard, node: Some(self.clone()), attributes, problem: None })
    }
}
