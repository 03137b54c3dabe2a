//! What the block says of one source.

use std::sync::Arc;

use hdfref_io::{Anchor, Fingerprint, Original, Scope, Source};
use serde::{Deserialize, Serialize};

/// A digest, as text, since many readers of JSON round large numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Hex(pub(crate) u64);

#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct FileRecord {
    location: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    mtime_ns: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    etag: Option<String>,
    /// The place, time and entity tag of the file that was indexed in its stead.
    #[serde(skip_serializing_if = "Option::is_none")]
    original: Option<(Hex, Option<i64>, Option<String>)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    content: Option<Hex>,
    #[serde(skip_serializing_if = "Option::is_none")]
    structure: Option<Hex>,
    /// The group, and the patterns kept and dropped, unless `structure` is of the whole file.
    #[serde(skip_serializing_if = "Option::is_none")]
    scope: Option<(Option<String>, Vec<String>, Vec<String>)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    anchors: Option<Vec<AnchorRecord>>,
}

/// The first byte, the byte after the last, and the array's name and packing.
type AnchorRecord = (u64, u64, Option<(String, Hex)>);

impl From<Hex> for String {
    fn from(Hex(digest): Hex) -> Self {
        format!("{digest:016x}")
    }
}

impl TryFrom<String> for Hex {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        u64::from_str_radix(&text, 16).map(Self)
    }
}

impl From<Source> for FileRecord {
    fn from(source: Source) -> Self {
        let mut record = Self::default();
        match source.fingerprint() {
            Some(Fingerprint::Content(digest)) => record.content = Some(Hex(*digest)),
            Some(Fingerprint::Structure(digest, scope)) => {
                let Scope { group, keep, drop } = Scope::clone(scope);
                record.scope = (**scope != Scope::default()).then_some((group, keep, drop));
                record.structure = Some(Hex(*digest));
            }
            Some(Fingerprint::Anchors(anchors)) => {
                let anchor = |Anchor { bytes, array }| {
                    (bytes.start, bytes.end, array.map(|(name, packing)| (name, Hex(packing))))
                };
                record.anchors = Some(anchors.iter().cloned().map(anchor).collect());
            }
            None => {}
        }
        let Source { location, size, modified, etag, original, .. } = source;
        let original = original.map(|it| (Hex(it.place), it.modified, it.etag));
        Self { location, size, mtime_ns: modified, etag, original, ..record }
    }
}

impl From<FileRecord> for Source {
    fn from(record: FileRecord) -> Self {
        let FileRecord { location, size, mtime_ns: modified, etag, .. } = record;
        let original =
            record.original.map(|(Hex(place), modified, etag)| Original { place, modified, etag });
        let source = Self { location, size, modified, etag, original, ..Self::default() };
        let (group, keep, drop) = record.scope.unwrap_or_default();
        let anchor = |(start, end, array): AnchorRecord| Anchor {
            bytes: start..end,
            array: array.map(|(name, Hex(packing))| (name, packing)),
        };
        source.set_fingerprint(match (record.content, record.structure, record.anchors) {
            (Some(Hex(digest)), ..) => Fingerprint::Content(digest),
            (_, Some(Hex(digest)), _) => {
                Fingerprint::Structure(digest, Arc::new(Scope { group, keep, drop }))
            }
            (.., Some(anchors)) => Fingerprint::Anchors(anchors.into_iter().map(anchor).collect()),
            _ => return source,
        });
        source
    }
}
