//! The instants that stored numbers stand for.

use hdfref_model::{Attributes, Number, Scalar};

use super::calendar::Calendar;
use super::lengths::{MICROSECOND, MILLISECOND, UNITS};
use super::parse;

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
        let (unit, epoch) = parse::unit_and_epoch(units, calendar)?;
        Some(Self { epoch, unit, calendar })
    }

    /// The clock of `units` such as `hours`, on which a duration is an instant after 1970.
    pub fn of_durations(units: &str, calendar: Calendar) -> Option<Self> {
        let unit = parse::unit(&units.trim().to_ascii_lowercase(), calendar)?;
        Some(Self { epoch: 0, unit, calendar })
    }

    /// The clock that `units` and `calendar` attributes describe.
    pub fn of(attributes: &Attributes) -> Option<Self> {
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
        let value = match value {
            Scalar::Int(value) => return value.checked_mul(self.unit)?.checked_add(self.epoch),
            Scalar::Float(value) => value,
        };
        let fine = Scalar::Float((value * self.unit as f64).trunc())
            .as_integer()?
            .checked_add(self.epoch)?;
        if self.counts_nanoseconds(fine) {
            return Some(fine);
        }
        self.to_the_microsecond(value)
    }

    /// The date to show for `value`. A float is rounded as cftime does it in every calendar, since
    /// nanoseconds would show its noise: `22.750000128` for 22.75.
    pub fn shown_date(self, value: Scalar) -> Option<String> {
        match value {
            Scalar::Float(float) if self.unit > MICROSECOND => {
                self.calendar.format(self.to_the_microsecond(float)?)
            }
            _ => self.date(value),
        }
    }

    fn to_the_microsecond(self, value: f64) -> Option<i128> {
        let whole = |float: f64| Scalar::Float(float).as_integer();
        let unit = self.unit as f64;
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

    /// The date that `value` stands for, such as `2000-01-31 12:00:00`.
    pub fn date(self, value: Scalar) -> Option<String> {
        self.calendar.format(self.instant(value)?)
    }

    /// The value of type `number` that reads back as exactly `instant`, if there is one.
    pub fn value(self, instant: i128, number: Number) -> Option<Scalar> {
        let elapsed = instant.checked_sub(self.epoch)?;
        let value = if number.is_float() {
            Scalar::Float(number.round(elapsed as f64 / self.unit as f64))
        } else {
            Scalar::Int(elapsed.checked_div(self.unit)?)
        };
        let readable = self.unit > 1 || self.counts_nanoseconds(instant);
        (readable && number.holds(value) && self.instant(value)? == instant).then_some(value)
    }

    /// Whether NumPy's dates reach `instant`, so that xarray reads it to the nanosecond.
    pub fn counts_nanoseconds(self, instant: i128) -> bool {
        let spans = [self.epoch, instant, instant.saturating_sub(self.epoch)];
        self.calendar.is_gregorian() && spans.iter().all(|span| i64::try_from(*span).is_ok())
    }
}
