//! A snapshot: every group and array of one version, with the manifests of each array.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use hdfref_core::{Budget, Error, Limits, Result};
use serde::{Deserialize, Serialize};

use super::Extents;
use super::builder::{Builder, Field, Pointer, narrow};
use super::envelope::{self, Kind};
use super::id::{Id, NodeId, ObjectId};
use super::view::{Table, malformed, required};

// The fields of a snapshot that are read.
const NODES: u16 = 2;
const MANIFESTS_OF_VERSION_1: u16 = 6;
const MANIFESTS: u16 = 7;
// The kinds of node.
const ARRAY: u8 = 1;
const GROUP: u8 = 2;

/// The nodes by their paths, which sort as the format has it.
pub(crate) type Nodes = BTreeMap<String, Arc<Node>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Node {
    pub(crate) id: NodeId,
    /// Its `zarr.json`.
    pub(crate) document: Vec<u8>,
    /// A group has none.
    pub(crate) array: Option<ArrayNode>,
    pub(crate) extra: Option<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ArrayNode {
    /// The elements and the chunks along each axis.
    pub(crate) axes: Vec<(u64, u32)>,
    pub(crate) dimensions: Vec<Option<String>>,
    pub(crate) manifests: Vec<Listed>,
}

/// A manifest, as an array lists it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Listed {
    pub(crate) id: ObjectId,
    pub(crate) extents: Extents,
    /// The size of its file, and its references to the chunks of any array.
    pub(crate) size: u64,
    pub(crate) references: u32,
}

impl Node {
    pub(crate) fn manifests(&self) -> &[Listed] {
        self.array.as_ref().map_or(&[], |array| &array.manifests)
    }
}

/// The nodes of the snapshot in `file`.
pub(crate) fn decode(file: &[u8], limits: &Limits) -> Result<Nodes> {
    let content = envelope::open(Kind::Snapshot, file, limits)?;
    let (snapshot, budget) = (Table::root(&content)?, &Budget::new(content.len() as u64, limits));
    let current =
        snapshot.list(MANIFESTS, budget, |it| Ok((it.id(0)?, (it.u64(1)?, it.u32(2)?))))?;
    let earlier = snapshot.items::<32>(MANIFESTS_OF_VERSION_1)?.unwrap_or_default();
    let files = earlier.iter().filter_map(file_of_version_1).chain(current).collect();
    let count = snapshot.tables(NODES)?.len() as u64;
    Limits::check("the number of groups and arrays", count, limits.max_objects, "max_objects")?;
    let node = |node: Table<'_>| {
        let array = match node.u8(3)? {
            ARRAY => Some(decode_array(required(node.table(4))?, &files, budget)?),
            GROUP => None,
            _ => return Err(malformed()),
        };
        let (id, document) = (node.id(0)?, required(node.owned(2, budget))?);
        let path = checked(required(node.text(1, budget))?, limits)?;
        Ok((path, Arc::new(Node { id, document, array, extra: node.owned(5, budget)? })))
    };
    Ok(snapshot.list(NODES, budget, node)?.into_iter().collect())
}

fn checked(path: String, limits: &Limits) -> Result<String> {
    let names = path.strip_prefix('/').map(|rest| rest.split('/'));
    if path != "/" && names.is_none_or(|mut it| it.any(|name| matches!(name, "" | "." | ".."))) {
        return Err(Error::corrupt(format!("{path:?} is no path of a group or array")));
    }
    let depth = path.matches('/').count() as u64;
    Limits::check("the nesting of groups", depth, limits.max_depth, "max_depth").map(|()| path)
}

fn file_of_version_1(bytes: &[u8; 32]) -> Option<(ObjectId, (u64, u32))> {
    let size = u64::from_le_bytes(*bytes.get(16..)?.first_chunk()?);
    let references = u32::from_le_bytes(*bytes.get(24..)?.first_chunk()?);
    Some((Id(*bytes.first_chunk()?), (size, references)))
}

fn axis_of_version_1(bytes: &[u8; 16]) -> Option<(u64, u32)> {
    let [length, chunk] = [*bytes.first_chunk()?, *bytes.last_chunk()?].map(u64::from_le_bytes);
    Some((length, narrow(length.div_ceil(chunk.max(1)))))
}

fn decode_array(
    array: Table<'_>,
    files: &HashMap<ObjectId, (u64, u32)>,
    budget: &Budget,
) -> Result<ArrayNode> {
    let listed = |manifest: Table<'_>| {
        let (id, ranges) = (manifest.id(0)?, required(manifest.items::<8>(1))?);
        budget.charge(ranges.len().saturating_mul(16) as u64)?;
        let range = |both: u64| both & u64::from(u32::MAX)..both >> 32;
        let extents = ranges.iter().copied().map(u64::from_le_bytes).map(range).collect();
        let (size, references) = *files.get(&id).ok_or_else(malformed)?;
        Ok(Listed { id, extents, size, references })
    };
    let earlier = array.items::<16>(0)?.unwrap_or_default();
    budget.charge(size_of_val(earlier) as u64)?;
    let mut axes = array.list(3, budget, |axis| Ok((axis.u64(0)?, axis.u32(1)?)))?;
    if axes.is_empty() {
        axes.extend(earlier.iter().filter_map(axis_of_version_1));
    }
    let dimensions = array.list(1, budget, |name| name.text(0, budget))?;
    Ok(ArrayNode { axes, dimensions, manifests: array.list(2, budget, listed)? })
}

/// The file of the snapshot `id`, made at `time`, in microseconds since 1970.
pub(crate) fn encode(id: ObjectId, time: u64, message: &str, nodes: &Nodes) -> Result<Vec<u8>> {
    use Field::{Absent, To, U8, U32, U64, Words};
    let mut builder = Builder::default();
    let files: BTreeMap<ObjectId, &Listed> =
        nodes.values().flat_map(|node| node.manifests()).map(|it| (it.id, it)).collect();
    let files = builder.list(files.values(), |builder, file| {
        builder.table(&[Words(&file.id.0), U64(file.size), U32(file.references)])
    });
    let nodes = builder.list(nodes, |builder, (path, node)| {
        let (kind, data) = match &node.array {
            Some(array) => (ARRAY, encode_array(builder, array)),
            None => (GROUP, builder.table(&[])),
        };
        let (path, document) = (builder.text(path), builder.bytes(&node.document));
        let extra = node.extra.as_ref().map(|extra| builder.bytes(extra)).into();
        builder.table(&[Words(&node.id.0), To(path), To(document), U8(kind), To(data), extra])
    });
    let (message, none) = (To(builder.text(message)), To(builder.no_wide_structs()));
    let fields = [Words(&id.0), Absent, To(nodes), U64(time), message, none, none, To(files)];
    envelope::seal(Kind::Snapshot, &builder.finish(&fields))
}

fn encode_array(builder: &mut Builder, array: &ArrayNode) -> Pointer {
    use Field::{To, U32, U64, Words};
    let manifests = builder.list(&array.manifests, |builder, manifest| {
        let ends = manifest.extents.iter().flat_map(|range| [range.start, range.end]);
        let extents = builder.structs(manifest.extents.len(), &Vec::from_iter(ends.map(narrow)));
        builder.table(&[Words(&manifest.id.0), To(extents)])
    });
    let axes = builder.list(&array.axes, |builder, (length, chunks)| {
        builder.table(&[U64(*length), U32(*chunks)])
    });
    let dimensions = (!array.dimensions.is_empty()).then(|| {
        builder.list(&array.dimensions, |builder, name| {
            let name = name.as_ref().map(|name| builder.text(name)).into();
            builder.table(&[name])
        })
    });
    let none = builder.no_wide_structs();
    builder.table(&[To(none), dimensions.into(), To(manifests), To(axes)])
}
