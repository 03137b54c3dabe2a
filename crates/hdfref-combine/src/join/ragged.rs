//! Variables whose values are indexes into, or counts of, another dimension.

use hdfref_core::Result;
use hdfref_model::{Number, Scalar, Values};

use crate::context::Context;
use crate::layout::{Axes, Axis, Run};
use crate::report::Cause;
use crate::table::{Table, Variable};
use crate::values::coding::{CODING, Coding, RANGES, default_fill, set_masks};

const AS_IT_IS: &str = "--assume-same {} keeps its values as they are, and --drop {} leaves it out";

/// Shifts the indexes of CF's indexed ragged arrays, and refuses other indexes that would break.
pub(crate) async fn adjust(cx: &Context<'_>, table: &mut Table, axes: &Axes) -> Result<()> {
    for index in 0..table.variables.len() {
        let variable = &table.variables[index];
        let Some(first) = variable.parts.first().filter(|_| !cx.assumes_same(variable)) else {
            continue;
        };
        let text = |name| first.array.attributes.text(name).unwrap_or_default();
        let axis = |name: &str| axes.seen_from(table, variable.scope, name.trim());
        let own = axes.of(table, variable).first().map(|(_, axis)| *axis);
        let refuse = |detail: String, remedy: &str| {
            cx.report.add(Cause::Index, &variable.path, detail, remedy)
        };

        let samples = text("sample_dimension");
        match (own, axis(samples)) {
            (Some(features), Some(samples)) => {
                check_counts(cx, variable, axes, [features, samples]).await?
            }
            (Some(_), None) if !samples.is_empty() => {
                refuse(
                    format!("it counts steps of {samples}, which is not joined"),
                    &format!("add --concat {samples}"),
                );
            }
            (None, Some(_)) => {
                let features = variable.dimensions().first().map_or("DIM", String::as_str);
                let detail =
                    format!("it counts each input's steps of {samples}, but is not joined itself");
                refuse(detail, &format!("add --concat {features} --order-by given"));
            }
            _ => {}
        }
        if let Some(name) = text("compress").split_whitespace().find(|name| axis(name).is_some()) {
            refuse(format!("it holds positions in a grid that includes {name}"), AS_IT_IS);
        }
        if own.is_some_and(|own| !axes.all[own].is_new)
            && text("cf_role").ends_with("_connectivity")
        {
            refuse("it numbers the elements of each input's own mesh".into(), AS_IT_IS);
        }
        if let Some(instances) = axis(text("instance_dimension")) {
            shift(cx, &mut table.variables[index], &axes.all[instances]).await?;
        }
    }
    Ok(())
}

/// Counts stay true if both dimensions keep inputs whole and in one order, with no spare samples.
async fn check_counts(
    cx: &Context<'_>,
    counts: &Variable,
    axes: &Axes,
    both: [usize; 2],
) -> Result<()> {
    let [features, samples] = both.map(|axis| &axes.all[axis]);
    let [mut order, sample_order] = both.map(|axis| axes.inputs_along(axis));
    order.retain(|input| samples.layout.start(*input).is_some());
    let apart = |axis: &Axis| {
        let ends_before = |a: &usize, b: &usize| {
            axis.layout.start(*a).zip(axis.lengths[*a]).map(|(s, l)| s + l) <= axis.layout.start(*b)
        };
        order.iter().all(|input| axis.keeps_whole(*input)) && order.is_sorted_by(ends_before)
    };
    if order != sample_order || !apart(features) || !apart(samples) {
        let detail =
            format!("sorting would part {} from its steps of {}", features.name, samples.name);
        cx.report.add(
            Cause::Index,
            &counts.path,
            detail,
            "--order-by name, given or VAR keeps inputs whole",
        );
        return Ok(());
    }
    for (part, values) in counts.parts.iter().zip(cx.read_parts(&counts.parts).await?) {
        let Some(coding) = Coding::of(&part.array) else { continue };
        let each = coding.numbers(&values).filter_map(|count| coding.valid(count)?.as_integer());
        let (total, length) =
            (each.fold(0, i128::saturating_add), samples.lengths[part.input].unwrap_or(0));
        if total != length.into() && order.last() != Some(&part.input) {
            let (file, name) = (cx.name(part.input), &samples.name);
            let detail =
                format!("its counts add up to {total} in {file}, where {name} has {length} steps");
            cx.report.add(Cause::Index, &counts.path, detail, AS_IT_IS);
            break;
        }
    }
    Ok(())
}

/// Points each index at the step of the result that its instance has become.
async fn shift(cx: &Context<'_>, indexes: &mut Variable, instances: &Axis) -> Result<()> {
    let all_values = cx.read_parts(&indexes.parts).await?;
    let last = Scalar::Int(instances.layout.length().into());
    for (part, values) in indexes.parts.iter_mut().zip(all_values) {
        let Some(coding) = Coding::of(&part.array) else { continue };
        let number = if coding.number.kind() == Number::I64.kind() && coding.number.holds(last) {
            coding.number
        } else {
            Number::I64
        };
        let missing =
            coding.masks.iter().copied().find(|mask| mask.as_f64() < 0.0 && number.holds(*mask));
        let runs = instances.layout.runs_by_origin(part.input);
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
                cx.report.add(Cause::Index, &indexes.path, detail, AS_IT_IS);
                return Ok(());
            }
            has_missing |= to.is_none();
            shifted.push(
                to.map_or(missing.unwrap_or(default_fill(number)), |to| Scalar::Int(to.into())),
            );
        }
        part.replace(Values::numbers(number, shifted)?);
        CODING.iter().chain(&RANGES).for_each(|name| part.array.attributes.remove(name));
        let mask = has_missing.then(|| missing.unwrap_or(default_fill(number)));
        set_masks(&mut part.array, mask.as_slice(), number)?;
    }
    Ok(())
}
