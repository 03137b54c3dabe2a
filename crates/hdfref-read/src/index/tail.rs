//! Variables that are shorter than their unlimited dimensions, which netCDF reads as filled.

use std::sync::Arc;

use hdfref_core::Result;
use hdfref_model::{Array, Piece, Values, grid};

/// Lengthens `array` to `shape`.
pub(super) fn extend(
    array: &mut Array,
    shape: Vec<u64>,
    has_fill: bool,
    padded_with_fill: bool,
) -> Result<()> {
    let stored =
        array.pieces.first().map(|piece| &piece.encoding.fill).filter(|it| it.dtype == array.dtype);
    let fill = stored.filter(|_| has_fill).cloned().map_or_else(|| array.netcdf_fill(), Ok)?;
    match &mut array.pieces[..] {
        [piece] if piece.shape.contains(&0) => {
            Arc::make_mut(&mut piece.encoding).fill = fill;
            grow(piece, &shape)?;
        }
        [piece] if padded_with_fill && piece.encoding.fill.same_as(&fill) => grow(piece, &shape)?,
        _ => array.pieces.extend(tails(&array.shape, &shape, &fill)),
    }
    array.shape = shape;
    Ok(())
}

/// Lengthens a piece whose chunks, written or not, hold its fill value past its end.
fn grow(piece: &mut Piece, shape: &[u64]) -> Result<()> {
    /// Values that would be larger than this are no longer kept in memory.
    const MOST_KEPT_BYTES: u64 = 1 << 20;
    let kept = piece.values.take();
    piece.grow(shape)?;
    let small = grid::byte_count(shape, piece.encoding.dtype.size())
        .is_ok_and(|size| size <= MOST_KEPT_BYTES);
    if let Some(kept) = kept.filter(|_| small) {
        let mut values = piece.encoding.fill.repeated(shape)?;
        if !kept.is_empty() {
            values.paste(&piece.origin, &kept)?;
        }
        piece.values = Some(Arc::new(values));
    }
    Ok(())
}

/// Pieces of `fill` for what `whole` has beyond `stored`: one for each axis that is longer.
fn tails(stored: &[u64], whole: &[u64], fill: &Values) -> Vec<Piece> {
    let tail = |axis: usize| {
        let axes = stored.iter().zip(whole).enumerate();
        let (origin, shape): (Vec<u64>, Vec<u64>) = axes
            .map(|(other, (stored, whole))| match other.cmp(&axis) {
                std::cmp::Ordering::Less => (0, *stored),
                std::cmp::Ordering::Equal => (*stored, whole.saturating_sub(*stored)),
                std::cmp::Ordering::Greater => (0, *whole),
            })
            .unzip();
        (!shape.contains(&0)).then(|| Piece::filled(shape, fill.clone()).at(origin))
    };
    (0..stored.len()).filter_map(tail).collect()
}
