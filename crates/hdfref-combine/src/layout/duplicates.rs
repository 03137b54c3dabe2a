//! Finds inputs that hold the same variables for the same place.

use std::collections::BTreeSet;

use hdfref_core::Result;

use super::{Cells, Setting, keys};
use crate::Overlap;
use crate::report::{Cause, and_more};
use crate::table::Variable;
use hdfref_cf::time::Clock;

pub(super) async fn check(setting: &Setting<'_>, cells: Cells<'_>) -> Result<()> {
    let Setting { cx, kinds, .. } = *setting;
    let mut claims = Vec::new();
    for (input, kind) in kinds.kind.iter().enumerate() {
        cells.visit(input, &mut |cell| claims.push((cell, *kind, input)));
    }
    claims.sort_unstable();
    let mut clashes =
        claims.windows(2).filter(|pair| (pair[0].0, pair[0].1) == (pair[1].0, pair[1].1));
    let later: BTreeSet<usize> = clashes.clone().map(|pair| pair[1].2).collect();
    let Some(&[(cell, _, a), (_, _, b)]) = clashes.next() else { return Ok(()) };
    let detail = format!(
        "{} is in both {} and {}{}",
        cells.describe(cell),
        cx.name(a),
        cx.name(b),
        and_more(later.len(), "input"),
    );
    let names: Vec<&str> = cells.0.iter().map(|axis| axis.name.as_str()).collect();
    if cx.options.overlap != Overlap::Error {
        cx.note(&format!("{detail}; one is kept, as --overlap asks"));
        return Ok(());
    }
    let mut remedy =
        String::from("--overlap first or --overlap last keeps one, and --overlap keep both");
    if cells.0.iter().all(|axis| axis.layout.runs[a] == axis.layout.runs[b]) {
        let order = distinct_time(setting).await?.map_or("name", |variable| &variable.path);
        remedy = format!(
            "if the labels mean nothing, --order-by {order} puts the inputs end to end; if the \
             inputs are members of an ensemble, --label DIM=SOURCE stacks them; else {remedy}"
        );
    }
    cx.report.add(Cause::Overlap, &names.join(", "), detail, &remedy);
    Ok(())
}

/// A time variable that starts with another value in every input.
async fn distinct_time<'a>(setting: &Setting<'a>) -> Result<Option<&'a Variable>> {
    let Setting { cx, table, .. } = *setting;
    for variable in table.variables.iter().filter(|v| v.parts.len() == cx.files.len()) {
        if Clock::of(&variable.parts[0].array.attributes).is_some() {
            let firsts = keys::first(cx, &variable.parts).await?;
            if firsts.into_iter().flatten().collect::<BTreeSet<_>>().len() == cx.files.len() {
                return Ok(Some(variable));
            }
        }
    }
    Ok(None)
}
