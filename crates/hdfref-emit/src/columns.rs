//! A plan as columns of numbers, for stores that take references in bulk.

use std::sync::Arc;

use hdfref_core::{Result, Slice};
use hdfref_io::{Job, io_error};
use hdfref_model::{ChunkRef, Place, Source};

use crate::plan::{Plan, Planned};
use crate::zarr::names;

/// The chunks of one array. The columns have a row for each chunk that is referenced.
#[derive(Debug, Default)]
pub struct Columns {
    /// The array's key.
    pub key: String,
    /// Its chunks along each axis.
    pub counts: Vec<u64>,
    /// Each run of rows that lie in one file: that file as it is recorded, and how many they are.
    pub files: Vec<(Source, u64)>,
    /// The column of linear indexes in the grid.
    pub indexes: Vec<u64>,
    /// The column of first bytes.
    pub offsets: Vec<u64>,
    /// The column of stored sizes.
    pub lengths: Vec<u64>,
    /// The linear index and the bytes of each chunk that lies in no file.
    pub inline: Vec<(u64, Vec<u8>)>,
}

impl Plan<'_> {
    /// The key and the JSON text of each metadata document, those of groups first.
    ///
    /// # Errors
    /// If an attribute cannot be spelled.
    pub fn documents(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let mut documents = self.group_documents().map_err(|error| io_error(&error))?;
        for planned in &self.arrays {
            documents.extend(self.array_documents(planned).map_err(|error| io_error(&error))?);
        }
        Ok(documents)
    }

    /// The chunks of each array, once the copies are made without a sidecar.
    ///
    /// # Errors
    /// If a page cannot be loaded.
    pub async fn columns(&self, job: Job<'_>) -> Result<Vec<Columns>> {
        let mut all = Vec::new();
        for planned in &self.arrays {
            all.push(self.columns_of(job, planned).await?);
        }
        Ok(all)
    }

    async fn columns_of(&self, job: Job<'_>, planned: &Planned<'_>) -> Result<Columns> {
        let (key, counts) = (names::key(&planned.path()), planned.chunking.grid.counts());
        let mut columns = Columns { key, counts, ..Columns::default() };
        let mut runs = Vec::<(Arc<Source>, u64)>::new();
        let mut add = |ChunkRef { index, place, offset, length, .. }: ChunkRef<'_>| {
            match place {
                Place::Memory(bytes) => {
                    let bytes = Slice(bytes).range(offset..offset.saturating_add(length))?;
                    columns.inline.push((index, bytes.to_vec()));
                }
                Place::File(source) => {
                    match runs.last_mut().filter(|(last, _)| Arc::ptr_eq(last, source)) {
                        Some((_, rows)) => *rows = rows.saturating_add(1),
                        None => runs.push((Arc::clone(source), 1)),
                    }
                    columns.indexes.push(index);
                    columns.offsets.push(offset);
                    columns.lengths.push(length);
                }
            }
            Ok(())
        };
        planned.chunking.for_each_reference(job, &planned.array, &mut add).await?;
        planned.copies.chunks(None)?.iter().try_for_each(add)?;
        let files = runs.into_iter().map(|(source, rows)| (self.options.recorded(&source), rows));
        Ok(Columns { files: files.collect(), ..columns })
    }
}
