//! A short cut for tiny zlib streams, which are one block that is stored or has the fixed codes.
//!
//! A general inflater spends most of its time on these in set-up and in its slow last bytes. This
//! gives up on anything else, damage included, and leaves the verdict to the general one.

use std::sync::LazyLock;

use crate::input::Input;
use crate::output::repeat;

/// Past this many stored bytes, the general inflater's fast loop wins.
pub(super) const LONGEST: usize = 256;

/// The first three bits of a final block.
const STORED: u8 = 0b001;
const FIXED: u8 = 0b011;
const END_OF_BLOCK: u16 = 256;

/// The symbol and the length of the fixed code (RFC 1951, 3.2.6) that starts any nine bits.
static CODES: LazyLock<[(u16, u8); 512]> = LazyLock::new(|| {
    let mut codes = [(0, 0); 512];
    for (bits, entry) in (0u16..).zip(&mut codes) {
        let code = bits.reverse_bits() >> 7;
        *entry = match code {
            ..96 => ((code >> 2).wrapping_add(256), 7),
            96..384 => ((code >> 1).wrapping_sub(48), 8),
            384..400 => ((code >> 1).wrapping_add(88), 8),
            _ => (code.wrapping_sub(256), 9),
        };
    }
    codes
});

#[inline]
pub(super) fn inflate(stream: &[u8], out: &mut [u8]) -> Option<usize> {
    let (&[method, flags], rest) = stream.split_first_chunk()?;
    let (block, checksum) = rest.split_last_chunk()?;
    let needs_dictionary = flags & 0x20 != 0;
    if method & 0x8F != 8 || needs_dictionary || u16::from_be_bytes([method, flags]) % 31 != 0 {
        return None;
    }
    let written = match block.first()? & 0b111 {
        STORED => copy_stored(block, out)?,
        FIXED => expand_fixed(block, out)?,
        _ => return None,
    };
    let sum = zlib_rs::adler32::adler32(1, out.get(..written)?);
    (sum == u32::from_be_bytes(*checksum)).then_some(written)
}

fn copy_stored(block: &[u8], out: &mut [u8]) -> Option<usize> {
    let mut input = Input(block);
    let [_, low, high, not_low, not_high] = input.array().ok()?;
    let length = usize::from(u16::from_le_bytes([low, high]));
    if [!low, !high] != [not_low, not_high] || length != input.0.len() {
        return None;
    }
    out.get_mut(..length)?.copy_from_slice(input.0);
    Some(length)
}

fn expand_fixed(block: &[u8], out: &mut [u8]) -> Option<usize> {
    // With zeros after the block, every load is a whole word, and running over reads as its end.
    let mut padded = [0; LONGEST + 16];
    padded.get_mut(..block.len())?.copy_from_slice(block);
    let codes = &*CODES;
    let (mut position, mut written) = (3usize, 0usize);
    loop {
        let word = u64::from_le_bytes(*padded.get(position / 8..)?.first_chunk()?);
        let mut bits = Bits { word: word >> (position % 8), position };
        // A word holds 57 bits or more: six literals, or five and the symbol that ends their run.
        for _ in 0..6 {
            let &(symbol, length) = codes.get(bits.peek(9))?;
            bits.take(length.into());
            if let Ok(literal) = u8::try_from(symbol) {
                *out.get_mut(written)? = literal;
                written = written.wrapping_add(1);
            } else if symbol == END_OF_BLOCK {
                return (bits.position.div_ceil(8) == block.len()).then_some(written);
            } else {
                let word = u64::from_le_bytes(*padded.get(bits.position / 8..)?.first_chunk()?);
                bits.word = word >> (bits.position % 8);
                let (length, distance) = bits.take_match(symbol.into())?;
                written = repeat(out, written, distance, length).ok()?;
                break;
            }
        }
        position = bits.position;
    }
}

/// Bits of the block from `position` on, the first of them lowest.
struct Bits {
    word: u64,
    position: usize,
}

impl Bits {
    #[inline]
    fn peek(&self, width: usize) -> usize {
        usize::try_from(self.word & !(u64::MAX << width)).unwrap_or(0)
    }

    #[inline]
    fn take(&mut self, width: usize) -> usize {
        let value = self.peek(width);
        self.word >>= width;
        self.position = self.position.wrapping_add(width);
        value
    }

    /// The length and distance of the match that `symbol` starts (RFC 1951, 3.2.5).
    #[inline]
    fn take_match(&mut self, symbol: usize) -> Option<(usize, usize)> {
        let length = match symbol {
            ..285 => self.take_scaled(symbol.wrapping_sub(257), 2).wrapping_add(3),
            285 => 258,
            _ => return None,
        };
        let code = self.take(5).reverse_bits() >> (usize::BITS - 5);
        (code < 30).then(|| (length, self.take_scaled(code, 1).wrapping_add(1)))
    }

    /// Codes are like floats: an exponent, `mantissa` bits, and the rest as extra bits after them.
    #[inline]
    fn take_scaled(&mut self, code: usize, mantissa: usize) -> usize {
        let extra = (code >> mantissa).saturating_sub(1);
        code.wrapping_sub(extra << mantissa) << extra | self.take(extra)
    }
}

#[cfg(test)]
mod tests {
    use zlib_rs::{DeflateConfig, InflateConfig, ReturnCode, Strategy};

    use super::*;

    #[test]
    fn it_agrees_with_the_general_inflater_or_gives_up() {
        let config =
            |level| DeflateConfig { level, strategy: Strategy::Fixed, ..Default::default() };
        let mut taken = 0;
        for (level, period, gap) in (1..60).flat_map(|n| [(0, n, 0), (9, n, n * n), (1, 3 * n, n)])
        {
            let motif = (0..period).map(|at: usize| (at * at * 37 + period).to_le_bytes()[0]);
            let plain: Vec<u8> = motif.clone().chain(vec![200; gap]).chain(motif).collect();
            let (mut room, mut out) = ([0; 999], vec![0; plain.len()]);
            let (stream, _) = zlib_rs::compress_slice(&mut room, &plain, config(level));
            if stream.len() <= LONGEST {
                assert_eq!((inflate(stream, &mut out), &out), (Some(plain.len()), &plain));
                taken += 1;
            }
            for bit in 0..stream.len().min(30) * 8 {
                stream[bit / 8] ^= 1 << (bit % 8);
                if inflate(stream, &mut out).is_some() {
                    let (_, verdict) =
                        zlib_rs::decompress_slice(&mut out, stream, InflateConfig::default());
                    assert_eq!(verdict, ReturnCode::Ok);
                }
                stream[bit / 8] ^= 1 << (bit % 8);
            }
        }
        assert!(taken > 150);
    }
}
