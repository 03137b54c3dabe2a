//! The dimension `file`: a step for each file, in the order of the result.

use hdfref_core::Result;
use hdfref_model::{Number, Scalar, Values};

use crate::axes::{Axes, Axis, Placement};
use crate::context::Context;
use crate::ids::{InputId, ScopeId};
use crate::run::Run;
use crate::table::{FILE, Part, Table};
use crate::values::keys::Key;

/// One step of the dimension, sorting as it is to stand.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    /// Where the file's first step lies along each axis; -1 if it has none.
    starts: Vec<i128>,
    name: Key,
    input: InputId,
    from: u64,
}

/// Adds the axis, and for each other axis a variable that says where each file starts along it.
pub(super) async fn place(cx: &Context<'_>, table: &mut Table, axes: &mut Axes) -> Result<()> {
    let parts = table.parts_at_root(FILE);
    let (mut lengths, mut rows) = (cx.inputs.map(|_| None), Vec::new());
    for (part, names) in parts.iter().zip(cx.read_parts(parts).await?) {
        lengths[part.input] = part.length(FILE);
        for (name, from) in names.elements().zip(0..) {
            let name = Key::Text(name.text().unwrap_or_default().into());
            rows.push(Row { starts: Vec::new(), name, input: part.input, from });
        }
    }
    for axis in axes.all.iter() {
        record_starts(cx, table, axis, &mut rows).await?;
    }
    rows.sort_unstable();
    let mut runs = cx.inputs.map(|_| Vec::new());
    for (row, to) in rows.iter().zip(0..) {
        Run::append(&mut runs[row.input], Run { from: row.from, to, count: 1 });
    }
    let mut placement =
        Placement::new(runs, "as the files start along the other dimensions".into());
    placement.labels = rows.into_iter().map(|row| row.name).collect();
    let (name, coordinate) = (FILE.into(), table.find(ScopeId::ROOT, FILE));
    let axis = Axis { name, lengths, coordinate, is_new: true, placement, ..Axis::default() };
    let id = axes.all.push(axis);
    axes.all[id].mosaic = id;
    Ok(())
}

async fn record_starts(
    cx: &Context<'_>,
    table: &mut Table,
    axis: &Axis,
    rows: &mut [Row],
) -> Result<()> {
    let name = format!("{FILE}_start_{}", axis.name);
    let variable = table.entry(axis.scope, &name);
    let mut earlier = cx.inputs.map(|_| None);
    for (part, values) in variable.parts.iter().zip(cx.read_parts(&variable.parts).await?) {
        earlier[part.input] = Some(values);
    }
    variable.parts.clear();
    for rows in rows.chunk_by_mut(|a, b| a.input == b.input) {
        let Some(input) = rows.first().map(|row| row.input) else { continue };
        let runs = axis.placement.runs_by_origin(input);
        let moved = |from: Scalar| Run::destination(&runs, u64::try_from(from.as_integer()?).ok()?);
        let mut old = earlier[input].iter().flat_map(Values::scalars);
        for row in rows.iter_mut() {
            let start = old.next().map_or(axis.placement.start(input), moved);
            row.starts.push(start.map_or(-1, i128::from));
        }
        let starts = rows.iter().filter_map(|row| row.starts.last().copied().map(Scalar::Int));
        let starts = Values::numbers(Number::I64, starts)?;
        variable.parts.push(Part::computed(input, &name, FILE, starts));
    }
    Ok(())
}
