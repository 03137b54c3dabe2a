//! Finds inputs that hold the same variables for the same place.

use std::collections::BTreeSet;

use hdfref_core::{Result, Setting, message};

use super::scene::Scene;
use crate::axes::Cells;
use crate::ids::{InputId, KindId};
use crate::options::Overlap;
use crate::report::{Cause, WayOut, keep_one_or_both, way_out};
use crate::table::Variable;
use crate::values::keys;
use crate::words::and_more;

/// One input's claim on one cell.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Claim {
    cell: u64,
    kind: KindId,
    pub(super) input: InputId,
    /// Whether a preferred input holds all its variables there.
    pub(super) is_beaten: bool,
}

/// By cell, and then by kind.
pub(super) fn claims(scene: Scene<'_>, cells: Cells<'_>) -> Vec<Claim> {
    let Scene { cx, kinds, .. } = scene;
    let mut claims = Vec::new();
    for (input, &kind) in kinds.kind.entries() {
        cells.visit(input, &mut |cell| claims.push(Claim { cell, kind, input, is_beaten: false }));
    }
    claims.sort_unstable();
    for rivals in claims.chunk_by_mut(|a, b| a.cell == b.cell).filter(|it| it.len() > 1) {
        let best_of = |kind: &[Claim]| {
            kind.iter().map(|it| it.input).min_by_key(|it| cx.inputs[*it].preference[1])
        };
        let best: Vec<_> = rivals.chunk_by(|a, b| a.kind == b.kind).filter_map(best_of).collect();
        for Claim { input, is_beaten, .. } in rivals.iter_mut() {
            let beats = |it: &InputId| {
                cx.inputs[*it].beats(&cx.inputs[*input]) && kinds.covers(*it, *input)
            };
            *is_beaten = !cx.options.prefer.is_empty() && best.iter().any(beats);
        }
    }
    claims
}

pub(super) async fn check(scene: Scene<'_>, cells: Cells<'_>) -> Result<()> {
    let cx = scene.cx;
    let mut claims = claims(scene, cells);
    claims.retain(|claim| !claim.is_beaten);
    let clashes = claims.array_windows().filter(|[a, b]| (a.cell, a.kind) == (b.cell, b.kind));
    let later: BTreeSet<InputId> = clashes.clone().map(|[_, b]| b.input).collect();
    let Some(&[a, b]) = { clashes }.next() else { return Ok(()) };
    let (place, more) = (cells.describe(a.cell), and_more(later.len(), 1, "input"));
    let detail = format!("{place} is in both {} and {}{more}", cx.name(a.input), cx.name(b.input));
    if cx.options.overlap != Overlap::Error {
        cx.note(message![detail, "; one is kept, as ", Setting::named("overlap"), " asks"]);
        return Ok(());
    }
    let names: Vec<&str> = cells.0.iter().map(|axis| axis.name.as_str()).collect();
    let way_out = way_out(scene, cells, [a.input, b.input], later.len()).await?;
    cx.report.add(Cause::Overlap, &names.join(", "), detail, way_out);
    Ok(())
}

/// What suits the overlap of `a` and `b`, one of `count`.
async fn way_out(
    scene: Scene<'_>,
    cells: Cells<'_>,
    [a, b]: [InputId; 2],
    count: usize,
) -> Result<WayOut> {
    let stack = |name| Setting::pair("label", name, "SOURCE");
    if cells.0.iter().all(|axis| axis.placement.runs[a] == axis.placement.runs[b]) {
        let order = distinct_time(scene).await?.map_or("name", |variable| &variable.path);
        return Ok(way_out![
            "if the labels mean nothing, ",
            Setting::text("order_by", order),
            " puts the inputs end to end; if the inputs are members of an ensemble, ",
            stack("DIM"),
            " stacks them; else ",
            keep_one_or_both()
        ]);
    }
    Ok(match cells.0 {
        [time]
            if time.placement.clock.is_some()
                && time.lengths[a] == time.lengths[b]
                && count.saturating_mul(2) >= scene.cx.inputs.len() =>
        {
            let per_file = Setting::text("per_file", &time.name);
            let instead =
                message![" stacks them, in place of ", Setting::named("concat"), "; else "];
            let runs = message!["if the inputs are forecast runs, ", stack("run"), " ", per_file];
            way_out![runs, instead, keep_one_or_both()]
        }
        _ => keep_one_or_both(),
    })
}

/// A time variable that starts with another value in every input.
async fn distinct_time<'a>(scene: Scene<'a>) -> Result<Option<&'a Variable>> {
    let count = scene.cx.inputs.len();
    for variable in scene.table.variables.iter().filter(|v| v.parts.len() == count) {
        if variable.clock().is_some() {
            let firsts = keys::first(scene.cx, &variable.parts).await?;
            if firsts.into_iter().flatten().collect::<BTreeSet<_>>().len() == count {
                return Ok(Some(variable));
            }
        }
    }
    Ok(None)
}
