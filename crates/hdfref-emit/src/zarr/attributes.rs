//! Attributes as JSON, the way netCDF4 shows them, and back to typed values.

use std::io::{self, Write};

use hdfref_core::{Error, Result};
use hdfref_model::json::{self, NonFinite};
use hdfref_model::{DataType, Number, Scalar, Values};
use serde_json::Value;

/// Stands for a bare `NaN` or `Infinity` in parsed JSON. No writer's text starts with it.
const BARE: &str = "\0\0";

/// Writes one value: a single element bare, more as lists.
pub(crate) fn write(out: &mut dyn Write, values: &Values, style: NonFinite) -> io::Result<()> {
    match values.elements().next() {
        Some(only) if values.len() == 1 => json::write_element(out, only, style),
        None if values.dtype.is_text() => out.write_all(b"\"\""),
        _ => json::write_values(out, values, style),
    }
}

/// Whether [`infer`] gives `values` their type back.
pub(crate) fn has_inferred_type(values: &Values) -> bool {
    match values.dtype {
        DataType::FixedString(_) => values.len() <= 1,
        DataType::String => values.len() > 1,
        DataType::Bool | DataType::Number(Number::I64) => !values.is_empty(),
        DataType::Number(Number::F64) => true,
        _ => false,
    }
}

/// Parses JSON as Python writes it, with `NaN` and `Infinity` unquoted.
pub(crate) fn parse_python_json(text: &[u8]) -> Result<Value> {
    serde_json::from_slice(&quote_non_finite(text))
        .map_err(|error| Error::corrupt(format!("malformed JSON: {error}")))
}

/// The bare `NaN` or `Infinity` that `value` was parsed from, if it was.
#[cfg(feature = "icechunk")]
pub(crate) fn non_finite(value: &Value) -> Option<&str> {
    value.as_str()?.strip_prefix(BARE)
}

/// `text` with each bare `NaN` and `Infinity` turned into a marked string.
pub(crate) fn quote_non_finite(text: &[u8]) -> Vec<u8> {
    let mut quoted = Vec::with_capacity(text.len());
    let (mut rest, mut in_string, mut escaped) = (text, false, false);
    while let Some((byte, tail)) = rest.split_first() {
        let word = |word: &&str| !in_string && rest.starts_with(word.as_bytes());
        if let Some(word) = ["NaN", "Infinity", "-Infinity"].into_iter().find(word) {
            quoted.extend(format!(r#""\u0000\u0000{word}""#).bytes());
            rest = rest.get(word.len()..).unwrap_or_default();
            continue;
        }
        in_string ^= *byte == b'"' && !escaped;
        escaped = *byte == b'\\' && !escaped;
        quoted.push(*byte);
        rest = tail;
    }
    quoted
}

/// The typed form of `value`, unless it is something that no attribute can be, such as an object.
pub(crate) fn infer(value: &Value) -> Option<Values> {
    let mut leaf = value;
    while let Some(first) = leaf.get(0) {
        leaf = first;
    }
    let is_bare = leaf.as_str().is_some_and(|text| text.starts_with(BARE));
    match (value, leaf) {
        (Value::String(text), _) if !is_bare => Some(Values::text(text)),
        (_, Value::String(_)) if !is_bare => parse_as(value, &DataType::String),
        (_, Value::Bool(_)) => parse_as(value, &DataType::Bool),
        _ if leaves_are_integers(value) => {
            parse_as(value, &Number::I64.into()).or_else(|| parse_as(value, &Number::U64.into()))
        }
        _ => parse_as(value, &Number::F64.into()),
    }
}

fn leaves_are_integers(value: &Value) -> bool {
    match value {
        Value::Array(items) => !items.is_empty() && items.iter().all(leaves_are_integers),
        _ => value.is_i64() || value.is_u64(),
    }
}

/// `value` as elements of `dtype`, in as many dimensions as it has lists around them.
pub(crate) fn parse_as(value: &Value, dtype: &DataType) -> Option<Values> {
    let mut values = Values::new(dtype.clone(), Vec::new(), Vec::new());
    if push_element(value, dtype, &mut values.bytes, &mut values.heap).is_some() {
        return Some(values);
    }
    let parts: Vec<Values> =
        value.as_array()?.iter().map(|part| parse_as(part, dtype)).collect::<Option<_>>()?;
    let inner = parts.first().map(|part| part.shape.clone()).unwrap_or_default();
    if parts.iter().any(|part| part.shape != inner) {
        return None;
    }
    let one = [&[1], inner.as_slice()].concat();
    let mut values =
        Values::zeroed(dtype.clone(), [&[parts.len() as u64], inner.as_slice()].concat()).ok()?;
    for (index, part) in (0..).zip(parts) {
        values
            .paste(&[vec![index], vec![0; inner.len()]].concat(), &part.reshaped(one.clone()))
            .ok()?;
    }
    Some(values)
}

/// Whether `value` takes memory in proportion to its text. Empty strings of a wide type do not.
pub(crate) fn is_modest(value: &Value, dtype: &DataType) -> bool {
    fn padding(dtype: &DataType) -> usize {
        match dtype {
            DataType::FixedString(size) | DataType::Opaque(size) => *size,
            DataType::Array { item, .. } | DataType::Sequence(item) => padding(item),
            DataType::Compound { size, fields } => {
                let unused =
                    fields.iter().fold(*size, |left, it| left.saturating_sub(it.dtype.size()));
                fields.iter().map(|field| padding(&field.dtype)).fold(unused, usize::max)
            }
            _ => 0,
        }
    }
    padding(dtype) <= 128 || {
        let text = value.to_string();
        let items = value.as_str().map_or_else(|| text.split(',').count(), |_| 1);
        items.saturating_mul(padding(dtype)) <= text.len().saturating_mul(64).saturating_add(4096)
    }
}

fn push_element(
    value: &Value,
    dtype: &DataType,
    bytes: &mut Vec<u8>,
    heap: &mut Vec<u8>,
) -> Option<()> {
    // Types come from the set, so their sizes are not trusted.
    const LARGEST_ELEMENT: usize = 1 << 16;
    let start = bytes.len();
    let end = start.checked_add(Some(dtype.size()).filter(|size| *size <= LARGEST_ELEMENT)?)?;
    match dtype {
        DataType::Number(_) | DataType::Enum { .. } | DataType::Bool => {
            push_number(value, dtype.number()?, bytes)?
        }
        DataType::Complex(part) => value
            .as_array()
            .filter(|parts| parts.len() == 2)?
            .iter()
            .try_for_each(|value| push_number(value, *part, bytes))?,
        DataType::FixedString(_) => bytes.extend(value.as_str()?.bytes()),
        DataType::String => bytes.extend(Values::store(heap, value.as_str()?.as_bytes())),
        DataType::Opaque(_) => {
            for digits in value.as_str()?.as_bytes().chunks(2) {
                bytes.push(u8::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()?);
            }
        }
        DataType::Compound { fields, .. } => {
            bytes.resize(end, 0);
            for field in fields {
                let mut member = Vec::new();
                push_element(value.get(&field.name)?, &field.dtype, &mut member, heap)?;
                bytes
                    .get_mut(start..)?
                    .get_mut(field.offset..)?
                    .get_mut(..member.len())?
                    .copy_from_slice(&member);
            }
        }
        DataType::Array { shape, item } => push_nested(value, shape, item, bytes, heap)?,
        DataType::Sequence(item) => {
            let mut items = Vec::new();
            value
                .as_array()?
                .iter()
                .try_for_each(|value| push_element(value, item, &mut items, heap))?;
            bytes.extend(Values::store(heap, &items));
        }
    }
    (bytes.len() <= end).then(|| bytes.resize(end, 0))
}

fn push_nested(
    value: &Value,
    shape: &[u64],
    item: &DataType,
    bytes: &mut Vec<u8>,
    heap: &mut Vec<u8>,
) -> Option<()> {
    let Some((length, inner)) = shape.split_first() else {
        return push_element(value, item, bytes, heap);
    };
    let parts = value.as_array().filter(|parts| parts.len() as u64 == *length)?;
    parts.iter().try_for_each(|part| push_nested(part, inner, item, bytes, heap))
}

fn push_number(value: &Value, number: Number, bytes: &mut Vec<u8>) -> Option<()> {
    let scalar = match value {
        Value::Bool(value) => Scalar::Int((*value).into()),
        Value::Number(value) if number.is_float() => Scalar::Float(number.round(value.as_f64()?)),
        Value::Number(value) => {
            value.as_i128().map(Scalar::Int).or(value.as_f64().map(Scalar::Float))?
        }
        _ => Scalar::Float(match value.as_str()?.trim_start_matches(BARE) {
            "NaN" => f64::NAN,
            "Infinity" => f64::INFINITY,
            "-Infinity" => f64::NEG_INFINITY,
            _ => return None,
        }),
    };
    bytes.extend(Values::numbers(number, [scalar]).ok()?.bytes);
    Some(())
}
