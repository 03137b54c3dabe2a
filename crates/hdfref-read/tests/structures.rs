//! Values and attributes equal libhdf5's, from local files and from a source that has to be awaited.
#![cfg(test)]

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::task::Poll;

use hdfref_core::{ErrorKind, Limits, Result, poll_once};
use hdfref_io::{Job, Monitor, SourceOptions, Sources, Workers};
use hdfref_model::{Span, Values, json, read_all, read_region};
use hdfref_read::{Dataset, Entry, IndexOptions, Kind, OpenFile, OpenOptions, index, text};
use serde_json::{Value, json};

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap().join("testdata/structures")
}

fn location(name: &str) -> String {
    folder().join(name).to_str().unwrap().into()
}

fn files() -> Vec<String> {
    let names =
        folder().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    names.filter(|name| !name.ends_with(".json")).collect()
}

fn expected(name: &str) -> Option<Vec<Value>> {
    let text = || std::fs::read(folder().join(name).with_extension("json")).unwrap();
    (!name.ends_with(".bin")).then(|| serde_json::from_slice(&text()).unwrap())
}

#[derive(Default)]
struct Notes(Mutex<Vec<String>>);

impl Monitor for Notes {
    fn note(&self, message: &str) {
        self.0.lock().unwrap().push(message.into());
    }
}

/// Runs `work` to its end, and gives its notes too.
fn run<T>(
    sources: &Sources<'_>,
    limits: &Limits,
    work: impl AsyncFnOnce(Job<'_>) -> Result<T>,
) -> (Result<T>, Vec<String>) {
    let (session, notes) = (sources.session(), Notes::default());
    let job = Job { monitor: &notes, ..Job::new(&session, &Workers::Caller, limits) };
    let fetch = async |location: String, ranges: Vec<Range<u64>>| {
        let bytes = std::fs::read(location)?;
        let index = |at: u64| usize::try_from(at).unwrap();
        Ok(ranges
            .iter()
            .map(|range| bytes[index(range.start)..index(range.end)].to_vec())
            .collect())
    };
    let Poll::Ready(outcome) = poll_once(session.drive(work(job), fetch)) else {
        panic!("the source never waits")
    };
    (outcome, notes.0.lock().unwrap().clone())
}

fn local<T>(work: impl AsyncFnOnce(Job<'_>) -> Result<T>) -> (Result<T>, Vec<String>) {
    run(&Sources::new(SourceOptions::default()), &Limits::default(), work)
}

fn as_json(values: &Values) -> Value {
    serde_json::from_str(&json::to_text(values)).unwrap()
}

async fn read(job: Job<'_>, name: &str, path: &str, options: OpenOptions) -> Result<Value> {
    let object = OpenFile::open(job, &location(name), options)
        .await?
        .root()
        .get(job, path.as_bytes())
        .await?;
    Ok(as_json(&read_all(job, &object.dataset()?.array(job, None).await?).await?))
}

async fn check_file(job: Job<'_>, name: &str, wanted: &[Value]) -> Result<()> {
    let entries = OpenFile::open(job, &location(name), OpenOptions::default())
        .await?
        .root()
        .walk(job, true)
        .await?;
    assert_eq!(entries.len(), wanted.len(), "{name}");
    for (Entry { path, object, attributes, problem, .. }, wanted) in entries.iter().zip(wanted) {
        let place = format!("{name} {}", text(path));
        assert!(problem.is_none() && wanted["path"] == text(path), "{place}: {problem:?}");
        if let Some(wanted) = wanted.get("attributes") {
            let found =
                attributes.iter().map(|it| (text(&it.name), as_json(it.values.as_ref().unwrap())));
            assert_eq!(&Value::Object(found.collect()), wanted, "{place}");
        }
        if let (Some(Kind::Dataset(dataset)), Some(values)) =
            (object.as_ref().map(|it| it.kind()), wanted.get("values"))
        {
            assert_eq!(json!(dataset.shape()), wanted["shape"], "{place}");
            let whole = read_all(job, &dataset.array(job, None).await?).await?;
            assert_eq!(&as_json(&whole), values, "{place}");
            check_slice(job, dataset, &whole).await?;
        }
    }
    Ok(())
}

/// An array that knows only the chunks of a selection gives that selection's values.
async fn check_slice(job: Job<'_>, dataset: &Dataset, whole: &Values) -> Result<()> {
    let span = |length: &u64| Span {
        start: length / 3,
        step: 3,
        count: (length - length / 3).div_ceil(3),
    };
    let selection: Vec<Span> = whole.shape.iter().map(span).collect();
    let part = read_region(job, &dataset.array(job, Some(&selection)).await?, &selection).await?;
    assert_eq!(as_json(&part), as_json(&whole.select(&selection)?), "{}", dataset.path());
    Ok(())
}

#[test]
fn every_file_reads_as_its_oracle_does() {
    for name in files() {
        let Some(wanted) = expected(&name) else { continue };
        let mut awaited = Sources::new(SourceOptions::default());
        for name in files() {
            awaited.mount_async(&location(&name), folder().join(&name).metadata().unwrap().len());
        }
        for sources in [Sources::new(SourceOptions::default()), awaited] {
            run(&sources, &Limits::default(), async |job| check_file(job, &name, &wanted).await)
                .0
                .unwrap();
        }
    }
}

#[test]
fn the_index_holds_the_same_values() {
    for name in files().into_iter().filter(|name| name != "links.h5") {
        let Some(wanted) = expected(&name) else { continue };
        let (checked, _) = local(async |job| {
            let dataset = index(
                job,
                &location(&name),
                &IndexOptions {
                    keep_below: 20,
                    holes: hdfref_read::Holes::Fill,
                    ..Default::default()
                },
            )
            .await?;
            assert_eq!(dataset.skipped, []);
            for wanted in wanted.iter().filter(|wanted| wanted.get("values").is_some()) {
                let array = dataset.array(wanted["path"].as_str().unwrap()).unwrap();
                array.validate()?;
                assert_eq!(
                    as_json(&read_all(job, array).await?),
                    wanted["values"],
                    "{name} {}",
                    array.name
                );
            }
            Ok(())
        });
        checked.unwrap();
    }
}

#[test]
fn links_are_followed_but_not_out_of_the_folder() {
    let follow = |path, allow_outside| {
        local(async |job| read(job, "links.h5", path, OpenOptions { allow_outside }).await).0
    };
    assert_eq!(follow("/group/up/group/relative", false).unwrap(), json!([1, 2, 3]));
    assert_eq!(follow("external/contiguous", false).unwrap(), json!([[1, 2], [3, 4], [5, 6]]));
    assert_eq!(follow("dangling", false).unwrap_err().kind(), ErrorKind::NotFound);
    assert!(follow("cycle", false).unwrap_err().to_string().contains("cycle"));
    assert!(follow("outside", false).unwrap_err().to_string().contains("allow_outside"));
    assert!(follow("outside", true).unwrap().is_array());

    let (dataset, notes) =
        local(async |job| index(job, &location("links.h5"), &IndexOptions::default()).await);
    let skipped: Vec<_> =
        dataset.unwrap().skipped.into_iter().map(|skipped| skipped.path).collect();
    assert_eq!(skipped, ["/cycle", "/outside"]);
    assert!(
        notes.len() == 2 && notes[0].contains("/dangling") && notes[1].contains("/group/up"),
        "{notes:?}"
    );
}

#[test]
fn what_is_filled_in_or_rounded_is_told() {
    for (name, path, word) in
        [("virtual.h5", "missing", "absent.h5"), ("types.h5", "quadruple", "rounded")]
    {
        let (_, notes) = local(async |job| read(job, name, path, OpenOptions::default()).await);
        assert!(
            matches!(&notes[..], [note] if note.contains(path) && note.contains(word)),
            "{notes:?}"
        );
    }
}

#[test]
fn an_aligned_virtual_dataset_points_at_its_sources_chunks() {
    let dataset =
        local(async |job| index(job, &location("virtual.h5"), &filling()).await).0.unwrap();
    let pieces = &dataset.array("/stacked").unwrap().pieces;
    let sources: Vec<_> =
        pieces.iter().map(|piece| piece.source().map(|it| it.location.clone())).collect();
    assert_eq!(sources, [Some(location("earliest.h5")), None, Some(location("virtual.h5"))]);
    assert!(pieces.iter().all(|piece| piece.values.is_none()));
}

#[test]
fn damaged_bytes_never_panic() {
    let limits = Limits { max_chunk_size: 1 << 20, ..Limits::default() };
    let (mut state, mut refused) = (1u64, 0);
    for name in [
        "earliest.h5",
        "deep_trees.h5",
        "sizes_2_2.h5",
        "types.h5",
        "virtual.h5",
        "cdf5.nc",
        "classic.nc",
    ] {
        let original = std::fs::read(location(name)).unwrap();
        for _ in 0..40 {
            let mut bytes = original.clone();
            for _ in 0..4 {
                state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
                let [.., value, _, low, high] = state.to_le_bytes();
                bytes[usize::from(u16::from_le_bytes([low, high])) % original.len()] = value;
            }
            let mut sources = Sources::new(SourceOptions::default());
            sources.mount_bytes("damaged", bytes);
            let (outcome, _) = run(&sources, &limits, async |job| {
                OpenFile::open(job, "damaged", OpenOptions::default())
                    .await?
                    .root()
                    .walk(job, true)
                    .await?;
                index(job, "damaged", &IndexOptions { keep_below: 4096, ..Default::default() })
                    .await
            });
            refused += usize::from(!outcome.is_ok_and(|dataset| dataset.skipped.is_empty()));
        }
    }
    assert!(refused > 30, "only {refused} damaged files were noticed");
}

fn filling() -> IndexOptions<'static> {
    IndexOptions { holes: hdfref_read::Holes::Fill, ..IndexOptions::default() }
}
