//! Runs a pipeline forwards, for the filters that both libhdf5 and numcodecs decode.

use std::borrow::Cow;

use hdfref_core::{Error, Result};

use crate::decoder::failed;
use crate::{Codec, Filter, fletcher32, shuffle};

/// Encodes chunks. It keeps its compressor, so use one for many chunks.
#[derive(Default)]
pub struct Encoder {
    #[cfg(feature = "deflate")]
    deflater: crate::deflate::Deflater,
}

impl Encoder {
    /// The bytes to store for `plain`, with `filters` in HDF5's order and none skipped.
    pub fn encode(&mut self, filters: &[Filter], plain: &[u8]) -> Result<Vec<u8>> {
        let mut data = Cow::Borrowed(plain);
        for filter in filters {
            let step = match filter.codec {
                #[cfg(feature = "deflate")]
                Codec::Deflate => self.deflater.encode(filter, &data),
                #[cfg(feature = "zstd")]
                Codec::Zstd if crate::filter::HAS_RARE_ENCODERS => {
                    crate::zstd::encode(filter, &data)
                }
                #[cfg(feature = "bzip2")]
                Codec::Bzip2 if crate::filter::HAS_RARE_ENCODERS => {
                    crate::bzip2::encode(filter, &data)
                }
                Codec::Shuffle => shuffle::encode(filter, &data),
                Codec::Fletcher32 => Ok(fletcher32::append(data.into_owned())),
                _ => return Err(Error::unsupported(format!("cannot encode {}", filter.label()))),
            };
            data = Cow::Owned(step.map_err(|fault| failed(filter, fault))?);
        }
        Ok(data.into_owned())
    }
}
