//! Variables that are shorter than their unlimited dimensions, which netCDF reads as filled.

use std::sync::Arc;

use hdfref_model::{
    Array, Chunk, ChunksBuilder, DataType, NumberKind, Piece, Scalar, Values, grid,
};
use hdfref_parse::{Error, Result};

/// netCDF's fill value for both floating-point types: 15 times 2 to the 119th.
const FLOAT_FILL: f64 = 9.969_209_968_386_869e36;

/// The `_FillValue` of `array`, or else netCDF's default for its type.
pub(super) fn netcdf_fill(array: &Array) -> Result<Values> {
    if let Some(mask) = array.mask() {
        return Ok(mask);
    }
    let mut fill = Values::zeroed(array.dtype.clone(), Vec::new())?;
    if let DataType::Number(number) = array.dtype {
        let default = match (number.kind(), number.size()) {
            (NumberKind::Float, _) => Scalar::Float(FLOAT_FILL),
            (NumberKind::Signed, 1) => Scalar::Int(-127),
            (NumberKind::Signed, 2) => Scalar::Int(-32_767),
            (NumberKind::Signed, 4) => Scalar::Int(-2_147_483_647),
            (NumberKind::Signed, _) => Scalar::Int(-9_223_372_036_854_775_806),
            (NumberKind::Unsigned, 1) => Scalar::Int(255),
            (NumberKind::Unsigned, 2) => Scalar::Int(65_535),
            (NumberKind::Unsigned, 4) => Scalar::Int(4_294_967_295),
            (NumberKind::Unsigned, _) => Scalar::Int(18_446_744_073_709_551_614),
        };
        // netCDF has no half float, so that one keeps its zero.
        let _ = number.write(default, &mut fill.bytes);
    }
    Ok(fill)
}

/// Lengthens `array` to `shape`.
pub(super) fn extend(
    array: &mut Array,
    shape: Vec<u64>,
    has_fill: bool,
    padded_with_fill: bool,
) -> Result<()> {
    let stored =
        array.pieces.first().map(|piece| &piece.encoding.fill).filter(|it| it.dtype == array.dtype);
    let fill = stored.filter(|_| has_fill).cloned().map_or_else(|| netcdf_fill(array), Ok)?;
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
    let before = piece.grid();
    piece.shape = shape.to_vec();
    let (after, mut cursor, mut chunks) =
        (piece.grid(), grid::Cursor::new(&before), ChunksBuilder::default());
    for chunk in piece.chunks.iter() {
        let index = grid::linear_index(cursor.seek(chunk.index).iter().copied(), &after);
        let index =
            index.ok_or_else(|| Error::unsupported("its grid has more than 2^64 chunks"))?;
        chunks.push(Chunk { index, ..chunk });
    }
    piece.chunks = chunks.finish()?;
    let small = grid::byte_count(shape, piece.encoding.dtype.size())
        .is_ok_and(|size| size <= MOST_KEPT_BYTES);
    if let Some(kept) = piece.values.take().filter(|_| small) {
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
