//! The units of time, in nanoseconds.

/// A microsecond.
pub const MICROSECOND: i128 = 1_000;
pub(super) const MILLISECOND: i128 = 1_000_000;
/// A second.
pub const SECOND: i128 = 1_000_000_000;
/// A minute.
pub const MINUTE: i128 = 60 * SECOND;
/// An hour.
pub const HOUR: i128 = 60 * MINUTE;
/// A day.
pub const DAY: i128 = 24 * HOUR;

/// The units that every reader knows, longest first.
pub const UNITS: [(i128, &str); 7] = [
    (DAY, "days"),
    (HOUR, "hours"),
    (MINUTE, "minutes"),
    (SECOND, "seconds"),
    (MILLISECOND, "milliseconds"),
    (MICROSECOND, "microseconds"),
    (1, "nanoseconds"),
];
