//! Decoded elements as JavaScript values. `Value` in `js/src/types.ts` states the mapping.

use hdfref::internal::model::{ByteOrder, DataType, Element, Number, NumberKind, Scalar, Values};
use hdfref::{Error, Result};
use wasm_bindgen::prelude::*;

use crate::js::{List, list, object_of, pair};

#[wasm_bindgen(raw_module = "./arrays.js")]
extern "C" {
    #[wasm_bindgen(js_name = typedArray, catch)]
    fn typed_array(kind: char, size: usize, bytes: &[u8]) -> Result<JsValue, JsValue>;
}

type Elements<'i, 'v> = &'i mut dyn Iterator<Item = Element<'v>>;

/// All of `values` in one typed array or, unless they are numbers, one array.
pub(crate) fn flat(values: &Values) -> Result<JsValue> {
    let Some(stored) = values.dtype.number() else {
        return try_list(values.elements().map(element));
    };
    // Not every engine has an array of half floats, and single floats hold them all.
    let is_half = stored.is_float() && stored.size() == 2;
    let number = if is_half { Number::F32 } else { stored.with_order(ByteOrder::NATIVE) };
    if number == stored {
        return numbers(number, &values.bytes);
    }
    numbers(number, &values.clone().cast(&number.into())?.bytes)
}

/// A scalar as itself, and an array as arrays within arrays.
pub(crate) fn nested(values: &Values) -> Result<JsValue> {
    // A shape such as (2^40, 0) would otherwise be that many empty arrays.
    let shape = if values.is_empty() { &[0] } else { values.shape.as_slice() };
    nest(&values.dtype, shape, &mut values.elements())
}

fn nest(dtype: &DataType, shape: &[u64], elements: Elements<'_, '_>) -> Result<JsValue> {
    match shape {
        [] => elements.next().map_or(Ok(JsValue::NULL), element),
        [length] => row(dtype, &mut elements.take(usize::try_from(*length).unwrap_or(usize::MAX))),
        [length, inner @ ..] => try_list((0..*length).map(|_| nest(dtype, inner, elements))),
    }
}

fn row(dtype: &DataType, elements: Elements<'_, '_>) -> Result<JsValue> {
    match dtype.number() {
        Some(_) => flat(&Values::collect(dtype.clone(), elements)),
        None => try_list(elements.map(element)),
    }
}

fn element(value: Element<'_>) -> Result<JsValue> {
    if let Some((number, stored)) = value.scalar().zip(value.dtype.number()) {
        return Ok(scalar(number, stored));
    }
    if let Some(text) = value.text() {
        return str::from_utf8(text).map_or_else(|_| numbers(Number::U8, text), |it| Ok(it.into()));
    }
    match (value.dtype, value.items()) {
        (DataType::Array { shape, item }, Some(mut items)) => {
            nest(item, if items.len() == 0 { &[0] } else { shape }, &mut items)
        }
        (DataType::Sequence(item), Some(mut items)) => row(item, &mut items),
        (DataType::Complex(part), _) => {
            Ok(list(value.complex().into_iter().flatten().map(|it| scalar(it, *part))))
        }
        (DataType::Compound { fields, .. }, _) => {
            let members = fields.iter().map(|it| Ok(pair(&it.name, element(value.member(it))?)));
            try_list(members).map(object_of)
        }
        _ => numbers(Number::U8, value.bytes),
    }
}

/// A `bigint` for a 64-bit integer type, and a `number` for any other.
pub(crate) fn scalar(value: Scalar, stored: Number) -> JsValue {
    match value {
        Scalar::Int(value) if stored.size() == 8 => value.into(),
        Scalar::Int(value) => (value as f64).into(),
        Scalar::Float(value) => value.into(),
    }
}

fn numbers(number: Number, bytes: &[u8]) -> Result<JsValue> {
    let kind = match number.kind() {
        NumberKind::Signed => 'i',
        NumberKind::Unsigned => 'u',
        NumberKind::Float => 'f',
    };
    typed_array(kind, number.size(), bytes).map_err(|_| {
        Error::new(hdfref::ErrorKind::Limit, format!("{} bytes do not fit in memory", bytes.len()))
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
