//! Checks that inputs which hold the same part of a variable hold the same values there.

use std::collections::HashSet;

use hdfref_core::{Locate, Result, fetch};
use hdfref_model::{Array, Piece, Place, Scalar, Span, Values, grid};

use super::tolerance::{Tolerance, smallest_step};
use crate::context::{Context, WINDOW};
use crate::ids::InputId;
use crate::table::Part;
use crate::words::shown;
use hdfref_cf::{Clock, Coding};

/// Bytes of one input that are compared at a time.
const BLOCK_BYTES: u64 = 8 << 20;
/// Inputs whose blocks may be in flight at once.
const BLOCKS_IN_FLIGHT: usize = 32;

/// A box of one input's array.
#[derive(Clone)]
pub(crate) struct Region<'a> {
    pub(crate) part: &'a Part,
    pub(crate) selection: Vec<Span>,
}

/// Where one input departs from another.
pub(crate) struct Difference {
    pub(crate) input: InputId,
    /// Which element it is, in words that lead up to a value.
    pub(crate) element: String,
    /// The other input's value there, and its own.
    pub(crate) values: [String; 2],
    /// The tolerance that would have let the values compared so far pass.
    pub(crate) tolerance: f64,
}

/// How each of `rivals` that is not the same as `owner` differs from it. Times have a `clock`.
pub(crate) async fn differences(
    cx: &Context<'_>,
    owner: &Region<'_>,
    mut rivals: Vec<Region<'_>>,
    clock: Option<Clock>,
) -> Result<Vec<Difference>> {
    for Region { part, .. } in rivals.iter().chain([owner]) {
        cx.traces(part).inspect(|traces| traces.consult(&part.array));
    }
    rivals.retain(|rival| !is_identical(owner, rival));
    // What holds for one of several twins holds for the rest, unless it is a difference to report.
    let mut met = HashSet::new();
    let is_known = |rival: &Region<'_>| {
        let lineage = twins(owner, rival).and_then(|(_, piece)| piece.chunks.lineage);
        lineage.is_some_and(|it| it.twin != 0 && !met.insert((it.twin, it.cuts)))
    };
    let (followers, leaders): (Vec<_>, Vec<_>) = rivals.into_iter().partition(is_known);
    let mut found = compared(cx, owner, leaders, clock).await?;
    if !found.is_empty() && !followers.is_empty() {
        found.extend(compared(cx, owner, followers, clock).await?);
        found.sort_by_key(|difference| difference.input);
    }
    Ok(found)
}

async fn compared(
    cx: &Context<'_>,
    owner: &Region<'_>,
    mut rivals: Vec<Region<'_>>,
    clock: Option<Clock>,
) -> Result<Vec<Difference>> {
    if !rivals.is_empty() {
        rivals = without_same_bytes(cx, owner, rivals).await?;
    }
    let (mut found, mut inexact) = (Vec::new(), HashSet::new());
    let whole = Span::all(&Span::shape(&owner.selection));
    let most = BLOCK_BYTES.checked_div(owner.part.array.dtype.size() as u64).unwrap_or(BLOCK_BYTES);
    for block in Span::split(&whole, most) {
        if rivals.is_empty() {
            break;
        }
        let expected = cx.read(owner.part, &owner.shifted(&block)).await?;
        let compare = async |rival: &Region<'_>| {
            let values = cx.read(rival.part, &rival.shifted(&block)).await?;
            let mismatch =
                mismatch(cx, clock, (&owner.part.array, &expected), (&rival.part.array, &values));
            Ok((
                values == expected,
                mismatch.map(|mismatch| mismatch.describe(owner, rival, &block)),
            ))
        };
        let comparisons: Vec<_> = rivals.iter().map(compare).collect();
        let outcomes = cx.job.workers.try_join(BLOCKS_IN_FLIGHT, comparisons).await?;
        let unequal = rivals.iter().zip(&outcomes).filter(|(_, (is_equal, _))| !is_equal);
        inexact.extend(unequal.map(|(rival, _)| rival.part.input));
        let mut same = outcomes.iter().map(|(_, difference)| difference.is_none());
        rivals.retain(|_| same.next().unwrap_or(true));
        found.extend(outcomes.into_iter().filter_map(|(_, difference)| difference));
    }
    if owner.selection == Span::all(&owner.part.array.shape) {
        let exact = rivals.iter().filter(|rival| !inexact.contains(&rival.part.input));
        exact.for_each(|rival| note_twins(cx, owner, rival));
    }
    Ok(found)
}

/// Notes that the pieces of both hold the very same values.
fn note_twins(cx: &Context<'_>, a: &Region<'_>, b: &Region<'_>) {
    if let Some((traces, (x, y))) = cx.traces(a.part).zip(twins(a, b)) {
        traces.pair(x, y);
    }
}

impl<'a> Region<'a> {
    pub(crate) fn whole(part: &'a Part) -> Self {
        Self { part, selection: Span::all(&part.array.shape) }
    }

    fn shifted(&self, block: &[Span]) -> Vec<Span> {
        let shift = |(block, own): (&Span, &Span)| Span::new(own.at(block.start), block.count);
        block.iter().zip(&self.selection).map(shift).collect()
    }
}

/// The one piece of each region, if equal stored bytes in them would mean equal values.
fn twins<'a>(a: &Region<'a>, b: &Region<'a>) -> Option<(&'a Piece, &'a Piece)> {
    let (first, second) = (&a.part.array, &b.part.array);
    let ([x], [y]) = (first.pieces.as_slice(), second.pieces.as_slice()) else { return None };
    let alike = a.selection == b.selection
        && (&x.shape, &x.skip, &x.encoding) == (&y.shape, &y.skip, &y.encoding)
        && (first.attributes == second.attributes || Coding::of(first) == Coding::of(second));
    alike.then_some((x, y))
}

/// Whether both have equal values in memory, point at the very same bytes, or are known twins.
fn is_identical(a: &Region<'_>, b: &Region<'_>) -> bool {
    twins(a, b).is_some_and(|(x, y)| match (&x.values, &y.values) {
        _ if x.chunks.lineage.zip(y.chunks.lineage).is_some_and(|(x, y)| x.is_twin_of(y)) => true,
        (None, None) => x.chunks == y.chunks,
        (x, y) => x == y,
    })
}

/// Whether `parts` do not all hold the same values. It reads no more than it takes to see that.
///
/// Chunks of one encoding whose sizes differ are taken to hold other values.
pub(crate) async fn vary(cx: &Context<'_>, parts: &[&Part]) -> Result<bool> {
    let mut regions = parts.iter().copied().map(Region::whole).collect::<Vec<_>>().into_iter();
    let Some(first) = regions.next() else { return Ok(false) };
    let is_unlike = |other: &Region<'_>| {
        let sizes_differ = |(x, y): (&Piece, &Piece)| {
            let is_known = |it: &Piece| it.values.is_none() && it.chunks.is_settled();
            is_known(x) && is_known(y) && x.chunks.stored_size() != y.chunks.stored_size()
        };
        other.selection != first.selection || twins(&first, other).is_some_and(sizes_differ)
    };
    if regions.as_slice().iter().any(is_unlike) {
        return Ok(true);
    }
    let clock = Clock::of(&first.part.array.attributes);
    // Fields that vary at all mostly do so between any two inputs.
    let mut batch = Vec::from_iter(regions.next_back());
    while !batch.is_empty() {
        if !differences(cx, &first, batch, clock).await?.is_empty() {
            return Ok(true);
        }
        batch = regions.by_ref().take(BLOCKS_IN_FLIGHT).collect();
    }
    Ok(false)
}

/// Drops the rivals whose chunks are the owner's byte for byte, which spares decoding them.
async fn without_same_bytes<'a>(
    cx: &Context<'_>,
    owner: &Region<'a>,
    mut rivals: Vec<Region<'a>>,
) -> Result<Vec<Region<'a>>> {
    let outline = |chunk: hdfref_model::ChunkRef<'_>| (chunk.index, chunk.length, chunk.mask);
    let comparable = |rival: &Region<'a>| {
        twins(owner, rival).filter(|(x, y)| {
            x.values.as_ref().or(y.values.as_ref()).is_none()
                && matches!(x.encoding.elements, hdfref_model::Elements::Plain)
                && x.chunks.stored_size() <= BLOCK_BYTES
                && x.chunks
                    .resident()
                    .zip(y.chunks.resident())
                    .is_some_and(|(x, y)| x.iter().map(outline).eq(y.iter().map(outline)))
        })
    };
    let pairs: Vec<_> = rivals.iter().map(comparable).collect();
    let Some((piece, _)) = pairs.iter().flatten().next().copied() else { return Ok(rivals) };
    let expected = stored(cx, piece).await.in_object(&owner.part.array.name)?;
    let compare = async |index: usize| match pairs.get(index).copied().flatten() {
        Some((_, piece)) => Ok(expected.is_some() && stored(cx, piece).await? == expected),
        None => Ok(false),
    };
    let same = cx.job.workers.try_join(BLOCKS_IN_FLIGHT, (0..pairs.len()).map(compare)).await;
    let mut same = same.in_object(&owner.part.array.name)?.into_iter();
    let equal = rivals.extract_if(.., |_| same.next() == Some(true));
    equal.for_each(|rival| note_twins(cx, owner, &rival));
    Ok(rivals)
}

/// The bytes of each chunk of a piece that lies in one file.
async fn stored(cx: &Context<'_>, piece: &Piece) -> Result<Option<Vec<Vec<u8>>>> {
    let places: Vec<&Place> = piece.chunks.places().take(2).collect();
    let [Place::File(source)] = places.as_slice() else { return Ok(None) };
    cx.job.check_cancelled()?;
    let file = source.open(cx.job).await?;
    let ranges: Vec<_> = piece
        .chunks
        .resident()
        .iter()
        .flat_map(|page| page.iter())
        .map(|chunk| (chunk.offset, chunk.length))
        .collect();
    let read = async |(offset, length)| Ok(fetch(&*file, offset, length).await?.to_vec());
    let chunks = cx.job.workers.try_join(WINDOW, ranges.into_iter().map(read)).await;
    chunks.in_file(&source.location).map(Some)
}

struct Mismatch {
    index: usize,
    values: [String; 2],
    tolerance: f64,
}

fn mismatch(
    cx: &Context<'_>,
    clock: Option<Clock>,
    a: (&Array, &Values),
    b: (&Array, &Values),
) -> Option<Mismatch> {
    let Some((first, second)) = Coding::of(a.0).zip(Coding::of(b.0)) else {
        let index = a.1.elements().zip(b.1.elements()).position(|(a, b)| !a.same_as(b))?;
        let show = |values: &Values| {
            let flat = values.clone().reshaped(vec![values.len() as u64]);
            shown(flat.select(&[Span::new(index as u64, 1)]).ok().as_ref())
        };
        return Some(Mismatch { index, values: [show(a.1), show(b.1)], tolerance: f64::INFINITY });
    };
    if first == second && a.1 == b.1 {
        return None;
    }
    let expected = || first.numbers(a.1).map(|number| first.decode(number));
    let largest = expected().fold(0.0, |largest, value| value.as_f64().abs().max(largest));

    let exact = clock.is_some() || (first == second && !first.number.is_float());
    let single = [&first, &second].iter().any(|c| c.decoded.is_float() && c.decoded.size() <= 4);
    let mut tolerance = match clock {
        Some(clock) => Tolerance::of_times(clock, false),
        None if exact => Tolerance::EXACT,
        None => Tolerance::new(cx.options.tolerance, single, largest),
    };
    if a.0.is_coordinate() && cx.options.tolerance.is_none() {
        tolerance = tolerance.within_step(smallest_step(expected().map(Scalar::as_f64)));
    }
    let pairs = expected().zip(second.numbers(b.1).map(|number| second.decode(number)));
    let mut apart = pairs.enumerate().filter(|(_, (a, b))| !tolerance.allows(*a, *b)).peekable();
    let (index, (x, y)) = *apart.peek()?;
    let needed = apart.map(|(_, (a, b))| {
        let (a, b) = (a.as_f64(), b.as_f64());
        let relative = (a - b).abs() / a.abs().max(b.abs()).max(largest.min(1.0));
        if exact || relative.is_nan() { f64::INFINITY } else { relative }
    });
    let show = |value: Scalar| {
        let date = clock.and_then(|clock| clock.date(value));
        date.unwrap_or_else(|| value.to_string())
    };
    Some(Mismatch { index, values: [show(x), show(y)], tolerance: needed.fold(0.0, f64::max) })
}

impl Mismatch {
    fn describe(self, owner: &Region<'_>, rival: &Region<'_>, block: &[Span]) -> Difference {
        let mut position = vec![0; block.len()];
        grid::position_of(self.index as u64, &Span::shape(block), &mut position);
        position.iter_mut().zip(owner.shifted(block)).for_each(|(at, span)| *at = span.at(*at));
        let element =
            if block.is_empty() { String::new() } else { format!("element {position:?} is ") };
        Difference {
            input: rival.part.input,
            element,
            values: self.values,
            tolerance: self.tolerance,
        }
    }
}
