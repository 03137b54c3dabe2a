//! Picks each filter's decoder.

use hdfref_core::Result;

use crate::output::{Output, Step};
use crate::stages::Stages;
use crate::{Codec, Filter};

/// Fails if the filter is not built. Otherwise gives the stage's own outcome.
#[inline]
#[cfg_attr(not(feature = "deflate"), allow(unused_variables, reason = "few filters may be built"))]
pub(crate) fn decode(
    stages: &mut Stages,
    filter: &Filter,
    input: &[u8],
    output: &mut Output<'_>,
) -> Result<Step> {
    Ok(match filter.codec {
        Codec::Shuffle => crate::shuffle::decode(filter, input, output),
        #[cfg(feature = "deflate")]
        Codec::Deflate => output.fit(|room| stages.inflater.decode(input, room)),
        #[cfg(feature = "szip")]
        Codec::Szip => crate::szip::decode(filter, input, output, &mut stages.planes),
        #[cfg(feature = "nbit")]
        Codec::Nbit => crate::nbit::decode(filter, input, output),
        #[cfg(feature = "scaleoffset")]
        Codec::ScaleOffset => crate::scaleoffset::decode(filter, input, output),
        #[cfg(feature = "bzip2")]
        Codec::Bzip2 => output.fit(|room| crate::bzip2::decode(input, room)),
        #[cfg(feature = "lzf")]
        Codec::Lzf => output.fit(|room| crate::lzf::decode(input, room)),
        #[cfg(feature = "blosc")]
        Codec::Blosc => crate::blosc::decode(input, output, stages),
        #[cfg(feature = "lz4")]
        Codec::Lz4 => crate::lz4::decode(input, output),
        #[cfg(feature = "bitshuffle")]
        Codec::Bitshuffle => crate::bitshuffle::decode(filter, input, output, stages),
        #[cfg(feature = "zstd")]
        Codec::Zstd => output.fit(|room| stages.zstd.decode(input, room)),
        #[cfg(feature = "blosc2")]
        Codec::Blosc2 => crate::blosc2::decode(input, output, stages),
        #[cfg(feature = "hdf4")]
        Codec::RunLength => crate::hdf4::run_length(filter, input, output),
        #[cfg(feature = "hdf4")]
        Codec::BitField => crate::hdf4::bit_field(filter, input, output),
        #[cfg(feature = "hdf4")]
        Codec::SkippingHuffman => crate::hdf4::skipping_huffman(filter, input, output),
        #[cfg(feature = "hdf4")]
        Codec::FramedSzip => crate::hdf4::szip(filter, input, output, &mut stages.planes),
        _ => return Err(filter.unsupported()),
    })
}
