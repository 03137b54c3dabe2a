//! Makes one array out of all the parts of a variable.

use std::ops::Range;

use hdfref_core::Result;
use hdfref_model::{Array, Attributes, Elements, Piece, Span, Values, grid};

use super::attributes::{self, Merged};
use super::place::{Claims, Joints};
use crate::context::{Context, WINDOW};
use crate::layout::{Axes, Axis, Cells};
use crate::prepare::kinds::{Kinds, MISSING};
use crate::report::{Cause, and_more};
use crate::table::{Part, Variable, is_grid_mapping};
use crate::values::coding::{CODING, RANGES};
use crate::values::compare::{Difference, Region, differences};
use crate::values::meaning;
use crate::values::unify::{Unified, unify};
use crate::{Missing, Overlap};
use hdfref_cf::time::Clock;

/// A variable, with what the table knew of it.
pub(super) struct Task {
    pub(super) variable: Variable,
    /// The position and the axis of each of its joined dimensions.
    pub(super) joints: Vec<(usize, usize)>,
    pub(super) is_auxiliary: bool,
    /// What it counts on, if it holds times or their bounds.
    pub(super) clock: Option<Clock>,
    /// Whether its values gave an axis its order, so that inputs agree wherever they meet.
    pub(super) gave_order: bool,
}

pub(super) enum Outcome {
    /// The array, and the names of the attributes that it lost.
    Joined(Array, Vec<String>),
    /// Left out by `--missing drop`.
    Dropped,
    /// The report says why.
    Conflict,
}

pub(super) async fn join(
    cx: &Context<'_>,
    axes: &Axes,
    kinds: &Kinds,
    task: Task,
) -> Result<Outcome> {
    cx.job.check_cancelled()?;
    let positions: Vec<usize> = task.joints.iter().map(|(position, _)| *position).collect();
    let own_axes: Vec<&Axis> = task.joints.iter().map(|(_, axis)| &axes.all[*axis]).collect();
    let joints = Joints { positions: &positions, cells: Cells(&own_axes) };
    let mut shape = task.variable.parts[0].array.shape.clone();
    positions.iter().zip(&own_axes).for_each(|(at, axis)| shape[*at] = axis.layout.length());
    grid::element_count(&shape)?;

    if !cx.assumes_same(&task.variable) && !meaning::check(cx, &task.variable) {
        return Ok(Outcome::Conflict);
    }
    let spans_mosaic = spans_mosaic(axes, &task.joints);
    let last_wins = spans_mosaic && cx.options.overlap == Overlap::Last;
    let priority = |input: usize| if last_wins { !axes.rank[input] } else { axes.rank[input] };
    let claims = Claims::new(joints.cells, &task.variable.parts, priority);
    let decided = spans_mosaic && matches!(cx.options.overlap, Overlap::First | Overlap::Last);
    if !(decided || task.gave_order || cx.assumes_same(&task.variable)) {
        compare(cx, &task, joints, &claims, spans_mosaic.then_some(kinds)).await?;
    }
    let holes = if shape.contains(&0) { Vec::new() } else { claims.holes() };
    match cx.options.missing {
        _ if holes.is_empty() => {}
        Missing::Fill => {}
        Missing::Drop => return Ok(Outcome::Dropped),
        Missing::Error => {
            report_holes(cx, &task.variable, joints.cells, &holes);
            return Ok(Outcome::Conflict);
        }
    }

    assemble(cx, axes, task.variable, joints, claims, shape, holes).await
}

/// Whether `joints` has every axis of its mosaic. Only over such a variable are inputs rivals.
fn spans_mosaic(axes: &Axes, joints: &[(usize, usize)]) -> bool {
    let is_own = |axis: usize| joints.iter().any(|(_, own)| *own == axis);
    joints
        .first()
        .is_some_and(|(_, first)| axes.mosaic(axes.all[*first].mosaic).into_iter().all(is_own))
}

/// The array of a variable that has passed its checks.
async fn assemble(
    cx: &Context<'_>,
    axes: &Axes,
    mut variable: Variable,
    joints: Joints<'_>,
    claims: Claims,
    shape: Vec<u64>,
    holes: Vec<Range<u64>>,
) -> Result<Outcome> {
    let merged = merge_attributes(axes, &variable);
    let Variable { path, parts, .. } = &mut variable;
    let is_joined = !joints.positions.is_empty();
    let trimmed = claims.settle(parts);
    let Some(unified) = unify(cx, path, parts, !holes.is_empty()).await? else {
        return Ok(Outcome::Conflict);
    };
    let Array { name, dimensions, type_name, .. } = &parts[0].array;
    let (name, dimensions, type_name) = (name.clone(), dimensions.clone(), type_name.clone());
    let is_coordinate = is_joined && parts[0].is_coordinate();
    let mut pieces = Vec::with_capacity(parts.len());
    let input = parts[0].input;
    for part in std::mem::take(parts) {
        let owned = trimmed.get(&part.input);
        joints.place(part, owned, &mut pieces)?;
    }
    if let Some(fill) = &unified.fill {
        joints.fill(holes, &shape, fill, &mut pieces)?;
    }
    if shape.contains(&0) && is_joined {
        pieces =
            vec![Piece::filled(shape.clone(), Values::zeroed(unified.dtype.clone(), Vec::new())?)];
    }
    if !pieces.is_sorted_by_key(|piece| &piece.origin) {
        pieces.sort_unstable_by(|a, b| a.origin.cmp(&b.origin));
    }
    let (attributes, lost) = with_coding(merged, &unified);
    let array =
        Array { name, dimensions, shape, dtype: unified.dtype, type_name, attributes, pieces };
    Ok(Outcome::Joined(gathered(cx, Part { input, array }, is_coordinate).await?, lost))
}

fn merge_attributes(axes: &Axes, variable: &Variable) -> Merged {
    let first = &variable.parts[0].array;
    let (is_mapping, is_number) =
        (is_grid_mapping(&first.attributes), first.dtype.number().is_some());
    let settled =
        |name: &str| meaning::settles(name, is_mapping) || (is_number && CODING.contains(&name));
    let owners: Vec<_> =
        variable.parts.iter().map(|part| (part.input, &part.array.attributes)).collect();
    attributes::merge(axes, &owners, &settled)
}

fn with_coding(merged: Merged, unified: &Unified) -> (Attributes, Vec<String>) {
    let Merged { mut attributes, mut lost } = merged;
    for name in CODING.into_iter().filter(|_| unified.dtype.number().is_some()) {
        match unified.attributes.get(name) {
            Some(values) if attributes.get(name) != Some(values) => {
                attributes.set(name, values.clone())
            }
            Some(_) => {}
            None => attributes.remove(name),
        }
    }
    for name in RANGES {
        if unified.rescaled && attributes.get(name).is_some() {
            attributes.remove(name);
            lost.push(name.into());
        }
    }
    (attributes, lost)
}

/// A joined coordinate as one piece, and so too whatever lies in no file.
async fn gathered(cx: &Context<'_>, mut part: Part, is_coordinate: bool) -> Result<Array> {
    let pieces = &part.array.pieces;
    let computed =
        pieces.len() > 1 && pieces.iter().all(|p| p.encoding.elements == Elements::Computed);
    if (is_coordinate || computed) && part.element_count() > 0 {
        part.replace(cx.read(&part, &Span::all(&part.array.shape)).await?);
    }
    Ok(part.array)
}

/// Reports inputs that differ in a cell that they share.
///
/// Those of the same one of `kinds` are duplicates, and are reported as such elsewhere.
async fn compare(
    cx: &Context<'_>,
    task: &Task,
    joints: Joints<'_>,
    claims: &Claims,
    kinds: Option<&Kinds>,
) -> Result<()> {
    let parts = &task.variable.parts;
    let region = |&(cell, index): &(u64, usize)| {
        let part = &parts[index];
        let mut selection = Span::all(&part.array.shape);
        let runs = joints.cells.runs(part.input, cell).into_iter().flatten();
        joints
            .positions
            .iter()
            .zip(runs)
            .for_each(|(at, run)| selection[*at] = Span::new(run.from, run.count));
        Region { part, selection }
    };
    let contests: Vec<_> = claims.contests().collect();
    let compare = async |index: usize| {
        let owner = region(&contests[index][0]);
        let mut rivals: Vec<Region<'_>> = contests[index][1..].iter().map(region).collect();
        rivals.retain(|rival| {
            kinds.is_none_or(|k| k.kind[rival.part.input] != k.kind[owner.part.input])
        });
        differences(cx, &owner, rivals, task.clock).await
    };
    let found = cx.job.workers.try_join(WINDOW, (0..contests.len()).map(compare)).await?;
    report_differences(cx, task, kinds.is_some(), found.into_iter().flatten().collect());
    Ok(())
}

fn report_differences(
    cx: &Context<'_>,
    task: &Task,
    spans_mosaic: bool,
    mut found: Vec<Difference>,
) {
    let tolerance = found.iter().map(|difference| difference.tolerance).fold(0.0, f64::max);
    found.sort_by_key(|difference| difference.input);
    found.dedup_by_key(|difference| difference.input);
    let Some(first) = found.first() else { return };
    let Variable { name, path, parts, .. } = &task.variable;
    let first_wins = "--assume-same {} takes it from the first input";
    let (cause, mut remedy) = if spans_mosaic {
        (
            Cause::Shared,
            "--overlap first or --overlap last chooses, and --drop {} leaves it out".into(),
        )
    } else if !task.joints.is_empty() {
        (Cause::Shared, format!("{first_wins}, and --drop {{}} leaves it out"))
    } else if parts[0].is_coordinate() {
        (Cause::Grid, format!("--concat {name} joins along it, and {first_wins}"))
    } else {
        let cause = if task.is_auxiliary && task.clock.is_none() && !parts[0].array.shape.is_empty()
        {
            Cause::Grid
        } else {
            Cause::Static
        };
        (cause, format!("--per-file {{}} keeps each input's value, and {first_wins}"))
    };
    if tolerance < 1e-3 {
        remedy = format!(
            "--tolerance 1e{} accepts this; else {remedy}",
            tolerance.log10().floor() + 1.0
        );
    }
    cx.report.add(
        cause,
        path,
        format!("{}{}", first.detail, and_more(found.len(), "input")),
        &remedy,
    );
}

fn report_holes(cx: &Context<'_>, variable: &Variable, cells: Cells<'_>, holes: &[Range<u64>]) {
    let is_hole = |cell: u64| {
        holes.get(holes.partition_point(|h| h.end <= cell)).is_some_and(|h| h.contains(&cell))
    };
    let mut lacking: Vec<(u64, usize)> = Vec::new();
    for input in 0..cx.files.len() {
        let mut first = None;
        cells.visit(input, &mut |cell| first = first.or(is_hole(cell).then_some(cell)));
        lacking.extend(first.map(|cell| (cell, input)));
    }
    lacking.sort_unstable();
    let detail = match lacking.first() {
        Some((cell, input)) => {
            let more = and_more(lacking.len(), "input");
            format!(
                "no values for {}: it is not in {}{more}",
                cells.describe(*cell),
                cx.name(*input)
            )
        }
        None => {
            let count: u64 = holes.iter().map(|hole| hole.end - hole.start).sum();
            let more = and_more(usize::try_from(count).unwrap_or(usize::MAX), "tile");
            format!("no input covers {}{more}", cells.describe(holes[0].start))
        }
    };
    cx.report.add(Cause::Missing, &variable.path, detail, MISSING);
}
