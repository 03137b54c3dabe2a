//! The fletcher32 filter: a checksum of big-endian words, after the data.

use fearless_simd::{Level, dispatch};

use crate::output::{Fault, Step};

/// Words summed side by side, which the compiler turns into vector code.
const LANES: usize = 16;
/// Rows of lanes that a `u32` takes before the sum of sums could overflow.
const ROWS: usize = 256;
const MODULUS: u64 = 65_535;

/// Checks the checksum, and gives the length of the data before it. Fuzzers pass.
pub(crate) fn verify(input: &[u8]) -> Step {
    let (data, stored) = input.split_last_chunk::<4>().ok_or(Fault::CUT_SHORT)?;
    let [a, b, c, d] = checksum(data).to_le_bytes();
    // Before 1.6.3, libhdf5 summed the words in the machine's own byte order.
    if cfg!(fuzzing) || *stored == [a, b, c, d] || *stored == [b, a, d, c] {
        return Ok(data.len());
    }
    Err(Fault::Corrupt("the checksum does not match the data"))
}

pub(crate) fn append(mut data: Vec<u8>) -> Vec<u8> {
    let sum = checksum(&data);
    data.extend_from_slice(&sum.to_le_bytes());
    data
}

fn checksum(data: &[u8]) -> u32 {
    let (rows, tail) = data.as_chunks::<{ 2 * LANES }>();
    let level = Level::new();
    let (mut low, mut high) = (0u64, 0u64);
    for block in rows.chunks(ROWS) {
        let (sum, weighted) = dispatch!(level, _simd => sum_block(block));
        let words = (block.len() as u64).wrapping_mul(LANES as u64);
        high = fold(high.wrapping_add(low.wrapping_mul(words)).wrapping_add(weighted));
        low = fold(low.wrapping_add(sum));
    }
    for word in tail.chunks(2) {
        let byte = |at| word.get(at).copied().unwrap_or(0);
        low = low.wrapping_add(u16::from_be_bytes([byte(0), byte(1)]).into());
        high = high.wrapping_add(low);
    }
    u32::try_from(fold(high) << 16 | fold(low)).unwrap_or(u32::MAX)
}

/// The sum of the words, and their sum with each weighted by its distance from the end.
#[inline(always)]
fn sum_block(rows: &[[u8; 2 * LANES]]) -> (u64, u64) {
    let (mut sums, mut running) = ([0u32; LANES], [0u32; LANES]);
    for row in rows {
        for ((sum, running), word) in sums.iter_mut().zip(&mut running).zip(row.as_chunks().0) {
            *sum = sum.wrapping_add(u16::from_be_bytes(*word).into());
            *running = running.wrapping_add(*sum);
        }
    }
    let (mut total, mut weighted) = (0u64, 0u64);
    for (lane, (sum, running)) in (0u64..).zip(sums.into_iter().zip(running)) {
        total = total.wrapping_add(sum.into());
        let by_row = u64::from(running).wrapping_mul(LANES as u64);
        weighted = weighted.wrapping_add(by_row.wrapping_sub(lane.wrapping_mul(sum.into())));
    }
    (total, weighted)
}

/// Reduces as ones' complement addition does: only a sum of zeros is 0.
fn fold(sum: u64) -> u64 {
    sum.checked_sub(1).map_or(0, |less| (less % MODULUS).wrapping_add(1))
}
