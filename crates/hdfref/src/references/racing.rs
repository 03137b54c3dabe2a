//! Changes a saved set that other runs may be changing too.

use std::error::Error as _;
use std::path::Path;

use hdfref_core::{ErrorKind, Result};

use super::basis::Basis;
use super::options::WriteOptions;
use super::set::ReferenceSet;
use crate::client::Client;
use crate::formats;
use crate::output::Output;
use crate::snapshot::sketch::Wanted;

/// Each lost race means that another run has succeeded, so this many runs can go at once.
const MOST_RACES: usize = 64;

impl<'a> Client<'a> {
    /// Runs `change` on the set at `path`, or on none if there is none, and again for as long as it
    /// fails because another run has written that set meanwhile.
    ///
    /// `change` gets the basis on which its result is to be saved.
    pub(super) fn changing<T>(
        &self,
        path: &Path,
        write: &WriteOptions,
        change: impl Fn(Option<ReferenceSet<'a>>, &Basis) -> Result<T>,
    ) -> Result<T> {
        let output = Output::within(&self.environment, path)?;
        let (format, _) = formats::for_writing(&output)?;
        let (mut races, mut has_ledger) = (0, true);
        loop {
            let basis = Basis::default();
            let old = basis
                .note(format, &output)?
                .then(|| self.index(path, &write.of_replaced()))
                .transpose();
            let prepared = |old: ReferenceSet<'a>| {
                let old = ReferenceSet { basis: basis.and(&old.basis), ..old };
                if has_ledger { old } else { old.without_ledger() }
            };
            // A repository may have nothing in the group yet.
            let error = match old
                .and_then(|old| change(old.filter(|it| !it.is_blank()).map(prepared), &basis))
            {
                Err(error) if error.kind() != ErrorKind::Cancelled => error,
                outcome => return outcome,
            };
            let is_raced = || -> Result<bool> {
                Ok(basis.condition(&output).check(format.revision(&output)?.as_ref()).is_err())
            };
            if has_ledger && error.source().is_some_and(|source| source.is::<Wanted>()) {
                has_ledger = false;
            } else if races < MOST_RACES && is_raced().unwrap_or(false) {
                races += 1;
            } else {
                return Err(error);
            }
        }
    }
}
