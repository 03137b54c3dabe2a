//! The destination of a read, which many threads write to.

use std::sync::{Mutex, MutexGuard, PoisonError};

use hdfref_core::{Error, Result};

use crate::copy::{Stride, copy_box};
use crate::values::rehome;
use crate::{DataType, Span, Values, grid};

/// The least bytes in a band, so that narrow rows do not take a lock each.
const BAND_BYTES: u64 = 256 << 10;

/// A buffer cut into bands of whole rows, each behind a lock of its own.
pub(super) struct Output<'a> {
    pub(super) dtype: &'a DataType,
    pub(super) strides: Vec<u64>,
    /// The first axis longer than 1. Rows are counted along it.
    row_axis: usize,
    row_bytes: u64,
    band_rows: u64,
    bands: Vec<Mutex<&'a mut [u8]>>,
    heap: Mutex<Vec<u8>>,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Output<'a> {
    /// It has one band, unless it `is_shared` by several threads.
    pub(super) fn new(
        buffer: &'a mut [u8],
        dtype: &'a DataType,
        shape: &[u64],
        is_shared: bool,
    ) -> Self {
        let strides = grid::byte_strides(shape, dtype.size(), None);
        let row_axis = shape.iter().position(|length| *length > 1).unwrap_or(0);
        let row_bytes = strides.get(row_axis).copied().unwrap_or(dtype.size() as u64).max(1);
        let least = if is_shared { BAND_BYTES } else { BAND_BYTES.max(buffer.len() as u64) };
        let band_rows = least.div_ceil(row_bytes);
        let band_bytes = usize::try_from(band_rows.saturating_mul(row_bytes)).unwrap_or(usize::MAX);
        let bands = buffer.chunks_mut(band_bytes).map(Mutex::new).collect();
        Self { dtype, strides, row_axis, row_bytes, band_rows, bands, heap: Mutex::default() }
    }

    /// Lets `write` fill the `length` bytes at `start`, if one band holds them all.
    #[inline]
    pub(super) fn lend<T>(
        &self,
        start: u64,
        length: u64,
        write: impl FnOnce(&mut [u8]) -> T,
    ) -> Option<T> {
        let band_bytes = self.band_rows.saturating_mul(self.row_bytes);
        let narrow = |value: u64| usize::try_from(value).ok();
        let mut band = lock(self.bands.get(narrow(start.checked_div(band_bytes)?)?)?);
        let rest = band.get_mut(narrow(start.checked_rem(band_bytes)?)?..)?;
        rest.get_mut(..narrow(length)?).map(write)
    }

    /// Copies the box that `axes` describes from the start of `source` to the byte `start`.
    #[inline]
    pub(super) fn write(&self, source: &[u8], start: u64, axes: &mut [Stride]) -> Result<()> {
        let outside = || Error::corrupt("a piece lies outside its array");
        if let [only] = self.bands.as_slice() {
            let mut target = lock(only);
            let target = target.get_mut(grid::to_usize(start)?..).ok_or_else(outside)?;
            return copy_box(source, target, axes, self.dtype.size());
        }
        let band_bytes = self.band_rows.saturating_mul(self.row_bytes);
        let mut band = grid::to_usize(start.checked_div(band_bytes).unwrap_or(0))?;
        let mut at = start.checked_rem(band_bytes).unwrap_or(0);
        let rows = axes.get(self.row_axis).copied().unwrap_or(Stride { count: 1, from: 0, to: 0 });
        let mut written = 0;
        while written < rows.count {
            let room = grid::to_usize(band_bytes.saturating_sub(at).div_ceil(self.row_bytes))?;
            let count = room.min(rows.count.saturating_sub(written));
            if let Some(axis) = axes.get_mut(self.row_axis) {
                axis.count = count;
            }
            let source = source.get(written.saturating_mul(rows.from)..).unwrap_or_default();
            let mut target = lock(self.bands.get(band).ok_or_else(outside)?);
            copy_box(
                source,
                target.get_mut(grid::to_usize(at)?..).ok_or_else(outside)?,
                axes,
                self.dtype.size(),
            )?;
            written = written.saturating_add(count);
            band = band.saturating_add(1);
            at = at.checked_rem(self.row_bytes).unwrap_or(0);
        }
        Ok(())
    }

    /// Writes `values`, of the output's type, to the box of `shape` at the byte `start`.
    ///
    /// A single value fills the whole box.
    pub(super) fn write_values(&self, mut values: Values, start: u64, shape: &[u64]) -> Result<()> {
        if self.dtype.uses_heap() {
            rehome(self.dtype, &mut values.bytes, &values.heap, &mut lock(&self.heap));
        }
        let from = if values.len() == 1 {
            vec![0; shape.len()]
        } else {
            grid::byte_strides(shape, self.dtype.size(), None)
        };
        self.write(
            &values.bytes,
            start,
            &mut Stride::between(&Span::all(shape), &from, &self.strides),
        )
    }

    pub(super) fn into_heap(self) -> Vec<u8> {
        self.heap.into_inner().unwrap_or_else(PoisonError::into_inner)
    }
}
