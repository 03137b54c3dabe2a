//! The choices in writing a reference set.

use std::sync::Arc;

use hdfref_io::location;
use hdfref_model::Source;
use hdfref_parse::{Error, Result};
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

use crate::zarr::Version;

/// How references are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// One kerchunk JSON file.
    #[default]
    Json,
    /// A kerchunk Parquet folder. It holds Zarr version 2 only, and every copy inline.
    Parquet,
}

/// The choices in writing a reference set.
#[derive(Clone, Debug)]
pub struct Options {
    /// How the references are stored.
    pub format: Format,
    /// The Zarr version. Without it: 2, unless 3 copies much less.
    pub zarr: Option<Version>,
    /// Whether grids stay regular in version 3 too, for readers that have no others.
    pub regular: bool,
    /// Arrays smaller than this many bytes in each of their files are inlined.
    pub inline_below: u64,
    /// The most bytes that may be copied.
    pub max_copy: u64,
    /// Whether what cannot be expressed is left out and listed, in place of an error.
    pub skip_unsupported: bool,
    /// Folders or files, and what each is recorded as. The first that matches applies.
    pub prefixes: Vec<(String, String)>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            format: Format::Json,
            zarr: None,
            regular: false,
            inline_below: 1 << 10,
            max_copy: 256 << 20,
            skip_unsupported: false,
            prefixes: Vec::new(),
        }
    }
}

impl Options {
    /// `source` as the set records it. Of a file elsewhere, only the size is known.
    pub(crate) fn recorded(&self, source: &Source) -> Source {
        match self.prefixes.iter().find_map(|(old, new)| moved(&source.location, old, new)) {
            Some(location) => Source { location, size: source.size, modified: None, etag: None },
            None => source.clone(),
        }
    }

    /// Fails if a prefix applies to none of `sources`, which is most likely a typing error.
    pub(crate) fn check_prefixes(&self, sources: &[&Arc<Source>]) -> Result<()> {
        let applies = |(old, new): &&(String, String)| {
            sources.iter().any(|source| moved(&source.location, old, new).is_some())
        };
        match self.prefixes.iter().find(|prefix| !applies(prefix)).zip(sources.first()) {
            Some(((old, _), first)) => {
                Err(Error::invalid(format!("--replace-prefix: no source lies at or below {old}"))
                    .with_remedy(format!("name a folder of a source, such as {}", first.location)))
            }
            None => Ok(()),
        }
    }
}

/// `location` below `new`, if it lies at or below `old`.
fn moved(location: &str, old: &str, new: &str) -> Option<String> {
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
