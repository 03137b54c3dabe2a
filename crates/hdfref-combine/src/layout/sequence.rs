//! Lays out an axis as whole inputs, end to end.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use hdfref_core::{Error, ErrorKind, Result};
use hdfref_io::location;
use hdfref_model::{Scalar, Span};

use super::keys::{self, Key};
use super::{Axes, Axis, Cells, Layout, Run, Setting};
use crate::context::Context;
use crate::report::Cause;
use crate::table::Table;
use crate::{OrderBy, Overlap};

/// The axis whose order an axis without labels follows: that of the features whose samples it
/// holds, or the one of the same name in a group above.
pub(super) fn guide(table: &Table, axes: &Axes, index: usize) -> Option<usize> {
    let axis = Some(&axes.all[index]).filter(|axis| axis.coordinate.is_none())?;
    let features = table.variables.iter().find_map(|variable| {
        let samples = variable.parts.first()?.array.attributes.text("sample_dimension")?;
        let counts_these = axes.seen_from(table, variable.scope, samples) == Some(index);
        counts_these.then(|| Some(axes.of(table, variable).first()?.1))?
    });
    let above = || axes.seen_from(table, table.scopes[axis.scopes[0]].parent?, &axis.name);
    features.or_else(above).filter(|guide| axes.all[*guide].mosaic != axis.mosaic)
}

pub(super) fn report_ambiguity(cx: &Context<'_>, axis: &Axis, other: &Axis) {
    let detail =
        format!("neither it nor {} has a coordinate, so nothing places the tiles", other.name);
    let remedy = format!("say where each input lies, with --label {}=SOURCE", axis.name);
    cx.report.add(Cause::Order, &axis.name, detail, &remedy);
}

/// Inputs follow each other only within a series, and within a cell of the `lanes`.
pub(super) async fn lay_out(
    setting: &Setting<'_>,
    axes: &Axes,
    index: usize,
    lanes: Cells<'_>,
) -> Result<Layout> {
    let Setting { cx, kinds, .. } = *setting;
    let axis = &axes.all[index];
    let inputs: Vec<usize> =
        (0..cx.files.len()).filter(|i| axis.lengths[*i].is_some_and(|l| l > 0)).collect();
    let (mut order, basis) = order(setting, axes, index, &inputs).await?;
    order.sort();

    let mut runs = vec![Vec::new(); cx.files.len()];
    let mut ends: HashMap<(usize, u64), u64> = HashMap::new();
    for input in without_twins(setting, axis, lanes, order) {
        let (series, count) = (kinds.series[input], axis.lengths[input].unwrap_or(0));
        let mut cells = Vec::new();
        lanes.visit(input, &mut |cell| cells.push((series, cell)));
        let to = cells.iter().filter_map(|cell| ends.get(cell)).copied().max().unwrap_or(0);
        let end = to.checked_add(count).ok_or_else(|| too_long(axis))?;
        ends.extend(cells.into_iter().map(|cell| (cell, end)));
        runs[input].push(Run { from: 0, to, count });
    }
    if inputs.iter().map(|input| kinds.series[*input]).collect::<BTreeSet<_>>().len() > 1 {
        cx.note(&format!(
            "{}: inputs that share no data variable are laid side by side",
            axis.name
        ));
    }
    Ok(Layout::new(runs, basis))
}

/// The inputs of `order`, less the duplicates that `--overlap` leaves out.
///
/// The same file again is a duplicate, and so is one that starts with the same value to sort by.
fn without_twins(
    setting: &Setting<'_>,
    axis: &Axis,
    lanes: Cells<'_>,
    order: Vec<(Key, usize)>,
) -> Vec<usize> {
    let Setting { cx, kinds, .. } = *setting;
    let by_value = matches!(cx.options.order_by, Some(OrderBy::Variable(_)));
    let (mut kept, mut seen) = (Vec::new(), BTreeMap::new());
    for (key, input) in order {
        let starts: Vec<_> = lanes.0.iter().map(|other| other.layout.start(input)).collect();
        let identity = if by_value { key } else { Key::Text(cx.files[input].location().into()) };
        let place = *seen.entry((kinds.kind[input], starts, identity)).or_insert(kept.len());
        match (kept.get_mut(place).filter(|_| by_value || !axis.is_new), cx.options.overlap) {
            (None, _) | (_, Overlap::Keep) => kept.push(input),
            (Some(twin), Overlap::Error) => {
                report_twins(cx, axis, [*twin, input]);
                kept.push(input);
            }
            (Some(twin), choice) => {
                let loser =
                    if choice == Overlap::Last { std::mem::replace(twin, input) } else { input };
                cx.note(&format!("{}: {} is left out as a duplicate", axis.name, cx.name(loser)));
            }
        }
    }
    kept
}

fn too_long(axis: &Axis) -> Error {
    Error::new(ErrorKind::Limit, format!("{} would have over 2^64 steps", axis.name))
}

fn report_twins(cx: &Context<'_>, axis: &Axis, twins: [usize; 2]) {
    let [a, b] = twins.map(|input| cx.name(input));
    let detail = match &cx.options.order_by {
        Some(OrderBy::Variable(name)) => {
            format!("{name} starts with the same value in {a} and {b}")
        }
        _ => format!("{a} and {b} are the same file"),
    };
    let remedy = "--overlap first or --overlap last keeps one of them, and --overlap keep both";
    cx.report.add(Cause::Overlap, &axis.name, detail, remedy);
}

/// What each of `inputs` sorts by, and that in words.
async fn order(
    setting: &Setting<'_>,
    axes: &Axes,
    index: usize,
    inputs: &[usize],
) -> Result<(Vec<(Key, usize)>, String)> {
    let Setting { cx, table, .. } = *setting;
    let name = &axes.all[index].name;
    let by =
        |key: &dyn Fn(usize) -> Key| inputs.iter().map(|input| (key(*input), *input)).collect();
    let position = |at: Option<u64>| Key::Number(Scalar::Int(at.unwrap_or(u64::MAX).into()));
    let order: (Vec<(Key, usize)>, String) = match (&cx.options.order_by, guide(table, axes, index))
    {
        (Some(OrderBy::Variable(path)), _) => {
            (by_variable(cx, table, path, inputs).await?, format!("by {path}"))
        }
        (Some(OrderBy::Name), _) => {
            let key = |input: usize| {
                let sources = cx.files[input].sources.iter().map(|source| source.location.as_str());
                sources.map(name_key).min().unwrap_or_else(|| name_key(cx.files[input].location()))
            };
            (by(&key), "by name".into())
        }
        (None, Some(guide)) => {
            let guide = &axes.all[guide];
            (by(&|input| position(guide.layout.start(input))), format!("as along {}", guide.name))
        }
        (given, _) => {
            if given.is_none() && inputs.len() > 1 {
                cx.note(&format!("{name}: with no coordinate, the inputs keep the order given; --order-by changes it"));
            }
            return Ok((by(&|_| position(None)), "as given".into()));
        }
    };
    // Nothing can go between the files of an earlier combination.
    for (first, set) in order.0.iter().filter(|(_, input)| cx.files[*input].is_combined()) {
        let last = match &cx.options.order_by {
            Some(OrderBy::Name) => {
                cx.files[*set].sources.iter().map(|s| name_key(&s.location)).max()
            }
            Some(OrderBy::Variable(path)) => last_start(cx, table, path, *set).await?,
            _ => None,
        };
        let inside = |(key, input): &&(Key, usize)| {
            first < key
                && Some(key) < last.as_ref()
                && setting.kinds.series[*input] == setting.kinds.series[*set]
        };
        if let Some((_, input)) = order.0.iter().find(inside) {
            let (input, set) = (cx.name(*input), cx.name(*set));
            cx.note(&format!("{name}: {input} starts within {set}, but goes after it; combine the original files to sort them all"));
        }
    }
    Ok(order)
}

/// By file name, and then by folder.
fn name_key(location: &str) -> Key {
    Key::natural(&format!("{}\0{location}", location::file_name(location)))
}

async fn by_variable(
    cx: &Context<'_>,
    table: &Table,
    path: &str,
    inputs: &[usize],
) -> Result<Vec<(Key, usize)>> {
    let variable = table.search(path).map(|index| &table.variables[index]);
    let parts = variable.map_or(&[][..], |variable| &variable.parts);
    let firsts = keys::first(cx, parts).await?;
    let key =
        |input: usize| firsts[parts.binary_search_by_key(&input, |part| part.input).ok()?].clone();
    let lacking: Vec<usize> =
        inputs.iter().copied().filter(|input| key(*input).is_none()).collect();
    if !lacking.is_empty() {
        let detail = format!("it has no valid value in {}", cx.names(&lacking));
        cx.report.add(Cause::Order, path, detail, "--order-by another variable, name or given");
        cx.report.check()?;
    }
    Ok(inputs.iter().filter_map(|input| Some((key(*input)?, *input))).collect())
}

/// The first valid value in the last step of the variable at `path` in `input`.
async fn last_start(
    cx: &Context<'_>,
    table: &Table,
    path: &str,
    input: usize,
) -> Result<Option<Key>> {
    let part = table.search(path).and_then(|index| table.variables[index].part(input));
    let Some(part) = part.filter(|part| part.element_count() > 0) else { return Ok(None) };
    let mut selection = Span::all(&part.array.shape);
    selection.iter_mut().take(1).for_each(|span| *span = Span::new(span.last(), 1));
    Ok(keys::absolute(&part.array, &cx.read(part, &selection).await?).into_iter().flatten().next())
}
