//! Files, memory and the caller's own sources.

use std::cell::Cell;
use std::future::poll_fn;
use std::task::Poll;
use std::{fs, io};

use hdfref_core::{ErrorKind, Result, fetch, poll_once, try_join_all};
use hdfref_io::{Session, SourceOptions, Sources, Store, location};

fn pattern(length: u64) -> Vec<u8> {
    (0..length).map(|at| (at % 251).to_le_bytes()[0]).collect()
}

async fn read(session: &Session<'_>, location: &str, spans: &[(u64, u64)]) -> Result<Vec<u8>> {
    let file = poll_fn(|_| session.open(location)).await?;
    let parts = try_join_all(spans.iter().map(|&(at, length)| fetch(&*file, at, length))).await?;
    Ok(parts.iter().flat_map(|part| part.to_vec()).collect())
}

fn read_now(sources: &Sources<'_>, location: &str, spans: &[(u64, u64)]) -> Result<Vec<u8>> {
    let session = sources.session();
    session.block_on(read(&session, location, spans))
}

fn expected(spans: &[(u64, u64)]) -> Vec<u8> {
    let offsets = spans.iter().flat_map(|&(at, length)| at..at + length);
    offsets.map(|at| (at % 251).to_le_bytes()[0]).collect()
}

#[test]
fn every_kind_of_source_gives_the_same_bytes() {
    let scratch = tempfile::tempdir().unwrap();
    let path = location::path_text(scratch.path().join("a b.h5")).unwrap();
    for (size, map) in [(90_000, false), (3_000_000, false), (3_000_000, true)] {
        let bytes = pattern(size);
        fs::write(&path, &bytes).unwrap();
        let mut sources = Sources::new(SourceOptions { map, ..SourceOptions::default() });
        sources.mount_bytes("borrowed", &bytes);
        sources.mount_reader("reader", fs::File::open(&path).unwrap()).unwrap();
        let mut spans = vec![(5, 9), (size - 1, 1), (0, 8), (100, 70_000)];
        spans.extend((0..80).map(|step| (step * 1000, 1500)));
        let url = format!("file://{}", path.replace(' ', "%20"));
        for location in [&path, &url, "borrowed", "reader"] {
            assert_eq!(read_now(&sources, location, &spans).unwrap(), expected(&spans));
        }
    }
}

#[test]
fn a_held_file_outlives_its_path_and_reports_shrinking() {
    let scratch = tempfile::tempdir().unwrap();
    let path = location::path_text(scratch.path().join("a.h5")).unwrap();
    fs::write(&path, pattern(2_000_000)).unwrap();
    let mut sources = Sources::default();
    sources.hold(&path).unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_len(50_000).unwrap();
    fs::remove_file(&path).unwrap();
    assert_eq!(read_now(&sources, &path, &[(7, 3)]).unwrap(), [7, 8, 9]);
    assert_eq!(read_now(&sources, &path, &[(60_000, 3)]).unwrap_err().kind(), ErrorKind::Changed);
}

#[test]
fn a_bare_name_never_opens_the_working_directory() {
    let sources = Sources::default();
    assert_eq!(read_now(&sources, "Cargo.toml", &[]).unwrap_err().kind(), ErrorKind::NotFound);
    let located = sources.locate("Cargo.toml").unwrap();
    assert_eq!(read_now(&sources, &located, &[(0, 9)]).unwrap(), b"[package]");
}

#[test]
fn async_wants_share_rounds_even_with_no_cache() {
    let bytes = pattern(12_000_000);
    let mut sources = Sources::new(SourceOptions { cache_size: 0, ..SourceOptions::default() });
    sources.mount_async("blob", 12_000_000);
    let mut spans: Vec<_> = (0..100).map(|step| (step * 20_000, 50)).collect();
    spans.extend([(2_500_000, 9_000_000), (11_999_990, 10)]);
    let (session, calls) = (sources.session(), Cell::new(0));
    let driven = session.drive(read(&session, "blob", &spans), |_, ranges| {
        calls.set(calls.get() + 1);
        let index = |at| usize::try_from(at).unwrap();
        let parts = ranges.iter().map(|range| bytes[index(range.start)..index(range.end)].to_vec());
        std::future::ready(Ok(parts.collect()))
    });
    let Poll::Ready(got) = poll_once(driven) else { panic!("the source never waits") };
    assert!(got.unwrap() == expected(&spans));
    assert_eq!(calls.get(), 2);
}

#[test]
fn drivers_fail_rather_than_spin() {
    let mut sources = Sources::default();
    sources.mount_async("blob", 100);
    assert!(sources.session().block_on(std::future::pending::<Result<()>>()).is_err());
    assert_eq!(read_now(&sources, "blob", &[(0, 1)]).unwrap_err().file(), Some("blob"));
    let replies: [fn() -> _; 3] =
        [|| Ok(vec![]), || Ok(vec![vec![1]]), || Err(io::Error::other("gone"))];
    for reply in replies {
        let session = sources.session();
        let driven = session.drive(read(&session, "blob", &[(0, 9)]), |_, _| async { reply() });
        assert!(
            matches!(poll_once(driven), Poll::Ready(Err(error)) if error.kind() == ErrorKind::Io)
        );
    }
}
