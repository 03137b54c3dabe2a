//! Chooses one type, packing and missing value for a variable, and recodes the parts that differ.

mod numbers;
mod texts;
mod unified;

use hdfref_cf::Coding;
use hdfref_core::Result;
use hdfref_model::{Array, DataType};

pub(crate) use self::unified::{Unified, leader};
use super::types::common;
use crate::blame::vote_on_arrays;
use crate::context::Context;
use crate::report::{Cause, drop_it};
use crate::table::{Part, Variable};

/// Makes the parts read alike, and able to say "missing" if there are `holes`.
///
/// It gives nothing once it has reported a conflict.
pub(crate) async fn unify(
    cx: &Context<'_>,
    variable: &mut Variable,
    holes: bool,
) -> Result<Option<Unified>> {
    let Some(first) = variable.first() else { return Ok(None) };
    let alike =
        |part: &Part| part.array.dtype == first.dtype && part.array.attributes == first.attributes;
    if !holes && variable.parts.iter().all(alike) {
        return Ok(Some(Unified::like(first)));
    }
    let codings: Option<Vec<_>> = variable.parts.iter().map(|it| Coding::of(&it.array)).collect();
    let differ = |codings: &Vec<Coding>| codings.iter().any(|it| Some(it) != codings.first());
    if let Some(codings) = codings.filter(|codings| holes || differ(codings)) {
        return numbers::unify(cx, variable, codings, holes).await;
    }
    let Some(unified) = widen(cx, variable) else { return Ok(None) };
    if unified.dtype.is_text() {
        return texts::unify(cx, variable, unified, holes).await;
    }
    if holes {
        let dtype = unified.dtype;
        let detail = format!("it has holes, and {dtype} has no missing value to fill them with");
        cx.report.add(Cause::Missing, &variable.path, detail, drop_it());
        return Ok(None);
    }
    Ok(Some(unified))
}

/// The type that holds the elements of all parts, with the attributes of most of them.
fn widen(cx: &Context<'_>, variable: &Variable) -> Option<Unified> {
    let lead = &leader(&variable.parts, |part| (part, &part.array.dtype, ()))?.array;
    let wider = |dtype: DataType, part: &Part| common(&dtype, &part.array.dtype);
    let dtype = variable.parts.iter().try_fold(lead.dtype.clone(), wider);
    if dtype.is_none() {
        let fit = |a: &Array, b: &Array| common(&a.dtype, &b.dtype).is_some();
        let vote = vote_on_arrays(cx, &variable.parts, fit, |array| array.dtype.to_string());
        let finding = vote.map_or_else(|| lead.dtype.to_string().into(), |(_, finding)| finding);
        cx.report.add(Cause::Type, &variable.path, finding, drop_it());
    }
    Some(Unified { dtype: dtype?, ..Unified::like(lead) })
}
