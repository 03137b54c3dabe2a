//! Reads all the times of a family, and writes them anew on one clock.

use hdfref_cf::time::{DAY, MICROSECOND, UNITS};
use hdfref_cf::{Clock, Coding, NAN, default_fill};
use hdfref_core::{Error, Result};
use hdfref_model::{ByteOrder, Number, Scalar, Values};

use super::family::Family;
use crate::context::Context;
use crate::ids::InputId;
use crate::values::recode::{forget_coding, set_masks};
use crate::values::types::common_number;

/// No reader has dates farther from 1970 than this.
const FARTHEST: i128 = i64::MAX as i128 * DAY / 1_000_000;

pub(super) struct Instants {
    /// For each part of the family, each element's instant unless it is missing.
    by_part: Vec<Vec<Option<i128>>>,
    /// The first value of each part that is neither.
    pub(super) undated: Vec<Undated>,
}

pub(super) struct Undated {
    pub(super) path: String,
    pub(super) input: InputId,
    pub(super) value: Scalar,
}

impl Instants {
    pub(super) fn present(&self) -> impl Iterator<Item = i128> {
        self.by_part.iter().flatten().flatten().copied()
    }
}

pub(super) async fn read(cx: &Context<'_>, family: &Family, clocks: &[Clock]) -> Result<Instants> {
    let (mut by_part, mut undated, mut clocks) = (Vec::new(), Vec::new(), clocks.iter());
    for variable in &family.0 {
        let values = cx.read_parts(&variable.parts).await?;
        for ((part, values), clock) in variable.parts.iter().zip(values).zip(&mut clocks) {
            let Some(coding) = Coding::of(&part.array) else { continue };
            let instant = |value| {
                clock.instant(value).filter(|at| at.saturating_abs() < FARTHEST).ok_or(value)
            };
            match coding
                .numbers(&values)
                .map(|n| coding.valid(n).map(instant).transpose())
                .collect()
            {
                Ok(instants) => by_part.push(instants),
                Err(value) => {
                    undated.push(Undated { path: variable.path.clone(), input: part.input, value });
                }
            }
        }
    }
    Ok(Instants { by_part, undated })
}

/// Replaces the family's values, on the clock and in the type nearest to `lead` that lose nothing.
pub(super) fn rewrite(family: &mut Family, lead: Clock, mut instants: Instants) -> Result<Clock> {
    let parent = family.0.iter().take(1).flat_map(|variable| &variable.parts);
    let own =
        parent.filter_map(|part| Some(Coding::of(&part.array)?.decoded)).reduce(common_number);
    let own = own.unwrap_or(Number::F64).with_order(ByteOrder::Little);
    let mut choice = choose(lead, own, &instants);
    if choice.is_none() {
        // Over centuries, nanoseconds overflow. They are then only the noise of floats.
        for at in instants.by_part.iter_mut().flatten().flatten() {
            *at = floor(at.saturating_add(MICROSECOND / 2), MICROSECOND);
        }
        choice = choose(lead, own, &instants);
    }
    let (clock, number) = choice.ok_or_else(|| {
        let error = Error::unsupported("no type holds all of these times");
        error.in_object(family.path()).with_remedy("combine a shorter period")
    })?;
    let missing = if number.is_float() { NAN } else { default_fill(number) };
    let mut by_part = instants.by_part.into_iter();
    for variable in &mut family.0 {
        let instants: Vec<_> = by_part.by_ref().take(variable.parts.len()).collect();
        let has_missing = instants.iter().flatten().any(Option::is_none);
        for (part, instants) in variable.parts.iter_mut().zip(instants) {
            let value =
                |at: Option<i128>| at.and_then(|at| clock.value(at, number)).unwrap_or(missing);
            part.replace(Values::numbers(number, instants.into_iter().map(value))?);
            forget_coding(&mut part.array);
            if has_missing {
                set_masks(&mut part.array, &[missing], number)?;
            }
        }
    }
    Ok(clock)
}

fn floor(instant: i128, unit: i128) -> i128 {
    instant.saturating_sub(instant.rem_euclid(unit))
}

fn choose(lead: Clock, own: Number, instants: &Instants) -> Option<(Clock, Number)> {
    let first_day = floor(instants.present().min().unwrap_or(lead.epoch), DAY);
    let in_integers = [lead.epoch, first_day, 0].into_iter().flat_map(|epoch| {
        let units = UNITS.into_iter().filter(|(unit, _)| *unit <= lead.unit);
        units.map(move |(unit, _)| (Clock { epoch, unit, ..lead }, Number::I64))
    });
    let wide = if own.is_float() { Number::F64 } else { Number::I64 };
    let mut candidates = [(lead, own), (lead, wide)].into_iter().chain(in_integers);
    candidates.find(|(clock, number)| {
        let fits = |at| clock.value(at, *number).is_some_and(|v| !v.same_as(default_fill(*number)));
        clock.units().is_some() && instants.present().all(fits)
    })
}
