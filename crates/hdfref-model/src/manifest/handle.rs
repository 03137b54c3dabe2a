//! One page of a manifest, wherever it lies: in memory, in the temporary file, or in a saved set.

use std::any::Any;
use std::fmt::Debug;
use std::ops::{Deref, Range};
use std::sync::{Arc, OnceLock};

use hdfref_core::{BoxFuture, Result};
use hdfref_io::{Job, Lease, Scratch, Spilled};

use super::page::{Page, Place};
use super::regrid::Regrid;

/// What is known of a page without loading it.
#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// Bounds on the linear indexes of its chunks.
    pub indexes: Range<u64>,
    /// How many chunks it has.
    pub count: u64,
    /// The sum of their lengths.
    pub stored_size: u64,
    /// Whether any skipped a filter.
    pub has_masks: bool,
    /// Where they lie.
    pub places: Vec<Place>,
    /// Without this, the count, the size and the places are guesses until the manifest is settled.
    pub is_exact: bool,
}

/// A page that is still in the saved set that it came from.
pub trait SavedPage: Any + Debug + Send + Sync {
    /// Fetches and decodes it.
    fn load<'a>(&'a self, job: Job<'a>) -> BoxFuture<'a, Result<Page>>;
}

#[derive(Debug)]
enum Body {
    Resident {
        page: Page,
        _lease: Option<Lease>,
    },
    Spilled(Spilled, Vec<Place>),
    /// With a copy of our own, once the set is about to be replaced.
    Saved(Arc<dyn SavedPage>, OnceLock<Arc<Body>>),
}

/// A page and its outline. Clones share the page.
#[derive(Clone, Debug)]
pub struct PageHandle {
    pub(super) outline: Outline,
    body: Arc<Body>,
    /// What has happened to its piece since, to be done to it when it is loaded.
    regrids: Vec<Arc<Regrid>>,
}

impl Outline {
    /// The outline of `page`.
    pub fn of(page: &Page) -> Self {
        Self {
            indexes: page.indexes(),
            count: page.len() as u64,
            stored_size: page.stored_size(),
            has_masks: page.has_masks(),
            places: page.places().cloned().collect(),
            is_exact: true,
        }
    }
}

impl Body {
    /// In memory while `scratch` has room, and else in its file.
    fn new(page: Page, scratch: Option<&Scratch>) -> Result<Self> {
        let lease = scratch.and_then(|scratch| scratch.lease(page.size_in_memory()));
        match scratch.filter(|_| lease.is_none()) {
            Some(scratch) => {
                Ok(Self::Spilled(scratch.spill(&page.pack()?)?, page.places().cloned().collect()))
            }
            None => Ok(Self::Resident { page, _lease: lease }),
        }
    }

    async fn load<'b>(self: &'b Arc<Self>, job: Job<'_>) -> Result<LoadedPage<'b>> {
        let body = match &**self {
            Self::Saved(_, pinned) => pinned.get().unwrap_or(self),
            _ => self,
        };
        let recalled = || job.scratch.and_then(|scratch| scratch.recall(body));
        let page = Arc::new(match &**body {
            Self::Resident { page, .. } => return Ok(LoadedPage::Borrowed(page)),
            _ if let Some(page) = recalled() => return Ok(LoadedPage::Shared(page)),
            Self::Spilled(bytes, places) => Page::unpack(&bytes.read()?, places)?,
            Self::Saved(saved, _) => saved.load(job).await?,
        });
        job.scratch.inspect(|scratch| scratch.remember(body, Arc::<Page>::clone(&page)));
        Ok(LoadedPage::Shared(page))
    }
}

impl PageHandle {
    /// A page that `saved` loads when it is needed.
    pub fn saved(outline: Outline, saved: Arc<dyn SavedPage>) -> Self {
        Self { outline, body: Arc::new(Body::Saved(saved, OnceLock::new())), regrids: Vec::new() }
    }

    pub(super) fn new(page: Page, scratch: Option<&Scratch>) -> Result<Self> {
        let outline = Outline::of(&page);
        Ok(Self { outline, body: Arc::new(Body::new(page, scratch)?), regrids: Vec::new() })
    }

    pub(super) fn resident(&self) -> Option<&Page> {
        match &*self.body {
            Body::Resident { page, .. } if self.regrids.is_empty() => Some(page),
            _ => None,
        }
    }

    /// What is left of it after `regrid`, if anything can be. Nothing is loaded.
    pub(super) fn regridded(&self, regrid: &Arc<Regrid>) -> Result<Option<Self>> {
        let Outline { indexes, count, stored_size, .. } = &self.outline;
        let around =
            regrid.run().filter(|run| run.start <= indexes.start && indexes.end <= run.end);
        if around.as_ref().is_some_and(|run| run.start == 0) {
            return Ok(Some(self.clone()));
        }
        if !regrid.meets(indexes) {
            return Ok(None);
        }
        if let Some(page) = self.resident() {
            let moved = regrid.apply(page)?;
            return (!moved.is_empty()).then(|| Self::new(moved, None)).transpose();
        }
        let indexes = regrid.bounds(indexes);
        let most = indexes.end.saturating_sub(indexes.start).min(*count);
        let mean = stored_size.checked_div(*count).unwrap_or(0);
        let outline = match around.is_some() || regrid.kept == crate::Span::all(&regrid.from) {
            true => Outline { indexes, ..self.outline.clone() },
            false => Outline {
                indexes,
                count: most,
                stored_size: mean.saturating_mul(most),
                is_exact: false,
                ..self.outline.clone()
            },
        };
        let regrids = self.regrids.iter().chain([regrid]).cloned().collect();
        Ok(Some(Self { outline, body: Arc::clone(&self.body), regrids }))
    }
}

impl PartialEq for PageHandle {
    /// Pages that are not in memory are equal only to themselves.
    fn eq(&self, other: &Self) -> bool {
        (Arc::ptr_eq(&self.body, &other.body) && self.regrids == other.regrids)
            || self.resident().is_some_and(|page| Some(page) == other.resident())
    }
}

/// One page of a manifest, not yet loaded.
#[derive(Clone, Copy, Debug)]
pub struct PageRef<'a>(pub(super) Result<&'a Page, &'a PageHandle>);

impl<'a> PageRef<'a> {
    /// Bounds on the linear indexes of its chunks.
    pub fn indexes(self) -> Range<u64> {
        self.0.map_or_else(|handle| handle.outline.indexes.clone(), Page::indexes)
    }

    /// How many chunks it has.
    pub fn count(self) -> u64 {
        self.0.map_or_else(|handle| handle.outline.count, |page| page.len() as u64)
    }

    /// The page, if it is in memory as it is.
    pub fn resident(self) -> Option<&'a Page> {
        self.0.map_or_else(PageHandle::resident, Some)
    }

    /// The saved page that it comes from, if that is a `T`, and whether it is just that page.
    pub fn saved<T: SavedPage>(self) -> Option<(&'a T, bool)> {
        let handle = self.0.err()?;
        let Body::Saved(saved, _) = &*handle.body else { return None };
        Some(((&**saved as &dyn Any).downcast_ref()?, handle.regrids.is_empty()))
    }

    /// Its chunks.
    ///
    /// # Errors
    /// If the temporary file or the saved set cannot be read, or that set has changed.
    pub async fn load(self, job: Job<'_>) -> Result<LoadedPage<'a>> {
        let handle = match self.0 {
            Ok(page) => return Ok(LoadedPage::Borrowed(page)),
            Err(handle) => handle,
        };
        let mut page = handle.body.load(job).await?;
        for regrid in &handle.regrids {
            page = LoadedPage::Shared(Arc::new(regrid.apply(&page)?));
        }
        Ok(page)
    }

    /// Takes a copy of a saved page, so that every manifest that has it outlives its set.
    ///
    /// # Errors
    /// As [`load`](Self::load).
    pub async fn pin(self, job: Job<'_>) -> Result<()> {
        if let Err(PageHandle { body, .. }) = self.0
            && let Body::Saved(_, pinned) = &**body
            && pinned.get().is_none()
        {
            let copy = Body::new(Page::clone(&*body.load(job).await?), job.scratch)?;
            pinned.get_or_init(|| Arc::new(copy));
        }
        Ok(())
    }
}

/// A page that is in memory for as long as this is kept.
#[derive(Clone, Debug)]
pub enum LoadedPage<'a> {
    /// It was there all along.
    Borrowed(&'a Page),
    /// It was loaded.
    Shared(Arc<Page>),
}

impl Deref for LoadedPage<'_> {
    type Target = Page;

    #[inline]
    fn deref(&self) -> &Page {
        match self {
            Self::Borrowed(page) => page,
            Self::Shared(page) => page,
        }
    }
}
