//! Reads the columns of a table of references, from any writer.

use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::Type;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, Int32Type, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaDataReader, RowGroupMetaData};

use super::pages::{Pages, failure};

/// Rows that are decoded at a time. So few stay in the processor's cache until their runs are found.
const BATCH: usize = 1 << 11;

type Result<T> = std::result::Result<T, ParquetError>;

/// A column as runs of one value, or of nulls. It goes on with nulls past its end.
#[derive(Default)]
pub(super) struct Runs(Vec<(Option<ByteArray>, usize)>);

/// A column of integers.
#[derive(Default)]
pub(super) struct Integers {
    values: Vec<i64>,
    /// 1 for each row that has a value. Empty if all have.
    levels: Vec<i16>,
}

pub(super) struct RowGroup {
    pub(super) rows: usize,
    pub(super) paths: Runs,
    pub(super) raws: Runs,
    pub(super) offsets: Integers,
    pub(super) sizes: Integers,
}

impl Runs {
    fn push(&mut self, value: Option<&ByteArray>) {
        // Values from a dictionary are the very same bytes.
        let place = |it: &ByteArray| std::ptr::from_ref(it.data());
        match self.0.last_mut().filter(|(last, _)| last.as_ref().map(place) == value.map(place)) {
            Some((_, count)) => *count = count.saturating_add(1),
            None => self.0.push((value.cloned(), 1)),
        }
    }

    /// The value of each row, as `read` makes it once for each run.
    pub(super) fn rows<'r, T: Clone>(
        &'r self,
        read: impl Fn(&'r [u8]) -> T,
    ) -> impl Iterator<Item = Option<T>> {
        let run = move |(value, count): &'r (Option<ByteArray>, usize)| {
            std::iter::repeat_n(value.as_ref().map(|it| read(it.data())), *count)
        };
        self.0.iter().flat_map(run)
    }
}

impl Integers {
    pub(super) fn rows(&self) -> impl Iterator<Item = Option<i64>> {
        let (mut values, mut levels) = (self.values.iter().copied(), self.levels.iter());
        std::iter::repeat_with(move || match levels.next() {
            Some(1) | None => values.next(),
            Some(_) => None,
        })
    }
}

pub(super) struct Reader {
    pub(super) file: Arc<Bytes>,
    /// The most bytes that one column may decompress to.
    pub(super) room: usize,
}

impl Reader {
    /// The first `rows` of the file, which must have them. The rest is padding.
    pub(super) fn row_groups(&self, rows: usize) -> Result<Vec<RowGroup>> {
        let metadata = ParquetMetaDataReader::new().parse_and_finish(&*self.file)?;
        let (mut groups, mut done) = (Vec::new(), 0usize);
        for group in metadata.row_groups() {
            let count = usize::try_from(group.num_rows())?.min(rows.saturating_sub(done));
            groups.push(self.row_group(group, count)?);
            done = done.saturating_add(count);
        }
        if done < rows {
            return Err(failure(&format!("it has {done} rows for {rows} chunks")));
        }
        Ok(groups)
    }

    fn row_group(&self, group: &RowGroupMetaData, rows: usize) -> Result<RowGroup> {
        let find = |name| group.columns().iter().find(|it| it.column_descr().name() == name);
        if find("path").or(find("raw")).is_none() {
            return Err(failure("it has neither a path nor a raw column"));
        }
        let runs = |name| find(name).map_or(Ok(Runs::default()), |it| self.runs(it, rows));
        let integers =
            |name| find(name).map_or(Ok(Integers::default()), |it| self.integers(it, rows));
        let (paths, raws) = (runs("path")?, runs("raw")?);
        Ok(RowGroup { rows, paths, raws, offsets: integers("offset")?, sizes: integers("size")? })
    }

    fn runs(&self, column: &ColumnChunkMetaData, rows: usize) -> Result<Runs> {
        let mut runs = Runs::default();
        // pyarrow stores a column of nothing but nulls as integers.
        if column.column_type() == Type::INT32 {
            let is_null = self.integers(column, rows)?.values.is_empty();
            return is_null.then_some(runs).ok_or_else(|| failure("numbers stand in for bytes"));
        }
        self.batches::<ByteArrayType>(column, rows, |values, levels| {
            let mut values = values.iter();
            for level in levels {
                runs.push(if *level == 1 { values.next() } else { None });
            }
            values.for_each(|value| runs.push(Some(value)));
        })?;
        Ok(runs)
    }

    fn integers(&self, column: &ColumnChunkMetaData, rows: usize) -> Result<Integers> {
        let mut all = Integers::default();
        if column.column_type() == Type::INT32 {
            self.batches::<Int32Type>(column, rows, |values, levels| {
                all.values.extend(values.iter().copied().map(i64::from));
                all.levels.extend(levels);
            })?;
        } else {
            self.batches::<Int64Type>(column, rows, |values, levels| {
                all.values.extend(values);
                all.levels.extend(levels);
            })?;
        }
        Ok(all)
    }

    /// Visits the values that are there, and the levels of a column that may have nulls.
    fn batches<T: DataType>(
        &self,
        column: &ColumnChunkMetaData,
        rows: usize,
        mut visit: impl FnMut(&[T::T], &[i16]),
    ) -> Result<()> {
        let description = column.column_descr_ptr();
        let is_flat = description.max_rep_level() == 0 && description.max_def_level() <= 1;
        if !is_flat || column.column_type() != T::get_physical_type() {
            return Err(failure(&format!("the column {} has the wrong type", description.name())));
        }
        let pages = Box::new(Pages::new(&self.file, column, rows, self.room)?);
        let mut reader = ColumnReaderImpl::<T>::new(description, pages);
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        for first in (0..rows).step_by(BATCH) {
            let wanted = BATCH.min(rows.saturating_sub(first));
            if reader.read_records(wanted, Some(&mut levels), None, &mut values)?.0 < wanted {
                return Err(failure("a column is cut short"));
            }
            visit(&values, &levels);
            values.clear();
            levels.clear();
        }
        Ok(())
    }
}
