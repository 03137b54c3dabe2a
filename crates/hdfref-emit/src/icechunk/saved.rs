//! A manifest of a repository, as a page that is loaded when it is needed.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use hdfref_core::{BoxFuture, Budget, Error, Result};
use hdfref_io::Job;
use hdfref_model::{ChunkRef, Page, PageBuilder, Place, SavedPage, Source};

use super::folder::missing;
use super::format::envelope::{self, Kind};
use super::format::manifest::{self, Checksum, Part, Target};
use super::format::snapshot::Listed;
use super::format::{NodeId, ObjectId};
use super::locations;
use super::names::{self, CHUNKS, MANIFESTS};
use super::selection::fetch;
use crate::load::Files;

/// A manifest that several arrays share is unpacked for each. So many times count as one.
const FREE_SHARES: u64 = 16;

/// What the manifests of one snapshot share.
#[derive(Debug)]
pub(super) struct SavedSnapshot {
    pub(super) id: ObjectId,
    pub(super) files: Arc<Files>,
    /// The prefix that each `vcc://NAME/` stands for.
    prefixes: HashMap<String, String>,
    /// The files that the ledgers list, by their URLs and checksums, and then all that were met.
    places: Mutex<HashMap<Target<'static>, Place>>,
}

#[derive(Debug)]
pub(super) struct SavedArray {
    pub(super) snapshot: Arc<SavedSnapshot>,
    pub(super) node: NodeId,
    pub(super) counts: Vec<u64>,
}

#[derive(Debug)]
pub(super) struct SavedManifest {
    pub(super) array: Arc<SavedArray>,
    pub(super) listed: Listed,
    /// How often the snapshot lists it.
    pub(super) shares: u64,
    /// Its chunks, the sum of their lengths and their places, if a ledger has them.
    pub(super) recorded: Option<(u64, u64, Vec<Place>)>,
}

impl SavedSnapshot {
    pub(super) fn new(id: ObjectId, files: Arc<Files>, prefixes: HashMap<String, String>) -> Self {
        let listed = files.listed.iter().filter_map(|source| {
            let url = locations::url(files.spelling(source)).ok()?;
            let target = Target::Virtual(url, locations::checksum(source));
            Some((target, Place::File(Arc::clone(source))))
        });
        Self { id, places: Mutex::new(listed.collect()), files, prefixes }
    }

    pub(super) fn place(&self, job: Job<'_>, target: Target<'_>) -> Result<Place> {
        let target = match target {
            Target::Inline(bytes) => return Ok(Place::Memory(Arc::new(bytes.into()))),
            Target::Native(id) => Target::Native(id),
            Target::Virtual(url, checksum) => Target::Virtual(url, checksum),
        };
        let mut places = self.places.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(Place::File(source)) = places.get(&target) {
            return self.files.place_in(source);
        }
        let source = match &target {
            Target::Virtual(url, checksum) => self.unlisted(job, url, checksum)?,
            Target::Native(id) => {
                let location = names::member(&self.files.set, &names::file(CHUNKS, *id));
                Arc::new(Source { location, ..Source::default() })
            }
            Target::Inline(_) => Arc::default(),
        };
        let place = self.files.place_in(&source)?;
        Ok(places.entry(target).or_insert(place).clone())
    }

    /// A file that another writer has referenced, or another version of one of ours.
    fn unlisted(&self, job: Job<'_>, url: &str, checksum: &Checksum) -> Result<Arc<Source>> {
        let url = match url.strip_prefix("vcc://") {
            None => url.into(),
            Some(named) => {
                let found = named
                    .split_once('/')
                    .and_then(|(name, path)| Some(format!("{}{path}", self.prefixes.get(name)?)));
                let cause = || format!("the repository has no container for {url:?}");
                found.ok_or_else(|| Error::corrupt(cause()))?
            }
        };
        self.files.locate(job, locations::source(locations::location(&url), checksum))
    }
}

impl SavedManifest {
    fn decode(&self, job: Job<'_>, file: &[u8]) -> Result<Page> {
        let (SavedArray { snapshot, node, counts }, limits) = (&*self.array, job.limits);
        let content = envelope::open(Kind::Manifest, file, limits)?;
        let size = content.len() as u64;
        Budget::new(size, limits)
            .discounted(FREE_SHARES)
            .charge(size.saturating_mul(self.shares))?;
        let part = Part { node: *node, counts, extents: &self.listed.extents };
        let mut chunks = PageBuilder::default();
        manifest::decode(
            &content,
            part,
            limits,
            |target| snapshot.place(job, target),
            |index, place, offset, length| {
                chunks.push(ChunkRef { index, place, offset, length, mask: 0 })
            },
        )?;
        let page = chunks.finish()?;
        let found = (page.len() as u64, page.stored_size());
        let is_as_recorded = self.recorded.as_ref().is_none_or(|it| (it.0, it.1) == found);
        is_as_recorded.then_some(page).ok_or_else(contradiction)
    }
}

impl SavedPage for SavedManifest {
    fn load<'a>(&'a self, job: Job<'a>) -> BoxFuture<'a, Result<Page>> {
        Box::pin(async move {
            let (set, name) =
                (&self.array.snapshot.files.set, names::file(MANIFESTS, self.listed.id));
            let page = fetch(job, (set, &name), |file| self.decode(job, file)).await?;
            page.ok_or_else(|| missing().in_file(&names::member(set, &name)))
        })
    }
}

pub(super) fn contradiction() -> Error {
    Error::corrupt("hdfref's record of a commit contradicts its manifests")
        .with_remedy("copy the whole repository again, or make it anew")
}
