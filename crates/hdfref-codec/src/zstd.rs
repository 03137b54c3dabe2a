//! The zstd filter: zstd frames with nothing around them.

use zrip::{DecompressContext, DecompressError};

use crate::output::{Fault, Step};

#[derive(Default)]
pub(crate) struct Context(Option<Box<DecompressContext>>);

impl Context {
    pub(crate) fn decode(&mut self, input: &[u8], out: &mut [u8]) -> Step {
        let context = self.0.get_or_insert_with(|| Box::new(DecompressContext::new()));
        context.decompress_to_slice(input, out).map_err(|error| match error {
            DecompressError::OutputTooSmall => Fault::TooLong,
            DecompressError::InputExhausted => Fault::CUT_SHORT,
            _ => Fault::Corrupt("the zstd frame is invalid"),
        })
    }
}

/// Levels past the encoder's highest are written at that one.
pub(crate) fn encode(filter: &crate::Filter, plain: &[u8]) -> Step<Vec<u8>> {
    let level = filter.params.first().map_or(3, |level| level.cast_signed());
    let level = level.clamp(zrip::MIN_LEVEL, zrip::MAX_LEVEL);
    zrip::compress(plain, level).map_err(|_| Fault::TooLong)
}
