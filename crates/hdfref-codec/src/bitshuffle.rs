//! The bitshuffle filter: blocks of bit-shuffled elements, each perhaps under LZ4 or zstd.

use crate::input::Input;
use crate::output::{Fault, Output, Step, filled, grown};
use crate::shuffle::unshuffle_bits;
use crate::stages::Stages;
use crate::{Filter, lz4};

const LZ4: u32 = 2;
const ZSTD: u32 = 3;

pub(crate) fn decode(
    filter: &Filter,
    input: &[u8],
    output: &mut Output<'_>,
    stages: &mut Stages,
) -> Step {
    let (size, compressor) = (filter.count(2), filter.param(4));
    let mut input = Input(input);
    let (total, block_length) = match compressor {
        0 => (input.0.len(), 0),
        LZ4 | ZSTD => (input.be64()?, input.be32()?),
        _ => return Err(Fault::Unsupported("its compressor")),
    };
    let stated =
        if compressor == 0 { Some(filter.count(3)) } else { block_length.checked_div(size) };
    let elements = match stated {
        Some(0) => 8192usize.checked_div(size).map(|fitting| (fitting & !7).max(128)),
        stated => stated.filter(|elements| elements % 8 == 0),
    };
    let block_length = elements.and_then(|elements| elements.checked_mul(size));
    let block_length = block_length.filter(|length| *length > 0).ok_or(Fault::BAD_PARAMETERS)?;
    // What is left after the last group of eight elements is stored as it is.
    let loose = total.checked_rem(size.saturating_mul(8)).unwrap_or(0);
    let (blocks, tail) = output.first(total)?.split_at_mut(total.saturating_sub(loose));
    for block in blocks.chunks_mut(block_length) {
        let rows = if compressor == 0 {
            input.take(block.len())?
        } else {
            let stored = input.be32().and_then(|length| input.take(length))?;
            let rows = grown(&mut stages.block, block.len())?;
            let wrote = match compressor {
                LZ4 => lz4::decode_block(stored, rows),
                _ => stages.zstd.decode(stored, rows),
            };
            filled(wrote, block.len())?;
            rows
        };
        unshuffle_bits(size, rows, block, &mut stages.planes)?;
    }
    tail.copy_from_slice(input.take(loose)?);
    Ok(total)
}
