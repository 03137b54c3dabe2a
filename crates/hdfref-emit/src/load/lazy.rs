//! What the formats share whose pages are files of their own.

use hdfref_core::{Locate, Result, fetch};
use hdfref_io::{Job, Source};

/// What has to be known of another writer's set, whose pages alone can tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Need {
    /// Only values: each page is loaded when a read comes to it.
    Values,
    /// Its files and the number of its chunks too: all pages are loaded at once.
    Inventory,
}

/// The bytes of a file, and the version that they are of.
pub(crate) async fn whole_file(job: Job<'_>, location: &str) -> Result<(Vec<u8>, Source)> {
    let file = job.open(location).await?;
    let bytes = fetch(&*file, 0, file.size()).await.in_file(location)?.to_vec();
    Ok((bytes, Source::new(location, file.stamp())))
}
