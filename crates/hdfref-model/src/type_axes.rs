//! Arrays whose elements are arrays themselves.

use std::borrow::Cow;
use std::sync::Arc;

use hdfref_core::{Error, Result};

use crate::{Array, Elements, Encoding, Piece, Span, Values};

/// `array` with the axes of an array type as axes of its own, as h5py shows them.
///
/// # Errors
/// If its elements need converting, or its fill value differs from item to item.
pub fn with_type_as_axes(array: &Array) -> Result<Cow<'_, Array>> {
    let (item, inner) = array.dtype.innermost();
    if inner.is_empty() {
        return Ok(Cow::Borrowed(array));
    }
    let longer = |lengths: &[u64]| [lengths, &inner].concat();
    let flatten = |piece: &Piece| {
        let Encoding { fill, chunk_shape, .. } = &*piece.encoding;
        let fill = Values { dtype: item.clone(), shape: inner.clone(), ..fill.clone() };
        let first = fill.select(&vec![Span::new(0, 1); inner.len()])?.reshaped(Vec::new());
        let plain = piece.encoding.is_stored_as(&array.dtype)
            || piece.encoding.elements == Elements::Computed;
        if !plain || !first.repeated(&inner)?.same_as(&fill) {
            return Err(Error::unsupported(format!(
                "Zarr has no type for elements of {}",
                array.dtype
            )));
        }
        let encoding = Encoding {
            dtype: item.clone(),
            chunk_shape: longer(chunk_shape),
            fill: first,
            ..Encoding::clone(&piece.encoding)
        };
        let retyped = |values: &Arc<Values>| Values {
            dtype: item.clone(),
            shape: longer(&piece.shape),
            ..Values::clone(values)
        };
        Ok(Piece {
            origin: piece.origin.iter().copied().chain(inner.iter().map(|_| 0)).collect(),
            shape: longer(&piece.shape).into(),
            encoding: Arc::new(encoding),
            values: piece.values.as_ref().map(retyped).map(Arc::new),
            ..piece.clone()
        })
    };
    let names = (0..inner.len()).map(|axis| format!("{}_item_{axis}", array.name));
    Ok(Cow::Owned(Array {
        name: array.name.clone(),
        dimensions: array.dimensions.iter().cloned().chain(names).collect(),
        shape: longer(&array.shape),
        dtype: item.clone(),
        type_name: None,
        attributes: array.attributes.clone(),
        pieces: array.pieces.iter().map(flatten).collect::<Result<_>>()?,
    }))
}
