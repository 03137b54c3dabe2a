//! Spells numbers four digits at a time. A set has three for each chunk, and they are most of its cost.

#![expect(clippy::arithmetic_side_effects, reason = "it counts the digits of one group")]

const GROUP: u64 = 10_000;

/// Each number below [`GROUP`], with its leading zeros.
#[expect(clippy::indexing_slicing, reason = "it is evaluated when it is compiled")]
static GROUPS: [[u8; 4]; 10_000] = {
    let (mut groups, mut at, digit) = ([[0; 4]; 10_000], 0, b"0123456789");
    while at < groups.len() {
        groups[at] = [digit[at / 1000], digit[at / 100 % 10], digit[at / 10 % 10], digit[at % 10]];
        at += 1;
    }
    groups
};

/// Appends `number` in decimal.
#[inline(always)]
pub(super) fn push_number(text: &mut Vec<u8>, number: u64) {
    match number / GROUP {
        0 => return push_first_group(text, number),
        before @ ..GROUP => push_first_group(text, before),
        before => push_long(text, before),
    }
    text.extend_from_slice(&group(number % GROUP));
}

#[inline(never)]
fn push_long(text: &mut Vec<u8>, number: u64) {
    push_number(text, number);
}

#[inline(always)]
fn push_first_group(text: &mut Vec<u8>, number: u64) {
    let zeros = usize::from(number < 1000) + usize::from(number < 100) + usize::from(number < 10);
    let end = text.len() + 4 - zeros;
    // A copy of fixed length is one store.
    text.extend_from_slice(&(u32::from_le_bytes(group(number)) >> (8 * zeros)).to_le_bytes());
    text.truncate(end);
}

#[inline(always)]
fn group(number: u64) -> [u8; 4] {
    usize::try_from(number).ok().and_then(|at| GROUPS.get(at)).copied().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_as_the_standard_library_spells_them() {
        let every_group = (0..10_000).flat_map(|it| [it, it * 10_000 + 9_999 - it]);
        let every_length = (0..20).flat_map(|power| [10u64.pow(power) - 1, 10u64.pow(power)]);
        for number in every_group.chain(every_length).chain([u64::MAX]) {
            let mut text = b"[".to_vec();
            push_number(&mut text, number);
            assert_eq!(text, format!("[{number}").into_bytes());
        }
    }
}
