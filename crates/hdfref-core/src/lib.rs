//! What every hdfref crate shares, without `std`. Internal to hdfref, with no stable API.
//!
//! An [`Error`] says what went wrong in a [`Message`], which names options as [`Setting`]s so that
//! each shell can spell them. [`Limits`] and a [`Budget`] bound what untrusted bytes may ask. A
//! [`Supply`] gives walks their bytes, and the joins run walks side by side.

#![no_std]
#![forbid(unsafe_code)]
#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

extern crate alloc;

mod budget;
mod error;
mod join;
mod limits;
mod message;
mod setting;
mod supply;

pub use budget::Budget;
pub use error::{Error, ErrorKind, Locate, Result};
pub use join::{BoxFuture, MOST_WAITING, join_all, poll_once, try_join, try_join_all};
pub use limits::Limits;
pub use message::{Message, format_size};
pub use setting::{Setting, Spelling};
pub use supply::{Bytes, Slice, Supply, fetch};
