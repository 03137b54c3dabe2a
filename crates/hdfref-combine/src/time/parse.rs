//! The text of time units: the grammar of UDUNITS, and the spellings that real files add to it.

use std::num::Saturating as S;

use super::calendar::{Calendar, Date};
use super::{Clock, DAY, HOUR, MICROSECOND, MILLISECOND, MINUTE, SECOND};

#[rustfmt::skip]
const MONTHS: [&str; 12] = [
    "january", "february", "march", "april", "may", "june", "july", "august", "september",
    "october", "november", "december",
];

pub(super) fn clock(units: &str, calendar: Calendar) -> Option<Clock> {
    let units = units.to_ascii_lowercase();
    let mut text = Text(units.trim());
    let unit = unit(text.take(|c| c.is_alphabetic() || c == '_'), calendar)?;
    text.skip(" \t");
    ["since", "after", "from", "ref", "@"].iter().find(|word| text.eat(word))?;
    Some(Clock { unit, epoch: instant(text.0, calendar)?, calendar })
}

/// The instant that a date, with or without a time and a zone, stands for.
pub(crate) fn instant(text: &str, calendar: Calendar) -> Option<i128> {
    let text = text.to_ascii_lowercase();
    let mut text = Text(text.trim());
    let midnight = calendar.midnight(text.date()?)?;
    text.skip(" \t,_t");
    let time = if text.0.starts_with(|c: char| c.is_ascii_digit()) { text.time()? } else { 0 };
    let zone = text.zone()?;
    text.0.is_empty().then_some((S(midnight) + S(time) - S(zone)).0)
}

/// Months and years count only in calendars where they all have one length.
fn unit(word: &str, calendar: Calendar) -> Option<i128> {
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
