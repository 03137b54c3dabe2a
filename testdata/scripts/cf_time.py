"""Write testdata/cf_time.tsv: the dates that cftime gives for values, units and calendars."""

import random
import warnings
from pathlib import Path

import cftime

CALENDARS = (
    "standard",
    "gregorian",
    "proleptic_gregorian",
    "julian",
    "noleap",
    "365_day",
    "all_leap",
    "366_day",
    "360_day",
)
UNITS = {
    "days since 0001-01-01": 800_000,
    "days since 1582-10-04": 3,
    "days since 1582-10-15 12:00": 400,
    "days since -0100-03-01": 80_000,
    "hours since 1900-02-28 06:30:15": 2_000_000,
    "minutes since 2000-01-01 00:00:00 -06:00": 100_000,
    "seconds since 1970-01-01T00:00:00Z": 4_000_000_000,
    "milliseconds since 2018-07-02 04:33:00.250": 100_000,
}


def main() -> None:
    warnings.simplefilter("ignore")
    rng = random.Random(0)
    rows = []
    for calendar in CALENDARS:
        for units, reach in UNITS.items():
            for _ in range(4):
                value = rng.randint(-reach, reach) + rng.choice((0, 0.5, 0.125))
                d = cftime.num2date(value, units, calendar)
                sign = "-" if d.year < 0 else ""
                day = f"{sign}{abs(d.year):04}-{d.month:02}-{d.day:02}"
                time = f"{d.hour:02}:{d.minute:02}:{d.second:02}"
                decimals = f".{d.microsecond:06}".rstrip("0").rstrip(".")
                rows.append(f"{calendar}\t{units}\t{value}\t{day} {time}{decimals}\n")
    (Path(__file__).parents[1] / "cf_time.tsv").write_text("".join(rows))


if __name__ == "__main__":
    main()
