//! The numbers by which HDF5 files name codecs, as The HDF Group registers them.

use crate::{Codec, Filter};

const KNOWN: [(u16, Codec); 13] = [
    (1, Codec::Deflate),
    (2, Codec::Shuffle),
    (3, Codec::Fletcher32),
    (4, Codec::Szip),
    (5, Codec::Nbit),
    (6, Codec::ScaleOffset),
    (307, Codec::Bzip2),
    (32000, Codec::Lzf),
    (32001, Codec::Blosc),
    (32004, Codec::Lz4),
    (32008, Codec::Bitshuffle),
    (32015, Codec::Zstd),
    (32026, Codec::Blosc2),
];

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

impl Filter {
    /// The filter that an HDF5 file gives by `id`, `cd_values` and `name`, which may be empty.
    pub fn from_hdf5(id: u16, params: Vec<u32>, name: &str) -> Self {
        if let Some((_, codec)) = KNOWN.iter().find(|(known, _)| *known == id) {
            return Self::new(*codec, params);
        }
        let registered = REGISTERED.iter().find(|(known, _)| *known == id).map(|(_, name)| *name);
        // Plugins follow their name with a version or a web address.
        let name = registered.or(name.split(';').next()).unwrap_or_default().trim().into();
        Self { codec: Codec::Unknown(id), params, name }
    }

    /// The id that HDF5 has for its codec, if it has one.
    pub fn hdf5_id(&self) -> Option<u16> {
        match self.codec {
            Codec::Unknown(id) => Some(id),
            codec => KNOWN.iter().find(|(_, known)| *known == codec).map(|(id, _)| *id),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn others_are_named_by_id_and_name() {
        let label = |id, name| Filter::from_hdf5(id, Vec::new(), name).label();
        assert_eq!(label(1, "zip"), "deflate");
        assert_eq!(label(32013, ""), "filter 32013 (zfp)");
        assert_eq!(label(400, ""), "filter 400");
        assert_eq!(label(400, "mine\x1b; see our site"), r"filter 400 (mine\u{1b})");
    }
}
