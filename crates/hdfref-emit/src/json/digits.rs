//! Spells numbers eight digits at a time. A set has three for each chunk, and they are most of its cost.

#![expect(clippy::arithmetic_side_effects, reason = "each lane stays within its bits")]

const EIGHT_DIGITS: u64 = 100_000_000;
const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

/// Appends `number` in decimal.
#[inline(always)]
pub(super) fn push_number(text: &mut Vec<u8>, number: u64) {
    if number >= EIGHT_DIGITS {
        return push_long(text, number);
    }
    let digits = lanes(number);
    let leading_zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    let end = text.len() + 8 - leading_zeros;
    // A copy of fixed length is one store.
    text.extend_from_slice(&((digits | ZEROS) >> (8 * leading_zeros)).to_le_bytes());
    text.truncate(end);
}

#[inline(never)]
fn push_long(text: &mut Vec<u8>, number: u64) {
    push_number(text, number / EIGHT_DIGITS);
    text.extend_from_slice(&(lanes(number % EIGHT_DIGITS) | ZEROS).to_le_bytes());
}

/// A digit in each byte, the first in the lowest. Each step halves all lanes at once, and divides
/// by multiplying with a reciprocal.
#[inline(always)]
fn lanes(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = hundreds | ((fours - hundreds * 100) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((twos - tens * 10) << 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_the_standard_library_spells_them() {
        let every_lane = (0..10_000).flat_map(|it| [it, it * 10_000 + 9_999 - it]);
        let every_length = (0..20).flat_map(|power| [10u64.pow(power) - 1, 10u64.pow(power)]);
        for number in every_lane.chain(every_length).chain([u64::MAX]) {
            let mut text = b"[".to_vec();
            push_number(&mut text, number);
            assert_eq!(text, format!("[{number}").into_bytes());
        }
    }
}
