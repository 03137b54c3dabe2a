//! Whole files, as the library reads and indexes them.

use hdfref_core::{Result, Supply};
use hdfref_io::Job;
use hdfref_model::{DataTree, Span, read_region};
use hdfref_read::{Dataset, IndexOptions, LinkKind, OpenFile, OpenOptions, dimension_names};

use crate::digest::Digest;
use crate::store::{Files, job, with_file};
use crate::supply::Trickle;
use crate::{image, references, testdata};

pub(crate) const LOCATION: &str = "/input/file";
/// Each read is the user's own request, so a target bounds their size and number itself.
const MOST_BYTES: u64 = 1 << 13;
pub(crate) const MOST_READS: usize = 16;

/// Reads a squeezed file: its objects, attributes, links, chunk lists and values.
pub fn file(input: &[u8]) {
    with_file(&image::expand(input), digest);
}

/// Checks that a squeezed file reads the same from a slice as from a source that trickles.
pub fn trickle(input: &[u8]) {
    let bytes = image::expand(input);
    let Some(whole) = with_file(&bytes, digest) else { return };
    let slow = Trickle::new(&bytes);
    let trickled = slow.drive(digest(job(&Files::new(|_| Some(&slow as &dyn Supply)))));
    assert!(trickled.is_none_or(|trickled| trickled == whole), "the two sources differ");
}

/// Indexes a squeezed file, writes its references and reads them back.
pub fn index(input: &[u8]) {
    index_bytes(&image::expand(input));
}

/// Reads and indexes a NetCDF-3 file.
pub fn netcdf3(input: &[u8]) {
    if input.starts_with(b"CDF") {
        with_file(input, digest);
        index_bytes(input);
    }
}

pub(crate) fn index_bytes(bytes: &[u8]) {
    with_file(bytes, async |job| {
        if let Ok(dataset) = model(job, LOCATION).await {
            references::round_trip(job, &dataset).await;
        }
    });
}

pub(crate) async fn model(job: Job<'_>, location: &str) -> Result<DataTree> {
    let memo = Some(&hdfref_read::AttributeMemo::default());
    hdfref_read::index(job, location, &IndexOptions { keep_below: 64, memo, ..Default::default() })
        .await
}

pub(crate) async fn digest(job: Job<'_>) -> Option<u64> {
    let mut digest = Digest::default();
    let root = digest.outcome(OpenFile::open(job, LOCATION, OpenOptions::default()).await)?.root();
    let entries = digest.outcome(root.walk(job, true).await)?;
    for (number, entry) in entries.into_iter().enumerate() {
        digest.add((&entry.path, dimension_names(&entry.path, 2, &entry.attributes)));
        digest.outcome(entry.problem.map_or(Ok(()), Err));
        for attribute in entry.attributes {
            digest.add(attribute.name);
            digest.values(attribute.values);
        }
        let object = match entry.link {
            _ if number > MOST_READS => None,
            LinkKind::Hard => entry.object,
            _ => digest.outcome(root.get(job, &entry.path).await),
        };
        if let Some(Ok(dataset)) = object.as_ref().map(|object| object.dataset()) {
            let listed = chunks(job, dataset, &mut digest).await;
            digest.outcome(listed);
            values(job, dataset, &mut digest).await;
        }
    }
    digest.finish()
}

async fn chunks(job: Job<'_>, dataset: &Dataset, digest: &mut Digest) -> Result<()> {
    let batch = dataset.chunks(job).await?.next(job).await?.unwrap_or_default();
    batch.iter().for_each(|chunk| digest.add((chunk.origin, chunk.offset, chunk.length)));
    if let Some(chunk) = batch.get(batch.len() / 2) {
        digest.add(dataset.chunk_at(job, chunk.origin).await?.is_some());
    }
    Ok(())
}

async fn values(job: Job<'_>, dataset: &Dataset, digest: &mut Digest) {
    let Some(dtype) = digest.outcome(dataset.dtype()) else { return };
    for selection in selections(dataset.shape().unwrap_or(&[0]), dtype.size()) {
        if let Some(array) = digest.outcome(dataset.array(job, Some(&selection)).await) {
            digest.values(read_region(job, &array, &selection).await);
        }
    }
}

/// The start of an array, and every other element of its end.
pub(crate) fn selections(shape: &[u64], element_size: usize) -> [Vec<Span>; 2] {
    let mut room = (MOST_BYTES / element_size.max(1) as u64).clamp(1, 256);
    let mut front = Span::all(shape);
    for span in front.iter_mut().rev() {
        span.count = span.count.min(room);
        room /= span.count.max(1);
    }
    let from_end = |(span, length): (&Span, &u64)| Span {
        start: length - span.count,
        count: span.count.div_ceil(2),
        step: 2,
    };
    let back = front.iter().zip(shape).map(from_end).collect();
    [front, back]
}

/// Each NetCDF-3 test file.
pub fn netcdf3_seeds() -> Vec<Vec<u8>> {
    testdata::files().into_iter().filter(|file| file.starts_with(b"CDF")).collect()
}
