//! The shuffle filter: all first bytes of the elements, then all second bytes, and so on.

use crate::Filter;
use crate::output::{Fault, Output, Step, grown};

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
        2 => interleave::<2>(planes, out),
        4 => interleave::<4>(planes, out),
        8 => interleave::<8>(planes, out),
        _ => {
            for (byte, plane) in planes.chunks_exact(count).enumerate() {
                let slots = out.iter_mut().skip(byte).step_by(size);
                slots.zip(plane).for_each(|(slot, value)| *slot = *value);
            }
        }
    }
}

fn interleave<const SIZE: usize>(planes: &[u8], out: &mut [u8]) {
    let (elements, _) = out.as_chunks_mut::<SIZE>();
    let count = elements.len();
    let mut planes = planes.chunks_exact(count);
    let planes: [&[u8]; SIZE] = std::array::from_fn(|_| planes.next().unwrap_or_default());
    if planes.iter().all(|plane| plane.len() == count) {
        for (at, element) in elements.iter_mut().enumerate() {
            *element = planes.map(|plane| plane.get(at).copied().unwrap_or(0));
        }
    }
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
        interleave::<8>(rows, plane);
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
