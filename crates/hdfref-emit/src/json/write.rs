//! Streams a plan out as kerchunk JSON, version 1.

use std::io::{self, Write};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use hdfref_io::io_error;
use hdfref_model::{Chunk, Place, Source, grid};
use hdfref_parse::Result;
use hdfref_parse::internal::Slice;
use serde_json::{Map, Value};

use crate::contents::Documents;
use crate::options::Options;
use crate::plan::Plan;
use crate::zarr::{Version, names};

/// The buffer is handed on at this size, while it is still in the processor's cache.
const FLUSH_BYTES: usize = 256 << 10;

impl Plan<'_> {
    /// Writes the set, once its copies are made. Gives the number of chunks.
    pub fn write_json(&self, out: &mut dyn Write, sidecar: Option<&Arc<Source>>) -> Result<u64> {
        // fsspec opens a file system for the first reference's scheme only, and for each template's.
        let schemes = self.schemes(sidecar);
        let remote = schemes.iter().filter(|scheme| schemes.len() > 1 && !scheme.is_empty());
        let templates: Map<String, Value> =
            remote.map(|scheme| (scheme.clone(), format!("{scheme}://").into())).collect();

        let mut writer = Writer::new(out, self.options, !templates.is_empty());
        writer.buffer.extend(br#"{"version":1,"#);
        if !templates.is_empty() {
            writer.json(br#""templates":"#, &templates);
            writer.buffer.push(b',');
        }
        writer.buffer.extend(br#""refs":{"#);
        writer.documents(self.group_documents());
        let sidecar_place = sidecar.cloned().map(Place::File);
        for planned in &self.arrays {
            writer.documents(self.array_documents(planned));
            let counts = planned.layout.grid.counts();
            let mut keys = Keys::new(&names::key(&planned.path()), &counts, self.version);
            let copies = planned.copies.chunks(sidecar_place.as_ref())?;
            planned
                .layout
                .for_each_chunk(&planned.array, &copies, |chunk| writer.chunk(&mut keys, chunk))?;
            writer.check()?;
        }
        writer.json(b"\n},\n\"hdfref\":", &self.block(sidecar));
        writer.buffer.extend(b"}\n");
        writer.flush();
        writer.check().map(|()| writer.chunks)
    }
}

/// Keeps the first failure, so that the loop over chunks has nothing to check.
struct Writer<'a> {
    out: &'a mut dyn Write,
    options: &'a Options,
    has_templates: bool,
    buffer: Vec<u8>,
    failure: Option<io::Error>,
    has_entries: bool,
    chunks: u64,
    /// The file of the last reference, and its text from the key's end to the offset.
    source: Option<Arc<Source>>,
    source_text: Vec<u8>,
}

impl<'a> Writer<'a> {
    fn new(out: &'a mut dyn Write, options: &'a Options, has_templates: bool) -> Self {
        let buffer = Vec::with_capacity(FLUSH_BYTES.saturating_mul(2));
        Self {
            out,
            options,
            has_templates,
            buffer,
            failure: None,
            has_entries: false,
            chunks: 0,
            source: None,
            source_text: Vec::new(),
        }
    }

    fn note(&mut self, outcome: io::Result<()>) {
        self.failure = self.failure.take().or(outcome.err());
    }

    fn check(&self) -> Result<()> {
        self.failure.as_ref().map_or(Ok(()), |error| Err(io_error(error)))
    }

    fn flush(&mut self) {
        if self.failure.is_none() {
            self.failure = self.out.write_all(&self.buffer).err();
        }
        self.buffer.clear();
    }

    fn json(&mut self, before: &[u8], value: &impl serde::Serialize) {
        self.buffer.extend(before);
        let written = serde_json::to_writer(&mut self.buffer, value);
        self.note(written.map_err(io::Error::from));
    }

    /// Documents go as strings, since their bare `NaN`s would make the whole file invalid JSON.
    fn documents(&mut self, documents: io::Result<Documents>) {
        let documents = documents.map_err(|error| self.note(Err(error)));
        for (key, text) in documents.into_iter().flatten() {
            let before: &[u8] =
                if std::mem::replace(&mut self.has_entries, true) { b",\n" } else { b"\n" };
            self.json(before, &key);
            self.json(b":", &String::from_utf8_lossy(&text));
        }
    }

    #[inline]
    fn chunk(&mut self, keys: &mut Keys<'_>, chunk: Chunk<'_>) {
        keys.write(chunk.index, &mut self.buffer);
        match chunk.place {
            Place::File(source) => {
                if !self.source.as_ref().is_some_and(|last| Arc::ptr_eq(last, source)) {
                    self.switch_to(source);
                }
                self.buffer.extend_from_slice(&self.source_text);
                push_number(&mut self.buffer, chunk.offset);
                self.buffer.push(b',');
                push_number(&mut self.buffer, chunk.length);
                self.buffer.push(b']');
            }
            Place::Memory(bytes) => self.inline(bytes, chunk),
        }
        self.chunks = self.chunks.saturating_add(1);
        if self.buffer.len() >= FLUSH_BYTES {
            self.flush();
        }
    }

    fn inline(&mut self, bytes: &[u8], chunk: Chunk<'_>) {
        match Slice(bytes).range(chunk.offset..chunk.offset.saturating_add(chunk.length)) {
            Ok(bytes) => self
                .buffer
                .extend([br#"":"base64:"#, BASE64.encode(&*bytes).as_bytes(), b"\""].concat()),
            Err(error) => self.note(Err(io::Error::other(error))),
        }
    }

    fn switch_to(&mut self, source: &Arc<Source>) {
        let mut location = self.options.recorded(source).location;
        if self.has_templates && location.contains("{{") {
            // fsspec halves doubled braces, and then formats the result, which halves them again.
            location = location.replace('{', "{{{{").replace('}', "}}}}");
        }
        self.source_text.clear();
        self.source_text.extend(br#"":["#);
        let written = serde_json::to_writer(&mut self.source_text, &location);
        self.note(written.map_err(io::Error::from));
        self.source_text.push(b',');
        self.source = Some(Arc::clone(source));
    }
}

#[inline]
fn push_number(buffer: &mut Vec<u8>, number: u64) {
    buffer.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

/// Spells the keys of one array's chunks, reusing all but the last number while it can.
struct Keys<'a> {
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
    fn new(array_key: &str, counts: &'a [u64], version: Version) -> Self {
        let (start, separator) = match (version, counts) {
            (Version::V2, []) => ("0", b'.'),
            (Version::V2, _) => ("", b'.'),
            (Version::V3, []) => ("c", b'/'),
            (Version::V3, _) => ("c/", b'/'),
        };
        let mut text = format!(",\n{}", Value::from(names::join(array_key, start))).into_bytes();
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
    #[inline]
    fn write(&mut self, index: u64, out: &mut Vec<u8>) {
        let Some(row_length) = self.row_length else { return out.extend_from_slice(&self.text) };
        if !self.row.contains(&index)
            && let Some((last, outer)) = self.cursor.seek(index).split_last()
        {
            self.text.truncate(self.fixed);
            for at in outer {
                push_number(&mut self.text, *at);
                self.text.push(self.separator);
            }
            let first = index.saturating_sub(*last);
            self.row = first..first.saturating_add(row_length);
        }
        out.extend_from_slice(&self.text);
        push_number(out, index.saturating_sub(self.row.start));
    }
}
