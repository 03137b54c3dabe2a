//! What a chunking would copy, estimated before any chunk is read.
//!
//! A copy is taken to compress as its source did. So a refusal comes before the work, and not after.

use hdfref_core::Result;
use hdfref_io::Job;
use hdfref_model::{Array, Elements, Piece, grid};

use crate::chunking::Chunking;
use crate::cost::{Cause, Cost, REFERENCE_BYTES};
use crate::overlay::{Cell, Overlay};

/// Compression that a copy is trusted to reach. It bounds the work that a small file can cause.
const TRUSTED_RATIO: u64 = 64;
/// About what deflate makes of one repeated value.
const CONSTANT_RATIO: u64 = 1000;

pub(crate) async fn cost(job: Job<'_>, array: &Array, chunking: &Chunking) -> Result<Cost> {
    let counts = chunking.grid.counts();
    grid::element_count(&counts)?;
    let cell_bytes = grid::byte_count(&chunking.grid.cell_shape(), chunking.dtype.size())?;
    let filled_size = if chunking.filters.is_empty() {
        cell_bytes
    } else {
        (cell_bytes / CONSTANT_RATIO).saturating_add(32)
    };
    let mut cost = Cost { filled_size, ..Cost::default() };
    let mut causes = std::collections::BTreeMap::new();
    for piece in &array.pieces {
        if piece.shape.contains(&0) {
            continue;
        }
        let overlay = Overlay::new(chunking, &array.shape, &counts, piece);
        let (bytes, cause) = copied(job, chunking, piece, &overlay).await?;
        cost.copied = cost.copied.saturating_add(bytes);
        let filled = if cause == Cause::Computed || chunking.gives_fill_of(piece) {
            0
        } else {
            overlay.unstored_cells()
        };
        cost.filled_cells = cost.filled_cells.saturating_add(filled);
        for (cause, bytes) in
            [(cause, bytes), (Cause::Fill, filled.saturating_mul(REFERENCE_BYTES))]
        {
            let total: &mut u64 = causes.entry(cause).or_default();
            *total = total.saturating_add(bytes);
        }
    }
    cost.cause = causes
        .into_iter()
        .map(|(cause, bytes)| (bytes, cause))
        .max()
        .filter(|(bytes, _)| *bytes > 0);
    Ok(cost)
}

/// The bytes that copying the stored chunks of `piece` takes, and why.
async fn copied(
    job: Job<'_>,
    chunking: &Chunking,
    piece: &Piece,
    overlay: &Overlay<'_>,
) -> Result<(u64, Cause)> {
    let encoding = &piece.encoding;
    let size = chunking.dtype.size();
    if let (Elements::Computed, Some(values)) = (&encoding.elements, &piece.values) {
        let bytes = grid::byte_count(&piece.shape, size)?.saturating_add(values.heap.len() as u64);
        return Ok((bytes, Cause::Computed));
    }
    let chunk_elements = grid::element_count(&encoding.chunk_shape)?.max(1);
    let estimate = |stored: u64, elements: u64| {
        let decoded = elements.saturating_mul(size as u64);
        let share =
            u128::from(stored).saturating_mul(elements.into()).div_ceil(chunk_elements.into());
        let share = u64::try_from(share).unwrap_or(stored).min(stored);
        if chunking.filters.is_empty() {
            decoded
        } else {
            share.max(decoded.div_ceil(TRUSTED_RATIO))
        }
    };
    if !overlay.usable {
        let stored = chunk_elements
            .saturating_mul(piece.chunks.len())
            .min(grid::element_count(&piece.shape)?);
        let cause = match (&encoding.elements, chunking.is_copied) {
            (Elements::Converted(_), _) => Cause::NoType,
            (_, true) if encoding.is_stored_as(&chunking.dtype) => Cause::NoCodec,
            _ => Cause::OtherEncoding,
        };
        return Ok((
            estimate(piece.chunks.stored_size(), stored)
                .max(piece.chunks.stored_size().min(stored.saturating_mul(size as u64))),
            cause,
        ));
    }
    let (mut bytes, mut cause) = (0u64, Cause::Misaligned);
    if overlay.first_cell().is_none() {
        overlay
            .stored(job, |chunk, cell| {
                if let Cell::Copy { elements, .. } = cell {
                    bytes = bytes.saturating_add(estimate(chunk.length, elements));
                    cause = if chunk.mask == 0 { Cause::Misaligned } else { Cause::SkippedFilter };
                }
            })
            .await?;
    }
    Ok((bytes, cause))
}
