//! Whole arrays with their gaps marked apart, so that integers stay exact.

use hdfref_core::Result;
use hdfref_model::{Attributes, ByteOrder, Scalar, Values};

use crate::coding::Coding;

/// Whether a stored number is data, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Mask {
    /// It is.
    Data,
    /// It is the `_FillValue` or a `missing_value`.
    Missing,
    /// It is NetCDF's default fill, and there is no `_FillValue`.
    Unwritten,
    /// It is outside `valid_range`, `valid_min` or `valid_max`.
    Invalid,
}

/// Stored `values` with the sign and packing of their `attributes` applied, and the mask of each.
///
/// What is not a number has no masks.
///
/// # Errors
/// If the result does not fit in memory.
pub fn mask(mut values: Values, attributes: &Attributes) -> Result<(Values, Vec<Mask>)> {
    let Some(coding) = Coding::new(&values.dtype, attributes) else {
        return Ok((values, Vec::new()));
    };
    let has_fill = attributes.get("_FillValue").is_some();
    let unwritten = coding.unwritten().filter(|_| !has_fill);
    let mask_of = |number: Scalar| match unwritten {
        _ if coding.masks(number) => Mask::Missing,
        Some(fill) if fill.same_as(number) => Mask::Unwritten,
        _ if !coding.range.contains(number) => Mask::Invalid,
        _ => Mask::Data,
    };
    let masks = coding.numbers(&values).map(mask_of).collect();
    if coding.is_packed() {
        values = crate::decode(values, attributes)?;
    } else if coding.sign_flipped {
        let order = values.dtype.number().map_or(ByteOrder::Little, |stored| stored.order());
        values.dtype = coding.number.with_order(order).into();
    }
    Ok((values, masks))
}
