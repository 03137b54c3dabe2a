//! The n-bit filter: the significant bits of each number, packed without gaps.

use std::slice::Iter;

use crate::Filter;
use crate::bits::{Bits, store};
use crate::input::count;
use crate::output::{Fault, Output, Step};

/// Deeper than libhdf5's 4,096 parameters could describe in any real type.
const MAX_DEPTH: usize = 64;

pub(crate) fn decode(filter: &Filter, input: &[u8], output: &mut Output<'_>) -> Step {
    let [_, nothing_to_pack, elements, packing @ ..] = filter.params.as_slice() else {
        return Err(Fault::BAD_PARAMETERS);
    };
    if *nothing_to_pack != 0 {
        return output.copy(input);
    }
    let packing = Packing::parse(&mut packing.iter(), 0).ok_or(Fault::BAD_PARAMETERS)?;
    let out = output.first(count(*elements).saturating_mul(packing.size))?;
    out.fill(0);
    let mut bits = Bits::new(input);
    out.chunks_exact_mut(packing.size)
        .try_for_each(|element| packing.unpack(&mut bits, element))?;
    Ok(out.len())
}

/// A datatype, as the filter's parameters describe it. Each takes at least one bit.
struct Packing {
    size: usize,
    kind: Kind,
}

enum Kind {
    Number {
        big_endian: bool,
        precision: u32,
        offset: u32,
    },
    Array(Box<Packing>),
    /// Members and their offsets.
    Compound(Vec<(usize, Packing)>),
    /// Stored whole.
    Other,
}

impl Packing {
    fn parse(params: &mut Iter<'_, u32>, depth: usize) -> Option<Self> {
        let (class, size) = (*params.next()?, *params.next()?);
        let depth = depth.checked_add(1).filter(|depth| *depth <= MAX_DEPTH && size > 0)?;
        let kind = match class {
            1 => {
                let (order, precision, offset) =
                    (*params.next()?, *params.next()?, *params.next()?);
                let fits =
                    precision > 0 && precision.checked_add(offset)? <= size.checked_mul(8)?;
                fits.then_some(Kind::Number { big_endian: order == 1, precision, offset })?
            }
            2 => Kind::Array(
                Self::parse(params, depth).filter(|base| base.size <= count(size))?.into(),
            ),
            3 => {
                let members = 0..*params.next().filter(|members| **members > 0)?;
                let member = |_| Some((count(*params.next()?), Self::parse(params, depth)?));
                Kind::Compound(members.map(member).collect::<Option<_>>()?)
            }
            4 => Kind::Other,
            _ => return None,
        };
        Some(Self { size: count(size), kind })
    }

    /// Fills in `element`, which is zeroed.
    fn unpack(&self, bits: &mut Bits<'_>, element: &mut [u8]) -> Step<()> {
        match self.kind {
            Kind::Number { big_endian, precision, offset } if self.size <= 8 => {
                store(bits.read(precision)? << offset, big_endian, element);
                Ok(())
            }
            Kind::Number { big_endian, precision, offset } => {
                unpack_wide(bits, offset..offset.saturating_add(precision), big_endian, element)
            }
            Kind::Array(ref base) => {
                element.chunks_exact_mut(base.size).try_for_each(|item| base.unpack(bits, item))
            }
            Kind::Compound(ref members) => members.iter().try_for_each(|(offset, member)| {
                let place = element.get_mut(*offset..offset.saturating_add(member.size));
                member.unpack(bits, place.ok_or(Fault::BAD_PARAMETERS)?)
            }),
            Kind::Other => element.chunks_mut(1).try_for_each(|byte| {
                store(bits.read(8)?, false, byte);
                Ok(())
            }),
        }
    }
}

/// Unpacks the `significant` bits of a number too wide for a `u64`.
fn unpack_wide(
    bits: &mut Bits<'_>,
    significant: std::ops::Range<u32>,
    big_endian: bool,
    element: &mut [u8],
) -> Step<()> {
    for bit in significant.rev() {
        let from_low = count(bit / 8);
        let byte = if big_endian {
            element.iter_mut().nth_back(from_low)
        } else {
            element.get_mut(from_low)
        };
        *byte.ok_or(Fault::BAD_PARAMETERS)? |= u8::from(bits.read(1)? == 1) << (bit % 8);
    }
    Ok(())
}
