//! Types and values on their way to `hdfref._values`, which makes NumPy arrays of them.

use std::collections::HashMap;

use hdfref::internal::model::{Attributes, DataType, Field, Values, numpy};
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
    fn from(Values { dtype, shape, bytes, heap }: Values) -> Self {
        Self(describe(&dtype).to_string(), shape, bytes.into(), heap)
    }
}

pub(crate) fn attributes(attributes: &Attributes) -> Vec<(String, Encoded)> {
    attributes.iter().map(|it| (it.name.clone(), it.values.clone().into())).collect()
}

/// `dtype` as a list: its kind, and then what that kind needs.
pub(crate) fn describe(dtype: &DataType) -> Value {
    match dtype {
        DataType::String => json!(["string"]),
        DataType::Sequence(item) => json!(["sequence", describe(item)]),
        DataType::Array { shape, item } => json!(["array", describe(item), shape]),
        DataType::Compound { size, fields } => {
            let member = |it: &Field| json!([it.name, it.offset, describe(&it.dtype)]);
            json!(["record", size, Vec::from_iter(fields.iter().map(member))])
        }
        DataType::Enum { members, .. } => {
            let members = members.iter().map(|(name, value)| json!([name, value.to_string()]));
            json!(["enum", numpy::type_string(dtype), Vec::from_iter(members)])
        }
        // NumPy has no complex numbers of half precision.
        DataType::Complex(part) if part.size() == 2 => {
            describe(&numpy::record(["r", "i"].map(|name| (name.into(), (*part).into()))))
        }
        _ => json!(["plain", numpy::type_string(dtype)]),
    }
}
