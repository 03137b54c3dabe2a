//! The CF conventions: what a variable's attributes say of its numbers. Internal to hdfref, with no
//! stable API.
//!
//! A [`Coding`] masks and unpacks stored numbers, and a [`Clock`] turns them into the dates of a
//! [`Calendar`] and back. [`decode`] and [`dates`] do so for whole arrays, as xarray does.
//!
//! ```
//! use hdfref_cf::{Calendar, Clock};
//! use hdfref_model::{Number, Scalar};
//!
//! let clock = Clock::parse("days since 2000-01-01", Calendar::Day360).unwrap();
//! assert_eq!(clock.date(Scalar::Float(59.5)).unwrap(), "2000-02-30 12:00:00");
//! let instant = clock.calendar.instant("2001-01-01").unwrap();
//! assert_eq!(clock.value(instant, Number::I32), Some(Scalar::Int(360)));
//! ```

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

mod coding;
mod complex;
mod decode;
pub mod links;
mod mask;
pub mod time;
mod units;
mod valid;

pub use coding::{CODING, Coding, MASKS, NAN, NOT_A_TIME, default_fill};
pub use decode::{dates, decode};
pub use mask::{Mask, mask};
pub use time::{Calendar, Clock};
pub use units::{same_cell_methods, same_units};
pub use valid::{VALID, ValidRange};
