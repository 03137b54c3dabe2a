//! Cuts an array's grid into boxes, one for each manifest, and finds what goes into each.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_io::Job;
use hdfref_lower::Overlay;
use hdfref_model::{Page, PageRef, Piece, Place, grid};
use twox_hash::XxHash3_64;

use super::folder::{Folder, State};
use super::format::snapshot::{ArrayNode, Listed, Node};
use super::format::{Extents, Id, NodeId};
use super::names;
use super::saved::SavedManifest;
use crate::plan::Planned;
use crate::zarr::names::{escape, key};

/// The most chunks in a manifest. Readers fetch a whole one to find a chunk.
pub(super) const MANIFEST_CHUNKS: u64 = 100_000;
/// A page that may reach into more boxes than this is loaded, to see which it does.
const MOST_GUESSED_BOXES: u64 = 64;

/// How one array lies in the repository.
pub(super) struct ArraySplit<'a> {
    pub(super) planned: &'a Planned<'a>,
    /// Its key within the group that is written into.
    pub(super) key: String,
    pub(super) node: NodeId,
    /// The node as it is now, if this one is its next version.
    pub(super) earlier: Option<&'a Node>,
    /// The chunks along each axis of the array, and of a box.
    pub(super) counts: Vec<u64>,
    pub(super) split: Vec<u64>,
    pub(super) copies: Page,
}

/// A page of one of an array's pieces.
pub(super) struct Supplier<'a> {
    pub(super) overlay: Arc<Overlay<'a>>,
    pub(super) page: PageRef<'a>,
    /// The manifest that it is, if the array lists that and its chunks stay where they are.
    pub(super) unmoved: Option<&'a SavedManifest>,
}

/// What there is, and was, in one box.
pub(super) struct Parcel<'a> {
    pub(super) layout: &'a ArraySplit<'a>,
    pub(super) cells: Extents,
    pub(super) suppliers: Vec<Arc<Supplier<'a>>>,
    /// Entries of the layout's copies.
    pub(super) copies: Vec<usize>,
    /// The earlier manifests that lie wholly within it.
    pub(super) earlier: Vec<&'a Listed>,
    /// The linear index and a digest of each of its chunks in the other earlier manifests.
    pub(super) strays: Vec<(u64, u64)>,
}

impl<'a> ArraySplit<'a> {
    /// The layout of `planned` as it goes into `group` of `base`. Its large copies lie in `pack`.
    /// If it is new there, its id is made from `seed`.
    pub(super) fn new(
        planned: &'a Planned<'a>,
        (base, group): (&'a State, &str),
        seed: u64,
        pack: Option<&Place>,
    ) -> Result<Self> {
        let (key, counts) = (key(&planned.path()), planned.chunking.grid.counts());
        if counts.iter().any(|count| *count > u32::MAX.into()) {
            let cause = format!("Icechunk holds at most {} chunks along an axis", u32::MAX);
            return Err(Error::new(ErrorKind::Limit, cause).with_remedy("write .json"));
        }
        let has_rank =
            |node: &&Node| node.array.as_ref().is_some_and(|it| it.axes.len() == counts.len());
        let earlier = base.nodes.get(&names::below(group, &key)).map(|it| &**it).filter(has_rank);
        // Boxes that stay as they are need not be written again.
        let in_use = earlier.filter(|node| node.manifests().len() > 1);
        let recorded = in_use.and_then(|node| base.record(&key, node)).map(|it| it.split.clone());
        let is_usable = |split: &Vec<u64>| {
            let volume = grid::element_count(split).unwrap_or(0);
            split.len() == counts.len() && (1..=MANIFEST_CHUNKS).contains(&volume)
        };
        let new_id = Id(XxHash3_64::oneshot_with_seed(seed, key.as_bytes()).to_le_bytes());
        let copies = planned.copies.chunks(pack)?;
        Ok(Self {
            node: earlier.map_or(new_id, |node| node.id),
            split: recorded.filter(is_usable).unwrap_or_else(|| split(planned, &counts, &copies)),
            planned,
            key,
            earlier,
            counts,
            copies,
        })
    }

    /// The array as a snapshot has it.
    pub(super) fn array_node(&self, manifests: Vec<Listed>) -> ArrayNode {
        let array = &self.planned.array;
        let counts = self.counts.iter().map(|count| u32::try_from(*count).unwrap_or(u32::MAX));
        ArrayNode {
            axes: array.shape.iter().copied().zip(counts).collect(),
            dimensions: array.dimensions.iter().map(|name| Some(escape(name).into())).collect(),
            manifests,
        }
    }

    /// The boxes that hold chunks, or did. `digests` gives those of an earlier manifest.
    pub(super) async fn parcels(
        &'a self,
        job: Job<'_>,
        folder: &Folder<'_>,
        digests: impl Fn(&Listed) -> Result<Vec<(u64, u64)>>,
    ) -> Result<Vec<Parcel<'a>>> {
        let mut boxes = Boxes { layout: self, found: BTreeMap::new() };
        let earlier = self.earlier.map_or(&[][..], Node::manifests);
        let listed = BTreeMap::from_iter(earlier.iter().map(|listed| (listed.id, listed)));
        let Planned { array, chunking, .. } = self.planned;
        for piece in &array.pieces {
            let Some(overlay) = chunking.overlay(array, &self.counts, piece) else { continue };
            let overlay = Arc::new(overlay);
            for page in piece.chunks.pages() {
                let unmoved = unmoved(&overlay, piece, page).filter(|saved| {
                    (saved.array.node, &saved.array.snapshot.files.set)
                        == (self.node, &folder.location)
                        && listed.get(&saved.listed.id) == Some(&&saved.listed)
                });
                let supplier = Supplier { overlay: Arc::clone(&overlay), page, unmoved };
                boxes.add(job, Arc::new(supplier)).await?;
            }
        }
        for (entry, copy) in self.copies.iter().enumerate() {
            boxes.at(self.box_of(copy.index)).copies.push(entry);
        }
        for listed in earlier {
            let corner =
                Vec::from_iter(self.boxes_under(&listed.extents).iter().map(|it| it.start));
            if holds(&self.cells_of(&corner), &listed.extents) {
                boxes.at(corner).earlier.push(listed);
                continue;
            }
            for (index, digest) in digests(listed)? {
                boxes.at(self.box_of(index)).strays.push((index, digest));
            }
        }
        Ok(boxes.found.into_values().collect())
    }

    /// The position of the box that holds the chunk with the linear `index`.
    fn box_of(&self, index: u64) -> Vec<u64> {
        let mut position = vec![0; self.counts.len()];
        grid::position_of(index, &self.counts, &mut position);
        for (at, length) in position.iter_mut().zip(&self.split) {
            *at = at.checked_div(*length).unwrap_or(0);
        }
        position
    }

    fn boxes_under(&self, cells: &[Range<u64>]) -> Extents {
        let under = |(cells, length): (&Range<u64>, &u64)| {
            cells.start.checked_div(*length).unwrap_or(0)..cells.end.div_ceil(*length)
        };
        cells.iter().zip(&self.split).map(under).collect()
    }

    fn cells_of(&self, position: &[u64]) -> Extents {
        let cells = |((at, length), count): ((&u64, &u64), &u64)| {
            let start = at.saturating_mul(*length);
            start..start.saturating_add(*length).min(*count)
        };
        position.iter().zip(&self.split).zip(&self.counts).map(cells).collect()
    }
}

struct Boxes<'a> {
    layout: &'a ArraySplit<'a>,
    found: BTreeMap<Vec<u64>, Parcel<'a>>,
}

impl<'a> Boxes<'a> {
    fn at(&mut self, position: Vec<u64>) -> &mut Parcel<'a> {
        let layout = self.layout;
        self.found.entry(position).or_insert_with_key(|position| {
            let (suppliers, copies, earlier, strays) = Default::default();
            Parcel { layout, cells: layout.cells_of(position), suppliers, copies, earlier, strays }
        })
    }

    async fn add(&mut self, job: Job<'_>, supplier: Arc<Supplier<'a>>) -> Result<()> {
        let (layout, overlay) = (self.layout, &supplier.overlay);
        let under = layout.boxes_under(&match supplier.unmoved {
            Some(saved) => saved.listed.extents.clone(),
            None => overlay.box_under(&supplier.page.indexes()),
        });
        let mut positions = BTreeSet::new();
        if volume(&under) <= MOST_GUESSED_BOXES {
            grid::for_each_position(&under, |position| {
                positions.insert(position.to_vec());
                Ok::<_, Error>(())
            })?;
        } else {
            overlay.references(&*supplier.page.load(job).await?, 0..usize::MAX, |chunk| {
                positions.insert(layout.box_of(chunk.index));
            })?;
        }
        for position in positions {
            self.at(position).suppliers.push(Arc::clone(&supplier));
        }
        Ok(())
    }
}

pub(super) fn volume(cells: &[Range<u64>]) -> u64 {
    cells.iter().fold(1, |all, range| all.saturating_mul(range.end.saturating_sub(range.start)))
}

fn holds(outer: &[Range<u64>], inner: &[Range<u64>]) -> bool {
    outer.len() == inner.len()
        && outer
            .iter()
            .zip(inner)
            .all(|(a, b)| a.start <= b.start && b.end <= a.end && !b.is_empty())
}

/// The saved manifest that `page` is, if each of its chunks is the cell that it was.
fn unmoved<'a>(
    overlay: &Overlay<'_>,
    piece: &Piece,
    page: PageRef<'a>,
) -> Option<&'a SavedManifest> {
    let (saved, true) = page.saved::<SavedManifest>()? else { return None };
    let (extents, then, now) = (&saved.listed.extents, &saved.array.counts, piece.grid());
    let bounds = grid::linear_bounds(extents, then)?;
    let stays = overlay.is_at_origin()
        && then.len() == now.len()
        && grid::linear_bounds(extents, &now) == Some(bounds);
    stays.then_some(saved)
}

/// The shape of a box: whole slices across the axis that grows, and as many as a manifest holds.
fn split(planned: &Planned<'_>, counts: &[u64], copies: &Page) -> Vec<u64> {
    let Planned { array, chunking, group, .. } = planned;
    let stored = array.pieces.iter().map(|piece| piece.chunks.len());
    let stored = stored.fold(copies.len() as u64, u64::saturating_add);
    let is_sparse = stored <= MANIFEST_CHUNKS
        && grid::element_count(counts).unwrap_or(u64::MAX) > MANIFEST_CHUNKS
        && array
            .pieces
            .iter()
            .all(|piece| piece.encoding.chunk_shape == chunking.grid.cell_shape());
    if is_sparse {
        return counts.into();
    }
    let is_joined =
        |axis: &usize| array.pieces.iter().any(|it| it.origin.get(*axis).is_some_and(|at| *at > 0));
    let is_unlimited =
        |name: &String| group.dimensions.iter().any(|it| it.unlimited && it.name == *name);
    let growing = (0..counts.len()).find(is_joined);
    let growing = growing.or_else(|| array.dimensions.iter().position(is_unlimited)).unwrap_or(0);
    let others = counts.iter().enumerate().filter(|(axis, _)| *axis != growing);
    let open_ended = [u64::MAX].into_iter().chain(others.map(|(_, count)| (*count).max(1)));
    let mut split = grid::largest_run(&Vec::from_iter(open_ended), MANIFEST_CHUNKS);
    split.truncate(counts.len());
    if let Some(leading) = split.get_mut(..=growing) {
        leading.rotate_left(1);
    }
    split
}
