//! What we keep of each commit beside Icechunk's own files: the block, and which nodes are ours.
//!
//! Icechunk's next commit drops every spare field of a snapshot, and expiry drops the snapshot. It
//! leaves other folders alone, and keeps the ids of expired snapshots. So the ledger is a file of its
//! own, named after its snapshot, and the end of that snapshot's id tells which group it is about.
//!
//! These types are a stored format. Add only optional fields.

use std::collections::{BTreeMap, HashMap};

use hdfref_core::{Error, Limits, Result};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use twox_hash::XxHash3_64;

use super::format::snapshot::Node;
use super::format::{Id, NodeId, ObjectId, envelope};
use crate::block::Hex;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Ledger {
    /// Its paths count from the group that was written into.
    pub(super) block: Value,
    /// By their keys within that group.
    pub(super) nodes: BTreeMap<String, NodeRecord>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct NodeRecord {
    pub(super) id: NodeId,
    /// A digest of its `zarr.json`. The block is true of that one alone.
    pub(super) digest: Hex,
    /// The names of the attributes that come from the dataset, and not from another writer.
    pub(super) attributes: Vec<String>,
    /// That document with the NaNs and infinities that Icechunk does not take.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) exact: Option<Value>,
    /// The shape of the boxes that an array's manifests are.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) split: Vec<u64>,
    /// A manifest never changes, so its record holds for as long as the array lists it.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) manifests: BTreeMap<ObjectId, ManifestRecord>,
}

/// The outline of a manifest.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct ManifestRecord {
    pub(super) chunks: u64,
    /// The sum of their lengths.
    pub(super) bytes: u64,
    /// The numbers of its files among the block's inputs and others.
    pub(super) files: Vec<usize>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) natives: Vec<ObjectId>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) has_inline: bool,
}

pub(super) fn digest(document: &[u8]) -> Hex {
    Hex(XxHash3_64::oneshot(document))
}

impl Ledger {
    pub(super) fn decode(file: &[u8], limits: &Limits) -> Result<Self> {
        serde_json::from_slice(&envelope::decompress(file, limits)?).map_err(malformed)
    }

    pub(super) fn encode(&self) -> Result<Vec<u8>> {
        envelope::compress(&serde_json::to_vec(self).map_err(malformed)?)
    }

    /// The record of the `node` at `key`, unless another writer has put a new one there.
    pub(super) fn record(&self, key: &str, node: &Node) -> Option<&NodeRecord> {
        self.nodes.get(key).filter(|record| record.id == node.id)
    }
}

fn malformed(error: serde_json::Error) -> Error {
    Error::corrupt(format!("hdfref's record of a commit is malformed: {error}"))
        .with_remedy("remove this file; the repository reads without it")
}

fn mark(bytes: &[u8]) -> u32 {
    u32::try_from(XxHash3_64::oneshot(bytes) >> 32).unwrap_or(0)
}

/// The mark of the group that `id` is about, if it is the id of a snapshot with a ledger.
fn group_mark(Id([random @ .., a, b, c, d]): ObjectId) -> u32 {
    u32::from_le_bytes([a, b, c, d]) ^ mark(&random)
}

/// A new id for a snapshot that has a ledger of `group`.
pub(super) fn snapshot_id(group: &str) -> Result<ObjectId> {
    let mut id = ObjectId::random()?;
    let correction = group_mark(id) ^ mark(group.as_bytes());
    for (byte, bits) in id.0.iter_mut().skip(8).zip(correction.to_le_bytes()) {
        *byte ^= bits;
    }
    Ok(id)
}

/// The snapshots of a `lineage` that may have the latest ledger of one of `groups`, in its order.
///
/// Another writer's id looks like one of ours once in four billion times, and then has no ledger.
pub(super) fn candidates<'g>(
    lineage: &[ObjectId],
    groups: impl Iterator<Item = &'g str>,
) -> BTreeMap<&'g str, Vec<ObjectId>> {
    const FOR_A_GROUP: usize = 2;
    let groups: HashMap<u32, &str> = groups.map(|it| (mark(it.as_bytes()), it)).collect();
    let mut found = BTreeMap::<_, Vec<_>>::new();
    for id in lineage {
        if let Some(group) = groups.get(&group_mark(*id)) {
            let ids = found.entry(*group).or_default();
            ids.extend((ids.len() < FOR_A_GROUP).then_some(id));
        }
    }
    found
}
