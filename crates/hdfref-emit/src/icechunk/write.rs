//! Commits a plan to a repository.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufWriter};
use std::sync::Arc;

use hdfref_core::{BoxFuture, Error, Locate, Result, Setting, message};
use hdfref_io::sink::{Condition, DraftWriter};
use hdfref_io::{Job, io_error};
use hdfref_model::{Place, Source};

use super::commit::{self, Commit};
use super::containers::{Named, Settings};
use super::folder::{Destination, Folder, State};
use super::format::repo::{MAIN, Repo};
use super::format::{FIRST_SNAPSHOT, NodeId, ObjectId};
use super::freshness;
use super::hierarchy::{Hierarchy, Member, WrittenArray};
use super::layout::ArraySplit;
use super::names::{self, CHUNKS};
use super::parts::{Part, Writer};
use super::saved::SavedManifest;
use super::steps::{self, Help};
use crate::options::Teamwork;
use crate::plan::{Abilities, Plan};
use crate::zarr::Version;

/// What a repository can hold. Large copies become its own chunks.
pub const ABILITIES: Abilities =
    Abilities { only_version: Some(Version::V3), rectilinear: true, sidecar: true };

/// What a commit came to.
#[derive(Debug)]
pub struct Committed {
    /// The chunks of its arrays.
    pub chunks: u64,
    /// The bytes of its copies that count against the cap.
    pub copied_bytes: u64,
    /// The id of the branch's tip.
    pub snapshot: String,
    /// The prefixes that a reader has to authorise.
    pub containers: Vec<String>,
}

/// The snapshot that a commit is made against.
struct Base {
    branch: String,
    group: String,
    id: ObjectId,
    state: State,
    /// The nodes of other writers that the dataset was made from.
    adopted: HashSet<NodeId>,
    /// What the ids of new arrays are made from, which all who write shares must agree on.
    seed: u64,
}

impl Plan<'_> {
    /// Makes the plan's copies, and commits it to the repository at `destination` or to a new one.
    ///
    /// # Errors
    /// If another writer's array is in the way, a page cannot be loaded or the sink fails. It is
    /// [`Condition::lost_race`] if another commit has meanwhile touched the same arrays.
    pub fn write_icechunk<'f>(
        &'f mut self,
        job: Job<'f>,
        destination: Destination<'f>,
    ) -> BoxFuture<'f, Result<Committed>> {
        Box::pin(async move {
            let folder = &Folder::new(destination.sink, destination.name, job.limits);
            let (base, options) = (self.base(folder, destination.condition)?, &self.options.commit);
            let hierarchy = self.unfilled(folder, destination, &base)?;
            let (copied_bytes, pack) = self.copy_into(job, folder).await?;
            let layouts = self.layouts(&base, pack.as_ref())?;
            let (files, block) = self.files_and_block(folder)?;
            let writer = Writer::new(folder, self.options, &files);
            let help = match &options.teamwork {
                Some(Teamwork::Commit { shares, .. }) => Help::of(shares)?,
                _ => Help::default(),
            };
            let (parts, steps) = steps::write(job, &writer, &layouts, (&base.group, &help)).await?;
            freshness::outwait(job, self.referenced_files(), self.options).await?;
            let records = parts.iter().filter_map(|(_, part)| part.manifest.as_ref());
            let chunks = records.map(|(_, record)| record.chunks).fold(0, u64::saturating_add);
            let commit = Commit {
                folder,
                destination,
                branch: &base.branch,
                message: options.message.clone().unwrap_or_else(|| self.usual_message()),
                hierarchy: Hierarchy { members: self.members(&layouts, parts)?, ..hierarchy },
                block,
                files: self.named(folder)?,
                steps,
            };
            let (snapshot, containers) = commit.publish(job, base.id)?;
            Ok(Committed { chunks, copied_bytes, snapshot: snapshot.to_string(), containers })
        })
    }

    /// Writes one share of the manifests, and commits nothing. Gives what [`Teamwork::Commit`] takes.
    ///
    /// # Errors
    /// As [`write_icechunk`](Self::write_icechunk).
    pub async fn write_icechunk_share(
        &self,
        job: Job<'_>,
        destination: Destination<'_>,
        share: (usize, usize),
    ) -> Result<String> {
        let folder = &Folder::new(destination.sink, destination.name, job.limits);
        let base = self.base(folder, destination.condition)?;
        self.unfilled(folder, destination, &base)?;
        let writer = Writer::new(folder, self.options, &self.files_and_block(folder)?.0);
        steps::write_share(job, &writer, &self.layouts(&base, None)?, share).await
    }

    /// The groups and arrays without any manifest. What can be refused is, before a file is written.
    fn unfilled<'b>(
        &self,
        folder: &Folder<'_>,
        destination: Destination<'_>,
        base: &'b Base,
    ) -> Result<Hierarchy<'b>> {
        let mut settings = Settings::of(&Repo::default(), folder.limits)?;
        settings.register(&self.named(folder)?, destination.reach)?;
        let members = self.members(&self.layouts(base, None)?, Vec::new())?;
        let Base { group, state, adopted, .. } = base;
        let hierarchy = Hierarchy { group, base: state, members, adopted };
        hierarchy.graft(state).in_file(&folder.location).map(|_| hierarchy)
    }

    /// The snapshot that the dataset was made from, or else the branch's tip.
    fn base(&self, folder: &Folder<'_>, condition: &Condition) -> Result<Base> {
        let options = &self.options.commit;
        let group = names::group_path(options.into.as_deref().unwrap_or_default())?;
        let branch = checked_branch(options.branch.as_deref().unwrap_or(MAIN))?.to_owned();
        let seed = match &options.teamwork {
            Some(Teamwork::Share { seed, .. } | Teamwork::Commit { seed, .. }) => *seed,
            None => u64::from_le_bytes(NodeId::random()?.0),
        };
        let head = folder.head()?;
        let Some(head) = head.filter(|_| *condition != Condition::Unchanged(None)) else {
            condition.check(None).map_err(|_| folder.lost_race())?;
            let (state, adopted) = Default::default();
            return Ok(Base { branch, group, id: FIRST_SNAPSHOT, state, adopted, seed });
        };
        let pages = self.dataset.pieces().flat_map(|piece| piece.chunks.pages());
        let saved = pages.filter_map(|page| Some(&page.saved::<SavedManifest>()?.0.array));
        let saved = Vec::from_iter(saved.filter(|it| it.snapshot.files.set == folder.location));
        let id = match saved.first().map(|array| array.snapshot.id) {
            _ if condition.check(Some(&head.revision)).is_ok() => {
                commit::tip(&head.repo, &branch).in_file(&folder.location)?
            }
            Some(id) if head.repo.snapshots.contains_key(&id) => id,
            _ => return Err(folder.lost_race()),
        };
        let state = folder.state(&head.repo, id, &group)?;
        // Where we have never written, all that the group holds has been loaded.
        let adopted = match (condition, &state.ledger) {
            (Condition::Unchanged(_), None) if self.was_loaded(&state, &group) => {
                state.nodes.values().map(|node| node.id).collect()
            }
            _ => saved.iter().map(|array| array.node).collect(),
        };
        Ok(Base { branch, group, id, state, adopted, seed })
    }

    /// Whether `group` holds an array, and so the dataset is not new to it.
    fn was_loaded(&self, state: &State, group: &str) -> bool {
        let is_there = |key: String| state.nodes.contains_key(&names::below(group, &key));
        self.arrays.iter().map(|planned| crate::zarr::names::key(&planned.path())).any(is_there)
    }

    /// The files that chunks lie in, outside the repository.
    fn named(&self, folder: &Folder<'_>) -> Result<Vec<Named>> {
        let is_outside =
            |it: &&Arc<Source>| names::native(&folder.location, &it.location).is_none();
        let outside = self.referenced_files().iter().filter(is_outside);
        outside.map(|source| Named::new(self.options.recorded_location(source))).collect()
    }

    /// The block, and the files that it lists. It names none of the repository's, which may move.
    fn files_and_block(
        &self,
        folder: &Folder<'_>,
    ) -> Result<(Vec<&Arc<Source>>, serde_json::Value)> {
        let (mut block, mut files) = (self.block(None), Vec::from_iter(&self.dataset.inputs));
        for (source, record) in
            self.other_files().into_iter().zip(std::mem::take(&mut block.others))
        {
            if names::native(&folder.location, &source.location).is_none() {
                files.push(source);
                block.others.push(record);
            }
        }
        Ok((files, serde_json::to_value(block).map_err(|error| io_error(&error.into()))?))
    }

    /// Makes the copies, of which the large ones go into one file of chunks.
    async fn copy_into(
        &mut self,
        job: Job<'_>,
        folder: &Folder<'_>,
    ) -> Result<(u64, Option<Place>)> {
        if !self.needs_sidecar() {
            return Ok((self.copy(job, &mut io::sink()).await?, None));
        }
        let (draft, name) = (folder.draft()?, names::file(CHUNKS, ObjectId::random()?));
        let mut out = BufWriter::new(DraftWriter::at(&*draft, 0));
        let copied_bytes = self.copy(job, &mut out).await?;
        out.into_inner().map_err(|failure| io_error(failure.error()))?;
        folder.publish(draft, &name, &Condition::Always)?;
        let source =
            Source { location: names::member(&folder.location, &name), ..Source::default() };
        Ok((copied_bytes, Some(Place::File(Arc::new(source)))))
    }

    fn layouts<'s>(&'s self, base: &'s Base, pack: Option<&Place>) -> Result<Vec<ArraySplit<'s>>> {
        let layout =
            |planned| ArraySplit::new(planned, (&base.state, &base.group), base.seed, pack);
        self.arrays.iter().map(|planned| layout(planned).in_object(&planned.path())).collect()
    }

    /// The groups and arrays, by their keys. Each of the `parts` comes with the node of its array.
    fn members(
        &self,
        layouts: &[ArraySplit<'_>],
        parts: Vec<(NodeId, Part)>,
    ) -> Result<BTreeMap<String, Member>> {
        let mut manifests = BTreeMap::<_, Vec<_>>::new();
        for (node, part) in parts {
            manifests.entry(node).or_default().extend(part.manifest);
        }
        let mut members = BTreeMap::new();
        for (name, document) in self.group_documents().map_err(|error| io_error(&error))? {
            let key = name.rsplit_once('/').map_or("", |(key, _)| key);
            members.insert(key.into(), Member { document, array: None });
        }
        for layout in layouts {
            let mut manifests = manifests.remove(&layout.node).unwrap_or_default();
            manifests
                .sort_by_cached_key(|(it, _)| Vec::from_iter(it.extents.iter().map(|it| it.start)));
            let (listed, records) = manifests.into_iter().unzip();
            let (node, split) = (layout.array_node(listed), layout.split.clone());
            let array = Some(WrittenArray { id: layout.node, node, split, records });
            let documents =
                self.array_documents(layout.planned).map_err(|error| io_error(&error))?;
            let document = documents.into_iter().next().map(|(_, text)| text).unwrap_or_default();
            members.insert(layout.key.clone(), Member { document, array });
        }
        Ok(members)
    }

    fn usual_message(&self) -> String {
        let files = self.dataset.inputs.len();
        format!("References to {files} file{}", if files == 1 { "" } else { "s" })
    }
}

fn checked_branch(name: &str) -> Result<&str> {
    if !name.is_empty() && !name.contains('/') {
        return Ok(name);
    }
    let cause = message![Setting::named("branch"), ": a branch has a name, and no / in it"];
    Err(Error::invalid(cause))
}
