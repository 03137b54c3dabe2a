//! Decoded elements as JavaScript values. `Value` in `js/src/types.ts` states the mapping.

use hdfref::{Class, DataType, Error, ErrorKind, Result, Value, Values};
use wasm_bindgen::prelude::*;

use crate::js::{List, Record, list, object_of, pair};

#[wasm_bindgen(raw_module = "./arrays.js")]
extern "C" {
    #[wasm_bindgen(js_name = typedArray, catch)]
    fn typed_array(numpy_type: &str, bytes: &[u8]) -> Result<JsValue, JsValue>;
    fn nest(flat: JsValue, shape: JsValue) -> JsValue;
}

/// All of `values` in one typed array or, unless they are numbers, one array.
pub(crate) fn flat(values: &Values) -> Result<JsValue> {
    let dtype = values.datatype();
    let is_number =
        matches!(dtype.class(), Class::Signed | Class::Unsigned | Class::Float | Class::Enum);
    match dtype.to_numpy().zip(values.as_bytes()).filter(|_| is_number) {
        Some((numpy_type, bytes)) => numbers(&numpy_type, bytes),
        None => try_list(values.iter().map(element)),
    }
}

/// A scalar as itself, and an array as arrays within arrays.
pub(crate) fn nested(values: &Values) -> Result<JsValue> {
    match values.shape() {
        [] => values.iter().next().map_or(Ok(JsValue::NULL), element),
        // A shape such as (2^40, 0) would otherwise be that many empty arrays.
        _ if values.is_empty() => flat(values),
        shape => Ok(nest(flat(values)?, lengths(shape))),
    }
}

/// An `ElementType` of `js/src/types.ts`.
pub(crate) fn type_of(dtype: &DataType) -> JsValue {
    let record = Record::new();
    match (dtype.class(), dtype.item()) {
        (Class::Compound, _) => {
            record
                .set_fields(list(dtype.fields().iter().map(|(name, it)| pair(name, type_of(it)))));
        }
        (Class::Array | Class::Sequence, Some(item)) => record.set_item(type_of(&item)),
        _ => return dtype.to_string().into(),
    }
    record.into()
}

/// Lengths as an array of numbers.
pub(crate) fn lengths(shape: &[u64]) -> JsValue {
    list(shape.iter().map(|length| *length as f64))
}

fn element(value: Value<'_>) -> Result<JsValue> {
    match value {
        Value::Integer(whole) => Ok((whole as f64).into()),
        Value::Long(whole) => Ok(whole.into()),
        Value::Float(float) => Ok(float.into()),
        Value::Complex(real, imaginary) => Ok(list([real, imaginary])),
        Value::Text(text) => {
            str::from_utf8(text).map_or_else(|_| numbers("|u1", text), |it| Ok(it.into()))
        }
        Value::Opaque(bytes) => numbers("|u1", bytes),
        Value::Record(members) => {
            try_list(members.into_iter().map(|(name, it)| Ok(pair(name, element(it)?))))
                .map(object_of)
        }
        Value::Items(items) => nested(&items),
        _ => Err(Error::unsupported("JavaScript has no form for its type")),
    }
}

fn numbers(numpy_type: &str, bytes: &[u8]) -> Result<JsValue> {
    typed_array(numpy_type, bytes).map_err(|_| {
        Error::new(ErrorKind::Limit, format!("{} bytes do not fit in memory", bytes.len()))
            .with_remedy("read a smaller slice")
    })
}

/// An array of `items`, unless one of them is an error.
fn try_list(items: impl IntoIterator<Item = Result<JsValue>>) -> Result<JsValue> {
    let list = List::new();
    for item in items {
        list.push(item?);
    }
    Ok(list.into())
}
