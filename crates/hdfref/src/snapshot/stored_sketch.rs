//! A sketch as it is stored: only what differs from the sketch before it.

use std::sync::Arc;

use hdfref_model::{self as model, Outline, PageHandle, Place, grid};
use serde::{Deserialize, Serialize};

use super::sketch::{Filling, HollowGroup, Sketch, StandIn};
use super::tree::{Array, Skipped};
use super::v2::{Encoding, Listed, Run, Source};
use super::values::{Values, malformed};
use crate::Result;

/// A longer list of chunks is always left out.
const MOST_KEPT_CHUNKS: usize = 1 << 10;
/// A file whose datasets link to each other is among its own sources more than once.
const MOST_ALIASES: usize = 1 << 10;

#[derive(Serialize, Deserialize)]
pub(crate) struct StoredSketch {
    source: Source,
    aliases: usize,
    groups: Vec<Group>,
    fillings: Vec<StoredFilling>,
    skipped: Vec<Skipped>,
}

/// `None` stands for what the sketch before has in the same place.
#[derive(Serialize, Deserialize)]
struct Group {
    path: String,
    attributes: Vec<Option<Box<(String, Values)>>>,
    dimensions: Vec<(String, u64, bool)>,
    arrays: Vec<Option<Box<Array<HollowPiece>>>>,
}

/// Its origin, its shape, its skip and its encoding.
#[derive(Serialize, Deserialize)]
struct HollowPiece(Vec<u64>, Vec<u64>, Vec<u64>, Encoding);

/// Its chunks, its twin, and any values, where `None` again stands for those before.
#[derive(Serialize, Deserialize)]
struct StoredFilling(Chunks, u32, Option<Option<Box<Values>>>);

#[derive(Serialize, Deserialize)]
enum Chunks {
    Listed(Vec<Run>),
    Outlined { count: u64, stored_size: u64, has_masks: bool },
}

impl StoredSketch {
    pub(crate) fn of(sketch: &Sketch, before: Option<&Sketch>) -> Result<Self> {
        let mut sources = Listed::new();
        let mut earlier = before.into_iter().flat_map(Sketch::arrays);
        let mut groups = Vec::new();
        for (at, group) in sketch.groups.iter().enumerate() {
            let mut array = |array: &Arc<model::Array>| match earlier.next() {
                Some(earlier) if Arc::ptr_eq(earlier, array) => Ok(None),
                _ => store_array(array, &mut sources).map(|array| Some(Box::new(array))),
            };
            groups.push(Group {
                path: group.path.clone(),
                attributes: store_attributes(group, before.and_then(|it| it.groups.get(at))),
                dimensions: group
                    .dimensions
                    .iter()
                    .map(|it| (it.name.clone(), it.length, it.unlimited))
                    .collect(),
                arrays: group.arrays.iter().map(&mut array).collect::<Result<_>>()?,
            });
        }
        let mut earlier = before.into_iter().flat_map(|before| &before.fillings);
        let filling = |filling| StoredFilling::of(filling, earlier.next(), &mut sources);
        let fillings = sketch.fillings.iter().map(filling).collect();
        if sources.0.len() > MOST_ALIASES || sources.0.iter().any(|it| *it != sketch.source) {
            return Err(malformed("a sketch is of one file"));
        }
        let (source, skipped) = (Source::of(&sketch.source), sketch.skipped.iter().map(Into::into));
        Ok(Self { source, aliases: sources.0.len(), groups, fillings, skipped: skipped.collect() })
    }

    pub(crate) fn restore(self, before: Option<&Sketch>) -> Result<Sketch> {
        let source = Arc::new(self.source.restore());
        let sources = vec![Arc::clone(&source); self.aliases.min(MOST_ALIASES)];
        let mut earlier = before.into_iter().flat_map(Sketch::arrays);
        let mut groups = Vec::new();
        for (at, Group { path, attributes, dimensions, arrays }) in
            self.groups.into_iter().enumerate()
        {
            let array = |array: Option<Box<Array<HollowPiece>>>| match (array, earlier.next()) {
                (Some(array), _) => restore_array(*array, &sources).map(Arc::new),
                (None, earlier) => earlier.cloned().ok_or_else(lacking),
            };
            let dimension =
                |(name, length, unlimited)| model::Dimension { name, length, unlimited };
            groups.push(HollowGroup {
                path,
                attributes: restore_attributes(
                    attributes,
                    before.and_then(|it| it.groups.get(at)),
                )?,
                dimensions: dimensions.into_iter().map(dimension).collect(),
                arrays: arrays.into_iter().map(array).collect::<Result<_>>()?,
            });
        }
        let restoring = Restoring { source: &source, sources: &sources, stand_in: Arc::default() };
        let (mut stored, mut earlier) =
            (self.fillings.into_iter(), before.into_iter().flat_map(|it| &it.fillings));
        let pieces = groups.iter().flat_map(|group| &group.arrays).flat_map(|array| &array.pieces);
        let filling =
            |piece| restoring.filling(stored.next().ok_or_else(lacking)?, piece, earlier.next());
        let fillings = pieces.map(filling).collect::<Result<_>>()?;
        Ok(Sketch {
            source,
            groups,
            fillings,
            skipped: self.skipped.into_iter().map(Into::into).collect(),
        })
    }
}

fn lacking() -> crate::Error {
    malformed("a sketch lacks a part")
}

fn store_array(
    array: &model::Array,
    sources: &mut Listed<model::Source>,
) -> Result<Array<HollowPiece>> {
    let piece = |model::Piece { origin, shape, skip, encoding, .. }: &model::Piece| {
        Ok(HollowPiece(
            origin.to_vec(),
            shape.to_vec(),
            skip.clone(),
            Encoding::of(encoding, sources)?,
        ))
    };
    let pieces: Vec<HollowPiece> = array.pieces.iter().map(piece).collect::<Result<_>>()?;
    Ok(Array::of(array, &mut pieces.into_iter()))
}

fn restore_array(
    array: Array<HollowPiece>,
    sources: &[Arc<model::Source>],
) -> Result<model::Array> {
    let array = array.restore(|HollowPiece(origin, shape, skip, encoding)| {
        let piece =
            model::Piece::new(shape, Arc::new(encoding.restore(sources)?), Default::default());
        Ok(model::Piece { origin: origin.into(), skip, ..piece })
    })?;
    array.validate().map(|()| array)
}

fn store_attributes(
    group: &HollowGroup,
    before: Option<&HollowGroup>,
) -> Vec<Option<Box<(String, Values)>>> {
    let mut earlier = before.into_iter().flat_map(|before| before.attributes.iter());
    let attribute = |it: &model::Attribute| {
        (earlier.next() != Some(it)).then(|| Box::new((it.name.clone(), (&it.values).into())))
    };
    group.attributes.iter().map(attribute).collect()
}

fn restore_attributes(
    stored: Vec<Option<Box<(String, Values)>>>,
    before: Option<&HollowGroup>,
) -> Result<model::Attributes> {
    let before = before.map(|before| &before.attributes);
    if let Some(same) =
        before.filter(|it| it.iter().count() == stored.len() && stored.iter().all(Option::is_none))
    {
        return Ok(same.clone());
    }
    let mut earlier = before.into_iter().flat_map(|before| before.iter());
    let attribute =
        |stored: Option<Box<(String, Values)>>| match (stored.map(|it| *it), earlier.next()) {
            (Some((name, values)), _) => Ok(model::Attribute { name, values: values.restore()? }),
            (None, earlier) => earlier.cloned().ok_or_else(lacking),
        };
    stored.into_iter().map(attribute).collect()
}

fn kept_values(filling: &Filling) -> Option<&Arc<model::Values>> {
    filling.values.as_ref().filter(|_| filling.is_kept)
}

impl StoredFilling {
    fn of(
        filling: &Filling,
        before: Option<&Filling>,
        sources: &mut Listed<model::Source>,
    ) -> Self {
        let Filling { chunks, twin, is_kept, .. } = filling;
        let chunks = match chunks
            .resident()
            .filter(|page| page.is_empty() || (*is_kept && page.len() <= MOST_KEPT_CHUNKS))
        {
            Some(page) => {
                let mut runs = Vec::new();
                Run::extend(&mut runs, page, sources);
                Chunks::Listed(runs)
            }
            None => Chunks::Outlined {
                count: chunks.len(),
                stored_size: chunks.stored_size(),
                has_masks: chunks.has_masks(),
            },
        };
        let unless_as_before = |values: &Arc<model::Values>| {
            (before.and_then(kept_values) != Some(values)).then(|| Box::new((&**values).into()))
        };
        Self(chunks, *twin, kept_values(filling).map(unless_as_before))
    }
}

struct Restoring<'a> {
    source: &'a Arc<model::Source>,
    sources: &'a [Arc<model::Source>],
    stand_in: Arc<StandIn>,
}

impl Restoring<'_> {
    fn filling(
        &self,
        StoredFilling(chunks, twin, values): StoredFilling,
        piece: &model::Piece,
        before: Option<&Filling>,
    ) -> Result<Filling> {
        let values = match values {
            Some(Some(values)) => Some(Arc::new(values.restore()?)),
            Some(None) => {
                Some(before.and_then(|before| before.values.clone()).ok_or_else(lacking)?)
            }
            None => None,
        };
        if values
            .as_ref()
            .is_some_and(|it| (&it.dtype, &*it.shape) != (&piece.encoding.dtype, &*piece.shape))
        {
            return Err(malformed("a sketch's values do not fit their piece"));
        }
        let is_kept = values.is_some() || matches!(chunks, Chunks::Listed(_));
        Ok(Filling { chunks: self.manifest(chunks, piece)?, values, twin, is_kept })
    }

    fn manifest(&self, chunks: Chunks, piece: &model::Piece) -> Result<model::Manifest> {
        match chunks {
            Chunks::Listed(runs) => {
                let mut chunks = model::ManifestBuilder::new(None);
                runs.into_iter().try_for_each(|run| run.restore(self.sources, &mut chunks))?;
                chunks.finish()
            }
            Chunks::Outlined { count, stored_size, has_masks } => {
                let (indexes, places) = (
                    0..grid::element_count(&piece.grid())?,
                    vec![Place::File(Arc::clone(self.source))],
                );
                let outline =
                    Outline { indexes, count, stored_size, has_masks, places, is_exact: true };
                Ok([PageHandle::saved(outline, Arc::<StandIn>::clone(&self.stand_in))]
                    .into_iter()
                    .collect())
            }
        }
    }
}
