//! Variables whose values are indexes into, or counts of, another dimension.

use hdfref_cf::links::indexed_dimension;
use hdfref_cf::{Coding, default_fill};
use hdfref_core::{Result, Setting};
use hdfref_model::{Number, Scalar, Values};

use crate::axes::{Axes, Axis};
use crate::context::Context;
use crate::ids::{AxisId, InputId};
use crate::report::{Cause, Each, WayOut, drop_it, end_to_end, way_out};
use crate::run::Run;
use crate::table::{FILE, Table, Variable};
use crate::values::recode::{forget_coding, set_masks};

fn as_it_is() -> WayOut {
    way_out![Each("assume_same"), " keeps its values as they are, and ", drop_it()]
}

/// Shifts indexes into a joined dimension, and refuses those of other kinds, which would break.
pub(super) async fn adjust(cx: &Context<'_>, table: &mut Table, axes: &Axes) -> Result<()> {
    for id in table.variables.ids() {
        let variable = &table.variables[id];
        let Some(first) = variable.first().filter(|_| !cx.assumes_same(variable)) else { continue };
        let text = |name| first.attributes.text(name).unwrap_or_default();
        let axis = |name: &str| axes.seen_from(table, variable.scope, name.trim());
        let own = axes.of(table, variable).first().map(|(_, axis)| *axis);
        let refuse = |detail: String, way_out: WayOut| {
            cx.report.add(Cause::Index, &variable.path, detail, way_out);
        };
        let along = variable.dimensions().first().map_or("DIM", String::as_str);
        let join = |dimension| way_out!["add ", Setting::text("concat", dimension)];

        let samples = text("sample_dimension");
        match (own, axis(samples)) {
            (Some(features), Some(samples)) => {
                check_counts(cx, variable, axes, [features, samples]).await?;
            }
            (Some(_), None) if !samples.is_empty() => {
                refuse(format!("it counts steps of {samples}, which is not joined"), join(samples));
            }
            (None, Some(_)) => refuse(
                format!("it counts each input's steps of {samples}, but is not joined itself"),
                way_out![join(along), " ", Setting::text("order_by", "given")],
            ),
            _ => {}
        }
        if let Some(name) = text("compress").split_whitespace().find(|name| axis(name).is_some()) {
            refuse(format!("it holds positions in a grid that includes {name}"), as_it_is());
        }
        if own.is_some_and(|own| !axes.all[own].is_new)
            && text("cf_role").ends_with("_connectivity")
        {
            refuse("it numbers the elements of each input's own mesh".into(), as_it_is());
        }
        let Some(indexed) = indexed_dimension(&variable.name, &first.attributes).and_then(axis)
        else {
            continue;
        };
        let indexed = &axes.all[indexed];
        // Those of CfRadial are the ends of runs of steps, which must stay together.
        let is_range = text("instance_dimension").is_empty();
        let is_cut =
            |it: InputId| !cx.inputs[it].is_combined() && indexed.placement.runs[it].len() > 1;
        if is_range && own.is_none() && !variable.has(FILE) && variable.parts.len() > 1 {
            let name = &indexed.name;
            refuse(
                format!("it holds each input's steps of {name}, but is not joined"),
                join(along),
            );
        } else if is_range && variable.holders().any(is_cut) {
            refuse(
                format!("sorting would part its steps of {}", indexed.name),
                end_to_end().into(),
            );
        } else {
            shift(cx, &mut table.variables[id], indexed).await?;
        }
    }
    Ok(())
}

/// Counts stay true if both dimensions keep inputs whole and in one order, with no spare samples.
async fn check_counts(
    cx: &Context<'_>,
    counts: &Variable,
    axes: &Axes,
    both: [AxisId; 2],
) -> Result<()> {
    let [features, samples] = both.map(|axis| &axes.all[axis]);
    let [mut order, sample_order] = both.map(|axis| axes.inputs_along(axis));
    order.retain(|input| samples.placement.start(*input).is_some());
    let apart = |axis: &Axis| {
        let end = |input| axis.placement.runs[input].last().map(|run: &Run| run.target().end);
        order.iter().all(|input| axis.keeps_whole(*input))
            && order.is_sorted_by(|a, b| end(*a) <= axis.placement.start(*b))
    };
    if order != sample_order || !apart(features) || !apart(samples) {
        let detail =
            format!("sorting would part {} from its steps of {}", features.name, samples.name);
        cx.report.add(Cause::Index, &counts.path, detail, end_to_end());
        return Ok(());
    }
    for (part, values) in counts.parts.iter().zip(cx.read_parts(&counts.parts).await?) {
        let Some(coding) = Coding::of(&part.array) else { continue };
        let each = coding.numbers(&values).filter_map(|count| coding.present(count)?.as_integer());
        let (total, length) =
            (each.fold(0, i128::saturating_add), samples.lengths[part.input].unwrap_or(0));
        if total != length.into() && order.last() != Some(&part.input) {
            let (file, name) = (cx.name(part.input), &samples.name);
            let detail =
                format!("its counts add up to {total} in {file}, where {name} has {length} steps");
            cx.report.add(Cause::Index, &counts.path, detail, as_it_is());
            break;
        }
    }
    Ok(())
}

/// Points each index at the step of the result that its instance has become.
async fn shift(cx: &Context<'_>, indexes: &mut Variable, instances: &Axis) -> Result<()> {
    // An input that is left out as a duplicate has no steps to point at.
    let is_placed = |input| instances.placement.start(input).is_some();
    indexes.parts.retain(|part| is_placed(part.input) || instances.lengths[part.input] <= Some(0));
    let all_values = cx.read_parts(&indexes.parts).await?;
    let last = Scalar::Int(instances.placement.length().into());
    for (part, values) in indexes.parts.iter_mut().zip(all_values) {
        let Some(coding) = Coding::of(&part.array) else { continue };
        let number = if coding.number.kind() == Number::I64.kind() && coding.number.holds(last) {
            coding.number
        } else {
            Number::I64
        };
        let missing =
            coding.masks.iter().copied().find(|mask| mask.as_f64() < 0.0 && number.holds(*mask));
        let runs = instances.placement.runs_by_origin(part.input);
        let (mut shifted, mut has_missing) =
            (Vec::with_capacity(values.len()), !coding.masks.is_empty());
        for index in coding.numbers(&values).map(|index| coding.valid(index)) {
            let from = index.and_then(|index| u64::try_from(index.as_integer()?).ok());
            let to = from.and_then(|from| Run::destination(&runs, from));
            if let (Some(index), None) = (index, to) {
                let detail = format!(
                    "{index} in {} is not a step of {}",
                    cx.name(part.input),
                    instances.name
                );
                cx.report.add(Cause::Index, &indexes.path, detail, as_it_is());
                return Ok(());
            }
            has_missing |= to.is_none();
            shifted.push(
                to.map_or(missing.unwrap_or(default_fill(number)), |to| Scalar::Int(to.into())),
            );
        }
        part.replace(Values::numbers(number, shifted)?);
        forget_coding(&mut part.array);
        let mask = has_missing.then(|| missing.unwrap_or(default_fill(number)));
        set_masks(&mut part.array, mask.as_slice(), number)?;
    }
    Ok(())
}
