//! One row of the table of formats.

use hdfref_core::{BoxFuture, Supply};
use hdfref_emit::{Abilities, Loaded, Origin, Plan, Version};
use hdfref_io::sink::{Condition, Revision};
use hdfref_io::{Job, Sources, location};
use hdfref_model::DataTree;

use crate::output::Output;
use crate::{IndexOptions, Result, Summary};

type Outcome<'a, T> = BoxFuture<'a, Result<T>>;

pub(crate) struct Format {
    /// The endings of its files' names. They choose an output's format, and never a file's.
    pub(crate) endings: &'static [&'static str],
    pub(super) sign: Sign,
    /// Whether its files hold data, and not references to it.
    pub(crate) holds_data: bool,
    pub(crate) read: for<'a> fn(Request<'a>) -> Outcome<'a, Contents>,
    pub(crate) writer: Option<Writer>,
}

/// What a format is known by.
#[derive(Clone, Copy)]
pub(super) enum Sign {
    /// Whether a file, which starts with these bytes, is of it.
    File(for<'a> fn(&'a dyn Supply, &'a [u8]) -> Outcome<'a, bool>),
    /// It is a folder, with its ending or with one of these files. The first describes the rest.
    Folder(&'static [&'static str]),
}

pub(crate) struct Writer {
    pub(crate) abilities: Abilities,
    /// Whether it is a repository, with branches and room for several datasets.
    pub(crate) has_commits: bool,
    /// Refuses an output that cannot be written, or that would destroy what is not a set.
    pub(crate) check: for<'a> fn(Job<'a>, &'a Output<'a>) -> Outcome<'a, ()>,
    /// Makes the plan's copies, and publishes the set.
    pub(crate) write: for<'a> fn(Saving<'a>) -> Outcome<'a, Summary>,
}

impl Format {
    /// The file that describes the rest, if it is a folder.
    pub(crate) fn head(&self) -> Option<&'static str> {
        self.marks().first().copied()
    }

    /// The files that a folder of it is known by.
    pub(super) fn marks(&self) -> &'static [&'static str] {
        if let Sign::Folder(marks) = self.sign { marks } else { &[] }
    }

    /// The version of the set at `output`, if there is one.
    pub(crate) fn revision(&self, output: &Output) -> Result<Option<Revision>> {
        let head = self.head().map(|head| format!("{}/{head}", output.name));
        output.sink.revision(head.as_ref().unwrap_or(&output.name))
    }
}

/// What is asked of one input.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    pub(crate) job: Job<'a>,
    pub(crate) location: &'a str,
    pub(crate) options: &'a IndexOptions,
    /// The variables that its options take, unless they take all.
    pub(crate) choice: Option<&'a dyn hdfref_read::Choice>,
    pub(crate) memo: &'a hdfref_read::AttributeMemo,
    pub(crate) allow_outside: bool,
    /// Whether only values will be read, so that a set need not know all its files.
    pub(crate) is_for_reading: bool,
}

impl Request<'_> {
    /// Where a set comes from. Bytes that a caller hands over without a name are its own.
    pub(super) fn origin<'l>(&self, location: &'l str) -> Origin<'l> {
        let is_strangers =
            location::is_remote(location) && location::scheme(location) != Some("unnamed");
        Origin { location, may_name_local_files: self.allow_outside || !is_strangers }
    }
}

/// What an input holds.
pub(crate) struct Contents {
    pub(crate) dataset: DataTree,
    /// The version of Zarr, if it is a saved set.
    pub(crate) version: Option<Version>,
    /// How it was made, if it is a saved set that remembers.
    pub(crate) recipe: Option<serde_json::Value>,
}

impl From<DataTree> for Contents {
    fn from(dataset: DataTree) -> Self {
        Self { dataset, version: None, recipe: None }
    }
}

impl From<Loaded> for Contents {
    fn from(Loaded { dataset, version, recipe }: Loaded) -> Self {
        Self { dataset, version: Some(version), recipe }
    }
}

/// A set on its way out. Its copies are not made yet.
pub(crate) struct Saving<'a> {
    pub(crate) job: Job<'a>,
    pub(crate) plan: Plan<'a>,
    pub(crate) output: &'a Output<'a>,
    pub(crate) condition: &'a Condition,
    /// What tells how the buckets of its sources are reached.
    #[cfg_attr(not(feature = "icechunk"), expect(dead_code, reason = "only Icechunk stores that"))]
    pub(crate) sources: &'a Sources<'a>,
}
