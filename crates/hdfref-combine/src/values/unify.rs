//! Chooses one type, packing and missing value for a variable, and recodes the parts that differ.

use std::collections::HashMap;
use std::hash::Hash;

use hdfref_core::Result;
use hdfref_model::{Attributes, DataType, Number, Recode, Scalar, Values};

use super::coding::{Coding, NAN, default_fill, recode, set_masks};
use super::types::{common, common_number};
use crate::context::{Context, WINDOW};
use crate::report::Cause;
use crate::table::{Part, Recent};

/// Bytes of one variable that may be read to learn whether its missing values clash.
const SCAN_BYTES: u64 = 32 << 20;

/// How the joined variable is stored.
pub(crate) struct Unified {
    pub(crate) dtype: DataType,
    /// Those of them that make a coding are true of the joined variable.
    pub(crate) attributes: Attributes,
    /// Whether stored numbers changed, other than the missing ones.
    pub(crate) rescaled: bool,
    /// What holes hold, if it has any.
    pub(crate) fill: Option<Values>,
}

/// Makes `parts` read alike, and able to say "missing" if there are `holes`. Nothing on a conflict.
pub(crate) async fn unify(
    cx: &Context<'_>,
    path: &str,
    parts: &mut [Part],
    holes: bool,
) -> Result<Option<Unified>> {
    let Some(first) = parts.first().map(|part| &part.array) else { return Ok(None) };
    let alike =
        |part: &Part| part.array.dtype == first.dtype && part.array.attributes == first.attributes;
    if !holes && parts.iter().all(alike) {
        return Ok(Some(Unified::like(&parts[0])));
    }
    let Some(codings) = codings(parts) else { return unify_others(cx, path, parts, holes) };
    if !holes && codings.iter().all(|coding| *coding == codings[0]) {
        return unify_others(cx, path, parts, holes);
    }
    unify_numbers(cx, parts, codings, holes).await.map(Some)
}

impl Unified {
    fn like(part: &Part) -> Self {
        let (dtype, attributes) = (part.array.dtype.clone(), part.array.attributes.clone());
        Self { dtype, attributes, rescaled: false, fill: None }
    }
}

fn codings(parts: &[Part]) -> Option<Vec<Coding>> {
    parts.iter().map(|part| Coding::of(&part.array)).collect()
}

/// The index of a part whose `class` has the most elements, among those of the highest `rank`.
pub(crate) fn leader<'a, C: Eq + Hash, R: Ord>(
    parts: &'a [Part],
    class: impl Fn(usize, &'a Part) -> C,
    rank: impl Fn(usize) -> R,
) -> usize {
    let mut classes: HashMap<C, (usize, u64)> = HashMap::new();
    for (index, part) in parts.iter().enumerate() {
        let (_, weight) = classes.entry(class(index, part)).or_insert((index, 0));
        *weight = weight.saturating_add(part.element_count());
    }
    let best = classes
        .into_values()
        .max_by_key(|(index, weight)| (rank(*index), *weight, usize::MAX - index));
    best.map_or(0, |(index, _)| index)
}

/// Parts that differ at most in the layout of their elements.
fn unify_others(
    cx: &Context<'_>,
    path: &str,
    parts: &[Part],
    holes: bool,
) -> Result<Option<Unified>> {
    let lead = &parts[leader(parts, |_, part| &part.array.dtype, |_| ())];
    let widen = |dtype, part: &Part| common(&dtype, &part.array.dtype);
    let Some(dtype) = parts.iter().try_fold(lead.array.dtype.clone(), widen) else {
        let fit =
            |a: &hdfref_model::Array, b: &hdfref_model::Array| common(&a.dtype, &b.dtype).is_some();
        let detail = cx.disagreement(parts, fit, |array| array.dtype.to_string());
        cx.report.add(Cause::Type, path, detail.unwrap_or_default(), "--drop {} leaves it out");
        return Ok(None);
    };
    if holes && !dtype.is_text() {
        let detail = format!("it has holes, and {dtype} has no missing value to fill them with");
        cx.report.add(Cause::Missing, path, detail, "--drop {} leaves it out");
        return Ok(None);
    }
    let fill = holes.then(|| Values::zeroed(dtype.clone(), Vec::new())).transpose()?;
    Ok(Some(Unified { dtype, fill, ..Unified::like(lead) }))
}

async fn unify_numbers(
    cx: &Context<'_>,
    parts: &mut [Part],
    mut codings: Vec<Coding>,
    holes: bool,
) -> Result<Unified> {
    let recent = &mut Recent::default();
    let repack = codings.iter().any(|coding| coding.factors() != codings[0].factors());
    let rescaled = repack || codings.iter().any(|coding| coding.sign_flipped);
    for (part, coding) in parts.iter_mut().zip(&mut codings) {
        if repack && coding.is_packed() {
            coding.unpack(&mut part.array, recent)?;
        } else {
            coding.settle_sign(&mut part.array, recent)?;
        }
        *coding = Coding::of(&part.array).unwrap_or_else(|| coding.clone());
    }

    let widest = codings.iter().fold(codings[0].number, |all, c| common_number(all, c.number));
    let rank = |index: usize| {
        let coding = &codings[index];
        let says_missing = widest.is_float() || !coding.masks.is_empty();
        (coding.is_packed(), says_missing, coding.number == widest)
    };
    let class = |index: usize, part: &Part| {
        (part.array.dtype.number(), &codings[index].masks, codings[index].is_packed())
    };
    let lead = leader(parts, class, rank);
    let mut result = parts[lead].array.clone();
    result.dtype = common(&result.dtype, &widest.into()).unwrap_or(widest.into());
    let mut number = result.dtype.number().unwrap_or(widest);

    let mut masks = codings[lead].masks.clone();
    if masks.is_empty() && !number.is_float() {
        let borrowed = codings.iter().find_map(|coding| coding.masks.first().copied());
        masks.extend(borrowed.or(holes.then(|| default_fill(number))));
    }
    let recoded = match needs_of_masks(cx, parts, &codings, &masks).await? {
        Some(recoded) => recoded,
        None => {
            // A missing value of one input is data in another. Only NaN is safe in all of them.
            number = common_number(number, Number::F32);
            result.dtype = number.into();
            masks.clear();
            codings.iter().map(|coding| !coding.masks.is_empty()).collect()
        }
    };
    for ((part, coding), _) in parts.iter_mut().zip(&codings).zip(recoded).filter(|(_, is)| *is) {
        let (missing, missing_as) = (coding.masks.clone(), masks.first().copied());
        let step = Recode {
            valid: [None; 2],
            unsigned: false,
            missing,
            scaling: None,
            to: number,
            missing_as,
        };
        recode(&mut part.array, &step, recent);
    }
    if masks != codings[lead].masks || widest != codings[lead].number {
        set_masks(&mut result, &masks, number)?;
    }
    let fill = holes.then(|| Values::numbers(number, [masks.first().copied().unwrap_or(NAN)]));
    let fill = fill.transpose()?.map(|fill| fill.reshaped(Vec::new()));
    Ok(Unified { dtype: result.dtype, attributes: result.attributes, rescaled, fill })
}

/// Which parts must be recoded to use `masks`, or nothing if one of those is data in some part.
///
/// Parts too big to look into are recoded, which fails on meeting such a value.
async fn needs_of_masks(
    cx: &Context<'_>,
    parts: &[Part],
    codings: &[Coding],
    masks: &[Scalar],
) -> Result<Option<Vec<bool>>> {
    let shared = |number: Scalar| masks.iter().any(|mask| mask.same_as(number));
    let may_clash = |coding: &Coding| {
        masks.iter().any(|mask| coding.number.holds(*mask) && !coding.masks(*mask))
    };
    let mut recoded: Vec<bool> = codings
        .iter()
        .map(|coding| may_clash(coding) || !coding.masks.iter().all(|mask| shared(*mask)))
        .collect();
    let suspects: Vec<usize> = (0..parts.len()).filter(|index| recoded[*index]).collect();
    let sizes = suspects.iter().map(|index| parts[*index].array.logical_size());
    if sizes.fold(0, u64::saturating_add) > SCAN_BYTES {
        let unguarded = masks.len() > 1 && codings.iter().any(may_clash);
        return Ok((!unguarded).then_some(recoded));
    }
    let scan = async |index: usize| {
        let (part, coding) = (&parts[index], &codings[index]);
        let values = cx.read(part, &hdfref_model::Span::all(&part.array.shape)).await?;
        let clashes = coding.numbers(&values).any(|n| shared(n) && !coding.masks(n));
        Ok((clashes, coding.numbers(&values).any(|n| coding.masks(n) && !shared(n))))
    };
    let found = cx.job.workers.try_join(WINDOW, suspects.iter().copied().map(scan)).await?;
    for (index, (clashes, has_own)) in suspects.into_iter().zip(found) {
        if clashes {
            return Ok(None);
        }
        recoded[index] = has_own;
    }
    Ok(Some(recoded))
}
