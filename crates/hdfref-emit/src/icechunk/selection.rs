//! Which version of a repository is read, and which of its nodes.

use std::collections::BTreeMap;

use hdfref_core::{Error, ErrorKind, Locate, Result};
use hdfref_io::Job;
use serde::Deserialize;

use super::folder::missing;
use super::format::ObjectId;
use super::format::repo::{MAIN, Repo};
use super::format::snapshot::{self, Nodes};
use super::ledger::{self, Ledger};
use super::names::{self, LEDGERS, REPO, SNAPSHOTS};
use crate::load::whole_file;

/// Ledgers that are fetched at once.
const WINDOW: usize = 64;
/// The names that an error lists.
const MOST_NAMES: usize = 8;

/// One version of a repository.
#[derive(Clone, Copy, Debug)]
pub enum Wanted<'a> {
    /// The tip of a branch, which is `main` unless it is named.
    Branch(Option<&'a str>),
    /// What a tag names.
    Tag(&'a str),
    /// The snapshot with this id.
    Snapshot(&'a str),
}

/// The part of a snapshot that is read.
#[derive(Clone, Copy, Debug)]
pub enum Scope<'a> {
    /// All that lies in this group, under its full path.
    Group(&'a str),
    /// What a commit into this group would replace, with the group as the root. It may be nothing.
    Output(&'a str),
}

/// A snapshot's nodes within a scope, and the ledgers that tell of them.
pub(super) struct Selection {
    pub(super) repo: Option<Repo>,
    pub(super) snapshot: ObjectId,
    /// The group that is asked for, and the one that becomes the dataset's root.
    pub(super) group: String,
    pub(super) root: String,
    pub(super) nodes: Nodes,
    /// By the paths of their groups, so each comes after those above it.
    pub(super) ledgers: BTreeMap<String, Ledger>,
}

/// What `decode` makes of the file `name` of the repository at `location`, if there is one.
pub(super) async fn fetch<T>(
    job: Job<'_>,
    (location, name): (&str, &str),
    decode: impl FnOnce(&[u8]) -> Result<T>,
) -> Result<Option<T>> {
    let location = names::member(location, name);
    match whole_file(job, &location).await {
        Ok((bytes, _)) => decode(&bytes).map(Some).in_file(&location),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error),
    }
}

impl Selection {
    pub(super) async fn open(
        job: Job<'_>,
        location: &str,
        wanted: Wanted<'_>,
        scope: Scope<'_>,
    ) -> Result<Self> {
        let repo = fetch(job, (location, REPO), |file| Repo::decode(file, job.limits)).await?;
        let id = match &repo {
            Some(repo) => repo.check_readable().and_then(|()| resolve(repo, wanted, scope))?,
            None => resolve_in_version_1(job, location, wanted).await?,
        };
        let name = names::file(SNAPSHOTS, id);
        let nodes =
            fetch(job, (location, &name), |file| snapshot::decode(file, job.limits)).await?;
        let mut nodes = nodes.ok_or_else(|| missing().in_file(&names::member(location, &name)))?;
        let (group, root) = match scope {
            Scope::Group(group) => (names::below("/", group.trim_end_matches('/')), "/".into()),
            Scope::Output(group) => (names::group_path(group)?, names::group_path(group)?),
        };
        // The groups above have the dimensions.
        nodes.retain(|path, _| {
            names::within(&root, path).is_some()
                && (names::within(&group, path).is_some() || names::within(path, &group).is_some())
        });

        let lineage = repo.as_ref().map(|repo| repo.lineage(id)).unwrap_or_default();
        let groups = nodes.iter().filter(|(_, node)| node.array.is_none());
        let latest = async |(group, ids): (&str, Vec<ObjectId>)| {
            for id in ids {
                let decode = |file: &[u8]| Ledger::decode(file, job.limits);
                if let Some(it) = fetch(job, (location, &names::file(LEDGERS, id)), decode).await? {
                    return Ok(Some((group.to_owned(), it)));
                }
            }
            Ok(None)
        };
        let candidates = ledger::candidates(&lineage, groups.map(|(path, _)| path.as_str()));
        let walks = Vec::from_iter(candidates.into_iter().map(latest));
        let ledgers = job.workers.try_join(WINDOW, walks).await?.into_iter().flatten().collect();
        let mut selection = Self { repo, snapshot: id, group, root, nodes, ledgers };
        if matches!(scope, Scope::Output(_)) {
            selection.leave_out_those_of_others();
        }
        selection.leave_out_idle_ledgers();
        Ok(selection)
    }

    /// Keeps the nodes that we wrote into the group. If we never have, keeps all but our other groups.
    fn leave_out_those_of_others(&mut self) {
        let own = self.ledgers.remove(&self.group);
        self.nodes.retain(|path, node| match &own {
            Some(own) => {
                names::within(&self.group, path).and_then(|it| own.record(it, node)).is_some()
            }
            None => self.ledgers.keys().all(|group| names::within(group, path).is_none()),
        });
        self.ledgers = own.map(|own| (self.group.clone(), own)).into_iter().collect();
    }

    /// Leaves out the ledgers that tell of nothing within the group, and so of none of its files.
    fn leave_out_idle_ledgers(&mut self) {
        self.ledgers.retain(|group, ledger| {
            ledger.nodes.iter().any(|(key, record)| {
                let path = names::below(group, key);
                names::within(&self.group, &path).is_some()
                    && self.nodes.get(&path).is_some_and(|node| node.id == record.id)
            })
        });
    }
}

fn resolve(repo: &Repo, wanted: Wanted<'_>, scope: Scope<'_>) -> Result<ObjectId> {
    let (kind, name, known) = match wanted {
        Wanted::Branch(name) => ("branch", name.unwrap_or(MAIN), &repo.branches),
        Wanted::Tag(name) => ("tag", name, &repo.tags),
        Wanted::Snapshot(text) => {
            let id = Some(text.parse()?).filter(|id| repo.snapshots.contains_key(id));
            return id.ok_or_else(|| absent("snapshot", text).with_remedy("it may have expired"));
        }
    };
    // A commit to a new branch starts from `main`.
    let start = || known.get(MAIN).filter(|_| matches!(scope, Scope::Output(_)));
    known.get(name).or_else(start).copied().ok_or_else(|| {
        let names = Vec::from_iter(known.keys().take(MOST_NAMES).map(|name| format!("{name:?}")));
        match names.is_empty() {
            true => absent(kind, name),
            false => absent(kind, name).with_remedy(format!("it has {}", names.join(", "))),
        }
    })
}

fn absent(kind: &str, name: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("the repository has no {kind} {name:?}"))
}

async fn resolve_in_version_1(
    job: Job<'_>,
    location: &str,
    wanted: Wanted<'_>,
) -> Result<ObjectId> {
    #[derive(Deserialize)]
    struct Reference {
        snapshot: ObjectId,
    }
    let parse = |text: &[u8]| match serde_json::from_slice(text) {
        Ok(Reference { snapshot }) => Ok(snapshot),
        Err(error) => Err(Error::corrupt(format!("it names no snapshot: {error}"))),
    };
    let main =
        fetch(job, (location, &names::reference_of_version_1("branch", MAIN)), parse).await?;
    let main = main.ok_or_else(|| {
        Error::new(ErrorKind::NotFound, "there is no Icechunk repository here").in_file(location)
    })?;
    let (kind, name) = match wanted {
        Wanted::Branch(None) => return Ok(main),
        Wanted::Branch(Some(name)) => ("branch", name),
        Wanted::Tag(name) => ("tag", name),
        Wanted::Snapshot(text) => return text.parse(),
    };
    let file = names::reference_of_version_1(kind, name);
    let deletion = fetch(job, (location, &format!("{file}.deleted")), |_| Ok(())).await?;
    let id = fetch(job, (location, &file), parse).await?;
    id.filter(|_| deletion.is_none()).ok_or_else(|| absent(kind, name))
}
