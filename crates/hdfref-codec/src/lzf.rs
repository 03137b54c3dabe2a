//! LZF, and BloscLZ, which extends it with longer and more distant matches.
//!
//! A control byte below 32 brings that many literals and one more. Any other holds a match's length
//! in its top three bits, and the high part of its distance in the rest.

use crate::input::Input;
use crate::output::{Fault, Step, repeat};

/// A length code that the next byte adds to.
const LONG: usize = 7;
/// In BloscLZ, a distance that the next two bytes add to.
const FAR: usize = 8191;

pub(crate) fn decode(input: &[u8], out: &mut [u8]) -> Step {
    expand::<false>(input, out)
}

pub(crate) fn decode_blosclz(input: &[u8], out: &mut [u8]) -> Step {
    expand::<true>(input, out)
}

fn expand<const BLOSC: bool>(input: &[u8], out: &mut [u8]) -> Step {
    let mut input = Input(input);
    let mut written = 0usize;
    while let Ok(control) = input.byte() {
        let (code, low) = (usize::from(control >> 5), usize::from(control & 31));
        // BloscLZ starts with literals, and keeps a marker in their top bits.
        written = if code == 0 || BLOSC && written == 0 {
            let literals = input.take(low.wrapping_add(1))?;
            let end = written.saturating_add(literals.len());
            out.get_mut(written..end).ok_or(Fault::TooLong)?.copy_from_slice(literals);
            end
        } else {
            let (mut length, mut more) = (code.wrapping_add(2), code == LONG);
            while more {
                let extra = input.byte()?;
                length = length.saturating_add(extra.into());
                more = BLOSC && extra == u8::MAX;
            }
            let mut distance = low << 8 | usize::from(input.byte()?);
            if BLOSC && distance == FAR {
                distance = FAR.wrapping_add(input.be16()?);
            }
            repeat(out, written, distance.wrapping_add(1), length)?
        };
    }
    Ok(written)
}
