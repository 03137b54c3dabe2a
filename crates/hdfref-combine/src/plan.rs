//! Says what was joined, and in what order.

use std::fmt::Write;

use hdfref_model::Dataset;

use crate::context::Context;
use crate::layout::Axes;
use crate::report::{counted, list};

/// Inputs shown at each end of an axis.
const ENDS: usize = 4;

pub(crate) fn describe(cx: &Context<'_>, axes: &Axes, dataset: &Dataset) -> String {
    let mut text = format!("{}\n", counted(cx.files.len(), "input"));
    for (index, axis) in axes.all.iter().enumerate() {
        let path = dataset.groups[axis.scopes[0]].path_of(&axis.name);
        let (steps, basis) = (counted(axis.layout.length(), "step"), &axis.layout.basis);
        let new = if axis.is_new { "new dimension" } else { "along" };
        let _ = writeln!(text, "{new} {}: {steps}, in order {basis}", path.trim_start_matches('/'));
        let inputs = axes.inputs_along(index);
        let hidden = ENDS..inputs.len().saturating_sub(ENDS);
        for (place, input) in inputs.into_iter().enumerate() {
            let runs = &axis.layout.runs[input];
            if !hidden.contains(&place) {
                let end = runs.last().map_or(0, |run| run.to + run.count);
                let _ = writeln!(text, "  {}: {}", cx.name(input), axis.describe(runs[0].to..end));
            } else if place == hidden.start {
                let _ = writeln!(text, "  and {}", counted(hidden.len(), "more input"));
            }
        }
    }
    let (mut joined, mut shared, mut recoded) = (Vec::new(), Vec::new(), Vec::new());
    for (group, array) in dataset.arrays() {
        let path = group.path_of(&array.name).trim_start_matches('/').to_owned();
        if array.pieces.iter().any(|piece| !piece.encoding.recodes.is_empty()) {
            recoded.push(path.clone());
        }
        let is_joined = axes.all.iter().any(|axis| array.dimensions.contains(&axis.name));
        if is_joined { &mut joined } else { &mut shared }.push(path);
    }
    for (title, paths) in [("joined", joined), ("not joined", shared), ("recoded", recoded)] {
        if !paths.is_empty() {
            let _ = writeln!(text, "{title}: {}", list(&paths));
        }
    }
    text
}
