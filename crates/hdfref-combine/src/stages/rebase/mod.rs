//! Stage 5: brings the times of all inputs onto one clock, without moving any instant.
//!
//! It comes before inputs are placed or compared, so that equal numbers then mean equal times.
//! Times are read, and given the nearest clock and type that hold each exactly. Those that are too
//! many for that are shifted as they are read later.

mod family;
mod rewrite;
mod shift;

use hdfref_cf::{Calendar, Clock};
use hdfref_core::{Error, ErrorKind, Result, Setting, message};
use hdfref_model::Array;

use self::family::Family;
use super::sort_out::Sorted;
use crate::blame::{blame, vote_on_arrays};
use crate::context::Context;
use crate::ids::InputId;
use crate::report::{Cause, Finding, WayOut, assume_or_drop, drop_it, way_out};
use crate::table::Variable;
use crate::values::meaning::correct;
use crate::words::shown;

/// Times up to this many are read, so that a type can be chosen that holds each one exactly.
const MOST_READ: u64 = 1 << 22;
/// The same, for floats that no shift keeps exact.
const MOST_READ_AT_NEED: u64 = 1 << 24;

pub(super) async fn run(cx: &Context<'_>, mut sorted: Sorted) -> Result<Sorted> {
    let table = &mut sorted.table;
    let mut done = table.variables.map(|_| false);
    let mut families: Vec<_> = table.variables.ids().map(|id| (id, table.family(id))).collect();
    // Parents go first, and take their bounds along.
    families.sort_by_key(|(_, members)| members.len() == 1);
    for (id, mut members) in families {
        members.retain(|member| !done[*member]);
        if done[id] || !members.iter().any(|member| family::varies(&table.variables[*member])) {
            continue;
        }
        let mut family =
            Family(members.iter().map(|it| std::mem::take(&mut table.variables[*it])).collect());
        let odd = rebase(cx, &mut family).await?;
        for (member, variable) in members.into_iter().zip(family.0) {
            (table.variables[member], done[member]) = (variable, true);
        }
        table.remove_inputs(&odd);
    }
    Ok(sorted)
}

/// What is wrong with some inputs of a family.
struct Fault {
    cause: Cause,
    path: String,
    finding: Finding,
    way_out: WayOut,
}

/// Gives the inputs that it has reported as odd.
async fn rebase(cx: &Context<'_>, family: &mut Family) -> Result<Vec<InputId>> {
    let mut all_odd = Vec::new();
    while let Some(Fault { cause, path, finding, way_out }) = attempt(cx, family).await? {
        let odd = finding.odd_inputs();
        cx.report.add(cause, &path, finding, way_out);
        // Times that cannot be compared are left out, so that the one conflict causes no others.
        for variable in &mut family.0 {
            variable.parts.retain(|it| !odd.is_empty() && odd.binary_search(&it.input).is_err());
        }
        all_odd.extend(odd);
    }
    Ok(all_odd)
}

async fn attempt(cx: &Context<'_>, family: &mut Family) -> Result<Option<Fault>> {
    if family.0.first().is_some_and(|parent| cx.assumes_same(parent)) {
        family.take_first_calendar();
    }
    let Some(parent) = family.0.first().filter(|it| !it.parts.is_empty()) else { return Ok(None) };
    let compatible = |a: &Array, b: &Array| match (calendar(a), calendar(b)) {
        (Ok(a), Ok(b)) if a.is_gregorian() && b.is_gregorian() => true,
        (a, b) => a == b,
    };
    if let Some(fault) = other_calendars(cx, parent, compatible) {
        return Ok(Some(fault));
    }
    let Some(clocks) = family.clocks() else { return Ok(unclear_units(cx, family)) };
    let Some(lead) = family.leading_clock(&clocks) else { return Ok(None) };
    if clocks.iter().all(|clock| *clock == lead) {
        let respell = family.varies_in_units() && lead.units().is_some();
        return if respell { family.relabel(lead).map(|()| None) } else { Ok(None) };
    }
    let (count, shifted) = (family.element_count(), shift::target(family, &clocks, lead));
    let instants = match shifted {
        Some(_) if count > MOST_READ => None,
        _ if count > MOST_READ_AT_NEED => return Err(too_many(parent, count)),
        _ => Some(rewrite::read(cx, family, &clocks).await?),
    };
    if let Some(fault) = instants.as_ref().and_then(|it| no_dates(cx, family, &it.undated)) {
        return Ok(Some(fault));
    }
    let epoch = clocks.iter().map(|clock| clock.epoch).min();
    let earliest = instants.as_ref().map_or(epoch, |instants| instants.present().min());
    if earliest.is_some_and(|earliest| !Calendar::is_after_reform(earliest))
        && let Some(fault) = other_calendars(cx, parent, |a, b| calendar(a) == calendar(b))
    {
        return Ok(Some(fault));
    }
    let clock: Clock = match (instants, shifted) {
        (Some(instants), _) => rewrite::rewrite(family, lead, instants)?,
        (None, target) => shift::shift(family, &clocks, target.unwrap_or(lead))?,
    };
    family.relabel(clock)?;
    if let Some((path, array)) = family.0.first().and_then(|it| Some((&it.path, it.first()?))) {
        cx.note(format!("{path}: times are rebased to {}", shown(array.attributes.get("units"))));
    }
    Ok(None)
}

fn calendar(array: &Array) -> std::result::Result<Calendar, String> {
    let name = array.attributes.text("calendar").unwrap_or_default();
    Calendar::parse(name).ok_or_else(|| name.to_lowercase())
}

fn other_calendars(
    cx: &Context<'_>,
    variable: &Variable,
    agree: impl Fn(&Array, &Array) -> bool,
) -> Option<Fault> {
    let show = |array: &Array| calendar(array).map_or_else(|name| name, |it| it.name().into());
    let (usual, finding) = vote_on_arrays(cx, &variable.parts, agree, show)?;
    let way_out = correct(&variable.path, "calendar", &usual.attributes);
    Some(Fault { cause: Cause::Calendar, path: variable.path.clone(), finding, way_out })
}

/// Units that are no clear times are left to the check of meanings, unless they are of bounds that
/// would have to move with their parent.
fn unclear_units(cx: &Context<'_>, family: &Family) -> Option<Fault> {
    let (parent, bounds) = family.0.split_first()?;
    let clocks: Option<Vec<Clock>> = parent.parts.iter().map(|it| family.clock(it)).collect();
    clocks.filter(|clocks| clocks.iter().any(|clock| Some(clock) != clocks.first()))?;
    let parts = bounds.iter().flat_map(|it| it.parts.iter().map(move |part| (&it.path, part)));
    let (path, part) = { parts }.find(|(_, part)| family.clock(part).is_none())?;
    let (units, file) = (shown(part.array.attributes.get("units")), cx.name(part.input));
    let detail = format!("its units {units} in {file} cannot move with those of {}", parent.path);
    let inherit = Setting::text("drop_attr", &format!("{path}:units"));
    let way_out = way_out![inherit, " gives it its parent's, ", assume_or_drop()];
    Some(Fault { cause: Cause::Units, path: path.clone(), finding: detail.into(), way_out })
}

fn no_dates(cx: &Context<'_>, family: &Family, undated: &[rewrite::Undated]) -> Option<Fault> {
    let rewrite::Undated { path, value, input } = undated.first()?;
    let how = "it holds a value that is neither a date nor declared missing";
    let odd: Vec<_> = undated.iter().filter(|it| it.path == *path).map(|it| it.input).collect();
    let detail = format!("in {}, {how}, such as {value} in {}", cx.names(&odd), cx.name(*input));
    let finding = blame(cx, detail, (&odd, how), family.0.first()?.holders());
    let mask = Setting::pair("set_attr", &format!("{path}:missing_value"), &value.to_string());
    let way_out = way_out![mask, " takes it as missing, and ", drop_it()];
    Some(Fault { cause: Cause::Date, path: path.clone(), finding, way_out })
}

fn too_many(variable: &Variable, count: u64) -> Error {
    let cause = format!(
        "rebasing it exactly takes reading {count} floats, past the limit of {MOST_READ_AT_NEED}"
    );
    let drop = Setting::text("drop", &variable.path);
    let remedy = message!["combine fewer inputs, or leave it out with ", drop];
    Error::new(ErrorKind::Limit, cause).in_object(&variable.path).with_remedy(remedy)
}
