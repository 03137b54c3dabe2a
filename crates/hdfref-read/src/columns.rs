//! Turns a chunk index into the model's columns, a large one on all threads.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use hdfref_core::{Error, Result};
use hdfref_model::{ChunkRef, Manifest, ManifestBuilder, PageBuilder, Place, Span, grid};
use hdfref_parse::internal::{self as parse, ChunkListing, DataLayout, Stride};

use crate::file::Context;
use crate::storage::Stored;

/// Chunks that one thread lists in one go. They become one page, and are not copied again.
const PART_CHUNKS: u16 = 60_000;
/// Parts that are under way at once. Over a network they share a round trip.
const WINDOW: usize = 16;

/// The chunks of `stored`, which lie in `place`: all, or those that `selection` touches.
pub(crate) async fn list(
    context: &Context<'_>,
    stored: &Stored,
    place: &Place,
    selection: Option<&[Span]>,
) -> Result<Manifest> {
    let stride = |span: &Span| Stride { start: span.start, step: span.step, count: span.count };
    let strides: Option<Vec<_>> = selection.map(|selection| selection.iter().map(stride).collect());
    let listing = ChunkListing::new(&context.reader, &stored.header, strides.as_deref()).await?;
    if !listing.is_done() && grid::element_count(listing.grid()).is_err() {
        return Err(Error::unsupported("its grid has more than 2^64 chunks"));
    }
    let lister = Lister { context, listing: &listing, place, edges: Edges::of(stored) };
    match listing.parts(PART_CHUNKS.into()).as_slice() {
        [only] => lister.part(only.clone(), 0).await?.into_manifest(context.job.scratch),
        parts => Box::pin(lister.all(parts)).await,
    }
}

struct Lister<'l> {
    context: &'l Context<'l>,
    listing: &'l ChunkListing,
    place: &'l Place,
    edges: Edges,
}

/// The parts that are joined so far, and those that finished ahead of their turn.
#[derive(Default)]
struct Joined<'a> {
    chunks: ManifestBuilder<'a>,
    count: usize,
    early: HashMap<usize, PageBuilder>,
}

impl Lister<'_> {
    async fn all(&self, parts: &[Range<usize>]) -> Result<Manifest> {
        let chunks = ManifestBuilder::new(self.context.job.scratch);
        let joined = Mutex::new(Joined { chunks, ..Joined::default() });
        let walks = parts.iter().enumerate().map(|(at, part)| self.join(at, part.clone(), &joined));
        self.context.job.workers.try_join(WINDOW, Vec::from_iter(walks)).await?;
        joined.into_inner().unwrap_or_else(PoisonError::into_inner).chunks.finish()
    }

    async fn join(
        &self,
        number: usize,
        part: Range<usize>,
        joined: &Mutex<Joined<'_>>,
    ) -> Result<()> {
        let listed = self.part(part, u16::MAX.into()).await?;
        let Joined { chunks, count, early } =
            &mut *joined.lock().unwrap_or_else(PoisonError::into_inner);
        early.insert(number, listed);
        while let Some(next) = early.remove(count) {
            chunks.append(next)?;
            *count = count.saturating_add(1);
        }
        Ok(())
    }

    async fn part(&self, part: Range<usize>, room: usize) -> Result<PageBuilder> {
        self.context.job.check_cancelled()?;
        let (place, edges, mut chunks) = (self.place, &self.edges, PageBuilder::with_room(room));
        let mut add = |chunk: parse::Chunk<'_>| {
            let (offset, length, mask) = (chunk.offset(), chunk.length(), edges.mask(&chunk));
            chunks.push(ChunkRef { index: chunk.index(), place, offset, length, mask });
        };
        self.listing.visit_part(&self.context.reader, part, &mut add).await?;
        Ok(chunks)
    }
}

/// Which filters a chunk skipped, where those that reach past the dataset's edge skip all.
pub(crate) struct Edges {
    /// The whole chunks along each axis. Empty where edge chunks are filtered too.
    whole: Vec<u64>,
    all_filters: u32,
}

impl Edges {
    pub(crate) fn of(stored: &Stored) -> Self {
        let whole = match &stored.header.layout {
            DataLayout::Chunked(chunks) if chunks.unfiltered_edges => stored
                .shape
                .iter()
                .zip(&chunks.shape)
                .filter_map(|(length, chunk)| length.checked_div(*chunk))
                .collect(),
            _ => Vec::new(),
        };
        let count = u32::try_from(stored.header.filters.len()).unwrap_or(u32::MAX);
        Self { whole, all_filters: !u32::MAX.unbounded_shl(count) }
    }

    #[inline]
    pub(crate) fn mask(&self, chunk: &parse::Chunk<'_>) -> u32 {
        let on_edge = self.whole.iter().zip(chunk.position()).any(|(whole, at)| at >= whole);
        if on_edge { self.all_filters } else { chunk.filter_mask() & self.all_filters }
    }
}
