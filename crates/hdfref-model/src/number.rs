//! Plain integers and IEEE floats, and exact conversion between them.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};

use half::f16;

/// Which end of a number comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ByteOrder {
    /// Least significant byte first.
    Little,
    /// Most significant byte first.
    Big,
}

impl ByteOrder {
    /// This machine's order.
    pub const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };
}

/// What the bits of a [`Number`] stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum NumberKind {
    /// Two's complement, of 1, 2, 4 or 8 bytes.
    Signed,
    /// Of 1, 2, 4 or 8 bytes.
    Unsigned,
    /// IEEE 754, of 2, 4 or 8 bytes.
    Float,
}

/// A numeric type that uses all its bits in the usual way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Number {
    kind: NumberKind,
    size: u8,
    order: ByteOrder,
}

impl Number {
    /// A little-endian 32-bit integer.
    pub const I32: Self = Self::little(NumberKind::Signed, 4);
    /// A little-endian 64-bit integer.
    pub const I64: Self = Self::little(NumberKind::Signed, 8);
    /// A byte.
    pub const U8: Self = Self::little(NumberKind::Unsigned, 1);
    /// A little-endian unsigned 64-bit integer.
    pub const U64: Self = Self::little(NumberKind::Unsigned, 8);
    /// A little-endian 32-bit float.
    pub const F32: Self = Self::little(NumberKind::Float, 4);
    /// A little-endian 64-bit float.
    pub const F64: Self = Self::little(NumberKind::Float, 8);

    const fn little(kind: NumberKind, size: u8) -> Self {
        Self { kind, size, order: ByteOrder::Little }
    }

    /// The type of `size` bytes, if there is one. Single bytes count as little-endian.
    pub fn new(kind: NumberKind, size: usize, order: ByteOrder) -> Option<Self> {
        let exists = matches!(size, 2 | 4 | 8) || (size == 1 && kind != NumberKind::Float);
        let size = u8::try_from(size).ok().filter(|_| exists)?;
        Some(Self::little(kind, size).with_order(order))
    }

    /// Signed, unsigned or floating.
    pub fn kind(self) -> NumberKind {
        self.kind
    }

    /// Bytes in one value.
    pub fn size(self) -> usize {
        self.size.into()
    }

    /// The order of those bytes.
    pub fn order(self) -> ByteOrder {
        self.order
    }

    /// Whether it is a floating-point type.
    pub fn is_float(self) -> bool {
        self.kind == NumberKind::Float
    }

    /// The same numbers in another byte order.
    pub fn with_order(self, order: ByteOrder) -> Self {
        Self { order: if self.size == 1 { ByteOrder::Little } else { order }, ..self }
    }

    /// The same bytes read without a sign, as `_Unsigned` asks. Floats stay as they are.
    pub fn unsigned(self) -> Self {
        if self.is_float() { self } else { Self { kind: NumberKind::Unsigned, ..self } }
    }

    /// The value at the start of `bytes`.
    #[inline]
    #[expect(clippy::cast_possible_truncation, reason = "only `size` bytes of the word are set")]
    pub fn read(self, bytes: &[u8]) -> Scalar {
        let bytes = bytes.iter().take(self.size());
        let append = |word: u64, byte: &u8| word << 8 | u64::from(*byte);
        let word = match self.order {
            ByteOrder::Little => bytes.rev().fold(0, append),
            ByteOrder::Big => bytes.fold(0, append),
        };
        match (self.kind, self.size) {
            (NumberKind::Unsigned, _) => Scalar::Int(word.into()),
            (NumberKind::Signed, _) => {
                let unused = self.unused_bits();
                Scalar::Int(word.wrapping_shl(unused).cast_signed().wrapping_shr(unused).into())
            }
            (NumberKind::Float, 2) => Scalar::Float(f16::from_bits(word as u16).to_f64()),
            (NumberKind::Float, 4) => Scalar::Float(f32::from_bits(word as u32).into()),
            (NumberKind::Float, _) => Scalar::Float(f64::from_bits(word)),
        }
    }

    /// Stores `value` at the start of `out`, unless this type cannot hold it exactly.
    #[inline]
    pub fn write(self, value: Scalar, out: &mut [u8]) -> Option<()> {
        let word = self.word(value)?.to_le_bytes();
        let out = out.get_mut(..self.size())?;
        out.copy_from_slice(word.get(..self.size())?);
        if self.order == ByteOrder::Big {
            out.reverse();
        }
        Some(())
    }

    /// Whether `value` is exactly one of this type's.
    pub fn holds(self, value: Scalar) -> bool {
        self.word(value).is_some()
    }

    /// `value` rounded to this type's precision. Integer types leave it alone.
    #[expect(clippy::cast_possible_truncation, reason = "rounding is the point")]
    pub fn round(self, value: f64) -> f64 {
        match (self.kind, self.size) {
            (NumberKind::Float, 2) => f16::from_f64(value).to_f64(),
            (NumberKind::Float, 4) => f64::from(value as f32),
            _ => value,
        }
    }

    #[expect(clippy::cast_possible_truncation, reason = "the float is known to fit")]
    fn word(self, value: Scalar) -> Option<u64> {
        let unused = self.unused_bits();
        match self.kind {
            NumberKind::Unsigned => {
                u64::try_from(value.as_integer()?).ok().filter(|v| v.leading_zeros() >= unused)
            }
            NumberKind::Signed => {
                let value = i64::try_from(value.as_integer()?).ok()?;
                (value.wrapping_shl(unused).wrapping_shr(unused) == value)
                    .then_some(value.cast_unsigned())
            }
            NumberKind::Float => {
                let float = self.round(value.as_f64());
                Scalar::Float(float).same_as(value).then(|| match self.size {
                    2 => f16::from_f64(float).to_bits().into(),
                    4 => (float as f32).to_bits().into(),
                    _ => float.to_bits(),
                })
            }
        }
    }

    fn unused_bits(self) -> u32 {
        64u32.saturating_sub(u32::from(self.size).saturating_mul(8))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            NumberKind::Signed => "int",
            NumberKind::Unsigned => "uint",
            NumberKind::Float => "float",
        };
        let order = if self.order == ByteOrder::Big { " big-endian" } else { "" };
        write!(out, "{kind}{}{order}", self.size.saturating_mul(8))
    }
}

/// Any value of any [`Number`], exactly. `==` compares bits; [`Scalar::same_as`] compares values.
#[derive(Clone, Copy, Debug)]
pub enum Scalar {
    /// A whole number.
    Int(i128),
    /// A float, widened.
    Float(f64),
}

impl Scalar {
    /// The nearest float.
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// The value, if it is a whole number.
    #[expect(clippy::cast_possible_truncation, reason = "checked to be whole and in range")]
    pub fn as_integer(self) -> Option<i128> {
        match self {
            Self::Int(value) => Some(value),
            Self::Float(value) => {
                (value.fract() == 0.0 && value.abs() < 1e38).then_some(value as i128)
            }
        }
    }

    /// Whether it is NaN.
    pub fn is_nan(self) -> bool {
        matches!(self, Self::Float(value) if value.is_nan())
    }

    /// Whether both are the same number, or both NaN.
    pub fn same_as(self, other: Self) -> bool {
        match (self, other) {
            (Self::Float(a), Self::Float(b)) => a == b || (a.is_nan() && b.is_nan()),
            _ => self.as_integer() == other.as_integer(),
        }
    }

    /// Which is the greater, exactly. NaN counts as equal to everything.
    pub fn compare(self, other: Self) -> Ordering {
        match self.as_f64().partial_cmp(&other.as_f64()) {
            Some(Ordering::Equal) => self.as_integer().cmp(&other.as_integer()),
            roughly => roughly.unwrap_or(Ordering::Equal),
        }
    }

    fn bits(self) -> (bool, i128) {
        match self {
            Self::Int(value) => (false, value),
            Self::Float(value) => (true, value.to_bits().into()),
        }
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        self.bits() == other.bits()
    }
}

impl Eq for Scalar {}

impl Hash for Scalar {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bits().hash(state);
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(out, "{value}"),
            Self::Float(value) => write!(out, "{value:?}"),
        }
    }
}
