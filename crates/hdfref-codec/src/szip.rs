//! The szip filter: the decoded length, then samples under the adaptive Rice coding of CCSDS 121.
//!
//! Samples come in scanlines, padded to whole blocks, and each block picks its own coding. The
//! crates for this coding take only the standard's block lengths, where HDF5 allows any even one.

use crate::Filter;
use crate::bits::{Bits, store};
use crate::input::{Input, count};
use crate::output::{Fault, Output, Step, grown};
use crate::shuffle::unshuffle;

/// Bits of the options parameter.
const BIG_ENDIAN: u32 = 16;
const NEAREST_NEIGHBOUR: u32 = 32;

const MAX_SCANLINE: usize = 4096;
const MAX_BLOCK: usize = 64;
/// A run of zero blocks ends at a multiple of this many blocks.
const SEGMENT: usize = 64;
const INVALID: Fault = Fault::Corrupt("the coded data is invalid");

pub(crate) fn decode(
    filter: &Filter,
    input: &[u8],
    output: &mut Output<'_>,
    scratch: &mut Vec<u8>,
) -> Step {
    let mut input = Input(input);
    let out = output.first(input.le32()?)?;
    decode_samples([0, 1, 2, 3].map(|at| filter.param(at)), input.0, out, scratch)
}

/// Fills `out` from coded samples that have no framing.
pub(crate) fn decode_samples(
    [options, block, width, scanline]: [u32; 4],
    input: &[u8],
    out: &mut [u8],
    scratch: &mut Vec<u8>,
) -> Step {
    let (block, scanline) = (count(block), count(scanline));
    let valid =
        matches!(block, 2..=MAX_BLOCK) && block % 2 == 0 && matches!(scanline, 1..=MAX_SCANLINE);
    if !valid || !matches!(width, 1..=32 | 64) {
        return Err(Fault::BAD_PARAMETERS);
    }
    let mut coding = Coding { bits: Bits::new(input), options, width, block, scanline };
    if width < 32 {
        coding.decode(out)?;
    } else {
        // Such wide elements were shuffled, and coded as bytes.
        let planes = grown(scratch, out.len())?;
        Coding { width: 8, ..coding }.decode(planes)?;
        unshuffle(count(width / 8), planes, out);
    }
    Ok(out.len())
}

struct Coding<'a> {
    bits: Bits<'a>,
    options: u32,
    /// Bits of a sample.
    width: u32,
    /// Samples of a block and of a scanline.
    block: usize,
    scanline: usize,
}

impl Coding<'_> {
    fn decode(&mut self, out: &mut [u8]) -> Step<()> {
        match self.width {
            ..=8 => self.decode_lines::<1>(out, 3),
            9..=16 => self.decode_lines::<2>(out, 4),
            _ => self.decode_lines::<4>(out, 5),
        }
    }

    fn decode_lines<const SIZE: usize>(&mut self, out: &mut [u8], id_width: u32) -> Step<()> {
        let (samples, []) = out.as_chunks_mut::<SIZE>() else { return Err(INVALID) };
        let mut values = [0; MAX_SCANLINE + MAX_BLOCK];
        for line in samples.chunks_mut(self.scanline) {
            let values =
                values.get_mut(..line.len().next_multiple_of(self.block)).ok_or(INVALID)?;
            self.read_line(values, id_width)?;
            if self.options & NEAREST_NEIGHBOUR != 0 {
                undo_prediction(values, !(u64::MAX << self.width));
            }
            for (sample, value) in line.iter_mut().zip(values) {
                store(*value, self.options & BIG_ENDIAN != 0, sample);
            }
        }
        Ok(())
    }

    fn read_line(&mut self, values: &mut [u64], id_width: u32) -> Step<()> {
        let mut zero_blocks = 0usize;
        for (index, mut block) in values.chunks_mut(self.block).enumerate() {
            if let Some(fewer) = zero_blocks.checked_sub(1) {
                zero_blocks = fewer;
                block.fill(0);
                continue;
            }
            let id = self.bits.read(id_width)?;
            let paired = id == 0 && self.bits.read(1)? == 1;
            // Prediction starts each line from a sample that is stored as it is.
            if index == 0 && self.options & NEAREST_NEIGHBOUR != 0 {
                *block.split_off_first_mut().ok_or(INVALID)? = self.bits.read(self.width)?;
            }
            match id {
                0 if paired => self.read_pairs(block)?,
                0 => {
                    zero_blocks = self.further_zero_blocks(index)?;
                    block.fill(0);
                }
                _ if id.count_ones() == id_width => {
                    for value in block {
                        *value = self.bits.read(self.width)?;
                    }
                }
                _ => self.read_split(block, u32::try_from(id.wrapping_sub(1)).or(Err(INVALID))?)?,
            }
        }
        Ok(())
    }

    /// How many zero blocks follow the one at `index`.
    fn further_zero_blocks(&mut self, index: usize) -> Step {
        Ok(match count(self.bits.zeros()?) {
            4 => !index % SEGMENT,
            code @ ..4 => code,
            code => code.wrapping_sub(1),
        })
    }

    /// Every value's high part in unary, then every value's `low` bits.
    fn read_split(&mut self, block: &mut [u64], low: u32) -> Step<()> {
        for value in block.iter_mut() {
            *value = self.bits.zeros()? << low;
        }
        for value in block {
            *value |= self.bits.read(low)?;
        }
        Ok(())
    }

    /// Each pair of values, as its number along the diagonals of their table.
    fn read_pairs(&mut self, block: &mut [u64]) -> Step<()> {
        for pair in block.rchunks_mut(2).rev() {
            let (mut sum, mut second) = (0u64, self.bits.zeros()?);
            while second > sum {
                sum = sum.wrapping_add(1);
                second = second.wrapping_sub(sum);
            }
            // After a line's first sample, the first pair has only its second half.
            let values = [second, sum.wrapping_sub(second)];
            pair.iter_mut().rev().zip(values).for_each(|(slot, value)| *slot = value);
        }
        Ok(())
    }
}

/// Turns codes into samples. Codes count steps down and up from the previous sample in turn, and
/// once one direction leaves the range, steps in the other alone.
fn undo_prediction(values: &mut [u64], largest: u64) {
    let Some((&mut mut previous, codes)) = values.split_first_mut() else { return };
    for value in codes {
        let code = *value;
        let mirror = if previous > largest / 2 { largest } else { 0 };
        let step = (code >> 1) ^ (code & 1).wrapping_neg();
        let both_ways = code.div_ceil(2) <= previous ^ mirror;
        previous = largest & if both_ways { previous.wrapping_add(step) } else { code ^ mirror };
        *value = previous;
    }
}
