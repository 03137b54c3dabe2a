//! Decompresses and vets a column's pages before the `parquet` crate decodes them.
//!
//! That crate needs C for zstd, and sizes its buffers by numbers that it has not checked.

use std::sync::Arc;

use bytes::Bytes;
use hdfref_codec::{Codec, Decoder, Filter};
use parquet::basic::{Compression, Encoding};
use parquet::column::page::{Page, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

/// No value of a dictionary is shorter.
const SHORTEST_VALUE: usize = 4;

pub(super) struct Pages {
    stored: SerializedPageReader<Bytes>,
    compression: Compression,
    /// The decompressed bytes that may still come.
    room: usize,
}

impl Pages {
    pub(super) fn new(
        file: &Arc<Bytes>,
        column: &ColumnChunkMetaData,
        rows: usize,
        room: usize,
    ) -> Result<Self> {
        let start = column.dictionary_page_offset().unwrap_or(column.data_page_offset());
        if start < 0 || column.compressed_size() < 0 {
            return Err(failure("a column lies outside the file"));
        }
        let as_stored = column.clone().into_builder().set_compression(Compression::UNCOMPRESSED);
        let stored = SerializedPageReader::new(Arc::clone(file), &as_stored.build()?, rows, None)?;
        Ok(Self { stored, compression: column.compression(), room })
    }

    fn decompress(&mut self, stored: &[u8]) -> Result<Vec<u8>> {
        let plain = match self.compression {
            _ if stored.is_empty() => Vec::new(),
            Compression::UNCOMPRESSED => stored.to_vec(),
            Compression::SNAPPY if snap::raw::decompress_len(stored)? > self.room => {
                return Err(failure("a page is too large"));
            }
            Compression::SNAPPY => snap::raw::Decoder::new().decompress_vec(stored)?,
            Compression::ZSTD(_) => Decoder::default()
                .decode_unsized(&[Filter::new(Codec::Zstd, Vec::new())], 0, stored, self.room)
                .map_err(|error| failure(&error.cause().spelled(Default::default())))?,
            other => return Err(ParquetError::NYI(format!("the compression {other}"))),
        };
        self.room = self.room.saturating_sub(plain.len());
        Ok(plain)
    }

    fn prepare(&mut self, mut page: Page) -> Result<Page> {
        #[allow(deprecated, reason = "fastparquet writes it")]
        let known = [Encoding::PLAIN, Encoding::PLAIN_DICTIONARY, Encoding::RLE_DICTIONARY];
        if !known.contains(&page.encoding()) {
            return Err(ParquetError::NYI(format!("the encoding {}", page.encoding())));
        }
        match &mut page {
            Page::DataPage { buf, .. } => *buf = self.decompress(buf)?.into(),
            Page::DictionaryPage { buf, num_values, .. } => {
                *buf = self.decompress(buf)?.into();
                if *num_values as usize > buf.len() / SHORTEST_VALUE {
                    return Err(failure("a dictionary is cut short"));
                }
            }
            Page::DataPageV2 { is_compressed: false, .. } => {}
            Page::DataPageV2 { buf, def_levels_byte_len, rep_levels_byte_len, .. } => {
                let length = def_levels_byte_len.saturating_add(*rep_levels_byte_len) as usize;
                let (levels, values) =
                    buf.split_at_checked(length).ok_or_else(|| failure("a page is cut short"))?;
                *buf = [levels, &self.decompress(values)?].concat().into();
            }
        }
        Ok(page)
    }
}

pub(super) fn failure(cause: &str) -> ParquetError {
    ParquetError::General(cause.into())
}

impl Iterator for Pages {
    type Item = Result<Page>;

    fn next(&mut self) -> Option<Result<Page>> {
        self.get_next_page().transpose()
    }
}

impl PageReader for Pages {
    fn get_next_page(&mut self) -> Result<Option<Page>> {
        self.stored.get_next_page()?.map(|page| self.prepare(page)).transpose()
    }

    fn peek_next_page(&mut self) -> Result<Option<PageMetadata>> {
        self.stored.peek_next_page()
    }

    fn skip_next_page(&mut self) -> Result<()> {
        self.stored.skip_next_page()
    }
}
