//! The files that an archive holds.

use std::collections::BTreeMap;
use std::ops::Range;

/// By name. Of two with one name the later counts, as it does when they are extracted.
pub(super) type Members = BTreeMap<String, Member>;

#[derive(Clone, Debug)]
pub(super) enum Member {
    /// These bytes of a tar file.
    Plain(Range<u64>),
    /// In a zip file, behind a header of its own.
    Zipped { header: u64, stored_size: u64, method: u16, checksum: u32 },
    /// One that cannot be read, for this reason.
    Unreadable(&'static str),
}

/// A member's name as users write it.
pub(super) fn name(stored: &[u8]) -> String {
    String::from_utf8_lossy(stored).trim_start_matches("./").trim_start_matches('/').into()
}
