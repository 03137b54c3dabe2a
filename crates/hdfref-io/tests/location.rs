//! Paths and URLs, with the Windows cases run on every platform.

use hdfref_core::ErrorKind;
use hdfref_io::location::{absolute, file_name, is_absolute, is_remote, recordable, resolve};

#[test]
fn drive_letters_and_backslashes_are_not_schemes() {
    for path in [r"C:\data\a.nc", "C://data/a.nc", r"\\nas\share\a.nc", "/a://b", "file:///a.nc"] {
        assert!(!is_remote(path) && is_absolute(path), "{path}");
    }
    assert!(is_remote("s3://bucket/a.nc") && is_remote("HTTPS://host/a.nc"));
    assert!(!is_absolute("a.nc") && !is_absolute("C:a.nc"));
    assert_eq!(file_name(r"C:\data\a.nc"), "a.nc");
    assert_eq!(file_name("https://host/b/a.nc?at=c/d"), "a.nc");
}

#[test]
fn secrets_are_not_recordable() {
    for (given, clean) in [
        ("https://me:pw@host:8/a.nc#mode=bytes", "https://host:8/a.nc"),
        ("https://me:p/w@host/a.nc", "https://host/a.nc"),
        ("https://host:8/a@b.nc", "https://host:8/a@b.nc"),
        ("https://h/a?X-Amz-Date=1&X-Amz-Signature=f&versionId=3", "https://h/a?versionId=3"),
        ("https://h/a?sv=1&se=2&sp=r&sig=f", "https://h/a"),
        ("https://h/a?Expires=1&Policy=p&Signature=f&Key-Pair-Id=k", "https://h/a"),
        ("https://h/get?id=7&access_token=f", "https://h/get?id=7"),
        ("https://h/get?id=7&st=1", "https://h/get?id=7&st=1"),
        ("https://h/get?key=a.nc&pass=12&design=x", "https://h/get?key=a.nc&pass=12&design=x"),
        ("https://h/get?key=AIzaSy&password=12&rlkey=x1&dl=1", "https://h/get?dl=1"),
        ("abfss://box@me.dfs.core.windows.net/a", "abfss://box@me.dfs.core.windows.net/a"),
        ("s3://id:se/cret@bucket/a?#.nc", "s3://bucket/a?#.nc"),
        ("/data/me:pw@a.nc?token=1", "/data/me:pw@a.nc?token=1"),
    ] {
        assert_eq!(recordable(given), clean);
    }
}

#[test]
fn names_resolve_within_the_folder() {
    for (base, name, expected) in [
        ("/no/where/a.h5", "sub/../b.h5", "/no/where/b.h5"),
        ("/no/where/a.h5", "/no/where/sub/b.h5", "/no/where/sub/b.h5"),
        ("file:///no/wh%20ere/a.h5", "./b.h5", "/no/wh ere/b.h5"),
        ("file:///C:/data/a.h5", "b.h5", "C:/data/b.h5"),
        (r"C:\data\a.h5", "sub/b.h5", r"C:\data\sub\b.h5"),
        (r"C:\data\a.h5", "c:/data/b.h5", "c:/data/b.h5"),
        (r"\\nas\share\a.h5", r"sub\b.h5", r"\\nas\share\sub\b.h5"),
        ("https://host/d/a.h5?v=1/2", "b c?.h5", "https://host/d/b%20c%3F.h5"),
        ("s3://bucket/d/a.h5", "b c.h5", "s3://bucket/d/b c.h5"),
        ("dropped.h5", "b.h5", "b.h5"),
    ] {
        assert_eq!(resolve(base, name, false).unwrap(), expected);
    }
}

#[test]
fn names_outside_the_folder_need_allowing() {
    for (base, name) in [
        ("/no/where/a.h5", "../b.h5"),
        ("/no/where/a.h5", "/no/wherever/b.h5"),
        ("/no/where/a.h5", "file:///no/b.h5"),
        ("/no/where/a.h5", "https://host/no/where/b.h5"),
        (r"C:\data\a.h5", r"..\b.h5"),
        (r"C:\data\a.h5", r"D:\data\b.h5"),
        (r"C:\data\a.h5", "D:b.h5"),
        (r"C:\data\a.h5", r"\b.h5"),
        (r"C:\data\a.h5", r"\\nas\data\b.h5"),
        ("https://host/d/a.h5", "/d/b.h5"),
        ("https://host/d/a.h5", "https://host/d/%2e%2e/b.h5"),
        ("s3://bucket/a.h5", "s3://other/b.h5"),
        ("dropped.h5", "../b.h5"),
        ("dropped.h5", "/b.h5"),
    ] {
        let error = resolve(base, name, false).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::PermissionDenied, "{base} {name}");
        assert!(resolve(base, name, true).is_ok());
    }
}

#[cfg(unix)]
#[test]
fn symbolic_links_are_followed_before_judging() {
    let scratch = tempfile::tempdir().unwrap();
    let root = scratch.path().canonicalize().unwrap();
    let at = |name: &str| root.join(name).to_str().unwrap().to_owned();
    std::fs::create_dir_all(at("in/deep")).unwrap();
    for (link, target) in [("in/out.h5", "private.h5"), ("in/alias.h5", "in/b.h5")] {
        std::fs::write(at(target), "").unwrap();
        std::os::unix::fs::symlink(at(target), at(link)).unwrap();
    }
    assert!(resolve(&at("in/a.h5"), "out.h5", false).is_err());
    assert_eq!(resolve(&at("in/a.h5"), "alias.h5", false).unwrap(), at("in/alias.h5"));
    std::os::unix::fs::symlink(at("in/deep"), at("short")).unwrap();
    assert_eq!(absolute(&at("short/../b.h5")).unwrap(), at("in/b.h5"));
}
