//! The repository that is written to. It is read through its sink, which caches nothing.

use hdfref_core::{Error, ErrorKind, Limits, Locate, Result};
use hdfref_io::Reach;
use hdfref_io::sink::{Condition, FileDraft, Revision, Sink};

use super::format::ObjectId;
use super::format::repo::{MAIN, Repo};
use super::format::snapshot::{self, Node, Nodes};
use super::ledger::{self, Ledger, NodeRecord};
use super::names::{self, LEDGERS, REPO, SNAPSHOTS};

/// Where a commit goes.
#[derive(Clone, Copy)]
pub struct Destination<'a> {
    /// The sink that the repository lies in.
    pub sink: &'a dyn Sink,
    /// Its name there.
    pub name: &'a str,
    /// The version of its file `repo` that the dataset was made from, if it was.
    pub condition: &'a Condition,
    /// How the bucket of a source is reached.
    pub reach: &'a (dyn Fn(&str) -> Reach + Sync),
}

pub(super) struct Folder<'a> {
    sink: &'a dyn Sink,
    name: &'a str,
    pub(super) location: String,
    pub(super) limits: &'a Limits,
}

/// The file `repo` at one moment.
pub(super) struct Head {
    pub(super) revision: Revision,
    pub(super) file: Vec<u8>,
    pub(super) repo: Repo,
}

/// One snapshot, as far as it matters to a commit into one group.
#[derive(Default)]
pub(super) struct State {
    pub(super) nodes: Nodes,
    /// The group's latest ledger, and the snapshot that it came with.
    pub(super) ledger: Option<(ObjectId, Ledger)>,
}

impl State {
    /// The record of the `node` that has `key` within the group, if we wrote it.
    pub(super) fn record(&self, key: &str, node: &Node) -> Option<&NodeRecord> {
        self.ledger.as_ref()?.1.record(key, node)
    }
}

/// Fails unless a commit could go to `name` in `sink`. Gives whether there is a repository already.
///
/// # Errors
/// If one is there that is closed to commits, damaged, or of another version of the format.
pub fn check_destination(sink: &dyn Sink, name: &str, limits: &Limits) -> Result<bool> {
    Folder::new(sink, name, limits).head().map(|head| head.is_some())
}

impl<'a> Folder<'a> {
    pub(super) fn new(sink: &'a dyn Sink, name: &'a str, limits: &'a Limits) -> Self {
        Self { sink, name, location: sink.location(name), limits }
    }

    fn get(&self, file: &str) -> Result<Option<(Revision, Vec<u8>)>> {
        self.sink.read(&names::member(self.name, file))
    }

    pub(super) fn has(&self, file: &str) -> Result<bool> {
        Ok(self.sink.revision(&names::member(self.name, file))?.is_some())
    }

    /// What `decode` makes of a `file` that has to be there.
    pub(super) fn decode<T>(
        &self,
        file: &str,
        decode: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        let bytes = self.get(file)?.ok_or_else(missing);
        bytes.and_then(|(_, bytes)| decode(&bytes)).in_file(&names::member(&self.location, file))
    }

    /// A draft is named after `repo`, so that it reaches the disk before that one is replaced.
    pub(super) fn draft(&self) -> Result<Box<dyn FileDraft + 'a>> {
        self.sink.draft_file(&names::member(self.name, REPO))
    }

    pub(super) fn publish(
        &self,
        draft: Box<dyn FileDraft + '_>,
        file: &str,
        condition: &Condition,
    ) -> Result<()> {
        draft.publish(&names::member(self.name, file), condition)
    }

    /// Writes `file` if `condition` holds, and gives whether it did.
    pub(super) fn put_if(&self, file: &str, bytes: &[u8], condition: &Condition) -> Result<bool> {
        let draft = self.draft()?;
        draft.write_at(0, bytes)?;
        match self.publish(draft, file, condition) {
            Err(error) if error.kind() == ErrorKind::Changed => Ok(false),
            outcome => outcome.map(|()| true),
        }
    }

    /// Writes a `file` that nothing names yet.
    pub(super) fn put(&self, file: &str, bytes: &[u8]) -> Result<()> {
        self.put_if(file, bytes, &Condition::Always).map(drop)
    }

    /// The file `repo` as it is now, if there is one and it may be replaced.
    pub(super) fn head(&self) -> Result<Option<Head>> {
        let Some((revision, file)) = self.get(REPO)? else {
            let earlier = self.get(&names::reference_of_version_1("branch", MAIN))?;
            return earlier.map_or(Ok(None), |_| {
                Err(Error::unsupported("version 1 of Icechunk's format can only be read")
                    .in_file(&self.location)
                    .with_remedy("bring it to version 2 with icechunk.upgrade_icechunk_repository"))
            });
        };
        let repo =
            Repo::decode(&file, self.limits).in_file(&names::member(&self.location, REPO))?;
        repo.check_writable().in_file(&self.location)?;
        Ok(Some(Head { revision, file, repo }))
    }

    /// The snapshot `id` of `repo`, for a commit into `group`.
    pub(super) fn state(&self, repo: &Repo, id: ObjectId, group: &str) -> Result<State> {
        let nodes =
            self.decode(&names::file(SNAPSHOTS, id), |it| snapshot::decode(it, self.limits))?;
        let candidates = ledger::candidates(&repo.lineage(id), [group].into_iter());
        for id in candidates.into_values().flatten() {
            let file = names::file(LEDGERS, id);
            if let Some((_, bytes)) = self.get(&file)? {
                let ledger = Ledger::decode(&bytes, self.limits);
                let ledger = ledger.in_file(&names::member(&self.location, &file))?;
                return Ok(State { nodes, ledger: Some((id, ledger)) });
            }
        }
        Ok(State { nodes, ledger: None })
    }

    /// The error after which the front door starts again.
    pub(super) fn lost_race(&self) -> Error {
        Condition::lost_race().in_file(&self.location)
    }
}

pub(super) fn missing() -> Error {
    Error::new(ErrorKind::NotFound, "this file of the repository is missing").with_remedy(
        "copy the whole repository again; or, if this version has expired, open a later one",
    )
}
