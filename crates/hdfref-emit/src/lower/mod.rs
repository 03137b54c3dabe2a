//! Lowers an array of pieces to one grid and one encoding, referencing all that it can.

mod candidates;
mod cells;
mod copy;
mod cost;
mod grid;

use hdfref_codec::{Filter, id};
use hdfref_core::{Error, Result};
use hdfref_model::{Array, DataType, Elements, Encoding, Piece, Values};

pub use self::copy::Copied;
pub use self::cost::{Cause, Cost};
pub use self::grid::{Axis, Grid, Run};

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

/// How one array is written.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The type of its elements.
    pub dtype: DataType,
    /// Its chunks.
    pub grid: Grid,
    /// Their filters, in the order of writing.
    pub filters: Vec<Filter>,
    /// What readers give for a chunk that has no bytes.
    pub fill: Values,
    /// What the sources hold where nothing is written, if readers will give another value.
    ///
    /// It pads the copied cells, since that shows once a packed array grows.
    pub unwritten: Option<Values>,
    /// Whether nothing at all is referenced.
    pub is_copied: bool,
    /// Whether it is copied for being small or a joined coordinate, which no cap counts.
    pub is_inlined: bool,
    /// What it takes to copy.
    pub cost: Cost,
}

impl Layout {
    /// The layout that copies least, given the `fill` that readers give for a missing chunk.
    ///
    /// The type of `fill` is that of the output.
    pub fn choose(array: &Array, fill: Values, target: &Target) -> Result<Self> {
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
        let layout = if is_inlined(array, target) {
            let filters = if array.logical_size() > RAW_INLINE_BYTES {
                copied.compression()
            } else {
                Vec::new()
            };
            Self { grid: candidates::for_inlining(array), filters, is_inlined: true, ..copied }
                .costed(array)?
        } else if let Some(referenced) = copied.referenced(array, target)? {
            referenced
        } else {
            Self {
                grid: candidates::for_copying(array, model),
                filters: copied.compression(),
                ..copied
            }
            .costed(array)?
        };
        layout.check_decodable(array)?;
        Ok(layout)
    }

    /// The fill value of most of the unwritten chunks of `array`, as `dtype`.
    pub fn usual_fill(array: &Array, dtype: &DataType) -> Result<Values> {
        let unwritten = |piece: &&Piece| {
            let chunks = hdfref_model::grid::element_count(&piece.grid()).unwrap_or(u64::MAX);
            chunks.saturating_sub(piece.chunks.len() as u64)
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

    /// The best layout that keeps some stored chunks, if there is one.
    fn referenced(&self, array: &Array, target: &Target) -> Result<Option<Self>> {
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
            let layout = Self { grid, ..base.clone() }.costed(array)?;
            let price = layout.cost.bytes(true).saturating_add(surcharge);
            if best.as_ref().is_none_or(|(least, _)| price < *least) {
                best = Some((price, layout));
            }
            if price == 0 {
                break;
            }
        }
        let can_encode = base.filters.iter().all(Filter::can_encode);
        Ok(best
            .map(|(_, layout)| layout)
            .filter(|layout| can_encode || layout.cost.cause.is_none()))
    }

    /// The grids to try in order of preference, each with the price of its extra references.
    fn grids<'a>(
        &'a self,
        array: &'a Array,
        model: &'a Piece,
        target: &'a Target,
    ) -> impl Iterator<Item = (Grid, u64)> + 'a {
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
            let references: u64 = kept.iter().map(|piece| piece.chunks.len() as u64).sum();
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
        std::iter::once((shorten(Grid::regular(&array.shape, usual), false), 0)).chain(cuts).chain(
            rectilinear
                .map(move |()| (shorten(candidates::rectilinear(array, &kept(), usual), true), 0)),
        )
    }

    fn costed(self, array: &Array) -> Result<Self> {
        Ok(Self { cost: Cost::of(array, &self)?, ..self })
    }

    /// The filters of chunks that are all our own.
    fn compression(&self) -> Vec<Filter> {
        let width = self
            .dtype
            .number()
            .and_then(|number| u32::try_from(number.size()).ok())
            .filter(|size| *size > 1);
        let shuffle = width.map(|width| Filter::new(id::SHUFFLE, vec![width]));
        let filters: Vec<Filter> =
            shuffle.into_iter().chain([Filter::new(id::DEFLATE, vec![4])]).collect();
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

    /// Whether chunks of `encoding` can be referenced, where they line up with the grid.
    pub fn accepts(&self, encoding: &Encoding) -> bool {
        !self.is_copied
            && self.holds_type_of(encoding)
            && same_filters(&self.filters, &encoding.filters)
    }

    fn holds_type_of(&self, encoding: &Encoding) -> bool {
        match encoding.elements {
            Elements::VlenUtf8 => self.dtype == DataType::String && encoding.axis_order.is_none(),
            _ => encoding.is_stored_as(&self.dtype),
        }
    }

    /// Whether a range of a chunk's bytes is a range of its elements.
    fn is_raw(&self) -> bool {
        self.filters.is_empty() && !self.dtype.uses_heap()
    }

    /// Whether readers get the unwritten chunks of `piece` right without any bytes.
    fn gives_fill_of(&self, piece: &Piece) -> bool {
        let encoding = &piece.encoding;
        if encoding.recodes.is_empty() {
            return encoding.fill.same_as(&self.fill);
        }
        encoding
            .present(encoding.fill.clone(), &self.dtype)
            .is_ok_and(|fill| fill.same_as(&self.fill))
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

pub(crate) fn same_filters(a: &[Filter], b: &[Filter]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.decodes_like(b))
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
