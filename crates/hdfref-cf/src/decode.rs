//! Whole arrays as their users mean them.

use hdfref_core::{Error, Result};
use hdfref_model::{Attributes, Number, Scalar, Values};

use crate::coding::Coding;
use crate::complex;
use crate::time::Clock;

/// Stored `values` with the sign, masks and packing of their `attributes` applied, as xarray does.
///
/// Masked or packed numbers become floats, with NaN where they are missing. Like xarray, it leaves
/// numbers outside the valid range as they are, and all that is not a real or complex number.
///
/// # Errors
/// If the result does not fit in memory.
pub fn decode(values: Values, attributes: &Attributes) -> Result<Values> {
    let Some(coding) = Coding::new(&values.dtype, attributes) else {
        return Ok(complex::decode(values, attributes));
    };
    let to = match coding.decoded {
        _ if !coding.is_packed() && coding.masks.is_empty() && !coding.sign_flipped => {
            return Ok(values);
        }
        number if number.is_float() || coding.masks.is_empty() => number,
        number if number.size() <= 2 => Number::F32,
        _ => Number::F64,
    };
    let mut decoded = Values::zeroed(to.into(), values.shape.clone())?;
    for (number, slot) in coding.numbers(&values).zip(decoded.bytes.chunks_exact_mut(to.size())) {
        let value = coding.decode(number);
        let value = if to.is_float() { Scalar::Float(to.round(value.as_f64())) } else { value };
        to.write(value, slot).ok_or_else(|| Error::invalid(format!("{to} cannot hold {value}")))?;
    }
    Ok(decoded)
}

/// The date of each of the stored `values`, such as `2000-02-30 12:00:00`, or none if it is missing.
///
/// It gives nothing at all unless `attributes` describe times with one clear meaning.
pub fn dates(values: &Values, attributes: &Attributes) -> Option<Vec<Option<String>>> {
    let (coding, clock) = (Coding::new(&values.dtype, attributes)?, Clock::of(attributes)?);
    Some(coding.numbers(values).map(|number| clock.date(coding.present(number)?)).collect())
}
