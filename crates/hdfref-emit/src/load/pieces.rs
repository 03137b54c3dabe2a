//! Cuts a Zarr grid into pieces, each with one chunk shape.

use std::collections::BTreeMap;
use std::sync::Arc;

use hdfref_core::{Limits, Result};
use hdfref_lower::{Axis, Grid, Run};
use hdfref_model::{Encoding, Manifest, Piece, Span, grid};

/// One piece for a regular grid, and one for each combination of runs in a rectilinear one.
pub(super) fn cut(
    shape: &[u64],
    cells: &Grid,
    encoding: Encoding,
    chunks: Manifest,
    limits: &Limits,
) -> Result<Vec<Piece>> {
    if cells.is_regular() || shape.contains(&0) {
        return Ok(vec![Piece::new(shape.to_vec(), Arc::new(encoding), chunks)]);
    }
    let run_counts: Vec<u64> = cells.axes.iter().map(|axis| axis.runs().len() as u64).collect();
    let total = grid::element_count(&run_counts)?;
    let most = limits.max_work.saturating_mul(chunks.len().max(1 << 10));
    Limits::check("the number of runs in the chunk grid", total, most, "max_work")?;

    let counts = cells.counts();
    let mut encodings: BTreeMap<Vec<u64>, Arc<Encoding>> = BTreeMap::new();
    let mut cursor = grid::Cursor::new(&run_counts);
    let piece = |index: u64| {
        let run = |(axis, at): (&Axis, &u64)| axis.runs().get(usize::try_from(*at).ok()?).copied();
        let runs: Vec<Run> = cells.axes.iter().zip(cursor.seek(index)).filter_map(run).collect();
        let extent = |(run, length): (&Run, &u64)| {
            run.size.saturating_mul(run.count).min(length.saturating_sub(run.start))
        };
        let shared = encodings.entry(runs.iter().map(|run| run.size).collect());
        let shared = shared.or_insert_with_key(|sizes| {
            Arc::new(Encoding { chunk_shape: sizes.clone(), ..encoding.clone() })
        });
        let chunks = chunks
            .within(&counts, runs.iter().map(|run| Span::new(run.first, run.count)).collect())?;
        let piece = Piece::new(
            Vec::from_iter(runs.iter().zip(shape).map(extent)),
            Arc::clone(shared),
            chunks,
        );
        Ok(piece.at(Vec::from_iter(runs.iter().map(|run| run.start))))
    };
    (0..total).map(piece).collect()
}
