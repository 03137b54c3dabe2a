//! Encodes one table of references, in the one variant of Parquet that fsspec reads reliably.

use std::ops::Range;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use hdfref_core::{Error, ErrorKind, Result, Slice};
use hdfref_model::{ChunkRef, Page, Place, Source, grid};
use parquet::basic::Compression;
use parquet::data_type::{ByteArray, ByteArrayType, DataType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::parser::parse_message_type;

use super::names::BASE64_PREFIX;
use crate::options::Options;

const SCHEMA: &str = "message schema {
    optional binary path (UTF8);
    required int64 offset;
    required int64 size;
    optional binary raw;
}";

/// The table whose `rows` have these linear indexes. All but `chunks` are missing.
pub(super) fn table(rows: &Range<u64>, chunks: &Page, options: &Options) -> Result<Vec<u8>> {
    let row_of = |index: u64| grid::to_usize(index.saturating_sub(rows.start));
    let mut columns = Columns::default();
    let mut last: Option<(&Arc<Source>, ByteArray)> = None;
    for ChunkRef { index, place, offset, length, .. } in chunks.iter() {
        columns.pad_to(row_of(index)?);
        match place {
            // An offset and a size of 0 would stand for the whole file.
            Place::File(_) if length == 0 => columns.push_inline(&[]),
            Place::File(source) => {
                last.take_if(|(known, _)| !Arc::ptr_eq(known, source));
                let recorded = || options.recorded_location(source).into_bytes().into();
                let (_, path) = last.get_or_insert_with(|| (source, recorded()));
                columns.push(Some(path.clone()), signed(offset)?, signed(length)?, None);
            }
            Place::Memory(bytes) => {
                columns.push_inline(&Slice(bytes).range(offset..offset.saturating_add(length))?);
            }
        }
    }
    columns.pad_to(row_of(rows.end)?);
    columns.encode().map_err(|error| Error::new(ErrorKind::Io, error.to_string()))
}

fn signed(value: u64) -> Result<i64> {
    i64::try_from(value).map_err(|_| Error::corrupt("a chunk lies past the end of any file"))
}

/// A column with nulls: the values that are there, and 1 for each row that has one.
#[derive(Default)]
struct Nullable {
    values: Vec<ByteArray>,
    levels: Vec<i16>,
}

impl Nullable {
    fn push(&mut self, value: Option<ByteArray>) {
        self.levels.push(value.is_some().into());
        self.values.extend(value);
    }
}

#[derive(Default)]
struct Columns {
    paths: Nullable,
    offsets: Vec<i64>,
    sizes: Vec<i64>,
    raws: Nullable,
}

impl Columns {
    fn push(&mut self, path: Option<ByteArray>, offset: i64, size: i64, raw: Option<ByteArray>) {
        self.paths.push(path);
        self.offsets.push(offset);
        self.sizes.push(size);
        self.raws.push(raw);
    }

    fn push_inline(&mut self, bytes: &[u8]) {
        let raw = match bytes.starts_with(BASE64_PREFIX) {
            true => [BASE64_PREFIX, BASE64.encode(bytes).as_bytes()].concat(),
            false => bytes.to_vec(),
        };
        self.push(None, 0, 0, Some(raw.into()));
    }

    fn pad_to(&mut self, rows: usize) {
        self.paths.levels.resize(rows, 0);
        self.offsets.resize(rows, 0);
        self.sizes.resize(rows, 0);
        self.raws.levels.resize(rows, 0);
    }

    fn encode(&self) -> Result<Vec<u8>, ParquetError> {
        // fsspec reads fill values, with no error, from a `path` whose dictionary overflows and
        // from an uncompressed column of nulls. Without statistics, the integers become floats.
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_offset_index_disabled(true)
            .set_dictionary_enabled(false)
            .set_column_dictionary_enabled("path".into(), true)
            .set_dictionary_page_size_limit(usize::MAX)
            .build();
        let schema = Arc::new(parse_message_type(SCHEMA)?);
        let mut file = SerializedFileWriter::new(Vec::new(), schema, Arc::new(properties))?;
        let mut group = file.next_row_group()?;
        write::<ByteArrayType>(&mut group, &self.paths.values, Some(&self.paths.levels))?;
        write::<Int64Type>(&mut group, &self.offsets, None)?;
        write::<Int64Type>(&mut group, &self.sizes, None)?;
        write::<ByteArrayType>(&mut group, &self.raws.values, Some(&self.raws.levels))?;
        group.close()?;
        file.into_inner()
    }
}

fn write<T: DataType>(
    group: &mut SerializedRowGroupWriter<'_, Vec<u8>>,
    values: &[T::T],
    levels: Option<&[i16]>,
) -> Result<(), ParquetError> {
    let missing = || ParquetError::General("the schema has too few columns".into());
    let mut column = group.next_column()?.ok_or_else(missing)?;
    column.typed::<T>().write_batch(values, levels, None)?;
    column.close()
}
