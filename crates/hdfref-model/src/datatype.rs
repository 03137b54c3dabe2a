//! The types of decoded elements.

use std::fmt;

use crate::{ByteOrder, Number};

/// How one decoded element lies in memory. Every element has a fixed size.
///
/// A [`String`](Self::String) or [`Sequence`](Self::Sequence) is a slot of two little-endian
/// `u64`s, an offset and a length in bytes, into the heap of its [`Values`](crate::Values).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DataType {
    /// An integer or a float.
    Number(Number),
    /// One byte, 0 or 1. HDF5 has no such type; reference sets do.
    Bool,
    /// Two floats: the real part, then the imaginary.
    Complex(Number),
    /// An integer whose values have names.
    Enum {
        /// The stored integer.
        base: Number,
        /// Each name and its value.
        members: Vec<(String, i128)>,
    },
    /// Text of this many bytes, padded with zeros.
    FixedString(usize),
    /// Text of any length.
    String,
    /// This many uninterpreted bytes.
    Opaque(usize),
    /// A record, perhaps with padding.
    Compound {
        /// Bytes in one record.
        size: usize,
        /// Its members, in declared order.
        fields: Vec<Field>,
    },
    /// An array of fixed shape, in C order.
    Array {
        /// Its lengths.
        shape: Vec<u64>,
        /// The type of its items.
        item: Box<DataType>,
    },
    /// A list of any length.
    Sequence(Box<DataType>),
}

/// One member of a record.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its first byte in the record.
    pub offset: usize,
    /// Its type.
    pub dtype: DataType,
}

impl DataType {
    /// Bytes in the slot of a string or sequence.
    pub const SLOT_SIZE: usize = 16;

    /// Bytes in one element.
    pub fn size(&self) -> usize {
        match self {
            Self::Number(number) | Self::Enum { base: number, .. } => number.size(),
            Self::Bool => 1,
            Self::Complex(part) => part.size().saturating_mul(2),
            Self::FixedString(size) | Self::Opaque(size) | Self::Compound { size, .. } => *size,
            Self::String | Self::Sequence(_) => Self::SLOT_SIZE,
            Self::Array { shape, item } => shape.iter().fold(item.size(), |size, length| {
                size.saturating_mul(usize::try_from(*length).unwrap_or(usize::MAX))
            }),
        }
    }

    /// The number behind an integer, float, enum or boolean.
    pub fn number(&self) -> Option<Number> {
        match self {
            Self::Number(number) | Self::Enum { base: number, .. } => Some(*number),
            Self::Bool => Some(Number::U8),
            _ => None,
        }
    }

    /// Whether it is a string of either kind.
    pub fn is_text(&self) -> bool {
        matches!(self, Self::FixedString(_) | Self::String)
    }

    /// Whether any part of an element lies in the heap.
    pub fn uses_heap(&self) -> bool {
        match self {
            Self::String | Self::Sequence(_) => true,
            Self::Compound { fields, .. } => fields.iter().any(|field| field.dtype.uses_heap()),
            Self::Array { item, .. } => item.uses_heap(),
            _ => false,
        }
    }

    /// The items within any array types, and the shape that those add.
    pub fn innermost(&self) -> (&Self, Vec<u64>) {
        let Self::Array { shape, item } = self else { return (self, Vec::new()) };
        let (item, inner) = item.innermost();
        (item, [shape.as_slice(), &inner].concat())
    }

    /// The same type with booleans where it has h5py's enumeration for them, if it has that.
    pub fn with_booleans(&self) -> Option<Self> {
        match self {
            Self::Enum { base, members } => {
                let has = |name, value| members.iter().any(|it| it.0 == name && it.1 == value);
                let is_boolean =
                    base.size() == 1 && members.len() == 2 && has("FALSE", 0) && has("TRUE", 1);
                is_boolean.then_some(Self::Bool)
            }
            Self::Compound { size, fields } => {
                let changed: Vec<_> = fields.iter().map(|it| it.dtype.with_booleans()).collect();
                changed.iter().flatten().next()?;
                let field = |(dtype, old): (Option<Self>, &Field)| Field {
                    name: old.name.clone(),
                    offset: old.offset,
                    dtype: dtype.unwrap_or_else(|| old.dtype.clone()),
                };
                Some(Self::Compound {
                    size: *size,
                    fields: changed.into_iter().zip(fields).map(field).collect(),
                })
            }
            Self::Array { shape, item } => {
                Some(Self::Array { shape: shape.clone(), item: item.with_booleans()?.into() })
            }
            Self::Sequence(item) => Some(Self::Sequence(item.with_booleans()?.into())),
            _ => None,
        }
    }

    /// The same type with every number in `order`.
    pub fn with_order(&self, order: ByteOrder) -> Self {
        let mut dtype = self.clone();
        dtype.set_order(order);
        dtype
    }

    fn set_order(&mut self, order: ByteOrder) {
        match self {
            Self::Number(number) | Self::Complex(number) | Self::Enum { base: number, .. } => {
                *number = number.with_order(order);
            }
            Self::Compound { fields, .. } => {
                fields.iter_mut().for_each(|field| field.dtype.set_order(order))
            }
            Self::Array { item, .. } | Self::Sequence(item) => item.set_order(order),
            Self::Bool | Self::FixedString(_) | Self::String | Self::Opaque(_) => {}
        }
    }
}

impl From<Number> for DataType {
    fn from(number: Number) -> Self {
        Self::Number(number)
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(out, "{number}"),
            Self::Bool => out.write_str("bool"),
            Self::Complex(part) => write!(out, "complex of {part}"),
            Self::Enum { base, .. } => write!(out, "enum of {base}"),
            Self::FixedString(size) => write!(out, "string[{size}]"),
            Self::String => out.write_str("string"),
            Self::Opaque(size) => write!(out, "opaque[{size}]"),
            Self::Compound { fields, .. } => {
                let fields: Vec<_> =
                    fields.iter().map(|f| format!("{}: {}", f.name, f.dtype)).collect();
                write!(out, "{{{}}}", fields.join(", "))
            }
            Self::Array { shape, item } => write!(out, "{item}{shape:?}"),
            Self::Sequence(item) => write!(out, "sequence of {item}"),
        }
    }
}
