//! Reads the wanted objects of an HDF5 file, a round of links at a time and on all threads.
//!
//! Like netCDF, it follows soft and external links, and takes an object once for each of its names.

use hdfref_core::{Error, Limits, Result};
use hdfref_parse::internal::Link;

use super::agenda::{Agenda, Interest, Visit};
use super::attributes::Sorted;
use super::choice::no_such_group;
use super::found::{FoundGroup, Survey};
use super::inspect::{Finding, Inspector};
use super::options::{IndexOptions, skipped};
use crate::WINDOW;
use crate::file::Context;
use crate::path::{is_within, join, split, text};
use crate::resolve::Node;

struct Surveyor<'s> {
    context: &'s Context<'s>,
    agenda: Agenda<'s>,
    survey: Survey,
}

pub(super) async fn survey(
    context: &Context<'_>,
    root: &str,
    options: &IndexOptions<'_>,
) -> Result<Survey> {
    let agenda = Agenda::new(root, options.choice);
    let inspector = Inspector { context, options, takes_all: agenda.takes_all(), by_netcdf: false };
    let (mut surveyor, mut count) = (Surveyor { context, agenda, survey: Survey::default() }, 0u64);
    if let Finding::Group { node, attributes, links } = inspector.root().await? {
        surveyor.enter(None, "/".into(), node, attributes, links)?;
    }
    while let visits = surveyor.agenda.next_round()
        && !visits.is_empty()
    {
        count = count.saturating_add(visits.len() as u64);
        Limits::check(
            "the number of objects",
            count,
            context.job.limits.max_objects,
            "max_objects",
        )?;
        let inspector = Inspector { by_netcdf: surveyor.survey.by_netcdf, ..inspector };
        let walks = each(&inspector, &surveyor.survey.groups, &visits);
        let findings = context.job.workers.try_join(WINDOW, walks).await?;
        context.reader.charge(0)?;
        for (visit, finding) in visits.into_iter().zip(findings) {
            match finding {
                Ok(finding) => surveyor.record(visit, finding)?,
                Err(error) if is_within(root, &visit.path) => {
                    return Err(error.in_object(&visit.path));
                }
                // What is searched may have been a group with wanted variables.
                Err(error) if visit.enters || visit.interest == Interest::Variable => surveyor
                    .survey
                    .skipped
                    .push(skipped(context.file.location(), &visit.path, &error)),
                Err(_) => {}
            }
        }
    }
    let mut survey = surveyor.survey;
    if !survey.groups.iter().any(|group| group.path == root) {
        return Err(no_such_group(root));
    }
    survey.groups.iter_mut().for_each(|group| group.datasets.sort_by_key(|it| it.ordinal));
    Ok(survey)
}

fn each<'v>(
    inspector: &'v Inspector<'_>,
    groups: &'v [FoundGroup],
    visits: &'v [Visit],
) -> impl Iterator<Item = impl Future<Output = Result<Result<Finding>>> + Send> + Send {
    visits.iter().map(move |visit| inspector.visit(groups, visit))
}

impl Surveyor<'_> {
    fn record(&mut self, visit: Visit, finding: Finding) -> Result<()> {
        let Visit { parent, ordinal, path, link, .. } = &visit;
        if str::from_utf8(&link.name).is_err() && !matches!(finding, Finding::Unwanted) {
            self.context
                .note(path, "renamed, with %XX for the bytes of its name that are not UTF-8");
        }
        match finding {
            Finding::Nothing => {}
            Finding::Unwanted => self.agenda.put_off(visit),
            Finding::Type(dtype) => self.survey.types.push((split(path).1.into(), dtype)),
            Finding::Dataset(mut dataset, unreadable) => {
                self.skip_attributes(path, unreadable);
                self.survey.by_netcdf |=
                    dataset.marks.id.is_some() || dataset.marks.without_variable;
                if let Some(group) = self.survey.groups.get_mut(*parent) {
                    self.agenda.add_needs(&group.path, &dataset, self.survey.by_netcdf);
                    dataset.ordinal = *ordinal;
                    group.datasets.push(*dataset);
                }
            }
            Finding::Group { node, attributes, links } => {
                self.enter(Some(*parent), visit.path, node, attributes, links)?;
            }
        }
        Ok(())
    }

    /// Adds a group to the survey, and its links to the agenda.
    fn enter(
        &mut self,
        parent: Option<usize>,
        path: String,
        node: Node,
        attributes: Sorted,
        links: Vec<Link>,
    ) -> Result<()> {
        let group = |at: Option<usize>| self.survey.groups.get(at?);
        if std::iter::successors(group(parent), |it| group(it.parent))
            .any(|above| above.node.is(&node))
        {
            self.context.note(&path, "left out, since it is a link back to a group above it");
            return Ok(());
        }
        let depth = group(parent).map_or(0, |parent| parent.depth.saturating_add(1));
        Limits::check(
            "the nesting of groups",
            depth,
            self.context.job.limits.max_depth,
            "max_depth",
        )?;
        self.skip_attributes(&path, attributes.unreadable);
        self.survey.by_netcdf |= attributes.marks.by_netcdf;
        for (ordinal, link) in links.into_iter().enumerate() {
            let member = join(&path, &text(&link.name));
            self.context.reader.charge(member.len() as u64)?;
            self.agenda.add(self.survey.groups.len(), ordinal, member, link);
        }
        let (attributes, datasets) = (attributes.shown, Vec::new());
        self.survey.groups.push(FoundGroup { path, parent, attributes, datasets, node, depth });
        Ok(())
    }

    fn skip_attributes(&mut self, path: &str, unreadable: Vec<(String, Error)>) {
        let location = self.context.file.location();
        let each = unreadable
            .iter()
            .map(|(name, error)| skipped(location, &format!("{path}@{name}"), error));
        self.survey.skipped.extend(each);
    }
}
