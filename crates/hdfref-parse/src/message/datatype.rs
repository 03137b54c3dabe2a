//! The datatype message, versions 1 to 5.
//!
//! HDF5 format specification, IV.A.2.d.

use alloc::boxed::Box;
use alloc::vec::Vec;

use hdfref_core::{Error, Limits, Result};

use crate::address::{bytes_to_hold, product};
use crate::field::{le_u8, le_u16, le_u32, unknown, until_nul};
use crate::input::Input;

/// The type of an element, as it is stored.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Datatype {
    /// Bytes of one element. Never zero.
    pub size: u32,
    /// What those bytes mean.
    pub class: Class,
    /// Whether it is text that is declared to be UTF-8, and not ASCII.
    pub is_utf8: bool,
}

/// The classes of the specification.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Class {
    /// A fixed-point number.
    Integer {
        /// Where its value lies.
        bits: Bits,
        /// Whether it is in two's complement.
        signed: bool,
    },
    /// A floating-point number.
    Float(Float),
    /// Seconds since 1970, a class that libhdf5 never finished.
    Time(Bits),
    /// Text of a fixed size.
    String(Padding),
    /// A set of bits.
    Bitfield(Bits),
    /// Uninterpreted bytes, with their tag.
    Opaque(Vec<u8>),
    /// A record. Its members lie within it and do not overlap.
    Compound(Vec<Member>),
    /// A pointer to an object, or to a part of one.
    Reference(ReferenceKind),
    /// An integer whose values have names.
    Enum {
        /// The integer type.
        base: Box<Datatype>,
        /// Each name, with its value as `base` stores it.
        members: Vec<(Vec<u8>, Vec<u8>)>,
    },
    /// A list of any length, in the global heap.
    Sequence(Box<Datatype>),
    /// Text of any length, in the global heap.
    HeapString,
    /// An array of a fixed shape.
    Array {
        /// Its shape.
        shape: Vec<u64>,
        /// Its elements' type.
        base: Box<Datatype>,
    },
    /// A real and an imaginary part.
    Complex(Box<Datatype>),
}

/// The order of a number's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Endian {
    /// Least significant first.
    Little,
    /// Most significant first.
    Big,
    /// Little-endian 16-bit words, the most significant first.
    Vax,
}

/// The significant bits of a number, which lie within its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    /// The order of the bytes.
    pub endian: Endian,
    /// The lowest significant bit.
    pub offset: u16,
    /// How many bits are significant.
    pub precision: u16,
}

/// The fields of a floating-point number. Positions count from the element's lowest bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Float {
    /// The significant bits.
    pub bits: Bits,
    /// The position of the sign.
    pub sign: u8,
    /// The position and width of the exponent.
    pub exponent: (u8, u8),
    /// The position and width of the mantissa.
    pub mantissa: (u8, u8),
    /// What is subtracted from the stored exponent.
    pub bias: u32,
    /// Whether the mantissa's leading one is left out.
    pub implied_one: bool,
}

/// What fills a fixed string after its text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Padding {
    /// A zero byte, then anything.
    Terminated,
    /// Zero bytes.
    Zeros,
    /// Spaces.
    Spaces,
}

/// One field of a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Member {
    /// Its name.
    pub name: Vec<u8>,
    /// Its first byte in the record.
    pub offset: u32,
    /// Its type.
    pub datatype: Datatype,
}

/// The encoding of a reference.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReferenceKind {
    /// An object's address.
    Object,
    /// A heap object with a dataset's address and a selection.
    Region,
    /// The encoding since HDF5 1.12, in which each element says what it points at.
    Revised,
}

impl Datatype {
    /// Parses a message, and the types nested in it.
    pub fn parse(input: &mut Input<'_>, limits: &Limits) -> Result<Self> {
        Parser { input, limits, depth: 0 }.datatype()
    }
}

struct Parser<'p, 'a> {
    input: &'p mut Input<'a>,
    limits: &'p Limits,
    depth: u64,
}

/// The fields that every class has.
#[derive(Clone, Copy)]
struct Prefix {
    version: u8,
    flags: [u8; 3],
    size: u32,
}

impl Prefix {
    fn member_count(self) -> u16 {
        let [low, high, _] = self.flags;
        u16::from_le_bytes([low, high])
    }

    fn endian(self) -> Endian {
        let [flags, ..] = self.flags;
        if flags & 1 == 0 { Endian::Little } else { Endian::Big }
    }
}

impl Parser<'_, '_> {
    fn nested(&mut self) -> Result<Datatype> {
        let depth = self.depth.saturating_add(1);
        Limits::check("the nesting of a type", depth, self.limits.max_depth, "max_depth")?;
        Parser { input: self.input, limits: self.limits, depth }.datatype()
    }

    fn datatype(&mut self) -> Result<Datatype> {
        let (first, flags, size) = self.input.parse((le_u8, (le_u8, le_u8, le_u8), le_u32))?;
        let prefix = Prefix { version: first >> 4, flags: flags.into(), size };
        if !(1..=5).contains(&prefix.version) {
            return Err(unknown("version", prefix.version));
        }
        ensure(prefix.size > 0, "a type has no bytes")?;
        let (flags, ..) = flags;
        let class = match first & 0x0f {
            0 => Class::Integer { bits: self.bits(prefix)?, signed: flags & 0x08 != 0 },
            1 => Class::Float(self.float(prefix)?),
            2 => Class::Time(Bits {
                endian: prefix.endian(),
                offset: 0,
                precision: self.input.u16()?,
            }),
            3 => Class::String(padding(flags & 0x0f)?),
            4 => Class::Bitfield(self.bits(prefix)?),
            5 => Class::Opaque(until_nul(self.input.take(flags)?).to_vec()),
            6 => Class::Compound(self.members(prefix)?),
            7 => Class::Reference(reference_kind(flags & 0x0f)?),
            8 => self.enumeration(prefix)?,
            9 => match (flags & 0x0f, self.nested()?) {
                (0, base) => Class::Sequence(Box::new(base)),
                (1, _) => Class::HeapString,
                (other, _) => return Err(unknown("kind of variable-length type", other)),
            },
            10 => self.array(prefix)?,
            11 => self.complex(prefix)?,
            other => return Err(unknown("class", other)),
        };
        let is_utf8 = match class {
            Class::String(_) => flags >> 4 == 1,
            Class::HeapString => matches!(prefix.flags, [_, set, _] if set & 0x0f == 1),
            _ => false,
        };
        Ok(Datatype { size: prefix.size, class, is_utf8 })
    }

    fn bits(&mut self, prefix: Prefix) -> Result<Bits> {
        let (offset, precision) = self.input.parse((le_u16, le_u16))?;
        ensure(
            precision > 0 && fits(offset, precision, prefix.size),
            "a number's bits lie outside it",
        )?;
        Ok(Bits { endian: prefix.endian(), offset, precision })
    }

    fn float(&mut self, prefix: Prefix) -> Result<Float> {
        let [flags, sign, _] = prefix.flags;
        let mut bits = self.bits(prefix)?;
        if prefix.version >= 3 && flags & 0x40 != 0 {
            bits.endian = Endian::Vax;
        }
        let (exponent, mantissa, bias) =
            self.input.parse(((le_u8, le_u8), (le_u8, le_u8), le_u32))?;
        let inside =
            |(at, width): (u8, u8)| width > 0 && fits(at.into(), width.into(), prefix.size);
        ensure(
            [exponent, mantissa, (sign, 1)].into_iter().all(inside),
            "a float's fields lie outside it",
        )?;
        let implied_one = flags >> 4 & 3 == 2;
        Ok(Float { bits, sign, exponent, mantissa, bias, implied_one })
    }

    fn name(&mut self, prefix: Prefix) -> Result<Vec<u8>> {
        let name = until_nul(self.input.rest());
        let unit = if prefix.version < 3 { 8 } else { 1 };
        self.input.take_padded((name.len() as u64).saturating_add(1), unit)?;
        Ok(name.to_vec())
    }

    fn members(&mut self, prefix: Prefix) -> Result<Vec<Member>> {
        let members: Vec<Member> =
            (0..prefix.member_count()).map(|_| self.member(prefix)).collect::<Result<_>>()?;
        let mut spans: Vec<_> = members.iter().map(|m| (m.offset, m.datatype.size)).collect();
        spans.sort_unstable();
        let end = spans
            .into_iter()
            .try_fold(0, |end, (offset, size)| offset.checked_add(size).filter(|_| offset >= end));
        ensure(
            end.is_some_and(|end| end <= prefix.size),
            "a record's members overlap or lie outside it",
        )?;
        Ok(members)
    }

    fn member(&mut self, prefix: Prefix) -> Result<Member> {
        let name = self.name(prefix)?;
        let width = if prefix.version < 3 { 4 } else { bytes_to_hold(prefix.size.into()) };
        let offset = u32::try_from(self.input.uint(width)?).unwrap_or(u32::MAX);
        let mut shape = Vec::new();
        if prefix.version == 1 {
            let rank = self.input.u8()?;
            self.input.skip(11)?;
            shape = self.input.u32s(4)?.into_iter().map(u64::from).collect();
            shape.truncate(rank.into());
        }
        let mut datatype = self.nested()?;
        if !shape.is_empty() {
            let size = array_size(&shape, &datatype)?;
            datatype = Datatype {
                size,
                class: Class::Array { shape, base: Box::new(datatype) },
                is_utf8: false,
            };
        }
        Ok(Member { name, offset, datatype })
    }

    fn enumeration(&mut self, prefix: Prefix) -> Result<Class> {
        let base = Box::new(self.nested()?);
        ensure(base.size == prefix.size, "an enumeration differs in size from its base")?;
        let names: Vec<_> =
            (0..prefix.member_count()).map(|_| self.name(prefix)).collect::<Result<_>>()?;
        let with_value = |name| Ok((name, self.input.take(base.size)?.to_vec()));
        let members = names.into_iter().map(with_value).collect::<Result<_>>()?;
        Ok(Class::Enum { base, members })
    }

    fn array(&mut self, prefix: Prefix) -> Result<Class> {
        let rank = self.input.u8()?;
        Limits::check("the rank of a type", rank.into(), self.limits.max_rank, "max_rank")?;
        let padded = prefix.version < 3;
        self.input.skip(if padded { 3 } else { 0 })?;
        let shape: Vec<u64> = self.input.u32s(rank.into())?.into_iter().map(u64::from).collect();
        self.input.skip(if padded { usize::from(rank).saturating_mul(4) } else { 0 })?;
        let base = Box::new(self.nested()?);
        ensure(
            array_size(&shape, &base)? == prefix.size,
            "an array type's size is not that of its shape",
        )?;
        Ok(Class::Array { shape, base })
    }

    fn complex(&mut self, prefix: Prefix) -> Result<Class> {
        if !matches!(prefix.flags, [flags, ..] if flags & 0x07 == 1) {
            return Err(Error::unsupported(
                "a complex type is not two like parts in rectangular form",
            ));
        }
        let base = self.nested()?;
        let halves =
            matches!(base.class, Class::Float(_)) && array_size(&[2], &base)? == prefix.size;
        ensure(halves, "a complex type is not two floats").map(|()| Class::Complex(Box::new(base)))
    }
}

fn ensure(holds: bool, otherwise: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::corrupt(otherwise)) }
}

/// Whether `width` bits from bit `at` lie within `size` bytes.
fn fits(at: u16, width: u16, size: u32) -> bool {
    u32::from(at).saturating_add(width.into()).div_ceil(8) <= size
}

fn array_size(shape: &[u64], base: &Datatype) -> Result<u32> {
    let size = u32::try_from(product(&[product(shape)?, base.size.into()])?).ok();
    size.filter(|size| *size > 0)
        .ok_or_else(|| Error::corrupt("an array type has an impossible size"))
}

fn padding(code: u8) -> Result<Padding> {
    match code {
        0 => Ok(Padding::Terminated),
        1 => Ok(Padding::Zeros),
        2 => Ok(Padding::Spaces),
        other => Err(unknown("string padding", other)),
    }
}

fn reference_kind(code: u8) -> Result<ReferenceKind> {
    match code {
        0 => Ok(ReferenceKind::Object),
        1 => Ok(ReferenceKind::Region),
        2..=4 => Ok(ReferenceKind::Revised),
        other => Err(unknown("kind of reference", other)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{refusal, whole};

    const INT16: &[u8] = &[0x10, 0x09, 0, 0, 2, 0, 0, 0, 0, 0, 16, 0];

    fn parse(input: &mut Input<'_>) -> Result<Datatype> {
        Datatype::parse(input, &Limits::default())
    }

    #[test]
    fn numbers_state_their_bits() {
        let bits = Bits { endian: Endian::Big, offset: 0, precision: 16 };
        assert_eq!(whole(INT16, parse).class, Class::Integer { bits, signed: true });
        let single = [0x11, 0x20, 31, 0, 4, 0, 0, 0, 0, 0, 32, 0, 23, 8, 0, 23, 127, 0, 0, 0];
        let Class::Float(float) = whole(&single, parse).class else { panic!("not a float") };
        assert_eq!(
            (float.sign, float.exponent, float.mantissa, float.bias),
            (31, (23, 8), (0, 23), 127)
        );
        assert!(refusal(&[0x10, 0, 0, 0, 2, 0, 0, 0, 1, 0, 16, 0], parse).contains("outside"));
    }

    #[test]
    fn members_may_not_overlap() {
        let record = |at| {
            [&[0x36, 2, 0, 0, 4, 0, 0, 0], &b"a\0\0"[..], INT16, &[b'b', 0, at], INT16].concat()
        };
        assert!(matches!(whole(&record(2), parse).class, Class::Compound(it) if it[1].offset == 2));
        assert!(refusal(&record(1), parse).contains("overlap"));
    }

    #[test]
    fn nesting_is_bounded() {
        let sequences = [0x19, 0, 0, 0, 16, 0, 0, 0].repeat(129);
        assert!(refusal(&sequences, parse).contains("max_depth"));
    }
}
