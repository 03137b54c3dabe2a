//! A box of an array whose chunks all share one encoding.

use std::ops::Range;
use std::sync::Arc;

use hdfref_codec::Filter;
use hdfref_core::{Error, Result};
use smallvec::{SmallVec, smallvec};

use crate::manifest::Regrid;
use crate::{Converter, DataType, Manifest, Recode, Source, Span, Values, grid};

/// How the elements of an unfiltered chunk are written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Elements {
    /// Just as the encoding's type says.
    Plain,
    /// As [`vlen_utf8`](crate::vlen_utf8) strings.
    VlenUtf8,
    /// In a form that takes converting.
    Converted(Arc<dyn Converter>),
    /// Not at all: there are no chunks, only [`Piece::values`].
    Computed,
}

/// Everything it takes to turn a piece's chunks into values.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Encoding {
    /// The type of decoded elements, before `recodes`.
    pub dtype: DataType,
    /// How they are stored.
    pub elements: Elements,
    /// The shape of every chunk, edge chunks included, with no zero in it.
    pub chunk_shape: Vec<u64>,
    /// The axes from the slowest to the fastest within a chunk, where that is not C order.
    pub axis_order: Option<Vec<usize>>,
    /// The filters, in the order they were applied when writing.
    pub filters: Vec<Filter>,
    /// The one element, of `dtype`, that unwritten chunks hold.
    pub fill: Values,
    /// The steps from this file's missing values and packing to the array's.
    pub recodes: Vec<Recode>,
}

impl Encoding {
    /// Plain, unfiltered chunks of the type of `fill`.
    pub fn plain(fill: Values, chunk_shape: &[u64]) -> Self {
        Self {
            dtype: fill.dtype.clone(),
            elements: Elements::Plain,
            chunk_shape: chunk_shape.iter().map(|length| (*length).max(1)).collect(),
            axis_order: None,
            filters: Vec::new(),
            fill,
            recodes: Vec::new(),
        }
    }

    /// Whether an unfiltered chunk is an array of `dtype` in C order, as it lies.
    pub fn is_stored_as(&self, dtype: &DataType) -> bool {
        let as_is = self.recodes.is_empty() && self.axis_order.is_none();
        let same_numbers = self.dtype.number().is_some() && self.dtype.number() == dtype.number();
        as_is && self.elements == Elements::Plain && (self.dtype == *dtype || same_numbers)
    }

    /// Bytes of one element in a decoded chunk.
    pub fn element_size(&self) -> usize {
        match &self.elements {
            Elements::Converted(converter) => converter.stored_size(),
            _ => self.dtype.size(),
        }
    }

    /// The bytes that come out of the filters for `chunks` chunks, saturating.
    pub fn unfiltered_size(&self, chunks: u64) -> u64 {
        let each = grid::byte_count(&self.chunk_shape, self.element_size()).unwrap_or(u64::MAX);
        if self.filters.is_empty() { 0 } else { each.saturating_mul(chunks) }
    }

    /// Decoded `values` as an array of `dtype` holds them.
    pub fn present(&self, values: Values, dtype: &DataType) -> Result<Values> {
        self.recodes.iter().try_fold(values, |values, recode| recode.apply(&values))?.cast(dtype)
    }
}

/// A number for each axis. Archives have millions of pieces, so the usual ranks allocate nothing.
pub type PerAxis = SmallVec<[u64; 4]>;

/// A box of an array. Its chunks form a regular grid of their own, which just covers it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Piece {
    /// Where its first element lies in the array.
    pub origin: PerAxis,
    /// Its lengths.
    pub shape: PerAxis,
    /// Where its first element lies in its first chunk. Empty unless it was sliced mid-chunk.
    pub skip: Vec<u64>,
    /// How its chunks decode.
    pub encoding: Arc<Encoding>,
    /// Where they lie.
    pub chunks: Manifest,
    /// All its elements, of the encoding's type, if they are in memory. Reads then use these.
    pub values: Option<Arc<Values>>,
}

impl Piece {
    /// A piece at the origin.
    pub fn new(shape: impl Into<PerAxis>, encoding: Arc<Encoding>, chunks: Manifest) -> Self {
        let shape = shape.into();
        Self {
            origin: smallvec![0; shape.len()],
            shape,
            skip: Vec::new(),
            encoding,
            chunks,
            values: None,
        }
    }

    /// A piece at the origin that holds `fill` everywhere.
    pub fn filled(shape: impl Into<PerAxis>, fill: Values) -> Self {
        let shape = shape.into();
        let encoding = Encoding::plain(fill, &shape);
        Self::new(shape, Arc::new(encoding), Manifest::default())
    }

    /// A piece at the origin that lies in no file.
    pub fn computed(values: Values) -> Self {
        let fill = Values::new(values.dtype.clone(), Vec::new(), vec![0; values.dtype.size()]);
        let encoding =
            Encoding { elements: Elements::Computed, ..Encoding::plain(fill, &values.shape) };
        let piece = Self::new(values.shape.clone(), Arc::new(encoding), Manifest::default());
        Self { values: Some(Arc::new(values)), ..piece }
    }

    /// The same piece at `origin`.
    pub fn at(self, origin: impl Into<PerAxis>) -> Self {
        Self { origin: origin.into(), ..self }
    }

    /// Where its first element lies in its first chunk, along `axis`.
    #[inline]
    pub fn skipped(&self, axis: usize) -> u64 {
        self.skip.get(axis).copied().unwrap_or(0)
    }

    /// Its chunks along each axis.
    pub fn grid(&self) -> PerAxis {
        let axes = self.shape.iter().zip(&self.encoding.chunk_shape).enumerate();
        axes.map(|(axis, (length, chunk))| {
            length.saturating_add(self.skipped(axis)).div_ceil((*chunk).max(1))
        })
        .collect()
    }

    /// The first file that its chunks lie in.
    pub fn source(&self) -> Option<&Arc<Source>> {
        self.chunks.sources().next()
    }

    /// The part within `range`, counted from its own first element, of `axis`. It stays in place.
    pub fn slice(&self, axis: usize, range: Range<u64>) -> Result<Self> {
        let mut selection = Span::all(&self.shape);
        let span = selection.get_mut(axis).ok_or_else(|| Error::invalid("no such axis"))?;
        *span = Span::new(range.start, range.end.saturating_sub(range.start));
        Span::check(&selection, &self.shape)?;

        let in_grid = self.in_grid(&selection);
        let firsts = || {
            in_grid.iter().zip(&self.encoding.chunk_shape).map(|(span, chunk)| (span.start, *chunk))
        };
        let dropped: Vec<u64> =
            firsts().map(|(start, chunk)| start.checked_div(chunk).unwrap_or(0)).collect();
        let skip: Vec<u64> =
            firsts().map(|(start, chunk)| start.checked_rem(chunk).unwrap_or(0)).collect();
        let mut part = Self {
            origin: self
                .origin
                .iter()
                .zip(&selection)
                .map(|(at, span)| at.saturating_add(span.start))
                .collect(),
            shape: Span::shape(&selection).into(),
            skip: if skip.iter().any(|skip| *skip > 0) { skip } else { Vec::new() },
            encoding: Arc::clone(&self.encoding),
            chunks: Manifest::default(),
            values: self
                .values
                .as_ref()
                .map(|values| values.select(&selection).map(Arc::new))
                .transpose()?,
        };
        if !part.shape.contains(&0) {
            let kept =
                dropped.iter().zip(part.grid()).map(|(first, count)| Span::new(*first, count));
            part.chunks = self.chunks.within(&self.grid(), kept.collect())?;
        }
        Ok(part)
    }

    /// Lengthens it to `shape`. Its chunks keep their positions, and its values are forgotten.
    ///
    /// # Errors
    /// If the chunks of the new grid cannot be counted.
    pub fn grow(&mut self, shape: &[u64]) -> Result<()> {
        let from = self.grid().into_vec();
        (self.shape, self.values) = (shape.into(), None);
        let (kept, axes) = (Span::all(&from), (0..from.len()).collect());
        self.chunks =
            self.chunks.regridded(Regrid { from, kept, axes, to: self.grid().into_vec() })?;
        Ok(())
    }

    /// The piece with a new axis of length 1 before `axis`, placed at index `at` of it.
    pub fn with_new_axis(mut self, axis: usize, at: u64) -> Self {
        let axis = axis.min(self.shape.len());
        self.origin.insert(axis, at);
        self.shape.insert(axis, 1);
        if self.skip.len() > axis {
            self.skip.insert(axis, 0);
        }
        let encoding = Arc::make_mut(&mut self.encoding);
        encoding.chunk_shape.insert(axis.min(encoding.chunk_shape.len()), 1);
        if let Some(order) = &mut encoding.axis_order {
            order
                .iter_mut()
                .filter(|old| **old >= axis)
                .for_each(|old| *old = old.saturating_add(1));
            order.insert(0, axis);
        }
        if let Some(values) = &mut self.values {
            Arc::make_mut(values).shape = self.shape.to_vec();
        }
        self
    }

    /// Axis `i` of the result is axis `axes[i]` of this piece. No chunk is touched.
    pub fn transposed(&self, axes: &[usize]) -> Result<Self> {
        let from = self.grid().into_vec();
        let unchanged: Vec<usize> = (0..axes.len()).collect();
        let stored = self.encoding.axis_order.as_ref().unwrap_or(&unchanged);
        let order: Vec<usize> =
            stored.iter().filter_map(|old| axes.iter().position(|axis| axis == old)).collect();
        let encoding = Encoding {
            chunk_shape: grid::permuted(&self.encoding.chunk_shape, axes),
            axis_order: (order != unchanged).then_some(order),
            ..Encoding::clone(&self.encoding)
        };
        Ok(Self {
            origin: grid::permuted(&self.origin, axes).into(),
            shape: grid::permuted(&self.shape, axes).into(),
            skip: grid::permuted(&self.skip, axes),
            encoding: Arc::new(encoding),
            chunks: self.chunks.regridded(Regrid {
                kept: Span::all(&from),
                axes: axes.into(),
                to: grid::permuted(&from, axes),
                from,
            })?,
            values: self
                .values
                .as_ref()
                .map(|values| values.transposed(axes).map(Arc::new))
                .transpose()?,
        })
    }

    /// A selection of this piece's elements, counted from the corner of its first chunk instead.
    pub(crate) fn in_grid(&self, selection: &[Span]) -> Vec<Span> {
        let shift = |(axis, span): (usize, &Span)| Span {
            start: span.start.saturating_add(self.skipped(axis)),
            ..*span
        };
        selection.iter().enumerate().map(shift).collect()
    }
}
