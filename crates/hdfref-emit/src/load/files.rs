//! The files that a set's references point into.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hdfref_core::{Error, ErrorKind, Result, Setting, message};
use hdfref_io::{Job, location};
use hdfref_model::{Place, Source};

use crate::block::FileRecord;

/// Where a set comes from.
#[derive(Clone, Copy, Debug)]
pub struct Origin<'a> {
    /// Its location.
    pub location: &'a str,
    /// Whether it may name files on this machine, which a stranger's set must not.
    pub may_name_local_files: bool,
}

/// Tables that are loaded later may name more files, so all who load them share this.
#[derive(Debug)]
pub(crate) struct Files {
    pub(crate) set: String,
    may_name_local_files: bool,
    /// The block's inputs and then its others.
    pub(crate) listed: Vec<Arc<Source>>,
    /// The URLs of those among them that the set spells otherwise, by their locations.
    respelled: HashMap<String, String>,
    known: Mutex<Known>,
}

#[derive(Debug, Default)]
struct Known {
    /// Each file, by the URL that the set spells it with.
    by_url: HashMap<String, Arc<Source>>,
    inputs: Vec<Arc<Source>>,
}

impl Files {
    pub(super) fn new(
        job: Job<'_>,
        origin: Origin<'_>,
        inputs: Vec<FileRecord>,
        others: Vec<FileRecord>,
    ) -> Result<Self> {
        let mut files = Self {
            set: origin.location.into(),
            may_name_local_files: origin.may_name_local_files,
            listed: Vec::new(),
            respelled: HashMap::new(),
            known: Mutex::default(),
        };
        let (mut known, input_count) = (Known::default(), inputs.len());
        for spelled in inputs.into_iter().chain(others).map(Source::from) {
            let url = spelled.location.clone();
            let source = files.locate(job, spelled)?;
            if source.location != url {
                files.respelled.insert(source.location.clone(), url.clone());
            }
            files.listed.push(Arc::clone(&source));
            known.by_url.insert(url, source);
        }
        known.inputs = files.listed.iter().take(input_count).cloned().collect();
        Ok(Self { known: known.into(), ..files })
    }

    /// The URL by which the set names one of its listed files.
    #[cfg(any(feature = "icechunk", feature = "parquet"))]
    pub(crate) fn spelling<'s>(&'s self, source: &'s Source) -> &'s str {
        self.respelled.get(&source.location).unwrap_or(&source.location)
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The file that `url` spells.
    pub(super) fn place(&self, job: Job<'_>, url: &str) -> Result<Place> {
        let mut known = self.known();
        if let Some(source) = known.by_url.get(url) {
            return self.place_in(source);
        }
        let source = self.locate(job, Source { location: url.into(), ..Source::default() })?;
        known.by_url.insert(url.into(), Arc::clone(&source));
        self.place_in(&source)
    }

    /// `source` as a place of chunks. One that the block only lists as an input is never copied from.
    pub(crate) fn place_in(&self, source: &Arc<Source>) -> Result<Place> {
        if self.may_name_local_files || location::is_remote(&source.location) {
            return Ok(Place::File(Arc::clone(source)));
        }
        let cause = format!("it comes from a URL, and names the local file {:?}", source.location);
        let remedy = message!["if you trust the set, pass ", Setting::on("allow_outside")];
        Err(Error::new(ErrorKind::PermissionDenied, cause).in_file(&self.set).with_remedy(remedy))
    }

    /// `source`, whose location is as the set spells it, if the set may name it.
    pub(crate) fn locate(&self, job: Job<'_>, source: Source) -> Result<Arc<Source>> {
        let url = source.location.clone();
        // fsspec does not percent-decode file URLs.
        let location =
            job.store.locate_named(&self.set, url.strip_prefix("file://").unwrap_or(&url))?;
        let source = Source { location, ..source };
        let is_signed = location::is_remote(&url) && location::recordable(&url) != url;
        Ok(Arc::new(if is_signed { source.signed_as(&url) } else { source }))
    }

    /// The block's inputs, and then those of the `referenced` files that it does not know.
    pub(super) fn inputs<'s>(
        &self,
        referenced: impl Iterator<Item = &'s Arc<Source>>,
    ) -> Vec<Arc<Source>> {
        let mut seen: std::collections::HashSet<_> = self.listed.iter().map(Arc::as_ptr).collect();
        let unlisted = referenced.filter(|source| seen.insert(Arc::as_ptr(source)));
        self.known().inputs.iter().cloned().chain(unlisted.cloned()).collect()
    }
}
