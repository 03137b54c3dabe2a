//! One stage of a pipeline: what it is called, and what this build can do with it.

use hdfref_core::Error;

/// A way to store bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Codec {
    /// A zlib stream.
    Deflate,
    /// The elements' bytes, grouped by position.
    Shuffle,
    /// A trailing checksum.
    Fletcher32,
    /// Adaptive entropy coding (CCSDS 121).
    Szip,
    /// Only the significant bits of each element.
    Nbit,
    /// Packed differences from the chunk's minimum.
    ScaleOffset,
    /// A bzip2 stream.
    Bzip2,
    /// An LZF block, as h5py writes it.
    Lzf,
    /// A Blosc chunk.
    Blosc,
    /// LZ4 blocks in HDF5's own framing.
    Lz4,
    /// The elements' bits, grouped by position, then perhaps LZ4 or zstd.
    Bitshuffle,
    /// A zstd frame.
    Zstd,
    /// A Blosc2 frame.
    Blosc2,
    /// Runs of equal bytes, as HDF4 writes them.
    RunLength,
    /// One field of each number's bits, which is HDF4's n-bit.
    BitField,
    /// Adaptive prefix codes, as HDF4 writes them.
    SkippingHuffman,
    /// Szip in HDF4's framing.
    FramedSzip,
    /// One that we do not have, by the number that its file gives it.
    Unknown(u16),
}

/// The codecs we implement: each with its name (which starts with its feature's) and whether it is compiled in.
const IMPLEMENTED: [(Codec, &str, bool); 17] = [
    (Codec::Deflate, "deflate", cfg!(feature = "deflate")),
    (Codec::Shuffle, "shuffle", true),
    (Codec::Fletcher32, "fletcher32", true),
    (Codec::Szip, "szip", cfg!(feature = "szip")),
    (Codec::Nbit, "nbit", cfg!(feature = "nbit")),
    (Codec::ScaleOffset, "scaleoffset", cfg!(feature = "scaleoffset")),
    (Codec::Bzip2, "bzip2", cfg!(feature = "bzip2")),
    (Codec::Lzf, "lzf", cfg!(feature = "lzf")),
    (Codec::Blosc, "blosc", cfg!(feature = "blosc")),
    (Codec::Lz4, "lz4", cfg!(feature = "lz4")),
    (Codec::Bitshuffle, "bitshuffle", cfg!(feature = "bitshuffle")),
    (Codec::Zstd, "zstd", cfg!(feature = "zstd")),
    (Codec::Blosc2, "blosc2", cfg!(feature = "blosc2")),
    (Codec::RunLength, "hdf4-rle", cfg!(feature = "hdf4")),
    (Codec::BitField, "hdf4-nbit", cfg!(feature = "hdf4")),
    (Codec::SkippingHuffman, "hdf4-huffman", cfg!(feature = "hdf4")),
    (Codec::FramedSzip, "hdf4-szip", cfg!(feature = "hdf4")),
];

impl Codec {
    /// The one that we implement under this `name`, which is that of [`Filter::label`].
    pub fn named(name: &str) -> Option<Self> {
        IMPLEMENTED.iter().find(|(_, known, _)| *known == name).map(|(codec, ..)| *codec)
    }
}

/// WebAssembly is downloaded, so it does without the large encoders of zstd and bzip2.
pub(crate) const HAS_RARE_ENCODERS: bool = !cfg!(target_family = "wasm");

/// One stage of a dataset's pipeline.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Filter {
    /// What it does.
    pub codec: Codec,
    /// The codec's parameters, in the order that its module describes.
    pub params: Vec<u32>,
    /// What an unknown codec is called, which may be nothing.
    pub name: String,
}

impl Filter {
    /// A stage of `codec`.
    pub fn new(codec: Codec, params: Vec<u32>) -> Self {
        Self { codec, params, name: String::new() }
    }

    /// What to call it in messages: `deflate`, or `filter 32013 (zfp)`.
    pub fn label(&self) -> String {
        match (self.codec, self.name.escape_debug().to_string()) {
            (Codec::Unknown(number), name) if name.is_empty() => format!("filter {number}"),
            (Codec::Unknown(number), name) => format!("filter {number} ({name})"),
            _ => self.implemented().map(|(name, _)| name).unwrap_or_default().into(),
        }
    }

    /// Whether this build decodes it.
    pub fn can_decode(&self) -> bool {
        self.implemented().is_some_and(|(_, compiled)| compiled)
    }

    /// Whether this build encodes it.
    pub fn can_encode(&self) -> bool {
        use Codec::*;
        let has_encoder = match self.codec {
            Deflate | Shuffle | Fletcher32 => true,
            Zstd | Bzip2 => HAS_RARE_ENCODERS,
            _ => false,
        };
        has_encoder && self.can_decode()
    }

    /// Whether both decode any chunk to the same bytes, whatever their levels and names.
    pub fn decodes_like(&self, other: &Filter) -> bool {
        use Codec::*;
        self.codec == other.codec
            && match self.codec {
                Deflate | Fletcher32 | Bzip2 | Lzf | Blosc | Lz4 | Zstd | Blosc2 => true,
                Shuffle => self.param(0) == other.param(0),
                Bitshuffle => (2..5).all(|at| self.param(at) == other.param(at)),
                _ => self.params == other.params,
            }
    }

    /// The parameter at `index`, or 0 where the writer left it out.
    pub(crate) fn param(&self, index: usize) -> u32 {
        self.params.get(index).copied().unwrap_or(0)
    }

    /// The parameter at `index`, as a count of things in memory.
    pub(crate) fn count(&self, index: usize) -> usize {
        usize::try_from(self.param(index)).unwrap_or(usize::MAX)
    }

    /// Why this build cannot decode it.
    #[cold]
    pub fn unsupported(&self) -> Error {
        let filter = self.label();
        match self.implemented() {
            Some((feature, _)) => Error::unsupported(format!(
                "the filter {filter} is not in this build"
            ))
            .with_remedy(format!(
                "build hdfref with the feature `{}`",
                feature.split('-').next().unwrap_or(feature)
            )),
            None => Error::unsupported(format!("{filter} is not supported"))
                .with_remedy("rewrite the file with `h5repack -f GZIP=4` and that filter's plugin"),
        }
    }

    fn implemented(&self) -> Option<(&'static str, bool)> {
        IMPLEMENTED
            .iter()
            .find(|(codec, ..)| *codec == self.codec)
            .map(|&(_, name, built)| (name, built))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn levels_play_no_part_in_decoding() {
        let with = |codec, param| Filter::new(codec, vec![param]);
        assert!(with(Codec::Deflate, 1).decodes_like(&with(Codec::Deflate, 9)));
        assert!(!with(Codec::Shuffle, 2).decodes_like(&with(Codec::Shuffle, 4)));
        assert!(!with(Codec::Deflate, 1).decodes_like(&with(Codec::Zstd, 1)));
    }
}
