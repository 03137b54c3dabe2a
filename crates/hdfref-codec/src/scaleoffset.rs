//! The scale-offset filter: the chunk's minimum, then each element's distance from it in as few
//! bits as the largest needs. Floats were first scaled by a power of ten and rounded.

use crate::Filter;
use crate::bits::{Bits, store};
use crate::input::{Input, count};
use crate::output::{Fault, Output, Step};

/// Scale types.
const DECIMAL: u32 = 0;
const INTEGER: u32 = 2;

pub(crate) fn decode(filter: &Filter, input: &[u8], output: &mut Output<'_>) -> Step {
    let &[
        scale,
        factor,
        elements,
        _class,
        size @ (1 | 2 | 4 | 8),
        _sign,
        order,
        has_fill,
        fill_low,
        fill_high,
        ..,
    ] = filter.params.as_slice()
    else {
        return Err(Fault::BAD_PARAMETERS);
    };
    let full_width = size.wrapping_mul(8);
    if scale == INTEGER && factor == full_width {
        return output.copy(input);
    }
    let mut input = Input(input);
    let width = u32::from_le_bytes(input.array()?);
    let [_size_of_minimum, minimum @ ..] = input.array::<9>()?;
    input.take(8)?;
    let out = output.first(count(elements).saturating_mul(count(size)))?;
    let (size, big_endian) = (count(size), order == 1);
    if width > full_width {
        return Err(Fault::Corrupt("its codes are wider than its elements"));
    }
    if width == full_width {
        // The elements are as the writer held them in memory, which was little-endian.
        out.copy_from_slice(input.take(out.len())?);
        if big_endian {
            out.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
        return Ok(out.len());
    }
    let fill = (has_fill == 1).then_some(u64::from(fill_high) << 32 | u64::from(fill_low));
    let codes = Codes { bits: Bits::new(input.0), width, fill, big_endian };
    let (whole, factor) = (u64::from_le_bytes(minimum), factor.cast_signed());
    let integer = |code: u64| code.wrapping_add(whole);
    match (scale, size) {
        (INTEGER, 1) => codes.unpack::<1>(out, integer),
        (INTEGER, 2) => codes.unpack::<2>(out, integer),
        (INTEGER, 4) => codes.unpack::<4>(out, integer),
        (INTEGER, _) => codes.unpack::<8>(out, integer),
        // To get libhdf5's very bits, each float type does its own arithmetic.
        (DECIMAL, 4) => {
            let [a, b, c, d, ..] = minimum;
            let (minimum, power) = (f32::from_le_bytes([a, b, c, d]), 10f32.powf(factor as f32));
            codes.unpack::<4>(out, |code| (code as f32 / power + minimum).to_bits().into())
        }
        (DECIMAL, 8) => {
            let (minimum, power) = (f64::from_bits(whole), 10f64.powf(factor.into()));
            codes.unpack::<8>(out, |code| (code as f64 / power + minimum).to_bits())
        }
        _ => Err(Fault::BAD_PARAMETERS),
    }
}

struct Codes<'a> {
    bits: Bits<'a>,
    width: u32,
    /// What the code of all ones stands for, if it is reserved.
    fill: Option<u64>,
    big_endian: bool,
}

impl Codes<'_> {
    fn unpack<const SIZE: usize>(mut self, out: &mut [u8], value: impl Fn(u64) -> u64) -> Step {
        let all_ones = !(u64::MAX << self.width);
        for element in out.as_chunks_mut::<SIZE>().0 {
            let code = self.bits.read(self.width)?;
            let fill = self.fill.filter(|_| code == all_ones);
            store(fill.unwrap_or_else(|| value(code)), self.big_endian, element);
        }
        Ok(out.len())
    }
}
