//! The shuffle filter: all first bytes of the elements, then all second bytes, and so on.

use fearless_simd::{Level, Simd, SimdBase, SimdInto, dispatch, u8x16};

use crate::Filter;
use crate::output::{Fault, Output, Step, grown};

/// Bytes of a vector.
const LANES: usize = 16;

pub(crate) fn decode(filter: &Filter, input: &[u8], output: &mut Output<'_>) -> Step {
    unshuffle(element_size(filter)?, input, output.first(input.len())?);
    Ok(input.len())
}

pub(crate) fn encode(filter: &Filter, plain: &[u8]) -> Step<Vec<u8>> {
    let size = element_size(filter)?;
    let elements = plain.chunks_exact(size);
    let mut planes = Vec::with_capacity(plain.len());
    for byte in 0..size.min(plain.len()) {
        planes.extend(elements.clone().map(|element| element.get(byte).copied().unwrap_or(0)));
    }
    planes.extend_from_slice(elements.remainder());
    Ok(planes)
}

fn element_size(filter: &Filter) -> Step {
    let size = Some(filter.count(0)).filter(|size| *size > 0);
    size.ok_or(Fault::Corrupt("the element size is missing"))
}

/// Interleaves `size` planes into `out`, which is as long as they are.
///
/// Bytes past the last whole element were left as they are.
#[inline]
pub(crate) fn unshuffle(size: usize, planes: &[u8], out: &mut [u8]) {
    let count = planes.len().checked_div(size).unwrap_or(0);
    let whole = if size > 1 { count.saturating_mul(size) } else { 0 };
    let (Some((planes, tail)), Some((out, out_tail))) =
        (planes.split_at_checked(whole), out.split_at_mut_checked(whole))
    else {
        return;
    };
    if !tail.is_empty() && tail.len() == out_tail.len() {
        out_tail.copy_from_slice(tail);
    }
    match size {
        _ if whole == 0 => {}
        2 if count >= LANES => interleave::<2>(planes, out),
        4 if count >= LANES => interleave::<4>(planes, out),
        8 if count >= LANES => interleave::<8>(planes, out),
        16 if count >= LANES => interleave::<16>(planes, out),
        _ => {
            for (byte, plane) in planes.chunks_exact(count).enumerate() {
                let slots = out.iter_mut().skip(byte).step_by(size);
                slots.zip(plane).for_each(|(slot, value)| *slot = *value);
            }
        }
    }
}

/// Interleaves a vector of each plane at a time. The last vectors may overlap those before.
fn interleave<const SIZE: usize>(planes: &[u8], out: &mut [u8]) {
    let count = planes.len().checked_div(SIZE).unwrap_or(0);
    let last = count.saturating_sub(LANES);
    // The baseline of x86-64 and AArch64 is enough to keep up with memory, and costs no detection.
    dispatch!(Level::baseline(), simd => {
        for at in (0..count).step_by(LANES) {
            interleave_at::<SIZE, _>(simd, planes, count, at.min(last), out);
        }
    });
}

#[inline(always)]
fn interleave_at<const SIZE: usize, S: Simd>(
    simd: S,
    planes: &[u8],
    count: usize,
    at: usize,
    out: &mut [u8],
) -> Option<()> {
    let mut vectors = [u8x16::splat(simd, 0); SIZE];
    for (byte, vector) in vectors.iter_mut().enumerate() {
        let lanes =
            planes.get(byte.wrapping_mul(count).wrapping_add(at)..)?.first_chunk::<LANES>()?;
        *vector = (*lanes).simd_into(simd);
    }
    // Each round is a perfect shuffle, which moves one bit of a byte's index from plane to lane.
    for _ in 0..SIZE.ilog2() {
        let before = vectors;
        let (low, high) = before.split_at(SIZE / 2);
        for (pair, (low, high)) in
            vectors.as_chunks_mut::<2>().0.iter_mut().zip(low.iter().zip(high))
        {
            *pair = simd.interleave_u8x16(*low, *high).into();
        }
    }
    let (slots, _) = out.get_mut(at.wrapping_mul(SIZE)..)?.as_chunks_mut::<LANES>();
    *slots.first_chunk_mut()? = vectors.map(Into::into);
    Some(())
}

/// Undoes a bit shuffle: eight rows of bits for each byte of an element.
///
/// Bytes past the last group of eight elements were left as they are.
pub(crate) fn unshuffle_bits(
    size: usize,
    rows: &[u8],
    out: &mut [u8],
    scratch: &mut Vec<u8>,
) -> Step<()> {
    let count = rows.len().checked_div(size).unwrap_or(0) & !7;
    let (rows, tail) = rows.split_at_checked(count.saturating_mul(size)).ok_or(Fault::CUT_SHORT)?;
    let (out, out_tail) = out.split_at_mut_checked(rows.len()).ok_or(Fault::TooLong)?;
    Output::Fixed(out_tail).copy(tail)?;
    let planes = grown(scratch, rows.len())?;
    for (rows, plane) in rows.chunks(count.max(1)).zip(planes.chunks_mut(count.max(1))) {
        unshuffle(8, rows, plane);
    }
    for square in planes.as_chunks_mut().0 {
        *square = transpose(u64::from_le_bytes(*square)).to_le_bytes();
    }
    unshuffle(size, planes, out);
    Ok(())
}

/// Transposes 8 by 8 bits, by swapping the off-diagonal corners of ever larger squares.
fn transpose(mut square: u64) -> u64 {
    for (shift, corners) in
        [(7, 0x00AA_00AA_00AA_00AA), (14, 0x0000_CCCC_0000_CCCC), (28, 0xF0F0_F0F0)]
    {
        let differing = (square ^ square >> shift) & corners;
        square ^= differing ^ differing << shift;
    }
    square
}
