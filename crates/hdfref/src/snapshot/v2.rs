//! Version 2. Sources and encodings are listed once, and chunks are stored as differences.

use std::any::Any;
use std::collections::HashMap;
use std::sync::Arc;

use hdfref_codec::{Codec, Filter};
use hdfref_io::{Anchor, Fingerprint, Job, Original, Scope};
use hdfref_model as model;
use hdfref_read::{Hdf5Converter, StoredConversion};
use serde::{Deserialize, Serialize};

use super::tree::{Group, Skipped};
use super::values::{DataType, Number, Scalar, Values, malformed};
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
pub(super) struct Snapshot {
    sources: Vec<Source>,
    encodings: Vec<Encoding>,
    groups: Vec<Group<Piece>>,
    inputs: Vec<usize>,
    skipped: Vec<Skipped>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Source {
    location: String,
    size: Option<u64>,
    modified: Option<i64>,
    etag: Option<String>,
    original: Option<(u64, Option<i64>, Option<String>)>,
    fingerprint: Option<StoredFingerprint>,
}

#[derive(Serialize, Deserialize)]
enum StoredFingerprint {
    Content(u64),
    /// The digest, the group, and the patterns kept and dropped.
    Structure(u64, Option<String>, Vec<String>, Vec<String>),
    Anchors(Vec<StoredAnchor>),
}

type StoredAnchor = (u64, u64, Option<(String, u64)>);

#[derive(Serialize, Deserialize)]
struct Piece {
    origin: Vec<u64>,
    shape: Vec<u64>,
    skip: Vec<u64>,
    encoding: usize,
    chunks: Vec<Run>,
    values: Option<Values>,
}

/// Chunks in one place. Each is its index and its offset, both less what follows on the chunk
/// before, then its length and its filter mask.
#[derive(Serialize, Deserialize)]
pub(super) struct Run(Place, Vec<(i64, i64, u64, u32)>);

#[derive(Serialize, Deserialize)]
enum Place {
    File(usize),
    Memory(Vec<u8>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Encoding {
    dtype: DataType,
    elements: Elements,
    chunk_shape: Vec<u64>,
    axis_order: Option<Vec<usize>>,
    /// Each one's number if its codec is unknown, its name and its parameters.
    filters: Vec<(Option<u16>, String, Vec<u32>)>,
    fill: Values,
    recodes: Vec<Recode>,
}

#[derive(Serialize, Deserialize)]
enum Elements {
    Plain,
    VlenUtf8,
    Computed,
    Hdf5(StoredConversion, Option<usize>),
}

#[derive(Serialize, Deserialize)]
struct Recode {
    unsigned: bool,
    missing: Vec<Scalar>,
    valid: [Option<Scalar>; 2],
    scaling: Option<(Scalar, Scalar)>,
    to: Number,
    missing_as: Option<Scalar>,
}

/// Shared values in the order that they were met. It holds them, so that no address is used twice.
pub(super) struct Listed<T>(pub(super) Vec<Arc<T>>, HashMap<usize, usize>);

impl<T> Listed<T> {
    pub(super) fn new() -> Self {
        Self(Vec::new(), HashMap::new())
    }

    fn number(&mut self, item: &Arc<T>) -> usize {
        *self.1.entry(Arc::as_ptr(item).addr()).or_insert_with(|| {
            self.0.push(Arc::clone(item));
            self.0.len() - 1
        })
    }
}

fn listed<T>(list: &[Arc<T>], number: usize) -> Result<Arc<T>> {
    list.get(number).cloned().ok_or_else(|| malformed("it names what it does not list"))
}

impl Snapshot {
    pub(super) async fn of(job: Job<'_>, dataset: &model::DataTree) -> Result<Self> {
        let (mut sources, mut encodings, mut pieces) = (Listed::new(), Listed::new(), Vec::new());
        for piece in Vec::from_iter(dataset.pieces()) {
            let mut chunks = Vec::new();
            for page in piece.chunks.pages() {
                Run::extend(&mut chunks, &*page.load(job).await?, &mut sources);
            }
            pieces.push(Piece {
                origin: piece.origin.to_vec(),
                shape: piece.shape.to_vec(),
                skip: piece.skip.clone(),
                encoding: encodings.number(&piece.encoding),
                chunks,
                values: piece.values.as_deref().map(Into::into),
            });
        }
        let mut pieces = pieces.into_iter();
        Ok(Self {
            groups: dataset.groups.iter().map(|group| Group::of(group, &mut pieces)).collect(),
            inputs: dataset.inputs.iter().map(|input| sources.number(input)).collect(),
            skipped: dataset.skipped.iter().map(Into::into).collect(),
            encodings: encodings
                .0
                .iter()
                .map(|it| Encoding::of(it, &mut sources))
                .collect::<Result<_>>()?,
            sources: sources.0.iter().map(|source| Source::of(source)).collect(),
        })
    }

    pub(super) fn restore(self, job: Job<'_>) -> Result<model::DataTree> {
        let sources = Vec::from_iter(self.sources.into_iter().map(Source::restore).map(Arc::new));
        let encodings = self.encodings.into_iter().map(|it| it.restore(&sources).map(Arc::new));
        let encodings = encodings.collect::<Result<Vec<_>>>()?;
        let mut piece = |piece: Piece| {
            let mut chunks = model::ManifestBuilder::new(job.scratch);
            piece.chunks.into_iter().try_for_each(|run| run.restore(&sources, &mut chunks))?;
            Ok(model::Piece {
                origin: piece.origin.into(),
                shape: piece.shape.into(),
                skip: piece.skip,
                encoding: listed(&encodings, piece.encoding)?,
                chunks: chunks.finish()?,
                values: piece.values.map(Values::restore).transpose()?.map(Arc::new),
            })
        };
        Ok(model::DataTree {
            groups: self
                .groups
                .into_iter()
                .map(|it| it.restore(&mut piece))
                .collect::<Result<_>>()?,
            inputs: self
                .inputs
                .into_iter()
                .map(|it| listed(&sources, it))
                .collect::<Result<_>>()?,
            skipped: self.skipped.into_iter().map(Into::into).collect(),
        })
    }
}

impl Source {
    pub(super) fn of(source: &model::Source) -> Self {
        let fingerprint = source.fingerprint().cloned().map(|fingerprint| match fingerprint {
            Fingerprint::Content(digest) => StoredFingerprint::Content(digest),
            Fingerprint::Structure(digest, scope) => {
                let Scope { group, keep, drop } = Arc::unwrap_or_clone(scope);
                StoredFingerprint::Structure(digest, group, keep, drop)
            }
            Fingerprint::Anchors(anchors) => StoredFingerprint::Anchors(
                anchors.into_iter().map(|it| (it.bytes.start, it.bytes.end, it.array)).collect(),
            ),
        });
        let model::Source { location, size, modified, etag, original, .. } = source.clone();
        let original = original.map(|it| (it.place, it.modified, it.etag));
        Self { location, size, modified, etag, original, fingerprint }
    }

    pub(super) fn restore(self) -> model::Source {
        let Self { location, size, modified, etag, original, fingerprint } = self;
        let original = original.map(|(place, modified, etag)| Original { place, modified, etag });
        let source =
            model::Source { location, size, modified, etag, original, ..Default::default() };
        source.set_fingerprint(match fingerprint {
            Some(StoredFingerprint::Content(digest)) => Fingerprint::Content(digest),
            Some(StoredFingerprint::Structure(digest, group, keep, drop)) => {
                Fingerprint::Structure(digest, Arc::new(Scope { group, keep, drop }))
            }
            Some(StoredFingerprint::Anchors(anchors)) => Fingerprint::Anchors(
                anchors
                    .into_iter()
                    .map(|(start, end, array)| Anchor { bytes: start..end, array })
                    .collect(),
            ),
            None => return source,
        });
        source
    }
}

impl Run {
    pub(super) fn extend(
        runs: &mut Vec<Self>,
        page: &model::Page,
        sources: &mut Listed<model::Source>,
    ) {
        let (mut last, mut next) = (None::<&model::Place>, (0, 0));
        for model::ChunkRef { index, place, offset, length, mask } in page.iter() {
            if !last.replace(place).is_some_and(|last| last.is(place)) {
                let place = match place {
                    model::Place::File(source) => Place::File(sources.number(source)),
                    model::Place::Memory(bytes) => Place::Memory(bytes.to_vec()),
                };
                runs.push(Self(place, Vec::new()));
                next = (0, 0);
            }
            let (index_gap, offset_gap) = (index.wrapping_sub(next.0), offset.wrapping_sub(next.1));
            next = (index.wrapping_add(1), offset.wrapping_add(length));
            if let Some(Self(_, chunks)) = runs.last_mut() {
                chunks.push((index_gap.cast_signed(), offset_gap.cast_signed(), length, mask));
            }
        }
    }

    pub(super) fn restore(
        self,
        sources: &[Arc<model::Source>],
        chunks: &mut model::ManifestBuilder<'_>,
    ) -> Result<()> {
        let place = &match self.0 {
            Place::File(number) => model::Place::File(listed(sources, number)?),
            Place::Memory(bytes) => model::Place::Memory(Arc::new(bytes)),
        };
        let mut next = (0u64, 0u64);
        self.1.into_iter().try_for_each(|(index_gap, offset_gap, length, mask)| {
            let (index, offset) =
                (next.0.wrapping_add_signed(index_gap), next.1.wrapping_add_signed(offset_gap));
            next = (index.wrapping_add(1), offset.wrapping_add(length));
            chunks.push(model::ChunkRef { index, place, offset, length, mask })
        })
    }
}

impl Encoding {
    pub(super) fn of(
        encoding: &model::Encoding,
        sources: &mut Listed<model::Source>,
    ) -> Result<Self> {
        let elements = match &encoding.elements {
            model::Elements::Plain => Elements::Plain,
            model::Elements::VlenUtf8 => Elements::VlenUtf8,
            model::Elements::Computed => Elements::Computed,
            model::Elements::Converted(converter) => {
                let converter = (&**converter as &dyn Any).downcast_ref::<Hdf5Converter>();
                let unknown = || Error::unsupported("a snapshot cannot hold these elements");
                let (steps, file) = converter.ok_or_else(unknown)?.to_stored();
                Elements::Hdf5(steps, file.map(|file| sources.number(file)))
            }
        };
        let filter = |filter: &Filter| match filter.codec {
            Codec::Unknown(number) => (Some(number), filter.name.clone(), filter.params.clone()),
            _ => (None, filter.label(), filter.params.clone()),
        };
        Ok(Self {
            dtype: (&encoding.dtype).into(),
            elements,
            chunk_shape: encoding.chunk_shape.clone(),
            axis_order: encoding.axis_order.clone(),
            filters: encoding.filters.iter().map(filter).collect(),
            fill: (&encoding.fill).into(),
            recodes: encoding.recodes.iter().map(Recode::of).collect(),
        })
    }

    pub(super) fn restore(self, sources: &[Arc<model::Source>]) -> Result<model::Encoding> {
        let dtype = self.dtype.restore()?;
        let elements = match self.elements {
            Elements::Plain => model::Elements::Plain,
            Elements::VlenUtf8 => model::Elements::VlenUtf8,
            Elements::Computed => model::Elements::Computed,
            Elements::Hdf5(steps, file) => {
                let file = file.map(|number| listed(sources, number)).transpose()?;
                model::Elements::Converted(Arc::new(Hdf5Converter::from_stored(
                    steps,
                    dtype.clone(),
                    file,
                )))
            }
        };
        let filter = |(unknown, name, params): (Option<u16>, String, _)| match unknown {
            Some(number) => Ok(Filter { codec: Codec::Unknown(number), params, name }),
            None => Ok(Filter::new(
                Codec::named(&name).ok_or_else(|| malformed("no codec has that name"))?,
                params,
            )),
        };
        Ok(model::Encoding {
            dtype,
            elements,
            chunk_shape: self.chunk_shape,
            axis_order: self.axis_order,
            filters: self.filters.into_iter().map(filter).collect::<Result<_>>()?,
            fill: self.fill.restore()?,
            recodes: self.recodes.into_iter().map(Recode::restore).collect::<Result<_>>()?,
        })
    }
}

impl Recode {
    fn of(recode: &model::Recode) -> Self {
        let model::Recode { unsigned, missing, valid, scaling, to, missing_as } = recode.clone();
        Self {
            unsigned,
            missing: missing.into_iter().map(Into::into).collect(),
            valid: valid.map(|bound| bound.map(Into::into)),
            scaling: scaling.map(|(factor, addend)| (factor.into(), addend.into())),
            to: to.into(),
            missing_as: missing_as.map(Into::into),
        }
    }

    fn restore(self) -> Result<model::Recode> {
        Ok(model::Recode {
            unsigned: self.unsigned,
            missing: self.missing.into_iter().map(Into::into).collect(),
            valid: self.valid.map(|bound| bound.map(Into::into)),
            scaling: self.scaling.map(|(factor, addend)| (factor.into(), addend.into())),
            to: self.to.restore()?,
            missing_as: self.missing_as.map(Into::into),
        })
    }
}
