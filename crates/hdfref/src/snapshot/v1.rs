//! Version 1, which is only read. Each piece repeats its encoding and its sources.

use std::collections::HashMap;
use std::sync::Arc;

use hdfref_codec::Filter;
use hdfref_io::Job;
use hdfref_model as model;
use hdfref_read::{Hdf5Converter, StoredConversion};
use serde::Deserialize;

use super::tree::{Group, Skipped};
use super::values::{DataType, Number, Scalar, Values, malformed};
use crate::Result;

#[derive(Deserialize)]
pub(super) struct Snapshot {
    groups: Vec<Group<Piece>>,
    inputs: Vec<Source>,
    skipped: Vec<Skipped>,
}

/// Its location, size, time and entity tag.
#[derive(Clone, Deserialize, PartialEq, Eq, Hash)]
struct Source(String, Option<u64>, Option<i64>, Option<String>);

#[derive(Deserialize)]
struct Piece {
    origin: Vec<u64>,
    shape: Vec<u64>,
    skip: Vec<u64>,
    encoding: Encoding,
    chunks: Chunks,
    values: Option<Values>,
}

#[derive(Deserialize)]
struct Encoding {
    dtype: DataType,
    elements: Elements,
    chunk_shape: Vec<u64>,
    axis_order: Option<Vec<usize>>,
    /// HDF5's id, parameters and name.
    filters: Vec<(u16, Vec<u32>, String)>,
    fill: Values,
    recodes: Vec<Recode>,
}

#[derive(Deserialize)]
enum Elements {
    Plain,
    VlenUtf8,
    Converted(StoredConversion, DataType, Option<Source>),
    Computed,
}

#[derive(Deserialize)]
struct Recode {
    unsigned: bool,
    missing: Vec<Scalar>,
    scaling: Option<(Scalar, Scalar)>,
    to: Number,
    missing_as: Option<Scalar>,
}

#[derive(Deserialize)]
struct Chunks {
    ranges: Vec<(u64, u64)>,
    /// Empty while entry `i` has index `i`.
    indexes: Vec<u64>,
    masks: Vec<(usize, u32)>,
    /// Each with the first of the run of entries that lie in it.
    places: Vec<(usize, Place)>,
}

#[derive(Deserialize)]
enum Place {
    File(Source),
    Memory(Vec<u8>),
}

impl Snapshot {
    pub(super) fn restore(self, job: Job<'_>) -> Result<model::DataTree> {
        let mut sources = Sources::default();
        let inputs = self.inputs.into_iter().map(|it| sources.shared(it)).collect();
        let mut piece = |piece: Piece| {
            Ok(model::Piece {
                origin: piece.origin.into(),
                shape: piece.shape.into(),
                skip: piece.skip,
                encoding: Arc::new(piece.encoding.restore(&mut sources)?),
                chunks: piece.chunks.restore(&mut sources)?.into_manifest(job.scratch)?,
                values: piece.values.map(Values::restore).transpose()?.map(Arc::new),
            })
        };
        let groups =
            self.groups.into_iter().map(|it| it.restore(&mut piece)).collect::<Result<_>>()?;
        Ok(model::DataTree {
            groups,
            inputs,
            skipped: self.skipped.into_iter().map(Into::into).collect(),
        })
    }
}

/// One allocation for each source.
#[derive(Default)]
struct Sources(HashMap<Source, Arc<model::Source>>);

impl Sources {
    fn shared(&mut self, source: Source) -> Arc<model::Source> {
        let restore = |source: &Source| {
            let Source(location, size, modified, etag) = source.clone();
            Arc::new(model::Source { location, size, modified, etag, ..Default::default() })
        };
        Arc::clone(self.0.entry(source).or_insert_with_key(restore))
    }
}

impl Encoding {
    fn restore(self, sources: &mut Sources) -> Result<model::Encoding> {
        let elements = match self.elements {
            Elements::Plain => model::Elements::Plain,
            Elements::VlenUtf8 => model::Elements::VlenUtf8,
            Elements::Computed => model::Elements::Computed,
            Elements::Converted(steps, dtype, file) => {
                let file = file.map(|file| sources.shared(file));
                model::Elements::Converted(Arc::new(Hdf5Converter::from_stored(
                    steps,
                    dtype.restore()?,
                    file,
                )))
            }
        };
        let filter = |(id, params, name): (_, _, String)| Filter::from_hdf5(id, params, &name);
        Ok(model::Encoding {
            dtype: self.dtype.restore()?,
            elements,
            chunk_shape: self.chunk_shape,
            axis_order: self.axis_order,
            filters: self.filters.into_iter().map(filter).collect(),
            fill: self.fill.restore()?,
            recodes: self.recodes.into_iter().map(Recode::restore).collect::<Result<_>>()?,
        })
    }
}

impl Recode {
    fn restore(self) -> Result<model::Recode> {
        Ok(model::Recode {
            unsigned: self.unsigned,
            missing: self.missing.into_iter().map(Into::into).collect(),
            valid: [None; 2],
            scaling: self.scaling.map(|(factor, addend)| (factor.into(), addend.into())),
            to: self.to.restore()?,
            missing_as: self.missing_as.map(Into::into),
        })
    }
}

impl Chunks {
    fn restore(self, sources: &mut Sources) -> Result<model::PageBuilder> {
        let place = |(first, place)| match place {
            Place::File(source) => (first, model::Place::File(sources.shared(source))),
            Place::Memory(bytes) => (first, model::Place::Memory(Arc::new(bytes))),
        };
        let places: Vec<_> = self.places.into_iter().map(place).collect();
        let (masks, mut page) =
            (HashMap::<_, _>::from_iter(self.masks), model::PageBuilder::default());
        for (entry, (offset, length)) in self.ranges.into_iter().enumerate() {
            let run = places.partition_point(|(first, _)| *first <= entry).checked_sub(1);
            let place = &places[run.ok_or_else(|| malformed("a chunk lies nowhere"))?].1;
            let index = self.indexes.get(entry).copied().unwrap_or(entry as u64);
            page.push(model::ChunkRef {
                index,
                place,
                offset,
                length,
                mask: masks.get(&entry).copied().unwrap_or(0),
            });
        }
        Ok(page)
    }
}
