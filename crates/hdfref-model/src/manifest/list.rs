//! The pages of one piece.

use std::sync::Arc;

use hdfref_core::Result;
use hdfref_io::{Job, Source};

use super::handle::{LoadedPage, PageHandle, PageRef};
use super::lineage::Lineage;
use super::page::{Page, PageBuilder, Place};
use super::regrid::Regrid;
use super::touched::Touched;
use crate::Span;

/// Pages that are loaded at once. Over a network they share a round trip.
const WINDOW: usize = 16;

/// The stored chunks of a piece. An unwritten chunk costs nothing.
///
/// No two pages have the same chunk, but their ranges of indexes may overlap.
#[derive(Clone, Debug, Default)]
pub struct Manifest {
    /// A few chunks, as most pieces have, are cheapest right here.
    few: Page,
    pages: Option<Arc<[PageHandle]>>,
    /// Where it comes from, if a run keeps track of that. It plays no part in comparisons.
    pub lineage: Option<Lineage>,
}

impl PartialEq for Manifest {
    fn eq(&self, other: &Self) -> bool {
        (&self.few, &self.pages) == (&other.few, &other.pages)
    }
}

impl Eq for Manifest {}

/// The pages of a manifest, in order.
#[derive(Clone, Debug)]
pub struct Pages<'a>(Option<&'a Page>, std::slice::Iter<'a, PageHandle>);

impl<'a> Iterator for Pages<'a> {
    type Item = PageRef<'a>;

    fn next(&mut self) -> Option<PageRef<'a>> {
        self.0.take().map(Ok).or_else(|| self.1.next().map(Err)).map(PageRef)
    }
}

impl From<Page> for Manifest {
    fn from(few: Page) -> Self {
        Self { few, ..Self::default() }
    }
}

impl FromIterator<PageHandle> for Manifest {
    fn from_iter<I: IntoIterator<Item = PageHandle>>(pages: I) -> Self {
        let stored = pages.into_iter().filter(|page| page.outline.count > 0);
        let pages: Arc<[PageHandle]> = stored.collect();
        Self { pages: (!pages.is_empty()).then_some(pages), ..Self::default() }
    }
}

impl Manifest {
    /// A grid with one chunk, as contiguous data has.
    pub fn single(place: Place, offset: u64, length: u64) -> Self {
        Page::single(place, offset, length).into()
    }

    fn handles(&self) -> &[PageHandle] {
        self.pages.as_deref().unwrap_or_default()
    }

    /// Its pages, none of which is loaded by this.
    pub fn pages(&self) -> Pages<'_> {
        Pages(Some(&self.few).filter(|few| !few.is_empty()), self.handles().iter())
    }

    /// All its chunks, if they are one page in memory.
    pub fn resident(&self) -> Option<&Page> {
        match self.handles() {
            [] => Some(&self.few),
            [only] => only.resident(),
            _ => None,
        }
    }

    /// How many chunks are stored.
    pub fn len(&self) -> u64 {
        self.pages().map(PageRef::count).fold(0, u64::saturating_add)
    }

    /// Whether none is.
    pub fn is_empty(&self) -> bool {
        self.few.is_empty() && self.pages.is_none()
    }

    /// Whether any chunk skipped a filter.
    pub fn has_masks(&self) -> bool {
        self.few.has_masks() || self.handles().iter().any(|page| page.outline.has_masks)
    }

    /// The sum of the chunks' lengths.
    pub fn stored_size(&self) -> u64 {
        let sizes = self.handles().iter().map(|page| page.outline.stored_size);
        sizes.fold(self.few.stored_size(), u64::saturating_add)
    }

    /// The places that chunks lie in, perhaps more than once each.
    pub fn places(&self) -> impl Iterator<Item = &Place> {
        self.few.places().chain(self.handles().iter().flat_map(|page| &page.outline.places))
    }

    /// The files among them.
    pub fn sources(&self) -> impl Iterator<Item = &Arc<Source>> {
        self.places().filter_map(Place::source)
    }

    /// Whether its counts, sizes and places are known, and not guessed.
    pub fn is_settled(&self) -> bool {
        self.handles().iter().all(|page| page.outline.is_exact)
    }

    /// Loads the pages whose outlines are guesses, such as those that a slice has cut.
    ///
    /// # Errors
    /// If one cannot be loaded.
    pub async fn settle(&mut self, job: Job<'_>) -> Result<()> {
        let handles = self.handles();
        let settle = async |at: usize| match handles.get(at) {
            Some(page) if !page.outline.is_exact => {
                job.check_cancelled()?;
                let loaded = PageRef(Err(page)).load(job).await?;
                PageHandle::new(Page::clone(&loaded), job.scratch).map(Some)
            }
            exact => Ok(exact.cloned()),
        };
        if !self.is_settled() {
            let settled = job.workers.try_join(WINDOW, (0..handles.len()).map(settle)).await?;
            self.pages = Self::from_iter(settled.into_iter().flatten()).pages;
        }
        Ok(())
    }

    /// Its chunks within a box of their `grid`, as those of a grid of the box's shape.
    ///
    /// Pages that are not in memory stay where they are. Those that the box cuts are left unsettled.
    ///
    /// # Errors
    /// If the box does not lie within the grid.
    pub fn within(&self, grid: &[u64], kept: Vec<Span>) -> Result<Self> {
        Span::check(&kept, grid)?;
        let (axes, to) = ((0..grid.len()).collect(), Span::shape(&kept));
        self.regridded(Regrid { from: grid.into(), kept, axes, to })
    }

    pub(crate) fn regridded(&self, regrid: Regrid) -> Result<Self> {
        let lineage = self.lineage.map(|lineage| lineage.after(&regrid));
        let Some(pages) = &self.pages else {
            return regrid.apply(&self.few).map(|few| Self { few, pages: None, lineage });
        };
        let regrid = Arc::new(regrid);
        let pages = pages.iter().filter_map(|page| page.regridded(&regrid).transpose());
        Ok(Self { lineage, ..pages.collect::<Result<_>>()? })
    }

    /// The page and the entries of the chunks that are `touched`, if nothing has to be loaded.
    pub(crate) fn touching_resident(&self, touched: &Touched<'_>) -> Option<(&Page, Vec<usize>)> {
        self.resident().map(|page| (page, touched.entries(page)))
    }

    /// The chunks that are `touched`. Only the pages that may hold one are loaded, and none is kept.
    pub(crate) async fn touching(&self, job: Job<'_>, touched: &Touched<'_>) -> Result<Page> {
        let pick = async |page: PageRef<'_>| {
            job.check_cancelled()?;
            let (page, mut picked): (LoadedPage<'_>, _) =
                (page.load(job).await?, PageBuilder::default());
            let entries = touched.entries(&page).into_iter();
            entries.filter_map(|entry| page.entry(entry)).for_each(|chunk| picked.push(chunk));
            Ok(picked)
        };
        let picks =
            Vec::from_iter(self.pages().filter(|it| touched.meets(&it.indexes())).map(pick));
        let mut all = PageBuilder::default();
        job.workers.try_join(WINDOW, picks).await?.into_iter().for_each(|part| all.append(part));
        all.finish()
    }
}
