//! Both readers of reference sets, and the writers behind them.

use std::{fs, panic, sync::Once};

use hdfref_core::{Result, Slice, Supply};
use hdfref_emit::{Abilities, Loaded, Options, Origin, Plan, Version, json, parquet};
use hdfref_io::Job;
use hdfref_io::sink::{Condition, DiskSink};
use hdfref_model::{DataTree, read_region};
use serde_json::{Value, json};

use crate::digest::Digest;
use crate::reading::{LOCATION, MOST_READS, model, selections};
use crate::store::{Files, job, with_file};
use crate::supply::finish;
use crate::testdata;

pub(crate) const ORIGIN: Origin<'_> = Origin { location: "/input/set", may_name_local_files: true };
const INLINE_JSON: Abilities = Abilities { sidecar: false, ..json::ABILITIES };

/// Reads kerchunk JSON. Every file that it names holds the same text.
pub fn json_references(input: &[u8]) {
    with_file(input, async |job| consume(job, read_json(job, input).await).await);
}

/// Reads kerchunk Parquet: the metadata, a zero byte, and the first table of every array.
pub fn parquet_references(input: &[u8]) {
    tolerate_caught_panics();
    let Some(end) = input.iter().position(|byte| *byte == 0) else { return };
    let (metadata, table) = (Slice(&input[..end]), Slice(&input[end + 1..]));
    let files = Files::new(|location| match location.rsplit('/').next()? {
        ".zmetadata" => Some(&metadata as &dyn Supply),
        "refs.0.parq" | "file" => Some(&table as &dyn Supply),
        _ => None,
    });
    let job = job(&files);
    finish(async {
        consume(job, parquet::read(job, ORIGIN, parquet::Need::Inventory).await).await
    });
}

/// The reader turns panics of the `parquet` crate into errors, but libFuzzer's hook would abort
/// first. One that escapes still ends the run.
fn tolerate_caught_panics() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if info.location().is_none_or(|place| {
                place.file().contains("hdfref") || place.file().starts_with("src")
            }) {
                usual(info);
            }
        }));
    });
}

pub(crate) async fn read_json(job: Job<'_>, text: &[u8]) -> Result<Loaded> {
    json::read(job, text, ORIGIN).await
}

pub(crate) async fn consume(job: Job<'_>, loaded: Result<Loaded>) {
    if let Some(Loaded { mut dataset, .. }) = Digest::default().outcome(loaded) {
        read_values(job, &dataset).await;
        if dataset.settle(job).await.is_ok() {
            round_trip(job, &dataset).await;
        }
    }
}

pub(crate) async fn read_values(job: Job<'_>, dataset: &DataTree) {
    for (_, array) in dataset.arrays().take(MOST_READS) {
        for selection in selections(&array.shape, array.dtype.size()) {
            Digest::default().values(read_region(job, array, &selection).await);
        }
    }
}

/// Checks that what can be written can be read back, with all its arrays.
pub(crate) async fn round_trip(job: Job<'_>, dataset: &DataTree) {
    dataset.arrays().for_each(|(_, array)| array.validate().unwrap());
    for version in [Version::V2, Version::V3] {
        let options = options(version, 64);
        if let Ok((text, arrays)) = write_json(job, dataset, &options).await
            && let Some(loaded) = read_back(job, &text).await
        {
            assert_eq!(loaded.dataset.arrays().count(), arrays, "{:?}", loaded.dataset.skipped);
        }
    }
}

async fn read_back(job: Job<'_>, text: &[u8]) -> Option<Loaded> {
    match read_json(job, text).await {
        Err(error) if error.kind() == hdfref_core::ErrorKind::Limit => None,
        loaded => Some(loaded.unwrap()),
    }
}

pub(crate) fn options(version: Version, inline_below: u64) -> Options {
    let (zarr, max_copy, skip_unsupported) = (Some(version), 1 << 18, true);
    Options { zarr, inline_below, max_copy, skip_unsupported, ..Options::default() }
}

async fn plan<'a>(
    job: Job<'_>,
    dataset: &'a DataTree,
    options: &'a Options,
    abilities: Abilities,
) -> Result<Plan<'a>> {
    let mut plan = Plan::new(job, dataset, options, abilities).await?;
    plan.copy(job, &mut std::io::sink()).await.map(|_| plan)
}

/// The set's text, and the number of its arrays.
async fn write_json(
    job: Job<'_>,
    dataset: &DataTree,
    options: &Options,
) -> Result<(Vec<u8>, usize)> {
    let (plan, mut text) = (plan(job, dataset, options, INLINE_JSON).await?, Vec::new());
    plan.write_json(job, &mut text, None).await.map(|_| (text, plan.array_count()))
}

/// The references of `file`, as this project writes them.
pub(crate) fn json_of(file: &[u8], version: Version, inline_below: u64) -> Option<Vec<u8>> {
    with_file(file, async |job| {
        let options = options(version, inline_below);
        Some(write_json(job, &model(job, LOCATION).await.ok()?, &options).await.ok()?.0)
    })
}

/// The references of each test file in both versions, also as other writers spell them.
pub fn json_seeds() -> Vec<Vec<u8>> {
    let mut seeds = Vec::new();
    for file in testdata::files() {
        let sets = [(Version::V2, 0), (Version::V2, 512), (Version::V3, 64)];
        seeds
            .extend(sets.into_iter().filter_map(|(version, below)| json_of(&file, version, below)));
    }
    seeds.retain(|seed| seed.len() < 12 << 10);
    let foreign: Vec<_> = seeds.iter().filter_map(|seed| with_templates(seed)).collect();
    [seeds, foreign].concat()
}

/// A set without our block, with metadata as objects, and with `templates` and `gen`.
fn with_templates(set: &[u8]) -> Option<Vec<u8>> {
    let text = str::from_utf8(set).ok()?.replace(LOCATION, "{{u}}");
    let mut refs = serde_json::from_str::<Value>(&text).ok()?["refs"].take();
    for value in refs.as_object_mut()?.values_mut() {
        if let Some(Ok(document @ Value::Object(_))) = value.as_str().map(serde_json::from_str) {
            *value = document;
        }
    }
    let key = refs.as_object()?.keys().find(|key| key.ends_with('0'))?.clone();
    refs.as_object_mut()?.remove(&key);
    let generator = json!({
        "key": format!("{}{{{{i}}}}", key.strip_suffix('0')?),
        "url": "{{f(name=j ~ 'e')}}", "offset": "{{(i + 1) * 8}}", "length": "8",
        "dimensions": {"i": {"stop": 1}, "j": ["fil"]},
    });
    let templates = json!({"u": LOCATION, "f": "/input/{{name}}"});
    let set = json!({"version": 1, "templates": templates, "gen": [generator], "refs": refs});
    serde_json::to_vec(&set).ok()
}

/// Each array of the test files as a set of its own, and the sets that other writers made.
pub fn parquet_seeds() -> Vec<Vec<u8>> {
    let scratch = tempfile::tempdir().unwrap();
    let sink = DiskSink::new(scratch.path());
    for (number, file) in testdata::files().iter().enumerate() {
        with_file(file, async |job| {
            let mut dataset = model(job, LOCATION).await.ok()?;
            dataset.groups.truncate(1);
            let arrays = std::mem::take(&mut dataset.groups[0].arrays);
            for (place, array) in arrays.into_iter().enumerate().take(3) {
                dataset.groups[0].arrays = vec![array];
                let (name, options) = (format!("{number}.{place}"), options(Version::V2, 16));
                let plan = plan(job, &dataset, &options, parquet::ABILITIES).await.ok()?;
                plan.write_parquet(job, &sink, &name, &Condition::Always).await.ok()?;
            }
            Some(())
        });
    }
    let mut seeds = Vec::new();
    let paths = [scratch.path(), &testdata::path("")].map(testdata::files_below).concat();
    for table in paths.iter().filter(|path| path.ends_with("refs.0.parq")) {
        let metadata = table.ancestors().find_map(|up| fs::read(up.join(".zmetadata")).ok());
        seeds.extend(metadata.map(|text| [text, vec![0], fs::read(table).unwrap()].concat()));
    }
    seeds
}
