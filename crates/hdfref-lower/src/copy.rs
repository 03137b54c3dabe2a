//! Reads and encodes the cells that cannot be referenced. Nothing else copies data.
//!
//! Cells that hold only one piece's fill value are encoded once, however many they are.

use std::collections::HashMap;

use hdfref_codec::Encoder;
use hdfref_core::{Limits, Result};
use hdfref_io::Job;
use hdfref_model::{Array, DataType, Elements, PieceIndex, Span, Values, grid, vlen_utf8};

use crate::chunking::Chunking;
use crate::overlay::{Cell, Overlay};

/// The decoded bytes of the cells that are worked on at once.
const BATCH_BYTES: u64 = 64 << 20;
const BATCH_CELLS: u64 = 1024;

/// One encoded chunk that serves the cells `indexes`.
#[derive(Debug)]
pub struct Copied {
    /// The linear indexes of those cells.
    pub indexes: Vec<u64>,
    /// The chunk, filtered as the chunking says.
    pub bytes: Vec<u8>,
}

impl Chunking {
    /// Encodes the cells of `array` that cannot be referenced, and hands them to `keep` in order.
    ///
    /// # Errors
    /// That of `keep`, or if the values cannot be read.
    pub async fn copy(
        &self,
        job: Job<'_>,
        array: &Array,
        mut keep: impl FnMut(Copied) -> Result<()>,
    ) -> Result<()> {
        if self.cost.cause.is_none() {
            return Ok(());
        }
        let cell_bytes = grid::byte_count(&self.grid.cell_shape(), self.dtype.size())?;
        job.limits.check_chunk(cell_bytes)?;
        let batch = grid::to_usize(
            BATCH_BYTES
                .checked_div(cell_bytes)
                .unwrap_or(1)
                .clamp(job.workers.count() as u64, BATCH_CELLS.max(job.workers.count() as u64)),
        )?;
        let pieces = PieceIndex::new(array);
        let mut work = self.cells_to_copy(job, array).await?.into_iter().peekable();
        while work.peek().is_some() {
            job.check_cancelled()?;
            let cells: Vec<Vec<u64>> = work.by_ref().take(batch).collect();
            let encode = async |indexes: Vec<u64>| {
                let first = indexes.first().copied().unwrap_or(0);
                let values = self.read_cell(job, array, &pieces, first).await?;
                Ok(Copied { indexes, bytes: self.encode(values, job.limits)? })
            };
            job.workers
                .try_join(batch, cells.into_iter().map(encode))
                .await?
                .into_iter()
                .try_for_each(&mut keep)?;
        }
        Ok(())
    }

    /// The cells to copy, in groups that hold the same values.
    ///
    /// # Errors
    /// If a page cannot be loaded.
    pub async fn cells_to_copy(&self, job: Job<'_>, array: &Array) -> Result<Vec<Vec<u64>>> {
        if self.cost.cause.is_none() {
            return Ok(Vec::new());
        }
        let counts = self.grid.counts();
        let mut cursor = grid::Cursor::new(&counts);
        let mut distinct = Vec::new();
        let mut constant: HashMap<(Values, Vec<u64>), Vec<u64>> = HashMap::new();
        for piece in &array.pieces {
            if piece.shape.contains(&0) {
                continue;
            }
            let overlay = Overlay::new(self, &array.shape, &counts, piece);
            if overlay.first_cell().is_none() {
                overlay
                    .stored(job, |_, cell| {
                        if let Cell::Copy { index, .. } = cell {
                            distinct.push(index);
                        }
                    })
                    .await?;
            }
            let encoding = &piece.encoding;
            if encoding.elements == Elements::Computed {
                overlay.untouched(job, |index, _| distinct.push(index)).await?;
            } else if overlay.unstored_cells() > 0 && !self.gives_fill_of(piece) {
                let fill = encoding.present(encoding.fill.clone(), &self.dtype)?;
                overlay
                    .untouched(job, |index, inside| {
                        if !inside {
                            return distinct.push(index);
                        }
                        let cell = self.grid.cell(cursor.seek(index));
                        let shapes =
                            [Span::shape(&cell), Span::shape(&clipped(&cell, &array.shape))];
                        constant.entry((fill.clone(), shapes.concat())).or_default().push(index);
                    })
                    .await?;
            }
        }
        distinct.sort_unstable();
        distinct.dedup();
        let mut groups: Vec<Vec<u64>> =
            distinct.into_iter().map(|index| vec![index]).chain(constant.into_values()).collect();
        groups.sort_unstable_by_key(|group| group.first().copied());
        Ok(groups)
    }

    /// The values of the cell with the linear `index`, padded with the fill value.
    ///
    /// # Errors
    /// If they cannot be read.
    pub async fn read_cell(
        &self,
        job: Job<'_>,
        array: &Array,
        pieces: &PieceIndex,
        index: u64,
    ) -> Result<Values> {
        let cell = self.grid.cell(grid::Cursor::new(&self.grid.counts()).seek(index));
        let quiet = Job { monitor: &(), ..job };
        let values =
            pieces.read(quiet, array, &clipped(&cell, &array.shape)).await?.cast(&self.dtype)?;
        let shape = Span::shape(&cell);
        if values.shape == shape {
            return Ok(values);
        }
        let mut padded = self.unwritten.as_ref().unwrap_or(&self.fill).repeated(&shape)?;
        padded.paste(&vec![0; shape.len()], &values)?;
        Ok(padded)
    }

    fn encode(&self, values: Values, limits: &Limits) -> Result<Vec<u8>> {
        let plain = if self.dtype == DataType::String {
            // Any number of elements may share one long fill value.
            let lengths = values.elements().filter_map(|it| Some(it.text()?.len() as u64));
            let size = lengths.fold(0, u64::saturating_add);
            limits.check_chunk(size)?;
            vlen_utf8::encode(&values)?
        } else {
            values.bytes
        };
        if self.filters.is_empty() {
            Ok(plain)
        } else {
            Encoder::default().encode(&self.filters, &plain)
        }
    }
}

/// The part of `cell` that lies within `shape`.
fn clipped(cell: &[Span], shape: &[u64]) -> Vec<Span> {
    let clip = |(span, length): (&Span, &u64)| {
        Span::new(span.start, span.count.min(length.saturating_sub(span.start)))
    };
    cell.iter().zip(shape).map(clip).collect()
}
