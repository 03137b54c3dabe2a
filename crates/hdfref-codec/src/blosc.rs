//! Blosc chunks, of both generations: a header, the blocks' offsets, and each block's streams.

use crate::input::Input;
use crate::output::{Fault, Output, Step, filled, grown};
use crate::shuffle::{unshuffle, unshuffle_bits};
use crate::stages::Stages;
use crate::{lz4, lzf};

mod flag {
    pub(super) const SHUFFLE: u8 = 0x01;
    pub(super) const COPIED: u8 = 0x02;
    pub(super) const BITSHUFFLE: u8 = 0x04;
    pub(super) const DELTA: u8 = 0x08;
    pub(super) const UNSPLIT: u8 = 0x10;
    /// Both shuffles at once mark Blosc2's longer header.
    pub(super) const EXTENDED: u8 = SHUFFLE | BITSHUFFLE;
}

/// The filters inside a chunk.
mod step {
    pub(super) const NONE: u8 = 0;
    pub(super) const SHUFFLE: u8 = 1;
    pub(super) const BITSHUFFLE: u8 = 2;
    pub(super) const DELTA: u8 = 3;
    pub(super) const TRUNCATE: u8 = 4;
}

/// The format version of every Blosc 1 release.
const BLOSC1: u8 = 2;
/// An early Blosc2 version, whose sixth filter slot holds rubbish.
const BLOSC2_ALPHA: u8 = 3;
const NEWEST: u8 = 5;
/// The code of a chunk that repeats the value after its header.
const REPEATED_VALUE: u8 = 3;

pub(crate) fn decode(input: &[u8], output: &mut Output<'_>, stages: &mut Stages) -> Step {
    Compressed::parse(input)?.decode(output, stages)
}

pub(crate) struct Compressed<'a> {
    pub(crate) length: usize,
    pub(crate) block_length: usize,
    bytes: &'a [u8],
    /// What follows the header.
    body: &'a [u8],
    version: u8,
    flags: u8,
    element_size: usize,
    steps: [u8; 6],
    /// The one value of a chunk that has no blocks.
    constant: Option<&'a [u8]>,
    /// Stream bytes not yet decoded. Blocks that shared a stream could multiply the work.
    unread: usize,
}

impl<'a> Compressed<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Step<Self> {
        let mut input = Input(bytes);
        let [version, _, flags, element_size] = input.array()?;
        let (length, block_length, stored) = (input.le32()?, input.le32()?, input.le32()?);
        let bytes = Input(bytes).take(stored)?;
        let mut input = Input::at(bytes, 16)?;
        if version > NEWEST {
            return Err(Fault::Unsupported("its format version"));
        }
        if element_size == 0 || block_length == 0 {
            return Err(Fault::Corrupt("its header is invalid"));
        }
        let element_size = usize::from(element_size);
        let (mut steps, mut constant) = ([step::NONE; 6], None);
        if flags & flag::EXTENDED == flag::EXTENDED {
            steps = input.array()?;
            let [.., more_flags] = input.array::<10>()?;
            if more_flags & 0x8F != 0 {
                return Err(Fault::Unsupported("a chunk that is lazy or needs a dictionary"));
            }
            constant = match more_flags >> 4 {
                0 => None,
                REPEATED_VALUE if !input.0.is_empty() => Some(input.0),
                code => Some(special_value(code, element_size)?),
            };
            if let (BLOSC2_ALPHA, [.., last]) = (version, &mut steps) {
                *last = step::NONE;
            }
        } else {
            let set = |flag, step| if flags & flag == 0 { step::NONE } else { step };
            let [delta, bytewise, bitwise, ..] = &mut steps;
            *delta = set(flag::DELTA, step::DELTA);
            *bytewise = set(flag::SHUFFLE, step::SHUFFLE);
            *bitwise = set(flag::BITSHUFFLE, step::BITSHUFFLE);
        }
        let (body, unread) = (input.0, input.0.len());
        Ok(Self {
            length,
            block_length,
            bytes,
            body,
            version,
            flags,
            element_size,
            steps,
            constant,
            unread,
        })
    }

    pub(crate) fn decode(mut self, output: &mut Output<'_>, stages: &mut Stages) -> Step {
        let mut blocks = output.first(self.length)?.chunks_mut(self.block_length);
        if let Some(first) = blocks.next() {
            self.decode_block(0, &[], first, stages)?;
            for (index, block) in (1..usize::MAX).zip(blocks) {
                self.decode_block(index, first, block, stages)?;
            }
        }
        Ok(self.length)
    }

    /// Decodes one block. The others may be stored as differences from the `first`.
    pub(crate) fn decode_block(
        &mut self,
        index: usize,
        first: &[u8],
        out: &mut [u8],
        stages: &mut Stages,
    ) -> Step<()> {
        let start = index.saturating_mul(self.block_length);
        if let Some(value) = self.constant {
            fill(out, value, start);
            return Ok(());
        }
        if self.flags & flag::COPIED != 0 {
            out.copy_from_slice(Input::at(self.body, start)?.take(out.len())?);
            return Ok(());
        }
        let offset = Input::at(self.body, index.saturating_mul(4))?.le32()?;
        self.decode_streams(Input::at(self.bytes, offset)?, out, stages)?;
        self.steps.iter().rev().try_for_each(|step| self.undo(*step, first, out, stages))
    }

    fn decode_streams(
        &mut self,
        mut input: Input<'_>,
        out: &mut [u8],
        stages: &mut Stages,
    ) -> Step<()> {
        let share = out.len().checked_div(self.element_size).unwrap_or(0);
        let too_small = self.version <= BLOSC1 && (self.element_size > 16 || share < 128);
        let whole = self.flags & flag::UNSPLIT != 0 || out.len() < self.block_length || too_small;
        for part in out.chunks_mut(if whole { out.len() } else { share }.max(1)) {
            let stored = i32::from_le_bytes(input.array()?);
            let Ok(stored @ 1..) = usize::try_from(stored) else {
                // Blosc2 writes a run of one byte as that byte's negative.
                let is_run = self.version > BLOSC1 && (stored == 0 || input.byte()? & 1 == 1);
                let byte = u8::try_from(stored.unsigned_abs()).ok().filter(|_| is_run);
                part.fill(byte.ok_or(Fault::Corrupt("a stream's length is invalid"))?);
                continue;
            };
            let stream = input.take(stored)?;
            self.unread =
                self.unread.checked_sub(stored).ok_or(Fault::Corrupt("its blocks overlap"))?;
            let wrote = match self.flags >> 5 {
                _ if stored == part.len() => Output::Fixed(part).copy(stream),
                0 => lzf::decode_blosclz(stream, part),
                1 => lz4::decode_block(stream, part),
                2 => decode_snappy(stream, part),
                3 => stages.inflater.decode(stream, part),
                4 => stages.zstd.decode(stream, part),
                _ => Err(Fault::Unsupported("a compressor from a Blosc plugin")),
            };
            filled(wrote, part.len())?;
        }
        Ok(())
    }

    fn undo(&self, step: u8, first: &[u8], block: &mut [u8], stages: &mut Stages) -> Step<()> {
        let size = self.element_size;
        let ragged = block.len().checked_div(size).is_some_and(|count| count % 8 != 0);
        match step {
            step::NONE | step::TRUNCATE => {}
            step::BITSHUFFLE if self.version <= BLOSC1 && ragged => {}
            step::SHUFFLE | step::BITSHUFFLE => {
                let shuffled = grown(&mut stages.block, block.len())?;
                shuffled.copy_from_slice(block);
                match step {
                    step::SHUFFLE => unshuffle(size, shuffled, block),
                    _ => unshuffle_bits(size, shuffled, block, &mut stages.planes)?,
                }
            }
            step::DELTA => undo_delta(size, first, block),
            _ => return Err(Fault::Unsupported("a filter from a Blosc plugin")),
        }
        Ok(())
    }
}

/// The element of a chunk that is all zeros, all NaN or never written.
pub(crate) fn special_value(code: u8, element_size: usize) -> Step<&'static [u8]> {
    match (code, element_size) {
        (1 | 4, _) => Ok(&[0]),
        (2, 4) => Ok(&[0, 0, 0xC0, 0x7F]),
        (2, 8) => Ok(&[0, 0, 0, 0, 0, 0, 0xF8, 0x7F]),
        _ => Err(Fault::Corrupt("its special value is invalid")),
    }
}

/// Fills `out` with what lies `start` bytes into endless copies of `value`.
pub(crate) fn fill(out: &mut [u8], value: &[u8], start: usize) {
    let bytes = value.iter().cycle().skip(start.checked_rem(value.len()).unwrap_or(0));
    out.iter_mut().zip(bytes).for_each(|(slot, byte)| *slot = *byte);
}

/// Each word of the first block is XORed with the word before it, and other blocks with that block.
fn undo_delta(element_size: usize, first: &[u8], block: &mut [u8]) {
    let word = match element_size {
        2 | 4 => element_size,
        size if size % 8 == 0 => 8,
        _ => 1,
    };
    let xor = |word: &mut [u8], with: &[u8]| word.iter_mut().zip(with).for_each(|(a, b)| *a ^= b);
    let words = block.chunks_exact_mut(word);
    if first.is_empty() {
        words.reduce(|before, next| {
            xor(next, before);
            next
        });
    } else {
        words.zip(first.chunks_exact(word)).for_each(|(next, reference)| xor(next, reference));
    }
}

fn decode_snappy(stream: &[u8], out: &mut [u8]) -> Step {
    let wrote = snap::raw::Decoder::new().decompress(stream, out);
    wrote.map_err(|_| Fault::Corrupt("a Snappy block is invalid"))
}
