//! The choices in writing a reference set.

use hdfref_model::Source;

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
    /// Arrays smaller than this many bytes in each of their files are inlined.
    pub inline_below: u64,
    /// The most bytes that may be copied.
    pub max_copy: u64,
    /// Whether what cannot be expressed is left out and listed, in place of an error.
    pub skip_unsupported: bool,
    /// Starts of locations, and what each is recorded as. The first that matches applies.
    pub prefixes: Vec<(String, String)>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            format: Format::Json,
            zarr: None,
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
        let moved = |(old, new): &(String, String)| {
            Some(format!("{new}{}", source.location.strip_prefix(old)?))
        };
        match self.prefixes.iter().find_map(moved) {
            Some(location) => Source { location, size: source.size, modified: None, etag: None },
            None => source.clone(),
        }
    }
}
