//! Writes a region as a `.npy` file, in tiles that each decode their chunks once.

use std::sync::atomic::{AtomicU64, Ordering};

use hdfref_core::{Error, Result};
use hdfref_io::sink::FileDraft;
use hdfref_io::{Job, Stage};
use hdfref_model::{DataType, Span, grid, numpy};
use serde_json::Value;

use super::region::Region;

/// The decoded bytes of a tile: small enough to be written from the processor's cache.
const TILE_BYTES: u64 = 4 << 20;
/// Tiles grow up to this size to make each write at least [`LEAST_WRITE`] long.
const LARGEST_TILE: u64 = 128 << 20;
const LEAST_WRITE: u64 = 64 << 10;
/// The bytes of all the tiles that are in work at once.
const WINDOW_BYTES: u64 = 256 << 20;

pub(super) fn write(region: &Region<'_>, file: &dyn FileDraft) -> Result<()> {
    let dtype = numpy::nearest(&region.dtype()?);
    let header = region.dataset.located(header(&dtype, &region.shape()))?;
    file.write_at(0, &header)?;

    let counts = Span::shape(&region.selection);
    let strides = grid::byte_strides(&counts, dtype.size(), None);
    region.dataset.located(grid::byte_count(&counts, dtype.size()))?;
    let (tile, tile_bytes) = tile_shape(region, dtype.size() as u64);
    let window = WINDOW_BYTES / tile_bytes;
    let (tiles, total) = tiles(&region.selection, &tile);
    let done = AtomicU64::new(0);

    region.dataset.run(async |job| {
        let write_tile = async |(block, target): (Vec<Span>, Vec<u64>)| {
            job.check_cancelled()?;
            let values = region.read(Job { monitor: &(), ..job }, &block).await?.cast(&dtype)?;
            let start = header.len() as u64 + grid::offset(target, &strides);
            write_rows(file, start, &values.bytes, &values.shape, &strides)?;
            job.monitor.progress(Stage::Read, done.fetch_add(1, Ordering::Relaxed) + 1, total);
            Ok(())
        };
        job.workers
            .try_join(grid::to_usize(window.clamp(1, 64))?, tiles.map(write_tile))
            .await
            .map(drop)
    })
}

/// The elements of the dataset that a tile spans along each axis: whole chunks, if it has any.
/// Also the bytes that are selected of one.
fn tile_shape(region: &Region<'_>, element_size: u64) -> (Vec<u64>, u64) {
    let mut tile =
        region.dataset.chunk_shape().map_or_else(|| vec![1; region.selection.len()], Vec::from);
    let selected =
        |span: &Span, length: u64| length.div_ceil(span.step).clamp(1, span.count.max(1));
    let mut bytes =
        region.selection.iter().zip(&tile).fold(element_size, |bytes, (span, length)| {
            bytes.saturating_mul(selected(span, *length))
        });
    let mut run = element_size;
    for (span, length) in region.selection.iter().zip(&mut tile).rev() {
        let each = selected(span, *length);
        let for_writes = LEAST_WRITE.div_ceil(run.saturating_mul(each)).min(LARGEST_TILE / bytes);
        *length = length
            .saturating_mul((TILE_BYTES / bytes).max(for_writes).max(1))
            .saturating_mul(span.step.div_ceil(*length));
        let grown = selected(span, *length);
        (bytes, run) = ((bytes / each).saturating_mul(grown), run.saturating_mul(grown));
        if grown < span.count {
            break;
        }
    }
    (tile, bytes)
}

/// Each tile's part of `selection` and where that goes in the result, and how many there are.
fn tiles(selection: &[Span], tile: &[u64]) -> (impl Iterator<Item = (Vec<Span>, Vec<u64>)>, u64) {
    // A step longer than a tile would leave most tiles empty.
    let axes: Vec<(Span, u64)> =
        selection.iter().zip(tile).map(|(span, tile)| (*span, (*tile).max(span.step))).collect();
    let counts: Vec<u64> = axes
        .iter()
        .map(
            |(span, tile)| {
                if span.count == 0 { 0 } else { span.last() / tile - span.start / tile + 1 }
            },
        )
        .collect();
    let total = grid::element_count(&counts).unwrap_or(u64::MAX);
    let nth = move |index| {
        let mut position = vec![0; counts.len()];
        grid::position_of(index, &counts, &mut position);
        let part = |((span, tile), at): (&(Span, u64), u64)| {
            let low = (span.start / tile + at) * tile;
            span.within(low, *tile)
                .map(|(part, before)| (Span { start: part.start + low, ..part }, before))
        };
        axes.iter().zip(position).map(part).collect::<Option<(Vec<_>, Vec<_>)>>()
    };
    ((0..total).filter_map(nth), total)
}

/// Writes a box of `shape` at the byte `start` of an array with `strides`.
fn write_rows(
    file: &dyn FileDraft,
    start: u64,
    bytes: &[u8],
    shape: &[u64],
    strides: &[u64],
) -> Result<()> {
    let (Some((length, inner)), Some((stride, inner_strides))) =
        (shape.split_first(), strides.split_first())
    else {
        return file.write_at(start, bytes);
    };
    if length.saturating_mul(*stride) == bytes.len() as u64 {
        return write_rows(file, start, bytes, &[], &[]);
    }
    let rows = bytes.chunks(bytes.len() / grid::to_usize(*length)?);
    (0..).zip(rows).try_for_each(|(row, bytes)| {
        write_rows(file, start + row * stride, bytes, inner, inner_strides)
    })
}

fn header(dtype: &DataType, shape: &[u64]) -> Result<Vec<u8>> {
    let (item, inner) = dtype.innermost();
    // NumPy takes unnamed members for padding.
    let description =
        numpy::describe(&numpy::with_padding(item, &|_| String::new())).ok_or_else(|| {
            Error::unsupported(format!(".npy cannot hold {dtype}, which varies in length"))
                .with_remedy("write .json")
        })?;
    let shape: String = shape.iter().chain(&inner).map(|length| format!("{length},")).collect();
    let mut text = format!(
        "{{'descr': {}, 'fortran_order': False, 'shape': ({shape}), }}",
        python(&description)
    );

    // Version 1 counts the header in 16 bits, and version 3 in 32 and allows UTF-8.
    let is_short = text.is_ascii() && text.len() < 65_000;
    let before = if is_short { 10 } else { 12 };
    let length = (before + text.len() + 1).next_multiple_of(64) - before;
    text.extend(std::iter::repeat_n(' ', length - text.len() - 1).chain(['\n']));
    let length = u32::try_from(length)
        .map_err(|_| Error::unsupported("the type is too large for .npy"))?
        .to_le_bytes();
    let (version, length) = if is_short { (1, &length[..2]) } else { (3, &length[..]) };
    Ok([b"\x93NUMPY", &[version, 0][..], length, text.as_bytes()].concat())
}

/// A description as Python spells it: a list of tuples where JSON has lists.
fn python(description: &Value) -> String {
    let Value::Array(members) = description else { return description.to_string() };
    let member = |member: &Value| {
        let shape = member
            .get(2)
            .and_then(Value::as_array)
            .map(|shape| String::from_iter(shape.iter().map(|length| format!("{length},"))));
        format!(
            "({}, {}{})",
            member[0],
            python(&member[1]),
            shape.map(|shape| format!(", ({shape})")).unwrap_or_default()
        )
    };
    format!("[{}]", Vec::from_iter(members.iter().map(member)).join(", "))
}
