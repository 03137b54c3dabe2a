//! Puts a set's documents together as groups and arrays, with what its block adds.

use std::collections::{BTreeMap, HashMap, HashSet};

use hdfref_core::{Budget, Error, Limits, Locate, Result};
use hdfref_io::Job;
use hdfref_model::{Array, Attribute, Attributes, Dimension, Group, Manifest, Values, grid};
use serde_json::{Map, Value};

use super::pieces;
use crate::block::{Node, TableRecord};
use crate::zarr::parse::ArrayMetadata;
use crate::zarr::{FILL_VALUE, Version, attributes, names};

/// Each node's documents, by the node's key and the document's name.
#[derive(Debug, Default)]
pub(crate) struct Metadata(BTreeMap<String, HashMap<String, Value>>);

fn split_key(key: &str) -> (&str, &str) {
    key.rsplit_once('/').unwrap_or(("", key))
}

impl Metadata {
    pub(crate) fn is_document(key: &str) -> bool {
        matches!(split_key(key).1, ".zarray" | ".zattrs" | ".zgroup" | "zarr.json")
    }

    pub(crate) fn insert(&mut self, key: &str, document: Value) {
        let (node, name) = split_key(key);
        self.0.entry(node.into()).or_default().insert(name.into(), document);
    }

    /// The version of the set, which is 3 if it holds both, as for zarr.
    pub(super) fn version(&self) -> Option<Version> {
        let has_v3 = self.0.values().any(|documents| documents.contains_key("zarr.json"));
        (!self.0.is_empty()).then_some(if has_v3 { Version::V3 } else { Version::V2 })
    }

    pub(super) fn arrays(
        &self,
        version: Version,
        limits: &Limits,
        budget: &Budget,
    ) -> Vec<(String, Result<ArrayMetadata>)> {
        let parse = |(key, documents): (&String, &HashMap<String, Value>)| {
            let array = array_document(documents, version)?;
            let parse = || match version {
                _ if key.is_empty() => {
                    Err(Error::invalid("the set is one bare array, with no group to name it"))
                }
                Version::V2 => {
                    ArrayMetadata::v2(array, attribute_object(documents, version), limits)
                }
                Version::V3 => ArrayMetadata::v3(array, limits),
            };
            let charged = |parsed: ArrayMetadata| budget.charge(parsed.weight()).map(|()| parsed);
            Some((key.clone(), budget.charge(0).and_then(|()| parse()).and_then(charged)))
        };
        self.0.iter().filter_map(parse).collect()
    }
}

fn array_document(documents: &HashMap<String, Value>, version: Version) -> Option<&Value> {
    match version {
        Version::V2 => documents.get(".zarray"),
        Version::V3 => documents
            .get("zarr.json")
            .filter(|node| node.get("node_type").is_some_and(|kind| kind == "array")),
    }
}

fn attribute_object(documents: &HashMap<String, Value>, version: Version) -> Map<String, Value> {
    let object = match version {
        Version::V2 => documents.get(".zattrs"),
        Version::V3 => documents.get("zarr.json").and_then(|node| node.get("attributes")),
    };
    object.and_then(Value::as_object).cloned().unwrap_or_default()
}

pub(super) struct Tree {
    metadata: Metadata,
    pub(super) version: Version,
    /// The block's nodes by key, each with its place in the order.
    nodes: HashMap<String, (usize, Node)>,
    unknown: Node,
}

impl Tree {
    pub(super) fn new(metadata: Metadata, version: Version, nodes: Vec<Node>) -> Self {
        let nodes = nodes
            .into_iter()
            .enumerate()
            .map(|(place, node)| (names::key(&node.path), (place, node)))
            .collect();
        Self { metadata, version, nodes, unknown: Node::default() }
    }

    pub(super) fn take_tables(&mut self, key: &str) -> Option<Vec<TableRecord>> {
        self.nodes.get_mut(key)?.1.tables.take()
    }

    fn node(&self, key: &str) -> &Node {
        self.nodes.get(key).map_or(&self.unknown, |(_, node)| node)
    }

    /// Parents first, and otherwise as the block has it, else by name.
    fn rank<'k>(&self, key: &'k str) -> (usize, &'k str) {
        (self.nodes.get(key).map_or(usize::MAX, |(place, _)| *place), key)
    }

    fn name<'k>(&'k self, key: &'k str) -> &'k str {
        split_key(self.nodes.get(key).map_or(key, |(_, node)| node.path.trim_end_matches('/'))).1
    }

    pub(super) fn assemble(
        self,
        job: Job<'_>,
        mut arrays: Vec<(String, ArrayMetadata, Manifest)>,
    ) -> Result<Vec<Group>> {
        let nodes = self.metadata.0.iter();
        let declared = nodes
            .filter(|(_, documents)| array_document(documents, self.version).is_none())
            .map(|(key, _)| key.as_str());
        let above = self.metadata.0.keys().map(|key| split_key(key).0);
        let mut keys: Vec<&str> = declared.chain(above).collect();
        keys.sort_by_key(|key| self.rank(key));
        let mut groups = Groups::default();
        keys.into_iter()
            .try_for_each(|key| self.ensure_group(job, key, &mut groups, 0).map(drop))?;

        arrays.sort_by(|a, b| self.rank(&a.0).cmp(&self.rank(&b.0)));
        for (key, metadata, chunks) in arrays {
            let array = self.array(job, &key, metadata, chunks).in_object(&format!("/{key}"))?;
            let index = self.ensure_group(job, split_key(&key).0, &mut groups, 0)?;
            groups.claim(index, &key, &array.name, Kind::Array)?;
            groups.add(index, array);
        }
        Ok(groups.list)
    }

    fn ensure_group(
        &self,
        job: Job<'_>,
        key: &str,
        groups: &mut Groups,
        depth: u64,
    ) -> Result<usize> {
        if let Some(index) = groups.by_key.get(key) {
            return Ok(*index);
        }
        Limits::check("the nesting of groups", depth, job.limits.max_depth, "max_depth")?;
        let parent = (!key.is_empty())
            .then(|| self.ensure_group(job, split_key(key).0, groups, depth.saturating_add(1)))
            .transpose()?;
        let path = match parent {
            Some(parent) => groups.claim(parent, key, self.name(key), Kind::Group)?,
            None => "/".into(),
        };
        let object =
            self.metadata.0.get(key).map(|documents| attribute_object(documents, self.version));
        let dimension = |(name, length, unlimited): &(String, u64, bool)| Dimension {
            name: name.clone(),
            length: *length,
            unlimited: *unlimited,
        };
        let dimensions = self.node(key).dimensions.iter().map(dimension).collect();
        let attributes = self.attributes(job, key, &object.unwrap_or_default());
        let index = groups.list.len();
        groups.list.push(Group { path, attributes, dimensions, arrays: Vec::new() });
        groups.parents.push(parent);
        groups.by_key.insert(key.into(), index);
        Ok(index)
    }

    fn array(
        &self,
        job: Job<'_>,
        key: &str,
        metadata: ArrayMetadata,
        chunks: Manifest,
    ) -> Result<Array> {
        let ArrayMetadata { shape, grid, mut encoding, dimensions, attributes, mut mask, .. } =
            metadata;
        let (node, name) = (self.node(key), self.name(key));
        if let Some(dtype) = node.dtype(&encoding.dtype) {
            mask = mask.and_then(|mask| mask.cast(&dtype).ok());
            encoding.fill.dtype = dtype.clone();
            encoding.dtype = dtype;
        }
        // A chunk that is missing has to read as it does for Zarr.
        let is_complete =
            chunks.is_settled() && grid::element_count(&grid.counts()).ok() == Some(chunks.len());
        if let Some(unwritten) = node.unwritten(&encoding.dtype).filter(|_| is_complete) {
            encoding.fill = unwritten;
        }
        let mut attributes = self.attributes(job, key, &attributes);
        if let Some(mask) = node.mask(mask) {
            // NetCDF's writers give it first, as they create the variable.
            let first = Attribute { name: FILL_VALUE.into(), values: mask };
            let others = attributes.iter().filter(|it| it.name != FILL_VALUE).cloned();
            attributes = [first].into_iter().chain(others).collect();
        }
        let named = node.axes.clone().filter(|axes| axes.len() == shape.len()).or(dimensions);
        Ok(Array {
            name: name.into(),
            dimensions: named.map(Into::into).unwrap_or_else(|| {
                (0..shape.len()).map(|axis| format!("{name}_dim_{axis}")).collect()
            }),
            dtype: encoding.dtype.clone(),
            type_name: node.type_name.clone(),
            attributes,
            pieces: pieces::cut(&shape, &grid, encoding, chunks, job.limits)?,
            shape,
        })
    }

    fn attributes(&self, job: Job<'_>, key: &str, object: &Map<String, Value>) -> Attributes {
        let attribute = |(name, value): (&String, &Value)| {
            let values = self.node(key).attribute(name, value).or_else(|| attributes::infer(value)).unwrap_or_else(|| {
                job.monitor.note(&format!("/{key}: the attribute {name} is kept as JSON text, since it is no array of one type"));
                Values::text(&value.to_string())
            });
            Attribute { name: name.clone(), values }
        };
        object.iter().map(attribute).collect()
    }
}

/// In a set of version 1, the variables `m` and `m/s` are an array and a group of one name.
#[derive(PartialEq, Eq, Hash)]
enum Kind {
    Group,
    Array,
}

#[derive(Default)]
struct Groups {
    list: Vec<Group>,
    parents: Vec<Option<usize>>,
    by_key: HashMap<String, usize>,
    paths: HashSet<(Kind, String)>,
}

impl Groups {
    /// The path of a group's new member. Without one of its own, a writer would lose it or another.
    fn claim(&mut self, index: usize, key: &str, name: &str, kind: Kind) -> Result<String> {
        let path = self.list.get(index).map(|group| group.path_of(name)).unwrap_or_default();
        let cause = match (name.is_empty(), self.paths.insert((kind, path.clone()))) {
            (false, true) => return Ok(path),
            (true, _) => "a group or an array has no name",
            (false, false) => "two groups or two arrays have this name",
        };
        Err(Error::corrupt(cause).in_object(&format!("/{key}")))
    }

    /// Adds `array` to a group, and with it the dimensions that no group above has at that length.
    fn add(&mut self, index: usize, array: Array) {
        for (name, length) in array.dimensions.iter().zip(&array.shape) {
            let scope = std::iter::successors(Some(index), |group| *self.parents.get(*group)?);
            let mut visible = scope.filter_map(|group| {
                Some((
                    group,
                    self.list.get(group)?.dimensions.iter().find(|known| known.name == *name)?,
                ))
            });
            let is_known = visible
                .next()
                .is_some_and(|(group, known)| group == index || known.length == *length);
            if let Some(group) = self.list.get_mut(index).filter(|_| !is_known) {
                group.dimensions.push(Dimension {
                    name: name.clone(),
                    length: *length,
                    unlimited: false,
                });
            }
        }
        if let Some(group) = self.list.get_mut(index) {
            group.arrays.push(array);
        }
    }
}
