//! One file or saved set as a virtual dataset, and whether a file is still the source that it was.

use std::sync::Arc;

use hdfref_combine::Missing;
use hdfref_core::BoxFuture;
use hdfref_io::{Fingerprint, Holding, Job, Opened, Referee, Scope};
use hdfref_model::{DataTree, Source};
use hdfref_read::AttributeMemo;

use super::cache::Cache;
use super::select::Selection;
use crate::environment::Environment;
use crate::formats::{self, Contents, Format, Request};
use crate::{ErrorKind, IndexOptions, Result, fingerprint};

/// What the inputs of one run are loaded with.
pub(super) struct Loader<'a> {
    options: &'a IndexOptions,
    scope: Arc<Scope>,
    pub(super) selection: Selection,
    pub(super) cache: Option<Cache>,
    memo: AttributeMemo,
    allow_outside: bool,
    pub(super) is_for_reading: bool,
}

impl<'a> Loader<'a> {
    pub(super) fn new(environment: &Environment<'_>, options: &'a IndexOptions) -> Self {
        let IndexOptions { group, keep, drop, .. } = options.clone();
        Self {
            options,
            scope: Arc::new(Scope { group, keep, drop }),
            selection: Selection::new(options),
            cache: None,
            memo: AttributeMemo::default(),
            allow_outside: environment.allow_outside,
            is_for_reading: false,
        }
    }

    /// What the options select of the input at `location`. All its sources can be known again.
    pub(super) async fn load(&self, job: Job<'_>, location: &str) -> Result<Contents> {
        if let Some(cache) = &self.cache
            && let Some(mut dataset) = Box::pin(cache.get(job, location)).await
        {
            self.selection.trust_drops();
            self.selection.apply(&mut dataset);
            return Ok(dataset.into());
        }
        let contents = match formats::recognise(job, location).await? {
            (format, None) => self.read_set(job, format, location).await?,
            (format, Some(opened)) => {
                // Every step sees the version that was recognised.
                let holding = Holding { location, opened, others: job.store };
                let job = Job { store: &holding, ..job };
                match format.holds_data {
                    true => self.index(job, format, location, &*holding.opened).await?,
                    false => self.read_set(job, format, location).await?,
                }
            }
        };
        fingerprint::anchor_the_rest(job, &contents.dataset).await.map(|()| contents)
    }

    fn request<'r>(&'r self, job: Job<'r>, location: &'r str) -> Request<'r> {
        let Self { options, allow_outside, is_for_reading, .. } = *self;
        Request {
            job,
            location,
            options,
            choice: self.selection.choice(),
            memo: &self.memo,
            allow_outside,
            is_for_reading,
        }
    }

    async fn read_set(&self, job: Job<'_>, format: &Format, location: &str) -> Result<Contents> {
        let mut contents = (format.read)(self.request(job, location)).await?;
        if let Some(group) = &self.options.group {
            contents.dataset = hdfref_read::rooted_at(contents.dataset, group)?;
        }
        self.selection.apply(&mut contents.dataset);
        Ok(contents)
    }

    async fn index(
        &self,
        job: Job<'_>,
        format: &Format,
        location: &str,
        file: &dyn Opened,
    ) -> Result<Contents> {
        let mut dataset = (format.read)(self.request(job, location)).await?.dataset;
        self.selection.apply(&mut dataset);
        dataset.settle(job).await?;
        let own = fingerprint::of(job, file, &dataset, &self.scope).await?;
        // A file whose datasets link to each other may be among the sources more than once.
        let is_bare =
            |source: &&Arc<Source>| source.fingerprint().is_none() && source.location == location;
        dataset.sources().filter(is_bare).for_each(|source| source.set_fingerprint(own.clone()));
        #[cfg(feature = "archives")]
        if hdfref_io::archive::split(location).is_some() {
            fingerprint::stamp_archives(job, &dataset).await?;
        }
        if let Some(cache) = &self.cache {
            Box::pin(cache.put(job, &Source::new(location, file.stamp()), &dataset)).await?;
        }
        Ok(dataset.into())
    }
}

impl Referee for Environment<'_> {
    fn recognises<'a>(&'a self, job: Job<'a>, source: &'a Source) -> BoxFuture<'a, Result<bool>> {
        Box::pin(async move {
            let job = Job { monitor: &(), referee: None, ..job };
            match self.has_fingerprint_of(job, source).await {
                Err(error) if is_about_content(error.kind()) => Ok(false),
                outcome => outcome,
            }
        })
    }
}

fn is_about_content(kind: ErrorKind) -> bool {
    use ErrorKind::*;
    matches!(kind, Corrupt | NotFound | Truncated | UnknownFormat | Unsupported)
}

impl Environment<'_> {
    /// Runs one operation on a set, which checks its sources as it opens them.
    pub(super) fn run_on_set<T>(
        &self,
        operation: impl AsyncFnOnce(Job<'_>) -> Result<T>,
    ) -> Result<T> {
        self.run(async |job| operation(self.for_sets(job)).await)
    }

    /// `job`, able to tell a source that was copied from one that was rewritten.
    pub(super) fn for_sets<'j>(&'j self, job: Job<'j>) -> Job<'j> {
        Job { referee: Some(self), ..job }
    }

    async fn has_fingerprint_of(&self, job: Job<'_>, source: &Source) -> Result<bool> {
        let (location, known) = (&source.location, source.fingerprint());
        match known {
            None => Ok(false),
            Some(Fingerprint::Content(_)) => {
                Ok(known == Some(&fingerprint::content(&*job.open(location).await?).await?))
            }
            #[cfg(feature = "archives")]
            Some(Fingerprint::Structure(..)) if hdfref_io::archive::is_archive(location) => {
                Ok(known == fingerprint::of_archive(job, location).await?.as_ref())
            }
            Some(Fingerprint::Structure(_, scope)) => {
                let now = self.index_again(job, location, scope).await?;
                Ok(now.inputs.first().is_some_and(|now| now.fingerprint() == known))
            }
            Some(Fingerprint::Anchors(anchors)) => {
                match self.index_again(job, location, &Scope::default()).await {
                    // External storage is bare bytes, which have no structure to change.
                    Err(error) if error.kind() == ErrorKind::UnknownFormat => {
                        Ok(anchors.iter().all(|it| it.array.is_none()))
                    }
                    now => fingerprint::holds(job, &now?, anchors).await,
                }
            }
        }
    }

    async fn index_again(&self, job: Job<'_>, location: &str, scope: &Scope) -> Result<DataTree> {
        let Scope { group, keep, drop } = scope.clone();
        let options =
            IndexOptions { group, keep, drop, missing: Missing::Fill, ..IndexOptions::default() };
        Ok(Loader::new(self, &options).load(job, location).await?.dataset)
    }
}
