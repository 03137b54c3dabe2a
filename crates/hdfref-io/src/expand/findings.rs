//! The files that an input stands for, and what was passed over on the way.

use hdfref_core::{Error, ErrorKind, Result};

use crate::{Monitor, Stamp};

/// How many of the names that were passed over are shown.
const MOST_SHOWN: usize = 5;

/// A file that an input stands for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    /// Where it is.
    pub location: String,
    /// Its version, where the listing gave that at no cost, as a bucket's does.
    pub stamp: Option<Stamp>,
}

#[derive(Default)]
pub(super) struct Findings {
    pub(super) files: Vec<Listed>,
    /// Paths. Those of folders end in `/`.
    pub(super) passed_over: Vec<String>,
}

impl Findings {
    pub(super) fn only(location: String) -> Self {
        Self { files: vec![Listed { location, stamp: None }], passed_over: Vec::new() }
    }

    /// The files, of which there must be some. `monitor` hears what the input `shown` passed over.
    pub(super) fn sorted(self, shown: &str, monitor: &dyn Monitor) -> Result<Vec<Listed>> {
        let Self { mut files, passed_over } = self;
        let passed_over = (!passed_over.is_empty()).then(|| describe(passed_over));
        if files.is_empty() {
            let but =
                passed_over.map(|names| format!(" (passed over {names})")).unwrap_or_default();
            let cause = format!("no data file matches or lies within it{but}");
            return Err(Error::new(ErrorKind::NotFound, cause).in_file(shown));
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
