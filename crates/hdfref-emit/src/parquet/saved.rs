//! A table of a saved set, as a page that is loaded when it is needed.

use std::ops::Range;
use std::sync::Arc;

use hdfref_core::{BoxFuture, Budget, Error, ErrorKind, Limits, Locate, Result};
use hdfref_io::sink::Pending;
use hdfref_io::{Job, Likeness, Source};
use hdfref_model::{Outline, Page, Place, SavedPage, grid};
use twox_hash::XxHash3_64;

use super::decode::Table;
use super::names::{member, table_name};
use crate::block::{Hex, TableRecord};
use crate::load::{Reading, whole_file};

/// What the tables of one array share.
#[derive(Debug)]
pub(super) struct SavedArray {
    pub(super) key: String,
    pub(super) reading: Reading,
    /// The version of the set's metadata that was read.
    pub(super) metadata: Arc<Source>,
    /// Where its tables lie, while they are on their way to their places.
    pub(super) pending: Option<Arc<Pending>>,
    /// kerchunk writes no table for a variable without data, such as a grid mapping.
    pub(super) may_lack_table: bool,
}

#[derive(Debug)]
pub(super) struct SavedTable {
    pub(super) array: Arc<SavedArray>,
    pub(super) number: u64,
    /// The linear indexes of its rows.
    pub(super) rows: Range<u64>,
    pub(super) record: Option<TableRecord>,
}

impl SavedTable {
    pub(super) fn name(&self) -> String {
        table_name(&self.array.key, self.number)
    }

    /// The files that its record names.
    pub(super) fn sources(&self) -> impl Iterator<Item = Option<&Arc<Source>>> {
        let numbers = self.record.iter().flat_map(|TableRecord(_, _, _, numbers, _)| numbers);
        numbers.map(|number| self.array.reading.files.listed.get(*number))
    }

    pub(super) fn outline(&self) -> Result<Outline> {
        let (indexes, rows) = (self.rows.clone(), self.rows.end.saturating_sub(self.rows.start));
        let Some(TableRecord(count, stored_size, _, _, has_inline)) = self.record else {
            return Ok(Outline { indexes, count: rows, ..Outline::default() });
        };
        if count > rows {
            return Err(contradiction());
        }
        let files = &self.array.reading.files;
        let places = self.sources().map(|source| files.place_in(source.ok_or_else(contradiction)?));
        let inline = has_inline.then(|| Ok(Place::Memory(Arc::default())));
        let places = places.chain(inline).collect::<Result<_>>()?;
        Ok(Outline { indexes, count, stored_size, has_masks: false, places, is_exact: true })
    }

    async fn read(&self, job: Job<'_>, location: &str) -> Result<Page> {
        let file = whole_file(job, location).await;
        // A digest tells whether the table is of the set that was opened. Without one, the metadata
        // tells: a folder is replaced as a whole.
        let is_as_recorded =
            |bytes: &[u8]| self.record.as_ref().map(|it| it.2 == Hex(XxHash3_64::oneshot(bytes)));
        let as_recorded = file.as_ref().ok().and_then(|(bytes, _)| is_as_recorded(bytes));
        if as_recorded != Some(true) {
            self.check_not_replaced(job).await?;
        }
        let bytes = match file {
            Ok((bytes, _)) => bytes,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            Err(_) if self.array.may_lack_table => {
                job.note(format!("{location} is absent, so its variable holds only fill values"));
                return Ok(Page::default());
            }
            Err(_) => {
                let error = Error::new(ErrorKind::NotFound, "this table of references is missing");
                return Err(error.with_remedy(MEND));
            }
        };
        if as_recorded == Some(false) {
            let error = Error::corrupt("this table of references is damaged, or of another set");
            return Err(error.with_remedy(MEND));
        }
        let page = self.decode(job, bytes).await?;
        let is_as_outlined = self.record.as_ref().is_none_or(|it| it.0 == page.len() as u64);
        is_as_outlined.then_some(page).ok_or_else(contradiction)
    }

    async fn check_not_replaced(&self, job: Job<'_>) -> Result<()> {
        let metadata = &self.array.metadata;
        if metadata.likeness(&job.open_indexed(&metadata.location).await?.stamp()) == Likeness::Same
        {
            return Ok(());
        }
        let error = Error::new(ErrorKind::Changed, "the set was written again after it was opened");
        Err(error.in_file(&self.array.reading.files.set).with_remedy("open it again"))
    }

    async fn decode(&self, job: Job<'_>, bytes: Vec<u8>) -> Result<Page> {
        let rows = self.rows.end.saturating_sub(self.rows.start);
        Limits::check(
            "the number of rows in a table",
            rows,
            job.limits.max_objects,
            "max_objects",
        )?;
        let mut chunks = self.array.reading.collector(&Budget::new(bytes.len() as u64, job.limits));
        Table::decode(bytes, grid::to_usize(rows)?, job.limits)?.visit(|row, reference| {
            chunks.push(job, self.rows.start.saturating_add(row), reference)
        })?;
        chunks.finish(job).await?.finish()
    }
}

const MEND: &str = "copy the whole set again, or make it anew";

impl SavedPage for SavedTable {
    fn load<'a>(&'a self, job: Job<'a>) -> BoxFuture<'a, Result<Page>> {
        Box::pin(async move {
            let (set, name) = (&self.array.reading.files.set, self.name());
            if let Some(pending) = &self.array.pending {
                // Once it is in its place, the staged one is gone.
                if let Ok(page) = self.read(job, &member(set, &pending.part(&name))?).await {
                    return Ok(page);
                }
            }
            let location = member(set, &name)?;
            self.read(job, &location).await.in_file(&location)
        })
    }
}

pub(super) fn contradiction() -> Error {
    Error::corrupt("the hdfref block contradicts the set's tables").with_remedy(MEND)
}
