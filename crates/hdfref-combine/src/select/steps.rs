//! The steps of a dimension that a slice or a range of labels picks.

use std::ops::RangeInclusive;

use hdfref_cf::{Clock, Coding};
use hdfref_core::{Error, Result};
use hdfref_model::{Array, Scalar, Values};

use crate::run::Run;
use crate::values::keys::{self, Key};

/// Separate runs of steps in one selection.
pub(super) const MOST_RUNS: usize = 1 << 21;

/// What `slice`, such as `1:-1:2` or `3`, picks of `length` steps, as in Python.
pub(super) fn by_position(slice: &str, length: u64) -> Result<Vec<Run>> {
    let wrong = || Error::invalid("expected START:STOP:STEP, each optional, or one index");
    let field =
        |word: &str| (!word.is_empty()).then(|| word.parse::<i64>().map(i128::from)).transpose();
    let fields: Result<Vec<_>, _> = slice.split(':').map(str::trim).map(field).collect();
    let length = i128::from(length);
    let from_start = |index: i128| if index < 0 { index.saturating_add(length) } else { index };
    let (start, stop, step) = match *fields.map_err(|_| wrong())? {
        [Some(index)] if !(0..length).contains(&from_start(index)) => return Ok(Vec::new()),
        [Some(index)] => (Some(index), Some(from_start(index).saturating_add(1)), 1),
        [start, stop] | [start, stop, None] => (start, stop, 1),
        [start, stop, Some(step)] if step != 0 => (start, stop, step),
        _ => return Err(wrong()),
    };
    let (low, high) = if step > 0 { (0, length) } else { (-1, length.saturating_sub(1)) };
    let clamped =
        |index: Option<i128>, end| index.map_or(end, |it| from_start(it).clamp(low, high));
    let (first, end) = match step > 0 {
        true => (clamped(start, low), clamped(stop, high)),
        false => (clamped(start, high), clamped(stop, low)),
    };
    let narrow = |index: i128| u64::try_from(index).unwrap_or(0);
    let mut runs = Vec::new();
    if step == 1 {
        Run::append(
            &mut runs,
            Run { from: narrow(first), to: 0, count: narrow(end.saturating_sub(first)) },
        );
        return Ok(runs);
    }
    let steps = std::iter::successors(Some(first), |index| index.checked_add(step));
    let steps = steps.take_while(|index| if step > 0 { *index < end } else { *index > end });
    runs.extend(steps.zip(0..).take(MOST_RUNS).map(|(from, to)| Run {
        from: narrow(from),
        to,
        count: 1,
    }));
    if runs.len() == MOST_RUNS {
        return Err(Error::invalid(format!("it picks over {MOST_RUNS} separate steps")));
    }
    Ok(runs)
}

/// What `range`, such as `10..20` or one label, picks of the `values` of `coordinate`.
///
/// As in xarray, both ends are included, the first is the one nearer to step 0, and a date stands
/// for all that it leaves unsaid.
pub(super) fn by_label(range: &str, coordinate: &Array, values: &Values) -> Result<Vec<Run>> {
    let (from, to) = range.split_once("..").unwrap_or((range, range));
    let end = |text: &str| (!text.is_empty()).then(|| labels(text, coordinate)).transpose();
    let (from, to) = (end(from.trim())?, end(to.trim())?);
    let keys = keys::absolute(coordinate, values);
    let reaches = |key: &Key, end: &Option<RangeInclusive<Key>>, from_below: bool| {
        end.as_ref()
            .is_none_or(|end| if from_below { key >= end.start() } else { key <= end.end() })
    };
    let present = || keys.iter().flatten();
    let rises = present().is_sorted();
    let is_picked: Vec<bool> = if rises || present().rev().is_sorted() || !range.contains("..") {
        let is_within = |key| reaches(key, &from, rises) && reaches(key, &to, !rises);
        keys.iter().map(|key| key.as_ref().is_some_and(is_within)).collect()
    } else {
        let position = |end: &RangeInclusive<Key>| {
            let mut found =
                keys.iter().zip(0..).filter(|it| it.0.as_ref().is_some_and(|it| end.contains(it)));
            let only = found.next().filter(|_| found.next().is_none()).map(|(_, step)| step);
            only.ok_or_else(|| {
                Error::invalid("its labels are not sorted, so each end must be just one of them")
            })
        };
        let steps = from.as_ref().map_or(Ok(0), position)?
            ..=to.as_ref().map_or(Ok(usize::MAX), position)?;
        (0..keys.len()).map(|step| steps.contains(&step)).collect()
    };
    let mut runs = Vec::new();
    for ((from, _), to) in (0..).zip(is_picked).filter(|(_, is_picked)| *is_picked).zip(0..) {
        Run::append(&mut runs, Run { from, to, count: 1 });
    }
    Ok(runs)
}

/// The first and the last label of a coordinate, in words.
pub(super) fn extent(coordinate: &Array, values: &Values) -> String {
    let (keys, clock) = (keys::decoded(coordinate, values), Clock::of(&coordinate.attributes));
    let show = |key: Option<&Key>| key.map_or("nothing".into(), |key| key.show(clock));
    format!("from {} to {}", show(keys.iter().flatten().next()), show(keys.iter().flatten().last()))
}

/// The keys of `coordinate` that `text` stands for.
fn labels(text: &str, coordinate: &Array) -> Result<RangeInclusive<Key>> {
    let Some(coding) = Coding::of(coordinate) else {
        return Ok(Key::Text(text.into())..=Key::Text(text.into()));
    };
    if let Some(Clock { calendar, .. }) = Clock::of(&coordinate.attributes) {
        let no_date =
            || Error::invalid(format!("{text} is no date of the calendar {}", calendar.name()));
        let period = calendar.period(text).ok_or_else(no_date)?;
        let [first, last] = [period.start, period.end.saturating_sub(1)].map(Scalar::Int);
        return Ok(Key::Number(first)..=Key::Number(last));
    }
    let float = || text.parse::<f64>().ok().filter(|it| !it.is_nan());
    let number = match text.parse() {
        Ok(integer) if !coding.decoded.is_float() => Some(Scalar::Int(integer)),
        _ => float().map(|float| Scalar::Float(coding.decoded.round(float))),
    };
    let number =
        number.ok_or_else(|| Error::invalid(format!("{text} is no number, as its labels are")))?;
    Ok(Key::Number(number)..=Key::Number(number))
}
