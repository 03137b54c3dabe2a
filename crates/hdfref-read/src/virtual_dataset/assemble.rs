//! Puts a virtual dataset's sources in place: as boxes of their own chunks where the mappings allow,
//! and otherwise by reading them.

use std::ops::Range;
use std::sync::Arc;

use hdfref_core::{Error, Result};
use hdfref_model::{Array, Piece, Span, Values, grid, read_all};

use super::nesting::Nesting;
use super::picks::{Axis, Picks};
use crate::file::Context;
use crate::storage::check_in_memory;

/// Past this many comparisons of boxes, reading the sources is the cheaper way.
const MOST_COMPARISONS: usize = 1 << 24;
/// The most boxes that a dataset is cut into.
const MOST_BOXES: usize = 1 << 18;
/// What one box counts as, in bytes of work.
const WORK_FOR_A_BOX: u64 = 128;
/// Copied values count this much less than structure.
const COPY_DISCOUNT: u64 = 16;

/// Elements of a source and their places, which pair up in row-major order.
pub(super) struct Placement {
    pub(super) array: Option<Arc<Array>>,
    pub(super) source: Picks,
    pub(super) target: Picks,
}

type Bounds = Vec<Range<u64>>;

/// A box of the virtual dataset that is a box of a source.
struct Patch<'p> {
    array: &'p Array,
    target: Bounds,
    /// For each axis of the target, where the box starts in the source, if the source has that axis.
    source: Vec<Option<u64>>,
}

pub(super) async fn pieces(
    context: &Context<'_>,
    nesting: &Nesting<'_>,
    shape: &[u64],
    fill: Values,
    mut placements: Vec<Placement>,
) -> Result<Vec<Piece>> {
    placements.retain(|placement| placement.target.count() > 0);
    for Placement { array, source, target } in &placements {
        let inside =
            array.as_ref().is_some_and(|array| source.fits(&array.shape)) && target.fits(shape);
        if !inside || source.count() != target.count() {
            let error = Error::corrupt("a mapping does not fit the shape that its source has now");
            return Err(error.with_remedy("restore the source, or write the virtual dataset again"));
        }
    }
    let tiled = patches(&placements).and_then(|patches| tile(patches, shape));
    let boxes =
        tiled.as_ref().map_or(0, |(patches, gaps)| patches.len().saturating_add(gaps.len()));
    let each = WORK_FOR_A_BOX.saturating_add(fill.bytes.len() as u64);
    context.reader.charge(each.saturating_mul(boxes as u64))?;
    let Some((patches, gaps)) = tiled else {
        return Ok(vec![Piece::computed(read(context, nesting, shape, &fill, &placements).await?)]);
    };
    let mut pieces = Vec::new();
    for patch in &patches {
        nesting.spend(patch.array.pieces.len() as u64, context.job.limits)?;
        for piece in &patch.array.pieces {
            pieces.extend(patch.cut(piece)?);
        }
    }
    let filled = |gap: &Bounds| Piece::filled(Vec::from_iter(gap.iter().map(length)), fill.clone());
    pieces.extend(
        gaps.iter().map(|gap| filled(gap).at(Vec::from_iter(gap.iter().map(|range| range.start)))),
    );
    pieces.sort_unstable_by(|a, b| a.origin.cmp(&b.origin));
    Ok(pieces)
}

fn length(range: &Range<u64>) -> u64 {
    range.end.saturating_sub(range.start)
}

fn overlap(a: &Range<u64>, b: &Range<u64>) -> Range<u64> {
    a.start.max(b.start)..a.end.min(b.end)
}

/// All placements as boxes, if each keeps its axes and there are not too many.
fn patches(placements: &[Placement]) -> Option<Vec<Patch<'_>>> {
    let mut patches = Vec::new();
    for Placement { array, source, target } in placements {
        let ([source], [target], array) = (&source.0[..], &target.0[..], array.as_deref()?) else {
            return None;
        };
        let mut unmatched = source.iter().peekable();
        let mut runs = Vec::new();
        for shown in target {
            let taken = unmatched.next_if(|taken| taken.count == shown.count);
            runs.push(
                shared_runs(*shown, taken.copied())
                    .filter(|_| taken.is_some() || shown.count == 1)?,
            );
        }
        if unmatched.next().is_some() {
            return None;
        }
        let counts: Vec<_> = runs.iter().map(|runs| 0..runs.len() as u64).collect();
        let added = grid::for_each_position(&counts, |position| {
            let chosen = runs
                .iter()
                .zip(position)
                .filter_map(|(runs, at)| runs.get(usize::try_from(*at).ok()?).cloned());
            let (target, source) = chosen.unzip();
            patches.push(Patch { array, target, source });
            if patches.len() > MOST_BOXES { Err(()) } else { Ok(()) }
        });
        added.ok()?;
    }
    Some(patches)
}

/// The runs along one axis that are unbroken in both the target and the source.
fn shared_runs(shown: Axis, taken: Option<Axis>) -> Option<Vec<(Range<u64>, Option<u64>)>> {
    let (mut runs, mut nth) = (Vec::new(), 0);
    while nth < shown.count && runs.len() <= MOST_BOXES {
        let ((start, room), from) = (shown.at(nth), taken.map(|taken| taken.at(nth)));
        let count = from.map_or(room, |(_, available)| room.min(available));
        runs.push((start..start.saturating_add(count), from.map(|(index, _)| index)));
        nth = nth.saturating_add(count);
    }
    (nth == shown.count).then_some(runs)
}

/// The parts of `patches` that no later one covers, and the boxes of `shape` that none does.
fn tile<'p>(patches: Vec<Patch<'p>>, shape: &[u64]) -> Option<(Vec<Patch<'p>>, Vec<Bounds>)> {
    let mut gaps: Vec<Bounds> = vec![shape.iter().map(|length| 0..*length).collect()];
    let (mut visible, mut comparisons) = (Vec::new(), 0usize);
    for patch in patches.iter().rev() {
        comparisons = comparisons.saturating_add(gaps.len());
        if comparisons > MOST_COMPARISONS || gaps.len().max(visible.len()) > MOST_BOXES {
            return None;
        }
        let meets = |gap: &mut Bounds| {
            gap.iter().zip(&patch.target).all(|(a, b)| !overlap(a, b).is_empty())
        };
        let covered: Vec<Bounds> = gaps.extract_if(.., meets).collect();
        for gap in covered {
            visible.push(patch.narrowed(carve(gap, &patch.target, &mut gaps)));
        }
    }
    Some((visible, gaps))
}

/// Gives the part of `gap` within `bounds`, and adds the rest of it to `gaps`.
fn carve(mut gap: Bounds, bounds: &Bounds, gaps: &mut Vec<Bounds>) -> Bounds {
    for (axis, bound) in bounds.iter().enumerate() {
        let with = |range: Range<u64>, mut other: Bounds| {
            other.get_mut(axis).into_iter().for_each(|slot| *slot = range.clone());
            other
        };
        let whole = gap.get(axis).cloned().unwrap_or_default();
        let inner = overlap(&whole, bound);
        let sides = [whole.start..inner.start, inner.end..whole.end];
        gaps.extend(
            sides.into_iter().filter(|side| !side.is_empty()).map(|side| with(side, gap.clone())),
        );
        gap = with(inner, gap);
    }
    gap
}

impl Patch<'_> {
    fn narrowed(&self, target: Bounds) -> Self {
        let axes = self.source.iter().zip(&self.target).zip(&target);
        let source = axes.map(|((from, old), new)| {
            Some((*from)?.saturating_add(new.start.saturating_sub(old.start)))
        });
        Self { array: self.array, source: source.collect(), target }
    }

    /// What the patch shows of one `piece` of its source, in its place.
    fn cut(&self, piece: &Piece) -> Result<Option<Piece>> {
        let mut part = std::borrow::Cow::Borrowed(piece);
        let shared =
            self.source.iter().zip(&self.target).filter_map(|(from, to)| Some(((*from)?, to)));
        let (mut origin, own) = (Vec::new(), piece.origin.iter().zip(&piece.shape));
        for (axis, ((from, to), (start, count))) in shared.zip(own).enumerate() {
            let kept = overlap(
                &(from..from.saturating_add(length(to))),
                &(*start..start.saturating_add(*count)),
            );
            if kept.is_empty() {
                return Ok(None);
            }
            if length(&kept) < *count {
                let within = kept.start.saturating_sub(*start)..kept.end.saturating_sub(*start);
                part = std::borrow::Cow::Owned(part.slice(axis, within)?);
            }
            origin.push(to.start.saturating_add(kept.start.saturating_sub(from)));
        }
        let added = self
            .source
            .iter()
            .zip(&self.target)
            .enumerate()
            .filter(|(_, (from, _))| from.is_none());
        Ok(Some(added.fold(part.into_owned().at(origin), |part, (axis, (_, to))| {
            part.with_new_axis(axis, to.start)
        })))
    }
}

/// All the dataset's values.
async fn read(
    context: &Context<'_>,
    nesting: &Nesting<'_>,
    shape: &[u64],
    fill: &Values,
    placements: &[Placement],
) -> Result<Values> {
    const WHAT: &str = "the size of a virtual dataset that has to be copied";
    let limits = context.job.limits;
    let size = grid::byte_count(shape, fill.dtype.size())?;
    check_in_memory(WHAT, size, limits)?;
    context.reader.budget.discounted(COPY_DISCOUNT).charge(size)?;
    let mut values = fill.repeated(&[grid::element_count(shape)?])?;
    let mut last: Option<(&Arc<Array>, Values)> = None;
    for Placement { array, source, target } in placements {
        let Some(array) = array else { continue };
        nesting
            .spend(source.run_count().saturating_add(target.run_count()).min(1 << 48), limits)?;
        let taken = match last.take().filter(|(known, _)| Arc::ptr_eq(known, array)) {
            Some((_, taken)) => taken,
            None => {
                check_in_memory(WHAT, array.logical_size(), limits)?;
                let flat = vec![grid::element_count(&array.shape)?];
                read_all(context.job, array).await?.reshaped(flat)
            }
        };
        copy_runs(&taken, source.runs(&array.shape)?, &mut values, target.runs(shape)?)?;
        last = Some((array, taken));
    }
    Ok(values.reshaped(shape.to_vec()))
}

fn copy_runs(
    from: &Values,
    sources: Vec<Range<u64>>,
    to: &mut Values,
    targets: Vec<Range<u64>>,
) -> Result<()> {
    let (mut sources, mut source) = (sources.into_iter(), 0..0);
    for mut target in targets {
        while !target.is_empty() {
            if source.is_empty() {
                source = sources
                    .next()
                    .ok_or_else(|| Error::corrupt("a mapping's selections differ in size"))?;
            }
            let count = length(&source).min(length(&target));
            let part = from.select(&[Span::new(source.start, count)])?.cast(&to.dtype)?;
            to.paste(&[target.start], &part)?;
            (source.start, target.start) =
                (source.start.saturating_add(count), target.start.saturating_add(count));
        }
    }
    Ok(())
}
