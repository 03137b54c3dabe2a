//! The choices in writing a reference set.

use std::sync::Arc;

use hdfref_core::{Error, Result, Setting, message};
use hdfref_io::Original;
use hdfref_model::Source;

use crate::prefixes::{moved, place_digest, replaced};
use crate::zarr::Version;

/// The choices in writing a reference set.
#[derive(Clone, Debug)]
pub struct Options {
    /// The Zarr version. Without it: 2, unless 3 copies much less.
    pub zarr: Option<Version>,
    /// Arrays smaller than this many bytes in each of their files are inlined.
    pub inline_below: u64,
    /// The most bytes that may be copied.
    pub max_copy: u64,
    /// Whether what cannot be expressed is left out and listed, in place of an error.
    pub skip_unsupported: bool,
    /// Folders or files, and what each is recorded as. The first that matches applies.
    pub prefixes: Vec<(String, String)>,
    /// The location of the set, if a sidecar may come to lie beside it.
    pub sidecar_beside: Option<String>,
    /// Whether the signatures that a set's URLs came with are written again. There is no default.
    pub keeps_signatures: Option<bool>,
    /// How the set was made, to be kept with it.
    pub recipe: Option<serde_json::Value>,
    /// Where it goes in a repository.
    pub commit: CommitOptions,
}

/// The choices that only a repository offers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CommitOptions {
    /// The branch, unless it is `main`.
    pub branch: Option<String>,
    /// The commit's message.
    pub message: Option<String>,
    /// The group that becomes the dataset's root, unless that is the repository's.
    pub into: Option<String>,
    /// This process's role, if several write the manifests.
    pub teamwork: Option<Teamwork>,
}

/// A role in one commit by several processes. All have the same dataset, options and random `seed`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Teamwork {
    /// Write the share `number` of so `many` of the manifests. It does no harm to do that twice.
    Share { seed: u64, number: usize, many: usize },
    /// Commit, given what the `shares` came to. Whatever they lack is written here.
    Commit { seed: u64, shares: Vec<String> },
}

impl Default for Options {
    fn default() -> Self {
        Self {
            zarr: None,
            inline_below: 1 << 10,
            max_copy: 256 << 20,
            skip_unsupported: false,
            prefixes: Vec::new(),
            sidecar_beside: None,
            keeps_signatures: None,
            recipe: None,
            commit: CommitOptions::default(),
        }
    }
}

impl Options {
    /// The location of `source` as the set records it.
    pub fn recorded_location(&self, source: &Source) -> String {
        replaced(&self.prefixes, &source.location).unwrap_or_else(|| self.unmoved(source).into())
    }

    fn unmoved<'s>(&self, source: &'s Source) -> &'s str {
        let signed = source.signed_url().filter(|_| self.keeps_signatures == Some(true));
        signed.unwrap_or(&source.location)
    }

    /// Fails if a reference would lose a signature, or pass it on, without the user having chosen.
    pub(crate) fn check_signatures<'s>(
        &self,
        sources: impl IntoIterator<Item = &'s Arc<Source>>,
    ) -> Result<()> {
        let is_undecided = |source: &&Arc<Source>| {
            self.keeps_signatures.is_none()
                && source.signed_url().is_some()
                && replaced(&self.prefixes, &source.location).is_none()
        };
        let Some(source) = sources.into_iter().find(is_undecided) else { return Ok(()) };
        let [keep, drop] = ["keep", "drop"].map(|choice| Setting::text("signatures", choice));
        let remedy = message![
            keep,
            " gives it to all who read the output, and with ",
            drop,
            " they need access of their own"
        ];
        let error = Error::invalid("the set names it by a URL with a signature or a password");
        Err(error.in_file(&source.location).with_remedy(remedy))
    }

    /// Where the file lay that was indexed in the stead of `source`, if a prefix leads back there.
    pub fn original_location(&self, source: &Source) -> Option<String> {
        let place = source.original.as_ref()?.place;
        let mut back =
            self.prefixes.iter().filter_map(|(old, new)| moved(&source.location, new, old));
        back.find(|location| place_digest(location) == place)
    }

    /// `source` as the set records it. Of its copy elsewhere, only the size and content are known.
    pub(crate) fn recorded(&self, source: &Source) -> Source {
        let Some(location) = replaced(&self.prefixes, &source.location) else {
            return Source { location: self.unmoved(source).into(), ..source.clone() };
        };
        let Source { modified, etag, original, .. } = source.clone();
        let here = || Original { place: place_digest(&source.location), modified, etag };
        let original = Some(original.unwrap_or_else(here));
        Source { location, modified: None, etag: None, original, ..source.clone() }
    }

    /// Fails if a prefix applies to none of `sources`, which is most likely a typing error.
    pub(crate) fn check_prefixes(&self, sources: &[&Arc<Source>]) -> Result<()> {
        let applies = |(old, new): &&(String, String)| {
            let has_moved =
                |it: &Source| it.original.is_some() && moved(&it.location, new, old).is_some();
            self.sidecar_beside.as_ref().is_some_and(|set| moved(set, old, new).is_some())
                || sources.iter().any(|it| moved(&it.location, old, new).is_some() || has_moved(it))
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
