//! The reader of Icechunk repositories.
//!
//! An input is four files, each after its length: `repo`, and the one that stands for every snapshot,
//! ledger and manifest. None is compressed, so that mutations reach their tables.

use hdfref_core::{Slice, Supply};
use hdfref_emit::icechunk::{self, Destination, Need, Scope, Wanted};
use hdfref_emit::{Plan, Version};
use hdfref_io::Reach;
use hdfref_io::sink::{Condition, MemorySink};
use hdfref_model::DataTree;

use crate::reading::{LOCATION, model};
use crate::references::{ORIGIN, consume, options};
use crate::store::{Files, job, with_file};
use crate::supply::finish;
use crate::testdata;

const FOLDERS: [&str; 4] = ["set", "snapshots", "hdfref", "manifests"];
const LEDGER: usize = 2;
/// A file's header ends in the byte that says how it is compressed.
const HEADER: usize = 39;

/// Reads the branch `main`. Every file that it names holds the whole input.
pub fn icechunk_repository(input: &[u8]) {
    let mut rest = input;
    let mut next = || {
        let (length, after) = rest.split_first_chunk()?;
        let (file, after) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        rest = after;
        Some(file)
    };
    let mut parts = FOLDERS.map(|_| next().unwrap_or_default());
    let ledger = zrip::compress(parts[LEDGER], 1).unwrap();
    parts[LEDGER] = &ledger;
    let (parts, whole) = (parts.map(Slice), Slice(input));
    let files = Files::new(|location| {
        let part = FOLDERS.iter().position(|it| location.rsplit('/').nth(1) == Some(it));
        Some(part.map_or(&whole, |part| &parts[part]) as &dyn Supply)
    });
    let (job, main) = (job(&files), (Wanted::Branch(None), Scope::Group("/")));
    finish(async { consume(job, icechunk::read(job, ORIGIN, main, Need::Inventory).await).await });
}

/// The first arrays of each test file, each as a repository of its own.
pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for file in testdata::files() {
        let Ok(mut dataset) = with_file(&file, async |job| model(job, LOCATION).await) else {
            continue;
        };
        dataset.groups.truncate(1);
        for array in std::mem::take(&mut dataset.groups[0].arrays).into_iter().take(3) {
            dataset.groups[0].arrays = vec![array];
            seeds.extend(seed(&file, &dataset).filter(|seed| seed.len() < 16 << 10));
        }
    }
    seeds
}

fn seed(file: &[u8], dataset: &DataTree) -> Option<Vec<u8>> {
    let (sink, options) = (MemorySink::new("/input"), options(Version::V3, 16));
    let (condition, reach) = (&Condition::Always, &|_: &str| Reach::default());
    with_file(file, async |job| {
        let mut plan = Plan::new(job, dataset, &options, icechunk::ABILITIES).await.ok()?;
        let destination = Destination { sink: &sink, name: "set", condition, reach };
        plan.write_icechunk(job, destination).await.ok()
    })?;
    let (objects, mut seed) = (sink.objects(), Vec::new());
    for (part, folder) in FOLDERS.iter().enumerate() {
        // Of the two snapshots, the empty first one is the smaller.
        let within = objects.iter().filter(|(name, _)| name.rsplit('/').nth(1) == Some(folder));
        let (_, file) = within.max_by_key(|(_, file)| file.len())?;
        let plain = match part {
            LEDGER => zrip::decompress(file).ok()?,
            _ => [&file[..HEADER - 1], &[0], &zrip::decompress(&file[HEADER..]).ok()?].concat(),
        };
        seed.extend(u32::try_from(plain.len()).ok()?.to_le_bytes());
        seed.extend(plain);
    }
    Some(seed)
}
