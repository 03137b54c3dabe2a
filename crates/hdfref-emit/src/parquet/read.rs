//! Reads a kerchunk Parquet folder, from any writer.

use hdfref_core::{Budget, Error, ErrorKind, Limits, Locate, Result, fetch};
use hdfref_io::{Job, location};
use hdfref_model::grid;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::decode::Table;
use super::{METADATA, table_name};
use crate::load::{ChunkId, Loaded, Loader, Locator, Metadata};
use crate::zarr::attributes::parse_python_json;

/// The rows and the tables that are decoded at once.
const BATCH_ROWS: u64 = 1 << 20;
const BATCH_TABLES: usize = 256;

#[derive(Deserialize)]
struct Top {
    metadata: Map<String, Value>,
    record_size: std::num::NonZeroU64,
    hdfref: Option<Value>,
}

/// One table that the metadata calls for.
struct Wanted {
    first: ChunkId,
    rows: u64,
    /// Its path within the folder.
    name: String,
    is_only: bool,
}

/// The virtual dataset of the reference set in the folder at `location`.
pub async fn read(job: Job<'_>, location: &str, locator: Locator<'_>) -> Result<Loaded> {
    let text = whole_file(job, &member(location, METADATA)?).await?;
    let (top, budget) = (parse_python_json(&text)?, Budget::new(text.len() as u64, job.limits));
    let Top { metadata, record_size, hdfref } = serde_json::from_value(top)
        .map_err(|error| Error::corrupt(format!("malformed {METADATA}: {error}")))?;
    let is_ours = hdfref.is_some();
    let mut loader = Loader::new(job, documents(metadata)?, hdfref, locator, budget)?;
    let mut arrays = Vec::new();
    for array in &loader.arrays {
        arrays.push((array.key.clone(), grid::element_count(&array.counts)?));
    }

    let mut wanted = wanted_tables(arrays, record_size.get()).peekable();
    while wanted.peek().is_some() {
        job.check_cancelled()?;
        let (mut batch, mut rows) = (Vec::new(), 0u64);
        while let Some(next) = wanted.next_if(|_| rows < BATCH_ROWS && batch.len() < BATCH_TABLES) {
            rows = rows.saturating_add(next.rows);
            batch.push(next);
        }
        let walks: Vec<_> = batch.iter().map(|it| table(job, location, it, is_ours)).collect();
        for (wanted, table) in batch.iter().zip(job.workers.try_join(BATCH_TABLES, walks).await?) {
            for entry in table.iter().flat_map(Table::references) {
                let (row, reference) = entry.in_object(&wanted.name)?;
                let index = wanted.first.index.saturating_add(row);
                loader.push(ChunkId { index, ..wanted.first }, reference)?;
            }
        }
    }
    loader.finish().await
}

fn documents(members: Map<String, Value>) -> Result<Metadata> {
    let mut metadata = Metadata::default();
    for (key, value) in members.into_iter().filter(|(key, _)| Metadata::is_document(key)) {
        let document = match value {
            Value::String(text) => parse_python_json(text.as_bytes()).in_object(&key)?,
            object => object,
        };
        metadata.insert(&key, document);
    }
    Ok(metadata)
}

/// The tables of `arrays`, each of which is a key and a number of cells.
fn wanted_tables(arrays: Vec<(String, u64)>, record_size: u64) -> impl Iterator<Item = Wanted> {
    arrays.into_iter().enumerate().flat_map(move |(array, (key, cells))| {
        (0..cells.div_ceil(record_size)).map(move |record| {
            let index = record.saturating_mul(record_size);
            Wanted {
                first: ChunkId { array, index },
                rows: cells.saturating_sub(index).min(record_size),
                name: format!("{key}/{}", table_name(record)),
                is_only: cells <= record_size,
            }
        })
    })
}

async fn table(job: Job<'_>, set: &str, wanted: &Wanted, is_ours: bool) -> Result<Option<Table>> {
    Limits::check(
        "the number of rows in a table",
        wanted.rows,
        job.limits.max_objects,
        "max_objects",
    )?;
    let location = member(set, &wanted.name)?;
    match whole_file(job, &location).await {
        Ok(file) => Table::decode(file, grid::to_usize(wanted.rows)?, job.limits)
            .map(Some)
            .in_file(&location),
        Err(error) if error.kind() != ErrorKind::NotFound => Err(error),
        // kerchunk writes no table for a variable without data, such as a grid mapping.
        Err(_) if wanted.is_only && !is_ours => {
            job.monitor
                .note(&format!("{location} is absent, so its variable holds only fill values"));
            Ok(None)
        }
        Err(_) => {
            let error = Error::new(ErrorKind::NotFound, "this table of references is missing");
            Err(error.in_file(&location).with_remedy("copy the whole set again, or make it anew"))
        }
    }
}

async fn whole_file(job: Job<'_>, location: &str) -> Result<Vec<u8>> {
    let file = job.open(location).await?;
    Ok(fetch(&*file, 0, file.size()).await.in_file(location)?.to_vec())
}

/// The location of the file `name` in `folder`.
fn member(folder: &str, name: &str) -> Result<String> {
    if name.split(['/', '\\']).any(|part| matches!(part, "" | "." | "..")) {
        return Err(Error::corrupt(format!("the key {name:?} leads out of the set")));
    }
    location::resolve(&format!("{}/{METADATA}", folder.trim_end_matches('/')), name, false)
}
