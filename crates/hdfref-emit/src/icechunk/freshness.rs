//! Icechunk counts a file's time in whole seconds, and so would miss a change within its last one.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use hdfref_core::Result;
use hdfref_io::Job;
use hdfref_model::Source;

use super::format::manifest::Checksum;
use super::locations;
use crate::options::Options;

/// A file's time may lag the clock by a tick of the kernel's.
const TICK: Duration = Duration::from_millis(20);
/// A time that is further ahead is that of another clock, and waiting for it would not help.
const LONGEST_WAIT: Duration = Duration::from_millis(1020);

/// Waits until any change to one of `sources` would show, and fails if one has changed by then.
pub(super) async fn outwait(
    job: Job<'_>,
    sources: &[Arc<Source>],
    options: &Options,
) -> Result<()> {
    let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let left = |source: &Source| match locations::checksum(&options.recorded(source)) {
        Checksum::Modified(seconds) if source.modified.is_some() => {
            let end = Duration::from_secs(seconds.into()).saturating_add(TICK);
            end.checked_sub(now).filter(|left| *left <= LONGEST_WAIT)
        }
        _ => None,
    };
    let fresh = Vec::from_iter(sources.iter().filter_map(|it| Some((it, left(it)?))));
    std::thread::sleep(fresh.iter().map(|(_, left)| *left).max().unwrap_or_default());
    for (source, _) in fresh {
        source.open(job).await?;
    }
    Ok(())
}
