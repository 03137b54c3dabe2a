//! Values as JSON: arrays are nested lists, records are objects, and enums are their integers.

use std::io::{self, Write};

use crate::{DataType, Element, Scalar, Values};

/// An array such as (2^40, 0) would otherwise be a terabyte of empty lists.
const MOST_EMPTY_LISTS: u64 = 1 << 16;

/// How NaN and the infinities, which JSON lacks, are spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NonFinite {
    /// `"NaN"`, `"Infinity"` and `"-Infinity"`, which any parser takes.
    Quoted,
    /// The same without quotes, which Python's parser reads as floats.
    Bare,
}

/// Writes `values` as nested lists of their shape.
pub fn write_values(out: &mut dyn Write, values: &Values, style: NonFinite) -> io::Result<()> {
    write_nested(out, &values.shape, &mut values.elements(), style)
}

/// `values` as JSON text, for people to read.
pub fn to_text(values: &Values) -> String {
    let mut text = Vec::new();
    // Writing to a vector cannot fail.
    let _ = write_values(&mut text, values, NonFinite::Quoted);
    String::from_utf8_lossy(&text).into_owned()
}

/// At most the bytes of brackets and names in the text of `values`, which their own size does not bound.
pub fn markup_size(values: &Values) -> u64 {
    let bytes = values.bytes.len().saturating_add(values.heap.len()) as u64;
    let empty = Some(innermost_count(&values.shape))
        .filter(|lists| bytes == 0 && *lists <= MOST_EMPTY_LISTS);
    let brackets = empty.unwrap_or(values.len() as u64).saturating_mul(values.shape.len() as u64);
    brackets.saturating_add(bytes.saturating_mul(markup_for_a_byte(&values.dtype)))
}

fn markup_for_a_byte(dtype: &DataType) -> u64 {
    let around = |markup: usize, inner: &DataType| {
        (markup.div_ceil(inner.size().max(1)) as u64).saturating_add(markup_for_a_byte(inner))
    };
    match dtype {
        DataType::Compound { fields, .. } => {
            fields.iter().map(|it| around(it.name.len().max(1), &it.dtype)).max().unwrap_or(0)
        }
        DataType::Array { shape, item } => around(shape.len(), item),
        DataType::Sequence(item) => markup_for_a_byte(item),
        _ => 0,
    }
}

/// The elements of `shape`, or its empty lists if it has none.
fn innermost_count(shape: &[u64]) -> u64 {
    shape
        .iter()
        .take_while(|length| **length > 0)
        .fold(1, |all, length| all.saturating_mul(*length))
}

/// Writes `text` as a JSON string.
pub fn write_text(out: &mut dyn Write, text: &str) -> io::Result<()> {
    Ok(serde_json::to_writer(out, text)?)
}

/// Writes one number. Floats are written in full, so that narrowing them again is exact.
pub(crate) fn write_scalar(out: &mut dyn Write, value: Scalar, style: NonFinite) -> io::Result<()> {
    let word = match value {
        Scalar::Int(value) => return write!(out, "{value}"),
        Scalar::Float(value) if value.is_finite() => {
            return Ok(serde_json::to_writer(out, &value)?);
        }
        Scalar::Float(value) if value.is_nan() => "NaN",
        Scalar::Float(value) if value > 0.0 => "Infinity",
        Scalar::Float(_) => "-Infinity",
    };
    if style == NonFinite::Quoted {
        write!(out, "\"{word}\"")
    } else {
        out.write_all(word.as_bytes())
    }
}

/// Writes one element. A complex number is a pair, and opaque bytes are hexadecimal text.
pub fn write_element(
    out: &mut dyn Write,
    element: Element<'_>,
    style: NonFinite,
) -> io::Result<()> {
    if let Some(value) = element.scalar() {
        return match element.dtype {
            DataType::Bool => write!(out, "{}", value != Scalar::Int(0)),
            _ => write_scalar(out, value, style),
        };
    }
    if let Some(text) = element.text() {
        return write_text(out, &String::from_utf8_lossy(text));
    }
    if let Some(parts) = element.complex() {
        return write_list(out, *b"[]", parts, |out, part| write_scalar(out, part, style));
    }
    match (element.dtype, element.items()) {
        (DataType::Array { shape, .. }, Some(mut items)) => {
            write_nested(out, shape, &mut items, style)
        }
        (_, Some(items)) => {
            write_list(out, *b"[]", items, |out, item| write_element(out, item, style))
        }
        (DataType::Compound { fields, .. }, None) => {
            write_list(out, *b"{}", fields, |out, field| {
                write_text(out, &field.name)?;
                out.write_all(b":")?;
                write_element(out, element.member(field), style)
            })
        }
        _ => {
            out.write_all(b"\"")?;
            element.bytes.iter().try_for_each(|byte| write!(out, "{byte:02x}"))?;
            out.write_all(b"\"")
        }
    }
}

/// Writes `items` between `brackets`, with commas between them.
pub fn write_list<T>(
    out: &mut dyn Write,
    [open, close]: [u8; 2],
    items: impl IntoIterator<Item = T>,
    mut write: impl FnMut(&mut dyn Write, T) -> io::Result<()>,
) -> io::Result<()> {
    out.write_all(&[open])?;
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            out.write_all(b",")?;
        }
        write(out, item)?;
    }
    out.write_all(&[close])
}

fn write_nested(
    out: &mut dyn Write,
    shape: &[u64],
    elements: &mut dyn Iterator<Item = Element<'_>>,
    style: NonFinite,
) -> io::Result<()> {
    let Some((length, inner)) = shape.split_first() else {
        return elements.next().map_or(Ok(()), |element| write_element(out, element, style));
    };
    let length =
        if inner.contains(&0) && innermost_count(shape) > MOST_EMPTY_LISTS { 0 } else { *length };
    write_list(out, *b"[]", 0..length, |out, _| write_nested(out, inner, elements, style))
}
