//! What the block says of one group or array.

use std::collections::BTreeMap;

use hdfref_lower::Chunking;
use hdfref_model::json::NonFinite;
use hdfref_model::{Array, Attribute, Attributes, DataType, Field, Group, Values, numpy};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::file::Hex;
use crate::zarr::{FILL_VALUE, Version, attributes, dtype, fill};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Node {
    /// Its path, before any name was escaped.
    pub(crate) path: String,
    /// A group's dimensions: name, length, and whether it is unlimited.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) dimensions: Vec<(String, u64, bool)>,
    /// An array's dimensions, where a name was escaped.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) axes: Option<Vec<String>>,
    /// An array's type, where Zarr's says less.
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    dtype: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) type_name: Option<String>,
    /// The types of attributes, where JSON says less: `[type]` for a list of one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    attributes: BTreeMap<String, Value>,
    /// `[type, value]` of a `_FillValue` that is not one element of the array, or `[]` for none.
    #[serde(skip_serializing_if = "Option::is_none")]
    mask: Option<Vec<Value>>,
    /// What the sources hold where nothing is written, unless `fill_value` or the mask says so.
    #[serde(skip_serializing_if = "Option::is_none")]
    unwritten: Option<Value>,
    /// The outline of each of an array's Parquet tables.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) tables: Option<Vec<TableRecord>>,
}

/// A table's chunks, the sum of their lengths, a digest of its bytes, the numbers of its files among
/// the block's inputs and others, and whether any chunk is inline.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TableRecord(
    pub(crate) u64,
    pub(crate) u64,
    pub(crate) Hex,
    pub(crate) Vec<usize>,
    pub(crate) bool,
);

impl Node {
    pub(crate) fn group(group: &Group) -> Self {
        let dimensions =
            group.dimensions.iter().map(|it| (it.name.clone(), it.length, it.unlimited)).collect();
        Self {
            path: group.path.clone(),
            dimensions,
            attributes: attribute_types(&group.attributes),
            ..Self::default()
        }
    }

    pub(crate) fn array(path: String, array: &Array, chunking: &Chunking) -> Self {
        let says_less = matches!(chunking.dtype, DataType::Enum { .. } | DataType::Compound { .. });
        let is_escaped = |name: &String| crate::zarr::names::escape(name) != *name;
        let mut attributes = attribute_types(&array.attributes);
        attributes.remove(FILL_VALUE);
        let mask = match array.attributes.get(FILL_VALUE) {
            None => fill::is_nan(&chunking.fill).then(Vec::new),
            Some(mask)
                if mask.dtype.number().is_some()
                    && mask.dtype == array.dtype
                    && mask.len() == 1 =>
            {
                None
            }
            Some(mask) => {
                let mut text = Vec::new();
                let written = attributes::write(&mut text, mask, NonFinite::Quoted).ok();
                Some(vec![
                    describe(&mask.dtype),
                    written.and_then(|()| serde_json::from_slice(&text).ok()).unwrap_or_default(),
                ])
            }
        };
        Self {
            path,
            dimensions: Vec::new(),
            axes: array.dimensions.iter().any(is_escaped).then(|| array.dimensions.to_vec()),
            dtype: says_less.then(|| describe(&chunking.dtype)),
            type_name: array.type_name.clone(),
            attributes,
            mask,
            tables: None,
            unwritten: (chunking.unwritten.as_ref().and_then(|it| it.elements().next()))
                .map(|element| fill::describe(element, Version::V2)),
        }
    }

    /// What is still true of it once another writer has changed its metadata.
    #[cfg(feature = "icechunk")]
    pub(crate) fn bare(self) -> Self {
        Self { path: self.path, dimensions: self.dimensions, ..Self::default() }
    }

    /// What an array of `dtype` held where nothing was written, if that is recorded.
    pub(crate) fn unwritten(&self, dtype: &DataType) -> Option<Values> {
        fill::parse(self.unwritten.as_ref()?, dtype)
    }

    /// The array's own type, if it lies in memory as `stored` does.
    pub(crate) fn dtype(&self, stored: &DataType) -> Option<DataType> {
        let same_layout = |own: &DataType| {
            numpy::describe(&dtype::padded(own))
                .is_some_and(|own| Some(own) == numpy::describe(stored))
        };
        parse(self.dtype.as_ref()?).filter(|own| own.size() == stored.size() && same_layout(own))
    }

    /// The attribute `name` in its own type, if that is recorded and `value` still fits it.
    pub(crate) fn attribute(&self, name: &str, value: &Value) -> Option<Values> {
        let description = self.attributes.get(name)?;
        let dtype = parse(description.get(0).unwrap_or(description))?;
        if !attributes::is_modest(value, &dtype) {
            return None;
        }
        let values = attributes::parse_as(value, &dtype)?;
        Some(if description.is_array() && values.len() == 1 {
            values.reshaped(vec![1])
        } else {
            values
        })
    }

    /// The array's `_FillValue`, given what Zarr's metadata says of it.
    pub(crate) fn mask(&self, from_zarr: Option<Values>) -> Option<Values> {
        match self.mask.as_deref() {
            Some([]) => from_zarr.filter(|mask| !fill::is_nan(mask)),
            Some([dtype, value]) => {
                parse(dtype).and_then(|dtype| attributes::parse_as(value, &dtype)).or(from_zarr)
            }
            _ => from_zarr,
        }
    }
}

fn attribute_types(attributes: &Attributes) -> BTreeMap<String, Value> {
    let entry = |Attribute { name, values }: &Attribute| {
        let is_list_of_one = values.shape == [1];
        let dtype = (is_list_of_one || !attributes::has_inferred_type(values))
            .then(|| describe(&values.dtype))?;
        Some((name.clone(), if is_list_of_one { json!([dtype]) } else { dtype }))
    };
    attributes.iter().filter_map(entry).collect()
}

/// NumPy's type string where there is one, else an object that names the kind.
fn describe(dtype: &DataType) -> Value {
    match dtype {
        DataType::Enum { base, members } => {
            json!({"enum": describe(&(*base).into()), "members": members})
        }
        DataType::Compound { size, fields } => {
            let fields: Vec<Value> = fields
                .iter()
                .map(|field| json!([field.name, field.offset, describe(&field.dtype)]))
                .collect();
            json!({"record": fields, "size": size})
        }
        DataType::Array { shape, item } => json!({"array": describe(item), "shape": shape}),
        DataType::Sequence(item) => json!({"sequence": describe(item)}),
        _ => numpy::type_string(&numpy::nearest(dtype)).unwrap_or_else(|| "string".into()).into(),
    }
}

fn parse(description: &Value) -> Option<DataType> {
    fn field<T: serde::de::DeserializeOwned>(description: &Value, name: &str) -> Option<T> {
        T::deserialize(description.get(name)?).ok()
    }
    if let Value::String(text) = description {
        return if text == "string" {
            Some(DataType::String)
        } else {
            numpy::parse_type_string(text)
        };
    }
    let inner = |kind: &str| description.get(kind).and_then(parse);
    let dtype = if let Some(base) = inner("enum") {
        DataType::Enum { base: base.number()?, members: field(description, "members")? }
    } else if let Some(item) = inner("array") {
        DataType::Array { shape: field(description, "shape")?, item: Box::new(item) }
    } else if let Some(item) = inner("sequence") {
        DataType::Sequence(Box::new(item))
    } else {
        let size: usize = field(description, "size")?;
        let member = |(name, offset, dtype): (String, usize, Value)| {
            let dtype = parse(&dtype)
                .filter(|dtype| offset.checked_add(dtype.size()).is_some_and(|end| end <= size))?;
            Some(Field { name, offset, dtype })
        };
        let fields = field::<Vec<_>>(description, "record")?
            .into_iter()
            .map(member)
            .collect::<Option<_>>()?;
        DataType::Compound { size, fields }
    };
    (dtype.size() > 0).then_some(dtype)
}
