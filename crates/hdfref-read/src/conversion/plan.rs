//! Chooses the plain type for an HDF5 type.

use hdfref_core::{Error, Result};
use hdfref_model::{DataType, Field, Number};
use hdfref_parse::internal::{Bits, Class, Datatype, Member, Padding, ReferenceKind, to_usize};

use super::numbers::{OddFloat, OddInteger, plain_float, plain_integer};
use super::pass::in_place;
use super::steps::{Conversion, Step};

impl Conversion {
    /// The plain type that holds the values of `stored`, and how to get them.
    ///
    /// Odd numbers widen, and references become the paths of their targets.
    pub(crate) fn plan(stored: &Datatype) -> Result<(DataType, Self)> {
        let stored_size = to_usize(stored.size.into())?;
        let (dtype, step) = match &stored.class {
            Class::Integer { bits, signed } => integer(*bits, *signed, stored_size)?,
            Class::Time(bits) => integer(*bits, true, stored_size)?,
            Class::Bitfield(bits) => integer(*bits, false, stored_size)?,
            Class::Float(float) => match plain_float(float, stored_size) {
                Some(number) => (number.into(), Step::Copy),
                None => {
                    let (odd, number) = OddFloat::plan(float, stored_size)?;
                    (number.into(), Step::Float(odd, number))
                }
            },
            Class::String(Padding::Spaces) => {
                (DataType::FixedString(stored_size), Step::TrimSpaces)
            }
            // C programs leave whatever was in memory after the end of the text.
            Class::String(Padding::Terminated) if stored_size > 1 => {
                (DataType::FixedString(stored_size), Step::EndAtNul)
            }
            Class::String(_) => (DataType::FixedString(stored_size), Step::Copy),
            Class::Opaque(_) => (DataType::Opaque(stored_size), Step::Copy),
            Class::HeapString => (DataType::String, Step::HeapString),
            Class::Reference(ReferenceKind::Object) => (DataType::String, Step::ObjectReference),
            Class::Reference(ReferenceKind::Region) => (DataType::String, Step::RegionReference),
            Class::Reference(ReferenceKind::Revised) => (DataType::String, Step::RevisedReference),
            Class::Sequence(base) => {
                let (item, each) = Self::plan(base)?;
                (DataType::Sequence(Box::new(item)), Step::Sequence(Box::new(each)))
            }
            Class::Array { shape, base } => {
                let (item, each) = Self::plan(base)?;
                (DataType::Array { shape: shape.clone(), item: Box::new(item) }, each.repeated())
            }
            Class::Complex(base) => {
                let (part, each) = Self::plan(base)?;
                (DataType::Complex(number_of(&part)?), each.repeated())
            }
            Class::Enum { base, members } => enumeration(base, members)?,
            Class::Compound(members) => record(members, stored_size)?,
        };
        let size = dtype.size();
        Ok((dtype, Self { stored_size, size, step }))
    }

    fn repeated(self) -> Step {
        if self.is_plain() { Step::Copy } else { Step::Each(Box::new(self)) }
    }
}

fn integer(bits: Bits, signed: bool, size: usize) -> Result<(DataType, Step)> {
    if let Some(number) = plain_integer(bits, signed, size) {
        return Ok((number.into(), Step::Copy));
    }
    let (odd, number) = OddInteger::plan(bits, signed, size)?;
    Ok((number.into(), Step::Integer(odd, number)))
}

fn number_of(dtype: &DataType) -> Result<Number> {
    dtype
        .number()
        .ok_or_else(|| Error::corrupt("an enumeration or complex type has no number for a base"))
}

fn enumeration(base: &Datatype, members: &[(Vec<u8>, Vec<u8>)]) -> Result<(DataType, Step)> {
    let (plain, conversion) = Conversion::plan(base)?;
    let base = number_of(&plain)?;
    let member = |(name, stored): &(Vec<u8>, Vec<u8>)| {
        let value = in_place(&conversion, &plain, Vec::new(), stored)?;
        let value = value.as_scalar().and_then(|value| value.as_integer());
        let value =
            value.ok_or_else(|| Error::corrupt("an enumeration's value is not an integer"))?;
        Ok((String::from_utf8_lossy(name).into_owned(), value))
    };
    let members = members.iter().map(member).collect::<Result<_>>()?;
    Ok((DataType::Enum { base, members }, conversion.step))
}

/// A record keeps its layout unless a member changes in size. Then it is packed.
fn record(members: &[Member], stored_size: usize) -> Result<(DataType, Step)> {
    let plans: Vec<_> =
        members.iter().map(|it| Conversion::plan(&it.datatype)).collect::<Result<_>>()?;
    let plain = plans.iter().all(|(_, conversion)| conversion.is_plain());
    let keeps_layout =
        plans.iter().all(|(_, conversion)| conversion.size == conversion.stored_size);
    let (mut fields, mut steps, mut packed) = (Vec::new(), Vec::new(), 0usize);
    for (member, (dtype, conversion)) in members.iter().zip(plans) {
        let stored_offset = to_usize(member.offset.into())?;
        let offset = if keeps_layout { stored_offset } else { packed };
        packed = packed.saturating_add(conversion.size);
        fields.push(Field {
            name: String::from_utf8_lossy(&member.name).into_owned(),
            offset,
            dtype,
        });
        steps.push((stored_offset, offset, conversion));
    }
    let size = if keeps_layout { stored_size } else { packed };
    Ok((DataType::Compound { size, fields }, if plain { Step::Copy } else { Step::Record(steps) }))
}
