//! Reads kerchunk JSON, versions 0 and 1, from any writer.

use std::borrow::Cow;
use std::fmt;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use hdfref_core::{BoxFuture, Budget, Error, ErrorKind, Limits, Result};
use hdfref_io::Job;
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::keys::ByKey;
use super::templates::{Generator, Templates, fill_in};
use crate::load::{Loaded, Loader, Metadata, Origin, Reference};
use crate::zarr::attributes::{parse_python_json, quote_non_finite};

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// Whether a file that starts with `front` is a JSON object.
pub fn is_json(front: &[u8]) -> bool {
    front.strip_prefix(BYTE_ORDER_MARK).unwrap_or(front).trim_ascii_start().starts_with(b"{")
}

/// The virtual dataset of the reference set `text`.
///
/// # Errors
/// If it is malformed, past a limit, or names files that it may not.
pub fn read<'a>(job: Job<'a>, text: &'a [u8], origin: Origin<'a>) -> BoxFuture<'a, Result<Loaded>> {
    Box::pin(async move {
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        let quoted;
        let top: Members<'_> = match serde_json::from_slice(text) {
            Ok(top) => top,
            // Metadata that is written as objects may hold Python's bare NaN.
            Err(_) => {
                quoted = quote_non_finite(text);
                serde_json::from_slice(&quoted).map_err(malformed)?
            }
        };
        let templates: Templates = top.parse("templates")?.unwrap_or_default();
        let generators: Vec<Generator> = top.parse("gen")?.unwrap_or_default();
        let block: Option<Value> = top.parse("hdfref")?;
        let entries = match top.parse::<u64>("version")? {
            None => top,
            Some(1) => top.parse("refs")?.unwrap_or(Members(Vec::new())),
            Some(version) => {
                return Err(Error::unsupported(format!(
                    "version {version} of the reference format is not supported"
                )));
            }
        };

        let mut metadata = Metadata::default();
        for (key, value) in entries.0.iter().filter(|(key, _)| Metadata::is_document(key)) {
            metadata.insert(key, document(value).map_err(|error| error.in_object(key))?);
        }
        let budget = Budget::new(text.len() as u64, job.limits);
        let loader = Loader::new(job, metadata, block, origin, &budget)?;
        let mut chunks = ByKey::new(&loader.arrays, &budget);
        for (key, value) in entries.0.iter().filter(|(key, _)| !Metadata::is_document(key)) {
            chunks.push(job, key, || reference(value, &templates, &budget))?;
        }
        let generated =
            generators.iter().fold(0u64, |all, generator| all.saturating_add(generator.len()));
        Limits::check(
            "the number of generated references",
            generated,
            job.limits.max_objects,
            "max_objects",
        )?;
        for generator in &generators {
            generator.for_each(&templates, &budget, |(key, url, range)| {
                chunks.push(job, &key, || Ok(Reference::File(url.into(), range)))
            })?;
        }
        let manifests = chunks.finish(job).await;
        loader.finish(job, manifests)
    })
}

fn malformed(error: serde_json::Error) -> Error {
    let kind = if error.is_eof() { ErrorKind::Truncated } else { ErrorKind::Corrupt };
    Error::new(kind, format!("malformed reference JSON: {error}"))
}

fn inline(text: &str) -> Result<Vec<u8>> {
    match text.strip_prefix("base64:") {
        Some(encoded) => BASE64
            .decode(encoded)
            .map_err(|error| Error::corrupt(format!("malformed base64: {error}"))),
        None => Ok(text.into()),
    }
}

fn document(value: &RawValue) -> Result<Value> {
    match serde_json::from_str(value.get()).map_err(malformed)? {
        Value::String(text) => parse_python_json(&inline(&text)?),
        object @ Value::Object(_) => Ok(object),
        _ => Err(Error::unsupported("metadata that lies in another file is not supported")),
    }
}

fn reference<'a>(
    value: &'a RawValue,
    templates: &Templates,
    budget: &Budget,
) -> Result<Reference<'a>> {
    let text = value.get();
    if !text.starts_with('[') {
        return inline(&serde_json::from_str::<Text<'_>>(text).map_err(malformed)?.0)
            .map(Reference::Inline);
    }
    let (url, range) = match serde_json::from_str::<(Text<'a>, u64, u64)>(text) {
        Ok((url, offset, length)) => (url.0, Some((offset, length))),
        Err(error) => {
            (serde_json::from_str::<(Text<'a>,)>(text).map_err(|_| malformed(error))?.0.0, None)
        }
    };
    let is_template = !templates.is_empty() && url.contains("{{");
    let url = if is_template { fill_in(&url, templates, budget)?.into() } else { url };
    Ok(Reference::File(url, range))
}

/// A string that is borrowed unless it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's members in order, with their values still as text.
struct Members<'a>(Vec<(Cow<'a, str>, &'a RawValue)>);

impl<'a> Members<'a> {
    fn parse<T: Deserialize<'a>>(&self, name: &str) -> Result<Option<T>> {
        let member = self.0.iter().find(|(key, _)| key == name);
        member.map(|(_, value)| serde_json::from_str(value.get()).map_err(malformed)).transpose()
    }
}

impl<'a> Deserialize<'a> for Members<'a> {
    fn deserialize<D: Deserializer<'a>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Members(Vec::new()))
    }
}

impl<'a> Visitor<'a> for Members<'a> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((Text(key), value)) = map.next_entry()? {
            self.0.push((key, value));
        }
        Ok(self)
    }
}
