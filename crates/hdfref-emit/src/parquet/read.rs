//! Opens a kerchunk Parquet folder, from any writer.

use std::num::NonZeroU64;
use std::sync::Arc;

use hdfref_core::{BoxFuture, Budget, Error, ErrorKind, Locate, Result};
use hdfref_io::sink::Pending;
use hdfref_io::{Job, Source};
use hdfref_model::{Manifest, PageHandle, grid};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::names::{METADATA, member};
use super::saved::{SavedArray, SavedTable, contradiction};
use crate::load::{Loaded, Loader, Loading, Metadata, Need, Origin, whole_file};
use crate::zarr::attributes::parse_python_json;

/// Arrays whose tables are loaded at once.
const WINDOW: usize = 16;
/// What a table that is not loaded counts against the budget.
const TABLE_WEIGHT: u64 = 64;

#[derive(Deserialize)]
struct Top {
    metadata: Map<String, Value>,
    record_size: NonZeroU64,
    hdfref: Option<Value>,
}

/// Whether `text` is the metadata of a reference set, and not that of a Zarr store.
pub fn is_metadata(text: &[u8]) -> bool {
    parse_python_json(text)
        .is_ok_and(|top| top.get("record_size").or(top.get(Pending::KEY)).is_some())
}

/// The virtual dataset of the reference set in the folder at `origin`.
///
/// # Errors
/// If it is malformed, past a limit, or names files that it may not.
pub fn read<'a>(job: Job<'a>, origin: Origin<'a>, need: Need) -> BoxFuture<'a, Result<Loaded>> {
    Box::pin(async move {
        let (text, version) = whole_file(job, &member(origin.location, METADATA)?).await?;
        let (mut top, mut size) = (parse_python_json(&text)?, text.len());
        let pending =
            top.get(Pending::KEY).and_then(|it| Pending::deserialize(it).ok()).map(Arc::new);
        if let Some(pending) = &pending {
            let text = staged_metadata(job, origin.location, pending).await?;
            (top, size) = (parse_python_json(&text)?, text.len());
        }
        let budget = Budget::new(size as u64, job.limits);
        let Top { metadata, record_size, hdfref } = serde_json::from_value(top)
            .map_err(|error| Error::corrupt(format!("malformed {METADATA}: {error}")))?;
        let set = Set {
            metadata: Arc::new(version),
            record_size,
            is_ours: hdfref.is_some(),
            budget,
            pending,
        };
        let mut loader = Loader::new(job, documents(metadata)?, hdfref, origin, &set.budget)?;
        let manifest =
            |array: &mut Loading| set.manifest(array).in_object(&format!("/{}", array.key));
        let manifests = loader.arrays.iter_mut().map(manifest).collect::<Result<Vec<_>>>()?;
        // Sets of our first version have no outlines either, and their sources are known by their chunks.
        let settles = set.is_ours || need == Need::Inventory;
        let settle = async |mut manifest: Manifest| {
            let settled = if settles { manifest.settle(job).await } else { Ok(()) };
            Ok(settled.map(|()| manifest))
        };
        let manifests = job.workers.try_join(WINDOW, manifests.into_iter().map(settle)).await?;
        loader.finish(job, manifests)
    })
}

/// The metadata of a set in a bucket whose tables are still on their way to their places.
async fn staged_metadata(job: Job<'_>, set: &str, pending: &Pending) -> Result<Vec<u8>> {
    match whole_file(job, &member(set, &pending.staged(METADATA))?).await {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            let error =
                Error::new(ErrorKind::Changed, "the set was being written as it was opened");
            Err(error.in_file(set).with_remedy("open it again"))
        }
        file => Ok(file?.0),
    }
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

struct Set {
    metadata: Arc<Source>,
    record_size: NonZeroU64,
    is_ours: bool,
    budget: Budget,
    pending: Option<Arc<Pending>>,
}

impl Set {
    /// The manifest of `array`, with a page for each table.
    fn manifest(&self, array: &mut Loading) -> Result<Manifest> {
        let (cells, size) = (grid::element_count(&array.counts)?, self.record_size.get());
        let count = cells.div_ceil(size);
        self.budget.charge(count.saturating_mul(TABLE_WEIGHT))?;
        if array.tables.as_ref().is_some_and(|records| records.len() as u64 != count) {
            return Err(contradiction());
        }
        let shared = Arc::new(SavedArray {
            key: array.key.clone(),
            reading: array.reading.clone(),
            metadata: Arc::clone(&self.metadata),
            pending: self.pending.clone(),
            may_lack_table: count == 1 && !self.is_ours,
        });
        let mut records = array.tables.take().into_iter().flatten();
        let page = |number: u64| {
            let first = number.saturating_mul(size);
            let rows = first..first.saturating_add(size).min(cells);
            let table =
                SavedTable { array: Arc::clone(&shared), number, rows, record: records.next() };
            Ok(PageHandle::saved(table.outline()?, Arc::new(table)))
        };
        (0..count).map(page).collect()
    }
}
