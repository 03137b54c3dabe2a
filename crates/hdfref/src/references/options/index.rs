//! The options of indexing.

use std::path::PathBuf;

use hdfref_combine::{Edits, Missing, Pair, Selections};
use serde::{Deserialize, Serialize};

use super::CombineOptions;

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

    pub(crate) fn drop_variables_of(&self, dataset: &mut hdfref_model::DataTree) {
        let stays = |name: &str| self.drop_variables.iter().all(|dropped| dropped != name);
        dataset.skipped.retain(|skipped| skipped.path.rsplit('/').next().is_none_or(stays));
        dataset.groups.iter_mut().for_each(|group| group.arrays.retain(|array| stays(&array.name)));
    }
}
