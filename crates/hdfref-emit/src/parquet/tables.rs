//! Makes the tables of one array, a window of them at a time.
//!
//! Each window loads only the pages that reach into it, so memory does not grow with the array. A
//! table that is one page of the set that is being replaced is taken over unread.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Component, Path};

use hdfref_core::{Error, Result};
use hdfref_io::Job;
use hdfref_io::sink::FolderDraft;
use hdfref_lower::Overlay;
use hdfref_model::{ChunkRef, Page, PageBuilder, PageRef, Place, Source, grid};
use twox_hash::XxHash3_64;

use super::encode;
use super::names::table_name;
use super::saved::SavedTable;
use crate::block::{Hex, TableRecord};
use crate::options::Options;
use crate::plan::Planned;
use crate::zarr::names;

/// Rows in each table. Readers decode a whole table to find one chunk.
pub(super) const RECORD_SIZE: u64 = 100_000;
/// A window has as many tables as one page reaches over, within these bounds.
const WINDOW_TABLES: (u64, u64) = (4, 32);
/// The tables of all the windows that are filled at once: about 200 MB of rows.
const OPEN_TABLES: u64 = 128;

/// What the tables of all arrays are written with.
pub(super) struct Folder<'a> {
    pub(super) draft: &'a dyn FolderDraft,
    /// The location of the set that the draft will replace.
    pub(super) location: &'a str,
    /// Whether that is still the version that was opened, or else the draft is not published.
    pub(super) may_keep: bool,
    pub(super) options: &'a Options,
    /// The number of each file in the block, by its location.
    pub(super) numbers: HashMap<&'a str, usize>,
}

/// A page, and bounds on the cells that it serves.
struct Reach<'a> {
    overlay: &'a Overlay<'a>,
    page: PageRef<'a>,
    cells: Range<u64>,
}

struct Tables<'a> {
    folder: &'a Folder<'a>,
    key: String,
    cells: u64,
    copies: Page,
}

/// Writes the tables of `planned`, and gives their records.
pub(super) async fn write(
    job: Job<'_>,
    folder: &Folder<'_>,
    planned: &Planned<'_>,
) -> Result<Vec<TableRecord>> {
    let Planned { array, chunking, .. } = planned;
    let counts = chunking.grid.counts();
    let (cells, copies) = (grid::element_count(&counts)?, planned.copies.chunks(None)?);
    let tables = Tables { folder, key: folder_key(planned)?, cells, copies };
    let overlays = Vec::from_iter(
        array
            .pieces
            .iter()
            .filter_map(|piece| Some((chunking.overlay(array, &counts, piece)?, piece))),
    );
    let mut reaches = Vec::new();
    for (overlay, piece) in &overlays {
        for page in piece.chunks.pages() {
            reaches.push(Reach { overlay, page, cells: overlay.cells_under(&page.indexes())? });
        }
    }

    let mut records = vec![None; grid::to_usize(cells.div_ceil(RECORD_SIZE))?];
    reaches.retain(|reach| {
        let kept = tables.keep(reach).and_then(|(number, record)| {
            records.get_mut(usize::try_from(number).ok()?).map(|slot| *slot = Some(record))
        });
        kept.is_none()
    });
    tables.pin_replaced(job, planned, &records).await?;
    let width = reaches.iter().map(|it| length(&it.cells).div_ceil(RECORD_SIZE)).max().unwrap_or(0);
    let width = width.clamp(WINDOW_TABLES.0, WINDOW_TABLES.1);
    let windows = windows(&records, &reaches, width);
    let at_once = grid::to_usize(OPEN_TABLES.checked_div(width).unwrap_or(1))?;
    let walks =
        Vec::from_iter(windows.iter().map(|(numbers, reaches)| tables.fill(job, numbers, reaches)));
    let mut made = job.workers.try_join(at_once, walks).await?.into_iter().flatten();
    Ok(records.into_iter().filter_map(|kept| kept.or_else(|| made.next())).collect())
}

fn length(range: &Range<u64>) -> u64 {
    range.end.saturating_sub(range.start)
}

/// Runs of up to `width` tables that have no record yet, each with the pages that reach into it.
fn windows<'r, 'a>(
    records: &[Option<TableRecord>],
    reaches: &'r [Reach<'a>],
    width: u64,
) -> Vec<(Range<u64>, Vec<&'r Reach<'a>>)> {
    let mut windows: Vec<(Range<u64>, Vec<_>)> = Vec::new();
    for (number, _) in (0u64..).zip(records).filter(|(_, record)| record.is_none()) {
        let end = number.saturating_add(1);
        match windows.last_mut() {
            Some((last, _)) if last.end == number && length(last) < width => last.end = end,
            _ => windows.push((number..end, Vec::new())),
        }
    }
    for reach in reaches {
        let first =
            windows.partition_point(|(numbers, _)| numbers.end <= reach.cells.start / RECORD_SIZE);
        let end = reach.cells.end.div_ceil(RECORD_SIZE);
        let reached = windows.iter_mut().skip(first).take_while(|(numbers, _)| numbers.start < end);
        reached.for_each(|(_, reaches)| reaches.push(reach));
    }
    windows
}

impl Tables<'_> {
    /// The linear indexes of the rows of these tables.
    fn rows(&self, numbers: &Range<u64>) -> Range<u64> {
        let row = |number: u64| number.saturating_mul(RECORD_SIZE).min(self.cells);
        row(numbers.start)..row(numbers.end)
    }

    /// The number and the record of the table that the page is, if it can stay as it is.
    fn keep(&self, reach: &Reach<'_>) -> Option<(u64, TableRecord)> {
        let (table, true) = reach.page.saved::<SavedTable>()? else { return None };
        let (files, options) = (&table.array.reading.files, self.folder.options);
        let rows = self.rows(&(table.number..table.number.checked_add(1)?));
        let sources: Vec<&Source> =
            table.sources().map(|it| Some(&**it?)).collect::<Option<_>>()?;
        let stays = self.folder.may_keep
            && (files.set.as_str(), &table.array.key, &table.rows)
                == (self.folder.location, &self.key, &rows)
            && sources
                .iter()
                .all(|source| options.recorded_location(source) == files.spelling(source))
            && reach.overlay.covers(&rows)
            && self.copies.entry_from(rows.start) == self.copies.entry_from(rows.end);
        let TableRecord(count, size, digest, _, has_inline) =
            table.record.clone().filter(|_| stays)?;
        let record =
            TableRecord(count, size, digest, self.numbers_of(sources.into_iter())?, has_inline);
        self.folder.draft.keep(&table.name()).then_some((table.number, record))
    }

    /// Takes copies of the pages whose tables are about to go, for whoever still holds this dataset.
    async fn pin_replaced(
        &self,
        job: Job<'_>,
        planned: &Planned<'_>,
        kept: &[Option<TableRecord>],
    ) -> Result<()> {
        for piece in &planned.array.pieces {
            for page in piece.chunks.pages() {
                let Some((table, _)) = page.saved::<SavedTable>() else { continue };
                let record =
                    usize::try_from(table.number).ok().and_then(|at| kept.get(at)?.as_ref());
                let is_kept =
                    record.zip(table.record.as_ref()).is_some_and(|(new, old)| new.2 == old.2);
                if table.array.reading.files.set == self.folder.location && !is_kept {
                    page.pin(job).await?;
                }
            }
        }
        Ok(())
    }

    async fn fill(
        &self,
        job: Job<'_>,
        numbers: &Range<u64>,
        reaches: &[&Reach<'_>],
    ) -> Result<Vec<TableRecord>> {
        let rows = self.rows(numbers);
        let mut tables: Vec<PageBuilder> =
            numbers.clone().map(|_| PageBuilder::default()).collect();
        let mut add = |chunk: ChunkRef<'_>| {
            let number = chunk
                .index
                .checked_sub(rows.start)
                .and_then(|row| usize::try_from(row / RECORD_SIZE).ok());
            if let Some(table) = number.and_then(|number| tables.get_mut(number)) {
                table.push(chunk);
            }
        };
        let within = |page: &Page, shift: u64| {
            page.entry_from(rows.start.saturating_sub(shift))
                ..page.entry_from(rows.end.saturating_sub(shift))
        };
        for reach in reaches {
            let page = reach.page.load(job).await?;
            let entries = reach.overlay.shift().map_or(0..page.len(), |shift| within(&page, shift));
            reach.overlay.references(&page, entries, &mut add)?;
        }
        self.copies.among(within(&self.copies, 0)).for_each(add);
        let put = |(number, chunks): (u64, PageBuilder)| {
            job.check_cancelled().and_then(|()| self.put(number, &chunks.finish()?))
        };
        numbers.clone().zip(tables).map(put).collect()
    }

    fn put(&self, number: u64, chunks: &Page) -> Result<TableRecord> {
        let bytes = encode::table(
            &self.rows(&(number..number.saturating_add(1))),
            chunks,
            self.folder.options,
        )?;
        self.folder.draft.put(&table_name(&self.key, number), &bytes)?;
        let numbers = self.numbers_of(chunks.places().filter_map(Place::source).map(|it| &**it));
        let numbers = numbers
            .ok_or_else(|| Error::corrupt("a table names a file that its set does not list"))?;
        let (digest, has_inline) =
            (Hex(XxHash3_64::oneshot(&bytes)), chunks.places().any(|it| it.source().is_none()));
        Ok(TableRecord(chunks.len() as u64, chunks.stored_size(), digest, numbers, has_inline))
    }

    fn numbers_of<'s>(&self, sources: impl Iterator<Item = &'s Source>) -> Option<Vec<usize>> {
        let numbers =
            sources.map(|source| self.folder.numbers.get(source.location.as_str()).copied());
        numbers.collect::<Option<BTreeSet<_>>>().map(Vec::from_iter)
    }
}

/// The key of an array, if it is safe as a path below the folder and fsspec can find its chunks.
fn folder_key(planned: &Planned<'_>) -> Result<String> {
    let key = names::key(&planned.path());
    let is_plain = |name: &str| {
        let mut parts = Path::new(name).components();
        let is_one_name =
            matches!((parts.next(), parts.next()), (Some(Component::Normal(_)), None));
        // fsspec takes all that starts so for metadata.
        is_one_name && !name.starts_with(".z")
    };
    if key.split('/').all(is_plain) {
        return Ok(key);
    }
    Err(Error::unsupported("a Parquet set cannot hold this name").with_remedy("write .json"))
}
