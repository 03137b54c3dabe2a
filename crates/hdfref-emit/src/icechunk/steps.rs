//! Has all the manifests of a commit written, here or elsewhere, in steps that one log can list.

use std::collections::HashMap;

use hdfref_core::{Error, Locate, Result};
use hdfref_io::{Job, io_error};

use super::commit::Step;
use super::format::log::{self, Changed, NodeChanges};
use super::format::{NodeId, ObjectId};
use super::layout::{ArraySplit, Parcel};
use super::ledger;
use super::names::{self, LOGS, MANIFESTS};
use super::parts::{Part, Writer};

/// Manifests that are made at once, each in about 10 MB of memory.
const WINDOW: usize = 16;
/// Snapshots whose manifests are made at once, so that no thread waits for a log.
const STEPS_AT_ONCE: usize = 2;

/// The parts that other processes have written, by the signatures of their parcels.
#[derive(Default)]
pub(super) struct Help(HashMap<u64, Part>);

impl Help {
    pub(super) fn of(shares: &[String]) -> Result<Self> {
        let mut parts = HashMap::new();
        for share in shares {
            let share = serde_json::from_str::<Vec<(u64, Part)>>(share);
            parts
                .extend(share.map_err(|it| Error::invalid(format!("a share is malformed: {it}")))?);
        }
        Ok(Self(parts))
    }

    /// The part of `parcel`, if its writer saw what we see, and wrote where we can find it.
    fn with(&self, writer: &Writer<'_>, parcel: &Parcel<'_>) -> Result<Option<Part>> {
        let Some(part) = self.0.get(&writer.signature(parcel)) else { return Ok(None) };
        let file = part.manifest.as_ref().map(|(listed, _)| names::file(MANIFESTS, listed.id));
        Ok(file.map_or(Ok(true), |file| writer.folder.has(&file))?.then(|| part.clone()))
    }
}

async fn parcels<'a>(
    job: Job<'_>,
    writer: &Writer<'_>,
    layouts: &'a [ArraySplit<'a>],
) -> Result<Vec<Parcel<'a>>> {
    let mut all = Vec::new();
    for layout in layouts {
        let parcels = layout.parcels(job, writer.folder, |it| writer.digests(layout, it)).await;
        all.extend(parcels.in_object(&layout.planned.path())?);
    }
    Ok(all)
}

/// Writes the share `number` of so `many` of the manifests that hold references, for [`Help::of`].
pub(super) async fn write_share<'a>(
    job: Job<'_>,
    writer: &Writer<'_>,
    layouts: &'a [ArraySplit<'a>],
    (number, many): (usize, usize),
) -> Result<String> {
    let mut all = parcels(job, writer, layouts).await?;
    all.retain(|parcel| !parcel.suppliers.is_empty() && writer.kept(parcel).is_none());
    let bound = |number: usize| all.len().saturating_mul(number).checked_div(many).unwrap_or(0);
    let share = all.get(bound(number)..bound(number.saturating_add(1))).unwrap_or_default();
    let write = async |parcel: &Parcel<'a>| {
        let part = writer.write(job, parcel).await.in_object(&parcel.layout.planned.path())?;
        Ok((writer.signature(parcel), part))
    };
    let parts = job.workers.try_join(WINDOW, Vec::from_iter(share.iter().map(write))).await?;
    serde_json::to_string(&parts).map_err(|error| io_error(&error.into()))
}

/// Writes the manifests that change, and the logs of all steps but the first.
pub(super) async fn write<'a>(
    job: Job<'_>,
    writer: &Writer<'_>,
    layouts: &'a [ArraySplit<'a>],
    (group, help): (&str, &Help),
) -> Result<(Vec<(NodeId, Part)>, Vec<Step<'a>>)> {
    let (mut parts, mut batches, mut weight) = (Vec::new(), vec![Vec::new()], 0u64);
    for parcel in parcels(job, writer, layouts).await? {
        if let Some(part) = writer.kept(&parcel) {
            parts.push((parcel.layout.node, part));
            continue;
        }
        let own = Writer::log_weight(&parcel);
        weight = weight.saturating_add(own);
        match batches.last_mut().filter(|it| it.is_empty() || weight <= log::MOST_WEIGHT) {
            Some(batch) => batch.push(parcel),
            None => {
                batches.push(vec![parcel]);
                weight = own;
            }
        }
    }
    let count = batches.len();
    let step = async |(number, batch): (usize, &Vec<Parcel<'a>>)| {
        let id = if number == count { ledger::snapshot_id(group) } else { ObjectId::random() }?;
        let (parts, mut step) = write_step(job, (writer, help), id, batch).await?;
        if number > 1 {
            let log = log::encode(id, &NodeChanges::default(), &std::mem::take(&mut step.changed))?;
            writer.folder.put(&names::file(LOGS, id), &log)?;
        }
        Ok((parts, step))
    };
    let walks = Vec::from_iter((1..).zip(&batches).map(step));
    let (written, steps): (Vec<_>, _) =
        job.workers.try_join(STEPS_AT_ONCE, walks).await?.into_iter().unzip();
    parts.extend(written.into_iter().flatten());
    Ok((parts, steps))
}

async fn write_step<'a>(
    job: Job<'_>,
    (writer, help): (&Writer<'_>, &Help),
    id: ObjectId,
    batch: &[Parcel<'a>],
) -> Result<(Vec<(NodeId, Part)>, Step<'a>)> {
    let write = async |parcel: &Parcel<'a>| match help.with(writer, parcel)? {
        Some(part) => Ok(part),
        None => writer.write(job, parcel).await.in_object(&parcel.layout.planned.path()),
    };
    let written = job.workers.try_join(WINDOW, Vec::from_iter(batch.iter().map(write))).await?;
    let (mut parts, mut step) =
        (Vec::new(), Step { id, manifests: Vec::new(), changed: Vec::new() });
    for (Parcel { layout, .. }, mut part) in batch.iter().zip(written) {
        let runs = std::mem::take(&mut part.changed);
        if !runs.is_empty() {
            step.manifests.extend(part.manifest.as_ref().map(|(listed, _)| listed.id));
            match step.changed.last_mut().filter(|last| last.node == layout.node) {
                Some(last) => last.runs.extend(runs),
                None => {
                    step.changed.push(Changed { node: layout.node, counts: &layout.counts, runs })
                }
            }
        }
        parts.push((layout.node, part));
    }
    step.changed.iter_mut().for_each(|array| array.runs.sort_unstable_by_key(|run| run.start));
    Ok((parts, step))
}
