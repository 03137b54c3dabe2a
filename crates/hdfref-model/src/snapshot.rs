//! The model's lossless serialisation, for the cache, pickling and Dask.
//!
//! A snapshot is a signature, a version byte, and the [`Dataset`] in postcard's wire format. Any
//! change to a serialised type needs a new version, and a reader for the old one.

use hdfref_core::{Error, ErrorKind, Result};

use crate::{Dataset, Sharing};

const SIGNATURE: &[u8] = b"\x89hdfref\n";
const VERSION: u8 = 1;

impl Dataset {
    /// The bytes that [`Dataset::from_snapshot`] turns back into this dataset.
    pub fn to_snapshot(&self) -> Result<Vec<u8>> {
        postcard::to_extend(self, [SIGNATURE, &[VERSION]].concat()).map_err(malformed)
    }

    /// The dataset that a snapshot was taken of.
    pub fn from_snapshot(bytes: &[u8]) -> Result<Self> {
        let body = match bytes.strip_prefix(SIGNATURE).and_then(<[u8]>::split_first) {
            Some((&VERSION, body)) => body,
            Some((version, _)) => {
                let error =
                    Error::unsupported(format!("the snapshot has format version {version}"));
                return Err(error.with_remedy("upgrade hdfref"));
            }
            None => return Err(Error::new(ErrorKind::UnknownFormat, "not an hdfref snapshot")),
        };
        let mut dataset: Self = postcard::from_bytes(body).map_err(malformed)?;
        dataset.arrays().try_for_each(|(_, array)| array.validate())?;
        Sharing::default().apply_with_sources(&mut dataset);
        Ok(dataset)
    }
}

fn malformed(error: postcard::Error) -> Error {
    Error::corrupt(format!("the snapshot is malformed: {error}"))
}
