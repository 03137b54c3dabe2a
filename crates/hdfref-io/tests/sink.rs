//! What every sink promises, and what a folder on disk adds.
#![cfg(test)]

use std::fs;

use hdfref_core::{ErrorKind, Result};
use hdfref_io::sink::{Condition, DiskSink, MemorySink, Sink};

fn write(sink: &dyn Sink, text: &str, condition: &Condition) -> Result<()> {
    let draft = sink.draft_file("out")?;
    draft.write_at(0, text.as_bytes())?;
    draft.publish("out", condition)
}

fn write_set(sink: &dyn Sink, keep: &[&str], put: &[&str], condition: &Condition) -> Result<()> {
    let draft = sink.draft_folder("set", "head", |name| name.ends_with(".part"))?;
    assert!(keep.iter().all(|name| draft.keep(name)) && !draft.keep("absent.part"));
    put.iter().try_for_each(|name| draft.put(name, b"part"))?;
    draft.publish(b"head", condition)
}

#[test]
fn of_two_runs_that_read_one_version_only_the_first_publishes() {
    let folder = tempfile::tempdir().unwrap();
    for sink in [&DiskSink::new(folder.path()) as &dyn Sink, &MemorySink::new("memory://")] {
        for _ in 0..2 {
            let file = Condition::Unchanged(sink.revision("out").unwrap());
            write(sink, "first", &file).unwrap();
            assert_eq!(write(sink, "other", &file).unwrap_err().kind(), ErrorKind::Changed);
            let set = Condition::Unchanged(sink.revision("set/head").unwrap());
            write_set(sink, &[], &["a/0.part"], &set).unwrap();
            assert_eq!(write_set(sink, &[], &[], &set).unwrap_err().kind(), ErrorKind::Changed);
        }
    }
    assert_eq!(fs::read(folder.path().join("out")).unwrap(), b"first");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 2, "drafts are left");
}

#[test]
fn racing_threads_lose_no_increment() {
    let folder = tempfile::tempdir().unwrap();
    let (sink, path) = (DiskSink::new(folder.path()), folder.path().join("out"));
    let increment = || {
        let condition = Condition::Unchanged(sink.revision("out").unwrap());
        write(&sink, &(fs::read_to_string(&path).unwrap_or_default() + "x"), &condition).is_ok()
    };
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..5).for_each(|_| while !increment() {}));
        }
    });
    assert_eq!(fs::read(path).unwrap().len(), 20);
}

#[test]
fn a_folder_loses_its_old_parts_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let (sink, set) = (DiskSink::new(folder.path()), folder.path().join("set"));
    write_set(&sink, &[], &["a/0.part", "a/1.part"], &Condition::Always).unwrap();
    fs::write(set.join("a/notes.txt"), "mine").unwrap();
    write_set(&sink, &["a/0.part"], &["b/0.part"], &Condition::Always).unwrap();
    let there = ["a/0.part", "a/1.part", "b/0.part", "a/notes.txt"].map(|it| set.join(it).exists());
    assert_eq!(there, [true, false, true, true]);
}
