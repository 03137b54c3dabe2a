//! Unpacks a compressed file into memory.

use std::io::{self, Read};

use hdfref_core::{Error, ErrorKind, Limits, Result, Setting, message};

#[derive(Clone, Copy, Debug)]
pub(super) enum Packing {
    Gzip,
    Bzip2,
    /// Deflate with no framing, as in a zip file.
    Deflate,
}

impl Packing {
    /// That of a file which starts with `front`.
    pub(super) fn of(front: &[u8]) -> Option<Self> {
        match front {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [b'B', b'Z', b'h', ..] => Some(Self::Bzip2),
            _ => None,
        }
    }

    pub(super) fn unpack(self, stored: &[u8], limits: &Limits) -> Result<Vec<u8>> {
        let decoder: Box<dyn Read> = match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(stored)),
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(stored)),
            Self::Deflate => Box::new(flate2::bufread::DeflateDecoder::new(stored)),
        };
        let (mut plain, limit) = (Vec::new(), limits.max_chunk_size);
        decoder.take(limit.saturating_add(1)).read_to_end(&mut plain).map_err(
            |error| match error.kind() {
                io::ErrorKind::UnexpectedEof => Error::new(
                    ErrorKind::Truncated,
                    "the file is truncated within its compressed data",
                ),
                _ => Error::corrupt(format!("it cannot be unpacked: {error}")),
            },
        )?;
        if plain.len() as u64 > limit {
            let remedy = message!["unpack it first, or raise ", Setting::named("max_chunk_size")];
            return Err(Error::new(
                ErrorKind::Limit,
                format!("it unpacks to more than the limit of {limit} bytes"),
            )
            .with_remedy(remedy));
        }
        Ok(plain)
    }
}
