//! The bucket sink over a store in memory. The Python tests take it through real servers and faults.

use std::collections::BTreeMap;
use std::future::poll_fn;
use std::sync::{Arc, Barrier};

use hdfref_core::{ErrorKind, Result, fetch};
use hdfref_io::object_store::memory::InMemory;
use hdfref_io::sink::{BucketSink, Condition, Sink};
use hdfref_io::{Sources, Store};

use crate::server::content;
use crate::{options, sources};

fn in_memory() -> (Sources<'static>, BucketSink<'static>) {
    let mut remote = options(&[]);
    remote.stores.insert("mem://b", Arc::new(InMemory::new()));
    let sources = sources(remote);
    let (sink, name) = BucketSink::holding("mem://b/d/set/", &sources, Arc::new(())).unwrap();
    assert_eq!(sink.location(&name), "mem://b/d/set");
    (sources, sink)
}

fn read(sources: &Sources<'_>, url: &str) -> Vec<u8> {
    let session = sources.session();
    let whole = session.block_on(async {
        let file = poll_fn(|_| session.open(url)).await?;
        Ok(fetch(&*file, 0, file.size()).await?.to_vec())
    });
    whole.unwrap()
}

fn write_file(sink: &dyn Sink, name: &str, bytes: &[u8], condition: &Condition) -> Result<()> {
    let (draft, (front, back)) = (sink.draft_file(name)?, bytes.split_at(bytes.len() / 2));
    draft.write_at(front.len() as u64, back)?;
    draft.write_at(0, front)?;
    draft.publish(name, condition)
}

fn write_folder(sink: &dyn Sink, text: &str, count: usize, condition: &Condition) -> Result<()> {
    let draft = sink.draft_folder("set", "head", |name| name.starts_with("part"))?;
    (0..count).try_for_each(|number| draft.put(&format!("part{number}"), text.as_bytes()))?;
    draft.publish(text.as_bytes(), condition)
}

fn folder(sources: &Sources<'_>) -> BTreeMap<String, String> {
    let files = sources.expand("mem://b/d/set/", &()).unwrap().into_iter();
    let entry = |url: String| {
        (url.replace("mem://b/d/set/", ""), String::from_utf8(read(sources, &url)).unwrap())
    };
    files.map(|file| entry(file.location)).collect()
}

#[test]
fn a_file_too_large_for_one_write_is_refused_its_condition() {
    let (sources, sink) = in_memory();
    write_file(&sink, "a", b"one", &Condition::Always).unwrap();
    let (draft, revision) = (sink.draft_file("a").unwrap(), sink.revision("a").unwrap());
    draft.write_at(1 << 30, b"!").unwrap();
    let error = draft.publish("a", &Condition::Unchanged(revision)).unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.to_string().contains(".icechunk"));
    assert_eq!(read(&sources, "mem://b/d/a"), b"one");
}

#[test]
fn a_file_is_replaced_only_on_its_condition() {
    let (sources, sink) = in_memory();
    let absent = Condition::Unchanged(None);
    write_file(&sink, "a", b"one", &absent).unwrap();
    let first = Condition::Unchanged(sink.revision("a").unwrap());
    write_file(&sink, "a", b"two", &first).unwrap();
    for stale in [absent, first] {
        assert_eq!(write_file(&sink, "a", b"late", &stale).unwrap_err().kind(), ErrorKind::Changed);
    }
    assert_eq!(read(&sources, "mem://b/d/a"), b"two");
    for bytes in [Vec::new(), content(0..17 << 20)] {
        write_file(&sink, "a", &bytes, &Condition::Always).unwrap();
        assert!(read(&sources, "mem://b/d/a") == bytes);
    }
}

#[test]
fn a_folder_keeps_what_is_kept_or_not_its_own() {
    let (sources, sink) = in_memory();
    write_folder(&sink, "old", 3, &Condition::Unchanged(None)).unwrap();
    write_file(&sink, "set/mine", b"mine", &Condition::Always).unwrap();
    let draft = sink.draft_folder("set", "head", |name| name.starts_with("part")).unwrap();
    assert!(draft.keep("part0") && !draft.keep("part9"));
    draft.put("part1", b"new").unwrap();
    draft.publish(b"new", &Condition::Always).unwrap();
    let expected = [("head", "new"), ("mine", "mine"), ("part0", "old"), ("part1", "new")];
    assert_eq!(folder(&sources), expected.map(|(name, text)| (name.into(), text.into())).into());
}

#[test]
fn racing_folders_never_mix() {
    for round in 0..20 {
        let ((sources, sink), start) = (in_memory(), Barrier::new(3));
        write_folder(&sink, "old", 5, &Condition::Always).unwrap();
        let is_conditional = round % 2 == 0;
        let seen = Condition::Unchanged(sink.revision("set/head").unwrap());
        let condition = if is_conditional { seen } else { Condition::Always };
        let write = |text: &'static str| {
            start.wait();
            write_folder(&sink, text, 5, &condition).is_ok().then_some(text)
        };
        let winners: Vec<_> = std::thread::scope(|scope| {
            let runs = ["a", "b", "c"].map(|text| scope.spawn(move || write(text)));
            runs.into_iter().filter_map(|run| run.join().unwrap()).collect()
        });
        let all = folder(&sources);
        assert!(winners.len() == 1 || !is_conditional, "{winners:?}");
        assert!(winners.contains(&&*all["head"]) && all.len() == 6, "{all:?}");
        assert!(all.values().all(|text| *text == all["head"]), "{all:?}");
    }
}
