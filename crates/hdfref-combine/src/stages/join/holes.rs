//! Reports the cells of a variable that no input covers.

use std::collections::BTreeSet;
use std::ops::Range;

use hdfref_core::Setting;

use super::task::Task;
use crate::axes::Cells;
use crate::blame::blame_either;
use crate::context::Context;
use crate::ids::InputId;
use crate::report::{Cause, fill_or_drop, way_out};
use crate::stages::sort_out::Kinds;
use crate::words::and_more;

pub(super) fn report(
    cx: &Context<'_>,
    kinds: &Kinds,
    task: &Task,
    cells: Cells<'_>,
    holes: &[Range<u64>],
) {
    let is_hole = |cell: u64| {
        holes
            .get(holes.partition_point(|hole| hole.end <= cell))
            .is_some_and(|it| it.contains(&cell))
    };
    let mut lacking: Vec<(u64, InputId)> = Vec::new();
    for input in cx.inputs.ids() {
        let mut first = None;
        cells.visit(input, &mut |cell| first = first.or(is_hole(cell).then_some(cell)));
        lacking.extend(first.map(|cell| (cell, input)));
    }
    lacking.sort_unstable();
    let finding = if let Some(&(cell, _)) = lacking.first() {
        let mut lacking: Vec<InputId> = lacking.into_iter().map(|(_, input)| input).collect();
        let detail =
            format!("no values for {}: it is not in {}", cells.describe(cell), cx.names(&lacking));
        let holders: Vec<InputId> = task.variable.holders().collect();
        // Where each variable has files of its own, those of the others are not at fault.
        let series: BTreeSet<_> = holders.iter().map(|input| kinds.series[*input]).collect();
        lacking.retain(|input| task.renaming.is_some() || series.contains(&kinds.series[*input]));
        blame_either(cx, detail, &holders, &lacking)
    } else {
        let count =
            holes.iter().map(|hole| hole.end.abs_diff(hole.start)).fold(0, u64::saturating_add);
        let more = and_more(usize::try_from(count).unwrap_or(usize::MAX), 1, "tile");
        let first = holes.first().map_or(0, |hole| hole.start);
        format!("no input covers {}{more}", cells.describe(first)).into()
    };
    let way_out = match &task.renaming {
        Some([old, new]) => {
            let rename = Setting::pair("rename", old, new);
            way_out!["if it was renamed, ", rename, " makes them one; else ", fill_or_drop()]
        }
        None => fill_or_drop(),
    };
    cx.report.add(Cause::Missing, &task.variable.path, finding, way_out);
}
