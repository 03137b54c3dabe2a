//! The pieces of an HDF4 array. A chunk that lies in one range is pointed at, and any other copied.

use std::sync::Arc;

use hdfref_codec::{Codec, Filter};
use hdfref_core::{BoxFuture, Budget, Error, Result, try_join_all};
use hdfref_io::Job;
use hdfref_model::{ChunkRef, Encoding, Manifest, PageBuilder, Piece, Place, Source, Span, grid};
use hdfref_parse::internal::hdf4::{
    Chunked, Coder, Column, Directory, Element, Hdf4Reader, Run, Stream, TabledChunk,
};

use crate::catalog::Finder;
use crate::named::OpenOptions;
use crate::path::text;
use crate::storage_kind::StorageKind;

#[derive(Debug)]
pub(super) struct Hdf4File {
    pub(super) source: Arc<Source>,
    pub(super) directory: Directory,
    pub(super) options: OpenOptions,
}

#[derive(Debug)]
pub(super) struct Hdf4Chunks {
    pub(super) file: Arc<Hdf4File>,
    pub(super) data: Element,
    pub(super) chunk_shape: Vec<u64>,
    /// The fields of a table that is stored a field at a time.
    pub(super) columns: Vec<Column>,
}

/// What undoes `coder`, for chunks of `size` bytes.
pub(super) fn filters(coder: Coder, size: u64, element_size: usize) -> Vec<Filter> {
    let sizes = [size, element_size as u64].map(|it| u32::try_from(it).unwrap_or(u32::MAX));
    let sized = |codec, own: &[u32]| vec![Filter::new(codec, [&sizes[..], own].concat())];
    match coder {
        Coder::None => Vec::new(),
        Coder::Deflate(level) => vec![Filter::new(Codec::Deflate, vec![level.min(9).into()])],
        Coder::RunLength => sized(Codec::RunLength, &[]),
        Coder::SkippingHuffman(trees) => sized(Codec::SkippingHuffman, &[trees]),
        Coder::Nbit { extends_sign, fills_with_ones, highest, bits } => {
            sized(Codec::BitField, &[extends_sign.into(), fills_with_ones.into(), highest, bits])
        }
        Coder::Szip { options, scanline, bits, block } => {
            sized(Codec::FramedSzip, &[options, block.into(), bits.into(), scanline])
        }
    }
}

impl Finder for Hdf4Chunks {
    fn layout(&self) -> StorageKind {
        match &self.data {
            Element::Chunked(_) | Element::Compressed { .. } => {
                StorageKind::Chunked(self.chunk_shape.clone(), None)
            }
            Element::External { file, .. } => StorageKind::External(vec![text(file)]),
            Element::Plain(_) | Element::Linked { .. } => StorageKind::Contiguous,
        }
    }

    fn pieces<'a>(
        &'a self,
        job: Job<'a>,
        budget: &'a Budget,
        outline: &'a Piece,
        selection: Option<&'a [Span]>,
    ) -> BoxFuture<'a, Result<Vec<Piece>>> {
        Box::pin(async move {
            let opened = self.file.source.open(job).await?;
            let mut reader = Hdf4Reader::new(&*opened, &self.file.directory, job.limits);
            reader.budget = budget.clone();
            let search = Search { job, file: &self.file, reader: &reader, outline };
            match &self.data {
                Element::Chunked(table) => Ok(vec![Piece {
                    chunks: search.tabled(table, selection).await?,
                    ..outline.clone()
                }]),
                data => search.unchunked(reader.stream(data).await?, &self.columns).await,
            }
        })
    }
}

struct Search<'s> {
    job: Job<'s>,
    file: &'s Hdf4File,
    reader: &'s Hdf4Reader<'s>,
    outline: &'s Piece,
}

impl Search<'_> {
    /// Where the bytes of `stream` are to be had as one range, and its offset and length.
    async fn range(&self, stream: &Stream) -> Result<(Place, u64, u64)> {
        let [Run::Stored(span)] = stream.runs[..] else {
            let bytes = self.reader.gather(&stream.runs).await?.to_vec();
            let length = bytes.len() as u64;
            return Ok((Place::Memory(Arc::new(bytes)), 0, length));
        };
        let mut source = Arc::clone(&self.file.source);
        if let Some(name) = &stream.file {
            let (location, opened) =
                self.file.options.open_named(self.job, &source.location, name).await?;
            if opened.size() < span.address.0.saturating_add(span.length) {
                return Err(Error::corrupt("it ends before the data that it should hold")
                    .in_file(&location));
            }
            source = Arc::new(Source::new(&location, opened.stamp()));
        }
        Ok((Place::File(source), span.address.0, span.length))
    }

    fn chunk_size(&self) -> Result<u64> {
        let encoding = &self.outline.encoding;
        grid::byte_count(&encoding.chunk_shape, encoding.dtype.size())
    }

    /// The length of a chunk that is `stored` bytes long and not coded.
    fn plain_length(&self, stored: u64) -> Result<u64> {
        match self.chunk_size()? {
            needed if needed <= stored => Ok(needed),
            needed => Err(Error::corrupt(format!(
                "it stores {stored} bytes, but its elements need {needed}"
            ))),
        }
    }

    async fn unchunked(&self, stream: Stream, columns: &[Column]) -> Result<Vec<Piece>> {
        if stream.runs.is_empty() {
            return Ok(vec![self.outline.clone()]);
        }
        if !columns.is_empty() {
            return self.interlaced(&stream, columns).await.map(|piece| vec![piece]);
        }
        if let Some(pieces) = self.by_rows(&stream) {
            return Ok(pieces);
        }
        let (place, offset, stored) = self.range(&stream).await?;
        let length = if stream.coder == Coder::None { self.plain_length(stored)? } else { stored };
        Ok(vec![Piece { chunks: Manifest::single(place, offset, length), ..self.outline.clone() }])
    }

    /// A piece for each of several runs of plain bytes, if all of them hold whole rows.
    fn by_rows(&self, stream: &Stream) -> Option<Vec<Piece>> {
        let (all_rows, inner) = self
            .outline
            .shape
            .split_first()
            .filter(|_| stream.coder == Coder::None && stream.runs.len() > 1)?;
        let row_size = grid::byte_count(inner, self.outline.encoding.dtype.size()).ok()?;
        let (mut pieces, mut first) = (Vec::new(), 0u64);
        for run in &stream.runs {
            let left = all_rows.saturating_sub(first);
            let rows = run.length().checked_div(row_size)?.min(left);
            let Run::Stored(span) = run else { return None };
            if rows < left && !span.length.is_multiple_of(row_size) {
                return None;
            }
            if rows > 0 {
                let shape = [&[rows], inner].concat();
                let encoding = Encoding {
                    chunk_shape: shape.clone(),
                    ..Encoding::clone(&self.outline.encoding)
                };
                let chunk = Manifest::single(
                    Place::File(Arc::clone(&self.file.source)),
                    span.address.0,
                    rows.saturating_mul(row_size),
                );
                let origin = Vec::from_iter([first].into_iter().chain(inner.iter().map(|_| 0)));
                pieces.push(Piece::new(shape, Arc::new(encoding), chunk).at(origin));
            }
            first = first.saturating_add(rows);
        }
        (first == *all_rows).then_some(pieces)
    }

    /// A copy, a record at a time, of a table that is stored a field at a time.
    async fn interlaced(&self, stream: &Stream, columns: &[Column]) -> Result<Piece> {
        if stream.file.is_some() || stream.coder != Coder::None {
            return Err(Error::unsupported(
                "a table that is not interlaced is compressed or external",
            ));
        }
        let stored = self.reader.gather(&stream.runs).await?;
        let size = self.plain_length(stored.len() as u64)?;
        let (mut records, mut rest) = (vec![0; grid::to_usize(size)?], &*stored);
        for column in columns {
            let (offset, width) = (
                grid::to_usize(column.offset)?,
                grid::to_usize(column.order.saturating_mul(column.number.size()))?,
            );
            for record in records.chunks_exact_mut(self.outline.encoding.dtype.size()) {
                let field = record.get_mut(offset..).and_then(|it| it.get_mut(..width));
                field
                    .zip(rest.split_off(..width))
                    .into_iter()
                    .for_each(|(to, from)| to.copy_from_slice(from));
            }
        }
        Ok(Piece {
            chunks: Manifest::single(Place::Memory(Arc::new(records)), 0, size),
            ..self.outline.clone()
        })
    }

    async fn tabled(&self, table: &Chunked, selection: Option<&[Span]>) -> Result<Manifest> {
        let counts = self.outline.grid();
        let wanted = |position: &[u64]| {
            let touches = |((span, at), length): ((&Span, &u64), &u64)| {
                span.within(at.saturating_mul(*length), *length).is_some()
            };
            position.iter().zip(&counts).all(|(at, count)| at < count)
                && selection
                    .is_none_or(|it| it.iter().zip(position).zip(&table.chunk_shape).all(touches))
        };
        let found = self.reader.chunks(table, &wanted).await?;
        let ranges =
            try_join_all(Vec::from_iter(found.iter().map(|it| self.range(&it.stream)))).await?;
        let mut page = PageBuilder::default();
        for (TabledChunk { position, stream }, (place, offset, stored)) in found.iter().zip(&ranges)
        {
            let (length, mask) = match stream.coder {
                Coder::None => (self.plain_length(*stored)?, (table.coder != Coder::None).into()),
                Coder::Deflate(_) if matches!(table.coder, Coder::Deflate(_)) => (*stored, 0),
                coder if coder == table.coder => (*stored, 0),
                _ => {
                    return Err(Error::unsupported(
                        "a chunk is coded in another way than its array",
                    ));
                }
            };
            let index = grid::linear_index(position.iter().copied(), &counts);
            let index =
                index.ok_or_else(|| Error::unsupported("its grid has more than 2^64 chunks"))?;
            page.push(ChunkRef { index, place, offset: *offset, length, mask });
        }
        page.into_manifest(self.job.scratch)
    }
}
