//! Chooses the grid and the filters that keep the most bytes as they lie.
//!
//! Small arrays are copied whole, since a request costs more than they do. Otherwise the heaviest
//! encoding that readers can decode is kept, and each candidate grid is priced by what it would
//! copy. Where the pieces line up with a grid, as they mostly do, no page is loaded for that.

use hdfref_codec::{Codec, Filter};
use hdfref_core::{BoxFuture, Error, Result};
use hdfref_io::Job;
use hdfref_model::{Array, DataType, Elements, Piece, Values};

use crate::chunking::{Chunking, same_filters};
use crate::cost::{self, Cost};
use crate::grid::Grid;
use crate::{candidates, estimate};

/// The most that cutting by byte range may multiply an array's references.
const MOST_CUTS: u64 = 64;
/// Small inline chunks stay readable as they are; larger ones are compressed.
const RAW_INLINE_BYTES: u64 = 256;

/// What the readers of an output can take.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Whether the cells of a grid may differ in size.
    pub rectilinear: bool,
    /// Whether a cut may multiply references without bound, where that costs less than copying.
    pub cut_freely: bool,
    /// Whether readers decode these filters over elements of so many bytes.
    pub decodes: fn(&[Filter], usize) -> bool,
    /// Arrays smaller than this in each of their files are copied whole.
    pub inline_below: u64,
}

impl Chunking {
    /// The chunking that copies least, given the `fill` that readers give for a missing chunk.
    ///
    /// The type of `fill` is that of the output.
    ///
    /// # Errors
    /// If chunks would have to be copied and cannot be decoded, or a page cannot be loaded.
    pub fn choose<'a>(
        job: Job<'a>,
        array: &'a Array,
        fill: Values,
        target: &'a Target,
    ) -> BoxFuture<'a, Result<Self>> {
        Box::pin(async move {
            let model = heaviest(array.pieces.iter())
                .ok_or_else(|| Error::corrupt("the array has no pieces"))?;
            let grid = Grid { axes: Vec::new() };
            let copied = Self {
                dtype: fill.dtype.clone(),
                grid,
                filters: Vec::new(),
                fill,
                unwritten: None,
                is_copied: true,
                is_inlined: false,
                cost: Cost::default(),
            };
            let chunking = if is_inlined(array, target) {
                let filters = if array.logical_size() > RAW_INLINE_BYTES {
                    copied.compression()
                } else {
                    Vec::new()
                };
                Self { grid: candidates::for_inlining(array), filters, is_inlined: true, ..copied }
                    .costed(job, array)
                    .await?
            } else if let Some(referenced) = copied.referenced(job, array, target).await? {
                referenced
            } else {
                Self {
                    grid: candidates::for_copying(array, model),
                    filters: copied.compression(),
                    ..copied
                }
                .costed(job, array)
                .await?
            };
            chunking.check_decodable(array)?;
            Ok(chunking)
        })
    }

    /// The fill value of most of the unwritten chunks of `array`, as `dtype`.
    ///
    /// # Errors
    /// If one element does not fit in memory.
    pub fn usual_fill(array: &Array, dtype: &DataType) -> Result<Values> {
        let unwritten = |piece: &&Piece| {
            let chunks = hdfref_model::grid::element_count(&piece.grid()).unwrap_or(u64::MAX);
            chunks.saturating_sub(piece.chunks.len())
        };
        let stored =
            array.pieces.iter().filter(|piece| piece.encoding.elements != Elements::Computed);
        let fill = stored
            .max_by_key(unwritten)
            .and_then(|piece| piece.encoding.present(piece.encoding.fill.clone(), dtype).ok());
        // netCDF4 masks a byte's default only where the file states it, so that is never made up.
        let default = || if dtype.size() > 1 { array.netcdf_fill().ok() } else { array.mask() };
        fill.or_else(|| default()?.cast(dtype).ok())
            .map_or_else(|| Values::zeroed(dtype.clone(), Vec::new()), Ok)
    }

    /// The best chunking that keeps some stored chunks, if there is one.
    async fn referenced(
        &self,
        job: Job<'_>,
        array: &Array,
        target: &Target,
    ) -> Result<Option<Self>> {
        let readable =
            |piece: &&Piece| self.holds_type_of(&piece.encoding) && !piece.chunks.is_empty();
        let decodable =
            |model: &&Piece| (target.decodes)(&model.encoding.filters, self.dtype.size());
        let kinds = heaviest_of_each_encoding(array.pieces.iter().filter(readable));
        let Some(model) = kinds.into_iter().find(decodable) else { return Ok(None) };

        let base =
            Self { filters: model.encoding.filters.clone(), is_copied: false, ..self.clone() };
        let mut best: Option<(u64, Self)> = None;
        for (grid, surcharge) in base.grids(array, model, target) {
            let chunking = Self { grid, ..base.clone() }.costed(job, array).await?;
            let price = chunking.cost.bytes(true).saturating_add(surcharge);
            if best.as_ref().is_none_or(|(least, _)| price < *least) {
                best = Some((price, chunking));
            }
            if price == 0 {
                break;
            }
        }
        let can_encode = base.filters.iter().all(Filter::can_encode);
        Ok(best
            .map(|(_, chunking)| chunking)
            .filter(|chunking| can_encode || chunking.cost.cause.is_none()))
    }

    /// The grids to try in order of preference, each with the price of its extra references.
    fn grids<'a>(
        &'a self,
        array: &'a Array,
        model: &'a Piece,
        target: &'a Target,
    ) -> Box<dyn Iterator<Item = (Grid, u64)> + Send + 'a> {
        let kept = move || -> Vec<&Piece> {
            array
                .pieces
                .iter()
                .filter(|piece| self.accepts(&piece.encoding) && !piece.chunks.is_empty())
                .collect()
        };
        let shorten = move |grid: Grid, irregular: bool| match self.is_raw() {
            true => candidates::with_short_ranges(grid, &array.shape, self.dtype.size(), irregular),
            false => grid,
        };
        let usual = &model.encoding.chunk_shape;
        let cuts = self.is_raw().then_some(()).into_iter().flat_map(move |()| {
            let kept = kept();
            let references: u64 = kept.iter().map(|piece| piece.chunks.len()).sum();
            let stored =
                kept.iter().fold(0u64, |all, piece| all.saturating_add(piece.chunks.stored_size()));
            candidates::cuts(array, &kept).into_iter().filter_map(move |grid| {
                let cell =
                    hdfref_model::grid::byte_count(&grid.cell_shape(), self.dtype.size()).ok()?;
                let cells = stored.min(array.logical_size()).checked_div(cell)?;
                if cells <= references.saturating_mul(MOST_CUTS) {
                    return Some((shorten(grid, false), 0));
                }
                let price = cells.saturating_mul(cost::REFERENCE_BYTES);
                (target.cut_freely && price < stored).then(|| (shorten(grid, false), price))
            })
        });
        let rectilinear = target.rectilinear.then_some(()).into_iter();
        Box::new(
            std::iter::once((shorten(Grid::regular(&array.shape, usual), false), 0))
                .chain(cuts)
                .chain(rectilinear.map(move |()| {
                    (shorten(candidates::rectilinear(array, &kept(), usual), true), 0)
                })),
        )
    }

    async fn costed(self, job: Job<'_>, array: &Array) -> Result<Self> {
        Ok(Self { cost: estimate::cost(job, array, &self).await?, ..self })
    }

    /// The filters of chunks that are all our own.
    fn compression(&self) -> Vec<Filter> {
        let width = self
            .dtype
            .number()
            .and_then(|number| u32::try_from(number.size()).ok())
            .filter(|size| *size > 1);
        let shuffle = width.map(|width| Filter::new(Codec::Shuffle, vec![width]));
        let filters: Vec<Filter> =
            shuffle.into_iter().chain([Filter::new(Codec::Deflate, vec![4])]).collect();
        if filters.iter().all(Filter::can_encode) { filters } else { Vec::new() }
    }

    fn check_decodable(&self, array: &Array) -> Result<()> {
        let copies = |piece: &&Piece| {
            !piece.chunks.is_empty() && piece.values.is_none() && !self.accepts(&piece.encoding)
        };
        for piece in array.pieces.iter().filter(copies) {
            if let Some(filter) = piece.encoding.filters.iter().find(|filter| !filter.can_decode())
            {
                let error = filter.unsupported();
                return Err(piece
                    .source()
                    .map_or(error.clone(), |source| error.in_file(&source.location)));
            }
        }
        Ok(())
    }
}

fn is_inlined(array: &Array, target: &Target) -> bool {
    let size = |piece: &Piece| {
        hdfref_model::grid::byte_count(&piece.shape, array.dtype.size()).unwrap_or(u64::MAX)
    };
    let is_joined_coordinate = array.is_coordinate()
        && array.pieces.iter().all(|piece| piece.encoding.elements == Elements::Computed);
    is_joined_coordinate || array.pieces.iter().all(|piece| size(piece) < target.inline_below)
}

/// The piece with the most stored bytes, and of those the first.
fn heaviest<'a>(pieces: impl DoubleEndedIterator<Item = &'a Piece>) -> Option<&'a Piece> {
    pieces.rev().max_by_key(|piece| piece.chunks.stored_size())
}

/// One piece for each pair of filters and chunk shape, those with the most bytes first.
fn heaviest_of_each_encoding<'a>(pieces: impl Iterator<Item = &'a Piece>) -> Vec<&'a Piece> {
    // Contiguous files of many lengths would make the search quadratic; the first kinds will do.
    const MOST_KINDS: usize = 64;
    let mut kinds: Vec<(u64, &Piece)> = Vec::new();
    for piece in pieces {
        let alike = |(_, other): &&mut (u64, &Piece)| {
            other.encoding.chunk_shape == piece.encoding.chunk_shape
                && same_filters(&other.encoding.filters, &piece.encoding.filters)
        };
        if let Some((bytes, _)) = kinds.iter_mut().find(alike) {
            *bytes = bytes.saturating_add(piece.chunks.stored_size());
        } else if kinds.len() < MOST_KINDS {
            kinds.push((piece.chunks.stored_size(), piece));
        }
    }
    kinds.sort_by_key(|(bytes, _)| std::cmp::Reverse(*bytes));
    kinds.into_iter().map(|(_, piece)| piece).collect()
}
