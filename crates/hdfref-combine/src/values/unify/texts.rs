//! Gives the parts of a variable of strings or characters one missing value.

use hdfref_cf::MASKS;
use hdfref_core::Result;
use hdfref_model::{Array, DataType, Values};

use super::unified::Unified;
use crate::context::Context;
use crate::report::{Cause, drop_it};
use crate::table::Variable;

/// The texts that mean "missing" in `attributes`. `_FillValue` comes first.
fn masks(attributes: &hdfref_model::Attributes) -> Vec<Vec<u8>> {
    let listed = MASKS.iter().filter_map(|name| attributes.get(name)).flat_map(Values::elements);
    listed.filter_map(|element| element.text().map(Vec::from)).collect()
}

fn single(text: &[u8], dtype: &DataType) -> Result<Values> {
    Ok(Values::strings([text]).cast(dtype)?.reshaped(Vec::new()))
}

/// `unified` has the type for all parts, and the attributes of most.
pub(super) async fn unify(
    cx: &Context<'_>,
    variable: &mut Variable,
    mut unified: Unified,
    holes: bool,
) -> Result<Option<Unified>> {
    let fitting = |array: &Array| {
        let mut masks = masks(&array.attributes);
        masks.retain(|mask| single(mask, &array.dtype).is_ok());
        masks
    };
    let own: Vec<_> = variable.parts.iter().map(|part| fitting(&part.array)).collect();
    let mut mask = own.iter().flatten().next().cloned().unwrap_or_default();
    if own.iter().any(|masks| Some(masks) != own.first()) {
        let values = cx.read_parts(&variable.parts).await?;
        let is_data = |text: &Vec<u8>| {
            let holds = |values: &Values| values.elements().any(|it| it.text() == Some(text));
            values.iter().zip(&own).any(|(values, masks)| !masks.contains(text) && holds(values))
        };
        let mut candidates = masks(&unified.attributes);
        candidates.extend(own.iter().flatten().cloned().chain([Vec::new()]));
        candidates.dedup();
        let fits = |text: &Vec<u8>| single(text, &unified.dtype).is_ok();
        let Some(free) = candidates.into_iter().find(|text| fits(text) && !is_data(text)) else {
            let detail = "the missing value of each input is data in another".to_owned();
            cx.report.add(Cause::Type, &variable.path, detail, drop_it());
            return Ok(None);
        };
        mask = free;
        for ((part, values), masks) in variable.parts.iter_mut().zip(&values).zip(&own) {
            let texts = || values.elements().filter_map(|element| element.text());
            let moves = |text: &[u8]| text != mask && masks.iter().any(|own| own == text);
            if texts().any(moves) {
                let mended = texts().map(|text| if moves(text) { &mask } else { text });
                part.replace(Values::strings(mended).cast(&unified.dtype)?);
            }
        }
        unified.attributes.remove("missing_value");
        unified.attributes.set("_FillValue", single(&mask, &unified.dtype)?);
    }
    unified.fill = holes.then(|| single(&mask, &unified.dtype)).transpose()?;
    Ok(Some(unified))
}
