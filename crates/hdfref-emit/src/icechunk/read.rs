//! Opens one version of a repository, from any writer.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use hdfref_core::{BoxFuture, Budget, Error, Locate, Result};
use hdfref_io::Job;
use hdfref_model::{Manifest, Outline, PageHandle, Place, Source, grid};
use serde_json::json;

use super::containers::Settings;
use super::format::manifest::Target;
use super::format::snapshot::{Listed, Node};
use super::format::{Extents, ObjectId};
use super::ledger::{ManifestRecord, NodeRecord, digest};
use super::names;
use super::saved::{SavedArray, SavedManifest, SavedSnapshot, contradiction};
use super::selection::{Scope, Selection, Wanted};
use crate::block::{self, Block};
use crate::load::{Loaded, Loader, Loading, Metadata, Need, Origin};
use crate::zarr::attributes::parse_python_json;
use crate::zarr::names::{join, key};

/// Arrays whose manifests are loaded at once.
const WINDOW: usize = 16;

/// The virtual dataset of the `wanted` version of the repository at `origin`.
///
/// # Errors
/// If there is no such version, or it is malformed, past a limit, or names files that it may not.
pub fn read<'a>(
    job: Job<'a>,
    origin: Origin<'a>,
    (wanted, scope): (Wanted<'a>, Scope<'a>),
    need: Need,
) -> BoxFuture<'a, Result<Loaded>> {
    Box::pin(async move {
        let selection = Selection::open(job, origin.location, wanted, scope).await?;
        let Merged { block, records } = Merged::of(&selection)?;
        let size = selection.nodes.values().map(|node| node.document.len() as u64).sum();
        let (metadata, budget) = (documents(&selection, &records)?, Budget::new(size, job.limits));
        let loader = Loader::with_block(job, metadata, block, origin, &budget)?;

        let settings =
            selection.repo.as_ref().map(|repo| Settings::of(repo, job.limits)).transpose()?;
        let prefixes = settings.map(|settings| settings.prefixes_by_name()).unwrap_or_default();
        let snapshot = SavedSnapshot::new(selection.snapshot, Arc::clone(&loader.files), prefixes);
        let mut shares = HashMap::<_, u64>::new();
        for listed in selection.nodes.values().flat_map(|node| node.manifests()) {
            shares.entry(listed.id).and_modify(|it| *it = it.saturating_add(1)).or_insert(1);
        }
        let pages = Pages { job, snapshot: Arc::new(snapshot), shares };
        let manifest = async |array: &Loading| {
            let path = names::below(&selection.root, &array.key);
            let node = selection.nodes.get(&path).ok_or_else(contradiction)?;
            let mut manifest = pages.manifest(array, node, records.get(&path)).in_object(&path)?;
            let settled = if need == Need::Inventory { manifest.settle(job).await } else { Ok(()) };
            Ok(settled.map(|()| manifest))
        };
        let walks = Vec::from_iter(loader.arrays.iter().map(manifest));
        let manifests = job.workers.try_join(WINDOW, walks).await?;
        let mut loaded = loader.finish(job, manifests)?;
        let mut seen = HashSet::new();
        loaded.dataset.inputs.retain(|input: &Arc<Source>| {
            names::native(origin.location, &input.location).is_none()
                && seen.insert(input.location.clone())
        });
        Ok(loaded)
    })
}

/// A node's record, and how its ledger's numbers of files count in the merged block.
#[derive(Clone, Copy)]
struct Recorded<'a> {
    record: &'a NodeRecord,
    /// Where the ledger's inputs start among all inputs, and how many they are.
    inputs: (usize, usize),
    /// Where its others start among all files.
    others: usize,
}

impl Recorded<'_> {
    fn file(&self, number: usize) -> Option<usize> {
        let (start, count) = self.inputs;
        number
            .checked_sub(count)
            .map_or(start.checked_add(number), |it| self.others.checked_add(it))
    }
}

/// What all the ledgers say, as far as it is still true.
struct Merged<'a> {
    block: Block,
    /// By the paths of their nodes.
    records: HashMap<String, Recorded<'a>>,
}

impl<'a> Merged<'a> {
    fn of(selection: &'a Selection) -> Result<Self> {
        let blocks = selection.ledgers.values().map(|ledger| Block::parse(ledger.block.clone()));
        let blocks = blocks.collect::<Result<Vec<_>>>()?;
        let all_inputs: usize = blocks.iter().map(|block| block.inputs.len()).sum();
        let (mut merged, mut records) = (Block::default(), HashMap::new());
        let mut is_intact = true;
        for ((group, ledger), block) in selection.ledgers.iter().zip(blocks) {
            let inputs = (merged.inputs.len(), block.inputs.len());
            let others = all_inputs.saturating_add(merged.others.len());
            let start =
                names::below("/", names::within(&selection.root, group).unwrap_or_default());
            for mut described in block.nodes {
                let (key, within) = (key(&described.path), names::below(&start, &described.path));
                let path = names::below(group, &key);
                let Some(node) = selection.nodes.get(&path) else { continue };
                let record = ledger.record(&key, node);
                records.extend(record.map(|record| (path, Recorded { record, inputs, others })));
                described.path = within;
                let is_true = record.is_some_and(|record| record.digest == digest(&node.document));
                is_intact &= is_true;
                merged.nodes.push(if is_true { described } else { described.bare() });
            }
            merged.inputs.extend(block.inputs);
            merged.others.extend(block.others);
            if *group == selection.group {
                merged.recipe = block.recipe;
            }
        }
        if !is_intact {
            forget_resized_dimensions(&mut merged.nodes, selection);
        }
        // A group that lies above one that we wrote into has to come before it.
        merged.nodes.sort_by_key(|node| node.path != "/");
        Ok(Self { block: merged, records })
    }
}

/// Drops each recorded dimension that an array below its group now has at another length.
fn forget_resized_dimensions(described: &mut [block::Node], selection: &Selection) {
    let mut lengths = HashMap::<_, HashSet<u64>>::new();
    for (path, node) in &selection.nodes {
        let axes = node.array.iter().flat_map(|array| array.dimensions.iter().zip(&array.axes));
        for (name, (length, _)) in axes {
            for group in names::ancestors(path) {
                lengths.entry((group, name.as_deref())).or_default().insert(*length);
            }
        }
    }
    for group in described {
        let path = names::below(&selection.root, &key(&group.path));
        group.dimensions.retain(|(name, length, _)| {
            let found = lengths.get(&(path.as_str(), Some(name.as_str())));
            found.is_none_or(|found| found.iter().eq([length]))
        });
    }
}

fn documents(selection: &Selection, records: &HashMap<String, Recorded<'_>>) -> Result<Metadata> {
    let mut metadata = Metadata::default();
    metadata.insert("zarr.json", json!({"node_type": "group"}));
    for (path, node) in &selection.nodes {
        let record = records.get(path).map(|it| it.record);
        let exact =
            record.and_then(|it| it.exact.clone().filter(|_| it.digest == digest(&node.document)));
        let document =
            exact.map_or_else(|| parse_python_json(&node.document), Ok).in_object(path)?;
        let key = names::within(&selection.root, path).unwrap_or_default();
        metadata.insert(&join(key, "zarr.json"), document);
    }
    Ok(metadata)
}

struct Pages<'a> {
    job: Job<'a>,
    snapshot: Arc<SavedSnapshot>,
    /// How often each manifest is listed.
    shares: HashMap<ObjectId, u64>,
}

impl Pages<'_> {
    /// The manifest of `array`, with a page for each of those that its `node` lists.
    fn manifest(
        &self,
        array: &Loading,
        node: &Node,
        recorded: Option<&Recorded<'_>>,
    ) -> Result<Manifest> {
        let (snapshot, counts) = (Arc::clone(&self.snapshot), array.counts.clone());
        let array = Arc::new(SavedArray { snapshot, node: node.id, counts });
        node.manifests().iter().map(|listed| self.page(&array, listed, recorded)).collect()
    }

    fn page(
        &self,
        array: &Arc<SavedArray>,
        listed: &Listed,
        recorded: Option<&Recorded<'_>>,
    ) -> Result<PageHandle> {
        let counts = &array.counts;
        if listed.extents.len() != counts.len() && !counts.is_empty() {
            return Err(Error::corrupt("a manifest has another number of axes than its array"));
        }
        // An array that was made smaller keeps its manifests.
        let axes = listed.extents.iter().zip(counts);
        let cells: Extents =
            axes.map(|(range, count)| range.start..range.end.min(*count)).collect();
        let shape = Vec::from_iter(cells.iter().map(|it| it.end.saturating_sub(it.start)));
        let room = grid::element_count(&shape)?;
        let indexes = grid::linear_bounds(&cells, counts).unwrap_or_default();

        let record = recorded.and_then(|it| Some((it, it.record.manifests.get(&listed.id)?)));
        let recorded = match record.filter(|_| cells == listed.extents) {
            Some((_, record)) if record.chunks > room => return Err(contradiction()),
            Some((recorded, record)) => {
                Some((record.chunks, record.bytes, self.places(recorded, record)?))
            }
            None => None,
        };
        let outline = match recorded.clone() {
            Some((count, stored_size, places)) => {
                Outline { indexes, count, stored_size, has_masks: false, places, is_exact: true }
            }
            None => {
                let count = room.min(listed.references.max(1).into());
                Outline { indexes, count, ..Outline::default() }
            }
        };
        let shares = self.shares.get(&listed.id).copied().unwrap_or(1);
        let saved =
            SavedManifest { array: Arc::clone(array), listed: listed.clone(), shares, recorded };
        Ok(PageHandle::saved(outline, Arc::new(saved)))
    }

    fn places(&self, recorded: &Recorded<'_>, record: &ManifestRecord) -> Result<Vec<Place>> {
        let listed = |number: &usize| {
            let source = recorded.file(*number).and_then(|at| self.snapshot.files.listed.get(at));
            self.snapshot.files.place_in(source.ok_or_else(contradiction)?)
        };
        let others = record.natives.iter().copied().map(Target::Native);
        let others = others.chain(record.has_inline.then_some(Target::Inline(&[])));
        let others = others.map(|target| self.snapshot.place(self.job, target));
        record.files.iter().map(listed).chain(others).collect()
    }
}
