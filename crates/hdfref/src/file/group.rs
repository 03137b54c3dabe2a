//! An open file, and the groups in it.

use std::collections::HashSet;
use std::ops::Deref;
use std::sync::Arc;

use hdfref_core::{Error, Result, join_all};
use hdfref_io::Job;
use hdfref_model as model;
use hdfref_read::{self as read, LinkKind};

use super::dataset::Dataset;
use super::entry::{Entry, Link};
use super::node::{Met, Node};
use super::object::Object;
use super::set_tree::{SetGroup, SetTree};
use crate::client::Client;

/// An open HDF5, NetCDF-4 or NetCDF-3 file, or a reference set.
///
/// The lifetime is that of borrowed bytes, and `'static` for anything else. Groups and datasets do
/// not borrow the file: they keep it open themselves.
#[derive(Clone, Debug)]
pub struct File<'a> {
    root: Group<'a>,
}

impl<'a> File<'a> {
    /// Opens the file of data at `location`.
    pub(crate) async fn of_data(client: &Client<'a>, job: Job<'_>, location: &str) -> Result<Self> {
        let options = read::OpenOptions { allow_outside: client.environment.allow_outside };
        let node = Node::Stored(read::OpenFile::open(job, location, options).await?.root());
        Ok(Self { root: Group(Object { client: client.clone(), node }) })
    }

    pub(crate) fn of_set(client: &Client<'a>, tree: SetTree) -> Result<Self> {
        let node = Node::SetGroup(SetGroup::root(tree)?);
        Ok(Self { root: Group(Object { client: client.clone(), node }) })
    }

    /// Its absolute path, its URL without any secret, or the name that it was given.
    pub fn location(&self) -> &str {
        self.root.node.location()
    }

    /// Whether it is a reference set, whose chunks lie in other files.
    pub fn is_set(&self) -> bool {
        self.root.in_set().is_some()
    }

    /// The root group.
    pub fn root(&self) -> &Group<'a> {
        &self.root
    }

    /// The group at `path`.
    ///
    /// # Errors
    /// As [`Group::group`].
    pub fn group(&self, path: impl AsRef<[u8]>) -> Result<Group<'a>> {
        self.root.group(path)
    }

    /// The dataset at `path`.
    ///
    /// # Errors
    /// As [`Group::dataset`].
    pub fn dataset(&self, path: impl AsRef<[u8]>) -> Result<Dataset<'a>> {
        self.root.dataset(path)
    }

    /// The root and every link in the file.
    ///
    /// # Errors
    /// As [`Object::walk`].
    pub fn walk(&self) -> Result<Vec<Entry<'a>>> {
        self.root.walk()
    }
}

/// A group of an open file. Its path, attributes and identity are those of its [`Object`].
#[derive(Clone, Debug)]
pub struct Group<'a>(Object<'a>);

impl<'a> Deref for Group<'a> {
    type Target = Object<'a>;

    fn deref(&self) -> &Object<'a> {
        &self.0
    }
}

impl<'a> Group<'a> {
    /// As [`Object::through`].
    pub fn through<'c>(&self, client: &Client<'c>) -> Group<'c> {
        Group(self.0.through(client))
    }

    /// Its links: in the order of creation where the file tracks it, else sorted.
    ///
    /// # Errors
    /// If they cannot be read.
    pub fn links(&self) -> Result<Vec<Link>> {
        self.run(async |job| self.links_in(job).await)
    }

    /// Their names.
    ///
    /// # Errors
    /// If they cannot be read.
    pub fn names(&self) -> Result<Vec<String>> {
        Ok(self.links()?.iter().map(Link::name).collect())
    }

    /// The same as they are stored, which need not be UTF-8.
    ///
    /// # Errors
    /// If they cannot be read.
    pub fn names_as_bytes(&self) -> Result<Vec<Vec<u8>>> {
        Ok(self.links()?.into_iter().map(|link| link.0.name).collect())
    }

    /// The object at `path`, from here or from the root. Soft and external links are followed.
    ///
    /// A reference reads as its target's path, so this follows references too.
    ///
    /// # Errors
    /// If there is none, or it cannot be read.
    pub fn get(&self, path: impl AsRef<[u8]>) -> Result<Object<'a>> {
        self.run(async |job| self.get_in(job, path.as_ref()).await)
    }

    /// The group at `path`.
    ///
    /// # Errors
    /// As [`get`](Self::get), and if it is no group.
    pub fn group(&self, path: impl AsRef<[u8]>) -> Result<Self> {
        self.get(path)?.to_group()
    }

    /// The dataset at `path`.
    ///
    /// # Errors
    /// As [`get`](Self::get), and if it is no dataset.
    pub fn dataset(&self, path: impl AsRef<[u8]>) -> Result<Dataset<'a>> {
        self.get(path)?.to_dataset()
    }

    pub(crate) async fn links_in(&self, job: Job<'_>) -> Result<Vec<Link>> {
        Ok(self.node.links(job).await?.into_iter().map(Link).collect())
    }

    pub(crate) async fn get_in(&self, job: Job<'_>, path: &[u8]) -> Result<Object<'a>> {
        self.node.get(job, path).await.map(|node| self.with_node(node))
    }

    /// Its own arrays, if it is of a set.
    pub(crate) fn arrays_of_set(&self) -> Vec<Dataset<'a>> {
        let Node::SetGroup(group) = &self.node else { return Vec::new() };
        let objects = group.arrays().map(|array| self.with_node(Node::SetArray(Arc::new(array))));
        objects.filter_map(|object| object.to_dataset().ok()).collect()
    }

    /// The set that it is of, and itself in that.
    pub(crate) fn in_set(&self) -> Option<(&Arc<model::DataTree>, &model::Group)> {
        if let Node::SetGroup(it) = &self.node { Some((&it.tree.dataset, it.get())) } else { None }
    }
}

impl<'a> Object<'a> {
    /// The group that it is.
    ///
    /// # Errors
    /// If it is something else.
    pub fn to_group(&self) -> Result<Group<'a>> {
        let group = self.node.is_group().then(|| Group(self.clone()));
        self.located(group.ok_or_else(|| Error::invalid("it is not a group")))
    }

    /// The root group of the file that holds it, which an external link may have led to.
    ///
    /// # Errors
    /// If that cannot be read.
    pub fn root(&self) -> Result<Group<'a>> {
        self.run(async |job| self.node.get(job, b"/").await).map(|node| Group(self.with_node(node)))
    }

    /// Whether it is a group.
    pub fn is_group(&self) -> bool {
        self.node.is_group()
    }

    /// This object and every link below it, each group before its members.
    ///
    /// Only hard links are followed, and a group with several names is entered under one. An object
    /// that cannot be read has an [`Entry::problem`], and hides no other.
    ///
    /// # Errors
    /// If the file cannot be reached, or is past a limit.
    pub fn walk(&self) -> Result<Vec<Entry<'a>>> {
        self.run(async |job| self.walk_in(job).await)
    }

    /// The same down to `depth` levels below it. The groups there are not entered.
    ///
    /// # Errors
    /// As [`walk`](Self::walk).
    pub fn walk_to_depth(&self, depth: u64) -> Result<Vec<Entry<'a>>> {
        let mut met = self.run(async |job| self.descend(job, depth).await)?;
        met.sort_by(|one, other| one.0.cmp(&other.0));
        Ok(met.into_iter().map(|(_, met)| Entry::new(self, met)).collect())
    }

    pub(crate) async fn walk_in(&self, job: Job<'_>) -> Result<Vec<Entry<'a>>> {
        Ok(self.node.walk(job).await?.into_iter().map(|met| Entry::new(self, met)).collect())
    }

    /// What lies down to `depth`, a level at a time. Each has the numbers of the links that led to it.
    async fn descend(&self, job: Job<'_>, depth: u64) -> Result<Vec<(Vec<usize>, Met)>> {
        let mut all = vec![(Vec::new(), self.node.met(job).await?)];
        let (mut entered, mut level) = (HashSet::new(), 0..1);
        for _ in 0..depth.min(job.limits.max_depth) {
            for at in level.clone() {
                let is_new = |node: &Node| node.is_group() && entered.insert(node.address());
                let Some(group) = all[at].1.node.clone().filter(is_new) else { continue };
                let links = group.links(job).await.unwrap_or_else(|error| {
                    all[at].1.problem = Some(error);
                    Vec::new()
                });
                let members = join_all(links.into_iter().map(|link| meet(job, &group, link))).await;
                let route = all[at].0.clone();
                all.extend(
                    members
                        .into_iter()
                        .enumerate()
                        .map(|(it, met)| ([&route[..], &[it]].concat(), met)),
                );
                job.check_cancelled()?;
            }
            level = level.end..all.len();
        }
        Ok(all)
    }
}

async fn meet(job: Job<'_>, group: &Node, read::Link { name, kind: link }: read::Link) -> Met {
    let path = read::normal_path(&[group.path(), b"/", &name].concat());
    let bare = Met { path, link, node: None, attributes: Vec::new(), problem: None };
    if bare.link != LinkKind::Hard {
        return bare;
    }
    let met = async { group.get(job, &name).await?.met(job).await };
    met.await.unwrap_or_else(|error| Met { problem: Some(error), ..bare })
}
