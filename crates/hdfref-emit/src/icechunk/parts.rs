//! Writes the manifest of one box, unless the one that is there says the same.

use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;
use std::sync::Arc;

use hdfref_core::{Error, ErrorKind, Result, Slice};
use hdfref_io::Job;
use hdfref_model::{ChunkRef, Page, PageBuilder, Place, Source, grid};
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use super::folder::Folder;
use super::format::envelope::{self, Kind};
use super::format::manifest::{self, Run, Target};
use super::format::snapshot::Listed;
use super::format::{ObjectId, log};
use super::layout::{ArraySplit, MANIFEST_CHUNKS, Parcel, volume};
use super::ledger::ManifestRecord;
use super::locations;
use super::names::{self, MANIFESTS};
use super::saved::contradiction;
use crate::options::Options;

/// The inline bytes of one manifest. Its file must stay below 2 GiB.
const MOST_INLINE_BYTES: usize = 1 << 30;

/// What one box comes to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Part {
    /// It has none if it holds no chunks.
    pub(super) manifest: Option<(Listed, ManifestRecord)>,
    /// The linear indexes of the chunks that were added, replaced or deleted, rising.
    pub(super) changed: Vec<Range<u64>>,
}

/// What the manifests of all arrays are written with.
pub(super) struct Writer<'a> {
    pub(super) folder: &'a Folder<'a>,
    options: &'a Options,
    /// The block's files by their locations, each with its number there.
    files: HashMap<&'a str, (usize, &'a Source)>,
    /// A digest of that numbering.
    numbering: u64,
    hasher: RandomState,
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        folder: &'a Folder<'a>,
        options: &'a Options,
        files: &[&'a Arc<Source>],
    ) -> Self {
        let numbered =
            files.iter().enumerate().map(|(at, it)| (it.location.as_str(), (at, &***it)));
        let numbering = digest(&Vec::from_iter(files.iter().map(|it| &it.location)));
        Self { folder, options, files: numbered.collect(), numbering, hasher: RandomState::new() }
    }

    /// The part that is in the repository already, if that is known without reading anything.
    pub(super) fn kept(&self, parcel: &Parcel<'_>) -> Option<Part> {
        let ([supplier], [listed]) = (&*parcel.suppliers, &*parcel.earlier) else { return None };
        let saved = supplier.unmoved.filter(|saved| saved.listed.id == listed.id)?;
        let (chunks, bytes, places) = saved.recorded.as_ref()?;
        let is_spelled_alike = |source: &Arc<Source>| {
            let now = self.options.recorded(self.latest(source));
            names::native(&self.folder.location, &source.location).is_some()
                || (now.location == saved.array.snapshot.files.spelling(source)
                    && locations::checksum(&now) == locations::checksum(source))
        };
        let stays = parcel.copies.is_empty()
            && parcel.strays.is_empty()
            && places.iter().filter_map(Place::source).all(is_spelled_alike);
        let record = self.record(*chunks, *bytes, places.iter()).ok().filter(|_| stays)?;
        Some(Part { manifest: Some((saved.listed.clone(), record)), changed: Vec::new() })
    }

    /// The same in each process that would write the same part for `parcel`, given one dataset.
    pub(super) fn signature(&self, parcel: &Parcel<'_>) -> u64 {
        let Parcel { layout, cells, copies, earlier, strays, .. } = parcel;
        let array = (layout.node, &layout.counts, self.numbering);
        digest(&(array, cells, copies.len(), earlier, strays.len()))
    }

    /// A bound on what writing `parcel` adds to a log.
    pub(super) fn log_weight(parcel: &Parcel<'_>) -> u64 {
        let earlier = parcel.earlier.iter().map(|listed| u64::from(listed.references));
        let earlier = earlier.fold(parcel.strays.len() as u64, u64::saturating_add);
        let chunks = volume(&parcel.cells).min(earlier.saturating_add(MANIFEST_CHUNKS));
        log::weight(chunks, parcel.cells.len())
    }

    pub(super) async fn write(&self, job: Job<'_>, parcel: &Parcel<'_>) -> Result<Part> {
        job.check_cancelled()?;
        let (page, layout) = (gather(job, parcel).await?, parcel.layout);
        let runs = self.runs(&page)?;
        let mut before = parcel.strays.clone();
        for listed in &parcel.earlier {
            before.extend(self.digests(layout, listed)?);
        }
        let changed = self.changes(before, &page, &runs);
        let listed = match &*parcel.earlier {
            _ if page.is_empty() => return Ok(Part { manifest: None, changed }),
            [only] if changed.is_empty() && parcel.strays.is_empty() => (*only).clone(),
            _ => {
                let id = ObjectId::random()?;
                let file = manifest::encode(id, (layout.node, &layout.counts), &page, &runs)?;
                self.folder.put(&names::file(MANIFESTS, id), &file)?;
                let references = u32::try_from(page.len()).unwrap_or(u32::MAX);
                Listed { id, extents: parcel.cells.clone(), size: file.len() as u64, references }
            }
        };
        let record = self.record(page.len() as u64, page.stored_size(), page.places())?;
        Ok(Part { manifest: Some((listed, record)), changed })
    }

    /// The linear index and a digest of each chunk that an earlier manifest has within the array.
    pub(super) fn digests(
        &self,
        layout: &ArraySplit<'_>,
        listed: &Listed,
    ) -> Result<Vec<(u64, u64)>> {
        let (limits, mut digests) = (self.folder.limits, Vec::new());
        let part =
            manifest::Part { node: layout.node, counts: &layout.counts, extents: &listed.extents };
        self.folder.decode(&names::file(MANIFESTS, listed.id), |file| {
            manifest::decode(
                &envelope::open(Kind::Manifest, file, limits)?,
                part,
                limits,
                |target| Ok(self.hasher.hash_one(target)),
                |index, target, offset, length| {
                    digests.push((index, self.hasher.hash_one((*target, offset, length))));
                },
            )
        })?;
        Ok(digests)
    }

    /// Where `page` differs from the chunks that were there `before`.
    fn changes(
        &self,
        mut before: Vec<(u64, u64)>,
        page: &Page,
        runs: &[Run<'_>],
    ) -> Vec<Range<u64>> {
        let all = page.indexes();
        if before.is_empty() && all.size_hint().0 == page.len() {
            return Vec::from_iter(Some(all).filter(|all| !all.is_empty()));
        }
        before.sort_unstable();
        let (mut changed, mut before) = (Vec::<Range<u64>>::new(), before.into_iter().peekable());
        let mut add = |index: u64| match changed.last_mut().filter(|last| last.end >= index) {
            Some(last) => last.end = index.saturating_add(1),
            None => changed.push(index..index.saturating_add(1)),
        };
        for (entries, target) in runs {
            let (digest, is_inline) =
                (self.hasher.hash_one(target), matches!(target, Target::Inline(_)));
            for ChunkRef { index, offset, length, .. } in page.among(entries.clone()) {
                while let Some((gone, _)) = before.next_if(|(earlier, _)| *earlier < index) {
                    add(gone);
                }
                let now =
                    || self.hasher.hash_one((digest, if is_inline { 0 } else { offset }, length));
                if before.next_if(|it| it.0 == index).is_none_or(|(_, then)| then != now()) {
                    add(index);
                }
            }
        }
        before.for_each(|(gone, _)| add(gone));
        changed
    }

    /// The dataset may have found since that `source` is the same under another time.
    fn latest<'s>(&'s self, source: &'s Source) -> &'s Source {
        let listed = self.files.get(source.location.as_str()).map(|(_, listed)| *listed);
        let is_same =
            |it: &&Source| source.fingerprint().is_some_and(|own| it.fingerprint() == Some(own));
        listed.filter(is_same).unwrap_or(source)
    }

    fn runs<'p>(&self, page: &'p Page) -> Result<Vec<Run<'p>>> {
        let (mut runs, mut inline_bytes) = (Vec::<Run<'p>>::new(), 0usize);
        for (entries, place) in page.runs() {
            let bytes = match place {
                Place::File(source) => {
                    runs.push((entries, self.target(source)?));
                    continue;
                }
                Place::Memory(bytes) => bytes,
            };
            for (entry, ChunkRef { offset, length, .. }) in entries.clone().zip(page.among(entries))
            {
                Slice(bytes).range(offset..offset.saturating_add(length))?;
                let rest = bytes.get(grid::to_usize(offset)?..).unwrap_or_default();
                let chunk = rest.get(..grid::to_usize(length)?).unwrap_or_default();
                match runs.last_mut() {
                    Some((run, Target::Inline(last))) if std::ptr::eq(*last, chunk) => {
                        run.end = entry.saturating_add(1);
                    }
                    _ => {
                        inline_bytes = inline_bytes.saturating_add(chunk.len());
                        runs.push((entry..entry.saturating_add(1), Target::Inline(chunk)));
                    }
                }
            }
        }
        if inline_bytes > MOST_INLINE_BYTES {
            let cause = "more than 1 GiB of its chunks are inline, which no manifest can hold";
            return Err(Error::new(ErrorKind::Limit, cause).with_remedy("index its files again"));
        }
        Ok(runs)
    }

    fn target(&self, source: &Source) -> Result<Target<'static>> {
        if let Some(id) = names::native(&self.folder.location, &source.location) {
            return Ok(Target::Native(id));
        }
        let recorded = self.options.recorded(self.latest(source));
        Ok(Target::Virtual(locations::url(&recorded.location)?, locations::checksum(&recorded)))
    }

    fn record<'p>(
        &self,
        chunks: u64,
        bytes: u64,
        places: impl Iterator<Item = &'p Place>,
    ) -> Result<ManifestRecord> {
        let (mut files, mut natives, mut has_inline) = (BTreeSet::new(), BTreeSet::new(), false);
        for place in places {
            let Some(Source { location, .. }) = place.source().map(|it| &**it) else {
                has_inline = true;
                continue;
            };
            match (names::native(&self.folder.location, location), self.files.get(&**location)) {
                (Some(id), _) => natives.insert(id),
                (None, Some((number, _))) => files.insert(*number),
                (None, None) => return Err(contradiction()),
            };
        }
        let (files, natives) = (Vec::from_iter(files), Vec::from_iter(natives));
        Ok(ManifestRecord { chunks, bytes, files, natives, has_inline })
    }
}

fn digest(value: &impl Serialize) -> u64 {
    XxHash3_64::oneshot(&serde_json::to_vec(value).unwrap_or_default())
}

/// The chunks of a box, by their linear indexes in the array.
async fn gather(job: Job<'_>, parcel: &Parcel<'_>) -> Result<Page> {
    let (ArraySplit { counts, copies, .. }, cells) = (parcel.layout, &parcel.cells);
    let bounds = grid::linear_bounds(cells, counts).unwrap_or_default();
    let is_one_run = bounds.end.saturating_sub(bounds.start) == volume(cells);
    let (mut chunks, mut cursor) = (PageBuilder::default(), grid::Cursor::new(counts));
    for supplier in &parcel.suppliers {
        let (page, near) = (supplier.page.load(job).await?, supplier.overlay.chunks_over(cells));
        let entries = page.entry_from(near.start)..page.entry_from(near.end);
        if let Some(shift) = supplier.overlay.shift().filter(|_| is_one_run) {
            chunks.append(page.shifted(entries, shift));
            continue;
        }
        supplier.overlay.references(&page, entries, |chunk| {
            if cursor.seek(chunk.index).iter().zip(cells).all(|(at, range)| range.contains(at)) {
                chunks.push(chunk);
            }
        })?;
    }
    parcel.copies.iter().filter_map(|entry| copies.entry(*entry)).for_each(|it| chunks.push(it));
    chunks.finish()
}
