//! Finds each input's label along a dimension.

use hdfref_core::{Locate, Result};
use hdfref_model::Values;

use crate::context::Context;
use crate::ids::{Id, InputId, VariableId};
use crate::labels::{RawLabel, Reading, attribute_in, search};
use crate::options::LabelSource;
use crate::pattern::Pattern;
use crate::table::{Part, Table};

/// The variable that the labels of `dimension` come from, if they come from one.
pub(super) fn variable(cx: &Context<'_>, table: &Table, dimension: &str) -> Option<VariableId> {
    match cx.label_source(dimension) {
        Some(LabelSource::Variable(path)) => table.search(path),
        Some(_) => None,
        None => table.search(dimension),
    }
}

/// A coordinate of `dimension` for each of `inputs` whose label is found.
pub(super) async fn coordinates(
    cx: &Context<'_>,
    table: &Table,
    dimension: &str,
    inputs: &[InputId],
) -> Result<Vec<Option<Part>>> {
    let mut own = cx.inputs.map(|_| None);
    if let Some(variable) = variable(cx, table, dimension).map(|id| &table.variables[id]) {
        for (part, values) in variable.parts.iter().zip(cx.read_parts(&variable.parts).await?) {
            own[part.input] = RawLabel::of_variable(&part.array, values, dimension);
        }
    }
    let source = cx.label_source(dimension);
    let pattern = match source {
        Some(LabelSource::Name(pattern)) => Some(Pattern::parse(pattern)?),
        _ => None,
    };
    let mut labels = Vec::with_capacity(inputs.len());
    for (index, &input) in inputs.iter().enumerate() {
        let origin = &cx.inputs[input];
        let attribute = |path: &str, name: &str| {
            attribute(table, input, path, name)
                .or_else(|| attribute_in(origin.outside.as_ref()?, path, name))
        };
        let by_name = || Pattern::integer_after(dimension, origin.file_name()).map(RawLabel::from);
        labels.push(match (own[input].take(), source, &origin.outside) {
            (Some(label), ..) => Some(label),
            (_, None, Some(outside)) if search(outside, dimension).is_some() => {
                RawLabel::of_variable_in(cx.job, outside, dimension).await.in_file(&origin.name)?
            }
            (_, None, _) => RawLabel::of_attributes(dimension, attribute).or_else(by_name),
            (_, Some(LabelSource::Attribute(paths)), _) => {
                RawLabel::of_attributes(paths, attribute)
            }
            (_, Some(LabelSource::Variable(path)), Some(outside)) => {
                RawLabel::of_variable_in(cx.job, outside, path).await.in_file(&origin.name)?
            }
            (_, Some(LabelSource::List(items)), _) => {
                let places = [(inputs.len(), index), (cx.inputs.len(), input.index())];
                Some(RawLabel::of_list(items, places)?)
            }
            _ => pattern
                .as_ref()
                .and_then(|it| it.find_in_file(origin.location()))
                .map(RawLabel::from),
        });
    }
    let is_earlier = |part: &&Part| {
        part.is_coordinate() && (part.is_marked() || cx.inputs[part.input].is_combined())
    };
    let earlier = table.parts_at_root(dimension).iter().find(is_earlier);
    let reading = Reading::of(&labels, earlier.map(|part| &part.array), source.is_some());
    let coordinate = |(label, input): (Option<RawLabel>, &InputId)| {
        let Some(label) = label else { return Ok(None) };
        let (values, attributes) = reading.values(label)?;
        let mut part = Part::computed(*input, dimension, dimension, values);
        part.array.attributes = attributes;
        Ok(Some(part))
    };
    labels.into_iter().zip(inputs).map(coordinate).collect()
}

/// The attribute `name` that `input` gives to the group or variable at `path`.
fn attribute<'a>(table: &'a Table, input: InputId, path: &str, name: &str) -> Option<&'a Values> {
    match table.scopes.iter().find(|scope| scope.path.trim_start_matches('/') == path) {
        Some(scope) => {
            let found = scope.attributes.binary_search_by_key(&input, |(input, _)| *input);
            scope.attributes.get(found.ok()?)?.1.get(name)
        }
        None => table.variables[table.search(path)?].part(input)?.array.attributes.get(name),
    }
}
