//! The Rust types that values can be read as.

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_model::{ByteOrder, DataType, NumberKind, Scalar, Values};

pub(super) mod sealed {
    use super::{DataType, Result, Scalar, Values};

    pub trait Element: Sized + Send {
        /// The model's type that lies in memory just as this one does, if there is one.
        fn plain_type() -> Option<DataType> {
            None
        }

        /// `count` zeros of a plain type.
        fn zeros(_count: u64) -> Option<Vec<Self>> {
            None
        }

        /// The memory of `items` of a plain type.
        fn bytes_of(_items: &mut [Self]) -> &mut [u8] {
            &mut []
        }

        /// `values`, which have no array type.
        fn from_values(values: Values) -> Result<Vec<Self>>;
    }

    pub trait Number: Copy {
        fn nearest(value: Scalar) -> Self;
    }
}

/// What values can be read as: a [`Number`], `bool`, `String`, or `num_complex::Complex` of a float.
///
/// A `bool` is read from 0 and 1, which includes h5py's booleans. A complex number is read from
/// HDF5's own, or from a record of two floats that are named as h5py or MATLAB name them.
pub trait Element: sealed::Element {}

/// The integers and floats that values can be read as.
///
/// Any numeric type converts, but only exactly: a value that would be rounded or cut is an error.
pub trait Number: Element + sealed::Number {}

macro_rules! numbers {
    ($($kind:ident: $($type:ty),+;)+) => {$($(
        impl sealed::Element for $type {
            fn plain_type() -> Option<DataType> {
                let number = hdfref_model::Number::new;
                number(NumberKind::$kind, size_of::<Self>(), ByteOrder::NATIVE).map(Into::into)
            }

            fn zeros(count: u64) -> Option<Vec<Self>> {
                hdfref_io::zeros(count)
            }

            fn bytes_of(items: &mut [Self]) -> &mut [u8] {
                bytemuck::cast_slice_mut(items)
            }

            fn from_values(values: Values) -> Result<Vec<Self>> {
                let cast = parts_apart(values).cast(&plain_type::<Self>()?)?;
                Ok(bytemuck::pod_collect_to_vec(&cast.bytes))
            }
        }

        impl sealed::Number for $type {
            #[allow(
                clippy::cast_possible_truncation,
                clippy::cast_sign_loss,
                reason = "the caller has asked for loss"
            )]
            fn nearest(value: Scalar) -> Self {
                match value {
                    Scalar::Int(whole) => whole.clamp(Self::MIN as i128, Self::MAX as i128) as Self,
                    Scalar::Float(float) => float as Self,
                }
            }
        }

        impl Element for $type {}
        impl Number for $type {}
    )+)+};
}

numbers! {
    Signed: i8, i16, i32, i64;
    Unsigned: u8, u16, u32, u64;
    Float: f32, f64;
}

impl Element for bool {}

impl sealed::Element for bool {
    fn from_values(values: Values) -> Result<Vec<Self>> {
        let truth = |number: i64| match number {
            0 | 1 => Ok(number == 1),
            other => Err(Error::invalid(format!("{other} is neither false nor true"))),
        };
        i64::from_values(values)?.into_iter().map(truth).collect()
    }
}

impl Element for String {}

impl sealed::Element for String {
    fn from_values(values: Values) -> Result<Vec<Self>> {
        let text = |element: hdfref_model::Element<'_>| {
            let bytes = element.text().ok_or_else(|| is_not(&values.dtype, "strings"))?;
            str::from_utf8(bytes).map(Into::into).map_err(|_| {
                Error::invalid("a string is not UTF-8").with_remedy("use `to_byte_strings`")
            })
        };
        values.elements().map(text).collect()
    }
}

#[cfg(feature = "num-complex-0_4")]
impl<T: Number> Element for num_complex::Complex<T> {}

#[cfg(feature = "num-complex-0_4")]
impl<T: Number> sealed::Element for num_complex::Complex<T> {
    fn from_values(values: Values) -> Result<Vec<Self>> {
        let DataType::Compound { fields, .. } = &values.dtype else {
            if !matches!(values.dtype, DataType::Complex(_)) {
                return Err(is_not(&values.dtype, "complex numbers"));
            }
            let parts = T::from_values(values)?;
            return Ok(parts.as_chunks().0.iter().map(|[re, im]| Self::new(*re, *im)).collect());
        };
        let part = |names: [&str; 3]| {
            let field = fields.iter().find(|field| names.contains(&field.name.as_str()));
            let field = field.filter(|it| fields.len() == 2 && it.dtype.number().is_some());
            let field = field.ok_or_else(|| is_not(&values.dtype, "complex numbers"))?;
            let members = values.elements().map(|record| record.member(field));
            T::from_values(Values::collect(field.dtype.clone(), members))
        };
        let (real, imaginary) = (part(["r", "re", "real"])?, part(["i", "im", "imag"])?);
        Ok(real.into_iter().zip(imaginary).map(|(re, im)| Self::new(re, im)).collect())
    }
}

/// `values`, with each complex number as two floats.
pub(super) fn parts_apart(mut values: Values) -> Values {
    if let DataType::Complex(part) = values.dtype {
        values.dtype = part.into();
        values.shape.push(2);
    }
    values
}

pub(super) fn plain_type<T: Element>() -> Result<DataType> {
    T::plain_type().ok_or_else(|| Error::invalid("there is no such numeric type"))
}

/// `count` zeros of a plain type, or an error if there is no memory for them.
pub(super) fn zeros<T: Element>(count: u64) -> Result<Vec<T>> {
    T::zeros(count).ok_or_else(|| {
        Error::new(ErrorKind::Limit, format!("{count} values do not fit in memory"))
            .with_remedy("read a smaller slice")
    })
}

pub(super) fn is_not(dtype: &DataType, what: &str) -> Error {
    Error::invalid(format!("values of type {dtype} are not {what}"))
}
