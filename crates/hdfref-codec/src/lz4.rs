//! The LZ4 filter: the total length, the block length, then each block after its stored length.

use crate::input::Input;
use crate::output::{Fault, Output, Step, filled};

pub(crate) fn decode(input: &[u8], output: &mut Output<'_>) -> Step {
    let mut input = Input(input);
    let (total, block_length) = (input.be64()?, input.be32()?);
    for block in output.first(total)?.chunks_mut(block_length.max(1)) {
        let stored = input.be32().and_then(|length| input.take(length))?;
        if stored.len() == block.len() {
            block.copy_from_slice(stored);
        } else {
            filled(decode_block(stored, block), block.len())?;
        }
    }
    Ok(total)
}

pub(crate) fn decode_block(stored: &[u8], out: &mut [u8]) -> Step {
    lz4_flex::block::decompress_into(stored, out)
        .map_err(|_| Fault::Corrupt("an LZ4 block is invalid"))
}
