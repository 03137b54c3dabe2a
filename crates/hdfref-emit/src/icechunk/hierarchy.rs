//! Puts a dataset's groups and arrays among those of a snapshot, and leaves the others as they are.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use hdfref_core::{Error, ErrorKind, Locate, Result, Setting, message};
use serde_json::{Map, Value};

use super::documents::{committed, foreign_attributes};
use super::folder::State;
use super::format::NodeId;
use super::format::log::NodeChanges;
use super::format::snapshot::{ArrayNode, Node, Nodes};
use super::ledger::{ManifestRecord, NodeRecord};
use super::names;

const EMPTY_GROUP: &[u8] = br#"{"zarr_format":3,"node_type":"group","attributes":{}}"#;

/// A group or an array of the dataset.
pub(super) struct Member {
    pub(super) document: Vec<u8>,
    pub(super) array: Option<WrittenArray>,
}

pub(super) struct WrittenArray {
    pub(super) id: NodeId,
    pub(super) node: ArrayNode,
    pub(super) split: Vec<u64>,
    /// That of each of the node's manifests.
    pub(super) records: Vec<ManifestRecord>,
}

/// A dataset on its way into one group.
pub(super) struct Hierarchy<'a> {
    pub(super) group: &'a str,
    /// The snapshot that it was made against.
    pub(super) base: &'a State,
    /// By their keys within that group.
    pub(super) members: BTreeMap<String, Member>,
    /// The nodes of other writers that the dataset was made from, and so may replace.
    pub(super) adopted: &'a HashSet<NodeId>,
}

impl Hierarchy<'_> {
    /// The nodes of `tip` with the members in the place of our earlier ones, and the members' records.
    pub(super) fn graft(&self, tip: &State) -> Result<(Nodes, BTreeMap<String, NodeRecord>)> {
        let mut nodes = self.without_leftovers(tip)?;
        for path in names::ancestors(self.group) {
            match nodes.get(path) {
                Some(node) if node.array.is_some() => return Err(in_the_way(path)),
                Some(_) => {}
                None => {
                    let (id, document) = (NodeId::random()?, EMPTY_GROUP.into());
                    let group = Node { id, document, array: None, extra: None };
                    nodes.insert(path.into(), Arc::new(group));
                }
            }
        }
        let mut records = BTreeMap::new();
        for (key, member) in &self.members {
            let path = names::below(self.group, key);
            let (node, record) = self.node(tip, key, nodes.get(&path), member).in_object(&path)?;
            nodes.insert(path, Arc::new(node));
            records.insert(key.clone(), record);
        }
        Ok((nodes, records))
    }

    /// The nodes of `tip`, but for those of ours that the dataset no longer has.
    fn without_leftovers(&self, tip: &State) -> Result<Nodes> {
        let (mut nodes, mut needed) = (Nodes::new(), HashSet::new());
        // Backwards, so that a group comes after all that it holds.
        for (path, node) in tip.nodes.iter().rev() {
            let key = names::within(self.group, path);
            let is_member = |it: &Member| it.array.is_some() == node.array.is_some();
            let stays = match key.and_then(|key| Some((key, tip.record(key, node)?))) {
                None => true,
                Some((key, _)) if self.members.get(key).is_some_and(is_member) => true,
                Some((_, record)) => {
                    node.array.is_none()
                        && (needed.contains(path.as_str())
                            || !foreign_attributes(node, &record.attributes)?.is_empty())
                }
            };
            if stays {
                needed.extend(names::ancestors(path).last());
                nodes.insert(path.clone(), Arc::clone(node));
            }
        }
        Ok(nodes)
    }

    fn node(
        &self,
        tip: &State,
        key: &str,
        earlier: Option<&Arc<Node>>,
        member: &Member,
    ) -> Result<(Node, NodeRecord)> {
        let foreign = match earlier.map(|node| (node, tip.record(key, node))) {
            None => Map::new(),
            Some((node, _)) if node.array.is_some() != member.array.is_some() => {
                return Err(in_the_way(&names::below(self.group, key)));
            }
            Some((node, Some(record))) => foreign_attributes(node, &record.attributes)?,
            Some((node, None)) if self.adopted.contains(&node.id) => Map::new(),
            Some((node, None)) if node.array.is_none() => foreign_attributes(node, &[])?,
            Some(_) => return Err(in_the_way(&names::below(self.group, key))),
        };
        let id = member.array.as_ref().map(|array| array.id).or(earlier.map(|node| node.id));
        let id = id.map_or_else(NodeId::random, Ok)?;
        let (document, mut record) =
            committed(id, &member.document, &self.inherited(key)?, foreign)?;
        if let Some(WrittenArray { node, split, records, .. }) = &member.array {
            record.split.clone_from(split);
            record
                .manifests
                .extend(node.manifests.iter().map(|it| it.id).zip(records.iter().cloned()));
        }
        let array = member.array.as_ref().map(|array| array.node.clone());
        let extra = earlier.and_then(|node| node.extra.clone());
        Ok((Node { id, document, array, extra }, record))
    }

    /// The attributes of other writers that the member at `key` may have brought along from the base.
    fn inherited(&self, key: &str) -> Result<Map<String, Value>> {
        let node = self.base.nodes.get(&names::below(self.group, key));
        let recorded = node.and_then(|node| Some((node, self.base.record(key, node)?)));
        recorded.map_or(Ok(Map::new()), |(node, it)| foreign_attributes(node, &it.attributes))
    }

    /// Whether `tip` differs from the base in anything that a commit of the members stands on.
    pub(super) fn is_overtaken(&self, tip: &State) -> bool {
        let base = self.base;
        let ledger = |state: &State| state.ledger.as_ref().map(|(snapshot, _)| *snapshot);
        let earlier = base.ledger.iter().flat_map(|(_, ledger)| ledger.nodes.keys());
        let array = |state: &'_ State, path: &str| {
            state.nodes.get(path).filter(|node| node.array.is_some()).cloned()
        };
        let differs = |key: &String| {
            let path = names::below(self.group, key);
            array(base, &path) != array(tip, &path)
        };
        ledger(base) != ledger(tip) || self.members.keys().chain(earlier).any(differs)
    }
}

fn in_the_way(path: &str) -> Error {
    let (into, append) = (Setting::text("into", "GROUP"), Setting::on("append"));
    Error::new(
        ErrorKind::Conflict,
        "something else has been written at this path of the repository",
    )
    .in_object(path)
    .with_remedy(message!["write elsewhere with ", into, ", or add to it with ", append])
}

/// What a log has to say of the nodes, if a snapshot has them as `after` and its parent as `before`.
pub(super) fn changes(before: &Nodes, after: &Nodes) -> NodeChanges {
    let mut gone: HashMap<NodeId, &Node> = before.values().map(|it| (it.id, &**it)).collect();
    let mut changes = NodeChanges::default();
    for node in after.values() {
        let fates = if node.array.is_some() { &mut changes.arrays } else { &mut changes.groups };
        match gone.remove(&node.id) {
            None => fates.new.push(node.id),
            Some(earlier) if earlier.document != node.document => fates.updated.push(node.id),
            Some(_) => {}
        }
    }
    for node in gone.into_values() {
        let fates = if node.array.is_some() { &mut changes.arrays } else { &mut changes.groups };
        fates.deleted.push(node.id);
    }
    changes
}
