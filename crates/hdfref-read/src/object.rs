//! Groups, datasets and named types, and the walk over all of them.

use std::sync::Arc;

use hdfref_core::{BoxFuture, Error, Locate, Result};
use hdfref_io::Job;
use hdfref_model::DataType;
use hdfref_parse::ObjectKind;
use hdfref_parse::internal::{self as parse, Address, Datatype, MessageKind, ObjectHeader, Target};

use crate::attribute::{self, Attribute, Wanted};
use crate::catalog::Catalog;
use crate::conversion::Conversion;
use crate::dataset::Dataset;
use crate::file::{Classic, Context, OpenFile, is_local};
use crate::path::is_within;
use crate::resolve::{Node, no_such_object, resolve};
use crate::{WINDOW, classic, text};

/// A group, dataset or named type.
#[derive(Clone, Debug)]
pub struct Object {
    path: Arc<[u8]>,
    place: Place,
    kind: Kind,
}

#[derive(Clone, Debug)]
enum Place {
    Hdf5(Node),
    /// The root, or the variable with this number.
    Classic(Classic, Option<usize>),
    /// What has its path there.
    Catalog(Arc<Catalog>),
}

/// What an object is.
#[derive(Clone, Debug)]
pub enum Kind {
    /// A group.
    Group,
    /// A dataset.
    Dataset(Dataset),
    /// A named type, or why it has no plain form.
    Datatype(Result<DataType>),
}

/// A name in a group.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// The name, which need not be UTF-8.
    pub name: Vec<u8>,
    /// What it leads to.
    pub kind: LinkKind,
}

/// What a link leads to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkKind {
    /// An object of this file.
    Hard,
    /// A path in this file.
    Soft(Vec<u8>),
    /// A path in another file.
    External {
        /// That file's name.
        file: Vec<u8>,
        /// The path in it.
        path: Vec<u8>,
    },
    /// A link of this user-defined class.
    User(u8),
}

/// One link that a walk met, or its start.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its path, such as `/a/b`.
    pub path: Vec<u8>,
    /// The kind of link. Only hard links are followed.
    pub link: LinkKind,
    /// The object of a hard link, unless it cannot be read.
    pub object: Option<Object>,
    /// The object's attributes, if they were asked for.
    pub attributes: Vec<Attribute>,
    /// Why the object, its attributes or its members are missing.
    pub problem: Option<Error>,
}

impl From<Target> for LinkKind {
    fn from(target: Target) -> Self {
        match target {
            Target::Hard(_) => Self::Hard,
            Target::Soft(path) => Self::Soft(path),
            Target::External { file, path } => Self::External { file, path },
            Target::User(class) => Self::User(class),
        }
    }
}

impl OpenFile {
    /// The root group.
    pub fn root(&self) -> Object {
        let place = match self {
            Self::Hdf5(file) => Place::Hdf5(Node { file: file.clone(), address: file.root }),
            Self::Classic(file) => Place::Classic(file.clone(), None),
            Self::Catalog(file) => Place::Catalog(Arc::clone(file)),
        };
        Object { path: Arc::from(*b"/"), place, kind: Kind::Group }
    }
}

impl Object {
    /// The path that it was reached by, such as `/a/b`.
    pub fn path(&self) -> &[u8] {
        &self.path
    }

    /// What it is.
    pub fn kind(&self) -> &Kind {
        &self.kind
    }

    /// The dataset that it is, or an error that says what it is instead.
    pub fn dataset(&self) -> Result<&Dataset> {
        let instead = match &self.kind {
            Kind::Dataset(dataset) => return Ok(dataset),
            Kind::Group => "a group",
            Kind::Datatype(_) => "a named type",
        };
        let error = Error::invalid(format!("it is {instead}, not a dataset"));
        self.locate(Err(error.with_remedy("`hdfref ls` lists the datasets")))
    }

    /// What tells it from the other objects of its file: in HDF5, the first byte of its header.
    pub fn address(&self) -> u64 {
        match &self.place {
            Place::Hdf5(node) => node.address.0,
            Place::Classic(_, number) => number.map_or(0, |it| (it as u64).saturating_add(1)),
            Place::Catalog(catalog) => catalog.number(&text(&self.path)).unwrap_or(u64::MAX),
        }
    }

    /// The file that holds it, which an external link may have led to.
    pub fn location(&self) -> &str {
        match &self.place {
            Place::Hdf5(node) => node.file.location(),
            Place::Classic(file, _) => &file.source.location,
            Place::Catalog(file) => &file.source.location,
        }
    }

    /// Names this object and its file in an error.
    pub fn locate<T>(&self, result: Result<T>) -> Result<T> {
        result.map_err(|error| error.in_file(self.location()).in_object(&text(&self.path)))
    }

    /// The object at `path`, from this group or, after a leading `/`, from its file's root.
    pub fn get<'a>(&'a self, job: Job<'a>, path: &'a [u8]) -> BoxFuture<'a, Result<Self>> {
        Box::pin(async move {
            let base: &[u8] = if path.starts_with(b"/") { b"" } else { &self.path };
            let whole = normal_path(&[base, b"/", path].concat());
            let found = async {
                let node = match &self.place {
                    Place::Classic(file, _) => return Self::find_classic(file, &whole),
                    Place::Catalog(file) => return Self::listed(file, &text(&whole)),
                    Place::Hdf5(node) => node,
                };
                let target =
                    resolve(&node.file.access(job).await?.context().await?, node.address, path)
                        .await?;
                let access = target.file.access(job).await?;
                let context = access.context().await?;
                let header = ObjectHeader::read(&context.reader, target.address).await;
                let object = async { Self::describe(&context, &header?, &whole).await };
                object.await.in_file(target.file.location())
            };
            found.await.in_file(self.location()).in_object(&text(&whole))
        })
    }

    fn listed(file: &Arc<Catalog>, path: &str) -> Result<Self> {
        let missing = || {
            file.problem(path)
                .cloned()
                .unwrap_or_else(|| no_such_object(path.trim_start_matches('/')))
        };
        let (_, array) = file.find(path).ok_or_else(missing)?;
        let kind =
            array.map_or(Kind::Group, |array| Kind::Dataset(Dataset::listed(file, path, array)));
        Ok(Self { path: path.as_bytes().into(), place: Place::Catalog(Arc::clone(file)), kind })
    }

    fn find_classic(file: &Classic, path: &[u8]) -> Result<Self> {
        let name = crate::path::without_slashes(path.strip_prefix(b"/").unwrap_or(path));
        if name.is_empty() {
            return Ok(OpenFile::Classic(file.clone()).root());
        }
        let number = file.header.variables.iter().position(|variable| variable.name == name);
        Self::classic(file, number.ok_or_else(|| no_such_object(&text(&name)))?)
    }

    fn classic(file: &Classic, number: usize) -> Result<Self> {
        let dataset = Dataset::classic(file, number)?;
        let place = Place::Classic(file.clone(), Some(number));
        Ok(Self {
            path: [b"/", &*file.variable(number)?.name].concat().into(),
            place,
            kind: Kind::Dataset(dataset),
        })
    }

    async fn describe<'a>(
        context: &Context<'a>,
        header: &ObjectHeader<'a>,
        path: &[u8],
    ) -> Result<Self> {
        let kind = match header.kind()? {
            ObjectKind::Group => Kind::Group,
            ObjectKind::Dataset => {
                Kind::Dataset(Dataset::describe(context, header, text(path)).await?)
            }
            _ => Kind::Datatype(named_type(context, header).await),
        };
        let node = Node { file: context.file.clone(), address: header.address };
        Ok(Self { path: path.into(), place: Place::Hdf5(node), kind })
    }

    /// A group's links: in the order of creation where the file tracks that, otherwise by name.
    pub async fn links(&self, job: Job<'_>) -> Result<Vec<Link>> {
        let node = match (&self.place, &self.kind) {
            (Place::Hdf5(node), Kind::Group) => node,
            (Place::Classic(file, _), Kind::Group) => {
                let names = file.header.variables.iter().map(|variable| variable.name.clone());
                return Ok(names.map(|name| Link { name, kind: LinkKind::Hard }).collect());
            }
            (Place::Catalog(file), Kind::Group) => {
                let names = file.members(&text(&self.path)).into_iter();
                return Ok(names
                    .map(|name| Link { name: name.into(), kind: LinkKind::Hard })
                    .collect());
            }
            _ => return Ok(Vec::new()),
        };
        let links = async {
            let access = node.file.access(job).await?;
            let reader = &access.context().await?.reader;
            let links = ObjectHeader::read(reader, node.address).await?.links(reader).await?;
            Ok(links
                .into_iter()
                .map(|link| Link { name: link.name, kind: link.target.into() })
                .collect())
        };
        self.locate(links.await)
    }

    /// All its attributes, in the order of creation where the file tracks that.
    pub async fn attributes(&self, job: Job<'_>) -> Result<Vec<Attribute>> {
        self.some_attributes(job, Wanted::All).await
    }

    /// Those of them that are `wanted`.
    pub async fn some_attributes(
        &self,
        job: Job<'_>,
        wanted: Wanted<'_>,
    ) -> Result<Vec<Attribute>> {
        let read = async {
            match &self.place {
                Place::Catalog(file) => {
                    let found = file.find(&text(&self.path));
                    let all = found
                        .map(|(group, array)| array.map_or(&group.attributes, |it| &it.attributes));
                    let each = all.into_iter().flat_map(|all| all.iter());
                    Ok(each
                        .map(|it| Attribute::plain(it.name.clone().into(), it.values.clone()))
                        .collect())
                }
                Place::Classic(file, None) => Ok(classic::attributes(&file.header.attributes)),
                Place::Classic(file, Some(number)) => {
                    Ok(classic::attributes(&file.variable(*number)?.attributes))
                }
                Place::Hdf5(node) => {
                    let access = node.file.access(job).await?;
                    let context = access.context().await?;
                    attribute::read_all(
                        &context,
                        &ObjectHeader::read(&context.reader, node.address).await?,
                        wanted,
                    )
                    .await
                }
            }
        };
        let mut all: Vec<Attribute> = self.locate(read.await)?;
        all.retain(|attribute| wanted.has(&attribute.name));
        Ok(all)
    }

    /// This object and every link below it, each group before its members.
    ///
    /// A group with several names is entered under one. What cannot be read hides nothing else.
    pub fn walk<'a>(
        &'a self,
        job: Job<'a>,
        with_attributes: bool,
    ) -> BoxFuture<'a, Result<Vec<Entry>>> {
        Box::pin(async move {
            let walked = match &self.place {
                Place::Hdf5(node) => self.walk_hdf5(job, node, with_attributes).await,
                Place::Classic(file, _) => self.walk_classic(job, file, with_attributes).await,
                Place::Catalog(file) => self.walk_catalog(job, file, with_attributes).await,
            };
            walked.in_file(self.location())
        })
    }

    async fn walk_hdf5(
        &self,
        job: Job<'_>,
        node: &Node,
        with_attributes: bool,
    ) -> Result<Vec<Entry>> {
        let access = node.file.access(job).await?;
        let context = access.context().await?;
        let found = parse::walk(&context.reader, node.address, &self.path).await?;
        if node.address == node.file.root && *self.path == *b"/" {
            node.file.shared.learn_paths(&found);
        }
        let complete = |found| Entry::complete(&context, found, with_attributes);
        let entries = job.workers.try_join(WINDOW, found.into_iter().map(complete)).await?;
        context.reader.charge(0).map(|()| entries)
    }

    async fn walk_catalog(
        &self,
        job: Job<'_>,
        file: &Arc<Catalog>,
        with_attributes: bool,
    ) -> Result<Vec<Entry>> {
        let (start, mut entries) = (text(&self.path), Vec::new());
        let below = Vec::from_iter(file.paths().filter(|(path, _)| is_within(path, &start)));
        for (path, problem) in below {
            let object = problem.is_none().then(|| Self::listed(file, &path)).transpose()?;
            let attributes = match object.as_ref().filter(|_| with_attributes) {
                Some(object) => object.attributes(job).await?,
                None => Vec::new(),
            };
            let problem =
                problem.map(|error| error.clone().in_file(self.location()).in_object(&path));
            entries.push(Entry {
                path: path.into(),
                link: LinkKind::Hard,
                object,
                attributes,
                problem,
            });
        }
        // What cannot be read was listed last.
        entries.sort_by_key(|entry| {
            let path = text(&entry.path);
            file.group_number(&path).or_else(|| file.group_number(crate::path::split(&path).0))
        });
        Ok(entries)
    }

    async fn walk_classic(
        &self,
        job: Job<'_>,
        file: &Classic,
        with_attributes: bool,
    ) -> Result<Vec<Entry>> {
        let members =
            if matches!(self.kind, Kind::Group) { file.header.variables.len() } else { 0 };
        let mut entries = Vec::new();
        for number in 0..=members {
            let object = number
                .checked_sub(1)
                .map_or_else(|| Ok(self.clone()), |it| Self::classic(file, it))?;
            let attributes =
                if with_attributes { object.attributes(job).await? } else { Vec::new() };
            let path = object.path.to_vec();
            entries.push(Entry {
                path,
                link: LinkKind::Hard,
                object: Some(object),
                attributes,
                problem: None,
            });
        }
        Ok(entries)
    }
}

impl Entry {
    async fn complete(
        context: &Context<'_>,
        found: parse::Entry,
        with_attributes: bool,
    ) -> Result<Self> {
        context.job.check_cancelled()?;
        let (path, link) = (found.path, found.target.clone().into());
        let mut entry =
            Self { path, link, object: None, attributes: Vec::new(), problem: found.problem };
        if let (Target::Hard(address), Some(_)) = (found.target, found.kind) {
            let read = entry.read(context, address, with_attributes).await;
            entry.problem = entry.problem.or(read.err());
        }
        let located =
            |error: Error| error.in_file(context.file.location()).in_object(&text(&entry.path));
        match entry.problem.take().map(located) {
            Some(error) if !is_local(&error) => Err(error),
            problem => Ok(Self { problem, ..entry }),
        }
    }

    async fn read(
        &mut self,
        context: &Context<'_>,
        address: Address,
        with_attributes: bool,
    ) -> Result<()> {
        let header = ObjectHeader::read(&context.reader, address).await?;
        let object = Object::describe(context, &header, &self.path)
            .await
            .map(|object| self.object = Some(object));
        if with_attributes {
            self.attributes = attribute::read_all(context, &header, Wanted::All).await?;
        }
        object
    }
}

pub(crate) async fn named_type<'a>(
    context: &Context<'a>,
    header: &ObjectHeader<'a>,
) -> Result<DataType> {
    let message = header.require(&context.reader, MessageKind::DATATYPE).await?;
    let stored =
        message.parse(&context.reader, |input| Datatype::parse(input, context.job.limits))?;
    Conversion::plan(&stored).map(|(dtype, _)| dtype)
}

/// `path` from the root, without empty names and `.`.
pub fn normal_path(path: &[u8]) -> Vec<u8> {
    let names: Vec<_> =
        path.split(|byte| *byte == b'/').filter(|name| !matches!(name, [] | [b'.'])).collect();
    [b"/", &*names.join(&b'/')].concat()
}
