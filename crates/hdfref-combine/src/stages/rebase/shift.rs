//! Shifts times that are too many to read, as they are read later.

use hdfref_cf::time::UNITS;
use hdfref_cf::{Clock, Coding, NOT_A_TIME, ValidRange, default_fill};
use hdfref_core::Result;
use hdfref_model::{Number, Recode, Scalar};

use super::family::Family;
use crate::table::{Part, Recent};
use crate::values::recode::{forget_coding, masking, recode, set_masks, settle_sign, unpack};

/// The clock on which every time of the family is a whole number, whatever its value.
///
/// For floats that is NumPy's own, to whose nanoseconds xarray reads them.
pub(super) fn target(family: &Family, clocks: &[Clock], lead: Clock) -> Option<Clock> {
    let is_whole = |part: &Part| Coding::of(&part.array).is_some_and(|c| !c.decoded.is_float());
    if !family.parts().all(is_whole) {
        let reaches = clocks.iter().all(|clock| clock.counts_nanoseconds(clock.epoch));
        return reaches.then_some(Clock { epoch: 0, unit: 1, ..lead });
    }
    let spans = clocks.iter().flat_map(|it| [it.unit, it.epoch.saturating_sub(lead.epoch)]);
    let divides = |unit: &i128| spans.clone().all(|span| span.checked_rem(*unit) == Some(0));
    UNITS.into_iter().map(|(unit, _)| unit).find(divides).map(|unit| Clock { unit, ..lead })
}

/// Puts every part on the clock `to`, as 64-bit integers.
pub(super) fn shift(family: &mut Family, clocks: &[Clock], to: Clock) -> Result<Clock> {
    let (recent, missing) = (&mut Recent::default(), default_fill(Number::I64));
    for (Part { array, .. }, clock) in family.parts_mut().zip(clocks) {
        let Some(coding) = Coding::of(array) else { continue };
        let is_plain = !coding.is_packed() && coding.range == ValidRange::default();
        if is_plain && (clock.unit, clock.epoch, coding.number) == (to.unit, to.epoch, Number::I64)
        {
            continue;
        }
        let mut step = Recode { missing_as: Some(missing), ..Recode::to(Number::I64) };
        if coding.is_packed() {
            unpack(&coding, array, recent)?;
        } else {
            settle_sign(&coding, array, recent)?;
            step = masking(&coding, Number::I64, Some(missing));
            step.missing.extend(coding.unwritten().into_iter().chain([NOT_A_TIME]));
        }
        let [factor, addend] = [clock.unit, clock.epoch.saturating_sub(to.epoch)]
            .map(|span| Scalar::Int(span.checked_div(to.unit).unwrap_or(0)));
        let factor =
            if coding.decoded.is_float() { Scalar::Float(factor.as_f64()) } else { factor };
        recode(array, &Recode { scaling: Some((factor, addend)), ..step }, recent);
        forget_coding(array);
        set_masks(array, &[missing], Number::I64)?;
    }
    Ok(to)
}
