//! Streams a plan out as kerchunk JSON, version 1.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use hdfref_core::{Result, Slice};
use hdfref_io::{Job, io_error};
use hdfref_model::{ChunkRef, Page, Place, Source};
use serde_json::{Map, Value};

use super::chunk_keys::Keys;
use super::digits::push_number;
use super::relay::{Turn, relay};
use super::sections::{Section, Stretch, in_batches};
use crate::contents::Documents;
use crate::plan::{Plan, Planned, address};

/// References that are spelled between two looks at the length of the text.
const LINES: usize = 256;

impl Plan<'_> {
    /// Writes the set, once its copies are made. Gives the number of chunks.
    ///
    /// The job's workers take turns to write, so `out` must not give them work of its own.
    ///
    /// # Errors
    /// If a page cannot be loaded, or `out` fails.
    pub async fn write_json(
        &self,
        job: Job<'_>,
        out: &mut (dyn Write + Send),
        sidecar: Option<&Arc<Source>>,
    ) -> Result<u64> {
        // fsspec opens a file system for the first reference's scheme only, and for each template's.
        let schemes = self.schemes(sidecar);
        let remote = schemes.iter().filter(|scheme| schemes.len() > 1 && !scheme.is_empty());
        let templates: Map<String, Value> =
            remote.map(|scheme| (scheme.clone(), format!("{scheme}://").into())).collect();
        let opening = |source: &Arc<Source>| (address(source), self.opening(source, &templates));
        let openings = self.referenced_files().iter().map(opening).collect();
        let mut write = |sections: &[Section<'_>]| {
            relay(job.workers, out, sections.len(), &|number, turn| {
                job.check_cancelled()?;
                let (plan, templates, openings) = (self, &templates, &openings);
                let mut writer = Writer {
                    plan,
                    sidecar,
                    templates,
                    openings,
                    turn,
                    failure: None,
                    chunks: 0,
                    source: None,
                    opening: Cow::default(),
                };
                sections.get(number).into_iter().flatten().try_for_each(|it| writer.stretch(it))?;
                Ok(writer.chunks)
            })
        };
        in_batches(job, self, &mut write).await
    }

    /// The text of a reference to `source`, from its key's end to its offset.
    fn opening(&self, source: &Source, templates: &Map<String, Value>) -> Vec<u8> {
        let mut location = self.options.recorded_location(source);
        if !templates.is_empty() && location.contains("{{") {
            // fsspec halves doubled braces, and then formats the result, which halves them again.
            location = location.replace('{', "{{{{").replace('}', "}}}}");
        }
        format!("\":[{},", Value::from(location)).into_bytes()
    }
}

/// Writes one section. It keeps the first failure, so that the loop over chunks has none to check.
struct Writer<'a, 'l, 'o> {
    plan: &'a Plan<'a>,
    sidecar: Option<&'a Arc<Source>>,
    templates: &'a Map<String, Value>,
    /// Those of the plan's files, by their addresses.
    openings: &'a HashMap<usize, Vec<u8>>,
    turn: &'a mut Turn<'l, 'o>,
    failure: Option<io::Error>,
    chunks: u64,
    /// The address of the last reference's file, and its opening.
    source: Option<usize>,
    opening: Cow<'a, [u8]>,
}

impl Writer<'_, '_, '_> {
    fn stretch(&mut self, stretch: &Stretch<'_>) -> Result<()> {
        let plan = self.plan;
        match stretch {
            Stretch::Head => {
                self.turn.text.extend(br#"{"version":1,"#);
                if !self.templates.is_empty() {
                    self.json(br#""templates":"#, self.templates);
                    self.turn.text.push(b',');
                }
                self.turn.text.extend(br#""refs":{"#);
                self.documents(b"\n", plan.group_documents());
            }
            Stretch::Documents(planned) => self.documents(b",\n", plan.array_documents(planned)),
            Stretch::References(planned, parts) => {
                let Planned { array, chunking, .. } = planned;
                let counts = chunking.grid.counts();
                let mut keys = Keys::new(planned, &counts, plan.version);
                for (piece, page, entries) in parts {
                    let Some(overlay) = chunking.overlay(array, &counts, piece) else { continue };
                    match overlay.shift().zip(page.only_place().and_then(Place::source)) {
                        Some((shift, source)) => {
                            self.run(&mut keys, source, (page, entries), shift)
                        }
                        None => overlay
                            .references(page, entries.clone(), |it| self.chunk(&mut keys, it))?,
                    }
                }
            }
            Stretch::Copies(planned) => {
                let counts = planned.chunking.grid.counts();
                let mut keys = Keys::new(planned, &counts, plan.version);
                let copies =
                    planned.copies.chunks(self.sidecar.cloned().map(Place::File).as_ref())?;
                copies.iter().for_each(|chunk| self.chunk(&mut keys, chunk));
            }
            Stretch::Tail => {
                // As text, because GDAL takes every object up here for references.
                let block = serde_json::to_string(&plan.block(self.sidecar));
                let block = block.map_err(|error| io_error(&error.into()))?;
                self.json(b"\n},\n\"hdfref\":", block.as_str());
                self.turn.text.extend(b"}\n");
            }
        }
        self.failure.as_ref().map_or(Ok(()), |error| Err(io_error(error)))
    }

    fn note(&mut self, outcome: io::Result<()>) {
        self.failure = self.failure.take().or(outcome.err());
    }

    fn json(&mut self, before: &[u8], value: &(impl serde::Serialize + ?Sized)) {
        self.turn.text.extend(before);
        let written = serde_json::to_writer(&mut *self.turn.text, value);
        self.note(written.map_err(io::Error::from));
    }

    /// Documents go as strings, since their bare `NaN`s would make the whole file invalid JSON.
    fn documents(&mut self, mut before: &[u8], documents: io::Result<Documents>) {
        let documents = documents.map_err(|error| self.note(Err(error)));
        for (key, text) in documents.into_iter().flatten() {
            self.json(std::mem::replace(&mut before, b",\n"), key.as_str());
            match str::from_utf8(&text) {
                Ok(text) => self.json(b":", text),
                Err(error) => self.note(Err(io::Error::other(error))),
            }
            self.turn.keep_short();
        }
    }

    /// The usual case: chunks that lie in one file, and are the cells `shift` further on.
    fn run(
        &mut self,
        keys: &mut Keys<'_>,
        source: &Arc<Source>,
        (page, entries): (&Page, &Range<usize>),
        shift: u64,
    ) {
        self.switch_to(source);
        for start in entries.clone().step_by(LINES) {
            let (indexes, ranges) =
                page.columns(start..start.saturating_add(LINES).min(entries.end));
            let cells = indexes.map(|index| index.saturating_add(shift));
            push_lines(self.turn.text, keys, &self.opening, cells.zip(ranges.iter().copied()));
            self.chunks = self.chunks.saturating_add(ranges.len() as u64);
            self.turn.keep_short();
        }
    }

    fn chunk(&mut self, keys: &mut Keys<'_>, chunk: ChunkRef<'_>) {
        match chunk.place {
            Place::File(source) => {
                self.switch_to(source);
                let line = (chunk.index, (chunk.offset, chunk.length));
                push_lines(self.turn.text, keys, &self.opening, std::iter::once(line));
            }
            Place::Memory(bytes) => {
                keys.write(chunk.index, self.turn.text);
                self.inline(bytes, chunk);
            }
        }
        self.chunks = self.chunks.saturating_add(1);
        self.turn.keep_short();
    }

    fn inline(&mut self, bytes: &[u8], chunk: ChunkRef<'_>) {
        match Slice(bytes).range(chunk.offset..chunk.offset.saturating_add(chunk.length)) {
            Ok(bytes) => self
                .turn
                .text
                .extend([br#"":"base64:"#, BASE64.encode(&*bytes).as_bytes(), b"\""].concat()),
            Err(error) => self.note(Err(io::Error::other(error))),
        }
    }

    fn switch_to(&mut self, source: &Arc<Source>) {
        if self.source.replace(address(source)) == Some(address(source)) {
            return;
        }
        self.opening = match self.openings.get(&address(source)) {
            Some(known) => known.into(),
            None => self.plan.opening(source, self.templates).into(),
        };
    }
}

/// Spells references to one file: each has a cell's linear index, an offset and a length.
#[inline(never)]
fn push_lines(
    text: &mut Vec<u8>,
    keys: &mut Keys<'_>,
    opening: &[u8],
    lines: impl Iterator<Item = (u64, (u64, u64))>,
) {
    for (index, (offset, length)) in lines {
        keys.write(index, text);
        text.extend_from_slice(opening);
        push_number(text, offset);
        text.push(b',');
        push_number(text, length);
        text.push(b']');
    }
}
