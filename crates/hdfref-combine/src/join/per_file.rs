//! `--per-file`: a dimension with a step for each file, in the order of the result.

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_model::{Dimension, Number, Scalar, Values};

use crate::context::Context;
use crate::layout::keys::Key;
use crate::layout::{Axes, Axis, Layout, Run};
use crate::prepare::stack::{is_marked, mark};
use crate::table::{Part, ROOT, Recent, Table};

/// The name of the dimension and of its coordinate.
pub(crate) const FILE: &str = "file";

/// Gives the dimension to the variables that are kept for each file, and says whether any is.
///
/// Those that an earlier combination kept so are kept so again.
pub(crate) fn prepare(cx: &Context<'_>, table: &mut Table, joined: &[String]) -> Result<bool> {
    let file = [FILE.to_owned()];
    let coordinate = table.find(ROOT, FILE).map(|index| &table.variables[index]);
    let is_ours =
        !joined.contains(&file[0]) && coordinate.is_some_and(|c| c.parts.iter().all(is_marked));
    let mut chosen = Vec::new();
    for (index, variable) in table.variables.iter().enumerate() {
        if !variable.parts.is_empty()
            && (cx.keeps_per_file(variable) || (is_ours && variable.has_any(&file)))
        {
            let family = table.bounds_of(index).into_iter().chain([index]);
            chosen.extend(family.filter(|member| !table.variables[*member].has_any(joined)));
        }
    }
    if chosen.is_empty() {
        return Ok(false);
    }
    if !is_ours && (coordinate.is_some() || table.variables.iter().any(|v| v.has_any(&file))) {
        let cause = format!("--per-file needs the name {FILE}, which the inputs use already");
        return Err(
            Error::new(ErrorKind::Conflict, cause).with_remedy("use --assume-same or --drop")
        );
    }
    let mut fresh = vec![false; cx.files.len()];
    for index in chosen {
        let recent = &mut Recent::default();
        for part in table.variables[index].parts.iter_mut().filter(|p| p.length(FILE).is_none()) {
            part.gain(FILE, recent);
            fresh[part.input] = true;
        }
    }
    table.scopes[ROOT].define(Dimension { name: FILE.into(), length: 1, unlimited: false });
    let names = table.entry(ROOT, FILE);
    if let Some(part) = names.parts.iter().find(|part| fresh[part.input] && part.array.shape != [1])
    {
        let cause = "it was combined without one of these --per-file variables";
        let error = Error::new(ErrorKind::Conflict, cause).in_file(cx.name(part.input));
        return Err(error.with_remedy("combine the original files again"));
    }
    names.parts.iter().for_each(|part| fresh[part.input] = false);
    for input in (0..fresh.len()).filter(|input| fresh[*input]) {
        let mut part =
            Part::computed(input, FILE, FILE, Values::strings([cx.files[input].file_name()]));
        mark(&mut part);
        names.parts.push(part);
    }
    names.parts.sort_by_key(|part| part.input);
    Ok(true)
}

/// One step of the dimension, sorting as it is to stand.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    /// Where the file's first step lies along each axis; -1 if it has none.
    starts: Vec<i128>,
    name: Key,
    input: usize,
    from: u64,
}

/// Adds the axis, and for each other axis a variable that says where each file starts along it.
pub(crate) async fn lay_out(cx: &Context<'_>, table: &mut Table, axes: &mut Axes) -> Result<()> {
    let Some(coordinate) = table.find(ROOT, FILE) else { return Ok(()) };
    let parts = &table.variables[coordinate].parts;
    let mut lengths = vec![None; cx.files.len()];
    let mut rows = Vec::new();
    for (part, names) in parts.iter().zip(cx.read_parts(parts).await?) {
        lengths[part.input] = part.length(FILE);
        for (name, from) in names.elements().zip(0..) {
            let name = Key::Text(name.text().unwrap_or_default().into());
            rows.push(Row { starts: Vec::new(), name, input: part.input, from });
        }
    }
    for axis in &axes.all {
        record_starts(cx, table, axis, &mut rows).await?;
    }
    rows.sort_unstable();
    let mut runs = vec![Vec::new(); cx.files.len()];
    for (row, to) in rows.iter().zip(0..) {
        Run::append(&mut runs[row.input], Run { from: row.from, to, count: 1 });
    }
    let mut layout = Layout::new(runs, "as the files start along the other dimensions".into());
    layout.labels = rows.into_iter().map(|row| row.name).collect();
    let (name, mosaic, coordinate) = (FILE.into(), axes.all.len(), Some(coordinate));
    axes.all.push(Axis {
        name,
        scopes: vec![ROOT],
        lengths,
        coordinate,
        is_new: true,
        mosaic,
        layout,
    });
    Ok(())
}

async fn record_starts(
    cx: &Context<'_>,
    table: &mut Table,
    axis: &Axis,
    rows: &mut [Row],
) -> Result<()> {
    let name = format!("{FILE}_start_{}", axis.name);
    let variable = table.entry(axis.scopes[0], &name);
    let earlier = cx.read_parts(&variable.parts).await?;
    let mut parts = Vec::new();
    for rows in rows.chunk_by_mut(|a, b| a.input == b.input) {
        let input = rows[0].input;
        let runs = axis.layout.runs_by_origin(input);
        let own = variable.parts.binary_search_by_key(&input, |part| part.input).ok();
        let mut old = own.into_iter().flat_map(|index| earlier[index].scalars());
        for row in rows.iter_mut() {
            let moved =
                |from: Scalar| Run::destination(&runs, u64::try_from(from.as_integer()?).ok()?);
            let start = old.next().map_or(axis.layout.start(input), moved);
            row.starts.push(start.map_or(-1, i128::from));
        }
        let starts = rows.iter().filter_map(|row| row.starts.last().copied().map(Scalar::Int));
        parts.push(Part::computed(input, &name, FILE, Values::numbers(Number::I64, starts)?));
    }
    variable.parts = parts;
    Ok(())
}
