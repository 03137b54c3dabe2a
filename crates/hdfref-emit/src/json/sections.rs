//! Cuts a plan's JSON into sections of like size, which can be spelled out side by side.

use std::ops::Range;

use hdfref_core::Result;
use hdfref_io::Job;
use hdfref_model::{LoadedPage, PageRef, Piece};

use crate::plan::{Plan, Planned};

/// The work of one section, counted in references.
const SECTION: usize = 1 << 13;
/// The work that a piece and an array take, apart from their references.
const PIECE: usize = 4;
const ARRAY: usize = 64;
/// The pages that are loaded for one batch of sections.
const BATCH_PAGES: usize = 8;

/// A run of the text.
pub(super) enum Stretch<'p> {
    /// All before the first array.
    Head,
    /// An array's metadata.
    Documents(&'p Planned<'p>),
    /// The references to these entries of pages of its pieces.
    References(&'p Planned<'p>, Vec<(&'p Piece, LoadedPage<'p>, Range<usize>)>),
    /// An array's copied chunks.
    Copies(&'p Planned<'p>),
    /// All after the last array.
    Tail,
}

pub(super) type Section<'p> = Vec<Stretch<'p>>;

/// The sections that are not written yet. They hold their pages, so they are written in batches.
#[derive(Default)]
struct Batch<'p> {
    sections: Vec<Section<'p>>,
    /// The work that the last one can still take.
    room: usize,
    loaded: usize,
}

/// Hands the whole text to `write`, in order, and adds up the counts that this gives.
pub(super) async fn in_batches<'p>(
    job: Job<'_>,
    plan: &'p Plan<'p>,
    write: &mut (dyn FnMut(&[Section<'p>]) -> Result<u64> + Send),
) -> Result<u64> {
    let (mut batch, mut count) = (Batch::default(), 0u64);
    batch.add(Stretch::Head, ARRAY);
    for planned in &plan.arrays {
        batch.add(Stretch::Documents(planned), ARRAY);
        for piece in &planned.array.pieces {
            if !planned.chunking.accepts(&piece.encoding) {
                continue;
            }
            for page in piece.chunks.pages() {
                if batch.loaded == BATCH_PAGES {
                    count = count.saturating_add(write(&std::mem::take(&mut batch).sections)?);
                }
                batch.add_page(job, planned, piece, page).await?;
            }
        }
        if planned.chunking.cost.cause.is_some() {
            batch.add(Stretch::Copies(planned), ARRAY);
        }
    }
    batch.add(Stretch::Tail, SECTION);
    Ok(count.saturating_add(write(&batch.sections)?))
}

impl<'p> Batch<'p> {
    /// The section that takes `work` more.
    fn section_for(&mut self, work: usize) -> Option<&mut Section<'p>> {
        if work > self.room || self.sections.is_empty() {
            self.sections.push(Vec::new());
            self.room = SECTION;
        }
        self.room = self.room.saturating_sub(work);
        self.sections.last_mut()
    }

    fn add(&mut self, stretch: Stretch<'p>, work: usize) {
        if let Some(section) = self.section_for(work) {
            section.push(stretch);
        }
    }

    /// Small pages go together, and a large one is cut.
    async fn add_page(
        &mut self,
        job: Job<'_>,
        planned: &'p Planned<'p>,
        piece: &'p Piece,
        page: PageRef<'p>,
    ) -> Result<()> {
        self.loaded = self.loaded.saturating_add(page.resident().is_none().into());
        let page = page.load(job).await?;
        for start in (0..page.len()).step_by(SECTION) {
            let entries = start..start.saturating_add(SECTION).min(page.len());
            let Some(section) = self.section_for(entries.len().saturating_add(PIECE)) else {
                break;
            };
            let part = (piece, page.clone(), entries);
            match section.last_mut() {
                Some(Stretch::References(_, parts)) => parts.push(part),
                _ => section.push(Stretch::References(planned, vec![part])),
            }
        }
        Ok(())
    }
}
