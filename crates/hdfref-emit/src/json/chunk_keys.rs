//! Spells the keys of one array's chunks, reusing all but the last number while it can.

use hdfref_model::grid;
use serde_json::Value;

use super::digits::push_number;
use crate::plan::Planned;
use crate::zarr::{Version, names};

pub(super) struct Keys<'a> {
    cursor: grid::Cursor<'a>,
    separator: u8,
    /// From the comma before the key up to its last number.
    text: Vec<u8>,
    /// The part of `text` that is the same for all chunks.
    fixed: usize,
    /// The indexes that `text` is right for. Each one's last number is its distance from the first.
    row: std::ops::Range<u64>,
    row_length: Option<u64>,
}

impl<'a> Keys<'a> {
    pub(super) fn new(planned: &Planned<'_>, counts: &'a [u64], version: Version) -> Self {
        let (start, separator) = match (version, counts) {
            (Version::V2, []) => ("0", b'.'),
            (Version::V2, _) => ("", b'.'),
            (Version::V3, []) => ("c", b'/'),
            (Version::V3, _) => ("c/", b'/'),
        };
        let key = names::join(&names::key(&planned.path()), start);
        let mut text = format!(",\n{}", Value::from(key)).into_bytes();
        text.pop();
        Self {
            cursor: grid::Cursor::new(counts),
            separator,
            fixed: text.len(),
            text,
            row: 0..0,
            row_length: counts.last().copied(),
        }
    }

    /// Writes the key up to its closing quote.
    #[inline(always)]
    pub(super) fn write(&mut self, index: u64, out: &mut Vec<u8>) {
        let Some(row_length) = self.row_length else { return out.extend_from_slice(&self.text) };
        if !self.row.contains(&index) {
            self.start_row(index, row_length);
        }
        out.extend_from_slice(&self.text);
        push_number(out, index.saturating_sub(self.row.start));
    }

    #[inline(never)]
    fn start_row(&mut self, index: u64, row_length: u64) {
        let Some((last, outer)) = self.cursor.seek(index).split_last() else { return };
        self.text.truncate(self.fixed);
        for at in outer {
            push_number(&mut self.text, *at);
            self.text.push(self.separator);
        }
        let first = index.saturating_sub(*last);
        self.row = first..first.saturating_add(row_length);
    }
}
