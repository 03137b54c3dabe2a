//! A virtual dataset as bytes, with nothing lost: for the cache, for pickles and for Dask.
//!
//! A snapshot is a signature, a version byte, and that version's structs in postcard's wire format.
//! Those structs are frozen once they are released, and none of them is the live model's.

pub(crate) mod sketch;
mod stored_sketch;
mod tree;
mod v1;
mod v2;
mod values;

use hdfref_io::Job;
use hdfref_model::{DataTree, Sharing};

pub(crate) use self::stored_sketch::StoredSketch;
use crate::fingerprint;
use crate::{Error, ErrorKind, Result};

const SIGNATURE: &[u8] = b"\x89hdfref\n";

/// The bytes that [`decode`] turns back into `dataset`. They hold all its pages.
pub(crate) async fn encode(job: Job<'_>, dataset: &DataTree) -> Result<Vec<u8>> {
    let snapshot = v2::Snapshot::of(job, dataset).await?;
    postcard::to_extend(&snapshot, [SIGNATURE, &[2]].concat()).map_err(malformed)
}

/// The dataset that a snapshot of any version was taken of.
pub(crate) async fn decode(job: Job<'_>, bytes: &[u8]) -> Result<DataTree> {
    let dataset = restore(job, bytes)?;
    fingerprint::anchor_the_rest(job, &dataset).await.map(|()| dataset)
}

/// The same with no fingerprints but those that it was taken with.
pub(crate) fn restore(job: Job<'_>, bytes: &[u8]) -> Result<DataTree> {
    let mut dataset = match bytes.strip_prefix(SIGNATURE).and_then(<[u8]>::split_first) {
        Some((1, body)) => {
            postcard::from_bytes::<v1::Snapshot>(body).map_err(malformed)?.restore(job)?
        }
        Some((2, body)) => {
            postcard::from_bytes::<v2::Snapshot>(body).map_err(malformed)?.restore(job)?
        }
        Some((version, _)) => {
            let error = Error::unsupported(format!("the snapshot has format version {version}"));
            return Err(error.with_remedy("upgrade hdfref"));
        }
        None => return Err(Error::new(ErrorKind::UnknownFormat, "not an hdfref snapshot")),
    };
    dataset.arrays().try_for_each(|(_, array)| array.validate())?;
    Sharing::default().apply(&mut dataset);
    Ok(dataset)
}

fn malformed(error: postcard::Error) -> Error {
    Error::corrupt(format!("the snapshot is malformed: {error}")).with_source(error)
}
