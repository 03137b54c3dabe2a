//! Why a command stopped.

use std::io;

#[derive(Debug)]
pub(crate) enum Failure {
    Library(hdfref::Error),
    Stdout(io::Error),
    /// `diff` found differences, and has listed them.
    Different,
}

pub(crate) type Outcome = Result<(), Failure>;

impl From<hdfref::Error> for Failure {
    fn from(error: hdfref::Error) -> Self {
        Self::Library(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Stdout(error)
    }
}
