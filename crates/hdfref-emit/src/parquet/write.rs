//! Streams a plan out as a kerchunk Parquet folder.

use std::io::{self, Write};

use hdfref_core::{Error, ErrorKind, Locate, Result};
use hdfref_io::sink::{Condition, Sink};
use hdfref_io::{Job, io_error};
use hdfref_model::grid;

use super::names::{METADATA, is_table};
use super::tables::{self, Folder, RECORD_SIZE};
use crate::block::TableRecord;
use crate::plan::{Abilities, Plan, Planned};
use crate::zarr::Version;

/// What a Parquet folder can hold. fsspec finds a chunk's row only from the keys of version 2.
pub const ABILITIES: Abilities =
    Abilities { only_version: Some(Version::V2), rectilinear: false, sidecar: false };

/// Every cell of a grid needs a row. A set may have this many for chunks that were never written.
const MOST_EMPTY_ROWS: u64 = 1 << 28;
/// Arrays of one table that are written at once.
const WINDOW: usize = 64;

impl Plan<'_> {
    /// Publishes the set as the folder `name`, once its copies are made. Gives the number of chunks.
    ///
    /// # Errors
    /// If a page cannot be loaded, the sink fails, or `condition` does not hold.
    pub async fn write_parquet(
        &self,
        job: Job<'_>,
        sink: &dyn Sink,
        name: &str,
        condition: &Condition,
    ) -> Result<u64> {
        self.check_empty_rows(job).await?;
        let (draft, location) = (sink.draft_folder(name, METADATA, is_table)?, sink.location(name));
        let files = self.dataset.inputs.iter().chain(self.other_files());
        let folder = Folder {
            draft: &*draft,
            location: &location,
            may_keep: matches!(condition, Condition::Unchanged(Some(_))),
            options: self.options,
            numbers: files.map(|source| source.location.as_str()).zip(0..).collect(),
        };
        // The windows of one large array keep all threads busy, and bound the memory.
        let are_alike = |a: &Planned<'_>, b: &Planned<'_>| cells(a).max(cells(b)) <= RECORD_SIZE;
        let mut records = Vec::new();
        for arrays in Vec::from_iter(self.arrays.chunk_by(are_alike)) {
            let walks =
                Vec::from_iter(arrays.iter().map(|planned| write_array(job, &folder, planned)));
            records.extend(job.workers.try_join(WINDOW, walks).await?);
        }
        let chunks = records.iter().flatten().map(|record| record.0).fold(0, u64::saturating_add);
        let metadata = self.parquet_metadata(records).map_err(|error| io_error(&error))?;
        job.check_cancelled()?;
        draft.publish(&metadata, condition).map(|()| chunks)
    }

    /// Tables cannot be left out: to a reader, an absent one looks the same as a lost one.
    async fn check_empty_rows(&self, job: Job<'_>) -> Result<()> {
        let (mut total, mut sparsest) = (0u64, (0, String::new()));
        for planned in &self.arrays {
            if cells(planned) > RECORD_SIZE {
                let referenced = planned.chunking.count_references(job, &planned.array).await?;
                let stored = referenced.saturating_add(planned.copies.chunks(None)?.len() as u64);
                let empty = cells(planned).saturating_sub(stored);
                (total, sparsest) =
                    (total.saturating_add(empty), sparsest.max((empty, planned.path())));
            }
        }
        if total <= MOST_EMPTY_ROWS {
            return Ok(());
        }
        let cause = format!("Parquet would need {total} rows for chunks that were never written");
        let error = Error::new(ErrorKind::Limit, cause).in_object(&sparsest.1);
        Err(error.with_remedy("write .json, which lists only stored chunks"))
    }

    fn parquet_metadata(&self, records: Vec<Vec<TableRecord>>) -> io::Result<Vec<u8>> {
        let mut documents = self.group_documents()?;
        for planned in &self.arrays {
            documents.extend(self.array_documents(planned)?);
        }
        let mut text = Vec::from(r#"{"metadata":{"#);
        for (place, (key, document)) in documents.iter().enumerate() {
            text.extend(if place == 0 { "\n" } else { ",\n" }.bytes());
            serde_json::to_writer(&mut text, key)?;
            text.push(b':');
            text.extend(document);
        }
        write!(text, "\n}},\n\"record_size\":{RECORD_SIZE},\n\"hdfref\":")?;
        let mut block = self.block(None);
        let arrays = block.nodes.iter_mut().skip(self.dataset.groups.len());
        arrays.zip(records).for_each(|(node, records)| node.tables = Some(records));
        serde_json::to_writer(&mut text, &block)?;
        text.extend(b"}\n");
        Ok(text)
    }
}

fn cells(planned: &Planned<'_>) -> u64 {
    grid::element_count(&planned.chunking.grid.counts()).unwrap_or(u64::MAX)
}

async fn write_array(
    job: Job<'_>,
    folder: &Folder<'_>,
    planned: &Planned<'_>,
) -> Result<Vec<TableRecord>> {
    tables::write(job, folder, planned).await.in_object(&planned.path())
}
