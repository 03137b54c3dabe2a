//! An array's metadata, as any writer of either version leaves it.

use hdfref_core::{Error, Limits, Result};
use hdfref_model::{ByteOrder, DataType, Elements, Encoding, Number, Values, grid, numpy};
use serde_json::{Map, Value};

use super::{DIMENSIONS, FILL_VALUE, codecs, dtype, fill};
use hdfref_lower::{Axis, Grid};

/// A form of strings that the model lacks. Inline chunks of it are converted as they are loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OtherStrings {
    /// numcodecs' JSON codec, which kerchunk embeds strings with.
    Json,
    /// NumPy's fixed-width text: so many little-endian code points each.
    Utf32(usize),
}

/// What the documents of one array say.
#[derive(Debug)]
pub(crate) struct ArrayMetadata {
    pub(crate) shape: Vec<u64>,
    pub(crate) grid: Grid,
    /// Its chunk shape is that of the largest cell.
    pub(crate) encoding: Encoding,
    pub(crate) other_strings: Option<OtherStrings>,
    pub(crate) dimensions: Option<Vec<String>>,
    /// Without the dimensions, and without `_FillValue` if `mask` holds it.
    pub(crate) attributes: Map<String, Value>,
    pub(crate) mask: Option<Values>,
    /// What a chunk's key starts with, and what parts its numbers.
    pub(crate) key_prefix: &'static str,
    pub(crate) separator: char,
}

fn malformed(field: &str) -> Error {
    Error::corrupt(format!("the Zarr metadata has no valid {field}"))
        .with_remedy("write the references again")
}

fn lengths(value: Option<&Value>, field: &str) -> Result<Vec<u64>> {
    let lengths =
        value.and_then(Value::as_array).and_then(|items| items.iter().map(Value::as_u64).collect());
    lengths.ok_or_else(|| malformed(field))
}

fn texts(value: Option<&Value>) -> Option<Vec<String>> {
    value?.as_array()?.iter().map(|name| name.as_str().map(String::from)).collect()
}

fn separator(value: Option<&Value>, default: char) -> char {
    value.and_then(Value::as_str).and_then(|text| text.parse().ok()).unwrap_or(default)
}

fn regular_grid(shape: &[u64], chunks: Option<&Value>) -> Result<Grid> {
    let chunks = lengths(chunks, "chunk shape")?;
    let is_valid = chunks.len() == shape.len()
        && chunks.iter().zip(shape).all(|(chunk, length)| *chunk > 0 || *length == 0);
    if is_valid { Ok(Grid::regular(shape, &chunks)) } else { Err(malformed("chunk shape")) }
}

impl ArrayMetadata {
    /// From `.zarray` and `.zattrs`.
    pub(crate) fn v2(
        array: &Value,
        mut attributes: Map<String, Value>,
        limits: &Limits,
    ) -> Result<Self> {
        let shape = lengths(array.get("shape"), "shape")?;
        let grid = regular_grid(&shape, array.get("chunks"))?;
        let filters = array.get("filters").and_then(Value::as_array).into_iter().flatten();
        let mut codecs: Vec<&Value> =
            filters.chain(array.get("compressor").filter(|codec| !codec.is_null())).collect();
        let description = array.get("dtype").ok_or_else(|| malformed("dtype"))?;
        let text = description.as_str().unwrap_or_default();

        let mut other_strings =
            text.strip_prefix("<U").and_then(|width| width.parse().ok()).map(OtherStrings::Utf32);
        let first_codec = codecs.first().map(|codec| codecs::split(codec).0);
        let dtype = if matches!(first_codec, Some("vlen-utf8" | "json2")) {
            other_strings = (first_codec == Some("json2")).then_some(OtherStrings::Json);
            codecs.remove(0);
            DataType::String
        } else if other_strings.is_some() {
            DataType::String
        } else if let Some(units) = datetime_units(text) {
            attributes.insert("units".into(), units.into());
            attributes.insert("calendar".into(), "proleptic_gregorian".into());
            Number::I64.into()
        } else {
            numpy::parse(description).ok_or_else(|| {
                Error::unsupported(format!("the Zarr type {description} is not supported"))
            })?
        };

        let fill_value =
            array.get("fill_value").filter(|value| !value.is_null() && *value != "NaT");
        let mut encoding = encoding(dtype, &grid, &codecs, fill_value, limits)?;
        if array.get("order").is_some_and(|order| order == "F") && shape.len() > 1 {
            encoding.axis_order = Some((0..shape.len()).rev().collect());
        }
        let mask = match fill_value {
            Some(_) => Some(encoding.fill.clone()),
            None => {
                attributes.get(FILL_VALUE).and_then(|mask| fill::parse_mask(mask, &encoding.dtype))
            }
        };
        let dimensions = texts(attributes.shift_remove(DIMENSIONS).as_ref());
        let separator = separator(array.get("dimension_separator"), '.');
        Self {
            shape,
            grid,
            encoding,
            other_strings,
            dimensions,
            attributes,
            mask,
            key_prefix: "",
            separator,
        }
        .checked(limits)
    }

    /// From `zarr.json`.
    pub(crate) fn v3(array: &Value, limits: &Limits) -> Result<Self> {
        let shape = lengths(array.get("shape"), "shape")?;
        let grid = match array.pointer("/chunk_grid/configuration/chunk_shapes") {
            Some(axes) => rectilinear_grid(&shape, axes).ok_or_else(|| malformed("chunk grid"))?,
            None => regular_grid(&shape, array.pointer("/chunk_grid/configuration/chunk_shape"))?,
        };
        let description = array.get("data_type").ok_or_else(|| malformed("data_type"))?;
        let dtype = dtype::parse_v3(description).ok_or_else(|| {
            Error::unsupported(format!("the Zarr type {description} is not supported"))
        })?;
        let codecs: Vec<&Value> =
            array.get("codecs").and_then(Value::as_array).into_iter().flatten().collect();
        let (serializer, codecs) = codecs.split_first().ok_or_else(|| malformed("codecs"))?;
        let dtype = match codecs::split(serializer) {
            ("vlen-utf8", _) if dtype == DataType::String => dtype,
            ("bytes", settings) if !dtype.uses_heap() => {
                match settings.get("endian").and_then(Value::as_str) {
                    Some("big") => dtype.with_order(ByteOrder::Big),
                    _ => dtype,
                }
            }
            (name, _) => {
                return Err(Error::unsupported(format!("the Zarr codec {name} is not supported")));
            }
        };
        let encoding = encoding(
            dtype,
            &grid,
            codecs,
            array.get("fill_value").filter(|value| !value.is_null()),
            limits,
        )?;
        let attributes =
            array.get("attributes").and_then(Value::as_object).cloned().unwrap_or_default();
        let mask =
            attributes.get(FILL_VALUE).and_then(|mask| fill::parse_mask(mask, &encoding.dtype));
        let is_default =
            array.pointer("/chunk_key_encoding/name").is_none_or(|name| name == "default");
        let (key_prefix, usual) = if is_default { ("c", '/') } else { ("", '.') };
        let separator =
            separator(array.pointer("/chunk_key_encoding/configuration/separator"), usual);
        let dimensions = texts(array.get("dimension_names"));
        Self {
            shape,
            grid,
            encoding,
            other_strings: None,
            dimensions,
            attributes,
            mask,
            key_prefix,
            separator,
        }
        .checked(limits)
    }

    fn checked(mut self, limits: &Limits) -> Result<Self> {
        Limits::check("the rank", self.shape.len() as u64, limits.max_rank, "max_rank")?;
        grid::element_count(&self.shape)?;
        if self.dimensions.as_ref().is_some_and(|names| names.len() != self.shape.len()) {
            return Err(malformed("dimension names"));
        }
        if self.mask.is_some() {
            self.attributes.shift_remove(FILL_VALUE);
        }
        Ok(self)
    }

    /// About the bytes that its pieces will take. Each may hold a fill value of its own.
    pub(crate) fn weight(&self) -> u64 {
        let each = (self.encoding.dtype.size() as u64).saturating_add(64);
        let runs = self.grid.axes.iter().map(|axis| axis.runs().len().max(1) as u64);
        runs.fold(each, u64::saturating_mul)
    }

    /// The linear index of the chunk whose key, after the array's own, is `key`.
    pub(crate) fn chunk_index(&self, key: &str, counts: &[u64]) -> Option<u64> {
        let numbers = key.strip_prefix(self.key_prefix)?;
        if counts.is_empty() {
            return matches!(numbers, "" | "0").then_some(0);
        }
        let numbers = if self.key_prefix.is_empty() {
            numbers
        } else {
            numbers.strip_prefix(self.separator)?
        };
        let mut parts = numbers.split(self.separator);
        let position = counts
            .iter()
            .map(|_| parts.next().and_then(|part| part.parse().ok()).unwrap_or(u64::MAX));
        grid::linear_index(position, counts).filter(|_| parts.next().is_none())
    }
}

fn encoding(
    dtype: DataType,
    grid: &Grid,
    codecs: &[&Value],
    fill_value: Option<&Value>,
    limits: &Limits,
) -> Result<Encoding> {
    Limits::check(
        "the size of an element",
        dtype.size() as u64,
        limits.max_attribute_size,
        "max_attribute_size",
    )?;
    let fill = match fill_value {
        Some(value) => {
            fill::parse(value, &dtype).ok_or_else(|| malformed("fill_value"))?.reshaped(Vec::new())
        }
        None => Values::zeroed(dtype.clone(), Vec::new())?,
    };
    Ok(Encoding {
        elements: if dtype == DataType::String { Elements::VlenUtf8 } else { Elements::Plain },
        filters: codecs::parse(codecs, dtype.size())?,
        ..Encoding::plain(fill, &grid.cell_shape())
    })
}

fn rectilinear_grid(shape: &[u64], axes: &Value) -> Option<Grid> {
    let axis = |(edges, length): (&Value, &u64)| {
        let Value::Array(runs) = edges else {
            return Some(Axis::regular(*length, edges.as_u64()?));
        };
        let mut axis = Axis::default();
        for run in runs {
            let (size, count) = match run.as_u64() {
                Some(size) => (size, 1),
                None => (run.get(0)?.as_u64()?, run.get(1)?.as_u64()?),
            };
            // Cells wholly past the end hold nothing.
            axis.push(size, count.min(length.saturating_sub(axis.end()).div_ceil(size.max(1))));
        }
        (axis.end() >= *length).then_some(axis)
    };
    let axes = axes.as_array().filter(|axes| axes.len() == shape.len())?;
    axes.iter().zip(shape).map(axis).collect::<Option<_>>().map(|axes| Grid { axes })
}

/// The CF units of a NumPy datetime type, as kerchunk's combiner writes for decoded times.
fn datetime_units(dtype: &str) -> Option<String> {
    let unit = match dtype.strip_prefix("<M8[")?.strip_suffix(']')? {
        "D" => "days",
        "h" => "hours",
        "m" => "minutes",
        "s" => "seconds",
        "ms" => "milliseconds",
        "us" => "microseconds",
        "ns" => "nanoseconds",
        _ => return None,
    };
    Some(format!("{unit} since 1970-01-01"))
}
