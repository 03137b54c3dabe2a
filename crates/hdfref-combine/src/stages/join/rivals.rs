//! Checks that inputs agree on the cells of a variable that they share.

use hdfref_core::{Result, Setting};

use super::claims::{Claims, Joints};
use super::task::Task;
use crate::axes::Axes;
use crate::blame::{is_clear, weight};
use crate::context::{Context, WINDOW};
use crate::ids::InputId;
use crate::report::{Cause, Each, Finding, WayOut, drop_it, first_or_last, way_out};
use crate::stages::sort_out::Kinds;
use crate::table::Variable;
use crate::values::compare::{Difference, Region, differences};
use crate::words::and_more;

/// Inputs that are tried as the one that most others agree with.
const MOST_CANDIDATES: usize = 8;

/// How inputs differ in one cell from the `usual` one.
struct Dispute {
    usual: InputId,
    differences: Vec<Difference>,
    /// Whether the rest are a clear majority.
    is_clear: bool,
}

/// Reports inputs that differ in a cell that they share.
pub(super) async fn compare(
    cx: &Context<'_>,
    (axes, kinds): (&Axes, &Kinds),
    task: &Task,
    joints: Joints<'_>,
    claims: &Claims,
) -> Result<()> {
    let spans_mosaic = task.spans_mosaic(axes);
    // Inputs of one kind are duplicates, and are reported as such elsewhere.
    let is_rival = |owner: InputId, other: InputId| {
        let is_settled =
            kinds.kind[other] == kinds.kind[owner] || cx.inputs[owner].beats(&cx.inputs[other]);
        !(spans_mosaic && is_settled)
    };
    let contest = |(cell, owner, others): (u64, InputId, &[(u64, InputId)])| {
        let rivals = others.iter().map(|(_, input)| *input).filter(|it| is_rival(owner, *it));
        let parts = [owner].into_iter().chain(rivals).filter_map(|it| task.variable.part(it));
        let regions = parts.map(|part| Region { part, selection: joints.selection(part, cell) });
        dispute(cx, task, regions.collect())
    };
    let contests: Vec<_> = claims.by_cell().filter(|it| !it.2.is_empty()).map(contest).collect();
    let disputes = cx.job.workers.try_join(WINDOW, contests).await?;
    report(cx, axes, task, &Vec::from_iter(disputes.into_iter().flatten()));
    Ok(())
}

/// Compares the first of `regions` with the rest. If most differ, it looks for a majority there.
async fn dispute(
    cx: &Context<'_>,
    task: &Task,
    regions: Vec<Region<'_>>,
) -> Result<Option<Dispute>> {
    let total = weight(cx, regions.iter().map(|region| region.part.input));
    let (mut first, mut tried) = (None, 0..MOST_CANDIDATES);
    let mut candidates: Vec<&Region<'_>> = regions.iter().collect();
    while let Some(&usual) = candidates.first().filter(|_| tried.next().is_some()) {
        let others = regions.iter().filter(|other| other.part.input != usual.part.input);
        let differences = differences(cx, usual, others.cloned().collect(), task.clock).await?;
        if differences.is_empty() && first.is_none() {
            return Ok(None);
        }
        let mut odd: Vec<InputId> = differences.iter().map(|it| it.input).collect();
        let against = weight(cx, odd.iter().copied());
        let is_clear = !odd.is_empty() && is_clear(total.saturating_sub(against), against);
        let dispute = Dispute { usual: usual.part.input, differences, is_clear };
        if is_clear {
            return Ok(Some(dispute));
        }
        first = first.or(Some(dispute));
        odd.sort_unstable();
        candidates.retain(|candidate| odd.binary_search(&candidate.part.input).is_ok());
        if weight(cx, candidates.iter().map(|it| it.part.input)) <= total / 2 {
            break;
        }
    }
    Ok(first)
}

fn report(cx: &Context<'_>, axes: &Axes, task: &Task, disputes: &[Dispute]) {
    let mut found: Vec<(&Dispute, &Difference)> =
        disputes.iter().flat_map(|it| it.differences.iter().map(move |one| (it, one))).collect();
    let tolerance = found.iter().map(|(_, difference)| difference.tolerance).fold(0.0, f64::max);
    found.sort_by_key(|(dispute, difference)| (difference.input, !dispute.is_clear));
    found.dedup_by_key(|(_, difference)| difference.input);
    let Some(((dispute, first), others)) = found.split_first() else { return };
    let Difference { input, element, values: [a, b], .. } = first;
    let mut detail =
        format!("{element}{a} in {}, but {b} in {}", cx.name(dispute.usual), cx.name(*input));
    if dispute.is_clear && !others.is_empty() {
        let others = Vec::from_iter(others.iter().map(|(_, difference)| difference.input));
        detail.push_str(&format!("; it differs in {} too", cx.names(&others)));
    } else {
        detail.push_str(&and_more(found.len(), 1, "input"));
    }
    let blamed = found.iter().filter(|(dispute, _)| dispute.is_clear);
    let odd = blamed.map(|(_, Difference { input, element, values: [a, b], .. })| {
        (*input, format!("{element}{b}, but {a} in most inputs"))
    });
    let (cause, mut way_out) = way_out(axes, task);
    if tolerance < 1e-3 {
        let enough = Setting::text("tolerance", &format!("1e{}", tolerance.log10().floor() + 1.0));
        way_out = way_out![enough, " accepts this; else ", way_out];
    }
    cx.report.add(cause, &task.variable.path, Finding { detail, odd: odd.collect() }, way_out);
}

fn way_out(axes: &Axes, task: &Task) -> (Cause, WayOut) {
    let variable @ Variable { name, .. } = &task.variable;
    let keep_each = way_out![Each("per_file"), " keeps each input's value"];
    // The first input's times would be false of all the others.
    let otherwise = match task.clock {
        Some(_) => way_out![", and ", drop_it()],
        None => way_out![", and ", Each("assume_same"), " takes it from the first input"],
    };
    if task.spans_mosaic(axes) {
        (Cause::Shared, way_out![first_or_last(), " chooses, and ", drop_it()])
    } else if !task.joints.is_empty() && axes.all.iter().any(|axis| axis.is_new) {
        (Cause::Shared, way_out![keep_each, otherwise])
    } else if !task.joints.is_empty() {
        let first = way_out![Each("assume_same"), " takes it from the first input, and "];
        (Cause::Shared, way_out![first, drop_it()])
    } else if variable.is_coordinate() {
        let join = way_out![Setting::text("concat", name), " joins along it"];
        match task.clock {
            Some(_) => (Cause::Grid, way_out![keep_each, ", and ", join]),
            None => (Cause::Grid, way_out![join, ", ", keep_each, otherwise]),
        }
    } else {
        let is_grid =
            task.is_auxiliary && task.clock.is_none() && !variable.dimensions().is_empty();
        (if is_grid { Cause::Grid } else { Cause::Static }, way_out![keep_each, otherwise])
    }
}
