//! The calendars of CF, as counts of days from 1970.

use std::num::Saturating as S;

use super::lengths::{DAY, SECOND};

/// Years beyond this are refused, which keeps every count of days far from overflowing.
const MOST_YEARS: i64 = 99_999_999;
/// The day that the Gregorian calendar began, 1582-10-15.
const REFORM: i64 = -141_427;
/// The year and month that each of UTC's leap seconds came just before.
#[rustfmt::skip]
const LEAP_SECONDS: [(i64, u8); 27] = [
    (1972, 7), (1973, 1), (1974, 1), (1975, 1), (1976, 1), (1977, 1), (1978, 1), (1979, 1),
    (1980, 1), (1981, 7), (1982, 7), (1983, 7), (1985, 7), (1988, 1), (1990, 1), (1991, 1),
    (1992, 7), (1993, 7), (1994, 7), (1996, 1), (1997, 7), (1999, 1), (2006, 1), (2009, 1),
    (2012, 7), (2015, 7), (2017, 1),
];

/// How dates are counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Calendar {
    /// Julian until 1582-10-04, then Gregorian.
    Standard,
    /// Gregorian throughout.
    Proleptic,
    /// A leap year every fourth year.
    Julian,
    /// 365 days in every year.
    NoLeap,
    /// 366 days in every year.
    AllLeap,
    /// Twelve months of 30 days.
    Day360,
    /// Gregorian, with leap seconds.
    Utc,
    /// Gregorian, in atomic time.
    Tai,
}

/// A day as people write it. The standard and Julian calendars have no year 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Date {
    /// The year.
    pub year: i64,
    /// The month, from 1.
    pub month: u8,
    /// The day of the month, from 1.
    pub day: u8,
}

impl Calendar {
    /// The calendar that a `calendar` attribute names. An empty one is the standard calendar.
    pub fn parse(name: &str) -> Option<Self> {
        Some(match name.trim().to_ascii_lowercase().as_str() {
            "" | "standard" | "gregorian" => Self::Standard,
            "proleptic_gregorian" => Self::Proleptic,
            "julian" => Self::Julian,
            "noleap" | "no_leap" | "365_day" | "365_days" => Self::NoLeap,
            "all_leap" | "366_day" | "366_days" => Self::AllLeap,
            "360_day" | "360_days" => Self::Day360,
            "utc" => Self::Utc,
            "tai" => Self::Tai,
            _ => return None,
        })
    }

    /// The name that CF prefers.
    pub fn name(self) -> &'static str {
        match self {
            Self::Standard => "standard",
            Self::Proleptic => "proleptic_gregorian",
            Self::Julian => "julian",
            Self::NoLeap => "noleap",
            Self::AllLeap => "all_leap",
            Self::Day360 => "360_day",
            Self::Utc => "utc",
            Self::Tai => "tai",
        }
    }

    /// Whether it is one of the two calendars that agree from October 1582 on.
    pub fn is_gregorian(self) -> bool {
        matches!(self, Self::Standard | Self::Proleptic)
    }

    /// Whether those two calendars give `instant` the same date.
    pub fn is_after_reform(instant: i128) -> bool {
        instant.div_euclid(DAY) >= REFORM.into()
    }

    /// The instant at which `date` begins, if the calendar has that date.
    pub fn midnight(self, date: Date) -> Option<i128> {
        let leaps = LEAP_SECONDS.partition_point(|month| *month <= (date.year, date.month));
        let leaps = if self == Self::Utc { i128::try_from(leaps).ok()? } else { 0 };
        Some((S(i128::from(self.day_number(date)?)) * S(DAY) + S(leaps) * S(SECOND)).0)
    }

    /// `instant` as `2000-01-31 12:00:00`, with as many decimals as it needs.
    pub fn format(self, instant: i128) -> Option<String> {
        let mut day = i64::try_from(instant.div_euclid(DAY)).ok()?;
        if self.midnight(self.date(day)?)? > instant {
            day = day.checked_sub(1)?;
        }
        let date = self.date(day)?;
        let time = instant.checked_sub(self.midnight(date)?)?;
        // A leap second is second 60 of the day's last minute.
        let minutes = (time / SECOND / 60).min(1439);
        let seconds = (S(time / SECOND) - S(minutes) * S(60)).0;
        let decimals = format!(".{:09}", time % SECOND);
        Some(format!(
            "{}{:04}-{:02}-{:02} {:02}:{:02}:{seconds:02}{}",
            if date.year < 0 { "-" } else { "" },
            date.year.unsigned_abs(),
            date.month,
            date.day,
            minutes / 60,
            minutes % 60,
            decimals.trim_end_matches('0').trim_end_matches('.'),
        ))
    }

    fn day_number(self, date: Date) -> Option<i64> {
        let year = match (self, date.year) {
            (Self::Standard | Self::Julian, 0) => return None,
            (Self::Standard | Self::Julian, ..0) => date.year.checked_add(1)?,
            _ => date.year,
        };
        if self == Self::Standard {
            let gregorian = Self::Proleptic.day_number(date).filter(|day| *day >= REFORM);
            return gregorian.or(Self::Julian.day_number(date).filter(|day| *day < REFORM));
        }
        let exists = (-MOST_YEARS..=MOST_YEARS).contains(&year)
            && (1..=12).contains(&date.month)
            && (1..=self.month_length(year, date.month)).contains(&date.day);
        let before: i64 =
            (1..date.month).map(|month| i64::from(self.month_length(year, month))).sum();
        exists.then(|| (S(self.new_year(year)) + S(before) + S(date.day.into()) - S(1)).0)
    }

    fn date(self, day: i64) -> Option<Date> {
        if self == Self::Standard {
            return if day < REFORM { Self::Julian } else { Self::Proleptic }.date(day);
        }
        let (mut year, mut beyond) = (-MOST_YEARS, MOST_YEARS);
        while beyond.abs_diff(year) > 1 {
            let middle = year.midpoint(beyond);
            *(if self.new_year(middle) <= day { &mut year } else { &mut beyond }) = middle;
        }
        let mut rest = day.checked_sub(self.new_year(year)).filter(|rest| *rest >= 0)?;
        for month in 1..=12 {
            let length = self.month_length(year, month).into();
            if rest < length {
                let skips_zero = self == Self::Julian && year <= 0;
                let year = if skips_zero { year.checked_sub(1)? } else { year };
                return Some(Date { year, month, day: u8::try_from(rest).ok()?.checked_add(1)? });
            }
            rest = rest.checked_sub(length)?;
        }
        None
    }

    /// The day number of the first of January, counting a year 0.
    fn new_year(self, year: i64) -> i64 {
        let years = S(year) - S(1970);
        let every = |period: i64| S((S(year) - S(1)).0.div_euclid(period));
        let days = match self {
            Self::Day360 => years * S(360),
            Self::NoLeap => years * S(365),
            Self::AllLeap => years * S(366),
            // The Julian calendar had 492 leap days before 1970, and was then 13 days behind.
            Self::Julian => years * S(365) + every(4) - S(492) + S(13),
            _ => years * S(365) + every(4) - every(100) + every(400) - S(477),
        };
        days.0
    }

    fn month_length(self, year: i64, month: u8) -> u8 {
        let days_in_year = self.new_year(year.saturating_add(1)).abs_diff(self.new_year(year));
        match (days_in_year, month) {
            (360, _) | (_, 4 | 6 | 9 | 11) => 30,
            (366, 2) => 29,
            (_, 2) => 28,
            _ => 31,
        }
    }
}
