//! `_Unsigned`, where readers would apply it wrongly.
//!
//! xarray swaps the bytes of a big-endian `_FillValue` when it drops the sign, and so masks another
//! value. NetCDF-3 is all big-endian. Such an array is written with the type that it means.

use std::borrow::Cow;
use std::sync::Arc;

use hdfref_model::{
    Array, ByteOrder, DataType, Elements, Number, NumberKind, Piece, Recode, Values,
};

/// The attributes that hold stored values.
const STORED: [&str; 5] = ["_FillValue", "missing_value", "valid_min", "valid_max", "valid_range"];

/// `array` with an unsigned type in place of `_Unsigned`, if its fill value calls for that.
pub fn with_meant_sign(mut array: Cow<'_, Array>) -> Cow<'_, Array> {
    let DataType::Number(signed) = array.dtype else { return array };
    let is_at_risk = (signed.kind(), signed.order()) == (NumberKind::Signed, ByteOrder::Big)
        && array.attributes.text("_Unsigned") == Some("true")
        && array.mask().is_some_and(|mask| mask.bytes.iter().ne(mask.bytes.iter().rev()));
    if is_at_risk {
        let Array { dtype, attributes, pieces, .. } = array.to_mut();
        attributes.remove("_Unsigned");
        for name in STORED {
            if let Some(Ok(values)) = attributes.get(name).map(|it| it.clone().cast(dtype)) {
                attributes.set(name, without_sign(values, signed));
            }
        }
        pieces.iter_mut().for_each(|piece| drop_sign(piece, signed));
        *dtype = signed.unsigned().into();
    }
    array
}

fn without_sign(values: Values, signed: Number) -> Values {
    Values { dtype: signed.unsigned().into(), ..values }
}

fn drop_sign(piece: &mut Piece, signed: Number) {
    let encoding = Arc::make_mut(&mut piece.encoding);
    let is_as_stored = encoding.recodes.is_empty() && encoding.elements == Elements::Plain;
    if !is_as_stored || encoding.dtype != signed.into() {
        let unsigned = Recode { unsigned: true, ..Recode::to(signed.unsigned()) };
        return encoding.recodes.extend([Recode::to(signed), unsigned]);
    }
    encoding.fill = without_sign(encoding.fill.clone(), signed);
    encoding.dtype = encoding.fill.dtype.clone();
    piece.values =
        piece.values.take().map(|it| without_sign(Arc::unwrap_or_clone(it), signed).into());
}
