//! Stage 10: fails with all the conflicts that were found, or else says what was done.
//!
//! Notes are held back until here, since they describe a result that a conflict would undo.

use std::collections::{HashMap, HashSet};
use std::fmt::Write;
use std::sync::Arc;

use hdfref_core::Result;
use hdfref_model::{DataTree, Skipped, Source};

use super::join::Joined;
use crate::axes::{Axes, Axis};
use crate::combined::{Combined, JoinedDimension};
use crate::context::Context;
use crate::ids::Id;
use crate::input::Origin;
use crate::options::Overlap;
use crate::words::{counted, list};

/// Inputs that the plan shows at each end of an axis.
const ENDS: usize = 4;

pub(super) fn run(cx: &Context<'_>, joined: Joined, skipped: Vec<Skipped>) -> Result<Combined> {
    cx.check()?;
    cx.send_notes();
    let Joined { groups, axes, is_used } = joined;
    let may_lose = !cx.options.prefer.is_empty() || cx.options.overlap != Overlap::Error;
    let used = axes.inputs_in_order().into_iter().filter(|input| is_used[*input] || !may_lose);
    let (sources, mut seen) = (used.flat_map(|input| &cx.inputs[input].sources), HashSet::new());
    // A file that is given beside a set that holds it is the version that lies there now.
    let is_given = |origin: &&Origin| origin.sources.iter().any(|it| it.location == origin.name);
    let given = cx.inputs.iter().filter(is_given).flat_map(|origin| &origin.sources);
    let given: HashMap<&str, _> = given.map(|source| (source.location.as_str(), source)).collect();
    let current =
        |source: &Arc<Source>| Arc::clone(given.get(source.location.as_str()).unwrap_or(&source));
    let inputs = sources.filter(|source| seen.insert(&source.location)).map(current).collect();
    let dataset = DataTree { groups, inputs, skipped };
    let describe = |axis: &Axis| JoinedDimension {
        group: dataset.groups.get(axis.scope.index()).map_or("/", |it| &it.path).into(),
        name: axis.name.clone(),
        is_sorted_by_labels: !axis.placement.labels.is_empty(),
        is_new: axis.is_new,
        runs: axis.placement.runs.iter().cloned().collect(),
    };
    let dimensions: Vec<_> = axes.all.iter().map(describe).collect();
    Ok(Combined { plan: plan(cx, &axes, &dimensions, &dataset), dimensions, dataset })
}

fn plan(
    cx: &Context<'_>,
    axes: &Axes,
    dimensions: &[JoinedDimension],
    dataset: &DataTree,
) -> String {
    let mut text = format!("{}\n", counted(cx.inputs.len(), "input"));
    for ((id, axis), JoinedDimension { group, name, .. }) in axes.all.entries().zip(dimensions) {
        let path = format!("{group}/{name}");
        let (steps, basis) = (counted(axis.placement.length(), "step"), &axis.placement.basis);
        let new = if axis.is_new { "new dimension" } else { "along" };
        let _ = writeln!(text, "{new} {}: {steps}, in order {basis}", path.trim_start_matches('/'));
        let inputs = axes.inputs_along(id);
        let hidden = ENDS..inputs.len().saturating_sub(ENDS);
        for (place, input) in inputs.into_iter().enumerate() {
            let runs = &axis.placement.runs[input];
            if place == hidden.start && !hidden.is_empty() {
                let _ = writeln!(text, "  and {}", counted(hidden.len(), "more input"));
            }
            if let Some((first, last)) = runs.first().zip(runs.last())
                && !hidden.contains(&place)
            {
                let steps = axis.describe(first.to..last.target().end);
                let _ = writeln!(text, "  {}: {steps}", cx.name(input));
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
