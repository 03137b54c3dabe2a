//! Fetches one range of bytes, and decodes the chunks in it into the output.

use std::sync::Mutex;

use hdfref_codec::Decoder;
use hdfref_core::{Budget, Error, Limits, Locate, Result, Slice, fetch};
use hdfref_io::Job;

use super::output::{Output, lock};
use super::task::Task;
use crate::copy::Stride;
use crate::values::zeroed_bytes;
use crate::{ChunkRef, DataType, Elements, Place, Span, Values, grid, vlen_utf8};

/// Compressed text counts as this much less.
const TEXT_RATIO: u64 = 16;

/// Decoders and their buffers, passed from one task to the next.
#[derive(Default)]
pub(super) struct BufferPool(Mutex<Vec<Buffers>>);

#[derive(Default)]
struct Buffers {
    decoder: Decoder,
    decoded: Vec<u8>,
    axes: Vec<Stride>,
}

/// Stored elements that wait for their conversion, and the output's byte that they go to.
type Unconverted = (Values, u64);

impl Task<'_> {
    pub(super) async fn run(
        &self,
        job: Job<'_>,
        output: &Output<'_>,
        pool: &BufferPool,
        text_budget: &Budget,
    ) -> Result<()> {
        let length = self.bytes.end.saturating_sub(self.bytes.start);
        let unconverted = match self.place {
            Place::Memory(bytes) => self.decode(
                &Slice(bytes).range(self.bytes.clone())?,
                job.limits,
                output,
                pool,
                text_budget,
            )?,
            Place::File(source) => {
                let file = source.open(job).await?;
                let bytes =
                    fetch(&*file, self.bytes.start, length).await.in_file(&source.location)?;
                self.decode(&bytes, job.limits, output, pool, text_budget)
                    .in_file(&source.location)?
            }
        };
        if let Elements::Converted(converter) = &self.share.piece.encoding.elements {
            for (stored, start) in unconverted {
                let values = converter.convert(job, stored, &self.share.drawn).await?;
                self.deliver(values, start, output)?;
            }
        }
        Ok(())
    }

    fn decode(
        &self,
        bytes: &[u8],
        limits: &Limits,
        output: &Output<'_>,
        pool: &BufferPool,
        text_budget: &Budget,
    ) -> Result<Vec<Unconverted>> {
        let share = self.share;
        let mut buffers = lock(&pool.0).pop().unwrap_or_default();
        let mut cursor = grid::Cursor::new(&share.grid);
        let mut unconverted = Vec::new();
        let (chunk_bytes, decodes_into) = (share.chunk_bytes, share.decodes_into(output));
        let filters = &share.piece.encoding.filters;
        for chunk in self.entries.iter().filter_map(|entry| share.page.entry(*entry)) {
            let position = cursor.seek(chunk.index);
            let stored = self.stored(chunk, bytes);
            let placed = if share.piece.encoding.elements == Elements::VlenUtf8 {
                self.place_strings(chunk, stored, position, limits, output, text_budget)
                    .map(|()| None)
            } else if decodes_into
                && !share.is_raw(chunk)
                && let Some(start) = share.start_of_whole(position, output)
                && let Some(decoded) = output.lend(start, chunk_bytes, |out| {
                    limits.check_chunk(chunk_bytes)?;
                    buffers.decoder.decode(filters, chunk.mask, stored, out)
                })
            {
                decoded.map(|()| None)
            } else {
                let Buffers { decoder, decoded, axes } = &mut buffers;
                self.unfilter(chunk, stored, position, limits, decoder, decoded)
                    .and_then(|elements| self.place_elements(elements, position, axes, output))
            };
            unconverted.extend(placed.in_structure("chunk", chunk.offset)?);
        }
        lock(&pool.0).push(buffers);
        Ok(unconverted)
    }

    /// What the task's `bytes` hold of `chunk`.
    #[inline]
    fn stored<'b>(&self, chunk: ChunkRef<'_>, bytes: &'b [u8]) -> &'b [u8] {
        let found = || {
            let start = usize::try_from(chunk.offset.checked_sub(self.bytes.start)?).ok()?;
            bytes.get(start..)?.get(..usize::try_from(chunk.length).ok()?)
        };
        if self.part.is_some() { bytes } else { found().unwrap_or_default() }
    }

    #[inline]
    fn unfilter<'b>(
        &self,
        chunk: ChunkRef<'_>,
        stored: &'b [u8],
        position: &[u64],
        limits: &Limits,
        decoder: &mut Decoder,
        decoded: &'b mut Vec<u8>,
    ) -> Result<&'b [u8]> {
        if self.share.is_raw(chunk) {
            return Ok(stored);
        }
        let size = self.share.chunk_bytes;
        if decoded.len() as u64 != size {
            limits.check_chunk(size)?;
            *decoded = zeroed_bytes(size)?;
        }
        let (filters, needed) =
            (&self.share.piece.encoding.filters, || self.share.bytes_within_piece(position));
        decoder.decode_unpadded(filters, chunk.mask, stored, decoded, needed)?;
        Ok(decoded)
    }

    /// Writes what is selected of the chunk at `position`, or gives it back to be converted.
    #[inline]
    fn place_elements(
        &self,
        elements: &[u8],
        position: &[u64],
        axes: &mut Vec<Stride>,
        output: &Output<'_>,
    ) -> Result<Option<Unconverted>> {
        let share = self.share;
        let (mut first, mut start) = (0u64, 0u64);
        axes.clear();
        let strides = share.strides.iter().zip(&output.strides);
        for (axis, ((mut span, mut target), (from, to))) in
            share.overlaps(position).zip(strides).enumerate()
        {
            if let Some(part) = self.part.as_ref().and_then(|part| part.get(axis)) {
                let before =
                    part.start.saturating_sub(span.start).checked_div(span.step).unwrap_or(0);
                (span, target) = (Span { start: 0, ..*part }, target.saturating_add(before));
            }
            first = first.saturating_add(span.start.saturating_mul(*from));
            start = start.saturating_add(target.saturating_mul(*to));
            axes.push(Stride::new(span, *from, *to));
        }
        let elements = elements.get(grid::to_usize(first)?..).unwrap_or_default();
        if share.direct {
            return output.write(elements, start, axes).map(|()| None);
        }
        let selection: Vec<Span> =
            axes.iter().map(|axis| Span::new(0, axis.count as u64)).collect();
        let strides: Vec<u64> = axes.iter().map(|axis| axis.from as u64).collect();
        if let Elements::Converted(_) = share.piece.encoding.elements {
            let stored = Values::gather(
                DataType::Opaque(share.element_size),
                elements,
                &strides,
                &selection,
            )?;
            return Ok(Some((stored, start)));
        }
        let values =
            Values::gather(share.piece.encoding.dtype.clone(), elements, &strides, &selection)?;
        self.deliver(values, start, output).map(|()| None)
    }

    fn place_strings(
        &self,
        chunk: ChunkRef<'_>,
        stored: &[u8],
        position: &[u64],
        limits: &Limits,
        output: &Output<'_>,
        text_budget: &Budget,
    ) -> Result<()> {
        let encoding = &self.share.piece.encoding;
        let limit = usize::try_from(limits.max_chunk_size).unwrap_or(usize::MAX);
        let decoded =
            Decoder::default().decode_unsized(&encoding.filters, chunk.mask, stored, limit)?;
        text_budget.discounted(TEXT_RATIO).charge(decoded.len() as u64)?;
        let strings = vlen_utf8::decode(&decoded, &encoding.chunk_shape)?;
        let (selection, target): (Vec<Span>, Vec<u64>) = self.share.overlaps(position).unzip();
        let selected =
            Values::gather(DataType::String, &strings.bytes, &self.share.strides, &selection)?;
        self.deliver(
            Values { heap: strings.heap, ..selected },
            grid::offset(target, &output.strides),
            output,
        )
    }

    fn deliver(&self, values: Values, start: u64, output: &Output<'_>) -> Result<()> {
        let name_file = |error: Error| match self.place.source() {
            Some(source) => error.in_file(&source.location),
            None => error,
        };
        let values = self.share.present(values, output.dtype).map_err(name_file)?;
        let shape = values.shape.clone();
        output.write_values(values, start, &shape)
    }
}
