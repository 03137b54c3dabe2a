//! Packing whatever a file indexes to.

use hdfref_io::sink::{Condition, MemorySink, Sink};
use hdfref_pack::Options;

use crate::image;
use crate::reading::{LOCATION, model};
use crate::store::with_file;

/// Packing writes all the data, which is the user's own request. So the target bounds it itself.
const MOST_BYTES: u64 = 1 << 18;

/// Packs a squeezed file, and checks that the result indexes to as many variables.
pub fn pack(input: &[u8]) {
    let sink = MemorySink::new("/output");
    let out = sink.draft_file("packed").unwrap();
    let packed = with_file(&image::expand(input), async |job| {
        let dataset = model(job, LOCATION).await.ok()?;
        let sizes = dataset.arrays().map(|(_, array)| array.logical_size());
        (sizes.fold(0, u64::saturating_add) <= MOST_BYTES).then_some(())?;
        hdfref_pack::pack(
            job,
            &dataset,
            &Options { skip_unsupported: true, spent: None, ..Default::default() },
            &*out,
        )
        .await
        .ok()
    });
    let Some(packed) = packed.filter(|packed| packed.bytes <= 8 * MOST_BYTES) else { return };
    out.publish("packed", &Condition::Always).unwrap();
    let bytes = sink.objects().remove("packed").unwrap();
    assert_eq!(bytes.len() as u64, packed.bytes);
    match with_file(&bytes, async |job| model(job, LOCATION).await) {
        Err(error) => assert_eq!(error.kind(), hdfref_core::ErrorKind::Limit, "{error}"),
        // A damaged chunk is copied as it is, and makes its variable unreadable in both files.
        Ok(again) if !again.skipped.is_empty() => {}
        Ok(again) => assert_eq!(again.arrays().count(), packed.variables),
    }
}
