//! CF time: calendars, units, and the instants that stored numbers stand for.
//!
//! An instant is a count of nanoseconds from 1970-01-01 of its calendar.

mod calendar;
mod clock;
mod lengths;
mod parse;

pub use calendar::{Calendar, Date};
pub use clock::Clock;
pub use lengths::{DAY, HOUR, MICROSECOND, MINUTE, SECOND, UNITS};
