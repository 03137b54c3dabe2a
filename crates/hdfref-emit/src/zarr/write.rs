//! The metadata documents of groups and arrays.

use std::io::{self, Write};

use hdfref_model::json::{self, NonFinite};
use hdfref_model::{Array, Attributes, ByteOrder, DataType, Values, grid};
use serde_json::{Value, json};

use super::{DIMENSIONS, FILL_VALUE, Version, attributes, codecs, dtype, fill, names};
use hdfref_lower::Chunking;

/// A document's name within its node, and its JSON text.
pub(crate) type Document = (&'static str, Vec<u8>);

/// The documents of a group.
pub(crate) fn group(attributes: &Attributes, version: Version) -> io::Result<Vec<Document>> {
    let attributes = attribute_object(attributes, &[])?;
    Ok(match version {
        Version::V2 => vec![(".zgroup", br#"{"zarr_format":2}"#.into()), (".zattrs", attributes)],
        Version::V3 => vec![(
            "zarr.json",
            [br#"{"zarr_format":3,"node_type":"group","attributes":"#, attributes.as_slice(), b"}"]
                .concat(),
        )],
    })
}

/// The documents of an array.
pub(crate) fn array(
    array: &Array,
    chunking: &Chunking,
    version: Version,
) -> io::Result<Vec<Document>> {
    let dtype = dtype::spelled(&chunking.dtype);
    let fill = Values { dtype: dtype.clone(), ..chunking.fill.clone() };
    let fill_value =
        fill.elements().map(|fill| fill::describe(fill, version)).next().unwrap_or_default();
    let dimensions: Value = array.dimensions.iter().map(|name| names::escape(name)).collect();
    let chunk_bytes = grid::byte_count(&chunking.grid.cell_shape(), dtype.size()).unwrap_or(0);
    let mut codecs = codecs::describe(version, &chunking.filters, dtype.size(), chunk_bytes);
    let (shape, chunks) = (&array.shape, chunking.grid.cell_shape());
    let mut text = Vec::new();

    if version == Version::V2 {
        let masked = fill::mask_v2(array).is_some();
        let fill_value = if masked || fill::is_nan(&fill) { fill_value } else { Value::Null };
        if dtype == DataType::String {
            codecs.insert(0, json!({"id": "vlen-utf8"}));
        }
        let filters = if codecs.is_empty() { Value::Null } else { codecs.into() };
        let dtype = dtype::describe_v2(&dtype);
        write!(
            text,
            r#"{{"zarr_format":2,"shape":{shape:?},"chunks":{chunks:?},"dtype":{dtype},"#
        )?;
        write!(
            text,
            r#""fill_value":{fill_value},"order":"C","filters":{filters},"compressor":null}}"#
        )?;
        // xarray opens no array whose mask is an object. The block keeps it.
        let is_record = |mask: &Values| matches!(mask.dtype, DataType::Compound { .. });
        let is_hidden = masked || array.attributes.get(FILL_VALUE).is_some_and(is_record);
        let replaced = [(DIMENSIONS, Some(dimensions))]
            .into_iter()
            .chain(is_hidden.then_some((FILL_VALUE, None)));
        return Ok(vec![
            (".zarray", text),
            (".zattrs", attribute_object(&array.attributes, &Vec::from_iter(replaced))?),
        ]);
    }

    codecs.insert(0, serializer(&dtype));
    let (codecs, grid, dtype) =
        (Value::from(codecs), chunk_grid(chunking), dtype::describe_v3(&dtype));
    write!(
        text,
        r#"{{"zarr_format":3,"node_type":"array","shape":{shape:?},"data_type":{dtype},"chunk_grid":{grid},"#
    )?;
    write!(
        text,
        r#""chunk_key_encoding":{{"name":"default","configuration":{{"separator":"/"}}}},"#
    )?;
    write!(
        text,
        r#""fill_value":{fill_value},"codecs":{codecs},"dimension_names":{dimensions},"attributes":"#
    )?;
    text.extend(attribute_object(
        &array.attributes,
        &[(FILL_VALUE, fill::describe_mask_v3(array))],
    )?);
    text.push(b'}');
    Ok(vec![("zarr.json", text)])
}

fn serializer(dtype: &DataType) -> Value {
    let endian = if *dtype == dtype.with_order(ByteOrder::Little) { "little" } else { "big" };
    match dtype {
        DataType::String => json!({"name": "vlen-utf8", "configuration": {}}),
        _ => json!({"name": "bytes", "configuration": {"endian": endian}}),
    }
}

fn chunk_grid(chunking: &Chunking) -> Value {
    if chunking.grid.is_regular() {
        return json!({"name": "regular", "configuration": {"chunk_shape": chunking.grid.cell_shape()}});
    }
    // Icechunk needs a list on every axis.
    let run = |run: &hdfref_lower::Run| {
        if run.count == 1 { json!(run.size) } else { json!([run.size, run.count]) }
    };
    let axes: Vec<Value> =
        chunking.grid.axes.iter().map(|axis| axis.runs().iter().map(run).collect()).collect();
    json!({"name": "rectilinear", "configuration": {"kind": "inline", "chunk_shapes": axes}})
}

/// `attributes` as one object, where those named in `replaced` have its value, or are left out.
fn attribute_object(
    attributes: &Attributes,
    replaced: &[(&str, Option<Value>)],
) -> io::Result<Vec<u8>> {
    let mut text = vec![b'{'];
    let start_member = |text: &mut Vec<u8>, name: &str| {
        if text.len() > 1 {
            text.push(b',');
        }
        json::write_text(text, name).map(|()| text.push(b':'))
    };
    for attribute in attributes
        .iter()
        .filter(|attribute| replaced.iter().all(|(name, _)| *name != attribute.name))
    {
        start_member(&mut text, &attribute.name)?;
        attributes::write(&mut text, &attribute.values, NonFinite::Bare)?;
    }
    for (name, value) in replaced.iter().filter_map(|(name, value)| Some((name, value.as_ref()?))) {
        start_member(&mut text, name)?;
        serde_json::to_writer(&mut text, value)?;
    }
    text.push(b'}');
    Ok(text)
}
