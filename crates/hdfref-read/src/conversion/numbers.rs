//! Integers of any precision and offset, and floats of any layout.

use hdfref_core::{Error, Result};
use hdfref_model::{ByteOrder, Number, NumberKind, Scalar};
use hdfref_parse::internal::{Bits, Endian, Float};

/// The widest number that is converted.
const MOST_BYTES: usize = 16;

/// The byte order of a number whose bits fill its `size`.
fn full_width(bits: Bits, size: usize) -> Option<ByteOrder> {
    let full = bits.offset == 0 && Some(bits.precision.into()) == size.checked_mul(8);
    match bits.endian {
        Endian::Little if full => Some(ByteOrder::Little),
        Endian::Big if full => Some(ByteOrder::Big),
        _ => None,
    }
}

fn integer_kind(signed: bool) -> NumberKind {
    if signed { NumberKind::Signed } else { NumberKind::Unsigned }
}

pub(super) fn plain_integer(bits: Bits, signed: bool, size: usize) -> Option<Number> {
    Number::new(integer_kind(signed), size, full_width(bits, size)?)
}

pub(super) fn plain_float(float: &Float, size: usize) -> Option<Number> {
    let ieee = match size {
        2 => (15, (10, 5), (0, 10), 15),
        4 => (31, (23, 8), (0, 23), 127),
        _ => (63, (52, 11), (0, 52), 1023),
    };
    let usual =
        float.implied_one && (float.sign, float.exponent, float.mantissa, float.bias) == ieee;
    Number::new(NumberKind::Float, size, full_width(float.bits, size)?).filter(|_| usual)
}

/// Which pairs of bytes, and which byte of each pair, come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Order {
    Little,
    Big,
    Vax,
}

impl Order {
    fn new(endian: Endian, size: usize) -> Result<Self> {
        if size > MOST_BYTES {
            return Err(Error::unsupported(format!("numbers of {size} bytes are not supported")));
        }
        Ok(match endian {
            Endian::Little => Self::Little,
            Endian::Big => Self::Big,
            Endian::Vax => Self::Vax,
        })
    }

    fn word(self, bytes: &[u8]) -> u128 {
        let append = |word: u128, byte: &u8| word << 8 | u128::from(*byte);
        match self {
            Self::Little => bytes.iter().rev().fold(0, append),
            Self::Big => bytes.iter().fold(0, append),
            Self::Vax => bytes.chunks(2).flat_map(|pair| pair.iter().rev()).fold(0, append),
        }
    }
}

/// The `width` bits of `word` from bit `at`.
fn field(word: u128, at: u32, width: u32) -> u128 {
    word.unbounded_shr(at) & !u128::MAX.unbounded_shl(width)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct OddInteger {
    pub(super) order: Order,
    pub(super) offset: u32,
    pub(super) precision: u32,
    pub(super) signed: bool,
}

impl OddInteger {
    pub(super) fn plan(bits: Bits, signed: bool, size: usize) -> Result<(Self, Number)> {
        let (offset, precision) = (bits.offset.into(), bits.precision.into());
        let odd = Self { order: Order::new(bits.endian, size)?, offset, precision, signed };
        let number = Number::new(integer_kind(signed), size.next_power_of_two(), ByteOrder::Little);
        Ok((odd, number.unwrap_or(if signed { Number::I64 } else { Number::U64 })))
    }

    pub(super) fn read(self, bytes: &[u8]) -> Result<Scalar> {
        let value = field(self.order.word(bytes), self.offset, self.precision);
        let unused = u128::BITS.saturating_sub(self.precision);
        let value = match self.signed {
            true => Some(value.unbounded_shl(unused).cast_signed().unbounded_shr(unused)),
            false => i128::try_from(value).ok(),
        };
        value
            .map(Scalar::Int)
            .ok_or_else(|| Error::unsupported("an integer does not fit in 64 bits"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct OddFloat {
    pub(super) order: Order,
    pub(super) sign: u8,
    pub(super) exponent: (u8, u8),
    pub(super) mantissa: (u8, u8),
    pub(super) bias: u32,
    pub(super) implied_one: bool,
}

impl OddFloat {
    pub(super) fn plan(float: &Float, size: usize) -> Result<(Self, Number)> {
        let Float { bits, sign, exponent, mantissa, bias, implied_one } = *float;
        if exponent.1 > 32 {
            return Err(Error::unsupported("a float's exponent has over 32 bits"));
        }
        let odd = Self {
            order: Order::new(bits.endian, size)?,
            sign,
            exponent,
            mantissa,
            bias,
            implied_one,
        };
        Ok((odd, if size <= 4 && odd.fits(23, 127) { Number::F32 } else { Number::F64 }))
    }

    pub(super) fn rounds(self) -> bool {
        !self.fits(52, 1023)
    }

    /// Bits of the mantissa after the binary point.
    fn fraction_bits(self) -> u8 {
        self.mantissa.1.saturating_sub((!self.implied_one).into())
    }

    /// The stored exponent of the infinities and NaN.
    fn special_exponent(self) -> i64 {
        !i64::MAX.unbounded_shl(self.exponent.1.into()) & i64::MAX
    }

    /// Whether the IEEE type with these bits of fraction and this bias holds every value.
    fn fits(self, fraction_bits: u8, bias: i64) -> bool {
        let highest = self.special_exponent().saturating_sub(1).saturating_sub(self.bias.into());
        let finest = i64::from(self.bias).saturating_add(self.fraction_bits().into());
        self.fraction_bits() <= fraction_bits
            && highest <= bias
            && finest <= bias.saturating_add(fraction_bits.into())
    }

    /// The value as libhdf5 reads it, with infinities and subnormals in every layout.
    pub(super) fn read(self, bytes: &[u8]) -> f64 {
        let word = self.order.word(bytes);
        let part = |(at, width): (u8, u8)| field(word, at.into(), width.into());
        let exponent = i64::try_from(part(self.exponent)).unwrap_or_default();
        let (mut mantissa, point) = (part(self.mantissa), u32::from(self.fraction_bits()));
        let magnitude = if exponent == self.special_exponent() {
            if field(mantissa, 0, point) == 0 { f64::INFINITY } else { f64::NAN }
        } else {
            if self.implied_one && exponent > 0 {
                mantissa |= 1u128.unbounded_shl(point);
            }
            let power =
                exponent.max(1).saturating_sub(self.bias.into()).saturating_sub(point.into());
            scale(mantissa as f64, power)
        };
        if part((self.sign, 1)) == 0 { magnitude } else { -magnitude }
    }
}

/// `value` times two to the `power`, in two steps that each stay within the normal range.
fn scale(value: f64, power: i64) -> f64 {
    let two_to = |power: i64| f64::from_bits(power.saturating_add(1023).cast_unsigned() << 52);
    let power = power.clamp(-2000, 2000);
    value * two_to(power / 2) * two_to(power.saturating_sub(power / 2))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn ieee(endian: Endian, exponent: u8, mantissa: u8) -> OddFloat {
        let sign = exponent + mantissa;
        let bits = Bits { endian, offset: 0, precision: u16::from(sign) + 1 };
        let (bias, implied_one) = ((1 << (exponent - 1)) - 1, true);
        let float = Float {
            bits,
            sign,
            exponent: (mantissa, exponent),
            mantissa: (0, mantissa),
            bias,
            implied_one,
        };
        OddFloat::plan(&float, usize::from(sign + 1) / 8).unwrap().0
    }

    proptest! {
        #[test]
        fn ieee_layouts_read_as_the_hardware_does(bits: u64, short: u32) {
            let same = |a: f64, b: f64| a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan();
            for bits in [bits, bits >> 12, bits | 0x7ff << 52, bits << 52] {
                prop_assert!(same(ieee(Endian::Big, 11, 52).read(&bits.to_be_bytes()), f64::from_bits(bits)));
            }
            prop_assert!(same(ieee(Endian::Little, 8, 23).read(&short.to_le_bytes()), f32::from_bits(short).into()));
        }

        #[test]
        fn an_integer_ignores_its_padding(value in -2048..2048i32, padding: u32) {
            let word = padding & !(0xfff << 5) | (value.cast_unsigned() & 0xfff) << 5;
            let (odd, _) = OddInteger::plan(Bits { endian: Endian::Big, offset: 5, precision: 12 }, true, 4).unwrap();
            prop_assert_eq!(odd.read(&word.to_be_bytes()).unwrap().as_integer(), Some(value.into()));
        }
    }
}
