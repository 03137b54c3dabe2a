//! Chooses how one variable is stored, keeping as many of its chunks as every reader can decode.

use hdfref_codec::{Codec, Filter};
use hdfref_core::{Error, Result, Setting, message};
use hdfref_io::Job;
use hdfref_lower::{Chunking, Grid, Target};
use hdfref_model::{Array, DataType, Piece, Values, grid};

use crate::chunks::ChunkLengths;
use crate::hdf5::chunk_index::ChunkIndex;
use crate::hdf5::message::LARGEST_MESSAGE;

/// Unfiltered chunks below this size are smaller than their entries in the index.
const TINY_CHUNK: u64 = 32;
/// So many of those are merged, as with the records of a NetCDF-3 time series.
const MANY_CHUNKS: u64 = 256;
/// A variable without data keeps its chunk shape up to this size.
const LARGEST_EMPTY_CHUNK: u64 = 64 << 20;
/// The most chunks that are written only because files differ in their fill values.
const MOST_FILLED_CHUNKS: u64 = 1 << 26;
const MOST_FILLED_HEAP_BYTES: u64 = 1 << 30;
const MOST_FILTERS: usize = 32;

/// How one variable lies in the file.
pub(crate) struct Storage {
    pub(crate) chunking: Chunking,
    /// Whether the cells of the layout lie end to end as one array, with no index.
    pub(crate) is_contiguous: bool,
    /// Whether all its cells are written anew, in the shape that the user asks for.
    pub(crate) is_rechunked: bool,
    /// Whether the file states the fill value. Without one, unwritten elements are zeros.
    pub(crate) has_fill: bool,
    /// The decoded bytes of one cell.
    pub(crate) cell_size: u64,
    /// The cells that are copied as they are.
    pub(crate) copied: u64,
    /// The cells that are encoded again.
    pub(crate) reencoded: u64,
}

impl Storage {
    /// The storage of `array` with elements of `dtype`.
    pub(crate) async fn choose(
        job: Job<'_>,
        array: &Array,
        dtype: &DataType,
        may_grow: bool,
        lengths: &ChunkLengths,
    ) -> Result<Self> {
        let mut chunking = chunking(job, array, dtype).await?;
        let wanted = lengths.shape_of(array, &chunking.grid.cell_shape());
        let is_rechunked = wanted.as_ref().is_some_and(|it| *it != chunking.grid.cell_shape());
        if let Some(shape) = wanted.as_ref().filter(|_| is_rechunked) {
            regrid(&mut chunking, array, shape)?;
        }
        if chunking.cost.filled_cells > MOST_FILLED_CHUNKS {
            let cause = "its files leave a vast part unwritten, and differ in what that holds";
            return Err(Error::unsupported(cause));
        }
        let cell_size = grid::byte_count(&chunking.grid.cell_shape(), dtype.size())?;
        let (mut copied, mut longest) = (0u64, cell_size);
        chunking
            .for_each_reference(job, array, |chunk| {
                copied = copied.saturating_add(1);
                longest = longest.max(chunk.length);
                Ok(())
            })
            .await?;
        let cells = grid::element_count(&chunking.grid.counts())?;
        let mut reencoded = match is_rechunked {
            true => cells,
            false => {
                chunking.cells_to_copy(job, array).await?.iter().map(|it| it.len() as u64).sum()
            }
        };
        let is_zero = chunking.fill.bytes.iter().all(|byte| *byte == 0);
        let fits = dtype.size() <= LARGEST_MESSAGE;
        let mut has_fill = !is_zero || (fits && (dtype.is_text() || array.mask().is_some()));
        if has_fill && !fits {
            return Err(Error::unsupported("NetCDF cannot hold a fill value of 64 KiB"));
        }
        // From a read-only file, libhdf5 cannot read a hole whose fill value lies in the heap.
        if dtype.uses_heap() && (1..cells).contains(&reencoded) {
            has_fill = !is_zero;
            reencoded = if has_fill { cells } else { reencoded };
            if has_fill && cells.saturating_mul(cell_size) > MOST_FILLED_HEAP_BYTES {
                return Err(Error::unsupported("its unwritten strings are too many to write out"));
            }
        }

        let is_contiguous = !may_grow
            && wanted.is_none()
            && chunking.filters.is_empty()
            && array.pieces.iter().all(|piece| piece.grid().iter().all(|chunks| *chunks <= 1))
            && cells.checked_mul(cell_size).is_some()
            && match copied.saturating_add(reencoded) {
                0 => true,
                stored => {
                    stored == cells && is_cut_in_order(&array.shape, &chunking.grid.cell_shape())
                }
            };
        if !is_contiguous && longest > u32::MAX.into() {
            return Err(Error::unsupported("NetCDF cannot hold a chunk of 4 GiB"));
        }
        Ok(Self { chunking, is_contiguous, is_rechunked, has_fill, cell_size, copied, reencoded })
    }

    pub(crate) fn chunks(&self) -> u64 {
        self.copied.saturating_add(self.reencoded)
    }

    /// The linear indexes of the cells that are encoded again.
    pub(crate) async fn cells_to_reencode(&self, job: Job<'_>, array: &Array) -> Result<Vec<u64>> {
        if self.reencoded == grid::element_count(&self.chunking.grid.counts())? {
            return Ok((0..self.reencoded).collect());
        }
        Ok(self.chunking.cells_to_copy(job, array).await?.concat())
    }

    /// The chunk index, unless it is contiguous.
    pub(crate) fn index(&self) -> Option<ChunkIndex> {
        (!self.is_contiguous).then(|| ChunkIndex {
            chunk_shape: self.chunking.grid.cell_shape(),
            grid: self.chunking.grid.counts(),
            element_size: self.chunking.dtype.size(),
        })
    }

    pub(crate) fn index_size(&self) -> u64 {
        self.index().map_or(0, |index| index.size(self.chunks()))
    }
}

async fn chunking(job: Job<'_>, array: &Array, dtype: &DataType) -> Result<Chunking> {
    // HDF5 filters neither scalars nor the contents of strings and sequences.
    let is_unfiltered = array.shape.is_empty() || dtype.uses_heap();
    let target = Target {
        rectilinear: false,
        cut_freely: false,
        decodes: match (dtype.uses_heap(), array.shape.is_empty()) {
            (true, _) => |_, _| false,
            (false, true) => |filters, _| filters.is_empty(),
            (false, false) => |filters, _| are_built_in(filters),
        },
        inline_below: if array.pieces.iter().all(has_many_tiny_chunks) { u64::MAX } else { 0 },
    };
    let mut chunking = Chunking::choose(job, array, fill(array, dtype)?, &target).await?;
    if let Some(piece) =
        array.pieces.first().filter(|_| chunking.is_copied && chunking.cost.cause.is_none())
    {
        keep_settings_of(piece, array, &mut chunking);
    }
    if is_unfiltered {
        chunking.filters.clear();
    }
    chunking.filters.iter_mut().for_each(normalise);
    Ok(chunking)
}

/// Makes `chunking` copy all of `array` into cells of `shape`, filtered as before if that can be.
fn regrid(chunking: &mut Chunking, array: &Array, shape: &[u64]) -> Result<()> {
    (chunking.grid, chunking.is_copied) = (Grid::regular(&array.shape, shape), true);
    if grid::element_count(&chunking.grid.counts())? > MOST_FILLED_CHUNKS {
        let cause = format!("it would have over {MOST_FILLED_CHUNKS} chunks of shape {shape:?}");
        return Err(
            Error::invalid(cause).with_remedy(message!["give larger ", Setting::named("chunks")])
        );
    }
    if !chunking.filters.iter().all(Filter::can_encode) {
        chunking.filters = vec![Filter::new(Codec::Deflate, vec![4])];
    }
    Ok(())
}

/// Whether libhdf5 decodes these without a plug-in, whatever the dataset's type and fill value.
fn are_built_in(filters: &[Filter]) -> bool {
    let is_built_in = |filter: &Filter| match filter.codec {
        Codec::Deflate | Codec::Fletcher32 => true,
        Codec::Shuffle => matches!(filter.params.as_slice(), [width] if *width > 0),
        Codec::Szip => filter.params.len() == 4,
        _ => false,
    };
    filters.len() <= MOST_FILTERS && filters.iter().all(is_built_in)
}

/// libhdf5 insists on one level from 0 to 9, even to decode.
fn normalise(filter: &mut Filter) {
    match filter.codec {
        Codec::Deflate if !matches!(filter.params.as_slice(), [0..=9]) => filter.params = vec![4],
        Codec::Fletcher32 => filter.params.clear(),
        _ => {}
    }
}

/// A variable without data still has the chunks and filters that its writer chose, to append with.
fn keep_settings_of(piece: &Piece, array: &Array, chunking: &mut Chunking) {
    let encoding = &piece.encoding;
    let size = grid::byte_count(&encoding.chunk_shape, chunking.dtype.size());
    if size.is_ok_and(|size| size <= LARGEST_EMPTY_CHUNK) {
        chunking.grid = Grid::regular(&array.shape, &encoding.chunk_shape);
    }
    let can_keep =
        |filter: &Filter| filter.can_encode() && are_built_in(std::slice::from_ref(filter));
    if encoding.filters.len() <= MOST_FILTERS && encoding.filters.iter().all(can_keep) {
        chunking.filters.clone_from(&encoding.filters);
    }
}

fn has_many_tiny_chunks(piece: &Piece) -> bool {
    let (encoding, stored) = (&piece.encoding, piece.chunks.len());
    let size = grid::byte_count(&encoding.chunk_shape, encoding.dtype.size());
    encoding.filters.is_empty()
        && size.is_ok_and(|size| size < TINY_CHUNK)
        && stored >= MANY_CHUNKS
        && is_complete(piece)
}

fn is_complete(piece: &Piece) -> bool {
    grid::element_count(&piece.grid()).is_ok_and(|chunks| chunks == piece.chunks.len())
}

/// What unwritten chunks hold. Where the inputs leave that open, later appends get `_FillValue`.
fn fill(array: &Array, dtype: &DataType) -> Result<Values> {
    let usual = Chunking::usual_fill(array, dtype)?;
    let is_open = usual.bytes.iter().all(|byte| *byte == 0) && array.pieces.iter().all(is_complete);
    let mask = array.mask().filter(|_| is_open).and_then(|mask| mask.cast(dtype).ok());
    Ok(mask.unwrap_or(usual))
}

/// Whether cells of this shape, end to end, are the array in C order.
fn is_cut_in_order(shape: &[u64], cell: &[u64]) -> bool {
    let Some(cut) = shape.iter().zip(cell).rposition(|(length, cell)| length != cell) else {
        return true;
    };
    let are_ones = |lengths: &[u64]| lengths.iter().take(cut).all(|length| *length == 1);
    let divides =
        shape.get(cut).zip(cell.get(cut)).is_some_and(|(all, one)| all.is_multiple_of(*one));
    are_ones(cell) && (divides || are_ones(shape))
}

#[cfg(test)]
mod tests {
    use super::is_cut_in_order;

    #[test]
    fn only_the_last_cell_of_a_contiguous_array_may_overhang() {
        assert!(is_cut_in_order(&[], &[]));
        assert!(is_cut_in_order(&[7, 4], &[3, 4]));
        assert!(is_cut_in_order(&[7, 4], &[1, 2]));
        assert!(!is_cut_in_order(&[7, 4], &[1, 3]));
        assert!(!is_cut_in_order(&[8, 4], &[2, 2]));
    }
}
