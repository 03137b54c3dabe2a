//! Folders, prefixes and wildcards, as the files they stand for.

#[cfg(feature = "remote")]
mod bucket;
mod local;
#[cfg(feature = "archives")]
mod members;
mod search;

use hdfref_core::{Error, ErrorKind, Locate, Result};

use self::search::Findings;
pub use self::search::Listed;
use crate::{Monitor, Sources, location};

/// How many of the names that were passed over are shown.
const MOST_SHOWN: usize = 5;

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
        let Findings { mut files, passed_over } = match input {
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
        let passed_over = (!passed_over.is_empty()).then(|| describe(passed_over));
        if files.is_empty() {
            let but =
                passed_over.map(|names| format!(" (passed over {names})")).unwrap_or_default();
            let cause = format!("no data file matches or lies within it{but}");
            return Err(Error::new(ErrorKind::NotFound, cause).in_file(&shown));
        }
        if let Some(names) = passed_over {
            monitor.note(&format!("{shown}: passed over {names}"));
        }
        files.sort_by_cached_key(|file| (natural_order(&file.location), file.location.clone()));
        files.dedup_by(|later, first| later.location == first.location);
        Ok(files)
    }
}

fn describe(mut paths: Vec<String>) -> String {
    paths.sort_unstable();
    paths.dedup();
    let name = |path: &String| {
        let name = path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        format!("{}{}", name.escape_debug(), if path.ends_with('/') { "/" } else { "" })
    };
    let shown = Vec::from_iter(paths.iter().take(MOST_SHOWN).map(name)).join(", ");
    match paths.len() {
        1 => format!("1 entry that is no data file: {shown}"),
        count @ ..=MOST_SHOWN => format!("{count} entries that are no data files: {shown}"),
        count => format!("{count} entries that are no data files, such as {shown}"),
    }
}

/// A key under which each run of digits sorts by its value.
fn natural_order(text: &str) -> Vec<u8> {
    let mut key = Vec::with_capacity(text.len());
    for run in text.as_bytes().chunk_by(|one, next| one.is_ascii_digit() == next.is_ascii_digit()) {
        if run.iter().all(u8::is_ascii_digit) {
            let digits = run.iter().skip_while(|digit| **digit == b'0');
            key.extend([b'0', u8::try_from(digits.clone().count()).unwrap_or(u8::MAX)]);
            key.extend(digits);
        } else {
            key.extend(run);
        }
    }
    key
}
