//! The choices in writing a reference set.

use std::sync::Arc;

use hdfref_core::{Error, Result, Setting, message};
use hdfref_model::Source;

use crate::prefixes::{moved, replaced};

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
        match replaced(&self.prefixes, &source.location) {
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
            Some(((old, _), first)) => Err(Error::invalid(message![
                Setting::named("replace_prefix"),
                ": no source lies at or below ",
                old
            ])
            .with_remedy(format!("name a folder of a source, such as {}", first.location))),
            None => Ok(()),
        }
    }
}
