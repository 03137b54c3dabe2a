//! The element types that Zarr's readers have.

use hdfref_core::{Error, Result};
use hdfref_model::{ByteOrder, DataType, Number, NumberKind, numpy};
use serde_json::{Value, json};

/// The type that `dtype` is written as, or why there is none.
pub(crate) fn expressible(dtype: &DataType) -> Result<DataType> {
    match dtype {
        DataType::Sequence(_) => {
            Err(Error::unsupported("Zarr has no type for variable-length sequences"))
        }
        DataType::Compound { .. } => {
            check_members(dtype)?;
            // Readers take records in one byte order only.
            Ok(numpy::nearest(&dtype.with_order(ByteOrder::Little)))
        }
        _ => Ok(numpy::nearest(dtype)),
    }
}

fn check_members(dtype: &DataType) -> Result<()> {
    let DataType::Compound { fields, .. } = dtype else { return Ok(()) };
    for field in fields {
        let kind = match field.dtype {
            DataType::Array { .. } => "an array",
            DataType::String | DataType::Sequence(_) => "of variable length",
            _ if field.name.is_empty() => "unnamed",
            _ => {
                check_members(&field.dtype)?;
                continue;
            }
        };
        return Err(Error::unsupported(format!(
            "Zarr has no type for a record whose member {} is {kind}",
            field.name
        )));
    }
    Ok(())
}

/// `dtype` with its padding as members, since Zarr's records have no gaps.
pub(crate) fn padded(dtype: &DataType) -> DataType {
    numpy::with_padding(dtype, &|offset| format!("_padding_{offset}"))
}

/// The padded type of `dtype`, in which a record of a real and an imaginary part is a complex number.
pub(crate) fn spelled(dtype: &DataType) -> DataType {
    let padded = padded(dtype);
    let name =
        matches!(dtype, DataType::Compound { .. }).then(|| numpy::describe(&padded)).flatten();
    name.and_then(|name| numpy::parse_type_string(name.as_str()?)).unwrap_or(padded)
}

/// Version 2's `dtype` of a padded type.
pub(crate) fn describe_v2(dtype: &DataType) -> Value {
    numpy::describe(dtype).unwrap_or_else(|| "|O".into())
}

/// Version 3's `data_type` of a padded type. The byte order is a codec's business.
pub(crate) fn describe_v3(dtype: &DataType) -> Value {
    let sized = |name: &str| json!({"name": name, "configuration": {"length_bytes": dtype.size()}});
    match dtype {
        DataType::Number(number) | DataType::Enum { base: number, .. } => {
            number.with_order(ByteOrder::Little).to_string().into()
        }
        DataType::Bool => "bool".into(),
        DataType::Complex(_) => format!("complex{}", dtype.size().saturating_mul(8)).into(),
        DataType::FixedString(_) => sized("null_terminated_bytes"),
        DataType::String => "string".into(),
        DataType::Compound { fields, .. } => {
            let fields: Vec<Value> = fields
                .iter()
                .map(|field| json!({"name": field.name, "data_type": describe_v3(&field.dtype)}))
                .collect();
            json!({"name": "struct", "configuration": {"fields": fields}})
        }
        DataType::Opaque(_) | DataType::Array { .. } | DataType::Sequence(_) => sized("raw_bytes"),
    }
}

/// The little-endian type that a version 3 `data_type` names.
pub(crate) fn parse_v3(description: &Value) -> Option<DataType> {
    let name = description.get("name").unwrap_or(description).as_str()?;
    let length = || {
        usize::try_from(description.pointer("/configuration/length_bytes")?.as_u64()?)
            .ok()
            .filter(|size| *size > 0)
    };
    let number = |prefix: &str, kind, bits_a_byte: usize| {
        let bits: usize = name.strip_prefix(prefix)?.parse().ok()?;
        Number::new(
            kind,
            bits.checked_div(bits_a_byte).filter(|_| bits.is_multiple_of(bits_a_byte))?,
            ByteOrder::Little,
        )
    };
    match name {
        "bool" => Some(DataType::Bool),
        "string" => Some(DataType::String),
        "null_terminated_bytes" => length().map(DataType::FixedString),
        "raw_bytes" => length().map(DataType::Opaque),
        "struct" => {
            let member = |field: &Value| {
                Some((field.get("name")?.as_str()?.to_owned(), parse_v3(field.get("data_type")?)?))
            };
            let members: Option<Vec<_>> = description
                .pointer("/configuration/fields")?
                .as_array()?
                .iter()
                .map(member)
                .collect();
            Some(numpy::record(members?)).filter(|record| record.size() > 0 && !record.uses_heap())
        }
        _ => [
            ("int", NumberKind::Signed),
            ("uint", NumberKind::Unsigned),
            ("float", NumberKind::Float),
        ]
        .into_iter()
        .find_map(|(prefix, kind)| number(prefix, kind, 8).map(DataType::Number))
        .or_else(|| number("complex", NumberKind::Float, 16).map(DataType::Complex)),
    }
}
