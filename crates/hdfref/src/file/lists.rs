//! Reads lists of indexes: as boxes around those that share a tile, all in one round.

use std::sync::{Mutex, PoisonError};

use hdfref_core::Result;
use hdfref_io::Job;
use hdfref_model::{Span, Values, grid};

use super::dataset::Dataset;
use super::selection::Taken;

/// About the most bytes of a box, where its tiles allow.
const BOX_BYTES: u64 = 4 << 20;
/// Boxes that are fetched at once.
const WINDOW: usize = 1024;

/// One side of a box.
struct Side {
    span: Span,
    /// What is wanted of the span, unless all of it is.
    picks: Option<Vec<u64>>,
    /// Where the first goes in the result.
    target: u64,
}

impl Dataset<'_> {
    pub(super) async fn read_lists(&self, job: Job<'_>, axes: &[Taken]) -> Result<Values> {
        let (dtype, tile) = (self.plain_type()?, self.tile_shape()?);
        let rising = Vec::from_iter(axes.iter().map(rising));
        let shape = Vec::from_iter(rising.iter().map(Taken::count));
        let whole = Mutex::new(Values::zeroed(dtype.clone(), shape.clone())?);
        if !shape.contains(&0) {
            let sides = sides(&rising, &tile, dtype.size() as u64);
            let counts = Vec::from_iter(sides.iter().map(|along| along.len() as u64));
            let read = async |number: u64| {
                let mut position = vec![0; counts.len()];
                grid::position_of(number, &counts, &mut position);
                let side = |(along, at): (_, u64)| Ok(&Vec::as_slice(along)[grid::to_usize(at)?]);
                let sides: Vec<&Side> =
                    sides.iter().zip(position).map(side).collect::<Result<_>>()?;
                let spans = Vec::from_iter(sides.iter().map(|side| side.span));
                let mut part = self.read_box(job, &spans).await?;
                for (axis, side) in sides.iter().enumerate() {
                    if let Some(picks) = &side.picks {
                        part = take(part, axis, picks)?;
                    }
                }
                let target = Vec::from_iter(sides.iter().map(|side| side.target));
                whole.lock().unwrap_or_else(PoisonError::into_inner).paste(&target, &part)
            };
            job.workers.try_join(WINDOW, (0..grid::element_count(&counts)?).map(read)).await?;
        }
        let mut whole = whole.into_inner().unwrap_or_else(PoisonError::into_inner);
        for (axis, both) in axes.iter().zip(&rising).enumerate() {
            if let (Taken::List(given), Taken::List(read)) = both
                && given != read
            {
                let place = |index: &u64| read.partition_point(|it| it < index) as u64;
                whole = take(whole, axis, &Vec::from_iter(given.iter().map(place)))?;
            }
        }
        Ok(whole)
    }
}

/// The same indexes in order, each once.
fn rising(axis: &Taken) -> Taken {
    let mut axis = axis.clone();
    if let Taken::List(indexes) = &mut axis {
        indexes.sort_unstable();
        indexes.dedup();
    }
    axis
}

/// The sides of the boxes along each axis. Lists are cut between tiles, and spans to bound the boxes.
fn sides(axes: &[Taken], tile: &[u64], element_size: u64) -> Vec<Vec<Side>> {
    let listed = |(axis, tile): (&Taken, &u64)| match axis {
        Taken::List(indexes) => around(indexes, *tile),
        Taken::Span(_) => Vec::new(),
    };
    let mut all = Vec::from_iter(axes.iter().zip(tile).map(listed));
    let widest = all.iter().filter_map(|along| along.iter().map(|side| side.span.count).max());
    let mut bytes = widest.fold(element_size.max(1), u64::saturating_mul);
    for ((axis, tile), along) in axes.iter().zip(tile).zip(&mut all).rev() {
        let Taken::Span(span) = axis else { continue };
        let most = ((BOX_BYTES / bytes / tile).max(1) * tile).min(span.count);
        along.extend((0..span.count.div_ceil(most)).map(|number| {
            let (target, step) = (number * most, span.step);
            let span = Span { start: span.at(target), count: most.min(span.count - target), step };
            Side { span, picks: None, target }
        }));
        bytes = bytes.saturating_mul(most);
    }
    all
}

/// A side for the rising `indexes` of each tile. One goes on into the next tile while it has no gap.
fn around(indexes: &[u64], tile: u64) -> Vec<Side> {
    let (mut sides, mut rest) = (Vec::new(), indexes);
    while let Some(&start) = rest.first() {
        let joins =
            |at: &usize| rest[*at] / tile == rest[at - 1] / tile || rest[*at] - start == *at as u64;
        let (run, later) = rest.split_at((1..rest.len()).take_while(joins).count() + 1);
        let span = Span::new(start, run[run.len() - 1] - start + 1);
        let has_gaps = span.count > run.len() as u64;
        let picks = has_gaps.then(|| run.iter().map(|index| index - start).collect());
        sides.push(Side { span, picks, target: (indexes.len() - rest.len()) as u64 });
        rest = later;
    }
    sides
}

/// The elements at `indexes` of `axis`.
fn take(values: Values, axis: usize, indexes: &[u64]) -> Result<Values> {
    let mut shape = values.shape.clone();
    let length = grid::to_usize(std::mem::replace(&mut shape[axis], indexes.len() as u64))?;
    let row = grid::to_usize(grid::byte_count(&shape[axis + 1..], values.dtype.size())?)?;
    let mut taken = Values { heap: values.heap, ..Values::zeroed(values.dtype, shape)? };
    if !taken.bytes.is_empty() {
        let planes = values.bytes.chunks_exact(length * row);
        for (from, to) in planes.zip(taken.bytes.chunks_exact_mut(indexes.len() * row)) {
            for (index, to) in indexes.iter().zip(to.chunks_exact_mut(row)) {
                to.copy_from_slice(&from[grid::to_usize(*index)? * row..][..row]);
            }
        }
    }
    Ok(taken)
}
