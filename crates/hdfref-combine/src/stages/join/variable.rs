//! Makes one array out of all the parts of a variable.

use std::ops::Range;

use hdfref_cf::links::is_grid_mapping;
use hdfref_core::Result;
use hdfref_model::{Array, Elements, Piece, Values, grid};

use super::attributes::{self, Merged};
use super::claims::{Claims, Joints};
use super::task::Task;
use super::{holes, rivals};
use crate::axes::{Axes, Axis, Cells};
use crate::context::Context;
use crate::ids::InputId;
use crate::options::{Missing, Overlap};
use crate::stages::sort_out::Kinds;
use crate::table::{FILE, Part, Variable};
use crate::values::meaning;
use crate::values::unify::{Unified, unify};

pub(super) enum Outcome {
    Joined {
        array: Box<Array>,
        attributes: Merged,
        /// The inputs that give some of its values.
        owners: Vec<InputId>,
    },
    /// Left out, as the user asks of variables with holes.
    Dropped,
    /// The report says why.
    Conflict,
}

pub(super) async fn join(
    cx: &Context<'_>,
    axes: &Axes,
    kinds: &Kinds,
    mut task: Task,
) -> Result<Outcome> {
    cx.job.check_cancelled()?;
    let positions: Vec<usize> = task.joints.iter().map(|(position, _)| *position).collect();
    let own_axes = axes.each(task.joints.iter().map(|(_, axis)| *axis));
    let joints = Joints { positions: &positions, cells: Cells(&own_axes) };
    let mut shape = task.variable.first().map(|array| array.shape.clone()).unwrap_or_default();
    joints.set(&mut shape, &own_axes, |length, axis| *length = axis.placement.length());
    grid::element_count(&shape)?;

    let is_agreed = meaning::check(cx, &mut task.variable);
    let (spans_mosaic, overlap) = (task.spans_mosaic(axes), cx.options.overlap);
    let rank = |input: InputId| {
        let place = axes.rank[input];
        let last_wins = spans_mosaic && overlap == Overlap::Last;
        (cx.inputs[input].preference[0], if last_wins { !place } else { place })
    };
    let claims = Claims::new(joints.cells, &task.variable.parts, rank);
    let is_decided = spans_mosaic && matches!(overlap, Overlap::First | Overlap::Last);
    if !(is_decided || task.gave_order || cx.assumes_same(&task.variable)) {
        rivals::compare(cx, (axes, kinds), &task, joints, &claims).await?;
    }
    let holes = if shape.contains(&0) { Vec::new() } else { claims.holes() };
    match cx.options.missing {
        _ if !is_agreed => return Ok(Outcome::Conflict),
        _ if holes.is_empty() => {}
        Missing::Fill => {}
        Missing::Drop => return Ok(Outcome::Dropped),
        Missing::Error => {
            holes::report(cx, kinds, &task, joints.cells, &holes);
            return Ok(Outcome::Conflict);
        }
    }

    let mut variable = task.variable;
    let attributes = merge_attributes(cx, axes, &variable, &own_axes, rank);
    let trimmed = claims.settle(&mut variable.parts);
    let owners = variable.holders().collect();
    let Some(unified) = unify(cx, &mut variable, !holes.is_empty()).await? else {
        return Ok(Outcome::Conflict);
    };
    let Some(mut result) = shell(&variable, shape) else { return Ok(Outcome::Conflict) };
    result.array.attributes = attributes.attributes.clone();
    unified.apply(&mut result.array);
    for part in variable.parts {
        let owned = trimmed.get(&part.input);
        joints.place(part, owned, &mut result.array.pieces)?;
    }
    Ok(Outcome::Joined {
        array: finished(cx, result, joints, holes, &unified).await?.into(),
        attributes,
        owners,
    })
}

/// An array of `shape` like the first part, with no pieces yet.
fn shell(variable: &Variable, shape: Vec<u64>) -> Option<Part> {
    let Part { input, array } = variable.parts.first()?;
    let array = Array {
        name: array.name.clone(),
        dimensions: array.dimensions.clone(),
        shape,
        dtype: array.dtype.clone(),
        type_name: array.type_name.clone(),
        attributes: array.attributes.clone(),
        pieces: Vec::with_capacity(variable.parts.len()),
    };
    Some(Part { input: *input, array })
}

fn merge_attributes<R: Ord>(
    cx: &Context<'_>,
    axes: &Axes,
    variable: &Variable,
    own_axes: &[&Axis],
    rank: impl Fn(InputId) -> R,
) -> Merged {
    let Some(first) = variable.first() else { return Merged::default() };
    if attributes::are_alike(variable.attribute_sets()) {
        return Merged { attributes: first.attributes.clone(), ..Merged::default() };
    }
    let is_mapping = is_grid_mapping(&first.attributes);
    let settled = |name: &str| {
        meaning::settles(name, is_mapping) || Unified::decides(first).any(|own| own == name)
    };
    // The numbers of a variable that is not joined are listed along what tells its inputs apart.
    let mosaic = match own_axes.first() {
        Some(own) => Some(own.mosaic),
        None => axes.all.entries().find(|(_, axis)| axis.name != FILE).map(|(id, _)| id),
    };
    let along = axes.each(mosaic.map(|axis| axes.mosaic(axis)).unwrap_or_default());
    let owners: Vec<_> = variable.parts.iter().map(|it| (it.input, &it.array.attributes)).collect();
    attributes::merge(&attributes::listings(cx, axes, &along), &owners, &settled, |it| rank(it.0))
}

/// Fills the `holes` of an array whose parts are in their places.
///
/// A joined coordinate becomes one piece, and so too does whatever lies in no file.
async fn finished(
    cx: &Context<'_>,
    mut result: Part,
    joints: Joints<'_>,
    holes: Vec<Range<u64>>,
    unified: &Unified,
) -> Result<Array> {
    let is_joined = !joints.positions.is_empty();
    let Array { pieces, shape, dtype, .. } = &mut result.array;
    if let Some(fill) = &unified.fill {
        joints.fill(holes, shape, fill, pieces)?;
    }
    if shape.contains(&0) && is_joined {
        *pieces = vec![Piece::filled(shape.clone(), Values::zeroed(dtype.clone(), Vec::new())?)];
    }
    if !pieces.is_sorted_by_key(|piece| &piece.origin) {
        pieces.sort_unstable_by(|a, b| a.origin.cmp(&b.origin));
    }
    let is_computed =
        pieces.len() > 1 && pieces.iter().all(|p| p.encoding.elements == Elements::Computed);
    if (is_computed || (is_joined && result.is_coordinate())) && result.element_count() > 0 {
        result.replace(cx.read_whole(&result).await?);
    }
    Ok(result.array)
}
