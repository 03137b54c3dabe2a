//! Types as NumPy spells them, which Zarr v2, `.npy` files and Python all use.

use serde_json::{Value, json};

use crate::{ByteOrder, DataType, Field, Number, NumberKind};

/// The type string, such as `<f4`, of a type that has no parts.
pub fn type_string(dtype: &DataType) -> Option<String> {
    let prefixed = |number: Number, kind: char, size: usize| match number.order() {
        _ if size == 1 => format!("|{kind}1"),
        ByteOrder::Little => format!("<{kind}{size}"),
        ByteOrder::Big => format!(">{kind}{size}"),
    };
    Some(match dtype {
        DataType::Number(number) | DataType::Enum { base: number, .. } => {
            let kind = match number.kind() {
                NumberKind::Signed => 'i',
                NumberKind::Unsigned => 'u',
                NumberKind::Float => 'f',
            };
            prefixed(*number, kind, number.size())
        }
        DataType::Complex(part) if part.size() > 2 => prefixed(*part, 'c', dtype.size()),
        DataType::Bool => "|b1".into(),
        DataType::FixedString(size) => format!("|S{size}"),
        DataType::Opaque(size) => format!("|V{size}"),
        _ => return None,
    })
}

/// The type that a string such as `<f4` names.
pub fn parse_type_string(text: &str) -> Option<DataType> {
    let mut letters = text.chars();
    let order = match letters.next()? {
        '<' | '|' => ByteOrder::Little,
        '>' => ByteOrder::Big,
        _ => return None,
    };
    let kind = letters.next()?;
    let size: usize = letters.as_str().parse().ok().filter(|size| *size > 0)?;
    match kind {
        'i' => Number::new(NumberKind::Signed, size, order).map(DataType::Number),
        'u' => Number::new(NumberKind::Unsigned, size, order).map(DataType::Number),
        'f' => Number::new(NumberKind::Float, size, order).map(DataType::Number),
        'c' if matches!(size, 8 | 16) => {
            Number::new(NumberKind::Float, size / 2, order).map(DataType::Complex)
        }
        'b' if size == 1 => Some(DataType::Bool),
        'S' => Some(DataType::FixedString(size)),
        'V' => Some(DataType::Opaque(size)),
        _ => None,
    }
}

/// The nearest type that [`describe`] can spell, which holds the same values.
///
/// Records whose members are out of order are packed, and half-precision complex is widened.
pub fn nearest(dtype: &DataType) -> DataType {
    match dtype {
        DataType::Complex(part) if part.size() == 2 => DataType::Complex(Number::F32),
        DataType::Array { shape, item } => {
            DataType::Array { shape: shape.clone(), item: Box::new(nearest(item)) }
        }
        DataType::Compound { fields, .. } => {
            let unchanged = fields.iter().all(|field| nearest(&field.dtype) == field.dtype);
            if unchanged && fields.is_sorted_by(|a, b| end_of(a) <= b.offset) {
                return dtype.clone();
            }
            record(fields.iter().map(|field| (field.name.clone(), nearest(&field.dtype))))
        }
        _ => dtype.clone(),
    }
}

/// The record of `members`, one after another with no padding.
pub fn record(members: impl IntoIterator<Item = (String, DataType)>) -> DataType {
    let mut size = 0;
    let place = |(name, dtype)| {
        let field = Field { name, offset: size, dtype };
        size = end_of(&field);
        field
    };
    let fields = members.into_iter().map(place).collect();
    DataType::Compound { size, fields }
}

/// A type from [`nearest`], with each gap in a record as an opaque member called `name(offset)`.
///
/// h5py's record for complex numbers becomes a complex type.
pub fn with_padding(dtype: &DataType, name: &dyn Fn(usize) -> String) -> DataType {
    match dtype {
        DataType::Array { shape, item } => {
            DataType::Array { shape: shape.clone(), item: Box::new(with_padding(item, name)) }
        }
        DataType::Compound { size, fields } => {
            if let [real, imaginary] = fields.as_slice()
                && let DataType::Number(part) = real.dtype
                && (part.is_float() && part.size() > 2 && part.size().checked_mul(2) == Some(*size))
                && (&*real.name, &*imaginary.name, &imaginary.dtype) == ("r", "i", &real.dtype)
            {
                return DataType::Complex(part);
            }
            let gap = |from: usize, to: usize| {
                (from < to).then(|| (name(from), DataType::Opaque(to.saturating_sub(from))))
            };
            let (mut members, mut end) = (Vec::new(), 0);
            for field in fields {
                members.extend(gap(end, field.offset));
                members.push((field.name.clone(), with_padding(&field.dtype, name)));
                end = end_of(field);
            }
            record(members.into_iter().chain(gap(end, *size)))
        }
        _ => dtype.clone(),
    }
}

/// A type string, or for a record without gaps a list of `[name, type]` and `[name, type, shape]`.
pub fn describe(dtype: &DataType) -> Option<Value> {
    let DataType::Compound { fields, .. } = dtype else {
        return type_string(dtype).map(Value::from);
    };
    let member = |field: &Field| {
        let (item, shape) = field.dtype.innermost();
        let item = describe(item)?;
        Some(if shape.is_empty() {
            json!([field.name, item])
        } else {
            json!([field.name, item, shape])
        })
    };
    fields.iter().map(member).collect()
}

/// The type that [`describe`] spells as `description`, unless it has array members.
pub fn parse(description: &Value) -> Option<DataType> {
    let Value::Array(members) = description else {
        return parse_type_string(description.as_str()?);
    };
    let member = |member: &Value| match member.as_array()?.as_slice() {
        [name, dtype] => Some((name.as_str()?.to_owned(), parse(dtype)?)),
        _ => None,
    };
    Some(record(members.iter().map(member).collect::<Option<Vec<_>>>()?))
        .filter(|record| record.size() > 0)
}

fn end_of(field: &Field) -> usize {
    field.offset.saturating_add(field.dtype.size())
}
