//! Folders and wildcards, on disk and in a bucket alike.

#![cfg(test)]

use std::fs;
use std::sync::Mutex;

use hdfref_core::ErrorKind;
use hdfref_io::{Monitor, Sources};

const DATA: [&str; 5] = ["daily_sums/p3.nc", "p2.nc", "p10.nc", "p[1].nc", "sub/odd"];
const LITTER: [&str; 12] = [
    ".p3.nc",
    "@eaDir/p2.nc/p2.nc",
    "MD5SUMS",
    "README.md",
    "desktop.ini",
    "old.zarr/zarr.json",
    "p2.nc.sha1",
    "p2.nc:Zone.Identifier",
    "p4.nc.part",
    "r.parquet/.zmetadata",
    "repository/repo",
    "repository/snapshots/1",
];

fn all_names() -> impl Iterator<Item = String> {
    let within = DATA.iter().chain(&LITTER).map(|name| format!("run[1]/{name}"));
    within.chain(["run1/other.nc".into()])
}

#[derive(Default)]
struct Notes(Mutex<String>);

impl Monitor for Notes {
    fn note(&self, message: &str) {
        self.0.lock().unwrap().push_str(message);
    }
}

fn check(sources: &Sources<'_>, root: &str) {
    let (folder, notes) = (format!("{root}/run[1]/"), Notes::default());
    let expand = |pattern: &str| {
        let found = sources.expand(&format!("{folder}{pattern}"), &notes).unwrap();
        Vec::from_iter(found.iter().map(|it| it.location.strip_prefix(&folder).unwrap().to_owned()))
    };
    assert_eq!(expand(""), DATA);
    assert!(notes.0.lock().unwrap().contains("passed over 11 entries"), "{:?}", notes.0);
    assert_eq!(expand("*.nc"), DATA[1..4]);
    assert_eq!(expand("p*"), DATA[1..4]);
    assert_eq!(expand("p[0-9].nc"), ["p2.nc"]);
    assert_eq!(expand("p[1].nc"), ["p[1].nc"]);
    assert_eq!(expand("p[1]*"), ["p10.nc"]);
    assert_eq!(expand("**/*.nc"), DATA[..4]);
    assert_eq!(expand("*/o?d"), ["sub/odd"]);
    assert_eq!(expand("*.md"), ["README.md"]);
    assert_eq!(expand("r.parquet"), ["r.parquet"]);
    assert_eq!(expand("repository"), ["repository"]);
    assert_eq!(expand("**/*.parquet"), ["r.parquet"]);
    let error = sources.expand(&format!("{folder}*.h5"), &()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::NotFound);
}

#[cfg(unix)]
#[test]
fn folders_give_the_files_that_users_mean() {
    let scratch = tempfile::tempdir().unwrap();
    for name in all_names() {
        let path = scratch.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "x").unwrap();
    }
    check(&Sources::default(), scratch.path().to_str().unwrap());
}

#[cfg(feature = "remote")]
#[test]
fn prefixes_give_the_same() {
    use hdfref_io::object_store::{ObjectStoreExt, memory::InMemory, path::Path};
    let (store, mut options) = (InMemory::new(), hdfref_io::SourceOptions::default());
    for name in all_names() {
        let path = Path::parse(name).unwrap();
        assert!(hdfref_core::poll_once(store.put(&path, "x".into())).is_ready());
    }
    options.remote.stores.insert("mem://b", std::sync::Arc::new(store));
    check(&Sources::new(options), "mem://b");
}

#[cfg(unix)]
#[test]
fn links_to_folders_are_followed_once() {
    let scratch = tempfile::tempdir().unwrap();
    let at = |name: &str| scratch.path().join(name).to_str().unwrap().to_owned();
    for folder in ["in/real", "elsewhere"] {
        fs::create_dir_all(at(folder)).unwrap();
        fs::write(at(&format!("{folder}/a.nc")), "").unwrap();
    }
    for (link, target) in [("in/alias", "in/real"), ("in/more", "elsewhere"), ("in/real/up", "in")]
    {
        std::os::unix::fs::symlink(at(target), at(link)).unwrap();
    }
    for input in ["in", "in/**/*.nc"] {
        let found = Sources::default().expand(&at(input), &()).unwrap();
        let found = Vec::from_iter(found.into_iter().map(|file| file.location));
        assert_eq!(found, [at("in/more/a.nc"), at("in/real/a.nc")]);
    }
}
