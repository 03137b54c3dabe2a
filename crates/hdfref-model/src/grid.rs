//! Chunk arithmetic: shapes, positions in a grid, and their linear indexes in C order.

use std::ops::Range;

use hdfref_core::{Error, ErrorKind, Result};

/// The product of `shape`, or an error if it overflows.
pub fn element_count(shape: &[u64]) -> Result<u64> {
    byte_count(shape, 1)
}

/// The bytes of an array of `shape`, or an error if they overflow.
pub fn byte_count(shape: &[u64], element_size: usize) -> Result<u64> {
    if shape.contains(&0) {
        return Ok(0);
    }
    let product =
        shape.iter().try_fold(element_size as u64, |total, length| total.checked_mul(*length));
    product.ok_or_else(|| {
        Error::unsupported(format!("the shape {shape:?} is too large to count in 64 bits"))
    })
}

/// `value` as a length in memory.
pub fn to_usize(value: u64) -> Result<usize> {
    usize::try_from(value)
        .map_err(|_| Error::new(ErrorKind::Limit, format!("{value} bytes do not fit in memory")))
}

/// The chunks along each axis that it takes to cover `shape`.
pub fn chunk_counts(shape: &[u64], chunk_shape: &[u64]) -> Vec<u64> {
    shape.iter().zip(chunk_shape).map(|(length, chunk)| length.div_ceil((*chunk).max(1))).collect()
}

/// The largest box of at most `most` elements, or else of one, that is contiguous within `shape`.
pub fn largest_run(shape: &[u64], most: u64) -> Vec<u64> {
    let (mut run, mut room) = (shape.to_vec(), most.max(1));
    for length in run.iter_mut().rev() {
        *length = (*length).clamp(1, room);
        room = room.checked_div(*length).unwrap_or(1);
    }
    run
}

/// The linear index of `position`, if it lies in `grid` and the index fits.
#[inline]
pub fn linear_index(position: impl IntoIterator<Item = u64>, grid: &[u64]) -> Option<u64> {
    position.into_iter().zip(grid).try_fold(0u64, |index, (at, length)| {
        index.checked_mul(*length)?.checked_add(at).filter(|_| at < *length)
    })
}

/// From the linear index of the first position in the box `ranges` to just past that of its last,
/// if it has any and lies in `grid`.
pub fn linear_bounds(ranges: &[Range<u64>], grid: &[u64]) -> Option<Range<u64>> {
    let first = linear_index(ranges.iter().map(|range| range.start), grid)?;
    let last = linear_index(ranges.iter().map(|range| range.end.wrapping_sub(1)), grid)?;
    (!ranges.iter().any(Range::is_empty)).then_some(first..last.checked_add(1)?)
}

/// Writes the position in `grid` that has the linear `index`.
#[inline]
pub fn position_of(mut index: u64, grid: &[u64], position: &mut [u64]) {
    for (at, length) in position.iter_mut().zip(grid).rev() {
        *at = index.checked_rem(*length).unwrap_or(0);
        index = index.checked_div(*length).unwrap_or(0);
    }
}

/// Calls `visit` with each position in the box `ranges`, in C order, until it fails.
pub fn for_each_position<E>(
    ranges: &[Range<u64>],
    mut visit: impl FnMut(&[u64]) -> Result<(), E>,
) -> Result<(), E> {
    if ranges.iter().any(Range::is_empty) {
        return Ok(());
    }
    let mut position: Vec<u64> = ranges.iter().map(|range| range.start).collect();
    loop {
        visit(&position)?;
        let carried_out = position.iter_mut().zip(ranges).rev().all(|(at, range)| {
            *at = at.checked_add(1).filter(|next| *next < range.end).unwrap_or(range.start);
            *at == range.start
        });
        if carried_out {
            return Ok(());
        }
    }
}

/// Follows a rising series of linear indexes, dividing only where it jumps.
#[derive(Debug)]
pub struct Cursor<'a> {
    grid: &'a [u64],
    index: u64,
    position: Vec<u64>,
}

impl<'a> Cursor<'a> {
    /// A cursor at the first position of `grid`.
    pub fn new(grid: &'a [u64]) -> Self {
        Self { grid, index: 0, position: vec![0; grid.len()] }
    }

    /// The position that has the linear `index`.
    #[inline]
    pub fn seek(&mut self, index: u64) -> &[u64] {
        let ahead = index.checked_sub(std::mem::replace(&mut self.index, index));
        let last = self.position.last_mut().zip(self.grid.last());
        match last.zip(ahead) {
            Some(((at, length), ahead)) if at.saturating_add(ahead) < *length => {
                *at = at.saturating_add(ahead)
            }
            _ => position_of(index, self.grid, &mut self.position),
        }
        &self.position
    }
}

/// The bytes from one element to the next along each axis, saturating.
///
/// `axis_order` lists the axes from the slowest to the fastest, where that is not C order.
pub fn byte_strides(shape: &[u64], element_size: usize, axis_order: Option<&[usize]>) -> Vec<u64> {
    let mut strides = vec![0; shape.len()];
    let mut stride = element_size as u64;
    for place in (0..shape.len()).rev() {
        let axis = axis_order.and_then(|order| order.get(place).copied()).unwrap_or(place);
        if let Some((slot, length)) = strides.get_mut(axis).zip(shape.get(axis)) {
            *slot = stride;
            stride = stride.saturating_mul(*length);
        }
    }
    strides
}

/// The byte at which the element at `position` starts, saturating.
#[inline]
pub fn offset(position: impl IntoIterator<Item = u64>, strides: &[u64]) -> u64 {
    position
        .into_iter()
        .zip(strides)
        .fold(0, |total, (at, stride)| total.saturating_add(at.saturating_mul(*stride)))
}

/// `items` in the order that `axes` names them.
pub fn permuted<T: Clone>(items: &[T], axes: &[usize]) -> Vec<T> {
    axes.iter().filter_map(|axis| items.get(*axis).cloned()).collect()
}
