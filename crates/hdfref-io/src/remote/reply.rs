//! What is asked of an object, and what comes back, be it from the web or from a bucket.

use std::ops::Range;

use super::transport::Body;
use crate::Stamp;

#[derive(Clone, Default)]
pub(super) struct Ask {
    /// Without one, the whole object.
    pub(super) range: Option<Range<u64>>,
    /// The version that is being read, once the object is open.
    pub(super) version: Option<Stamp>,
}

impl Ask {
    /// The tag for `If-Match`, where a weak one never matches and a bare one is not allowed.
    pub(super) fn strong_etag(&self) -> Option<String> {
        self.version.as_ref()?.etag.clone().filter(|etag| etag.starts_with('"'))
    }
}

pub(super) struct Reply {
    pub(super) etag: Option<String>,
    /// In nanoseconds since 1970.
    pub(super) modified: Option<i64>,
    /// That of the whole object, if the server says it.
    pub(super) size: Option<u64>,
    /// What the body holds, unless that is the whole object.
    pub(super) part: Option<Range<u64>>,
    /// Its `Content-Encoding`.
    pub(super) encoding: Option<String>,
    pub(super) body: Body,
}

impl Reply {
    pub(super) fn stamp(&self, size: u64) -> Stamp {
        Stamp {
            size,
            modified: self.modified.filter(|_| self.etag.is_none()),
            etag: self.etag.clone(),
        }
    }

    pub(super) fn is_gzipped(&self) -> bool {
        matches!(self.encoding.as_deref(), Some("gzip" | "x-gzip"))
    }
}
