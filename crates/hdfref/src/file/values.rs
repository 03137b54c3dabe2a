//! Values of any type, and the types themselves.

use std::{fmt, io};

use hdfref_model::json::{self, NonFinite};
use hdfref_model::{self as model, ByteOrder, NumberKind};

use crate::{Error, ErrorKind, Result};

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
pub struct DataType(model::DataType);

impl DataType {
    pub(super) fn new(dtype: model::DataType) -> Self {
        Self(dtype)
    }

    /// Its kind.
    pub fn class(&self) -> Class {
        match &self.0 {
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
        (!self.0.uses_heap()).then(|| self.0.size())
    }

    /// Whether any number in it is stored with its most significant byte first.
    pub fn is_big_endian(&self) -> bool {
        self.0 != self.0.with_order(ByteOrder::Little)
    }

    /// The name and type of each member of a record.
    pub fn fields(&self) -> Vec<(&str, Self)> {
        let model::DataType::Compound { fields, .. } = &self.0 else { return Vec::new() };
        fields.iter().map(|field| (field.name.as_str(), Self(field.dtype.clone()))).collect()
    }

    /// The name and value of each member of an enum.
    pub fn members(&self) -> Vec<(&str, i128)> {
        let model::DataType::Enum { members, .. } = &self.0 else { return Vec::new() };
        members.iter().map(|(name, value)| (name.as_str(), *value)).collect()
    }

    /// The type of the items of an array or a sequence.
    pub fn item(&self) -> Option<Self> {
        match &self.0 {
            model::DataType::Array { item, .. } | model::DataType::Sequence(item) => {
                Some(Self((**item).clone()))
            }
            _ => None,
        }
    }
}

impl fmt::Display for DataType {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}

mod sealed {
    pub trait Sealed: bytemuck::Pod {
        const KIND: hdfref_model::NumberKind;
    }
}

/// The integers and floats that values can be read as.
///
/// Any numeric type converts, but only exactly: a value that would be rounded or cut is an error.
pub trait Number: sealed::Sealed {}

macro_rules! numbers {
    ($($kind:ident: $($type:ty),+;)+) => {$($(
        impl sealed::Sealed for $type {
            const KIND: NumberKind = NumberKind::$kind;
        }

        impl Number for $type {}
    )+)+};
}

numbers! {
    Signed: i8, i16, i32, i64;
    Unsigned: u8, u16, u32, u64;
    Float: f32, f64;
}

/// The model's type for `T`.
pub(super) fn type_of<T: Number>() -> Result<model::DataType> {
    let number = model::Number::new(T::KIND, size_of::<T>(), ByteOrder::NATIVE);
    number.map(Into::into).ok_or_else(|| Error::invalid("there is no such numeric type"))
}

/// `count` zeros, or an error if there is no memory for them.
pub(super) fn zeros<T: Number>(count: u64) -> Result<Vec<T>> {
    hdfref_io::zeros(count).ok_or_else(|| {
        Error::new(ErrorKind::Limit, format!("{count} values do not fit in memory"))
            .with_remedy("read a smaller slice")
    })
}

/// An array of elements of any type, in C order. It displays as JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Values(model::Values);

impl Values {
    pub(super) fn new(values: model::Values) -> Self {
        Self(values)
    }

    /// The model's values. For hdfref's own front ends.
    #[doc(hidden)]
    pub fn model(&self) -> &model::Values {
        &self.0
    }

    /// The length of each axis: none for a scalar.
    pub fn shape(&self) -> &[u64] {
        &self.0.shape
    }

    /// The type of the elements.
    pub fn datatype(&self) -> DataType {
        DataType(self.0.dtype.clone())
    }

    /// The elements' bytes in their type's own byte order, unless part of it varies in length.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        (!self.0.dtype.uses_heap()).then_some(&self.0.bytes)
    }

    /// Numbers or enums as `T`. A complex number gives two, and an array type all its items.
    pub fn to_vec<T: Number>(&self) -> Result<Vec<T>> {
        let mut flat = self.flattened();
        if let model::DataType::Complex(part) = flat.dtype {
            flat.dtype = part.into();
            flat.shape.push(2);
        }
        Ok(bytemuck::pod_collect_to_vec(&flat.cast(&type_of::<T>()?)?.bytes))
    }

    /// Strings or references as text. One that is not UTF-8 is an error.
    pub fn to_strings(&self) -> Result<Vec<String>> {
        let not_text =
            |_| Error::invalid("a string is not UTF-8").with_remedy("use `to_byte_strings`");
        self.to_byte_strings()?
            .into_iter()
            .map(|bytes| String::from_utf8(bytes).map_err(not_text))
            .collect()
    }

    /// Strings as they are stored, without their padding.
    pub fn to_byte_strings(&self) -> Result<Vec<Vec<u8>>> {
        let flat = self.flattened();
        let strings: Option<_> =
            flat.elements().map(|element| element.text().map(Vec::from)).collect();
        strings.ok_or_else(|| self.is_not("strings"))
    }

    /// The member `name` of each record.
    pub fn field(&self, name: &str) -> Result<Self> {
        let model::DataType::Compound { fields, .. } = &self.0.dtype else {
            return Err(self.is_not("records"));
        };
        let absent =
            || Error::new(ErrorKind::NotFound, format!("{} has no member {name}", self.0.dtype));
        let field = fields.iter().find(|field| field.name == name).ok_or_else(absent)?;
        Ok(Self(
            model::Values::collect(
                field.dtype.clone(),
                self.0.elements().map(|record| record.member(field)),
            )
            .reshaped(self.0.shape.clone()),
        ))
    }

    /// The items of each variable-length sequence.
    pub fn sequences(&self) -> Result<Vec<Self>> {
        let model::DataType::Sequence(item) = &self.0.dtype else {
            return Err(self.is_not("sequences"));
        };
        let items = self.0.elements().filter_map(model::Element::items);
        Ok(items.map(|items| Self(model::Values::collect((**item).clone(), items))).collect())
    }

    /// Writes nested lists. Records are objects, enums are integers, and NaN is `"NaN"`.
    pub fn write_json(&self, mut out: impl io::Write) -> io::Result<()> {
        json::write_values(&mut out, &self.0, NonFinite::Quoted)
    }

    fn flattened(&self) -> model::Values {
        let (item, inner) = self.0.dtype.innermost();
        model::Values {
            dtype: item.clone(),
            shape: [self.shape(), &inner].concat(),
            ..self.0.clone()
        }
    }

    fn is_not(&self, what: &str) -> Error {
        Error::invalid(format!("values of type {} are not {what}", self.0.dtype))
    }
}

impl fmt::Display for Values {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&json::to_text(&self.0))
    }
}
