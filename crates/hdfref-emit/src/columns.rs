//! A plan as columns of numbers, for stores that take references in bulk.

use std::sync::Arc;

use hdfref_core::{Result, Slice};
use hdfref_io::io_error;
use hdfref_model::{Place, Source};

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
    pub fn documents(&self) -> Result<Vec<(String, Vec<u8>)>> {
        let mut documents = self.group_documents().map_err(|error| io_error(&error))?;
        for planned in &self.arrays {
            documents.extend(self.array_documents(planned).map_err(|error| io_error(&error))?);
        }
        Ok(documents)
    }

    /// The chunks of each array, once the copies are made without a sidecar.
    pub fn columns(&self) -> Result<Vec<Columns>> {
        self.arrays.iter().map(|planned| self.columns_of(planned)).collect()
    }

    fn columns_of(&self, planned: &Planned<'_>) -> Result<Columns> {
        let (key, counts) = (names::key(&planned.path()), planned.layout.grid.counts());
        let mut columns = Columns { key, counts, ..Columns::default() };
        let copies = planned.copies.chunks(None)?;
        let (mut runs, mut inline) = (Vec::<(&Arc<Source>, u64)>::new(), Vec::new());
        planned.layout.for_each_chunk(&planned.array, &copies, |chunk| match chunk.place {
            Place::Memory(bytes) => inline.push((chunk, bytes)),
            Place::File(source) => {
                match runs.last_mut().filter(|(last, _)| Arc::ptr_eq(last, source)) {
                    Some((_, rows)) => *rows = rows.saturating_add(1),
                    None => runs.push((source, 1)),
                }
                columns.indexes.push(chunk.index);
                columns.offsets.push(chunk.offset);
                columns.lengths.push(chunk.length);
            }
        })?;
        for (chunk, bytes) in inline {
            let range = chunk.offset..chunk.offset.saturating_add(chunk.length);
            columns.inline.push((chunk.index, Slice(bytes).range(range)?.to_vec()));
        }
        let files = runs.into_iter().map(|(source, rows)| (self.options.recorded(source), rows));
        Ok(Columns { files: files.collect(), ..columns })
    }
}
