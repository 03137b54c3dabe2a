//! What was found in each input of a set, and where it went.

use std::hash::Hash;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use hdfref_codec::{Codec, Decoder, Encoder, Filter};
use hdfref_combine::{Input, Traces, Trail};
use hdfref_core::Result;
use hdfref_io::Workers;
use hdfref_model::{DataTree, Lineage, PieceId, Source};
use serde::{Deserialize, Serialize};

use super::placements::{Placements, digest};
use super::reattach::reattach;
use crate::snapshot::StoredSketch;
use crate::snapshot::sketch::{Filling, Sketch};

/// Another release may index a file otherwise, so it starts a ledger of its own.
const RELEASE: &str = env!("CARGO_PKG_VERSION");
/// A ledger may decode to so many bytes, and so many more for each that is stored.
const MOST_BYTES: (usize, usize) = (8 << 20, 200);
/// Inputs that one thread sketches. It is fixed, so that no ledger depends on the number of threads.
const BATCH: usize = 64;

#[derive(Debug, Default)]
pub(crate) struct Ledger {
    pub(crate) entries: Vec<Entry>,
    placements: Placements,
    traces: Arc<Traces>,
}

#[derive(Debug)]
pub(crate) enum Entry {
    /// A file that stands alone, and how many of the sketch's groups are in the input's dataset.
    File(Sketch, usize),
    /// The location and a digest of a set, or of a file that leads to others. These are always loaded.
    Other(String, u64),
}

#[derive(Serialize, Deserialize)]
enum StoredEntry {
    File(Box<StoredSketch>, usize),
    Other(String, u64),
}

impl Entry {
    fn of(Input { name, dataset, outside, .. }: &Input, before: Option<&Sketch>) -> Self {
        match dataset.inputs.as_slice() {
            [own]
                if own.location == *name
                    && own.is_stamped()
                    && dataset.sources().all(|it| it == own) =>
            {
                let groups = dataset.groups.iter().chain(outside.iter().flat_map(|it| &it.groups));
                Self::File(Sketch::of(own, groups, &dataset.skipped, before), dataset.groups.len())
            }
            _ => Self::Other(name.clone(), digest(essence(dataset))),
        }
    }

    /// Tells each piece of `input`, which it describes, that it comes from the entry `number`.
    fn mark(&self, input: &mut Input, number: u32) {
        let Some(sketch) = self.sketch() else {
            return input.dataset.pieces_mut().for_each(|piece| piece.chunks.lineage = None);
        };
        let outside = input.outside.iter_mut().flat_map(|it| it.pieces_mut());
        let pieces = input.dataset.pieces_mut().chain(outside).zip(&sketch.fillings);
        for (at, (piece, filling)) in (0..).zip(pieces) {
            let root = PieceId { input: number, piece: at };
            piece.chunks.lineage = Some(Lineage { root, twin: filling.twin, cuts: 0 });
        }
    }

    pub(crate) fn location(&self) -> &str {
        match self {
            Self::File(sketch, _) => &sketch.source.location,
            Self::Other(location, _) => location,
        }
    }

    fn sketch(&self) -> Option<&Sketch> {
        if let Self::File(sketch, _) = self { Some(sketch) } else { None }
    }

    /// The version of the file that it describes.
    pub(crate) fn source(&self) -> Option<&Arc<Source>> {
        self.sketch().map(|sketch| &sketch.source)
    }

    /// Whether both describe one version of one input.
    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Other(a, first), Self::Other(b, second)) => (a, first) == (b, second),
            _ => self.source().is_some() && self.source() == other.source(),
        }
    }

    /// The input that it describes, with stand-ins for its longer lists of chunks.
    pub(crate) fn input(&self) -> Option<Input> {
        let Self::File(sketch, own) = self else { return None };
        let mut groups = sketch.groups();
        let outside = groups.split_off(groups.len().min(*own));
        let (inputs, skipped) = (vec![Arc::clone(&sketch.source)], sketch.skipped.clone());
        let outside =
            (!outside.is_empty()).then(|| DataTree { groups: outside, ..DataTree::default() });
        let input = Input::new(self.location().into(), DataTree { groups, inputs, skipped });
        Some(Input { outside: outside.map(Box::new), ..input })
    }

    /// Whether chunks have been asked for that only its file can give.
    pub(crate) fn falls_short(&self) -> bool {
        self.sketch().is_some_and(Sketch::falls_short)
    }
}

/// All that changes when an input that is not sketched does.
fn essence(dataset: &DataTree) -> impl Hash {
    let sources = dataset.inputs.iter().chain(dataset.pieces().filter_map(|piece| piece.source()));
    let groups = dataset.groups.iter().map(|group| (&group.path, &group.attributes));
    let arrays =
        dataset.arrays().map(|(_, it)| (&it.name, &it.dimensions, &it.shape, &it.attributes));
    let contents = dataset.inputs.iter().map(|input| format!("{:?}", input.fingerprint()));
    (
        Vec::from_iter(sources),
        Vec::from_iter(groups),
        Vec::from_iter(arrays),
        Vec::from_iter(contents),
    )
}

impl Ledger {
    /// Starts the ledger of `inputs`, and marks their pieces so that they can be found in the result.
    pub(crate) fn open(workers: &Workers, inputs: &mut [Input]) -> Self {
        let traces = Arc::<Traces>::default();
        let mut inputs = Vec::from_iter((0..).zip(inputs));
        let mut batches = inputs.chunks_mut(BATCH);
        let enter = |batch: &mut [(u32, &mut Input)], first: Option<&Sketch>| {
            let mut entries = Vec::<Entry>::with_capacity(batch.len());
            for (number, input) in batch {
                let entry = Entry::of(input, entries.last().map_or(first, Entry::sketch));
                entry.mark(input, *number);
                input.traces = Some(Arc::clone(&traces));
                entries.push(entry);
            }
            entries
        };
        let mut entries = batches.next().map(|batch| enter(batch, None)).unwrap_or_default();
        let usual = entries.last().and_then(Entry::sketch);
        let later = workers.map(batches.collect(), |batch| enter(batch, usual));
        entries.extend(later.into_iter().flatten());
        Self { entries, traces, ..Self::default() }
    }

    /// Notes where the pieces went, and keeps in full those that the set cannot give back.
    pub(crate) fn close(&mut self, combined: &DataTree) {
        self.placements = Placements::of(combined);
        let Trail { consulted, read, twins } = self.traces.take();
        let housed = combined.pieces().filter_map(|piece| Some(piece.chunks.lineage?.root));
        // With one input nothing is compared yet, so the first keeps all that may be later.
        let marks =
            housed.map(|id| (id, id.input == 0)).chain(consulted.into_iter().map(|id| (id, true)));
        for (id, is_kept) in marks {
            self.filling(id).into_iter().for_each(|filling| filling.is_kept = is_kept);
        }
        for (id, values) in read {
            self.piece(id).into_iter().for_each(|(sketch, piece)| sketch.learn(piece, &values));
        }
        self.note_twins(&twins);
    }

    fn note_twins(&mut self, pairs: &[[PieceId; 2]]) {
        let fillings = self.entries.iter().filter_map(Entry::sketch).flat_map(|it| &it.fillings);
        let mut last = fillings.map(|filling| filling.twin).max().unwrap_or(0);
        for pair in pairs {
            let known =
                pair.iter().filter_map(|id| Some(self.filling(*id)?.twin)).find(|it| *it != 0);
            let Some(twin) = known.or_else(|| last.checked_add(1)) else { return };
            last = last.max(twin);
            for id in pair {
                self.filling(*id).into_iter().for_each(|filling| filling.twin = twin);
            }
        }
    }

    fn piece(&mut self, id: PieceId) -> Option<(&mut Sketch, usize)> {
        let entry = self.entries.get_mut(usize::try_from(id.input).ok()?)?;
        let Entry::File(sketch, _) = entry else { return None };
        Some((sketch, usize::try_from(id.piece).ok()?))
    }

    fn filling(&mut self, id: PieceId) -> Option<&mut Filling> {
        self.piece(id).and_then(|(sketch, piece)| sketch.fillings.get_mut(piece))
    }

    /// Gives `dataset` the chunks that it lacks from `old`, the set of this ledger.
    ///
    /// Its input `i` is the entry `numbers[i]`, if that is some.
    pub(crate) fn reattach(
        &self,
        dataset: &mut DataTree,
        old: &DataTree,
        numbers: &[Option<u32>],
    ) -> Result<()> {
        reattach(dataset, old, &self.placements, numbers)
    }

    /// Postcard's bytes, deflated, in base64.
    pub(super) fn encode(&self) -> Option<String> {
        let head = (RELEASE, &self.placements, self.entries.len());
        let (mut bytes, mut before) = (postcard::to_allocvec(&head).ok()?, None);
        for entry in &self.entries {
            let stored = match entry {
                Entry::File(sketch, own) => {
                    StoredEntry::File(StoredSketch::of(sketch, before).ok()?.into(), *own)
                }
                Entry::Other(location, digest) => StoredEntry::Other(location.clone(), *digest),
            };
            (bytes, before) = (postcard::to_extend(&stored, bytes).ok()?, entry.sketch());
        }
        Some(BASE64.encode(Encoder::default().encode(&deflate(), &bytes).ok()?))
    }

    pub(super) fn decode(text: &str) -> Option<Self> {
        let stored = BASE64.decode(text).ok()?;
        let limit = stored.len().saturating_mul(MOST_BYTES.1).saturating_add(MOST_BYTES.0);
        let bytes = Decoder::default().decode_unsized(&deflate(), 0, &stored, limit).ok()?;
        let (_, rest) =
            postcard::take_from_bytes::<&str>(&bytes).ok().filter(|it| it.0 == RELEASE)?;
        let ((placements, count), mut rest) =
            postcard::take_from_bytes::<(Placements, usize)>(rest).ok()?;
        let mut entries = Vec::new();
        for _ in 0..count {
            let (stored, after) = postcard::take_from_bytes(rest).ok()?;
            let before = entries.last().and_then(Entry::sketch);
            entries.push(match stored {
                StoredEntry::File(sketch, own) => Entry::File(sketch.restore(before).ok()?, own),
                StoredEntry::Other(location, digest) => Entry::Other(location, digest),
            });
            rest = after;
        }
        Some(Self { entries, placements, traces: Arc::default() })
    }
}

fn deflate() -> [Filter; 1] {
    [Filter::new(Codec::Deflate, vec![2])]
}
