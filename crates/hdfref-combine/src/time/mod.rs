//! CF time: calendars, units, and the instants that stored numbers stand for.
//!
//! An instant is a count of nanoseconds from 1970-01-01 of its calendar.

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

mod calendar;
mod parse;

use hdfref_model::{Attributes, Number, Scalar};

pub use calendar::Calendar;
pub(crate) use calendar::Date;
pub(crate) use parse::instant;

pub(crate) const MICROSECOND: i128 = 1_000;
const MILLISECOND: i128 = 1_000_000;
pub(crate) const SECOND: i128 = 1_000_000_000;
pub(crate) const MINUTE: i128 = 60 * SECOND;
pub(crate) const HOUR: i128 = 60 * MINUTE;
pub(crate) const DAY: i128 = 24 * HOUR;

/// The units that every reader knows, longest first.
pub(crate) const UNITS: [(i128, &str); 7] = [
    (DAY, "days"),
    (HOUR, "hours"),
    (MINUTE, "minutes"),
    (SECOND, "seconds"),
    (MILLISECOND, "milliseconds"),
    (MICROSECOND, "microseconds"),
    (1, "nanoseconds"),
];

/// What the numbers of a time variable count, and from when.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Clock {
    /// The instant that 0 stands for.
    pub epoch: i128,
    /// Nanoseconds in one unit.
    pub unit: i128,
    /// How dates are counted.
    pub calendar: Calendar,
}

impl Clock {
    /// The clock of `units` such as `days since 2000-01-01`, if they have one clear meaning.
    pub fn parse(units: &str, calendar: Calendar) -> Option<Self> {
        parse::clock(units, calendar)
    }

    /// The clock that `units` and `calendar` attributes describe.
    pub(crate) fn of(attributes: &Attributes) -> Option<Self> {
        let units = attributes.text("units")?;
        Self::parse(units, Calendar::parse(attributes.text("calendar").unwrap_or_default())?)
    }

    /// Its units, spelled canonically and in UTC, unless readers have no word for its unit.
    pub fn units(self) -> Option<String> {
        let (_, name) = UNITS.iter().find(|(unit, _)| *unit == self.unit)?;
        Some(format!("{name} since {}", self.calendar.format(self.epoch)?))
    }

    /// The instant that `value` stands for.
    ///
    /// Floats are rounded as xarray rounds them: to nanoseconds where NumPy's dates reach, and
    /// otherwise, as cftime does, to microseconds.
    pub fn instant(self, value: Scalar) -> Option<i128> {
        let whole = |float: f64| Scalar::Float(float).as_integer();
        let value = match value {
            Scalar::Int(value) => return value.checked_mul(self.unit)?.checked_add(self.epoch),
            Scalar::Float(value) => value,
        };
        let unit = self.unit as f64;
        let fine = whole((value * unit).trunc())?.checked_add(self.epoch)?;
        if self.counts_nanoseconds(fine) {
            return Some(fine);
        }
        let mut micros = whole((value.fract() * unit / 1e3).round_ties_even())?
            .checked_add(whole(value.trunc())?.checked_mul(self.unit)? / MICROSECOND)?;
        if self.unit > MILLISECOND {
            // One microsecond off a whole second is the float's noise.
            micros = match micros.rem_euclid(1_000_000) {
                1 => micros.checked_sub(1)?,
                999_999 => micros.checked_add(1)?,
                _ => micros,
            };
        }
        micros.checked_mul(MICROSECOND)?.checked_add(self.epoch)
    }

    /// The value of type `number` that reads back as exactly `instant`, if there is one.
    pub(crate) fn value(self, instant: i128, number: Number) -> Option<Scalar> {
        let elapsed = instant.checked_sub(self.epoch)?;
        let value = if number.is_float() {
            Scalar::Float(number.round(elapsed as f64 / self.unit as f64))
        } else {
            Scalar::Int(elapsed.checked_div(self.unit)?)
        };
        let readable = self.unit > 1 || self.counts_nanoseconds(instant);
        (readable && number.holds(value) && self.instant(value)? == instant).then_some(value)
    }

    fn counts_nanoseconds(self, instant: i128) -> bool {
        let spans = [self.epoch, instant, instant.saturating_sub(self.epoch)];
        self.calendar.is_gregorian() && spans.iter().all(|span| i64::try_from(*span).is_ok())
    }
}
