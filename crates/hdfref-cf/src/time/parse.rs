//! The text of time units: the grammar of UDUNITS, and the spellings that real files add to it.

use std::num::Saturating as S;
use std::ops::Range;

use super::calendar::{Calendar, Date};
use super::lengths::{DAY, HOUR, MICROSECOND, MILLISECOND, MINUTE, SECOND};

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
];

/// The unit and the epoch of `units` such as `days since 2000-01-01`.
pub(super) fn unit_and_epoch(units: &str, calendar: Calendar) -> Option<(i128, i128)> {
    let units = units.to_ascii_lowercase();
    let mut text = Text(units.trim());
    let unit = unit(text.take(|c| c.is_alphabetic() || c == '_'), calendar)?;
    text.skip(" \t");
    ["since", "after", "from", "ref", "@"].iter().find(|word| text.eat(word))?;
    Some((unit, calendar.instant(text.0)?))
}

impl Calendar {
    /// The instant that a date, with or without a time and a zone, stands for.
    pub fn instant(self, text: &str) -> Option<i128> {
        let text = text.to_ascii_lowercase();
        let mut text = Text(text.trim());
        let midnight = self.midnight(text.date()?)?;
        let time = text.time_if_any()?;
        let zone = text.zone()?;
        text.0.is_empty().then_some((S(midnight) + S(time) - S(zone)).0)
    }

    /// All the instants that a date stands for: `2000-02` is a month, and `2000-02-03T04` an hour.
    pub fn period(self, text: &str) -> Option<Range<i128>> {
        let start = self.instant(text)?;
        let text = text.to_ascii_lowercase();
        let mut rest = Text(text.trim());
        let Date { year, month, .. } = rest.date()?;
        let date = text.trim().strip_suffix(rest.0)?;
        rest.skip(" \t,_t");
        let time = rest.take(|c| c.is_ascii_digit() || ":.".contains(c));
        let next = |year: i64, month| {
            let first = |year| self.midnight(Date { year, month, day: 1 });
            first(year).or_else(|| first(year.checked_add(1)?))
        };
        let length = match (fields_in(date, 4), fields_in(time, 2)) {
            _ if time.contains('.') => 1,
            (1, 0) => return Some(start..next(year.checked_add(1)?, 1)?),
            (2, 0) if month == 12 => return Some(start..next(year.checked_add(1)?, 1)?),
            (2, 0) => return Some(start..next(year, month.checked_add(1)?)?),
            (_, 0) => DAY,
            (_, 1) => HOUR,
            (_, 2) => MINUTE,
            _ => SECOND,
        };
        Some(start..start.checked_add(length)?)
    }
}

/// How many fields a date or a time states. If they are packed, the first has `width` digits.
fn fields_in(text: &str, width: usize) -> usize {
    let fields: Vec<&str> =
        text.split(|c: char| !c.is_alphanumeric()).filter(|field| !field.is_empty()).collect();
    match fields.as_slice() {
        [packed] => packed.len().saturating_sub(width).div_ceil(2).saturating_add(1),
        _ => fields.len(),
    }
}

/// Months and years count only in calendars where they all have one length.
pub(super) fn unit(word: &str, calendar: Calendar) -> Option<i128> {
    let days = |count: i128| count.saturating_mul(DAY);
    let singular = word.strip_suffix('s').filter(|stem| stem.chars().count() > 1).unwrap_or(word);
    Some(match (singular, calendar) {
        ("nanosecond" | "nanosec" | "nsec" | "ns", _) => 1,
        ("microsecond" | "microsec" | "usec" | "us" | "µs", _) => MICROSECOND,
        ("millisecond" | "millisec" | "msec" | "ms", _) => MILLISECOND,
        ("second" | "sec" | "s", _) => SECOND,
        ("minute" | "min", _) => MINUTE,
        ("hour" | "hr" | "h", _) => HOUR,
        ("day" | "d", _) => DAY,
        ("week", _) => days(7),
        ("month", Calendar::Day360) => days(30),
        ("common_year", _) => days(365),
        _ => return None,
    })
}

/// What is left to read, in lower case.
struct Text<'a>(&'a str);

impl<'a> Text<'a> {
    fn take(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let end = self.0.find(|c| !wanted(c)).unwrap_or(self.0.len());
        let (taken, rest) = self.0.split_at_checked(end).unwrap_or((self.0, ""));
        self.0 = rest;
        taken
    }

    fn skip(&mut self, separators: &str) {
        self.take(|c| separators.contains(c));
    }

    fn eat(&mut self, word: &str) -> bool {
        self.0.strip_prefix(word).map(|rest| self.0 = rest).is_some()
    }

    fn digits(&mut self) -> &'a str {
        self.take(|c| c.is_ascii_digit())
    }

    fn month_name(&mut self) -> Option<u8> {
        let mut ahead = Text(self.0);
        ahead.skip(" -/");
        let word = ahead.take(|c| c.is_ascii_alphabetic());
        let (month, _) =
            (1..=12).zip(MONTHS).find(|(_, m)| word.len() > 2 && m.starts_with(word))?;
        ahead.skip(" -/.,");
        self.0 = ahead.0;
        Some(month)
    }

    fn date(&mut self) -> Option<Date> {
        let date = |year: &str, month, day: &str| {
            Some(Date { year: year.parse().ok()?, month, day: day.parse().ok()? })
        };
        if let Some(month) = self.month_name() {
            let day = self.digits();
            self.skip(" ,");
            return date(Some(self.digits()).filter(|year| year.len() == 4)?, month, day);
        }
        let before_christ = self.eat("-");
        self.eat("+");
        let first = self.digits();
        let date = if let Some(month) = self.month_name() {
            // Only a year of four digits tells 03-jan-2000 from 2000-jan-03.
            match (first, self.digits()) {
                (year, day) | (day, year) if year.len() == 4 => date(year, month, day),
                _ => None,
            }
        } else if let Some(separator) = ["-", "/"].into_iter().find(|mark| self.eat(mark)) {
            let month = self.digits().parse().ok()?;
            let day = if self.eat(separator) { self.digits() } else { "1" };
            // With slashes, a short first field is as likely a day or a month.
            date(first, month, day).filter(|_| separator == "-" || first.len() == 4)
        } else {
            match first.len() {
                ..=4 => date(first, 1, "1"),
                6 => date(first.get(..4)?, first.get(4..)?.parse().ok()?, "1"),
                8 => date(first.get(..4)?, first.get(4..6)?.parse().ok()?, first.get(6..)?),
                _ => None,
            }
        }?;
        Some(Date {
            year: if before_christ { date.year.checked_neg()? } else { date.year },
            ..date
        })
    }

    /// Hours, minutes and seconds, with colons or packed.
    fn fields(&mut self) -> Option<[i128; 3]> {
        let first = self.digits();
        let fields = match first.len() {
            1 | 2 => {
                let mut next = || if self.eat(":") { self.digits() } else { "0" };
                [first, next(), next()]
            }
            3 => [first.get(..1)?, first.get(1..)?, "0"],
            4 => [first.get(..2)?, first.get(2..)?, "0"],
            6 => [first.get(..2)?, first.get(2..4)?, first.get(4..)?],
            _ => return None,
        };
        let [hours, minutes, seconds] = fields.map(|field| field.parse::<u8>().ok());
        Some([hours?, minutes.filter(|m| *m < 60)?, seconds.filter(|s| *s <= 60)?].map(i128::from))
    }

    fn time_if_any(&mut self) -> Option<i128> {
        self.skip(" \t,_t");
        if self.0.starts_with(|c: char| c.is_ascii_digit()) { self.time() } else { Some(0) }
    }

    fn time(&mut self) -> Option<i128> {
        let start = self.0;
        let [hours, minutes, seconds] = self.fields()?;
        let mut time = S(hours) * S(HOUR) + S(minutes) * S(MINUTE) + S(seconds) * S(SECOND);
        let read = start.strip_suffix(self.0)?;
        if self.eat(".") {
            let decimals: i128 = format!("{:0<9.9}", self.digits()).parse().ok()?;
            let has_seconds = read.matches(':').count() == 2 || read.len() == 6;
            time += Some(decimals).filter(|decimals| has_seconds || *decimals == 0)?;
        }
        Some(time.0).filter(|time| *time <= DAY)
    }

    /// How far ahead of UTC the time is.
    fn zone(&mut self) -> Option<i128> {
        self.skip(" \t(");
        for name in ["z", "utc", "gmt", "ut"] {
            self.eat(name);
            self.skip(" )");
        }
        if self.0.is_empty() {
            return Some(0);
        }
        let behind = self.eat("-");
        self.eat("+");
        let [hours @ ..24, minutes, 0] = self.fields()? else { return None };
        let offset = S(hours) * S(HOUR) + S(minutes) * S(MINUTE);
        Some(if behind { -offset } else { offset }.0)
    }
}
