//! Reads all objects of an HDF5 file, a level of groups at a time and on all threads.
//!
//! Like netCDF, it follows soft and external links, and takes an object once for each of its names.

use hdfref_core::{Error, Limits, Locate, Result, try_join};
use hdfref_model::{Array, Attributes, DataType, Piece, Skipped, grid};
use hdfref_parse::ObjectKind;
use hdfref_parse::internal::{Address, Layout, Link, ObjectHeader, Target};

use super::attributes::{self, Marks, Sorted};
use super::{IndexOptions, no_such_group, skipped};
use crate::file::{Context, is_local};
use crate::object::named_type;
use crate::resolve::{Node, WORK_FOR_A_FILE, is_dangling, resolve};
use crate::storage::Stored;
use crate::virtual_dataset::Nesting;
use crate::{WINDOW, text};

/// Starts the name of a variable that is called like a dimension without being its coordinate.
const NOT_A_COORDINATE: &str = "_nc4_non_coord_";

/// The groups from the file's root down to the one that was asked for, and all below that one.
#[derive(Default)]
pub(super) struct Survey {
    /// Each after its parent.
    pub(super) groups: Vec<FoundGroup>,
    pub(super) types: Vec<(String, DataType)>,
    pub(super) skipped: Vec<Skipped>,
    pub(super) by_netcdf: bool,
}

pub(super) struct FoundGroup {
    /// Its path in the file.
    pub(super) path: String,
    pub(super) parent: Option<usize>,
    pub(super) attributes: Attributes,
    pub(super) datasets: Vec<FoundDataset>,
    node: Node,
    depth: u64,
}

pub(super) struct FoundDataset {
    /// The name of its link.
    pub(super) name: String,
    pub(super) address: Address,
    pub(super) marks: Marks,
    pub(super) shape: Vec<u64>,
    pub(super) unlimited: Vec<bool>,
    /// Whether the writer chose a fill value, and whether the chunks are padded with it.
    pub(super) has_fill: bool,
    pub(super) padded_with_fill: bool,
    /// Its variable, unless it is none or is not wanted.
    pub(super) array: Option<Array>,
}

enum Finding {
    Group { node: Node, attributes: Sorted, links: Vec<Link> },
    Dataset(Box<FoundDataset>, Vec<(String, Error)>),
    Type(DataType),
    Nothing,
}

struct Surveyor<'s> {
    context: &'s Context<'s>,
    root: &'s str,
    options: &'s IndexOptions<'s>,
}

/// A link that is still to be followed.
struct Visit {
    parent: usize,
    path: String,
    link: Link,
}

pub(super) async fn survey(
    context: &Context<'_>,
    root: &str,
    options: &IndexOptions<'_>,
) -> Result<Survey> {
    let (surveyor, mut survey) = (Surveyor { context, root, options }, Survey::default());
    let (mut level, mut count) = (Vec::new(), 0u64);
    let top = surveyor.inspect(context, context.file.root, "/").await.in_object("/")?;
    surveyor.record(&mut survey, None, "/".into(), top, &mut level)?;
    while !level.is_empty() {
        count = count.saturating_add(level.len() as u64);
        Limits::check(
            "the number of objects",
            count,
            context.job.limits.max_objects,
            "max_objects",
        )?;
        let visits = std::mem::take(&mut level);
        let findings =
            context.job.workers.try_join(WINDOW, surveyor.visits(&survey.groups, &visits)).await?;
        context.reader.charge(0)?;
        for (Visit { parent, path, .. }, finding) in visits.into_iter().zip(findings) {
            match finding {
                Ok(finding) => {
                    surveyor.record(&mut survey, Some(parent), path, finding, &mut level)?
                }
                Err(error) if is_within(root, &path) => return Err(error.in_object(&path)),
                Err(error) if is_within(&path, root) => {
                    survey.skipped.push(skipped(context.file.location(), &path, &error))
                }
                Err(_) => {}
            }
        }
    }
    if !survey.groups.iter().any(|group| group.path == root) {
        return Err(no_such_group(root));
    }
    Ok(survey)
}

/// What the references to this file's chunks of `array` count as. Each repeats the `path`.
fn work_for_keys(context: &Context<'_>, array: &Array, path: &str) -> u64 {
    let is_own =
        |piece: &&Piece| piece.source().is_some_and(|it| it.location == context.file.location());
    let chunks = array.pieces.iter().filter(is_own).map(|piece| piece.chunks.len());
    chunks.fold(0, u64::saturating_add).saturating_mul((path.len() as u64 / 8).saturating_add(16))
}

/// Whether `path` is `group` or lies below it.
pub(super) fn is_within(path: &str, group: &str) -> bool {
    group == "/"
        || path.strip_prefix(group).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// `path` as seen from `root`, which it lies within.
pub(super) fn from_root<'p>(path: &'p str, root: &str) -> &'p str {
    Some(path.strip_prefix(root.trim_end_matches('/')).unwrap_or(path))
        .filter(|it| !it.is_empty())
        .unwrap_or("/")
}

impl<'s> Surveyor<'s> {
    fn visits<'v>(
        &'v self,
        groups: &'v [FoundGroup],
        visits: &'v [Visit],
    ) -> impl Iterator<Item = impl Future<Output = Result<Result<Finding>>> + Send> + Send {
        visits.iter().map(move |visit| self.visit(groups, visit))
    }

    /// The inner failure concerns this link alone.
    async fn visit(&self, groups: &[FoundGroup], visit: &Visit) -> Result<Result<Finding>> {
        self.context.job.check_cancelled()?;
        let Some(FoundGroup { node, .. }) = groups.get(visit.parent) else {
            return Ok(Ok(Finding::Nothing));
        };
        let found = match visit.link.target {
            Target::Hard(address) if node.file.is(self.context.file) => {
                self.inspect(self.context, address, &visit.path).await
            }
            _ => Box::pin(self.follow(node, visit)).await,
        };
        match found {
            Err(error) if !is_local(&error) => Err(error.in_object(&visit.path)),
            found => Ok(found),
        }
    }

    /// Inspects what a soft or external link leads to, or a member of another file's group.
    async fn follow(&self, group: &Node, visit: &Visit) -> Result<Finding> {
        let (own, job) = (self.context, self.context.job);
        let target = if group.file.is(own.file) {
            resolve(own, group.address, &visit.link.name).await
        } else {
            own.reader.charge(WORK_FOR_A_FILE)?;
            resolve(
                &group.file.access(job).await?.context_within(own).await?,
                group.address,
                &visit.link.name,
            )
            .await
        };
        match target {
            Err(error) if is_dangling(&error) && matches!(visit.link.target, Target::Soft(_)) => {
                own.note(&visit.path, &format!("left out, since {}", own.job.spell(error.cause())));
                Ok(Finding::Nothing)
            }
            Err(error) => Err(error),
            Ok(node) if node.file.is(own.file) => {
                self.inspect(own, node.address, &visit.path).await
            }
            Ok(node) => {
                let access = node.file.access(job).await?;
                self.inspect(&access.context_within(own).await?, node.address, &visit.path)
                    .await
                    .in_file(node.file.location())
            }
        }
    }

    async fn inspect(
        &self,
        context: &Context<'_>,
        address: Address,
        path: &str,
    ) -> Result<Finding> {
        let header = ObjectHeader::read(&context.reader, address).await?;
        match header.kind()? {
            ObjectKind::Dataset => self.dataset(context, &header, path).await,
            ObjectKind::Group if is_within(path, self.root) || is_within(self.root, path) => {
                let both =
                    try_join(attributes::read(context, &header), header.links(&context.reader));
                let (attributes, links) = Box::pin(both).await?;
                Ok(Finding::Group {
                    node: Node { file: context.file.clone(), address },
                    attributes,
                    links,
                })
            }
            ObjectKind::Group => Ok(Finding::Nothing),
            _ => Ok(Box::pin(named_type(context, &header))
                .await
                .map_or(Finding::Nothing, Finding::Type)),
        }
    }

    async fn dataset<'a>(
        &self,
        context: &Context<'a>,
        header: &ObjectHeader<'a>,
        path: &str,
    ) -> Result<Finding> {
        let (group, name) = path.rsplit_once('/').unwrap_or_default();
        let variable =
            name.strip_prefix(NOT_A_COORDINATE).filter(|rest| !rest.is_empty()).unwrap_or(name);
        let inside = is_within(path, self.root);
        let shown_in = if inside { from_root(group, self.root).trim_end_matches('/') } else { "" };
        let kept =
            self.options.keep.is_none() || self.options.keeps(&format!("{shown_in}/{variable}"));

        let nesting = Nesting::outermost();
        let read = async {
            Ok((
                Stored::read(context, header, &nesting).await?,
                attributes::read(context, header).await?,
            ))
        };
        let (stored, Sorted { shown, mut marks, mut unreadable }) = match read.await {
            Err::<_, Error>(error) if !kept && is_local(&error) => return Ok(Finding::Nothing),
            read => read?,
        };
        marks.is_scale &= !stored.header.dataspace.shape.is_empty();
        // Recent netCDF numbers its dimensions and tracks that order. Others see a dataset here.
        let by_netcdf = marks.id.is_some() && header.tracks_attribute_order();
        if kept && marks.is_scale && marks.without_variable && !by_netcdf {
            // Without the file's name, so that a whole series gives one note.
            let note = format!("{path}: left out, since it only marks a NetCDF dimension");
            context.job.monitor.note(&note);
        }
        let is_coordinate = marks.is_scale && stored.shape.len() == 1;
        let mut array = None;
        if kept && (inside || is_coordinate) && !(marks.is_scale && marks.without_variable) {
            // A header may state any shape, and a dataset counts its elements in 64 bits.
            grid::element_count(&stored.shape)?;
            let bare = stored.array(context, path, None, &nesting).await?;
            let array = array.insert(Array { name: variable.into(), attributes: shown, ..bare });
            context.reader.charge(work_for_keys(context, array, path))?;
            self.options
                .keep_values(context.job, &context.reader.budget, array, is_coordinate)
                .await?;
        } else {
            unreadable.clear();
        }
        let fill = &stored.header.fill;
        let found = FoundDataset {
            name: name.into(),
            address: header.address,
            marks,
            unlimited: stored.is_unlimited().collect(),
            has_fill: fill.value.is_some() && !fill.never_written,
            padded_with_fill: !fill.never_written
                && matches!(stored.header.layout, Layout::Chunked(_)),
            shape: stored.shape,
            array,
        };
        Ok(Finding::Dataset(Box::new(found), unreadable))
    }

    /// Adds a `finding` to the survey, and a group's links to the `next` level.
    fn record(
        &self,
        survey: &mut Survey,
        parent: Option<usize>,
        path: String,
        finding: Finding,
        next: &mut Vec<Visit>,
    ) -> Result<()> {
        match finding {
            Finding::Nothing => {}
            Finding::Type(dtype) => {
                survey.types.push((path.rsplit('/').next().unwrap_or_default().into(), dtype))
            }
            Finding::Dataset(dataset, unreadable) => {
                self.skip_attributes(survey, &path, unreadable);
                survey.by_netcdf |= dataset.marks.id.is_some() || dataset.marks.without_variable;
                if let Some(group) = parent.and_then(|parent| survey.groups.get_mut(parent)) {
                    group.datasets.push(*dataset);
                }
            }
            Finding::Group { node, attributes, links } => {
                let group = |at: Option<usize>| survey.groups.get(at?);
                if std::iter::successors(group(parent), |it| group(it.parent))
                    .any(|above| above.node.is(&node))
                {
                    self.context
                        .note(&path, "left out, since it is a link back to a group above it");
                    return Ok(());
                }
                let depth = group(parent).map_or(0, |parent| parent.depth.saturating_add(1));
                Limits::check(
                    "the nesting of groups",
                    depth,
                    self.context.job.limits.max_depth,
                    "max_depth",
                )?;
                if is_within(&path, self.root) {
                    self.skip_attributes(survey, &path, attributes.unreadable);
                }
                survey.by_netcdf |= attributes.marks.by_netcdf;
                for link in links {
                    next.push(self.plan_visit(survey.groups.len(), &path, link)?);
                }
                survey.groups.push(FoundGroup {
                    path,
                    parent,
                    attributes: attributes.shown,
                    datasets: Vec::new(),
                    node,
                    depth,
                });
            }
        }
        Ok(())
    }

    fn plan_visit(&self, parent: usize, group: &str, link: Link) -> Result<Visit> {
        let path = [group.trim_end_matches('/'), "/", &text(&link.name)].concat();
        self.context.reader.charge(path.len() as u64)?;
        if str::from_utf8(&link.name).is_err() {
            self.context
                .note(&path, "renamed, with %XX for the bytes of its name that are not UTF-8");
        }
        Ok(Visit { parent, path, link })
    }

    fn skip_attributes(&self, survey: &mut Survey, path: &str, unreadable: Vec<(String, Error)>) {
        let location = self.context.file.location();
        survey.skipped.extend(
            unreadable
                .iter()
                .map(|(name, error)| skipped(location, &format!("{path}@{name}"), error)),
        );
    }
}
