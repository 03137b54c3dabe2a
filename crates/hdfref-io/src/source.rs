//! One version of a file, as it was indexed, and how it is known again.
//!
//! Size and entity tag decide, or else size and time. Copying an archive changes only times, so
//! where these differ, or cannot be compared, the file's [`Fingerprint`] decides.

use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use crate::{Stamp, lock};

/// A file that chunks lie in, and what is known of the version that was indexed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Source {
    /// An absolute path or a URL, with no secrets in it.
    pub location: String,
    /// Its length in bytes.
    pub size: Option<u64>,
    /// Its modification time, in nanoseconds since 1970.
    pub modified: Option<i64>,
    /// Its entity tag.
    pub etag: Option<String>,
    /// The file that was indexed in its stead, if it was recorded under another prefix.
    pub original: Option<Original>,
    /// What else is known of it. This plays no part in comparing sources.
    pub evidence: Evidence,
}

/// The file that a source is a copy of.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Original {
    /// A digest of where it really lies, so that a published set names no private path.
    pub place: u64,
    /// Its modification time.
    pub modified: Option<i64>,
    /// Its entity tag.
    pub etag: Option<String>,
}

/// What a file holds, in few enough bytes to store.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fingerprint {
    /// A digest of all its bytes.
    Content(u64),
    /// A digest of its first bytes and of what indexing finds within the scope.
    Structure(u64, Arc<Scope>),
    /// Chunks that it must hold, where it was not digested when it was indexed.
    Anchors(Vec<Anchor>),
}

/// The part of a file that was indexed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scope {
    /// The group that was made the root.
    pub group: Option<String>,
    /// The patterns of the variables that were kept.
    pub keep: Vec<String>,
    /// The patterns of those that were left out.
    pub drop: Vec<String>,
}

/// Bytes that lie within one stored chunk.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Anchor {
    /// Where they lie.
    pub bytes: Range<u64>,
    /// The name of their array and a digest of its packing, where the set took those as they were.
    pub array: Option<(String, u64)>,
}

/// What is learnt of a source after it is shared.
#[derive(Default)]
pub struct Evidence {
    fingerprint: OnceLock<Fingerprint>,
    /// The last stamp under which the fingerprint was found to hold.
    confirmed: Mutex<Option<Stamp>>,
    signed_url: Option<String>,
    not_after: Option<i64>,
}

/// What a stamp says of whether a file is still a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Likeness {
    /// It is.
    Same,
    /// It is not, for this reason.
    Different(String),
    /// Only its content can tell.
    Doubtful,
}

impl Source {
    /// The version `stamp` of the file at `location`.
    pub fn new(location: &str, Stamp { size, modified, etag }: Stamp) -> Self {
        Self { location: location.into(), size: Some(size), modified, etag, ..Self::default() }
    }

    /// Whether it has a time or an entity tag, by which a change could be noticed.
    pub fn is_stamped(&self) -> bool {
        self.modified.is_some() || self.etag.is_some()
    }

    /// Whether the file that has the stamp `now` is this one.
    pub fn likeness(&self, now: &Stamp) -> Likeness {
        // Caches weaken tags as they please.
        let tags = [&self.etag, &now.etag].map(|tag| Some(tag.as_ref()?.trim_start_matches("W/")));
        match (self.size, tags, self.modified.zip(now.modified)) {
            (Some(size), ..) if size != now.size => {
                Likeness::Different(format!("its size went from {size} to {} bytes", now.size))
            }
            (_, [Some(before), Some(after)], _) if before != after => {
                Likeness::Different(format!("its ETag went from {before} to {after}"))
            }
            (_, [Some(_), Some(_)], _) => Likeness::Same,
            _ if self.not_after().zip(now.modified).is_some_and(|(limit, now)| now > limit) => {
                Likeness::Different("it was modified after the time that its set allows".into())
            }
            (.., Some((before, after))) if before == after => Likeness::Same,
            (.., None) if self.fingerprint().is_none() => Likeness::Same,
            _ if lock(&self.evidence.confirmed).as_ref() == Some(now) => Likeness::Same,
            _ => Likeness::Doubtful,
        }
    }

    /// Whether `other` is known to be another version of this file.
    pub fn contradicts(&self, other: &Self) -> bool {
        let Some(size) = other.size else { return false };
        let stamp = Stamp { size, modified: other.modified, etag: other.etag.clone() };
        match (self.likeness(&stamp), self.fingerprint().zip(other.fingerprint())) {
            (Likeness::Different(_), _) => true,
            (Likeness::Doubtful, Some((Fingerprint::Content(a), Fingerprint::Content(b)))) => {
                a != b
            }
            (
                Likeness::Doubtful,
                Some((Fingerprint::Structure(a, of), Fingerprint::Structure(b, over))),
            ) if of == over => a != b,
            (Likeness::Doubtful, _) => self.modified.zip(other.modified).is_some(),
            (Likeness::Same, _) => false,
        }
    }

    /// Notes that the file with this `stamp` is this one.
    pub fn confirm(&self, stamp: Stamp) {
        *lock(&self.evidence.confirmed) = Some(stamp);
    }

    /// What it holds, if that is known.
    pub fn fingerprint(&self) -> Option<&Fingerprint> {
        self.evidence.fingerprint.get()
    }

    /// Gives it a fingerprint, unless it has one.
    pub fn set_fingerprint(&self, fingerprint: Fingerprint) {
        self.evidence.fingerprint.get_or_init(|| fingerprint);
    }

    /// A time that it was not modified after, where its own is not known.
    pub fn not_after(&self) -> Option<i64> {
        self.evidence.not_after
    }

    /// The same source, which is another once it is modified after `time`.
    #[must_use]
    pub fn unmodified_after(mut self, time: i64) -> Self {
        self.evidence.not_after = Some(time);
        self
    }

    /// Its URL with the signature that the set which named it had stored.
    pub fn signed_url(&self) -> Option<&str> {
        self.evidence.signed_url.as_deref()
    }

    /// The same source, which a set has named by the signed `url`.
    #[must_use]
    pub fn signed_as(mut self, url: &str) -> Self {
        self.evidence.signed_url = Some(url.into());
        self
    }
}

impl Clone for Evidence {
    fn clone(&self) -> Self {
        let (fingerprint, signed_url) = (self.fingerprint.clone(), self.signed_url.clone());
        let confirmed = lock(&self.confirmed).clone().into();
        Self { fingerprint, signed_url, confirmed, not_after: self.not_after }
    }
}

/// It leaves out the signature.
impl std::fmt::Debug for Evidence {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.fingerprint.get().fmt(out)
    }
}

impl PartialEq for Evidence {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Evidence {}

impl Hash for Evidence {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stamp(size: u64, modified: Option<i64>, etag: Option<&str>) -> Stamp {
        Stamp { size, modified, etag: etag.map(Into::into) }
    }

    #[test]
    fn only_content_can_tell_a_copy_from_a_rewrite() {
        let local = Source::new("/a", stamp(9, Some(1), None));
        assert_eq!(local.likeness(&stamp(9, Some(1), None)), Likeness::Same);
        assert_eq!(local.likeness(&stamp(9, Some(2), None)), Likeness::Doubtful);
        assert!(matches!(local.likeness(&stamp(8, Some(1), None)), Likeness::Different(_)));
        local.confirm(stamp(9, Some(2), None));
        assert_eq!(local.likeness(&stamp(9, Some(2), None)), Likeness::Same);
        assert_eq!(local.likeness(&stamp(9, Some(3), None)), Likeness::Doubtful);
    }

    #[test]
    fn a_weakened_tag_is_the_same_tag() {
        let remote = Source::new("s3://b/a", stamp(9, None, Some("\"x\"")));
        assert_eq!(remote.likeness(&stamp(9, None, Some("W/\"x\""))), Likeness::Same);
        assert!(matches!(remote.likeness(&stamp(9, None, Some("\"y\""))), Likeness::Different(_)));
        remote.set_fingerprint(Fingerprint::Content(7));
        assert_eq!(remote.likeness(&stamp(9, Some(1), None)), Likeness::Doubtful);
    }
}
