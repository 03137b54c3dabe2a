//! Bob Jenkins' lookup3 hash, which checks metadata and orders names.
//!
//! HDF5 format specification, the checksum field of each structure, and
//! record types 5 and 8 of III.A.2 for names.

use alloc::format;

use byteorder::{ByteOrder, LittleEndian};
use hdfref_core::{Error, Result};

/// Fails unless `stored` is the checksum of `bytes`. Fuzzers pass, to reach the code behind it.
pub(crate) fn verify(bytes: &[u8], stored: u32) -> Result<()> {
    if cfg!(fuzzing) {
        return Ok(());
    }
    let computed = lookup3(bytes);
    if computed != stored {
        let cause = format!("its checksum is {computed:#010x}, not the stored {stored:#010x}");
        return Err(Error::corrupt(cause));
    }
    Ok(())
}

/// The hash of `bytes`, with a seed of zero.
pub fn lookup3(bytes: &[u8]) -> u32 {
    let length = u32::try_from(bytes.len() as u64 & u64::from(u32::MAX)).unwrap_or_default();
    let seed = 0xdead_beef_u32.wrapping_add(length);
    let Some(before_last) = bytes.len().checked_sub(1) else {
        return seed;
    };
    let (body, tail) = bytes.split_at(before_last.saturating_sub(before_last % 12));
    let state = body.as_chunks().0.iter().fold([seed; 3], |state, block| mix(absorb(state, block)));
    let mut last = [0; 12];
    last.iter_mut().zip(tail).for_each(|(slot, byte)| *slot = *byte);
    finish(absorb(state, &last))
}

#[inline(always)]
fn absorb(mut state: [u32; 3], block: &[u8; 12]) -> [u32; 3] {
    for (value, word) in state.iter_mut().zip(block.as_chunks::<4>().0) {
        *value = value.wrapping_add(LittleEndian::read_u32(word));
    }
    state
}

#[inline(always)]
fn mix(state: [u32; 3]) -> [u32; 3] {
    [4, 6, 8, 16, 19, 4].into_iter().fold(state, |[a, b, c], turn| {
        [b, c.wrapping_add(b), a.wrapping_sub(c) ^ c.rotate_left(turn)]
    })
}

#[inline(always)]
fn finish([a, b, c]: [u32; 3]) -> u32 {
    let step = |[older, old, new]: [u32; 3], turn| {
        [old, new, (older ^ new).wrapping_sub(new.rotate_left(turn))]
    };
    let [_, _, hash] = [14, 11, 25, 16, 4, 14, 24].into_iter().fold([c, a, b], step);
    hash
}

#[cfg(test)]
mod tests {
    use super::lookup3;

    #[test]
    fn matches_the_values_published_with_the_hash() {
        assert_eq!(lookup3(b""), 0xdead_beef);
        assert_eq!(lookup3(b"Four score and seven years ago"), 0x1777_0551);
    }
}
