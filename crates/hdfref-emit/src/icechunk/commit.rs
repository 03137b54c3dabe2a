//! Publishes a commit whose manifests are written: snapshots, then one conditional write.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use hdfref_core::{Error, ErrorKind, Locate, Result};
use hdfref_io::Job;
use hdfref_io::sink::Condition;
use serde_json::Value;

use super::containers::{Named, Settings};
use super::folder::{Destination, Folder, Head};
use super::format::log::{self, Changed, NodeChanges};
use super::format::repo::{FIRST_MESSAGE, MAIN, Repo};
use super::format::snapshot::{self, Node, Nodes};
use super::format::{FIRST_SNAPSHOT, Id, ObjectId};
use super::hierarchy::{self, Hierarchy};
use super::ledger::Ledger;
use super::names::{self, BACKUPS, LEDGERS, LOGS, REPO, SNAPSHOTS};

/// Each lost race means that another run has committed, so about this many can go at once.
const MOST_RACES: usize = 256;
/// The year 3000, from which the names of backups count down, in milliseconds since 1970.
const END_OF_TIME: u64 = 32_503_680_000_000;

/// One of the snapshots of a commit. It has several if one log cannot list all its chunks.
pub(super) struct Step<'a> {
    pub(super) id: ObjectId,
    /// The manifests that it is the first to list.
    pub(super) manifests: Vec<ObjectId>,
    /// What the first step's log lists. That one also has the nodes, so it is written last.
    pub(super) changed: Vec<Changed<'a>>,
}

pub(super) struct Commit<'a> {
    pub(super) folder: &'a Folder<'a>,
    pub(super) destination: Destination<'a>,
    pub(super) branch: &'a str,
    pub(super) message: String,
    pub(super) hierarchy: Hierarchy<'a>,
    pub(super) block: Value,
    /// The files that chunks lie in.
    pub(super) files: Vec<Named>,
    /// There is at least one.
    pub(super) steps: Vec<Step<'a>>,
}

/// The tip that a commit to `branch` follows. A new branch starts from `main`.
pub(super) fn tip(repo: &Repo, branch: &str) -> Result<ObjectId> {
    let tip = repo.branches.get(branch).or(repo.branches.get(MAIN));
    tip.copied().ok_or_else(|| Error::corrupt("the repository has no branch main"))
}

/// In microseconds since 1970.
fn now() -> u64 {
    let since = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    since.as_micros().try_into().unwrap_or(0)
}

impl Commit<'_> {
    /// Commits on top of the branch, unless another commit has touched the same arrays since the
    /// snapshot `base_id`. Gives the branch's new tip, and the containers that it needs.
    pub(super) fn publish(
        &self,
        job: Job<'_>,
        base_id: ObjectId,
    ) -> Result<(ObjectId, Vec<String>)> {
        let (folder, mut had_branch) = (self.folder, false);
        for race in 0..MOST_RACES {
            job.check_cancelled()?;
            let head = folder.head()?;
            let mut repo = head.as_ref().map_or_else(|| Repo::new(now()), |head| head.repo.clone());
            let mut settings = Settings::of(&repo, folder.limits).in_file(&folder.location)?;
            let has_new_containers = settings.register(&self.files, self.destination.reach)?;
            let containers = Vec::from_iter(settings.serving(&self.files).0);
            // A write whose reply was lost looks like one that was refused.
            if let Some(last) = self.steps.last().filter(|it| repo.snapshots.contains_key(&it.id)) {
                return Ok((last.id, containers));
            }
            let has_branch = repo.branches.contains_key(self.branch);
            if std::mem::replace(&mut had_branch, has_branch) && !has_branch {
                return Err(folder.lost_race());
            }

            let parent = tip(&repo, self.branch).in_file(&folder.location)?;
            let moved = match head.as_ref().filter(|_| parent != base_id) {
                Some(head) => Some(folder.state(&head.repo, parent, self.hierarchy.group)?),
                None => None,
            };
            let is_lost = head.is_none() && base_id != FIRST_SNAPSHOT;
            if is_lost || moved.as_ref().is_some_and(|it| self.hierarchy.is_overtaken(it)) {
                return Err(folder.lost_race());
            }
            let state = moved.as_ref().unwrap_or(self.hierarchy.base);
            let (nodes, records) = self.hierarchy.graft(state).in_file(&folder.location)?;
            let ledger = Ledger { block: self.block.clone(), nodes: records };
            let is_recorded = state.ledger.as_ref().is_some_and(|(_, earlier)| *earlier == ledger);
            if is_recorded && nodes == state.nodes && has_branch && !has_new_containers {
                job.note("the branch holds all this already, so nothing was committed");
                return Ok((parent, containers));
            }

            if has_new_containers || head.is_none() {
                repo.config = Some(settings.encode());
            }
            let changes = hierarchy::changes(&state.nodes, &nodes);
            let id = self.write_snapshots(job, &mut repo, parent, (&nodes, &changes))?;
            folder.put(&names::file(LEDGERS, id), &ledger.encode()?)?;
            job.check_cancelled()?;
            if self.replace(head, repo, id, &settings)? {
                if !has_branch {
                    job.note(format!("the branch {:?} is new, and starts from main", self.branch));
                }
                return Ok((id, containers));
            }
            pause(race)?;
        }
        let cause =
            format!("other writers have committed {MOST_RACES} times in a row before this one");
        Err(Error::new(ErrorKind::Io, cause).in_file(&folder.location).with_remedy("run again"))
    }

    /// Writes the steps' snapshots and the first one's log, and adds them to the history of `repo`.
    fn write_snapshots(
        &self,
        job: Job<'_>,
        repo: &mut Repo,
        mut parent: ObjectId,
        (nodes, changes): (&Nodes, &NodeChanges),
    ) -> Result<ObjectId> {
        let mut snapshots = Vec::new();
        for (number, step) in (1usize..).zip(&self.steps) {
            let message = match self.steps.len() {
                all if number < all => {
                    format!("{} (incomplete: part {number} of {all})", self.message)
                }
                _ => self.message.clone(),
            };
            let time = now().max(repo.time_after(parent));
            repo.add_snapshot(step.id, std::mem::replace(&mut parent, step.id), time, &message);
            snapshots.push((number, step, time, message));
        }
        let write = |(number, step, time, message): (usize, &Step<'_>, u64, String)| {
            if number == 1 {
                let log = log::encode(step.id, changes, &step.changed)?;
                self.folder.put(&names::file(LOGS, step.id), &log)?;
            }
            let later = self.steps.iter().skip(number).flat_map(|step| &step.manifests).collect();
            let file = snapshot::encode(step.id, time, &message, &without(nodes, &later))?;
            self.folder.put(&names::file(SNAPSHOTS, step.id), &file)
        };
        job.workers.map(snapshots, write).into_iter().collect::<Result<()>>().map(|()| parent)
    }

    /// Moves the branch to `id`, unless `repo` is no longer `head`. Gives whether it did.
    fn replace(
        &self,
        head: Option<Head>,
        mut repo: Repo,
        id: ObjectId,
        settings: &Settings,
    ) -> Result<bool> {
        let backup = match &head {
            Some(head) => {
                let countdown = END_OF_TIME.saturating_sub(now() / 1000);
                let name = format!("{REPO}.{countdown}.{}", ObjectId::random()?);
                self.folder.put(&format!("{BACKUPS}/{name}"), &head.file).map(|()| Some(name))?
            }
            None => self.write_first_snapshot(&repo).map(|()| None)?,
        };
        repo.move_branch((self.branch, id), backup, settings.most_operations());
        let condition = Condition::Unchanged(head.map(|head| head.revision));
        self.folder.put_if(REPO, &repo.encode()?, &condition)
    }

    fn write_first_snapshot(&self, repo: &Repo) -> Result<()> {
        let (id, time) = (FIRST_SNAPSHOT, repo.time_after(FIRST_SNAPSHOT).saturating_sub(1));
        let snapshot = snapshot::encode(id, time, FIRST_MESSAGE, &Nodes::new())?;
        let log = log::encode(id, &NodeChanges::default(), &[])?;
        // Another run may be making the repository too, and its files are as good.
        [(SNAPSHOTS, snapshot), (LOGS, log)].iter().try_for_each(|(folder, file)| {
            self.folder
                .put_if(&names::file(folder, id), file, &Condition::Unchanged(None))
                .map(drop)
        })
    }
}

fn without(nodes: &Nodes, manifests: &HashSet<&ObjectId>) -> Nodes {
    let mut nodes = nodes.clone();
    for node in nodes.values_mut() {
        if node.manifests().iter().any(|listed| manifests.contains(&listed.id))
            && let Node { array: Some(array), .. } = Arc::make_mut(node)
        {
            array.manifests.retain(|listed| !manifests.contains(&listed.id));
        }
    }
    nodes
}

/// Waits for a random while, so that runs which have collided do not do so again.
fn pause(race: usize) -> Result<()> {
    let [share] = Id::random()?.0;
    let longest =
        Duration::from_millis(20).saturating_mul(u32::try_from(race.min(25)).unwrap_or(0));
    std::thread::sleep(longest.mul_f32(f32::from(share) / 255.0));
    Ok(())
}
