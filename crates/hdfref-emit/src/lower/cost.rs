//! What a layout would copy, estimated before anything is read.

use hdfref_core::Result;
use hdfref_model::{Array, Elements, Piece, grid};

use super::Layout;
use super::cells::{Cell, Overlay};

/// About what one reference takes in a set.
pub(super) const REFERENCE_BYTES: u64 = 64;
/// Compression that a copy is trusted to reach. It bounds the work that a small file can cause.
const TRUSTED_RATIO: u64 = 64;
/// About what deflate makes of one repeated value.
const CONSTANT_RATIO: u64 = 1000;

/// Why bytes cannot be referenced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// The values were worked out, and lie in no file.
    Computed,
    /// Unwritten chunks hold a value that readers would not give.
    Fill,
    /// A chunk skipped a filter.
    SkippedFilter,
    /// Chunks do not line up with one grid.
    Misaligned,
    /// A piece is encoded otherwise than the rest.
    OtherEncoding,
    /// Readers have no codec for a filter.
    NoCodec,
    /// Readers have no such type.
    NoType,
}

/// The bytes that a layout copies.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// Those of cells that are read and encoded again.
    pub copied: u64,
    /// The cells of one repeated value, which readers would otherwise get wrong.
    pub filled_cells: u64,
    /// The bytes of one such cell.
    pub filled_size: u64,
    /// The cause of most of them, and how many.
    pub cause: Option<(u64, Cause)>,
}

impl Cost {
    /// All of it. With a sidecar, filled cells `share` one copy.
    pub fn bytes(&self, share: bool) -> u64 {
        let each = self.filled_cells.saturating_mul(self.filled_size.max(REFERENCE_BYTES));
        let once =
            self.filled_cells.saturating_mul(REFERENCE_BYTES).saturating_add(self.filled_size);
        self.copied.saturating_add(if share { each.min(once) } else { each })
    }

    pub(super) fn of(array: &Array, layout: &Layout) -> Result<Self> {
        let counts = layout.grid.counts();
        grid::element_count(&counts)?;
        let cell_bytes = grid::byte_count(&layout.grid.cell_shape(), layout.dtype.size())?;
        let filled_size = if layout.filters.is_empty() {
            cell_bytes
        } else {
            (cell_bytes / CONSTANT_RATIO).saturating_add(32)
        };
        let mut cost = Self { filled_size, ..Self::default() };
        let mut causes = std::collections::BTreeMap::new();
        for piece in array.pieces.iter().filter(|piece| !piece.shape.contains(&0)) {
            let overlay = Overlay::new(layout, &array.shape, &counts, piece);
            let (bytes, cause) = copied(layout, piece, &overlay)?;
            cost.copied = cost.copied.saturating_add(bytes);
            let filled = if cause == Cause::Computed || layout.gives_fill_of(piece) {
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
}

/// The bytes that copying the stored chunks of `piece` takes, and why.
fn copied(layout: &Layout, piece: &Piece, overlay: &Overlay<'_, '_>) -> Result<(u64, Cause)> {
    let encoding = &piece.encoding;
    let size = layout.dtype.size();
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
        if layout.filters.is_empty() { decoded } else { share.max(decoded.div_ceil(TRUSTED_RATIO)) }
    };
    if !overlay.usable {
        let stored = chunk_elements
            .saturating_mul(piece.chunks.len() as u64)
            .min(grid::element_count(&piece.shape)?);
        let cause = match (&encoding.elements, layout.is_copied) {
            (Elements::Foreign(_), _) => Cause::NoType,
            (_, true) if encoding.is_stored_as(&layout.dtype) => Cause::NoCodec,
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
        overlay.stored(|chunk, cell| {
            if let Cell::Copy { elements, .. } = cell {
                bytes = bytes.saturating_add(estimate(chunk.length, elements));
                cause = if chunk.mask == 0 { Cause::Misaligned } else { Cause::SkippedFilter };
            }
        })?;
    }
    Ok((bytes, cause))
}
