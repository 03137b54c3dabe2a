//! The options of indexing, combining, writing and packing. A field's doc comment is its flag's help.

use std::path::PathBuf;
use std::str::FromStr;

use hdfref_combine::Missing;
use hdfref_combine::{Edits, Pair, Selections};
use hdfref_core::{Setting, message};
use hdfref_emit::{Teamwork, Version};
use hdfref_io::location;
use serde::{Deserialize, Serialize};

use crate::formats::Writer;
use crate::options::Size;
use crate::{Error, Result};

/// What is taken from each input.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(
    feature = "clap",
    derive(clap::Args),
    group(skip),
    command(next_help_heading = "What to take")
)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct IndexOptions {
    /// Make this group the root
    #[cfg_attr(feature = "clap", arg(long))]
    pub(crate) group: Option<String>,
    /// Read this branch of an Icechunk repository [default: main]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub(crate) from_branch: Option<String>,
    /// Read this tag of an Icechunk repository
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    pub(crate) tag: Option<String>,
    /// Read this snapshot of an Icechunk repository
    #[cfg_attr(feature = "clap", arg(long, value_name = "ID"))]
    pub(crate) snapshot: Option<String>,
    /// Of a repository, only what a commit into this group would replace
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    pub(crate) replaced_in: Option<String>,
    /// Keep only these variables, with their coordinates: a name or a path, with * and ?
    #[cfg_attr(feature = "clap", arg(long, value_name = "VAR"))]
    pub(crate) keep: Vec<String>,
    /// Leave these variables out
    #[cfg_attr(feature = "clap", arg(long, value_name = "VAR"))]
    pub(crate) drop: Vec<String>,
    /// Keep each file's index here, so that a later run skips the files that are unchanged
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIR"))]
    pub(crate) cache: Option<PathBuf>,
    /// What to do where a virtual dataset's source is missing. Combining has the same option
    #[cfg_attr(feature = "clap", arg(skip))]
    pub(crate) missing: Missing,
    /// Rename a variable, dimension or group, in the inputs that have it
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "OLD=NEW", help_heading = "Edits and selections")
    )]
    pub(crate) rename: Vec<Pair>,
    /// Name the axes of a variable
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "VAR=A,B", help_heading = "Edits and selections")
    )]
    pub(crate) dims: Vec<Pair>,
    /// Set an attribute; without VAR, one of the root
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "[VAR]:NAME=VALUE", help_heading = "Edits and selections")
    )]
    pub(crate) set_attr: Vec<Pair>,
    /// Remove an attribute; without VAR, one of the root
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "[VAR]:NAME", help_heading = "Edits and selections")
    )]
    pub(crate) drop_attr: Vec<String>,
    /// Make a variable a coordinate
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "VAR", help_heading = "Edits and selections")
    )]
    pub(crate) coord: Vec<String>,
    /// Select from the result by label or date; both ends are included, and optional
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "DIM=FROM..TO", help_heading = "Edits and selections")
    )]
    pub(crate) sel: Vec<Pair>,
    /// Select from the result by position, with a slice as in Python
    #[cfg_attr(
        feature = "clap",
        arg(long, value_name = "DIM=SLICE", help_heading = "Edits and selections")
    )]
    pub(crate) isel: Vec<Pair>,
    /// Leave out the variables of these whole names, which need not exist, as xarray does
    #[cfg_attr(feature = "clap", arg(skip))]
    pub(crate) drop_variables: Vec<String>,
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

    /// Reads this branch of an Icechunk repository, in place of `main`.
    pub fn from_branch(mut self, name: &str) -> Self {
        self.from_branch = Some(name.into());
        self
    }

    /// Reads this tag of an Icechunk repository.
    pub fn tag(mut self, name: &str) -> Self {
        self.tag = Some(name.into());
        self
    }

    /// Reads the snapshot of an Icechunk repository that has this `id`.
    pub fn snapshot(mut self, id: &str) -> Self {
        self.snapshot = Some(id.into());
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

    /// Renames a variable, dimension or group in the inputs that have it, and references to it.
    ///
    /// Edits are made to each input, after `keep` and `drop`. One that matches nothing is an error.
    pub fn rename(mut self, old: &str, new: &str) -> Self {
        self.rename.push(Pair(old.into(), new.into()));
        self
    }

    /// Gives the axes of `variable` these `names`, such as `y,x`.
    pub fn dims(mut self, variable: &str, names: &str) -> Self {
        self.dims.push(Pair(variable.into(), names.into()));
        self
    }

    /// Sets the `attribute` `VAR:NAME`, or `:NAME` of the root, in the type that it had.
    pub fn set_attr(mut self, attribute: &str, value: &str) -> Self {
        self.set_attr.push(Pair(attribute.into(), value.into()));
        self
    }

    /// Removes the `attribute` `VAR:NAME`, or `:NAME` of the root.
    pub fn drop_attr(mut self, attribute: &str) -> Self {
        self.drop_attr.push(attribute.into());
        self
    }

    /// Makes `variable` a coordinate.
    pub fn coord(mut self, variable: &str) -> Self {
        self.coord.push(variable.into());
        self
    }

    /// Keeps the steps of the result whose labels lie in `range`, such as `2000-01..2000-06`.
    pub fn sel(mut self, dimension: &str, range: &str) -> Self {
        self.sel.push(Pair(dimension.into(), range.into()));
        self
    }

    /// Keeps the steps of the result that `slice` picks, such as `1:-1:2`.
    pub fn isel(mut self, dimension: &str, slice: &str) -> Self {
        self.isel.push(Pair(dimension.into(), slice.into()));
        self
    }

    /// The options that take all of each file, unless these do already.
    pub(crate) fn of_whole_files(&self) -> Option<Self> {
        let takes_all = self.group.is_none() && self.keep.is_empty() && self.drop.is_empty();
        (!takes_all).then(|| Self { cache: self.cache.clone(), ..Self::new() }.fill_missing(true))
    }

    pub(crate) fn edits(&self) -> Edits<'_> {
        let Self { rename, dims, drop_attr, set_attr, coord, .. } = self;
        Edits { rename, dims, drop_attr, set_attr, coord }
    }

    pub(crate) fn selections(&self) -> Selections<'_> {
        Selections { sel: &self.sel, isel: &self.isel }
    }

    /// Saves each file's index in `folder`, and uses it again for as long as the file is unchanged.
    pub fn cache(mut self, folder: impl Into<PathBuf>) -> Self {
        self.cache = Some(folder.into());
        self
    }

    /// Takes fill values where the source of a virtual dataset is missing, as libhdf5 does, with a
    /// warning. Otherwise that is an error.
    pub fn fill_missing(mut self, fills: bool) -> Self {
        self.missing = if fills { Missing::Fill } else { Missing::Error };
        self
    }

    /// The options for inputs that will be combined under `combine`, whose `missing` holds for them too.
    pub(crate) fn under(&self, combine: &CombineOptions) -> Self {
        self.clone().fill_missing([self.missing, combine.options.missing].contains(&Missing::Fill))
    }

    /// Whether they take a saved set as it is.
    pub(crate) fn takes_all(&self) -> bool {
        let Self { from_branch, tag, snapshot, replaced_in, cache, missing, .. } = self.clone();
        *self == Self { from_branch, tag, snapshot, replaced_in, cache, missing, ..Self::new() }
    }

    /// The options that apply to each file by itself.
    pub(crate) fn unselective(&self) -> Self {
        Self { keep: Vec::new(), drop: Vec::new(), ..self.clone() }
    }

    pub(crate) fn drop_variables_of(&self, dataset: &mut hdfref_model::Dataset) {
        let stays = |name: &str| self.drop_variables.iter().all(|dropped| dropped != name);
        dataset.skipped.retain(|skipped| skipped.path.rsplit('/').next().is_none_or(stays));
        dataset.groups.iter_mut().for_each(|group| group.arrays.retain(|array| stays(&array.name)));
    }
}

/// How inputs are joined. By default, every difference of meaning between them is an error.
///
/// Each method takes the words of the command-line flag of its name. Wrong ones are reported when
/// the options are used.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(feature = "clap", derive(clap::Args), group(skip))]
#[serde(transparent)]
#[must_use]
pub struct CombineOptions {
    #[cfg_attr(feature = "clap", command(flatten))]
    options: hdfref_combine::Options,
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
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

    /// Adds a level of groups that are combined apart: one for each label from `source`, or with
    /// `encoding` one for each run of inputs that combines without a copy.
    pub fn tree(self, source: &str) -> Self {
        self.parsed("tree", source, |options, level| options.tree.push(level))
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

    /// Where inputs overlap, those whose names match `pattern` win. Each call is a lower rank.
    pub fn prefer(mut self, pattern: &str) -> Self {
        self.options.prefer.push(pattern.into());
        self
    }

    /// Where a variable covers only part of the result: `error`, `fill` or `drop`.
    pub fn missing(self, choice: &str) -> Self {
        self.parsed("missing", choice, |options, choice| options.missing = choice)
    }

    /// Where a joined coordinate is a fill value or NaN: `error`, `drop` or `keep`.
    pub fn unlabelled(self, choice: &str) -> Self {
        self.parsed("unlabelled", choice, |options, choice| options.unlabelled = choice)
    }

    /// Leaves out the inputs that are damaged, or that disagree with the majority, in place of an error.
    pub fn skip_bad(mut self, skip: bool) -> Self {
        self.options.skip_bad = skip;
        self
    }

    /// Writes the [fate](crate::InputReport) of each input to the JSON file at `path`, on failure too.
    pub fn report(mut self, path: impl Into<PathBuf>) -> Self {
        self.options.report = Some(path.into());
        self
    }

    fn parsed<T: FromStr<Err = Error>>(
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

    /// The options, unless a word was wrong.
    pub(crate) fn checked(&self) -> Result<&hdfref_combine::Options> {
        self.failure.clone().map_or(Ok(&self.options), Err)
    }
}

/// How a reference set is written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(
    feature = "clap",
    derive(clap::Args),
    group(skip),
    command(next_help_heading = "Output")
)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct WriteOptions {
    /// The Zarr version [default: a set's own; else 2, unless 3 copies much less]
    #[cfg_attr(feature = "clap", arg(long, value_name = "2|3", value_parser = clap::value_parser!(u8).range(2..=3)))]
    zarr: Option<u8>,
    /// Inline arrays smaller than this in each of their files [default: 1KiB]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SIZE"))]
    inline_below: Option<Size>,
    /// Refuse to copy more than this [default: 256MiB]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SIZE"))]
    max_copy: Option<Size>,
    /// Leave out what cannot be expressed, and list it
    #[cfg_attr(feature = "clap", arg(long))]
    skip_unsupported: bool,
    /// Record what lies below the folder or URL OLD as lying below NEW, such as a public URL
    #[cfg_attr(feature = "clap", arg(long, value_name = "OLD=NEW"))]
    replace_prefix: Vec<Prefix>,
    /// Commit to this branch of an Icechunk repository; a new one starts from main [default: main]
    #[cfg_attr(feature = "clap", arg(long, value_name = "NAME"))]
    branch: Option<String>,
    /// The message of the Icechunk commit
    #[cfg_attr(feature = "clap", arg(long, short, value_name = "TEXT"))]
    message: Option<String>,
    /// Put the dataset in this group of an Icechunk repository, and leave the rest as it is
    #[cfg_attr(feature = "clap", arg(long, value_name = "GROUP"))]
    into: Option<String>,
    /// This process's role, if several write an Icechunk commit's manifests
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    teamwork: Option<Teamwork>,
    /// Whether the signed URLs of a set that is an input keep their signatures [default: refuse]
    #[cfg_attr(feature = "clap", arg(long, value_name = "keep|drop"))]
    signatures: Option<String>,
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
        self.inline_below = Some(Size(bytes));
        self
    }

    /// Allows this many `bytes` of copies, in place of 256 MiB.
    pub fn max_copy(mut self, bytes: u64) -> Self {
        self.max_copy = Some(Size(bytes));
        self
    }

    /// Leaves out what cannot be expressed, and lists it in the summary, in place of an error.
    pub fn skip_unsupported(mut self, skip: bool) -> Self {
        self.skip_unsupported = skip;
        self
    }

    /// Records what lies at or below the folder or URL `old` as lying at or below `new`.
    pub fn replace_prefix(mut self, old: &str, new: &str) -> Self {
        self.replace_prefix.push(Prefix(old.into(), location::recordable(new)));
        self
    }

    /// Where a set that is an input names files by signed URLs: `keep` or `drop` the signatures.
    pub fn signatures(mut self, choice: &str) -> Self {
        self.signatures = Some(choice.into());
        self
    }

    /// Commits to this branch of an Icechunk repository. A new one starts from `main`.
    pub fn branch(mut self, name: &str) -> Self {
        self.branch = Some(name.into());
        self
    }

    /// Gives an Icechunk commit this message.
    pub fn message(mut self, text: &str) -> Self {
        self.message = Some(text.into());
        self
    }

    /// Puts the dataset in the group at `path` of an Icechunk repository.
    pub fn into_group(mut self, path: &str) -> Self {
        self.into = Some(path.into());
        self
    }

    /// Has several processes write the manifests of one Icechunk commit, each in its own `role`.
    ///
    /// Saving a share commits nothing, and gives [`Summary::share`](crate::Summary::share).
    pub fn teamwork(mut self, role: Teamwork) -> Self {
        self.teamwork = Some(role);
        self
    }

    /// The options that load the set which these would replace. Of a repository that may be nothing.
    pub(crate) fn of_replaced(&self) -> IndexOptions {
        let replaced_in = Some(self.into.clone().unwrap_or_default());
        IndexOptions { from_branch: self.branch.clone(), replaced_in, ..IndexOptions::new() }
    }

    /// Fails if one of them means nothing to `writer`.
    pub(crate) fn check_for(&self, writer: &Writer) -> Result<()> {
        let options = [("branch", &self.branch), ("message", &self.message), ("into", &self.into)];
        match options.iter().find(|(_, value)| value.is_some() && !writer.has_commits) {
            Some((name, _)) => {
                let cause =
                    message![Setting::named(name), " is for an output that ends in .icechunk"];
                let reading = message!["to read a branch, pass ", Setting::named("from_branch")];
                let error = Error::invalid(cause);
                Err(if *name == "branch" { error.with_remedy(reading) } else { error })
            }
            None => Ok(()),
        }
    }

    /// The options for a set whose `own` version is known if it was loaded.
    pub(crate) fn resolved(&self, own: Option<Version>) -> Result<hdfref_emit::Options> {
        let zarr = match self.zarr {
            None => own,
            Some(2) => Some(Version::V2),
            Some(3) => Some(Version::V3),
            Some(other) => {
                return Err(Error::invalid(format!(
                    "there is no Zarr version {other}: choose 2 or 3"
                )));
            }
        };
        let keeps_signatures = match self.signatures.as_deref() {
            None => None,
            Some(choice @ ("keep" | "drop")) => Some(choice == "keep"),
            Some(other) => {
                let error = Error::invalid(format!("expected keep or drop, not {other:?}"));
                return Err(error.in_object("signatures"));
            }
        };
        let usual = hdfref_emit::Options::default();
        Ok(hdfref_emit::Options {
            zarr,
            inline_below: self.inline_below.map_or(usual.inline_below, |size| size.0),
            max_copy: self.max_copy.map_or(usual.max_copy, |size| size.0),
            skip_unsupported: self.skip_unsupported,
            prefixes: self.replace_prefix.iter().cloned().map(|it| (it.0, it.1)).collect(),
            sidecar_beside: None,
            keeps_signatures,
            recipe: None,
            commit: hdfref_emit::CommitOptions {
                branch: self.branch.clone(),
                message: self.message.clone(),
                into: self.into.clone(),
                teamwork: self.teamwork.clone(),
            },
        })
    }
}

/// A folder or URL, and what it is recorded as.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "(String, String)")]
struct Prefix(String, String);

/// Locations are absolute, so a relative prefix has to become so too.
impl TryFrom<(String, String)> for Prefix {
    type Error = Error;

    fn try_from((old, new): (String, String)) -> Result<Self> {
        let old = if location::is_absolute(&old) { old } else { location::absolute(&old)? };
        Ok(Self(old, location::recordable(&new)))
    }
}

/// Folders are often named `year=2004`, so the `=` that counts is the one before a location.
impl FromStr for Prefix {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let split = |(at, _)| Some((text.get(..at)?, text.get(at + 1..)?));
        let splits = || text.match_indices('=').filter_map(split).filter(|it| !it.0.is_empty());
        let (old, new) = splits()
            .find(|(_, new)| location::scheme(new).is_some() || location::is_absolute(new))
            .or_else(|| splits().next())
            .ok_or_else(|| Error::invalid("expected OLD=NEW"))?;
        (old.into(), new.into()).try_into()
    }
}

/// A dimension and its length in a chunk, or -1 for the whole axis.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "Pair")]
struct ChunkLength(String, i64);

impl TryFrom<Pair> for ChunkLength {
    type Error = Error;

    fn try_from(Pair(dimension, length): Pair) -> Result<Self> {
        match length.trim().parse() {
            Ok(length @ (-1 | 1..)) => Ok(Self(dimension, length)),
            _ => Err(Error::invalid(format!("expected a length or -1, not {length:?}"))),
        }
    }
}

impl FromStr for ChunkLength {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        text.parse::<Pair>()?.try_into()
    }
}

/// How a set is packed into one NetCDF-4 file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(
    feature = "clap",
    derive(clap::Args),
    group(skip),
    command(next_help_heading = "Output")
)]
#[serde(default, deny_unknown_fields)]
#[must_use]
pub struct PackOptions {
    /// Write chunks of these lengths; -1 is the whole axis, and other axes keep theirs
    #[cfg_attr(feature = "clap", arg(long, value_name = "DIM=N", value_delimiter = ','))]
    chunks: Vec<ChunkLength>,
    /// Leave out what NetCDF cannot hold, and list it
    #[cfg_attr(feature = "clap", arg(long))]
    skip_unsupported: bool,
    #[cfg_attr(feature = "clap", arg(skip))]
    #[serde(skip)]
    spent: Option<fn(&hdfref_model::Source)>,
}

impl PackOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// Writes chunks of this `length` along `dimension`, or of the whole axis if it is not positive.
    pub fn chunks(mut self, dimension: &str, length: i64) -> Self {
        self.chunks.push(ChunkLength(dimension.into(), if length > 0 { length } else { -1 }));
        self
    }

    /// Leaves out what NetCDF cannot hold, and lists it in the summary, in place of an error.
    pub fn skip_unsupported(mut self, skip: bool) -> Self {
        self.skip_unsupported = skip;
        self
    }

    /// Tells `spent` of each file that is no longer needed.
    pub(crate) fn spending(mut self, spent: fn(&hdfref_model::Source)) -> Self {
        self.spent = Some(spent);
        self
    }

    pub(super) fn resolved(&self) -> hdfref_pack::Options {
        let length = |it: &ChunkLength| (it.0.clone(), u64::try_from(it.1).ok());
        let chunks = hdfref_pack::ChunkLengths(self.chunks.iter().map(length).collect());
        hdfref_pack::Options { chunks, skip_unsupported: self.skip_unsupported, spent: self.spent }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_prefix_may_hold_equals_signs() {
        for (text, old, new) in [
            ("/d/year=2004=s3://b/year=2004", "/d/year=2004", "s3://b/year=2004"),
            (r"C:\data=D:\data", r"C:\data", r"D:\data"),
            ("/data/=", "/data/", ""),
        ] {
            assert_eq!(text.parse::<Prefix>().unwrap(), Prefix(old.into(), new.into()));
        }
    }
}
