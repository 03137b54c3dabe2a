//! The cells of an array that stored bytes serve as they lie.

use hdfref_core::Result;
use hdfref_io::Job;
use hdfref_model::{Array, ChunkRef, Piece};

use crate::chunking::Chunking;
use crate::overlay::Overlay;

impl Chunking {
    /// `piece` of `array` laid over the grid, which has `counts` cells, if any of it can serve.
    pub fn overlay<'l>(
        &'l self,
        array: &'l Array,
        counts: &'l [u64],
        piece: &'l Piece,
    ) -> Option<Overlay<'l>> {
        let serves = !piece.chunks.is_empty() && self.accepts(&piece.encoding);
        serves.then(|| Overlay::new(self, &array.shape, counts, piece))
    }

    /// Visits each such cell of `array`, a page at a time, until `visit` fails.
    ///
    /// # Errors
    /// That of `visit`, or if a page cannot be loaded.
    pub async fn for_each_reference(
        &self,
        job: Job<'_>,
        array: &Array,
        mut visit: impl FnMut(ChunkRef<'_>) -> Result<()>,
    ) -> Result<()> {
        let counts = self.grid.counts();
        for piece in &array.pieces {
            let Some(overlay) = self.overlay(array, &counts, piece) else { continue };
            for page in piece.chunks.pages() {
                job.check_cancelled()?;
                let mut outcome = Ok(());
                overlay.references(&*page.load(job).await?, 0..usize::MAX, |chunk| {
                    if outcome.is_ok() {
                        outcome = visit(chunk);
                    }
                })?;
                outcome?;
            }
        }
        Ok(())
    }

    /// How many they are. Only the pages of pieces that do not line up are loaded.
    ///
    /// # Errors
    /// If one of those cannot be.
    pub async fn count_references(&self, job: Job<'_>, array: &Array) -> Result<u64> {
        let (counts, mut total) = (self.grid.counts(), 0u64);
        for piece in &array.pieces {
            let Some(overlay) = self.overlay(array, &counts, piece) else { continue };
            if overlay.first_cell().is_some() {
                total = total.saturating_add(piece.chunks.len());
                continue;
            }
            for page in piece.chunks.pages() {
                let page = page.load(job).await?;
                overlay.references(&page, 0..usize::MAX, |_| total = total.saturating_add(1))?;
            }
        }
        Ok(total)
    }
}
