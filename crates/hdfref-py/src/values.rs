//! Types and values on their way to `hdfref._values`, which makes NumPy arrays of them.

use std::collections::HashMap;

use hdfref::{Attribute, Class, DataType, Values};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde_json::{Value, json};

/// Memory that NumPy takes over without a copy. Rust never looks at it again.
#[pyclass(frozen, module = "hdfref._native")]
pub(crate) struct Buffer {
    address: usize,
    length: usize,
    _owner: Box<dyn Send + Sync>,
}

impl<T: Copy + Into<u64> + Send + Sync + 'static> From<Vec<T>> for Buffer {
    fn from(mut items: Vec<T>) -> Self {
        let length = size_of_val(items.as_slice());
        Self { address: items.as_mut_ptr().expose_provenance(), length, _owner: Box::new(items) }
    }
}

#[pymethods]
impl Buffer {
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let interface = HashMap::from([("typestr", "|u1")]).into_pyobject(py)?;
        interface.set_item("version", 3)?;
        interface.set_item("shape", (self.length,))?;
        interface.set_item("data", (self.address, false))?;
        Ok(interface)
    }
}

/// The type as JSON, the shape, the elements and the heap of some [`Values`].
#[derive(IntoPyObject)]
pub(crate) struct Encoded(String, Vec<u64>, Buffer, Vec<u8>);

impl From<Values> for Encoded {
    fn from(values: Values) -> Self {
        let (dtype, shape) = (describe(&values.datatype()).to_string(), values.shape().into());
        let (bytes, heap) = values.into_raw();
        Self(dtype, shape, bytes.into(), heap)
    }
}

pub(crate) fn attributes(attributes: &[Attribute]) -> hdfref::Result<Vec<(String, Encoded)>> {
    attributes.iter().map(|it| Ok((it.name(), it.values()?.clone().into()))).collect()
}

/// `dtype` as a list: its kind, and then what that kind needs.
pub(crate) fn describe(dtype: &DataType) -> Value {
    let encoding = if dtype.is_ascii() { "ascii" } else { "utf-8" };
    match (dtype.class(), dtype.to_numpy(), dtype.item().as_ref().map(describe)) {
        _ if dtype.is_reference() => json!(["reference", dtype.is_region_reference()]),
        (Class::String, None, _) => json!(["string", encoding]),
        (Class::String, Some(name), _) => json!(["text", name, encoding]),
        (Class::Opaque, name, _) => {
            json!(["opaque", name, dtype.tag().map(String::from_utf8_lossy)])
        }
        (Class::Sequence, _, item) => json!(["sequence", item]),
        (Class::Array, _, item) => json!(["array", item, dtype.shape()]),
        (Class::Compound, ..) => {
            let fields = dtype.fields().into_iter().zip(dtype.offsets());
            let members =
                fields.map(|((name, dtype), offset)| json!([name, offset, describe(&dtype)]));
            json!(["record", dtype.raw_size(), Vec::from_iter(members)])
        }
        (Class::Enum, name, _) => {
            let members = dtype.members().into_iter().map(|it| json!([it.0, it.1.to_string()]));
            json!(["enum", name, Vec::from_iter(members)])
        }
        // NumPy has no complex numbers of half precision.
        (Class::Complex, None, part) => json!(["record", 4, [["r", 0, part], ["i", 2, part]]]),
        (_, name, _) if let Some(stored) = dtype.converted_from() => json!(["odd", name, stored]),
        (_, name, _) => json!(["plain", name]),
    }
}
