//! What a set remembers so that it can be made again: its inputs, its options, and a ledger.
//!
//! An update runs the very same `combine` as the first time, so its result cannot differ from a
//! fresh one. The ledger only makes that cheap. It gives the index of each unchanged file as a
//! sketch, and says where in the old set the chunks lie that the sketch leaves out.

mod ledger;
mod placements;
mod reattach;
mod stored;

pub(crate) use self::ledger::{Entry, Ledger};
pub(crate) use self::stored::Memory;
pub use self::stored::Recipe;
