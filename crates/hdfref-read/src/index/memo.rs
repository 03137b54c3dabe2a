//! Attributes that have been decoded before, by their stored bytes.
//!
//! The files of a series repeat nearly all their variables' attributes. Equal bytes decode alike
//! if they point at nothing else in their file, and only such bytes are kept.

use std::collections::HashMap;
use std::sync::{PoisonError, RwLock};

use hdfref_model::Attributes;
use hdfref_parse::internal::{Message, Widths};

use super::marks::Marks;

/// Past this many bytes of keys, nothing more is kept. What repeats has been met by then.
const MOST_BYTES: usize = 4 << 20;

/// What the files of one run share. They must be read under the same limits.
#[derive(Debug, Default)]
pub struct AttributeMemo(RwLock<Known>);

#[derive(Debug, Default)]
struct Known {
    decoded: HashMap<Key, (Attributes, Marks)>,
    bytes: usize,
}

/// The messages of one object, and all else that decides how they parse.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Key(Vec<u8>);

impl Key {
    pub(super) fn of<'m>(widths: Widths, messages: impl Iterator<Item = &'m Message<'m>>) -> Self {
        let mut key = Vec::with_capacity(512);
        key.extend([widths.offset, widths.length]);
        for message in messages {
            key.extend(message.bytes.len().to_le_bytes());
            key.extend_from_slice(&message.bytes);
        }
        Self(key)
    }
}

impl AttributeMemo {
    pub(super) fn recall(&self, key: &Key) -> Option<(Attributes, Marks)> {
        self.0.read().unwrap_or_else(PoisonError::into_inner).decoded.get(key).cloned()
    }

    pub(super) fn keep(&self, key: Key, shown: &Attributes, marks: &Marks) {
        let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
        let bytes = known.bytes.saturating_add(key.0.capacity());
        if bytes <= MOST_BYTES {
            known.bytes = bytes;
            known.decoded.insert(key, (shown.clone(), marks.clone()));
        }
    }
}
