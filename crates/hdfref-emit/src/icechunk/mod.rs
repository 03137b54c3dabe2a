//! Icechunk: a repository with branches and a history, whose chunks may lie in other files.
//!
//! A commit writes files that nothing names yet, and then replaces the file `repo` on condition that
//! it is unchanged. Each array's manifests are boxes of its grid, so an append writes only those at
//! the growing edge. Our `ledger` outlines them, so a set opens without any.

mod commit;
mod containers;
mod documents;
mod folder;
mod format;
mod freshness;
mod hierarchy;
mod layout;
mod ledger;
mod locations;
mod names;
mod parts;
mod read;
mod saved;
mod selection;
mod steps;
mod write;

pub use self::folder::{Destination, check_destination};
pub use self::names::FOLDERS;
pub use self::read::read;
pub use self::selection::{Scope, Wanted};
pub use self::write::{ABILITIES, Committed};
pub use crate::load::Need;
