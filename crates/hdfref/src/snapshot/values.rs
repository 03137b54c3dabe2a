//! Types and values, as every version of snapshots stores them.

use hdfref_model as model;
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

pub(super) fn malformed(what: &str) -> Error {
    Error::corrupt(format!("the snapshot is malformed: {what}"))
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// Its kind, its size, and whether it is big-endian.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Number(Kind, u8, bool);

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) enum Scalar {
    Int(i128),
    Float(f64),
}

#[derive(Serialize, Deserialize)]
pub(super) enum DataType {
    Number(Number),
    Bool,
    Complex(Number),
    Enum(Number, Vec<(String, i128)>),
    FixedString(usize),
    String,
    Opaque(usize),
    /// Its size, and each member's name, offset and type.
    Compound(usize, Vec<(String, usize, DataType)>),
    Array(Vec<u64>, Box<DataType>),
    Sequence(Box<DataType>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Values {
    dtype: DataType,
    shape: Vec<u64>,
    bytes: Vec<u8>,
    heap: Vec<u8>,
}

impl From<model::Number> for Number {
    fn from(number: model::Number) -> Self {
        let kind = match number.kind() {
            model::NumberKind::Signed => Kind::Signed,
            model::NumberKind::Unsigned => Kind::Unsigned,
            model::NumberKind::Float => Kind::Float,
        };
        Self(
            kind,
            u8::try_from(number.size()).unwrap_or(0),
            number.order() == model::ByteOrder::Big,
        )
    }
}

impl Number {
    pub(super) fn restore(self) -> Result<model::Number> {
        let kind = match self.0 {
            Kind::Signed => model::NumberKind::Signed,
            Kind::Unsigned => model::NumberKind::Unsigned,
            Kind::Float => model::NumberKind::Float,
        };
        let order = if self.2 { model::ByteOrder::Big } else { model::ByteOrder::Little };
        model::Number::new(kind, self.1.into(), order)
            .ok_or_else(|| malformed("no number has that size"))
    }
}

impl From<model::Scalar> for Scalar {
    fn from(scalar: model::Scalar) -> Self {
        match scalar {
            model::Scalar::Int(value) => Self::Int(value),
            model::Scalar::Float(value) => Self::Float(value),
        }
    }
}

impl From<Scalar> for model::Scalar {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Int(value) => Self::Int(value),
            Scalar::Float(value) => Self::Float(value),
        }
    }
}

impl From<&model::DataType> for DataType {
    fn from(dtype: &model::DataType) -> Self {
        use model::DataType as Live;
        match dtype {
            Live::Number(number) => Self::Number((*number).into()),
            Live::Bool => Self::Bool,
            Live::Complex(part) => Self::Complex((*part).into()),
            Live::Enum { base, members } => Self::Enum((*base).into(), members.clone()),
            Live::FixedString(size) => Self::FixedString(*size),
            Live::String => Self::String,
            Live::Opaque(size) => Self::Opaque(*size),
            Live::Compound { size, fields } => {
                let member = |it: &model::Field| (it.name.clone(), it.offset, (&it.dtype).into());
                Self::Compound(*size, fields.iter().map(member).collect())
            }
            Live::Array { shape, item } => Self::Array(shape.clone(), Box::new((&**item).into())),
            Live::Sequence(item) => Self::Sequence(Box::new((&**item).into())),
        }
    }
}

impl DataType {
    pub(super) fn restore(self) -> Result<model::DataType> {
        use model::DataType as Live;
        Ok(match self {
            Self::Number(number) => Live::Number(number.restore()?),
            Self::Bool => Live::Bool,
            Self::Complex(part) => Live::Complex(part.restore()?),
            Self::Enum(base, members) => Live::Enum { base: base.restore()?, members },
            Self::FixedString(size) => Live::FixedString(size),
            Self::String => Live::String,
            Self::Opaque(size) => Live::Opaque(size),
            Self::Compound(size, members) => {
                let field = |(name, offset, dtype): (_, _, Self)| {
                    Ok(model::Field { name, offset, dtype: dtype.restore()? })
                };
                Live::Compound {
                    size,
                    fields: members.into_iter().map(field).collect::<Result<_>>()?,
                }
            }
            Self::Array(shape, item) => Live::Array { shape, item: Box::new(item.restore()?) },
            Self::Sequence(item) => Live::Sequence(Box::new(item.restore()?)),
        })
    }
}

impl From<&model::Values> for Values {
    fn from(values: &model::Values) -> Self {
        let model::Values { dtype, shape, bytes, heap } = values.clone();
        Self { dtype: (&dtype).into(), shape, bytes, heap }
    }
}

impl Values {
    pub(super) fn restore(self) -> Result<model::Values> {
        let Self { dtype, shape, bytes, heap } = self;
        Ok(model::Values { dtype: dtype.restore()?, shape, bytes, heap })
    }
}
