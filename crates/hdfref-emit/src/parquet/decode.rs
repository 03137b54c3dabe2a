//! Decodes one table of references, from any writer.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use bytes::Bytes;
use hdfref_core::{Error, Limits, Result};
use parquet::basic::Type;
use parquet::column::reader::ColumnReaderImpl;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, Int32Type, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::metadata::{ColumnChunkMetaData, ParquetMetaDataReader, RowGroupMetaData};

use super::names::BASE64_PREFIX;
use super::pages::{Pages, failure};
use crate::load::Reference;

/// The rows of a table that are not missing chunks.
pub(super) struct Table(Vec<(u64, Row)>);

enum Row {
    Inline(ByteArray),
    File(ByteArray, i64, i64),
}

impl Table {
    /// Decodes the first `rows` of `file`, which must have them. The rest is padding.
    pub(super) fn decode(file: Vec<u8>, rows: usize, limits: &Limits) -> Result<Self> {
        let room = limits.max_work.saturating_mul(file.len() as u64).max(limits.max_chunk_size);
        let reader = Reader {
            file: Arc::new(file.into()),
            room: usize::try_from(room).unwrap_or(usize::MAX),
        };
        // The crate indexes by numbers from the file.
        let table = catch_unwind(AssertUnwindSafe(|| reader.table(rows)))
            .unwrap_or_else(|_| Err(failure("its pages contradict their headers")))
            .map_err(|error| match error {
                ParquetError::NYI(what) => Error::unsupported(format!("{what} is not supported"))
                    .with_remedy("write the set again with snappy or zstd, or as JSON"),
                error => Error::corrupt(format!("malformed table of references: {error}")),
            })?;
        let inline = table.0.iter().fold(0u64, |all, (_, target)| match target {
            Row::Inline(raw) => all.saturating_add(raw.len() as u64),
            Row::File(..) => all,
        });
        Limits::check("the size of a table's inline chunks", inline, room, "max_chunk_size")?;
        Ok(table)
    }

    /// Each reference, with the number of its row.
    pub(super) fn references(&self) -> impl Iterator<Item = Result<(u64, Reference<'_>)>> {
        self.0.iter().map(|(row, target)| Ok((*row, target.reference()?)))
    }
}

impl Row {
    fn reference(&self) -> Result<Reference<'_>> {
        match self {
            Self::Inline(raw) => match raw.data().strip_prefix(BASE64_PREFIX) {
                Some(encoded) => BASE64
                    .decode(encoded)
                    .map(Reference::Inline)
                    .map_err(|error| Error::corrupt(format!("malformed base64: {error}"))),
                None => Ok(Reference::Inline(raw.data().to_vec())),
            },
            Self::File(path, offset, size) => {
                let path = path.as_utf8().map_err(|_| Error::corrupt("a path is not UTF-8"))?;
                let range = u64::try_from(*offset).ok().zip(u64::try_from(*size).ok());
                let range = range.ok_or_else(|| Error::corrupt("an offset or size is negative"))?;
                Ok(Reference::File(path.into(), (range != (0, 0)).then_some(range)))
            }
        }
    }
}

struct Reader {
    file: Arc<Bytes>,
    /// The most bytes that one column may decompress to.
    room: usize,
}

type Column<T> = Result<Vec<Option<T>>, ParquetError>;

impl Reader {
    fn table(&self, rows: usize) -> Result<Table, ParquetError> {
        let metadata = ParquetMetaDataReader::new().parse_and_finish(&*self.file)?;
        let (mut table, mut done) = (Table(Vec::new()), 0usize);
        for group in metadata.row_groups() {
            let count = usize::try_from(group.num_rows())?.min(rows.saturating_sub(done));
            self.append(group, done as u64, count, &mut table)?;
            done = done.saturating_add(count);
        }
        if done < rows {
            return Err(failure(&format!("it has {done} rows for {rows} chunks")));
        }
        Ok(table)
    }

    fn append(
        &self,
        group: &RowGroupMetaData,
        first: u64,
        rows: usize,
        table: &mut Table,
    ) -> Result<(), ParquetError> {
        let find = |name| group.columns().iter().find(|it| it.column_descr().name() == name);
        let (path, raw) = (find("path"), find("raw"));
        if path.or(raw).is_none() {
            return Err(failure("it has neither a path nor a raw column"));
        }
        let mut paths = self.bytes(path, rows)?.into_iter();
        let mut raws = self.bytes(raw, rows)?.into_iter();
        let mut offsets = self.integers(find("offset"), rows)?.into_iter();
        let mut sizes = self.integers(find("size"), rows)?.into_iter();
        for row in (first..).take(rows) {
            let range = offsets.next().flatten().zip(sizes.next().flatten());
            let target = match (raws.next().flatten(), paths.next().flatten(), range) {
                (Some(raw), ..) => Row::Inline(raw),
                (None, Some(path), Some((offset, size))) => Row::File(path, offset, size),
                (None, Some(_), None) => return Err(failure("a path has no offset or no size")),
                (None, None, _) => continue,
            };
            table.0.push((row, target));
        }
        Ok(())
    }

    fn bytes(&self, column: Option<&ColumnChunkMetaData>, rows: usize) -> Column<ByteArray> {
        match column {
            None => Ok(Vec::new()),
            // pyarrow stores a column of nothing but nulls as integers.
            Some(column) if column.column_type() == Type::INT32 => {
                let is_null = self.values::<Int32Type>(column, rows)?.iter().all(Option::is_none);
                is_null.then(Vec::new).ok_or_else(|| failure("numbers stand in for bytes"))
            }
            Some(column) => self.values::<ByteArrayType>(column, rows),
        }
    }

    fn integers(&self, column: Option<&ColumnChunkMetaData>, rows: usize) -> Column<i64> {
        match column {
            None => Ok(Vec::new()),
            Some(column) if column.column_type() == Type::INT32 => {
                let narrow = self.values::<Int32Type>(column, rows)?;
                Ok(narrow.into_iter().map(|value| value.map(i64::from)).collect())
            }
            Some(column) => self.values::<Int64Type>(column, rows),
        }
    }

    fn values<T: DataType>(&self, column: &ColumnChunkMetaData, rows: usize) -> Column<T::T> {
        let description = column.column_descr_ptr();
        let is_flat = description.max_rep_level() == 0 && description.max_def_level() <= 1;
        if !is_flat || column.column_type() != T::get_physical_type() {
            return Err(failure(&format!("the column {} has the wrong type", description.name())));
        }
        let is_required = description.max_def_level() == 0;
        let pages = Box::new(Pages::new(&self.file, column, rows, self.room)?);
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let mut reader = ColumnReaderImpl::<T>::new(description, pages);
        let (read, ..) = reader.read_records(rows, Some(&mut levels), None, &mut values)?;
        if read < rows {
            return Err(failure("a column is cut short"));
        }
        let mut values = values.into_iter();
        if is_required {
            return Ok(values.map(Some).collect());
        }
        Ok(levels.into_iter().map(|level| if level == 1 { values.next() } else { None }).collect())
    }
}
