//! Brings the times of all inputs onto one clock, without moving any instant.

use std::collections::BTreeMap;

use hdfref_core::{Error, Result};
use hdfref_model::{Array, Attributes, ByteOrder, Number, Recode, Scalar, Values};

use super::coding::{CODING, Coding, NAN, RANGES, default_fill, recode, set_masks};
use super::meaning::ASSUME_SAME;
use crate::context::{Context, element_count};
use crate::report::{Cause, shown};
use crate::table::{Part, Recent, Table, Variable};
use hdfref_cf::time::{Calendar, Clock, DAY, MICROSECOND, UNITS};

/// Times up to this many are read, so that a type can be chosen that holds each one exactly.
const MOST_READ: u64 = 1 << 22;

/// Durations are rebased as times since this epoch.
const ZERO: &str = " since 1970-01-01 00:00:00";

/// Rebases every variable whose time units differ, together with its bounds.
pub(crate) async fn rebase(cx: &Context<'_>, table: &mut Table) -> Result<()> {
    let mut done = vec![false; table.variables.len()];
    let families: Vec<_> = (0..done.len()).map(|index| (index, table.bounds_of(index))).collect();
    // Parents go first, and take their bounds along.
    let (parents, others): (Vec<_>, Vec<_>) =
        families.into_iter().partition(|(_, b)| !b.is_empty());
    for (index, bounds) in parents.into_iter().chain(others) {
        let members: Vec<usize> = [index].into_iter().chain(bounds).filter(|m| !done[*m]).collect();
        if done[index] || !members.iter().any(|member| varies(&table.variables[*member])) {
            continue;
        }
        let mut family: Vec<Variable> =
            members.iter().map(|member| std::mem::take(&mut table.variables[*member])).collect();
        rebase_family(cx, &mut family).await?;
        for (member, variable) in members.into_iter().zip(family) {
            (table.variables[member], done[member]) = (variable, true);
        }
    }
    Ok(())
}

fn spelling(attributes: &Attributes) -> [Option<&str>; 2] {
    ["units", "calendar"].map(|name| attributes.text(name))
}

/// Whether xarray wrote it from durations, for which it picks a unit file by file.
fn is_duration(variable: &Variable) -> bool {
    let says_so =
        |set: &Attributes| set.text("dtype").is_some_and(|t| t.starts_with("timedelta64"));
    variable.attribute_sets().all(says_so)
}

fn varies(variable: &Variable) -> bool {
    let mut spellings = variable.attribute_sets().map(spelling);
    spellings.next().is_some_and(|first| spellings.any(|other| other != first))
}

fn calendar(array: &Array) -> std::result::Result<Calendar, String> {
    let name = array.attributes.text("calendar").unwrap_or_default();
    Calendar::parse(name).ok_or_else(|| name.to_lowercase())
}

fn report_calendars(
    cx: &Context<'_>,
    variable: &Variable,
    agree: impl Fn(&Array, &Array) -> bool,
) -> bool {
    let show =
        |array: &Array| calendar(array).map_or_else(|name| name, |known| known.name().into());
    let detail = cx.disagreement(&variable.parts, agree, show);
    detail
        .map(|detail| cx.report.add(Cause::Calendar, &variable.path, detail, ASSUME_SAME))
        .is_some()
}

/// The first of `family` is a variable, and the rest are its bounds.
async fn rebase_family(cx: &Context<'_>, family: &mut [Variable]) -> Result<()> {
    let compatible = |a: &Array, b: &Array| match (calendar(a), calendar(b)) {
        (Ok(a), Ok(b)) if a.is_gregorian() && b.is_gregorian() => true,
        (a, b) => a == b,
    };
    if cx.assumes_same(&family[0]) {
        family.iter_mut().for_each(take_first_calendar);
    } else if report_calendars(cx, &family[0], compatible) {
        give_up(family);
        return Ok(());
    }
    // Units that are not times, or not clear ones, are left to the check of meanings.
    let Some(clocks) = clocks(family) else { return Ok(()) };
    let lead = leading_clock(family, &clocks);
    let all = || clocks.iter().flatten();
    let numeric = family.iter().flat_map(|v| &v.parts).all(|p| p.array.dtype.number().is_some());
    if all().all(|clock| *clock == lead) || !numeric {
        return if numeric && varies_in_units(family) && lead.units().is_some() {
            relabel(family, lead, false)
        } else {
            Ok(())
        };
    }
    let mixed = all().any(|clock| clock.calendar != lead.calendar);
    let count = family.iter().map(|v| element_count(&v.parts)).fold(0, u64::saturating_add);
    let instants = if count <= MOST_READ { Some(read(cx, family, &clocks).await?) } else { None };
    let earliest = match &instants {
        Some(instants) => instants.iter().flatten().flatten().flatten().min().copied(),
        None => all().map(|clock| clock.epoch).min(),
    };
    if mixed && earliest.is_some_and(|earliest| !Calendar::is_after_reform(earliest)) {
        report_calendars(cx, &family[0], |a, b| calendar(a) == calendar(b));
        give_up(family);
        return Ok(());
    }
    let clock = match instants {
        Some(instants) => rewrite(family, lead, instants)?,
        None => recode_all(cx, family, &clocks, lead)?,
    };
    relabel(family, clock, true)?;
    let units = shown(family[0].parts[0].array.attributes.get("units"));
    cx.note(&format!("{}: times are rebased to {units}", family[0].path));
    Ok(())
}

fn varies_in_units(family: &[Variable]) -> bool {
    family.iter().any(|variable| {
        let mut units = variable.attribute_sets().map(|set| set.text("units"));
        units.next().is_some_and(|first| units.any(|other| other != first))
    })
}

/// Leaves out times that cannot be compared, so that the one conflict causes no others.
fn give_up(family: &mut [Variable]) {
    family.iter_mut().for_each(|variable| variable.parts.clear());
}

fn take_first_calendar(variable: &mut Variable) {
    let first = variable.parts.first().and_then(|p| p.array.attributes.get("calendar").cloned());
    for part in &mut variable.parts {
        match &first {
            Some(calendar) => part.array.attributes.set("calendar", calendar.clone()),
            None => part.array.attributes.remove("calendar"),
        }
    }
}

/// The clock of each part of each variable. Bounds inherit what they do not state.
fn clocks(family: &[Variable]) -> Option<Vec<Vec<Clock>>> {
    let clock = |part: &Part| {
        let [units, calendar] = spelling(&part.array.attributes);
        let parent = family[0].part(part.input).map(|parent| spelling(&parent.array.attributes));
        let [parent_units, parent_calendar] = parent.unwrap_or_default();
        let calendar = Calendar::parse(calendar.or(parent_calendar).unwrap_or_default())?;
        let units = units.or(parent_units)?;
        if is_duration(&family[0]) {
            Clock::parse(&format!("{units}{ZERO}"), calendar)
        } else {
            Clock::parse(units, calendar)
        }
    };
    family.iter().map(|variable| variable.parts.iter().map(clock).collect()).collect()
}

/// The clock of over two thirds of the times, or else the earliest.
fn leading_clock(family: &[Variable], clocks: &[Vec<Clock>]) -> Clock {
    let mut weights: BTreeMap<Clock, u128> = BTreeMap::new();
    for (part, clock) in family[0].parts.iter().zip(&clocks[0]) {
        *weights.entry(*clock).or_default() += u128::from(part.element_count());
    }
    let total: u128 = weights.values().sum();
    let most = weights.iter().find(|(_, weight)| **weight * 3 > total * 2);
    most.or(weights.first_key_value()).map_or(clocks[0][0], |(clock, _)| *clock)
}

/// For each variable and part, each element's instant unless it is missing.
type Instants = Vec<Vec<Vec<Option<i128>>>>;

async fn read(cx: &Context<'_>, family: &[Variable], clocks: &[Vec<Clock>]) -> Result<Instants> {
    let mut instants = Vec::new();
    for (variable, clocks) in family.iter().zip(clocks) {
        let values = cx.read_parts(&variable.parts).await?;
        let convert = |((part, values), clock): ((&Part, Values), &Clock)| {
            let Some(coding) = Coding::of(&part.array) else { return Ok(Vec::new()) };
            let instant = |value: Scalar| {
                let dated = clock
                    .instant(value)
                    .filter(|at| at.abs() < i128::from(i64::MAX) * DAY / 1_000_000);
                dated.ok_or_else(|| no_date(cx, variable, part, value))
            };
            coding.numbers(&values).map(|n| coding.valid(n).map(instant).transpose()).collect()
        };
        instants.push(
            variable.parts.iter().zip(values).zip(clocks).map(convert).collect::<Result<_>>()?,
        );
    }
    Ok(instants)
}

fn no_date(cx: &Context<'_>, variable: &Variable, part: &Part, value: Scalar) -> Error {
    Error::invalid(format!("{value} is neither a date nor a declared missing value"))
        .in_file(cx.name(part.input))
        .in_object(&variable.path)
        .with_remedy("give it a _FillValue, or leave it out with --drop")
}

/// Replaces the family's values, on the clock and in the type nearest to `lead` that lose nothing.
fn rewrite(family: &mut [Variable], lead: Clock, mut instants: Instants) -> Result<Clock> {
    let own = family[0].parts.iter().filter_map(|part| Coding::of(&part.array));
    let own = own.map(|coding| coding.decoded).reduce(super::types::common_number);
    let own = own.unwrap_or(Number::F64).with_order(ByteOrder::Little);
    let mut choice = choose(lead, own, &instants);
    if choice.is_none() {
        // Over centuries, nanoseconds overflow. They are then only the noise of floats.
        let all = instants.iter_mut().flatten().flatten().flatten();
        all.for_each(|at| *at = (*at + MICROSECOND / 2).div_euclid(MICROSECOND) * MICROSECOND);
        choice = choose(lead, own, &instants);
    }
    let unfit = || {
        Error::unsupported("no type holds all of these times")
            .with_remedy("combine a shorter period")
    };
    let (clock, number) = choice.ok_or_else(|| unfit().in_object(&family[0].path))?;
    let missing = if number.is_float() { NAN } else { default_fill(number) };
    for (variable, instants) in family.iter_mut().zip(instants) {
        let has_missing = instants.iter().flatten().any(Option::is_none);
        for (part, instants) in variable.parts.iter_mut().zip(instants) {
            let value =
                |at: Option<i128>| at.and_then(|at| clock.value(at, number)).unwrap_or(missing);
            part.replace(Values::numbers(number, instants.into_iter().map(value))?);
            CODING.iter().for_each(|name| part.array.attributes.remove(name));
            if has_missing {
                set_masks(&mut part.array, &[missing], number)?;
            }
        }
    }
    Ok(clock)
}

fn choose(lead: Clock, own: Number, instants: &Instants) -> Option<(Clock, Number)> {
    let all = || instants.iter().flatten().flatten().flatten().copied();
    let first_day = all().min().unwrap_or(lead.epoch).div_euclid(DAY) * DAY;
    let in_integers = [lead.epoch, first_day].into_iter().flat_map(|epoch| {
        let units = UNITS.into_iter().filter(|(unit, _)| *unit <= lead.unit);
        units.map(move |(unit, _)| (Clock { epoch, unit, ..lead }, Number::I64))
    });
    let wide = if own.is_float() { Number::F64 } else { Number::I64 };
    let mut candidates = [(lead, own), (lead, wide)].into_iter().chain(in_integers);
    candidates.find(|(clock, number)| {
        let fits = |at| clock.value(at, *number).is_some_and(|v| !v.same_as(default_fill(*number)));
        clock.units().is_some() && all().all(fits)
    })
}

/// Shifts times that are too many to read, as they are read later.
fn recode_all(
    cx: &Context<'_>,
    family: &mut [Variable],
    clocks: &[Vec<Clock>],
    lead: Clock,
) -> Result<Clock> {
    let divides = |unit: &i128| {
        clocks.iter().flatten().all(|c| c.unit % unit == 0 && (c.epoch - lead.epoch) % unit == 0)
    };
    let unit = UNITS.into_iter().map(|(unit, _)| unit).find(divides).unwrap_or(1);
    let target = Clock { unit, ..lead };
    let is_whole = |part: &Part| Coding::of(&part.array).is_some_and(|c| !c.decoded.is_float());
    let whole = family.iter().flat_map(|variable| &variable.parts).all(is_whole);
    if !whole {
        cx.note(&format!("{}: rebased times are rounded to float64", family[0].path));
    }
    let to = if whole { Number::I64 } else { Number::F64 };
    let recent = &mut Recent::default();
    let parts = family.iter_mut().flat_map(|variable| &mut variable.parts);
    for (Part { array, .. }, clock) in parts.zip(clocks.iter().flatten()) {
        let Some(coding) = Coding::of(array) else { continue };
        if (clock.unit, clock.epoch, coding.number) == (unit, lead.epoch, to) && !coding.is_packed()
        {
            continue;
        }
        let mut missing = coding.masks.clone();
        if coding.is_packed() {
            coding.unpack(array, recent)?;
            missing.clear();
        } else {
            coding.settle_sign(array, recent)?;
            missing.extend(coding.unwritten());
        }
        let scaling =
            Some((Scalar::Int(clock.unit / unit), Scalar::Int((clock.epoch - lead.epoch) / unit)));
        let missing_as = whole.then(|| default_fill(to));
        recode(
            array,
            &Recode { valid: [None; 2], unsigned: false, missing, scaling, to, missing_as },
            recent,
        );
        set_masks(array, missing_as.as_slice(), to)?;
    }
    Ok(target)
}

/// States `clock` on the variable, and on those bounds that had stated their own.
fn relabel(family: &mut [Variable], clock: Clock, moved: bool) -> Result<()> {
    let bare = |units: String| {
        if is_duration(&family[0]) {
            units.strip_suffix(ZERO).map(String::from)
        } else {
            Some(units)
        }
    };
    let units = clock.units().and_then(bare).ok_or_else(|| {
        Error::unsupported("no units fit all of these times").in_object(&family[0].path)
    })?;
    let texts =
        [("units", Values::text(&units)), ("calendar", Values::text(clock.calendar.name()))];
    for variable in family {
        let stated = texts
            .iter()
            .filter(|(name, _)| variable.attribute_sets().any(|set| set.get(name).is_some()));
        let stated: Vec<_> = stated.collect();
        for Part { array, .. } in &mut variable.parts {
            stated.iter().for_each(|(name, text)| array.attributes.set(name, text.clone()));
            RANGES.iter().filter(|_| moved).for_each(|name| array.attributes.remove(name));
        }
    }
    Ok(())
}
