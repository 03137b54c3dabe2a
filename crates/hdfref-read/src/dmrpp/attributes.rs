//! DAP4's types and attributes.

use hdfref_core::{Error, Result};
use hdfref_model::{
    Attribute, Attributes, ByteOrder, DataType, Number, NumberKind, Scalar, Values,
};

use super::xml::Node;

/// Containers that describe the DMR++ and not its granule.
const OWN: [&str; 2] = ["build_dmrpp_metadata", "DODS_EXTRA"];
/// What netCDF keeps to itself.
const HIDDEN: [&str; 7] = [
    "CLASS",
    "NAME",
    "DIMENSION_LIST",
    "REFERENCE_LIST",
    "_Netcdf4Dimid",
    "_Netcdf4Coordinates",
    "_NCProperties",
];

/// The number that a type's `name` stands for.
pub(super) fn number(name: &str, order: ByteOrder) -> Option<Number> {
    let (kind, bits) = match name {
        "Byte" => (NumberKind::Unsigned, "8"),
        _ => [
            ("Int", NumberKind::Signed),
            ("UInt", NumberKind::Unsigned),
            ("Float", NumberKind::Float),
        ]
        .into_iter()
        .find_map(|(start, kind)| Some((kind, name.strip_prefix(start)?)))?,
    };
    Number::new(kind, bits.parse::<usize>().ok().filter(|bits| bits % 8 == 0)? / 8, order)
}

/// The numbers that `texts` spell.
pub(super) fn numbers<'t>(number: Number, texts: impl Iterator<Item = &'t str>) -> Result<Values> {
    let parse = |text: &str| {
        let value = match number.is_float() {
            true => text
                .trim()
                .parse()
                .ok()
                .map(|value| Scalar::Float(as_meant(number.round(value), value))),
            false => text.trim().parse().ok().map(Scalar::Int),
        };
        value.ok_or_else(|| Error::corrupt(format!("\"{}\" is no {number}", text.escape_debug())))
    };
    Values::numbers(number, texts.map(parse).collect::<Result<Vec<_>>>()?)
}

/// netCDF's default fill value where it was `printed` to six digits, and otherwise the `rounded`.
fn as_meant(rounded: f64, printed: f64) -> f64 {
    if printed == 9.96921e36 { 9.969_209_968_386_869e36 } else { rounded }
}

/// The attributes of `owner`, and those that cannot be read. A container's are `CONTAINER.NAME`,
/// unless it holds the granule's global ones.
pub(super) fn read(owner: &Node<'_>) -> (Attributes, Vec<(String, Error)>) {
    let (mut found, mut unreadable) = (Vec::new(), Vec::new());
    let mut due = Vec::from_iter(owner.all("Attribute").map(|node| ("", node)));
    due.reverse();
    while let Some((container, node)) = due.pop() {
        let own = node.get("name").unwrap_or_default();
        let name = if container.is_empty() { own.into() } else { format!("{container}.{own}") };
        let texts = || node.all("Value").map(|it| it.get("value").unwrap_or(&it.text));
        let values = match node.get("type").unwrap_or_default() {
            _ if OWN.contains(&own) || HIDDEN.contains(&own) => continue,
            "Container" => {
                let prefix = if own.ends_with("_GLOBAL") {
                    ""
                } else {
                    own.get(..own.len().min(256)).unwrap_or_default()
                };
                due.extend(
                    Vec::from_iter(node.all("Attribute")).into_iter().rev().map(|it| (prefix, it)),
                );
                continue;
            }
            "String" | "URL" | "Url" | "Char" if texts().count() <= 1 => {
                Ok(Values::text(texts().next().unwrap_or_default()))
            }
            "String" | "URL" | "Url" | "Char" => Ok(Values::strings(texts())),
            kind => number(kind, ByteOrder::Little)
                .ok_or_else(|| no_such_type(kind))
                .and_then(|it| numbers(it, texts())),
        };
        match values {
            Ok(values) => found.push(Attribute { name, values }),
            Err(error) => unreadable.push((name, error)),
        }
    }
    let mut seen = std::collections::HashSet::new();
    (found.into_iter().filter(|it| seen.insert(it.name.clone())).collect(), unreadable)
}

pub(super) fn no_such_type(name: &str) -> Error {
    Error::unsupported(format!(
        "DMR++ does not say how its type, {}, is stored",
        name.escape_debug()
    ))
    .with_remedy("index the granule itself")
}

/// One element of `dtype` that `text` spells, or zeros.
pub(super) fn element(dtype: &DataType, text: Option<&str>) -> Result<Values> {
    let mut value = Values::zeroed(dtype.clone(), Vec::new())?;
    match (dtype.number(), text.filter(|it| !it.is_empty())) {
        (Some(number), Some(text)) => value.bytes = numbers(number, [text].into_iter())?.bytes,
        (None, Some(text)) if matches!(dtype, DataType::FixedString(_)) => {
            value.bytes.iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = byte);
        }
        _ => {}
    }
    Ok(value)
}
