//! Serves small reads from decoded tiles that are kept, so that neighbours do not decode them again.
//!
//! A tile is a chunk that has filters. Without filters, it is a short run of a chunk or of the array.

use std::sync::Arc;

use hdfref_core::{ErrorKind, Result};
use hdfref_io::Job;
use hdfref_model::{Span, Values, grid};

use super::dataset::{Dataset, Layout};
use crate::tile_cache::{TileCache, TileKey};

/// The bytes of a tile that has no filters.
const RUN_BYTES: u64 = 32 << 10;
/// A read of more tiles than this is not small, however few their bytes.
const MOST_CHUNKS: u64 = 4096;
const MOST_RUNS: u64 = 64;
/// Tiles that are fetched at once.
const WINDOW: usize = 256;

/// Along one axis: a tile's number, what is selected of it, and where that goes.
type Cut = (u64, Span, u64);

/// The tiles that one read touches.
pub(super) struct Touched<'c> {
    cache: &'c TileCache,
    tile: Vec<u64>,
    axes: Vec<Vec<Cut>>,
}

impl Dataset<'_> {
    /// The box that costs about as much to read whole as in part.
    pub(super) fn tile_shape(&self) -> Result<Vec<u64>> {
        let whole = self.chunk_shape().unwrap_or(self.extent());
        if !self.codecs().is_empty() {
            return Ok(whole.iter().map(|length| (*length).max(1)).collect());
        }
        let run = grid::largest_run(whole, RUN_BYTES / self.plain_type()?.size().max(1) as u64);
        Ok(run.into_iter().map(|length| length.max(1)).collect())
    }

    /// The tiles under `selection`, if it leaves enough of them for later reads to pay for keeping them.
    pub(super) fn touched(&self, selection: &[Span]) -> Option<Touched<'_>> {
        // WebAssembly is downloaded, so it does without this code.
        let cache =
            self.client.environment.tiles.as_deref().filter(|_| !cfg!(target_family = "wasm"))?;
        let tile = self.tile_shape().ok().filter(|_| self.layout() != Layout::Virtual)?;
        let mut room = if self.chunk_shape() == Some(&tile) { MOST_CHUNKS } else { MOST_RUNS };
        let (mut axes, mut selected, mut covered) = (Vec::with_capacity(tile.len()), 1u64, 1u64);
        for ((span, length), extent) in selection.iter().zip(&tile).zip(self.extent()) {
            let (mut parts, mut done, mut cover) = (Vec::new(), 0, 0u64);
            while done < span.count && parts.len() as u64 <= room {
                let number = span.at(done) / length;
                let (part, before) = span.within(number * length, *length)?;
                parts.push((number, part, before));
                (done, cover) =
                    (before + part.count, cover + (extent - number * length).min(*length));
            }
            room = room.checked_div(parts.len() as u64).filter(|room| *room > 0)?;
            (selected, covered) = (selected.checked_mul(span.count)?, covered.checked_mul(cover)?);
            axes.push(parts);
        }
        let bytes = covered.checked_mul(self.plain_type().ok()?.size() as u64)?;
        (selected <= covered / 2 && bytes <= cache.capacity).then_some(Touched {
            cache,
            tile,
            axes,
        })
    }

    /// What `selection` picks, through the cache where that pays.
    pub(super) async fn read_box(&self, job: Job<'_>, selection: &[Span]) -> Result<Values> {
        use ErrorKind::{Corrupt, Limit, Truncated, Unsupported};
        if let Some(touched) = self.touched(selection) {
            match self.read_tiles(job, &touched, selection).await {
                // The fault may lie in a part of a tile that was not asked for.
                Err(error) if matches!(error.kind(), Corrupt | Limit | Truncated | Unsupported) => {
                }
                outcome => return outcome,
            }
        }
        Box::pin(self.fetch(job, selection)).await
    }

    async fn read_tiles(
        &self,
        job: Job<'_>,
        Touched { cache, tile, axes }: &Touched<'_>,
        selection: &[Span],
    ) -> Result<Values> {
        let parts_of = |mut number: usize| {
            let mut parts = Vec::with_capacity(axes.len());
            for along in axes.iter().rev() {
                parts.push(along[number % along.len()]);
                number /= along.len();
            }
            parts.reverse();
            parts
        };
        let key_of = |parts: &[Cut]| TileKey {
            location: self.node.location().into(),
            address: self.node.address(),
            position: parts.iter().map(|part| part.0).collect(),
        };
        let all = Vec::from_iter((0..axes.iter().map(Vec::len).product()).map(parts_of));
        let mut tiles = Vec::from_iter(all.iter().map(|parts| cache.get(&key_of(parts))));

        // With nothing to decode, a tile pays only if reads stay in one place.
        if let ([None], [parts]) = (&tiles[..], &all[..])
            && self.codecs().is_empty()
            && !cache.note_miss(key_of(parts))
        {
            return Box::pin(self.fetch(job, selection)).await;
        }
        if tiles.iter().any(Option::is_none) {
            let load = async |(slot, parts): (&mut Option<Arc<Values>>, &Vec<Cut>)| {
                let whole =
                    parts.iter().zip(tile).zip(self.extent()).map(|((part, length), extent)| {
                        Span::new(part.0 * length, (extent - part.0 * length).min(*length))
                    });
                let values = Arc::new(self.fetch(job, &Vec::from_iter(whole)).await?);
                cache.put(key_of(parts), Arc::clone(&values));
                *slot = Some(values);
                Ok(())
            };
            let lacking = tiles.iter_mut().zip(&all).filter(|(slot, _)| slot.is_none());
            let loads = Vec::from_iter(lacking.map(load));
            Box::pin(job.workers.try_join(WINDOW, loads)).await?;
        }

        let mut picked = tiles.iter().flatten().zip(&all).map(|(tile, parts)| {
            let (spans, target): (Vec<Span>, Vec<u64>) =
                parts.iter().map(|it| (it.1, it.2)).unzip();
            tile.select(&spans).map(|values| (values, target))
        });
        if all.len() == 1
            && let Some(only) = picked.next()
        {
            return only.map(|(values, _)| values);
        }
        let mut whole = Values::zeroed(self.plain_type()?.clone(), Span::shape(selection))?;
        for part in picked {
            let (values, target) = part?;
            whole.paste(&target, &values)?;
        }
        Ok(whole)
    }
}
