//! CF time, against cftime and the examples of UDUNITS and CF.

use hdfref_cf::{Calendar, Clock};
use hdfref_model::Scalar;
use proptest::prelude::*;

fn canonical(units: &str, calendar: Calendar) -> Option<String> {
    Clock::parse(units, calendar)?.units()
}

#[test]
fn dates_equal_those_of_cftime() {
    let rows = include_str!("../../../testdata/cf_time.tsv").lines();
    assert_eq!(rows.clone().count(), 288);
    for row in rows {
        let fields: Vec<&str> = row.split('\t').collect();
        let calendar = Calendar::parse(fields[0]).unwrap();
        let clock = Clock::parse(fields[1], calendar).unwrap();
        let instant = clock.instant(Scalar::Float(fields[2].parse().unwrap())).unwrap();
        // cftime stops at microseconds.
        let instant = (instant + 500).div_euclid(1000) * 1000;
        assert_eq!(calendar.format(instant).unwrap(), fields[3], "{row}");
    }
}

#[test]
fn real_spellings_are_understood() {
    for (spelled, meant) in [
        ("seconds since 1992-10-8 15:15:42.5 -6:00", "seconds since 1992-10-08 21:15:42.5"),
        ("hours since 2000-1-1 06:00:00 0:00", "hours since 2000-01-01 06:00:00"),
        ("Hours Since 2000-01-02T00:00:00Z", "hours since 2000-01-02 00:00:00"),
        ("hr after 2000-01-02 03:00 +0530", "hours since 2000-01-01 21:30:00"),
        ("s @ 19700101T000001 UTC", "seconds since 1970-01-01 00:00:01"),
        ("secs since 2000-01-01 00:00:00 UTC+1", "seconds since 1999-12-31 23:00:00"),
        ("days since Jan 3, 2000", "days since 2000-01-03 00:00:00"),
        ("day since 15-OCT-1901 12:00:00", "days since 1901-10-15 12:00:00"),
        ("d since 1-1-1 00:00:0.0", "days since 0001-01-01 00:00:00"),
        ("days since 1850", "days since 1850-01-01 00:00:00"),
        ("days since 1850-02", "days since 1850-02-01 00:00:00"),
        ("min since 2020/03/01_06", "minutes since 2020-03-01 06:00:00"),
        ("ms since 2020-03-01 24:00", "milliseconds since 2020-03-02 00:00:00"),
    ] {
        assert_eq!(canonical(spelled, Calendar::Standard).as_deref(), Some(meant), "{spelled}");
    }
}

#[test]
fn unclear_units_are_not_guessed() {
    for units in [
        "months since 2000-01-01",
        "years since 2000-01-01",
        "days since 01/02/03",
        "days since 03-jan-04",
        "days since 2001-02-29",
        "days since 1582-10-10",
        "days since 0000-01-01",
        "hours since 2000-01-01 06:00 PM",
        "hours since 2000-01-01 00:00 CET",
        "hours since 2000-01-01 6.5",
        "days since the start",
        "kelvin since 2000-01-01",
    ] {
        assert_eq!(Clock::parse(units, Calendar::Standard), None, "{units}");
    }
}

#[test]
fn utc_counts_its_leap_seconds() {
    let clock = Clock::parse("seconds since 2016-12-31 23:59:58", Calendar::Utc).unwrap();
    let date = |seconds| Calendar::Utc.format(clock.instant(Scalar::Int(seconds)).unwrap());
    assert_eq!(date(2).unwrap(), "2016-12-31 23:59:60");
    assert_eq!(date(3).unwrap(), "2017-01-01 00:00:00");
}

#[test]
fn a_date_stands_for_all_that_it_leaves_unsaid() {
    for (text, calendar, end) in [
        ("2000", Calendar::Standard, "2001-01-01 00:00:00"),
        ("2000-12", Calendar::NoLeap, "2001-01-01 00:00:00"),
        ("200002", Calendar::Standard, "2000-03-01 00:00:00"),
        ("2000-02-30", Calendar::Day360, "2000-03-01 00:00:00"),
        ("20000228", Calendar::Standard, "2000-02-29 00:00:00"),
        ("2000-02-28T06", Calendar::Standard, "2000-02-28 07:00:00"),
        ("2000-02-28 06:30Z", Calendar::Standard, "2000-02-28 06:31:00"),
        ("20000228T063015", Calendar::Standard, "2000-02-28 06:30:16"),
    ] {
        assert_eq!(calendar.format(calendar.period(text).unwrap().end).unwrap(), end, "{text}");
    }
    assert_eq!(Calendar::Standard.period("2000-02-30"), None);
}

proptest! {
    #[test]
    fn canonical_units_parse_to_the_same_clock(
        epoch in -(1i128 << 70)..1 << 70,
        name in prop::sample::select(vec!["standard", "julian", "noleap", "all_leap", "360_day", "utc"]),
    ) {
        let calendar = Calendar::parse(name).unwrap();
        let clock = Clock { epoch, unit: 1_000_000_000, calendar };
        prop_assert_eq!(Clock::parse(&clock.units().unwrap(), calendar), Some(clock));
    }

    #[test]
    fn whatever_parses_has_a_date(date in "[-+0-9:/. TZjanµ]{0,30}") {
        if let Some(clock) = Clock::parse(&format!("days since {date}"), Calendar::Standard) {
            prop_assert_eq!(Clock::parse(&clock.units().unwrap(), clock.calendar), Some(clock));
        }
    }
}
