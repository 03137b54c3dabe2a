//! The narrowest type that holds the values of two others.

use hdfref_model::{ByteOrder, DataType, Field, Number, NumberKind};

/// A type for the values of both. It is `lead` itself wherever that is wide enough.
pub(crate) fn common(lead: &DataType, other: &DataType) -> Option<DataType> {
    use DataType as T;
    Some(match (lead, other) {
        _ if lead == other => lead.clone(),
        (T::Enum { base, members }, _) => {
            T::Enum { base: common_number(*base, other.number()?), members: members.clone() }
        }
        (T::Number(_) | T::Bool, _) => common_number(lead.number()?, other.number()?).into(),
        (T::Complex(a), T::Complex(b)) => T::Complex(common_number(*a, *b)),
        (T::FixedString(a), T::FixedString(b)) => T::FixedString(*a.max(b)),
        _ if lead.is_text() && other.is_text() => T::String,
        (T::Sequence(a), T::Sequence(b)) => T::Sequence(Box::new(common(a, b)?)),
        (T::Array { shape, item }, T::Array { shape: same, item: b }) if shape == same => {
            T::Array { shape: shape.clone(), item: Box::new(common(item, b)?) }
        }
        (T::Compound { fields: a, .. }, T::Compound { fields: b, .. }) if a.len() == b.len() => {
            let (mut fields, mut size) = (Vec::new(), 0usize);
            for field in a {
                let dtype = common(&field.dtype, &b.iter().find(|b| b.name == field.name)?.dtype)?;
                let offset = size;
                size = size.checked_add(dtype.size())?;
                fields.push(Field { name: field.name.clone(), offset, dtype });
            }
            let unchanged = a.iter().zip(&fields).all(|(a, b)| a.dtype == b.dtype);
            if unchanged { lead.clone() } else { T::Compound { size, fields } }
        }
        _ => return None,
    })
}

/// As NumPy promotes. Where no type holds both, a value that does not fit fails when it is read.
pub(crate) fn common_number(lead: Number, other: Number) -> Number {
    let kind = match (lead.kind(), other.kind()) {
        (a, b) if a == b => a,
        (NumberKind::Float, _) | (_, NumberKind::Float) => NumberKind::Float,
        _ => NumberKind::Signed,
    };
    let needs =
        |number: Number| number.size().saturating_mul(if number.kind() == kind { 1 } else { 2 });
    let size = needs(lead).max(needs(other)).min(8);
    let same = |number: &Number| (number.kind(), number.size()) == (kind, size);
    let widened = || Number::new(kind, size, ByteOrder::Little);
    [lead, other].into_iter().find(same).or_else(widened).unwrap_or(Number::F64)
}
