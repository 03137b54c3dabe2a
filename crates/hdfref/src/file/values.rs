//! Values of any type.

use std::{fmt, io};

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_model::json::{self, NonFinite};
use hdfref_model::{self as model, Scalar, Span, grid};
use hdfref_read::Nuance;
use serde::de::DeserializeOwned;

use super::datatype::DataType;
use super::element::{Element, Number, is_not, parts_apart};
use super::records::Record;

/// An array of elements of any type, in C order. It displays as JSON.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Values {
    pub(crate) plain: model::Values,
    pub(super) nuance: Nuance,
}

/// One element of [`Values`], for programs that take whatever a file holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'v> {
    /// An integer or an enum of up to 32 bits.
    Integer(i64),
    /// One of 64 bits, with or without a sign.
    Long(i128),
    /// A float.
    Float(f64),
    /// The real and the imaginary part.
    Complex(f64, f64),
    /// A string without its padding, or a reference's path. It need not be UTF-8.
    Text(&'v [u8]),
    /// Uninterpreted bytes.
    Opaque(&'v [u8]),
    /// The name and the value of each member.
    Record(Vec<(&'v str, Value<'v>)>),
    /// The items of an array or a sequence.
    Items(Values),
}

impl Values {
    pub(crate) fn new(plain: model::Values) -> Self {
        Self { plain, nuance: Nuance::None }
    }

    /// The elements of `shape` that lie in `bytes`, in C order.
    ///
    /// # Errors
    /// If the type varies in length, or the bytes are too few or too many.
    pub fn from_bytes(dtype: DataType, shape: &[u64], bytes: Vec<u8>) -> Result<Self> {
        let needed = dtype.size().map(|size| grid::byte_count(shape, size)).transpose()?;
        if needed != Some(bytes.len() as u64) {
            let count = bytes.len();
            return Err(Error::invalid(format!("{count} bytes are no {shape:?} of {dtype}")));
        }
        Ok(Self::new(model::Values::new(dtype.plain, shape.into(), bytes)))
    }

    /// One text of fixed length, as NetCDF keeps those of attributes.
    pub fn from_text(text: &str) -> Self {
        Self::new(model::Values::text(text))
    }

    /// Strings of any length, in C order.
    ///
    /// # Errors
    /// If they are too few or too many for `shape`.
    pub fn from_strings(shape: &[u64], strings: &[impl AsRef<[u8]>]) -> Result<Self> {
        if grid::element_count(shape)? != strings.len() as u64 {
            return Err(Error::invalid(format!("{} strings do not fill {shape:?}", strings.len())));
        }
        Ok(Self::new(model::Values::strings(strings).reshaped(shape.into())))
    }

    /// The length of each axis: none for a scalar.
    pub fn shape(&self) -> &[u64] {
        &self.plain.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.plain.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.plain.is_empty()
    }

    /// The type of the elements.
    pub fn datatype(&self) -> DataType {
        DataType { plain: self.plain.dtype.clone(), nuance: self.nuance.clone() }
    }

    /// The elements' bytes in their type's own byte order, unless part of it varies in length.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        (!self.plain.dtype.uses_heap()).then_some(&self.plain.bytes)
    }

    /// The elements' bytes, and a heap, without a copy.
    ///
    /// Each string of variable length, reference or sequence is two little-endian `u64`s: the offset
    /// and the length of its bytes in the heap.
    pub fn into_raw(self) -> (Vec<u8>, Vec<u8>) {
        (self.plain.bytes, self.plain.heap)
    }

    /// Each element, whatever its type.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Value<'_>> {
        self.plain.elements().map(value_of)
    }

    /// The elements as `T`. An array type gives all its items, and a complex number two floats.
    ///
    /// # Errors
    /// If `T` cannot hold one exactly.
    pub fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        self.clone().into_vec()
    }

    pub(super) fn into_vec<T: Element>(self) -> Result<Vec<T>> {
        T::from_values(self.flattened())
    }

    /// The same with loss: a float is rounded to a narrower one and cut to an integer, what is out of
    /// an integer's range becomes its nearest bound, and NaN becomes 0 there.
    ///
    /// # Errors
    /// If they are not numbers.
    pub fn to_vec_lossy<T: Number>(&self) -> Result<Vec<T>> {
        let flat = parts_apart(self.clone().flattened());
        flat.dtype.number().ok_or_else(|| is_not(&flat.dtype, "numbers"))?;
        Ok(flat.scalars().map(T::nearest).collect())
    }

    /// The only element.
    ///
    /// # Errors
    /// If there are more or none, or `T` cannot hold it exactly.
    pub fn to_scalar<T: Element>(&self) -> Result<T> {
        let only = <[T; 1]>::try_from(self.to_vec::<T>()?);
        let not_one =
            |all: Vec<T>| Error::invalid(format!("there are {} values, not 1", all.len()));
        only.map(|[only]| only).map_err(not_one)
    }

    /// Each element as a type of your own. A record's members go to the fields of their names, an
    /// enum's to the variants of theirs, and the items of an array or a sequence to a flat array or `Vec`.
    ///
    /// # Errors
    /// If an element does not fit `T`.
    pub fn deserialize<T: DeserializeOwned>(&self) -> Result<Vec<T>> {
        let all = self.plain.elements().map(|element| T::deserialize(Record(element)));
        all.collect::<Result<_, _>>().map_err(|error| Error::invalid(error.to_string()))
    }

    /// Strings or references as text.
    ///
    /// # Errors
    /// If they are not strings, or one is not UTF-8.
    pub fn to_strings(&self) -> Result<Vec<String>> {
        self.to_vec()
    }

    /// Strings as they are stored, without their padding.
    ///
    /// # Errors
    /// If they are not strings.
    pub fn to_byte_strings(&self) -> Result<Vec<Vec<u8>>> {
        let flat = self.clone().flattened();
        let strings: Option<_> = flat.elements().map(|it| it.text().map(Vec::from)).collect();
        strings.ok_or_else(|| is_not(&flat.dtype, "strings"))
    }

    /// The member `name` of each record.
    ///
    /// # Errors
    /// If they are not records, or have no such member.
    pub fn field(&self, name: &str) -> Result<Self> {
        let dtype = &self.plain.dtype;
        let model::DataType::Compound { fields, .. } = dtype else {
            return Err(is_not(dtype, "records"));
        };
        let absent = || Error::new(ErrorKind::NotFound, format!("{dtype} has no member {name}"));
        let (at, field) =
            fields.iter().enumerate().find(|(_, field)| field.name == name).ok_or_else(absent)?;
        let members = self.plain.elements().map(|record| record.member(field));
        let plain = model::Values::collect(field.dtype.clone(), members);
        Ok(Self {
            plain: plain.reshaped(self.shape().into()),
            nuance: self.nuance.part(at).clone(),
        })
    }

    /// The items of each variable-length sequence.
    ///
    /// # Errors
    /// If they are not sequences.
    pub fn sequences(&self) -> Result<Vec<Self>> {
        let model::DataType::Sequence(item) = &self.plain.dtype else {
            return Err(is_not(&self.plain.dtype, "sequences"));
        };
        let collect = |items| Self {
            plain: model::Values::collect((**item).clone(), items),
            nuance: self.nuance.part(0).clone(),
        };
        Ok(self.plain.elements().filter_map(model::Element::items).map(collect).collect())
    }

    /// At most the first `most` elements, in one row unless that is all of them. One is a scalar.
    ///
    /// # Errors
    /// If there is no memory for them.
    pub fn head(&self, most: usize) -> Result<Self> {
        let plain = match self.len() {
            1 => self.plain.clone().reshaped(Vec::new()),
            all if all <= most => self.plain.clone(),
            all => {
                let row = self.plain.clone().reshaped(vec![all as u64]);
                row.select(&[Span::new(0, most as u64)])?
            }
        };
        Ok(Self { plain, nuance: self.nuance.clone() })
    }

    /// Writes nested lists. Records are objects, enums are integers, and NaN is `"NaN"`.
    ///
    /// # Errors
    /// Those of `out`.
    pub fn write_json(&self, mut out: impl io::Write) -> io::Result<()> {
        json::write_values(&mut out, &self.plain, NonFinite::Quoted)
    }

    fn flattened(self) -> model::Values {
        let (item, inner) = self.plain.dtype.innermost();
        let (dtype, shape) = (item.clone(), [self.shape(), &inner].concat());
        model::Values { dtype, shape, ..self.plain }
    }
}

fn value_of(element: model::Element<'_>) -> Value<'_> {
    use model::DataType::{Array, Compound, Sequence};
    match (element.scalar(), element.complex(), element.text()) {
        (Some(Scalar::Float(float)), ..) => return Value::Float(float),
        (Some(Scalar::Int(whole)), ..) => {
            let narrow = i64::try_from(whole).ok().filter(|_| element.bytes.len() < 8);
            return narrow.map_or(Value::Long(whole), Value::Integer);
        }
        (_, Some([re, im]), _) => return Value::Complex(re.as_f64(), im.as_f64()),
        (.., Some(text)) => return Value::Text(text),
        _ => {}
    }
    match (element.dtype, element.items()) {
        (Array { item, .. } | Sequence(item), Some(items)) => {
            let mut items = model::Values::collect((**item).clone(), items);
            if let Array { shape, .. } = element.dtype {
                items.shape.clone_from(shape);
            }
            Value::Items(Values::new(items))
        }
        (Compound { fields, .. }, _) => Value::Record(
            fields.iter().map(|it| (it.name.as_str(), value_of(element.member(it)))).collect(),
        ),
        _ => Value::Opaque(element.bytes),
    }
}

impl fmt::Display for Values {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&json::to_text(&self.plain))
    }
}
