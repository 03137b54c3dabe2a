//! Options as data: how they are read from JSON, and the kinds of value that they share.
//!
//! Each group of options is one struct. Its fields are the command's flags (with the feature `clap`),
//! Python's keywords and JavaScript's properties, and their doc comments are the command's help.

mod access;
mod lenient;
mod settings;
mod size;

pub use access::AccessOptions;
pub(crate) use access::{Credentials, Seconds};
pub use settings::Settings;
pub(crate) use size::Size;
