//! Files that lie, or will lie, under another prefix than the one that they were indexed at.

use std::sync::Arc;
use std::task::{Poll, ready};

use hdfref_core::{ErrorKind, Result};
use hdfref_io::{Opened, Store, location};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use twox_hash::XxHash3_64;

/// Opens a file at its new place once it is gone from its old one.
pub(crate) struct Following<'a> {
    pub(crate) store: &'a dyn Store,
    pub(crate) prefixes: &'a [(String, String)],
}

type Opening<'a> = Poll<Result<Arc<dyn Opened + 'a>>>;

impl Following<'_> {
    fn follow<'s>(&'s self, location: &str, open: impl Fn(&str) -> Opening<'s>) -> Opening<'s> {
        let opened = ready!(open(location));
        let is_gone = opened.as_ref().is_err_and(|error| error.kind() == ErrorKind::NotFound);
        match replaced(self.prefixes, location).filter(|_| is_gone) {
            Some(new) => open(&new),
            None => Poll::Ready(opened),
        }
    }
}

impl Store for Following<'_> {
    fn open(&self, location: &str) -> Opening<'_> {
        self.follow(location, |location| self.store.open(location))
    }

    fn open_indexed(&self, location: &str) -> Opening<'_> {
        self.follow(location, |location| self.store.open_indexed(location))
    }

    fn memo(&self) -> Option<&hdfref_io::Memo> {
        self.store.memo()
    }

    fn locate_named(&self, set: &str, url: &str) -> Result<String> {
        self.store.locate_named(set, url)
    }
}

/// A digest of where the file at `location` really lies, whatever links lead to it.
pub fn place_digest(location: &str) -> u64 {
    XxHash3_64::oneshot(location::real(location).as_bytes())
}

/// `location` under the first of `prefixes` that applies.
pub(crate) fn replaced(prefixes: &[(String, String)], location: &str) -> Option<String> {
    prefixes.iter().find_map(|(old, new)| moved(location, old, new))
}

/// `location` below `new`, if it lies at or below `old`.
pub(crate) fn moved(location: &str, old: &str, new: &str) -> Option<String> {
    const SEPARATORS: [char; 2] = ['/', '\\'];
    // What the path of an HTTP URL cannot hold as it is. Paths and S3 keys are not encoded.
    const RESERVED: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'%').add(b'?');
    let is_http = |text: &str| matches!(location::scheme(text), Some("http" | "https"));
    let separator = |text: &str| {
        if location::scheme(text).is_none() && text.contains('\\') { "\\" } else { "/" }
    };

    let rest = location.strip_prefix(old.trim_end_matches(SEPARATORS))?;
    if rest.is_empty() {
        return Some(new.into());
    }
    let rest = rest.strip_prefix(SEPARATORS)?.replace(separator(old), separator(new));
    let rest = match (is_http(old), is_http(new)) {
        (false, true) => utf8_percent_encode(&rest, RESERVED).to_string(),
        (true, false) => percent_decode_str(&rest).decode_utf8_lossy().into(),
        _ => rest,
    };
    Some(if new.is_empty() {
        rest
    } else {
        [new.trim_end_matches(SEPARATORS), separator(new), &rest].concat()
    })
}

#[cfg(test)]
mod tests {
    use super::moved;

    #[test]
    fn prefixes_are_whole_folders_and_each_side_keeps_its_spelling() {
        assert_eq!(moved("/data2/a.nc", "/data", "s3://b"), None);
        assert_eq!(
            moved("/data/x y/a#.nc", "/data/", "https://h/d").unwrap(),
            "https://h/d/x%20y/a%23.nc"
        );
        assert_eq!(moved("https://h/x%20y.nc", "https://h", "s3://b/").unwrap(), "s3://b/x y.nc");
        assert_eq!(moved(r"C:\data\x\a.nc", r"C:\data", "s3://b").unwrap(), "s3://b/x/a.nc");
        assert_eq!(moved("s3://b/x/a.nc", "s3://b", r"D:\copy").unwrap(), r"D:\copy\x\a.nc");
        assert_eq!(moved("/data/a.nc", "/data/a.nc", "s3://b/z.nc").unwrap(), "s3://b/z.nc");
        assert_eq!(moved("/data/a.nc", "/data", "").unwrap(), "a.nc");
    }
}
