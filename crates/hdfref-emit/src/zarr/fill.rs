//! The two fill values: what unwritten chunks hold, and what xarray masks.
//!
//! In version 2, `fill_value` is both, and `null` reads as zeros and masks nothing. In version 3,
//! `fill_value` is the first and the attribute `_FillValue` the second.

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use hdfref_core::Result;
use hdfref_model::{Array, DataType, Element, Scalar, Values};
use serde_json::{Map, Value, json};

use super::{FILL_VALUE, Version, attributes, dtype};

/// What readers of `version` will give for the missing chunks of `array`, whose own hold `usual`.
pub(crate) fn of_missing_chunks(array: &Array, usual: &Values, version: Version) -> Result<Values> {
    let is_valid = usual.dtype != DataType::String || usual.as_text().is_some();
    match (version, mask_v2(array)) {
        (Version::V2, Some(mask)) => mask.cast(&usual.dtype),
        (Version::V2, None) if is_nan(usual) && array.attributes.get(FILL_VALUE).is_none() => {
            Ok(usual.clone())
        }
        (Version::V3, _) if is_valid => Ok(usual.clone()),
        _ => Values::zeroed(usual.dtype.clone(), Vec::new()),
    }
}

/// The `_FillValue` of `array`, if version 2's `fill_value` can stand for it.
pub(crate) fn mask_v2(array: &Array) -> Option<Values> {
    array.mask().filter(|mask| match array.dtype {
        DataType::Compound { .. } => matches!(dtype::spelled(&array.dtype), DataType::Complex(_)),
        DataType::Opaque(_) => false,
        DataType::String => mask.as_text().is_some(),
        _ => true,
    })
}

/// NaN as a mask hides nothing that was not missing already.
pub(crate) fn is_nan(fill: &Values) -> bool {
    fill.as_scalar().is_some_and(Scalar::is_nan)
}

/// The `fill_value` that is `fill`.
pub(crate) fn describe(fill: Element<'_>, version: Version) -> Value {
    let number = |value: Scalar| match value {
        Scalar::Int(value) => json!(value),
        Scalar::Float(value) if value.is_nan() => "NaN".into(),
        Scalar::Float(f64::INFINITY) => "Infinity".into(),
        Scalar::Float(f64::NEG_INFINITY) => "-Infinity".into(),
        Scalar::Float(value) => value.into(),
    };
    match (fill.dtype, fill.scalar(), fill.complex(), fill.text()) {
        (DataType::Bool, value, ..) => (value != Some(Scalar::Int(0))).into(),
        (_, Some(value), ..) => number(value),
        (_, _, Some(parts), _) => parts.map(number).into_iter().collect(),
        (DataType::String, .., Some(text)) => String::from_utf8_lossy(text).into(),
        (DataType::Compound { fields, .. }, ..) if version == Version::V3 => Map::from_iter(
            fields.iter().map(|field| (field.name.clone(), describe(fill.member(field), version))),
        )
        .into(),
        (.., text) => BASE64.encode(text.unwrap_or(fill.bytes)).into(),
    }
}

/// The element of `dtype` that a `fill_value` other than `null` stands for.
pub(crate) fn parse(description: &Value, dtype: &DataType) -> Option<Values> {
    let mut fill = Values::zeroed(dtype.clone(), Vec::new()).ok()?;
    match (dtype, description) {
        (
            DataType::FixedString(_) | DataType::Opaque(_) | DataType::Compound { .. },
            Value::String(text),
        ) => {
            let bytes = BASE64.decode(text).ok()?;
            fill.bytes.get_mut(..bytes.len())?.copy_from_slice(&bytes);
        }
        (DataType::Compound { fields, .. }, Value::Object(members)) => {
            for field in fields {
                let member = parse(members.get(&field.name)?, &field.dtype)?.bytes;
                fill.bytes
                    .get_mut(field.offset..)?
                    .get_mut(..member.len())?
                    .copy_from_slice(&member);
            }
        }
        // Old writers put 0 or a blank for types that have no such value.
        (
            DataType::FixedString(_)
            | DataType::String
            | DataType::Opaque(_)
            | DataType::Compound { .. },
            Value::Number(_),
        ) => {}
        _ => return attributes::parse_as(description, dtype).filter(|fill| fill.len() == 1),
    }
    Some(fill)
}

/// Version 3's `_FillValue` attribute, where xarray can decode one for `array`.
pub(crate) fn describe_mask_v3(array: &Array) -> Option<Value> {
    let mask = array.attributes.get(FILL_VALUE).filter(|mask| mask.len() == 1)?;
    let packed = |value: Scalar| Value::from(BASE64.encode(value.as_f64().to_le_bytes()));
    match (dtype::spelled(&array.dtype), array.dtype.number()) {
        (_, Some(number)) if number.is_float() => mask.as_scalar().map(packed),
        (_, Some(_)) => mask
            .as_scalar()?
            .as_integer()
            .map(|value| {
                i64::try_from(value).map(Value::from).or(u64::try_from(value).map(Value::from))
            })?
            .ok(),
        (DataType::Complex(_), _) => {
            let mask = Values { dtype: dtype::spelled(&mask.dtype), ..mask.clone() };
            Some(mask.elements().next()?.complex()?.map(packed).into_iter().collect())
        }
        (DataType::String, _) => mask.as_text().map(Value::from),
        (DataType::FixedString(_), _) => {
            mask.as_text().filter(|text| text.is_ascii()).map(Value::from)
        }
        _ => None,
    }
}

/// The mask of an array of `dtype`, from a `_FillValue` attribute in xarray's version 3 form.
pub(crate) fn parse_mask(description: &Value, dtype: &DataType) -> Option<Values> {
    let unpacked = |value: &Value| {
        let bytes = value.as_str().and_then(|text| BASE64.decode(text).ok()?.try_into().ok());
        bytes.map_or(value.clone(), |bytes| {
            let float =
                Values::new(hdfref_model::Number::F64.into(), Vec::new(), <[u8; 8]>::into(bytes));
            float.elements().map(|float| describe(float, Version::V3)).next().unwrap_or_default()
        })
    };
    let plain = match description {
        _ if dtype.is_text() => return description.as_str().map(Values::text),
        Value::Array(parts) => parts.iter().map(unpacked).collect(),
        single => unpacked(single),
    };
    attributes::parse_as(&plain, dtype)
}
