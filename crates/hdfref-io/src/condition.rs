//! The versions of an output, and the conditions on replacing one.

use hdfref_core::{Error, ErrorKind, Result};

/// One version of an object in a sink. Only the sink that gave it knows what it means.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision(pub String);

/// When a draft may take an object's place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Condition {
    /// Whatever is there.
    Always,
    /// Only if this version is still there, or if there is still none.
    Unchanged(Option<Revision>),
}

impl Condition {
    /// Fails unless it allows replacing the version that is there `now`.
    ///
    /// # Errors
    /// [`Condition::lost_race`].
    pub fn check(&self, now: Option<&Revision>) -> Result<()> {
        match self {
            Self::Unchanged(before) if before.as_ref() != now => Err(Self::lost_race()),
            _ => Ok(()),
        }
    }

    /// The error, of the kind `Changed`, for a condition that does not hold.
    pub fn lost_race() -> Error {
        Error::new(ErrorKind::Changed, "another run has written it since this one read it")
            .with_remedy("run again, so that neither's work is lost")
    }
}
