//! One stage of a pipeline: what it is called, and what this build can do with it.

use hdfref_core::Error;
use serde::{Deserialize, Serialize};

/// Filter ids, as The HDF Group registers them.
pub mod id {
    /// A zlib stream.
    pub const DEFLATE: u16 = 1;
    /// The elements' bytes, grouped by position.
    pub const SHUFFLE: u16 = 2;
    /// A trailing checksum.
    pub const FLETCHER32: u16 = 3;
    /// Adaptive entropy coding (CCSDS 121).
    pub const SZIP: u16 = 4;
    /// Only the significant bits of each element.
    pub const NBIT: u16 = 5;
    /// Packed differences from the chunk's minimum.
    pub const SCALEOFFSET: u16 = 6;
    /// A bzip2 stream.
    pub const BZIP2: u16 = 307;
    /// An LZF block, as h5py writes it.
    pub const LZF: u16 = 32000;
    /// A Blosc chunk.
    pub const BLOSC: u16 = 32001;
    /// LZ4 blocks in HDF5's own framing.
    pub const LZ4: u16 = 32004;
    /// The elements' bits, grouped by position, then perhaps LZ4 or zstd.
    pub const BITSHUFFLE: u16 = 32008;
    /// A zstd frame.
    pub const ZSTD: u16 = 32015;
    /// A Blosc2 frame.
    pub const BLOSC2: u16 = 32026;
}

/// The filters we implement: id, name (which is also the feature's) and whether it is compiled in.
const IMPLEMENTED: [(u16, &str, bool); 13] = [
    (id::DEFLATE, "deflate", cfg!(feature = "deflate")),
    (id::SHUFFLE, "shuffle", true),
    (id::FLETCHER32, "fletcher32", true),
    (id::SZIP, "szip", cfg!(feature = "szip")),
    (id::NBIT, "nbit", cfg!(feature = "nbit")),
    (id::SCALEOFFSET, "scaleoffset", cfg!(feature = "scaleoffset")),
    (id::BZIP2, "bzip2", cfg!(feature = "bzip2")),
    (id::LZF, "lzf", cfg!(feature = "lzf")),
    (id::BLOSC, "blosc", cfg!(feature = "blosc")),
    (id::LZ4, "lz4", cfg!(feature = "lz4")),
    (id::BITSHUFFLE, "bitshuffle", cfg!(feature = "bitshuffle")),
    (id::ZSTD, "zstd", cfg!(feature = "zstd")),
    (id::BLOSC2, "blosc2", cfg!(feature = "blosc2")),
];

/// WebAssembly is downloaded, so it does without the large encoders of zstd and bzip2.
pub(crate) const HAS_RARE_ENCODERS: bool = !cfg!(target_family = "wasm");

/// Other registered filters, for files that store no name.
const REGISTERED: [(u16, &str); 14] = [
    (305, "LZO"),
    (32002, "MAFISC"),
    (32003, "Snappy"),
    (32006, "CBF"),
    (32012, "JPEG-LS"),
    (32013, "zfp"),
    (32014, "fpzip"),
    (32017, "SZ"),
    (32018, "FCIDECOMP"),
    (32019, "JPEG"),
    (32020, "VBZ"),
    (32022, "BitGroom"),
    (32024, "SZ3"),
    (32028, "SPERR"),
];

/// One stage of a dataset's pipeline.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Filter {
    /// The registered id.
    pub id: u16,
    /// HDF5's `cd_values`.
    pub params: Vec<u32>,
    /// The name as stored, which may be empty.
    pub name: String,
}

impl Filter {
    /// A filter with no stored name.
    pub fn new(id: u16, params: Vec<u32>) -> Self {
        Self { id, params, name: String::new() }
    }

    /// What to call it in messages: `deflate`, or `filter 32013 (zfp)`.
    pub fn label(&self) -> String {
        self.implemented().map_or_else(|| self.id_and_name(), |(name, _)| name.into())
    }

    /// Whether this build decodes it.
    pub fn can_decode(&self) -> bool {
        self.implemented().is_some_and(|(_, compiled)| compiled)
    }

    /// Whether this build encodes it.
    pub fn can_encode(&self) -> bool {
        use id::*;
        let has_encoder = match self.id {
            DEFLATE | SHUFFLE | FLETCHER32 => true,
            ZSTD | BZIP2 => HAS_RARE_ENCODERS,
            _ => false,
        };
        has_encoder && self.can_decode()
    }

    /// Whether both decode any chunk to the same bytes, whatever their levels and names.
    pub fn decodes_like(&self, other: &Filter) -> bool {
        use id::*;
        self.id == other.id
            && match self.id {
                DEFLATE | FLETCHER32 | BZIP2 | LZF | BLOSC | LZ4 | ZSTD | BLOSC2 => true,
                SHUFFLE => self.param(0) == other.param(0),
                BITSHUFFLE => (2..5).all(|at| self.param(at) == other.param(at)),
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
        let filter = self.id_and_name();
        match self.implemented() {
            Some((feature, _)) => Error::unsupported(format!("{filter} is not in this build"))
                .with_remedy(format!("build hdfref with the feature `{feature}`")),
            None => Error::unsupported(format!("{filter} is not supported"))
                .with_remedy("rewrite the file with `h5repack -f GZIP=4` and that filter's plugin"),
        }
    }

    fn implemented(&self) -> Option<(&'static str, bool)> {
        IMPLEMENTED.iter().find(|(id, ..)| *id == self.id).map(|&(_, name, built)| (name, built))
    }

    fn id_and_name(&self) -> String {
        let registered = REGISTERED.iter().find(|(id, _)| *id == self.id).map(|(_, name)| *name);
        let known = self.implemented().map(|(name, _)| name).or(registered);
        // Plugins follow their name with a version or a web address.
        let stored = self.name.split(';').next().unwrap_or_default().trim();
        match known.unwrap_or(stored) {
            "" => format!("filter {}", self.id),
            name => format!("filter {} ({})", self.id, name.escape_debug()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn others_are_named_by_id_and_name() {
        assert_eq!(Filter::new(id::DEFLATE, vec![4]).label(), "deflate");
        assert_eq!(Filter::new(32013, vec![]).label(), "filter 32013 (zfp)");
        assert_eq!(Filter::new(400, vec![]).label(), "filter 400");
        let named = Filter { name: "mine\x1b; see our site".into(), ..Filter::new(400, vec![]) };
        assert_eq!(named.label(), r"filter 400 (mine\u{1b})");
    }

    #[test]
    fn levels_play_no_part_in_decoding() {
        let with = |id, param| Filter::new(id, vec![param]);
        assert!(with(id::DEFLATE, 1).decodes_like(&with(id::DEFLATE, 9)));
        assert!(!with(id::SHUFFLE, 2).decodes_like(&with(id::SHUFFLE, 4)));
        assert!(!with(id::DEFLATE, 1).decodes_like(&with(id::ZSTD, 1)));
    }
}
