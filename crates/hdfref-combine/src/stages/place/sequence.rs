//! Places whole inputs end to end along an axis.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use hdfref_core::{Error, ErrorKind, Result};

use super::order::{self, Order};
use super::scene::Scene;
use crate::axes::{Axes, Axis, Cells, Placement};
use crate::ids::{AxisId, InputId};
use crate::options::{OrderBy, Overlap};
use crate::report::{Cause, keep_one_or_both};
use crate::run::Run;
use crate::values::keys::Key;

/// Inputs follow each other only within a series, and within a cell of the `lanes`.
pub(super) async fn place(
    scene: Scene<'_>,
    axes: &Axes,
    id: AxisId,
    lanes: Cells<'_>,
) -> Result<Placement> {
    let (Scene { cx, kinds, .. }, axis) = (scene, &axes.all[id]);
    let order = order::of(scene, axes, id).await?;
    let series: BTreeSet<_> = order.inputs.iter().map(|(_, input)| kinds.series[*input]).collect();
    if series.len() > 1 {
        cx.note(format!("{}: inputs that share no data variable are laid side by side", axis.name));
    }
    let mut runs = cx.inputs.map(|_| Vec::new());
    let mut ends = HashMap::new();
    for input in without_twins(scene, axis, lanes, &order) {
        let (series, count) = (kinds.series[input], axis.lengths[input].unwrap_or(0));
        let mut cells = Vec::new();
        lanes.visit(input, &mut |cell| cells.push((series, cell)));
        let to: u64 = cells.iter().filter_map(|cell| ends.get(cell)).copied().max().unwrap_or(0);
        let end = to.checked_add(count).ok_or_else(|| {
            Error::new(ErrorKind::Limit, format!("{} would have over 2^64 steps", axis.name))
        })?;
        ends.extend(cells.into_iter().map(|cell| (cell, end)));
        runs[input].push(Run { from: 0, to, count });
    }
    Ok(Placement::new(runs, order.basis))
}

/// The inputs of `order`, less the duplicates that the user lets be left out.
///
/// The same file again is a duplicate, and so is one that starts with the same value to sort by.
fn without_twins(scene: Scene<'_>, axis: &Axis, lanes: Cells<'_>, order: &Order) -> Vec<InputId> {
    let Scene { cx, kinds, .. } = scene;
    let (mut kept, mut seen) = (Vec::new(), BTreeMap::new());
    for (key, input) in order.inputs.iter().cloned() {
        let origin = &cx.inputs[input];
        let identity = if order.ties_are_duplicates {
            key
        } else {
            Key::Text(hdfref_io::location::real(origin.location()).into())
        };
        let at =
            *seen.entry((kinds.kind[input], lanes.starts(input), identity)).or_insert(kept.len());
        let Some(twin) = kept.get_mut(at).filter(|_| order.ties_are_duplicates || !axis.is_new)
        else {
            kept.push(input);
            continue;
        };
        let loser = match cx.options.overlap {
            _ if origin.beats(&cx.inputs[*twin]) => std::mem::replace(twin, input),
            _ if cx.inputs[*twin].beats(origin) => input,
            Overlap::Last => std::mem::replace(twin, input),
            Overlap::First => input,
            choice => {
                if choice == Overlap::Error {
                    report_twins(scene, axis, order, [*twin, input]);
                }
                kept.push(input);
                continue;
            }
        };
        cx.note(format!("{}: {} is left out as a duplicate", axis.name, cx.name(loser)));
    }
    kept
}

fn report_twins(Scene { cx, .. }: Scene<'_>, axis: &Axis, order: &Order, twins: [InputId; 2]) {
    let [a, b] = twins.map(|input| cx.name(input));
    let detail = match &cx.options.order_by {
        Some(OrderBy::Variable(name)) => {
            format!("{name} starts with the same value in {a} and {b}")
        }
        // The axis that this one follows has the overlap, if they differ there.
        _ if order.ties_are_duplicates => return,
        _ => format!("{a} and {b} are the same file"),
    };
    cx.report.add(Cause::Overlap, &axis.name, detail, keep_one_or_both());
}
