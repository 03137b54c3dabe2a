//! Picks each filter's decoder, and holds what they keep from one chunk to the next.

use hdfref_core::Result;

use crate::output::{Output, Step};
use crate::{Filter, id};

#[derive(Default)]
pub(crate) struct Stages {
    #[cfg(feature = "deflate")]
    pub(crate) inflater: crate::deflate::Inflater,
    #[cfg(feature = "zstd")]
    pub(crate) zstd: crate::zstd::Context,
    /// Scratch for filters that work in two or three passes.
    pub(crate) block: Vec<u8>,
    pub(crate) planes: Vec<u8>,
    #[cfg(feature = "blosc2")]
    pub(crate) tiles: Vec<u8>,
}

impl Stages {
    /// Fails if the filter is not built. Otherwise gives the stage's own outcome.
    #[inline]
    pub(crate) fn decode(
        &mut self,
        filter: &Filter,
        input: &[u8],
        output: &mut Output<'_>,
    ) -> Result<Step> {
        Ok(match filter.id {
            id::SHUFFLE => crate::shuffle::decode(filter, input, output),
            #[cfg(feature = "deflate")]
            id::DEFLATE => output.fit(|room| self.inflater.decode(input, room)),
            #[cfg(feature = "szip")]
            id::SZIP => crate::szip::decode(filter, input, output, &mut self.planes),
            #[cfg(feature = "nbit")]
            id::NBIT => crate::nbit::decode(filter, input, output),
            #[cfg(feature = "scaleoffset")]
            id::SCALEOFFSET => crate::scaleoffset::decode(filter, input, output),
            #[cfg(feature = "bzip2")]
            id::BZIP2 => output.fit(|room| crate::bzip2::decode(input, room)),
            #[cfg(feature = "lzf")]
            id::LZF => output.fit(|room| crate::lzf::decode(input, room)),
            #[cfg(feature = "blosc")]
            id::BLOSC => crate::blosc::decode(input, output, self),
            #[cfg(feature = "lz4")]
            id::LZ4 => crate::lz4::decode(input, output),
            #[cfg(feature = "bitshuffle")]
            id::BITSHUFFLE => crate::bitshuffle::decode(filter, input, output, self),
            #[cfg(feature = "zstd")]
            id::ZSTD => output.fit(|room| self.zstd.decode(input, room)),
            #[cfg(feature = "blosc2")]
            id::BLOSC2 => crate::blosc2::decode(input, output, self),
            _ => return Err(filter.unsupported()),
        })
    }
}
