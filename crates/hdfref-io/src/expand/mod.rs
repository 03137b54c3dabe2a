//! Folders, prefixes and wildcards, as the files they stand for.

#[cfg(feature = "remote")]
mod bucket;
mod findings;
mod local;
#[cfg(feature = "archives")]
mod members;
mod search;

use hdfref_core::{Locate, Result};

use self::findings::Findings;
pub use self::findings::Listed;
use crate::{Monitor, Sources, location};

impl Sources<'_> {
    /// The files that an input stands for: itself, what its wildcards match, or the data files in
    /// and below a folder. They are sorted by name, with `part2` before `part10`.
    ///
    /// A Parquet set or an Icechunk repository is one input, though it is a folder. `monitor` is
    /// told what was passed over.
    ///
    /// # Errors
    /// If a folder cannot be listed, or nothing is found.
    pub fn expand(&self, input: &str, monitor: &dyn Monitor) -> Result<Vec<Listed>> {
        self.expand_as(input, monitor, || self.locate(input))
    }

    /// The same for an input that the set at `set` names, and which so gains no secret.
    ///
    /// # Errors
    /// As [`expand`](Self::expand).
    pub fn expand_in(&self, set: &str, input: &str, monitor: &dyn Monitor) -> Result<Vec<Listed>> {
        self.expand_as(input, monitor, || self.locate_in(set, input))
    }

    fn expand_as(
        &self,
        input: &str,
        monitor: &dyn Monitor,
        locate: impl Fn() -> Result<String>,
    ) -> Result<Vec<Listed>> {
        let shown = location::recordable(input);
        let findings = match input {
            _ if self.is_mounted(input) => Findings::only(input.into()),
            #[cfg(feature = "archives")]
            _ if let Some((archives, pattern)) = crate::archive::split(input) => {
                members::expand(self, &self.expand(archives, monitor)?, pattern)?
            }
            #[cfg(feature = "remote")]
            _ if self.shared.is_in_store(input) => {
                bucket::expand(self, &locate()?, monitor).in_file(&shown)?
            }
            _ if location::is_remote(input) => Findings::only(locate()?),
            _ => local::expand(input).in_file(input)?,
        };
        findings.sorted(&shown, monitor)
    }
}
