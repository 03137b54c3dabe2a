//! A node's `zarr.json` as it is committed: strict JSON, with the attributes of other writers kept.

use std::collections::BTreeMap;

use hdfref_core::Result;
use serde_json::{Map, Value};

use super::format::NodeId;
use super::format::snapshot::Node;
use super::ledger::{NodeRecord, digest};
use crate::zarr::attributes::{non_finite, parse_python_json};

const ATTRIBUTES: &str = "attributes";

/// The attributes of `node` that are not among `ours`.
pub(super) fn foreign_attributes(node: &Node, ours: &[String]) -> Result<Map<String, Value>> {
    let mut document = parse_python_json(&node.document)?;
    let attributes = document.get_mut(ATTRIBUTES).and_then(Value::as_object_mut);
    let mut attributes = attributes.map(std::mem::take).unwrap_or_default();
    attributes.retain(|name, _| !ours.contains(name));
    Ok(attributes)
}

/// The document of the node `id`, made of the dataset's own `text` and of `foreign` attributes, and
/// its record. Of those that the dataset has `inherited`, it is `foreign` that has the last word.
pub(super) fn committed(
    id: NodeId,
    text: &[u8],
    inherited: &Map<String, Value>,
    foreign: Map<String, Value>,
) -> Result<(Vec<u8>, NodeRecord)> {
    let (mut exact, mut names) = (parse_python_json(text)?, Vec::new());
    if let Some(attributes) = exact.get_mut(ATTRIBUTES).and_then(Value::as_object_mut) {
        attributes
            .retain(|name, it| inherited.get(name) != Some(it) || foreign.get(name) == Some(it));
        let ours = attributes.iter().filter(|(name, value)| foreign.get(*name) != Some(*value));
        names.extend(ours.map(|(name, _)| name.clone()));
        for (name, value) in foreign {
            attributes.entry(name).or_insert(value);
        }
    }
    let mut strict = exact.clone();
    if let Some(attributes) = strict.get_mut(ATTRIBUTES).and_then(Value::as_object_mut) {
        // As text it would break decoding, and as a number it masks nothing.
        attributes
            .retain(|name, value| name != "missing_value" || non_finite(value) != Some("NaN"));
        attributes.values_mut().for_each(quote_non_finite);
    }
    let document = strict.to_string().into_bytes();
    let record = NodeRecord {
        id,
        digest: digest(&document),
        attributes: names,
        exact: (exact != strict).then_some(exact),
        split: Vec::new(),
        manifests: BTreeMap::new(),
    };
    Ok((document, record))
}

fn quote_non_finite(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(quote_non_finite),
        Value::Object(members) => members.values_mut().for_each(quote_non_finite),
        _ => {
            if let Some(word) = non_finite(value) {
                *value = word.into();
            }
        }
    }
}
