//! Points the chunks of an archive's members at the archive itself, which any reader can open.

use std::collections::HashMap;
use std::sync::Arc;

use hdfref_core::Result;
use hdfref_io::{Job, archive};
use hdfref_model::{ChunkRef, DataTree, Elements, ManifestBuilder, Place, Source};

pub(super) async fn point_into_archives(job: Job<'_>, dataset: &mut DataTree) -> Result<()> {
    let members = Vec::from_iter(
        dataset.sources().filter(|it| archive::split(&it.location).is_some()).cloned(),
    );
    let mut places = HashMap::new();
    for member in &members {
        if !places.contains_key(&member.location) {
            places.insert(member.location.clone(), place_of(job, &member.location).await?);
        }
    }
    let place = |source: &Arc<Source>| places.get(&source.location)?.as_ref();
    // Elements that point into their file are converted with offsets that count within the member.
    let moves = |piece: &&mut hdfref_model::Piece| {
        !matches!(piece.encoding.elements, Elements::Converted(_))
            && piece.chunks.sources().any(|it| place(it).is_some())
    };
    for piece in Vec::from_iter(dataset.pieces_mut().filter(moves)) {
        let mut moved = ManifestBuilder::new(job.scratch);
        for page in piece.chunks.pages() {
            for chunk in page.load(job).await?.iter() {
                moved.push(match chunk.place.source().and_then(place) {
                    Some((place, start)) => {
                        ChunkRef { place, offset: start.saturating_add(chunk.offset), ..chunk }
                    }
                    None => chunk,
                })?;
            }
        }
        piece.chunks = moved.finish()?;
    }
    Ok(())
}

/// The archive that holds the member at `location` as it is, and the member's first byte there.
async fn place_of(job: Job<'_>, location: &str) -> Result<Option<(Place, u64)>> {
    let Some((archive, stamp, bytes)) = job.unpacker().place(location).await? else {
        return Ok(None);
    };
    Ok(Some((Place::File(Arc::new(Source::new(archive, stamp))), bytes.start)))
}
