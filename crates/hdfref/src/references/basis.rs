//! The saved sets that a set was made from, so that saving over one loses no other run's work.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use hdfref_io::sink::{Condition, Revision};
use hdfref_io::{Job, location};

use crate::Result;
use crate::formats::{self, Format};
use crate::output::Output;

/// The version that was found at each location, which may be none. Clones share it.
#[derive(Clone, Debug, Default)]
pub(super) struct Basis(Arc<Mutex<HashMap<String, Option<Revision>>>>);

impl Basis {
    fn found(&self) -> MutexGuard<'_, HashMap<String, Option<Revision>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Notes the version at `location`, if a set could be saved there. This comes before reading it:
    /// a set that is replaced in between then counts as changed, and not the other way round.
    pub(super) fn note_input(&self, location: &str) {
        let format = formats::named_by(location).filter(|format| format.writer.is_some());
        if let Some((format, Ok(output))) =
            format.map(|format| (format, Output::at(location.as_ref())))
        {
            // What cannot be looked at cannot be replaced either.
            let _ = self.note(format, &output);
        }
    }

    /// The same for a set in a bucket, which is then read in the version that this has opened.
    pub(super) async fn note_remote_input(&self, job: Job<'_>, location: &str) {
        let format = formats::named_by(location).filter(|format| format.writer.is_some());
        let Some(format) = format.filter(|_| location::is_remote(location)) else { return };
        let set = location.trim_end_matches('/');
        let head = format.head().map_or(set.into(), |head| format!("{set}/{head}"));
        if let Some(etag) = job.open(&head).await.ok().and_then(|file| file.stamp().etag) {
            self.found().insert(set.into(), Some(Revision(etag)));
        }
    }

    /// Notes the version at `output`, and gives whether there is one.
    pub(super) fn note(&self, format: &Format, output: &Output) -> Result<bool> {
        let revision = format.revision(output)?;
        Ok(self.found().entry(output.location()).insert_entry(revision).get().is_some())
    }

    /// Takes the version that this set has just been saved as for the one that it was made from.
    pub(super) fn follow(&self, format: &Format, output: &Output) -> Result<()> {
        let is_noted = self.found().contains_key(&output.location());
        if is_noted { self.note(format, output).map(drop) } else { Ok(()) }
    }

    /// The basis of a set that is made from both. Of two looks at one location, this one's counts.
    pub(super) fn and(&self, other: &Self) -> Self {
        let mut all = other.found().clone();
        all.extend(self.found().clone());
        Self(Arc::new(all.into()))
    }

    /// On what condition a set of this basis may be saved at `output`.
    pub(super) fn condition(&self, output: &Output) -> Condition {
        self.found()
            .get(&output.location())
            .cloned()
            .map_or(Condition::Always, Condition::Unchanged)
    }
}
