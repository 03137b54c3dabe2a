//! The types of elements.

use std::fmt;

use hdfref_core::{Error, Result};
use hdfref_model::{self as model, ByteOrder, NumberKind, numpy};
use hdfref_read::Nuance;

/// The kind of a [`DataType`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Class {
    /// A signed integer.
    Signed,
    /// An unsigned integer, or a bit field.
    Unsigned,
    /// A floating-point number.
    Float,
    /// A pair of floats.
    Complex,
    /// An integer whose values have names.
    Enum,
    /// Text of fixed or variable length. A reference reads as its target's path.
    String,
    /// Uninterpreted bytes.
    Opaque,
    /// A record.
    Compound,
    /// An array of fixed shape.
    Array,
    /// A list of any length.
    Sequence,
}

/// The type that reads give. Odd layouts, such as 12-bit integers, become the nearest usual one.
///
/// It displays as, for example, `int16 big-endian` or `{x: float32, name: string}`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct DataType {
    pub(crate) plain: model::DataType,
    pub(super) nuance: Nuance,
}

impl DataType {
    pub(crate) fn new(plain: model::DataType) -> Self {
        Self { plain, nuance: Nuance::None }
    }

    /// The type that a NumPy type string names, such as `<f4` or `|S8`.
    ///
    /// # Errors
    /// If HDF5 has no such type.
    pub fn from_numpy(text: &str) -> Result<Self> {
        let unknown = || Error::unsupported(format!("NetCDF has no type for {text}"));
        numpy::parse_type_string(text).map(Self::new).ok_or_else(unknown)
    }

    /// Its NumPy type string, unless it has parts or varies in length. An enum has its integer's.
    pub fn to_numpy(&self) -> Option<String> {
        numpy::type_string(&self.plain)
    }

    /// Its kind.
    pub fn class(&self) -> Class {
        match &self.plain {
            model::DataType::Number(number) => match number.kind() {
                NumberKind::Signed => Class::Signed,
                NumberKind::Unsigned => Class::Unsigned,
                NumberKind::Float => Class::Float,
            },
            model::DataType::Bool => Class::Unsigned,
            model::DataType::Complex(_) => Class::Complex,
            model::DataType::Enum { .. } => Class::Enum,
            model::DataType::FixedString(_) | model::DataType::String => Class::String,
            model::DataType::Opaque(_) => Class::Opaque,
            model::DataType::Compound { .. } => Class::Compound,
            model::DataType::Array { .. } => Class::Array,
            model::DataType::Sequence(_) => Class::Sequence,
        }
    }

    /// The bytes of one element, unless part of it varies in length.
    pub fn size(&self) -> Option<usize> {
        (!self.plain.uses_heap()).then(|| self.plain.size())
    }

    /// The bytes of one element in [`Values::into_raw`](crate::Values::into_raw).
    pub fn raw_size(&self) -> usize {
        self.plain.size()
    }

    /// Whether any number in it is stored with its most significant byte first.
    pub fn is_big_endian(&self) -> bool {
        self.plain != self.plain.with_order(ByteOrder::Little)
    }

    /// Whether it points at an object or a region. It reads as a path, which is empty for none.
    pub fn is_reference(&self) -> bool {
        matches!(self.nuance, Nuance::ObjectReference | Nuance::RegionReference)
    }

    /// Whether it points at a part of a dataset. It reads as the path of the whole.
    pub fn is_region_reference(&self) -> bool {
        self.nuance == Nuance::RegionReference
    }

    /// Whether it is text that its file declares to be ASCII, which writers do not always honour.
    pub fn is_ascii(&self) -> bool {
        self.nuance == Nuance::Ascii
    }

    /// Of a float that is converted as it is read, such as a long double: its bytes in the file, and
    /// whether the most significant of those comes first.
    pub fn converted_from(&self) -> Option<(u32, bool)> {
        let Nuance::OddFloat { size, is_big_endian } = self.nuance else { return None };
        Some((size, is_big_endian))
    }

    /// What the writer of an opaque type says that it is.
    pub fn tag(&self) -> Option<&[u8]> {
        if let Nuance::Tag(tag) = &self.nuance { Some(tag) } else { None }
    }

    /// The name and type of each member of a record.
    pub fn fields(&self) -> Vec<(&str, Self)> {
        let fields = self.plain_fields().iter().enumerate();
        fields.map(|(at, field)| (field.name.as_str(), self.part(at, &field.dtype))).collect()
    }

    /// The first byte of each of those members.
    pub fn offsets(&self) -> Vec<usize> {
        self.plain_fields().iter().map(|field| field.offset).collect()
    }

    /// The name and value of each member of an enum.
    pub fn members(&self) -> Vec<(&str, i128)> {
        let model::DataType::Enum { members, .. } = &self.plain else { return Vec::new() };
        members.iter().map(|(name, value)| (name.as_str(), *value)).collect()
    }

    /// The type of the items of an array or a sequence, or of the parts of a complex number.
    pub fn item(&self) -> Option<Self> {
        match &self.plain {
            model::DataType::Array { item, .. } | model::DataType::Sequence(item) => {
                Some(self.part(0, item))
            }
            model::DataType::Complex(part) => Some(Self::new((*part).into())),
            _ => None,
        }
    }

    /// The lengths of an array type.
    pub fn shape(&self) -> &[u64] {
        if let model::DataType::Array { shape, .. } = &self.plain { shape } else { &[] }
    }

    pub(super) fn plain_fields(&self) -> &[model::Field] {
        if let model::DataType::Compound { fields, .. } = &self.plain { fields } else { &[] }
    }

    fn part(&self, at: usize, plain: &model::DataType) -> Self {
        Self { plain: plain.clone(), nuance: self.nuance.part(at).clone() }
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.nuance, self.item(), self.class()) {
            (Nuance::ObjectReference, ..) => out.write_str("reference"),
            (Nuance::RegionReference, ..) => out.write_str("region reference"),
            (_, Some(item), Class::Array) => write!(out, "{item}{:?}", self.shape()),
            (_, Some(item), Class::Sequence) => write!(out, "sequence of {item}"),
            (.., Class::Compound) => {
                let fields = self.fields().into_iter().map(|(name, it)| format!("{name}: {it}"));
                write!(out, "{{{}}}", Vec::from_iter(fields).join(", "))
            }
            _ => self.plain.fmt(out),
        }
    }
}
