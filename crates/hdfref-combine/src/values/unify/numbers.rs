//! Gives the parts of a variable of numbers one type, packing, missing value and valid range.

use hdfref_cf::{Coding, NAN, NOT_A_TIME, ValidRange, default_fill};
use hdfref_core::{Result, Setting, message};
use hdfref_model::{Number, Scalar, Values};

use super::unified::{SCAN_BYTES, Unified, leader};
use crate::context::{Context, WINDOW};
use crate::table::{Part, Recent, Variable};
use crate::values::recode::{masking, recode, set_masks, settle_sign, unpack};
use crate::values::types::{common, common_number};

/// The numbers that mean "missing" in the result.
struct Masking {
    masks: Vec<Scalar>,
    range: ValidRange,
}

impl Masking {
    fn masks(&self, number: Scalar) -> bool {
        self.masks.iter().any(|mask| mask.same_as(number))
    }

    /// Whether `number` is data by `coding`, and would be missing in the result.
    fn hides(&self, coding: &Coding, number: Scalar) -> bool {
        self.masks(number) && !coding.masks(number) && coding.range.contains(number)
    }

    /// Whether `number` is missing by `coding`, and would be data in the result.
    fn reveals(&self, coding: &Coding, number: Scalar) -> bool {
        let out_of_range = !coding.range.contains(number) && self.range.contains(number);
        !self.masks(number) && (coding.masks(number) || out_of_range)
    }

    fn may_hide(&self, coding: &Coding) -> bool {
        self.masks.iter().any(|mask| coding.number.holds(*mask) && self.hides(coding, *mask))
    }

    fn may_reveal(&self, coding: &Coding) -> bool {
        !coding.range.covers(self.range) || !coding.masks.iter().all(|mask| self.masks(*mask))
    }
}

pub(super) async fn unify(
    cx: &Context<'_>,
    variable: &mut Variable,
    mut codings: Vec<Coding>,
    holes: bool,
) -> Result<Option<Unified>> {
    let recent = &mut Recent::default();
    if cx.assumes_same(variable) {
        take_first_range(&mut codings);
    }
    share_packing(&mut variable.parts, &mut codings, recent)?;
    let widest = codings.iter().map(|it| it.number).reduce(common_number).unwrap_or(Number::F64);
    let lead = leader(variable.parts.iter().zip(&codings), |(part, coding)| {
        let says_missing = widest.is_float() || !coding.masks.is_empty();
        let class = (part.array.dtype.number(), &coding.masks, coding.is_packed());
        (part, class, (coding.is_packed(), says_missing, coding.number == widest))
    });
    let Some((mut result, lead)) = lead.map(|(part, it)| (part.array.clone(), it.clone())) else {
        return Ok(None);
    };
    result.dtype = common(&result.dtype, &widest.into()).unwrap_or(widest.into());
    let mut number = result.dtype.number().unwrap_or(widest);

    let range = codings.iter().map(|it| it.range).reduce(ValidRange::hull).unwrap_or_default();
    let ranges_differ = codings.iter().any(|coding| !coding.range.covers(range));
    let mut target = Masking { masks: lead.masks.clone(), range };
    let mut is_invented = false;
    if target.masks.is_empty() && !number.is_float() {
        let borrowed = codings.iter().find_map(|coding| coding.masks.first().copied());
        is_invented = borrowed.is_none();
        target.masks.extend(borrowed.or((holes || ranges_differ).then(|| default_fill(number))));
    }
    for coding in codings.iter_mut().filter(|coding| coding.masks.is_empty()) {
        // To netCDF, its default fill is missing wherever a variable names no other.
        coding.masks.extend(coding.unwritten().filter(|fill| target.masks(*fill)));
    }
    let recoded = match to_recode(cx, variable, &codings, &target).await? {
        Some(recoded) => recoded,
        None => {
            // A missing value of one input is data in another. Only NaN is safe in all of them.
            number = common_number(number, Number::F32);
            result.dtype = number.into();
            target.masks.clear();
            codings.iter().map(|coding| target.may_reveal(coding)).collect()
        }
    };
    if is_invented && !holes && !recoded.contains(&true) {
        target.masks.clear();
    }
    let mask = target.masks.first().copied();
    let parts = variable.parts.iter_mut().zip(&codings).zip(recoded);
    for ((part, coding), _) in parts.filter(|(_, is_recoded)| *is_recoded) {
        recode(&mut part.array, &masking(coding, number, mask), recent);
    }
    let retyped = number.with_order(lead.number.order()) != lead.number;
    let mut pieces = variable.parts.iter().flat_map(|part| &part.array.pieces);
    if mask.is_none()
        && number.is_float()
        && (holes || pieces.any(|it| !it.encoding.recodes.is_empty()))
    {
        // Unlike xarray, netCDF4 masks NaN only where it is declared.
        set_masks(&mut result, &[NAN], number)?;
    } else if retyped || target.masks != lead.masks || mask == Some(NOT_A_TIME) {
        set_masks(&mut result, &target.masks, number)?;
    }
    if retyped || ranges_differ || Coding::of(&result).is_some_and(|it| it.range != lead.range) {
        range.state(&mut result.attributes, number)?;
    }
    let fill = holes.then(|| Values::numbers(number, [mask.unwrap_or(NAN)])).transpose()?;
    let fill = fill.map(|fill| fill.reshaped(Vec::new()));
    Ok(Some(Unified { fill, ..Unified::like(&result) }))
}

fn take_first_range(codings: &mut [Coding]) {
    let Some((first, others)) = codings.split_first_mut() else { return };
    let packed_alike = others.iter_mut().filter(|other| other.factors() == first.factors());
    packed_alike.for_each(|other| other.range = first.range);
}

/// Unpacks the parts if they are not all packed alike, and gives each the sign that it means.
fn share_packing(parts: &mut [Part], codings: &mut [Coding], recent: &mut Recent) -> Result<()> {
    let factors = codings.first().map(Coding::factors);
    let repack = codings.iter().any(|coding| Some(coding.factors()) != factors);
    for (part, coding) in parts.iter_mut().zip(codings) {
        if repack && coding.is_packed() {
            unpack(coding, &mut part.array, recent)?;
            *coding = Coding::of(&part.array).unwrap_or_else(|| coding.clone());
        } else {
            settle_sign(coding, &mut part.array, recent)?;
            coding.sign_flipped = false;
        }
    }
    Ok(())
}

/// Which parts must be recoded for `target`, or nothing if one of its masks is data in some part.
///
/// Parts too big to look into are recoded, which fails on meeting such a value.
async fn to_recode(
    cx: &Context<'_>,
    variable: &Variable,
    codings: &[Coding],
    target: &Masking,
) -> Result<Option<Vec<bool>>> {
    let is_suspect = |coding: &Coding| target.may_hide(coding) || target.may_reveal(coding);
    let parts = || variable.parts.iter().zip(codings);
    let sizes = parts().filter(|it| is_suspect(it.1)).map(|(part, _)| part.array.logical_size());
    if sizes.fold(0, u64::saturating_add) > SCAN_BYTES {
        if codings.iter().any(|coding| !coding.range.covers(target.range)) {
            cx.note(message![
                format!("{}: its valid ranges differ, so inputs are copied", variable.path),
                " to mask what lies outside their own; ",
                Setting::text("drop_attr", &format!("{}:valid_*", variable.path)),
                " takes all values as data"
            ]);
        }
        let unguarded = target.masks.len() > 1 && codings.iter().any(|it| target.may_hide(it));
        return Ok((!unguarded).then(|| codings.iter().map(is_suspect).collect()));
    }
    let scan = async |part: &Part, coding: &Coding| {
        if !is_suspect(coding) {
            return Ok(Some(false));
        }
        let values = cx.read_whole(part).await?;
        let clashes = coding.numbers(&values).any(|number| target.hides(coding, number));
        Ok((!clashes).then(|| coding.numbers(&values).any(|it| target.reveals(coding, it))))
    };
    let scans: Vec<_> = parts().map(|(part, coding)| scan(part, coding)).collect();
    Ok(cx.job.workers.try_join(WINDOW, scans).await?.into_iter().collect())
}
