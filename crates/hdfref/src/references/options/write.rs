//! The options of writing a reference set.

use std::str::FromStr;

use hdfref_core::{Setting, message};
use hdfref_emit::{Teamwork, Version};
use hdfref_io::location;
use serde::{Deserialize, Serialize};

use super::IndexOptions;
use crate::formats::Writer;
use crate::options::Size;
use crate::{Error, Result};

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
