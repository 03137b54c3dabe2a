//! Datatype messages. An element has the same size and offsets in the file as in memory.

use hdfref_model::{ByteOrder, DataType, Field, Number, NumberKind};

use super::{Fields, width_of};

#[derive(Clone, Copy)]
enum Class {
    Integer = 0,
    Float = 1,
    Text = 3,
    Opaque = 5,
    Compound = 6,
    Reference = 7,
    Enum = 8,
    VariableLength = 9,
    Array = 10,
}

/// The version that packs its fields. Only types with members need it.
const PACKED: u64 = 3;
/// The bytes of one element of [`scale_user`].
pub(crate) const SCALE_USER_SIZE: usize = 16;

fn start(class: Class, version: u64, flags: u64, size: usize) -> Fields {
    Fields::default().u8(version << 4 | class as u64).uint(flags, 3).u32(size as u64)
}

pub(crate) fn encode(dtype: &DataType) -> Vec<u8> {
    match dtype {
        DataType::Number(number) if number.is_float() => float(*number),
        DataType::Number(number) => integer(*number),
        DataType::Bool => {
            let base = Number::new(NumberKind::Signed, 1, ByteOrder::Little).unwrap_or(Number::U8);
            enumeration(base, &[("FALSE".into(), 0), ("TRUE".into(), 1)])
        }
        DataType::Complex(part) => {
            let part = float(*part);
            compound(dtype.size(), vec![("r", 0, part.clone()), ("i", dtype.size() / 2, part)])
        }
        DataType::Enum { base, members } => enumeration(*base, members),
        DataType::FixedString(size) => start(Class::Text, 1, 0, *size).finish(),
        DataType::String => {
            const UTF8_TEXT: u64 = 0x101;
            let start = start(Class::VariableLength, 1, UTF8_TEXT, DataType::SLOT_SIZE);
            start.bytes(&integer(Number::U8)).finish()
        }
        DataType::Opaque(size) => start(Class::Opaque, 1, 0, *size).finish(),
        DataType::Compound { size, fields } => compound(*size, fields.iter().map(member).collect()),
        DataType::Array { .. } => in_record(dtype),
        DataType::Sequence(item) => sequence(&encode(item)),
    }
}

/// The type of `DIMENSION_LIST`: the scales of one axis.
pub(crate) fn scale_list() -> Vec<u8> {
    sequence(&reference())
}

/// The type of `REFERENCE_LIST`: a dataset, and which of its axes has the scale.
pub(crate) fn scale_user() -> Vec<u8> {
    compound(
        SCALE_USER_SIZE,
        vec![("dataset", 0, reference()), ("dimension", 8, integer(Number::I32))],
    )
}

fn reference() -> Vec<u8> {
    start(Class::Reference, 1, 0, 8).finish()
}

fn order_bit(number: Number) -> u64 {
    (number.order() == ByteOrder::Big).into()
}

fn integer(number: Number) -> Vec<u8> {
    let flags = order_bit(number) | u64::from(number.kind() == NumberKind::Signed) << 3;
    start(Class::Integer, 1, flags, number.size()).u16(0).u16(number.size() as u64 * 8).finish()
}

fn float(number: Number) -> Vec<u8> {
    const IMPLIED_LEADING_BIT: u64 = 0x20;
    let bits = number.size() as u64 * 8;
    let exponent = match bits {
        16 => 5,
        32 => 8,
        _ => 11,
    };
    let (sign, mantissa) = (bits - 1, bits - 1 - exponent);
    start(Class::Float, 1, order_bit(number) | IMPLIED_LEADING_BIT | sign << 8, number.size())
        .each([0, bits], Fields::u16)
        .each([mantissa, exponent, 0, mantissa], Fields::u8)
        .u32((1 << (exponent - 1)) - 1)
        .finish()
}

fn enumeration(base: Number, members: &[(String, i128)]) -> Vec<u8> {
    let value = |out: Fields, (_, value): &(String, i128)| match base.order() {
        ByteOrder::Little => out.bytes(&value.to_le_bytes()[..base.size()]),
        ByteOrder::Big => out.bytes(&value.to_be_bytes()[size_of::<i128>() - base.size()..]),
    };
    start(Class::Enum, PACKED, members.len() as u64, base.size())
        .bytes(&integer(base))
        .each(members, |out, (name, _)| out.text(name))
        .each(members, value)
        .finish()
}

fn compound(size: usize, members: Vec<(&str, usize, Vec<u8>)>) -> Vec<u8> {
    start(Class::Compound, PACKED, members.len() as u64, size)
        .each(members, |out, (name, offset, datatype)| {
            out.text(name).uint(offset as u64, width_of(size as u64)).bytes(&datatype)
        })
        .finish()
}

fn member(field: &Field) -> (&str, usize, Vec<u8>) {
    (&field.name, field.offset, in_record(&field.dtype))
}

/// NetCDF's records have arrays of one level only, and hold text as arrays of characters.
fn in_record(dtype: &DataType) -> Vec<u8> {
    let (mut item, mut shape) = dtype.innermost();
    if let DataType::FixedString(length @ 2..) = item {
        shape.push(*length as u64);
        item = &DataType::FixedString(1);
    }
    if shape.is_empty() {
        return encode(item);
    }
    let start = start(Class::Array, PACKED, 0, dtype.size()).u8(shape.len() as u64);
    start.each(shape, Fields::u32).bytes(&encode(item)).finish()
}

fn sequence(item: &[u8]) -> Vec<u8> {
    let version = item[0] >> 4;
    start(Class::VariableLength, version.into(), 0, DataType::SLOT_SIZE).bytes(item).finish()
}
