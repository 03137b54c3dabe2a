//! Many virtual datasets arranged into one. Internal to hdfref, with no stable API.
//!
//! [`Edits`] correct each input. [`combine`] then takes them through the line of stages in `stages`,
//! each of which opens with what it decides and why: once, or once for each leaf of a `tree`.
//! [`Selections`] cut the result. The other modules are what these share, and know of none of them.

#![cfg_attr(not(test), deny(clippy::arithmetic_side_effects, clippy::indexing_slicing))]

mod arrange;
mod axes;
mod blame;
mod combined;
mod context;
mod edits;
mod extent;
mod ids;
mod input;
mod labels;
mod lists;
mod nesting;
mod options;
mod pair;
mod pattern;
mod report;
mod run;
mod select;
mod stages;
mod table;
mod traces;
mod tree;
mod values;
mod words;

pub use arrange::{arrange, combine};
pub use combined::{Combined, JoinedDimension};
pub use edits::Edits;
pub use extent::Extent;
pub use input::Input;
pub use options::{Label, LabelSource, Missing, Options, OrderBy, Overlap, TreeLevel, Unlabelled};
pub use pair::Pair;
pub use run::Run;
pub use select::Selections;
pub use traces::{Traces, Trail};
