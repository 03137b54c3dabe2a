//! Streams a plan out as a kerchunk Parquet folder.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::ops::Range;
use std::path::{Component, Path};

use hdfref_core::{Error, ErrorKind, Locate, Result};
use hdfref_io::{Job, io_error};
use hdfref_model::{Chunk, Chunks, grid};

use super::encode::{self, Row};
use super::{METADATA, table_name};
use crate::plan::{Plan, Planned};
use crate::zarr::names;

/// Rows in each table. Readers decode a whole table to find one chunk.
const RECORD_SIZE: u64 = 100_000;
/// Every cell of a grid needs a row. A set may have this many for chunks that were never written.
const MOST_EMPTY_ROWS: u64 = 1 << 28;
/// The tables that are filled at once when chunks come out of order: about 400 MB of rows.
const TABLES_PER_PASS: usize = 128;

impl Plan<'_> {
    /// Writes the set into an empty `folder`, once its copies are made. Gives the number of chunks.
    pub fn write_parquet(&self, job: Job<'_>, folder: &Path) -> Result<u64> {
        let survey = |planned| Tables::survey(self, planned).in_object(&planned.path());
        let arrays = job.workers.map(self.arrays.iter().collect(), survey);
        let arrays = arrays.into_iter().collect::<Result<Vec<_>>>()?;
        let empty = arrays.iter().fold(0u64, |all, tables| all.saturating_add(tables.empty_rows()));
        if let Some(sparsest) = arrays.iter().max_by_key(|tables| tables.empty_rows()) {
            check_empty_rows(empty).in_object(&sparsest.planned.path())?;
        }

        let write =
            |tables: &Tables<'_>| tables.write(job, folder).in_object(&tables.planned.path());
        let (small, large): (Vec<_>, Vec<_>) =
            arrays.iter().partition(|tables| tables.cells <= RECORD_SIZE);
        job.workers.map(small, write).into_iter().collect::<Result<()>>()?;
        large.into_iter().try_for_each(write)?;
        let metadata = self.parquet_metadata().map_err(|error| io_error(&error))?;
        create(&folder.join(METADATA), &metadata)?;
        Ok(arrays.iter().map(Tables::chunks).sum())
    }

    fn parquet_metadata(&self) -> io::Result<Vec<u8>> {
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
        serde_json::to_writer(&mut text, &self.block(None))?;
        text.extend(b"}\n");
        Ok(text)
    }
}

/// Tables cannot be left out: to a reader, an absent one looks the same as a lost one.
fn check_empty_rows(rows: u64) -> Result<()> {
    if rows <= MOST_EMPTY_ROWS {
        return Ok(());
    }
    let cause = format!("Parquet would need {rows} rows for chunks that were never written");
    Err(Error::new(ErrorKind::Limit, cause)
        .with_remedy("write .json, which lists only stored chunks"))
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

/// Never overwrites, so names that differ only in case fail where the file system ignores case.
fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    let written = File::create_new(path).and_then(|mut file| file.write_all(bytes));
    written.map_err(|error| io_error(&error).in_file(&path.to_string_lossy()))
}

/// The tables of one array.
struct Tables<'a> {
    plan: &'a Plan<'a>,
    planned: &'a Planned<'a>,
    key: String,
    copies: Chunks,
    cells: u64,
    /// How many chunks each table has.
    stored: Vec<usize>,
    is_in_order: bool,
}

impl<'a> Tables<'a> {
    fn survey(plan: &'a Plan<'a>, planned: &'a Planned<'a>) -> Result<Self> {
        let cells = grid::element_count(&planned.layout.grid.counts())?;
        let copies = planned.copies.chunks(None)?;
        let (mut counts, mut is_in_order) = (Vec::<(u64, usize)>::new(), true);
        let mut jumped = HashMap::<u64, usize>::new();
        planned.layout.for_each_chunk(&planned.array, &copies, |chunk| {
            let record = chunk.index / RECORD_SIZE;
            match counts.last_mut() {
                Some((last, count)) if *last == record => *count = count.saturating_add(1),
                Some((last, _)) if *last > record => {
                    is_in_order = false;
                    let count = jumped.entry(record).or_default();
                    *count = count.saturating_add(1);
                }
                _ => counts.push((record, 1)),
            }
        })?;
        counts.extend(jumped);
        check_empty_rows(
            cells.saturating_sub(counts.iter().map(|(_, count)| *count as u64).sum()),
        )?;
        let mut stored = vec![0usize; grid::to_usize(cells.div_ceil(RECORD_SIZE))?];
        for (record, count) in counts {
            if let Some(total) = stored.get_mut(grid::to_usize(record)?) {
                *total = total.saturating_add(count);
            }
        }
        Ok(Self { plan, planned, key: folder_key(planned)?, copies, cells, stored, is_in_order })
    }

    fn chunks(&self) -> u64 {
        self.stored.iter().map(|count| *count as u64).sum()
    }

    fn empty_rows(&self) -> u64 {
        self.cells.saturating_sub(self.chunks())
    }

    fn write(&self, job: Job<'_>, folder: &Path) -> Result<()> {
        let folder = folder.join(&self.key);
        fs::create_dir_all(&folder).map_err(|error| io_error(&error))?;
        let (empty, filled): (Vec<_>, Vec<_>) =
            (0..self.stored.len()).partition(|record| self.stored.get(*record) == Some(&0));
        self.flush(job, &folder, empty.into_iter().map(|record| (record, Vec::new())).collect())?;
        let per_pass = if self.is_in_order { usize::MAX } else { TABLES_PER_PASS };
        for records in filled.chunks(per_pass) {
            if let Some((first, last)) = records.first().zip(records.last()) {
                self.write_pass(job, &folder, *first..last.saturating_add(1))?;
            }
        }
        Ok(())
    }

    /// Goes through the chunks once, and writes each table of `records` as soon as it is complete.
    fn write_pass(&self, job: Job<'_>, folder: &Path, records: Range<usize>) -> Result<()> {
        let mut open: Vec<Vec<Row<'_>>> = vec![Vec::new(); self.stored.len()];
        let (mut complete, mut outcome) = (Vec::new(), Ok(()));
        let batch = job.workers.count().saturating_mul(4);
        let visit = |Chunk { index, place, offset, length, .. }| {
            let record = usize::try_from(index / RECORD_SIZE).unwrap_or(usize::MAX);
            let table = open.get_mut(record).zip(self.stored.get(record));
            let Some((rows, count)) =
                table.filter(|_| records.contains(&record) && outcome.is_ok())
            else {
                return;
            };
            rows.reserve_exact(count.saturating_sub(rows.len()));
            rows.push(Row { number: (index % RECORD_SIZE) as usize, place, offset, length });
            if rows.len() == *count {
                complete.push((record, std::mem::take(rows)));
            }
            if complete.len() >= batch {
                outcome = self.flush(job, folder, std::mem::take(&mut complete));
            }
        };
        self.planned.layout.for_each_chunk(&self.planned.array, &self.copies, visit)?;
        outcome.and_then(|()| self.flush(job, folder, complete))
    }

    fn flush(&self, job: Job<'_>, folder: &Path, tables: Vec<(usize, Vec<Row<'_>>)>) -> Result<()> {
        let write = |(record, rows): (usize, Vec<Row<'_>>)| {
            job.check_cancelled()?;
            let before = RECORD_SIZE.saturating_mul(record as u64);
            let count = grid::to_usize(self.cells.saturating_sub(before).min(RECORD_SIZE))?;
            let bytes = encode::table(count, rows, self.plan.options)?;
            create(&folder.join(table_name(record as u64)), &bytes)
        };
        job.workers.map(tables, write).into_iter().collect()
    }
}
