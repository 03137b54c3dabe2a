//! Reads fields packed from the most significant bit down, as szip, n-bit and scale-offset do.

use crate::output::{Fault, Step};

/// The most bits that one refill is sure to bring.
const REFILL: u32 = 56;

pub(crate) struct Bits<'a> {
    rest: &'a [u8],
    /// The next `held` bits are at the top. Those below are zero, or the stream's next ones.
    window: u64,
    held: u32,
}

impl<'a> Bits<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, window: 0, held: 0 }
    }

    /// The next `width` bits, up to 64.
    #[inline]
    pub(crate) fn read(&mut self, width: u32) -> Step<u64> {
        if width > REFILL {
            let high = self.read_short(width.saturating_sub(32))?;
            return Ok(high << 32 | self.read_short(32)?);
        }
        self.read_short(width)
    }

    /// Counts the zeros before the next one bit, and passes that too.
    #[inline]
    pub(crate) fn zeros(&mut self) -> Step<u64> {
        let mut total = 0u64;
        loop {
            let zeros = self.window.leading_zeros();
            if zeros < self.held {
                self.skip(zeros.wrapping_add(1));
                return Ok(total.wrapping_add(zeros.into()));
            }
            if self.rest.is_empty() {
                return Err(Fault::CUT_SHORT);
            }
            total = total.wrapping_add(self.held.into());
            self.skip(self.held);
            self.refill();
        }
    }

    #[inline]
    fn read_short(&mut self, width: u32) -> Step<u64> {
        if self.held < width {
            self.refill();
            if self.held < width {
                return Err(Fault::CUT_SHORT);
            }
        }
        let value = self.window.unbounded_shr(u64::BITS.wrapping_sub(width));
        self.skip(width);
        Ok(value)
    }

    #[inline]
    fn skip(&mut self, width: u32) {
        self.window = self.window.wrapping_shl(width);
        self.held = self.held.wrapping_sub(width);
    }

    #[inline]
    fn refill(&mut self) {
        if let Some(next) = self.rest.first_chunk() {
            self.window |= u64::from_be_bytes(*next) >> self.held;
            self.rest = self.rest.get((63 ^ self.held as usize) / 8..).unwrap_or_default();
            self.held |= REFILL;
        }
        while self.held < REFILL
            && let Some(byte) = self.rest.split_off_first()
        {
            self.window |= u64::from(*byte) << REFILL >> self.held;
            self.held = self.held.wrapping_add(8);
        }
    }
}

/// Writes the low bytes of `value` as one element.
#[inline]
pub(crate) fn store(value: u64, big_endian: bool, element: &mut [u8]) {
    let bytes = value.to_le_bytes();
    if big_endian {
        element.iter_mut().rev().zip(bytes).for_each(|(slot, byte)| *slot = byte);
    } else {
        element.iter_mut().zip(bytes).for_each(|(slot, byte)| *slot = byte);
    }
}
