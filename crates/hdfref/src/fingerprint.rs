//! What a source holds, in few enough bytes to store, so that a copy can be told from a rewrite.
//!
//! Sets keep these digests, so what goes into them must not change from release to release.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use hdfref_core::{Supply, fetch};
use hdfref_io::{Anchor, Fingerprint, Job, Scope};
use hdfref_model::{Array, Attributes, DataTree, Source, Values, json};
use twox_hash::XxHash3_64;

use crate::Result;

/// A file up to this size is digested whole. Opening one over a network has fetched that much.
const SMALL_FILE: u64 = 512 << 10;
/// Of a larger one, so many bytes are digested with its structure.
const FRONT: u64 = 64 << 10;

/// The fingerprint of `file`, which indexes to `dataset` within `scope`.
pub(crate) async fn of(
    job: Job<'_>,
    file: &dyn Supply,
    dataset: &DataTree,
    scope: &Arc<Scope>,
) -> Result<Fingerprint> {
    if file.size() <= SMALL_FILE {
        return content(file).await;
    }
    let mut digest = Digest::default();
    digest.bytes(&fetch(file, 0, FRONT).await?);
    for group in &dataset.groups {
        digest.bytes(group.path.as_bytes());
        digest.attributes(&group.attributes);
        for array in &group.arrays {
            digest.array(job, array).await?;
        }
    }
    Ok(Fingerprint::Structure(XxHash3_64::oneshot(&digest.0), Arc::clone(scope)))
}

/// The fingerprint of all of a small `file`.
pub(crate) async fn content(file: &dyn Supply) -> Result<Fingerprint> {
    let whole = fetch(file, 0, file.size().min(SMALL_FILE)).await?;
    Ok(Fingerprint::Content(XxHash3_64::oneshot(&whole)))
}

/// The fingerprint of the archive at `location`, if it has checksums of its members.
#[cfg(feature = "archives")]
pub(crate) async fn of_archive(job: Job<'_>, location: &str) -> Result<Option<Fingerprint>> {
    let inventory = Box::pin(job.unpacker().inventory(location)).await?;
    Ok(inventory.map(|it| Fingerprint::Structure(XxHash3_64::oneshot(&it), Arc::default())))
}

/// Gives a fingerprint to each archive that holds chunks of `dataset`, which is of a member.
#[cfg(feature = "archives")]
pub(crate) async fn stamp_archives(job: Job<'_>, dataset: &DataTree) -> Result<()> {
    for source in Vec::from_iter(dataset.sources()) {
        if source.fingerprint().is_none() && hdfref_io::archive::is_archive(&source.location) {
            // Nothing shows that a tar file is a copy, so no other version matches its fingerprint.
            let unmatched = || Fingerprint::Structure(0, Arc::default());
            let own = of_archive(job, &source.location).await?;
            source.set_fingerprint(own.unwrap_or_else(unmatched));
        }
    }
    Ok(())
}

/// Eight bytes for each thing that is digested.
#[derive(Default)]
struct Digest(Vec<u8>);

impl Digest {
    fn number(&mut self, number: u64) {
        self.0.extend(number.to_le_bytes());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.number(XxHash3_64::oneshot(bytes));
    }

    fn values(&mut self, values: &Values) {
        match values.dtype.uses_heap() {
            true => self.bytes(json::to_text(values).as_bytes()),
            false => self.bytes(&values.bytes),
        }
    }

    fn attributes(&mut self, attributes: &Attributes) {
        for attribute in attributes.iter() {
            self.bytes(attribute.name.as_bytes());
            self.values(&attribute.values);
        }
    }

    async fn array(&mut self, job: Job<'_>, array: &Array) -> Result<()> {
        self.bytes(array.name.as_bytes());
        array.shape.iter().for_each(|length| self.number(*length));
        self.attributes(&array.attributes);
        let mut chunks = 0u64;
        for piece in &array.pieces {
            // A set holds its own copy of the labels, which a rewrite would leave out of date.
            if let Some(labels) =
                piece.values.as_ref().filter(|_| array.is_coordinate() || array.shape.is_empty())
            {
                self.values(labels);
            }
            for page in piece.chunks.pages() {
                chunks = chunks.wrapping_add(page.load(job).await?.checksum());
            }
        }
        self.number(chunks);
        Ok(())
    }
}

fn packing(array: &Array) -> u64 {
    let bits =
        |name| array.attributes.scalar(name).map_or(0, |it| it.as_f64().to_bits()).to_le_bytes();
    XxHash3_64::oneshot(["scale_factor", "add_offset"].map(bits).as_flattened())
}

/// Gives a chunk of each array as anchors to the sources that are known by their time alone: those
/// of a set from before fingerprints, and the files that links and virtual datasets lead to.
pub(crate) async fn anchor_the_rest(job: Job<'_>, dataset: &DataTree) -> Result<()> {
    let is_bare =
        |source: &Arc<Source>| source.fingerprint().is_none() && source.modified.is_some();
    if !dataset.sources().any(is_bare) {
        return Ok(());
    }
    let inputs: HashSet<&str> = dataset.inputs.iter().map(|it| it.location.as_str()).collect();
    let mut anchors: HashMap<usize, (Arc<Source>, Vec<Anchor>)> = HashMap::new();
    for (_, array) in Vec::from_iter(dataset.arrays()) {
        let (mut seen, mut last) = (HashSet::new(), 0);
        for piece in &array.pieces {
            for page in piece.chunks.pages() {
                for chunk in page.load(job).await?.iter() {
                    let Some(source) = chunk.place.source() else { continue };
                    let address = Arc::as_ptr(source).addr();
                    if std::mem::replace(&mut last, address) == address || !seen.insert(address) {
                        continue;
                    }
                    let is_own = inputs.contains(source.location.as_str())
                        && piece.encoding.recodes.is_empty();
                    let anchor = Anchor {
                        bytes: chunk.offset..chunk.offset.saturating_add(chunk.length),
                        array: is_own.then(|| (array.name.clone(), packing(array))),
                    };
                    anchors
                        .entry(address)
                        .or_insert_with(|| (Arc::clone(source), Vec::new()))
                        .1
                        .push(anchor);
                }
            }
        }
    }
    for (source, anchors) in anchors.into_values().filter(|(source, _)| is_bare(source)) {
        source.set_fingerprint(Fingerprint::Anchors(anchors));
    }
    Ok(())
}

/// Whether a file that indexes to `dataset` has a chunk around each of `anchors`.
pub(crate) async fn holds(job: Job<'_>, dataset: &DataTree, anchors: &[Anchor]) -> Result<bool> {
    let mut sought: Vec<&Anchor> = anchors.iter().collect();
    for (_, array) in Vec::from_iter(dataset.arrays()) {
        let own = (array.name.clone(), packing(array));
        for piece in &array.pieces {
            for page in piece.chunks.pages() {
                let page = page.load(job).await?;
                // Only unfiltered chunks are ever cut.
                let is_around = |chunk: hdfref_model::ChunkRef<'_>,
                                 bytes: &std::ops::Range<u64>| {
                    let end = chunk.offset.saturating_add(chunk.length);
                    (chunk.offset..end) == *bytes
                        || (piece.encoding.filters.is_empty()
                            && chunk.offset <= bytes.start
                            && bytes.end <= end)
                };
                sought.retain(|anchor| {
                    anchor.array.as_ref().is_some_and(|array| *array != own)
                        || !page.iter().any(|chunk| is_around(chunk, &anchor.bytes))
                });
            }
        }
    }
    Ok(sought.is_empty())
}
