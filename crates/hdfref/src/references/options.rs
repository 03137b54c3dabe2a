//! The option builders of indexing, combining, writing and packing.

use std::path::PathBuf;

use hdfref_emit::Version;

use crate::{Error, Result};

/// What is taken from each input.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct IndexOptions {
    pub(crate) group: Option<String>,
    pub(crate) keep: Vec<String>,
    pub(crate) drop: Vec<String>,
    pub(crate) cache: Option<PathBuf>,
}

impl IndexOptions {
    /// Takes everything.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the group at `path` the root.
    pub fn group(mut self, path: &str) -> Self {
        self.group = Some(path.into());
        self
    }

    /// Keeps only the variables that some `keep` matches, with their coordinates and bounds.
    ///
    /// A pattern is a name, which matches in every group, or a path, which may be a group's. `*`, `?`
    /// and `[…]` are wildcards. One that matches nothing in any input is an error.
    pub fn keep(mut self, pattern: &str) -> Self {
        self.keep.push(pattern.into());
        self
    }

    /// Leaves out the variables that match a pattern, of the kind that [`keep`](Self::keep) takes.
    pub fn drop(mut self, pattern: &str) -> Self {
        self.drop.push(pattern.into());
        self
    }

    /// Saves each file's index in `folder`, and uses it again for as long as the file is unchanged.
    pub fn cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cache = Some(folder.into());
        self
    }
}

/// How inputs are joined. By default, every difference of meaning between them is an error.
///
/// Each method takes the words of the command-line flag of its name. Wrong ones are reported when
/// the options are used.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct CombineOptions {
    options: hdfref_combine::Options,
    failure: Option<Error>,
}

impl CombineOptions {
    /// Joins along the dimension whose coordinate differs.
    pub fn new() -> Self {
        Self::default()
    }

    /// Joins along `dimension` too. A name that no input has is a new dimension.
    pub fn concat(mut self, dimension: &str) -> Self {
        self.options.concat.push(dimension.into());
        self
    }

    /// Puts whole inputs end to end: by a variable, by file `name`, or as `given`.
    pub fn order_by(self, order: &str) -> Self {
        self.parsed("order_by", order, |options, order| options.order_by = Some(order))
    }

    /// Labels `dimension` from `var:PATH`, `attr:PATH`, `name:PATTERN` or `list:A,B,C`.
    pub fn label(self, dimension: &str, source: &str) -> Self {
        let dimension = dimension.into();
        self.parsed("label", source, |options, source| {
            options.labels.push(hdfref_combine::Label { dimension, source })
        })
    }

    /// Keeps each input's value of a `variable` that is not joined.
    pub fn per_file(mut self, variable: &str) -> Self {
        self.options.per_file.push(variable.into());
        self
    }

    /// Lets floats that are not joined differ by this fraction, in place of their last digits.
    pub fn tolerance(mut self, fraction: f64) -> Self {
        self.options.tolerance = Some(fraction);
        self
    }

    /// Takes `variable`'s meaning, and its values if it is not joined, from the first input.
    pub fn assume_same(mut self, variable: &str) -> Self {
        self.options.assume_same.push(variable.into());
        self
    }

    /// Where inputs hold the same label: `error`, `first`, `last` or `keep`.
    pub fn overlap(self, choice: &str) -> Self {
        self.parsed("overlap", choice, |options, choice| options.overlap = choice)
    }

    /// Where a variable covers only part of the result: `error`, `fill` or `drop`.
    pub fn missing(self, choice: &str) -> Self {
        self.parsed("missing", choice, |options, choice| options.missing = choice)
    }

    /// Where a joined coordinate is a fill value or NaN: `error`, `drop` or `keep`.
    pub fn unlabelled(self, choice: &str) -> Self {
        self.parsed("unlabelled", choice, |options, choice| options.unlabelled = choice)
    }

    fn parsed<T: std::str::FromStr<Err = Error>>(
        mut self,
        name: &str,
        words: &str,
        set: impl FnOnce(&mut hdfref_combine::Options, T),
    ) -> Self {
        match words.parse() {
            Ok(value) => set(&mut self.options, value),
            Err(error) => self.failure = self.failure.or(Some(error.in_object(name))),
        }
        self
    }

    /// The options, unless a word was wrong. For hdfref's own front ends.
    #[doc(hidden)]
    pub fn checked(&self) -> Result<&hdfref_combine::Options> {
        self.failure.clone().map_or(Ok(&self.options), Err)
    }
}

/// How a reference set is written.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct WriteOptions {
    options: hdfref_emit::Options,
    zarr: Option<u8>,
}

impl WriteOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes Zarr `version` 2 or 3.
    ///
    /// By default a set that was loaded keeps its own. Any other gets 2, unless 3 copies much less.
    pub fn zarr(mut self, version: u8) -> Self {
        self.zarr = Some(version);
        self
    }

    /// Inlines arrays of fewer `bytes` in each of their files, in place of 1 KiB.
    pub fn inline_below(mut self, bytes: u64) -> Self {
        self.options.inline_below = bytes;
        self
    }

    /// Allows this many `bytes` of copies, in place of 256 MiB.
    pub fn max_copy(mut self, bytes: u64) -> Self {
        self.options.max_copy = bytes;
        self
    }

    /// Leaves out what cannot be expressed, and lists it in the summary, in place of an error.
    pub fn skip_unsupported(mut self, skip: bool) -> Self {
        self.options.skip_unsupported = skip;
        self
    }

    /// Records what lies at or below the folder or URL `old` as lying at or below `new`.
    pub fn replace_prefix(mut self, old: &str, new: &str) -> Self {
        self.options.prefixes.push((old.into(), hdfref_io::location::recordable(new)));
        self
    }

    /// The options for `format`, for a set whose `own` version is known if it was loaded.
    #[doc(hidden)]
    pub fn resolved(
        &self,
        format: hdfref_emit::Format,
        own: Option<Version>,
    ) -> Result<hdfref_emit::Options> {
        let zarr = match self.zarr {
            None => own.filter(|_| format == hdfref_emit::Format::Json),
            Some(2) => Some(Version::V2),
            Some(3) => Some(Version::V3),
            Some(other) => {
                return Err(Error::invalid(format!(
                    "there is no Zarr version {other}: choose 2 or 3"
                )));
            }
        };
        Ok(hdfref_emit::Options { format, zarr, ..self.options.clone() })
    }
}

/// How a set is packed into one NetCDF-4 file.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct PackOptions(pub(super) hdfref_pack::Options);

impl PackOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Leaves out what NetCDF cannot hold, and lists it in the summary, in place of an error.
    pub fn skip_unsupported(mut self, skip: bool) -> Self {
        self.0.skip_unsupported = skip;
        self
    }

    /// Tells `spent` of each file that is no longer needed. For hdfref's own front ends.
    #[doc(hidden)]
    pub fn spending(mut self, spent: fn(&hdfref_model::Source)) -> Self {
        self.0.spent = Some(spent);
        self
    }
}
