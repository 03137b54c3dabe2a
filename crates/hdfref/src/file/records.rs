//! One element as a source for serde.

use hdfref_model::{DataType, Element, Scalar};
use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, Error as _, IntoDeserializer, Visitor};

pub(super) struct Record<'v>(pub(super) Element<'v>);

impl<'v> Record<'v> {
    /// The name of its value, if it is of an enum that has one for it.
    fn name(&self) -> Option<&'v str> {
        let DataType::Enum { members, .. } = self.0.dtype else { return None };
        let value = self.0.scalar()?.as_integer()?;
        members.iter().find(|member| member.1 == value).map(|member| member.0.as_str())
    }
}

impl<'de> Deserializer<'de> for Record<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let element = self.0;
        match (element.scalar(), element.complex(), element.text()) {
            (Some(Scalar::Float(float)), ..) => return visitor.visit_f64(float),
            (Some(Scalar::Int(whole)), ..) => {
                return match i64::try_from(whole) {
                    Ok(signed) => visitor.visit_i64(signed),
                    Err(_) => visitor.visit_u64(whole.try_into().map_err(Error::custom)?),
                };
            }
            (_, Some(parts), _) => {
                let parts = parts.into_iter().map(Scalar::as_f64);
                return SeqDeserializer::new(parts).deserialize_any(visitor);
            }
            (.., Some(text)) => {
                return match str::from_utf8(text) {
                    Ok(text) => visitor.visit_str(text),
                    Err(_) => visitor.visit_bytes(text),
                };
            }
            _ => {}
        }
        match (element.dtype, element.items()) {
            (_, Some(items)) => SeqDeserializer::new(items.map(Record)).deserialize_any(visitor),
            (DataType::Compound { fields, .. }, _) => {
                let members =
                    fields.iter().map(|it| (it.name.as_str(), Record(element.member(it))));
                MapDeserializer::new(members).deserialize_any(visitor)
            }
            _ => SeqDeserializer::new(element.bytes.iter().copied()).deserialize_any(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.scalar() {
            Some(Scalar::Int(truth @ (0 | 1))) => visitor.visit_bool(truth == 1),
            _ => self.deserialize_any(visitor),
        }
    }

    /// serde would round a wider float in silence.
    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.scalar().filter(|value| !hdfref_model::Number::F32.holds(*value)) {
            Some(value) => Err(Error::custom(format!("float32 cannot hold {value}"))),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.0.scalar().filter(|value| !hdfref_model::Number::F64.holds(*value)) {
            Some(value) => Err(Error::custom(format!("float64 cannot hold {value}"))),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self.name() {
            Some(name) => visitor.visit_str(name),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self.name().or_else(|| str::from_utf8(self.0.text()?).ok()) {
            Some(name) => visitor.visit_enum(name.into_deserializer()),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Error> {
        let DataType::Compound { fields, .. } = self.0.dtype else {
            return self.deserialize_any(visitor);
        };
        let members = fields.iter().map(|field| Record(self.0.member(field)));
        SeqDeserializer::new(members).deserialize_any(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        visitor.visit_newtype_struct(self)
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 char str bytes byte_buf unit unit_struct seq
        tuple_struct map struct identifier ignored_any
    }
}

impl IntoDeserializer<'_, Error> for Record<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}
