//! Turns the ranges that walks want into the requests of one round.

use std::ops::Range;
use std::sync::Arc;

use crate::cache::FileId;
use crate::{Stamp, length};

/// Wants shorter than this are taken for metadata, and widened.
const SMALL: u64 = 4 << 10;
/// Writers put an object's index just after its header, and its last attributes just before the
/// next one's.
const BEHIND: u64 = 1 << 10;
const AHEAD: u64 = 4 << 10;
/// The longest request. Longer runs are split, so that several connections share them.
const LONGEST: u64 = 2 << 20;

/// Who fetches a file's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Route {
    /// The callback given to [`Session::drive`](crate::Session::drive).
    Caller,
    /// Our own HTTP client.
    #[cfg(feature = "remote")]
    Network,
}

impl Route {
    /// What is fetched along with a file's first byte.
    pub(crate) const fn front(self) -> u64 {
        match self {
            Self::Caller => 64 << 10,
            #[cfg(feature = "remote")]
            Self::Network => 512 << 10,
        }
    }

    /// Unwanted bytes that cost less than another request.
    const fn gap(self) -> u64 {
        match self {
            Self::Caller => 16 << 10,
            #[cfg(feature = "remote")]
            Self::Network => 64 << 10,
        }
    }

    /// About how many bytes one round fetches.
    pub(crate) const fn round(self) -> u64 {
        match self {
            Self::Caller => 8 << 20,
            #[cfg(feature = "remote")]
            Self::Network => 64 << 20,
        }
    }
}

/// A file whose bytes must be fetched before a walk can have them.
#[derive(Debug)]
pub(crate) struct RemoteFile {
    pub(crate) id: FileId,
    pub(crate) location: String,
    pub(crate) stamp: Stamp,
    pub(crate) route: Route,
}

/// One version of the object at a URL.
#[cfg(feature = "remote")]
#[derive(Clone)]
pub(crate) enum Version {
    Ranged(Arc<RemoteFile>),
    /// A copy, from a server that sends only whole files.
    Downloaded(Arc<tempfile::TempPath>, Stamp),
}

#[cfg(feature = "remote")]
impl Version {
    pub(crate) fn stamp(&self) -> &Stamp {
        match self {
            Self::Ranged(file) => &file.stamp,
            Self::Downloaded(_, stamp) => stamp,
        }
    }
}

/// The one version of each URL that is read, by location.
#[cfg(feature = "remote")]
pub(crate) type Versions = std::sync::Mutex<std::collections::HashMap<String, Version>>;

/// A URL whose size and version are wanted.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Opening {
    pub(crate) location: String,
    /// Whether no walk will start at its front.
    pub(crate) indexed: bool,
}

/// A range of a file: wanted, or to be requested.
#[derive(Clone, Debug)]
pub(crate) struct FileRange {
    pub(crate) file: Arc<RemoteFile>,
    pub(crate) range: Range<u64>,
}

/// The requests of one round, by file and offset. Wants left out are noted again at the next poll.
pub(crate) fn plan(mut wants: Vec<FileRange>) -> Vec<FileRange> {
    wants.iter_mut().for_each(widen);
    wants.sort_unstable_by_key(|want| (want.file.id, want.range.start));
    let mut runs: Vec<FileRange> = Vec::new();
    let mut total = 0u64;
    for want in wants {
        let route = want.file.route;
        if total >= route.round() {
            break;
        }
        let near = |run: &&mut FileRange| {
            run.file.id == want.file.id
                && want.range.start <= run.range.end.saturating_add(route.gap())
        };
        if let Some(run) = runs.last_mut().filter(near) {
            total = total.saturating_add(want.range.end.saturating_sub(run.range.end));
            run.range.end = run.range.end.max(want.range.end);
        } else {
            total = total.saturating_add(length(&want.range));
            runs.push(want);
        }
    }
    runs.into_iter().flat_map(split).collect()
}

fn widen(want: &mut FileRange) {
    let Range { start, end } = want.range;
    if length(&want.range) < SMALL {
        let ahead = if start == 0 { want.file.route.front() } else { AHEAD };
        let wider = start.saturating_add(ahead).min(want.file.stamp.size);
        want.range = start.saturating_sub(BEHIND)..wider.max(end);
    }
}

fn split(FileRange { file, mut range }: FileRange) -> impl Iterator<Item = FileRange> {
    std::iter::from_fn(move || {
        let part = range.start..range.start.saturating_add(LONGEST).min(range.end);
        range.start = part.end;
        (!part.is_empty()).then(|| FileRange { file: file.clone(), range: part })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const MIB: u64 = 1 << 20;

    fn planned(wants: impl IntoIterator<Item = (u64, u64)>) -> Vec<(u64, u64)> {
        let stamp = Stamp { size: 100 * MIB, ..Stamp::default() };
        let file = RemoteFile { id: FileId(0), location: "a".into(), stamp, route: Route::Caller };
        let file = Arc::new(file);
        let wants = wants
            .into_iter()
            .map(|(start, end)| FileRange { file: file.clone(), range: start..end });
        plan(wants.collect()).into_iter().map(|span| (span.range.start, span.range.end)).collect()
    }

    #[test]
    fn neighbours_merge_and_small_wants_widen_within_the_file() {
        let wants = [(2 * MIB, 3 * MIB), (100 * MIB - 8, 100 * MIB), (MIB, 2 * MIB - 100)];
        assert_eq!(planned(wants), [(MIB, 3 * MIB), (100 * MIB - 8 - BEHIND, 100 * MIB)]);
    }

    #[test]
    fn a_round_is_bounded_but_never_cuts_a_want() {
        assert_eq!(planned((0..50).map(|at| (2 * at * MIB, (2 * at + 1) * MIB))).len(), 8);
        let parts = planned([(0, 21 * MIB), (50 * MIB, 51 * MIB)]);
        assert_eq!((parts.len(), parts[10]), (11, (20 * MIB, 21 * MIB)));
    }
}
