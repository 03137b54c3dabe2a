//! Changes how one input's array is read, so that it holds the numbers that the result needs.

use std::sync::Arc;

use hdfref_cf::{CODING, Coding, VALID};
use hdfref_core::{Error, Result, Setting, message};
use hdfref_model::{
    Array, Attribute, ByteOrder, Elements, Number, NumberKind, Recode, Scalar, Values,
};

use crate::lists::{BY, STARTS};
use crate::table::Recent;

/// Removes the attributes that hold stored numbers, and so are false once those change.
fn forget_ranges(array: &mut Array) {
    for Attribute { name, .. } in array.attributes.clone().iter() {
        let base = name.split_once(BY).or(name.split_once(STARTS)).map_or(&**name, |it| it.0);
        if base == "actual_range" || VALID.contains(&base) {
            array.attributes.remove(name);
        }
    }
}

/// Removes all that says how the numbers of `array` decode, once they are its values.
pub(crate) fn forget_coding(array: &mut Array) {
    CODING.iter().for_each(|name| array.attributes.remove(name));
    forget_ranges(array);
}

/// The step to type `to` in which all that `coding` calls missing becomes `missing_as`, or NaN.
pub(crate) fn masking(coding: &Coding, to: Number, missing_as: Option<Scalar>) -> Recode {
    let valid = [coding.range.low, coding.range.high];
    Recode { missing: coding.masks.clone(), valid, missing_as, ..Recode::to(to) }
}

/// Makes `array`, which has `coding`, hold its values as plain floats.
pub(crate) fn unpack(coding: &Coding, array: &mut Array, recent: &mut Recent) -> Result<()> {
    settle_sign(coding, array, recent)?;
    let scaling = coding.scaling.map(|(a, b)| (Scalar::Float(a), Scalar::Float(b)));
    let to = if coding.is_packed() { coding.decoded } else { Number::F64 };
    recode(array, &Recode { scaling, ..masking(coding, to, None) }, recent);
    forget_coding(array);
    Ok(())
}

/// Gives `array` the type that `_Unsigned` says its bytes have. No byte changes.
pub(crate) fn settle_sign(coding: &Coding, array: &mut Array, recent: &mut Recent) -> Result<()> {
    let Some(stored) = array.dtype.number().filter(|_| coding.sign_flipped) else {
        return Ok(());
    };
    let meant = coding.number.with_order(stored.order());
    for piece in &mut array.pieces {
        let plain = matches!(piece.encoding.elements, Elements::Plain | Elements::Computed)
            && piece.encoding.recodes.is_empty();
        let own = piece.encoding.dtype.number().filter(|own| own.size() == meant.size());
        let encoding = Arc::make_mut(&mut piece.encoding);
        if let Some(own) = own.filter(|_| plain) {
            encoding.dtype = meant.with_order(own.order()).into();
            encoding.fill.dtype = encoding.dtype.clone();
            piece.values.iter_mut().for_each(|v| Arc::make_mut(v).dtype = encoding.dtype.clone());
        } else if meant.kind() == NumberKind::Unsigned {
            encoding
                .recodes
                .extend([Recode::to(stored), Recode { unsigned: true, ..Recode::to(meant) }]);
        } else {
            let error = Error::unsupported("_Unsigned is false in only some inputs");
            return Err(error
                .in_object(&array.name)
                .with_remedy(message!["leave it out with ", Setting::text("drop", &array.name)]));
        }
        recent.share(piece);
    }
    array.dtype = meant.into();
    array.attributes.remove("_Unsigned");
    coding.range.state(&mut array.attributes, meant)?;
    set_masks(array, &coding.masks, meant)
}

/// Adds `step` to the reading of every piece of `array`.
pub(crate) fn recode(array: &mut Array, step: &Recode, recent: &mut Recent) {
    for piece in &mut array.pieces {
        Arc::make_mut(&mut piece.encoding).recodes.push(step.clone());
        recent.share(piece);
    }
    array.dtype = step.to.into();
}

/// Makes `masks` the missing values of `array`, in attributes of type `number`.
pub(crate) fn set_masks(array: &mut Array, masks: &[Scalar], number: Number) -> Result<()> {
    let attributes = &mut array.attributes;
    let had_both = attributes.get("missing_value").is_some();
    attributes.remove("missing_value");
    let Some((fill, others)) = masks.split_first() else {
        attributes.remove("_FillValue");
        return Ok(());
    };
    let number = number.with_order(ByteOrder::Little);
    attributes.set("_FillValue", Values::numbers(number, [*fill])?.reshaped(Vec::new()));
    if had_both || !others.is_empty() {
        let values =
            Values::numbers(number, if others.is_empty() { masks } else { others }.to_vec())?;
        let shape = if values.len() == 1 { Vec::new() } else { values.shape.clone() };
        attributes.set("missing_value", values.reshaped(shape));
    }
    Ok(())
}
