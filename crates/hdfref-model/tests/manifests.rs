//! Paged manifests hold what a plain map does, whether their pages are in memory or spilled.
#![cfg(test)]

use std::collections::BTreeMap;
use std::sync::Arc;

use hdfref_core::{Limits, Result};
use hdfref_io::{Job, Scratch, Sources, Workers};
use hdfref_model::{ChunkRef, Manifest, ManifestBuilder, Place, Span};
use proptest::prelude::*;

const GRID: [u64; 2] = [700, 300];

/// The offset of each stored chunk, by its index.
type Offsets = BTreeMap<u64, u64>;

fn run<T>(scratch: &Scratch, operation: impl AsyncFnOnce(Job<'_>) -> Result<T>) -> T {
    let (sources, workers, limits) = (Sources::default(), Workers::Caller, Limits::default());
    let session = sources.session();
    let job = Job { scratch: Some(scratch), ..Job::new(&session, &workers, &limits) };
    session.block_on(operation(job)).unwrap()
}

fn manifest(offsets: &Offsets, scratch: &Scratch) -> Manifest {
    let (place, mut builder) =
        (&Place::Memory(Arc::default()), ManifestBuilder::new(Some(scratch)));
    for (&index, &offset) in offsets {
        builder.push(ChunkRef { index, place, offset, length: offset % 7, mask: 0 }).unwrap();
    }
    builder.finish().unwrap()
}

async fn listed(job: Job<'_>, manifest: &Manifest) -> Result<Offsets> {
    let mut offsets = Offsets::new();
    for page in manifest.pages() {
        for chunk in page.load(job).await?.iter() {
            assert!(page.indexes().contains(&chunk.index));
            assert!(offsets.insert(chunk.index, chunk.offset).is_none());
        }
    }
    Ok(offsets)
}

fn span(length: u64) -> impl Strategy<Value = Span> {
    let part = (0..length).prop_flat_map(move |start| (Just(start), 1..=length - start));
    prop_oneof![Just((0, length)), part].prop_map(|(start, count)| Span::new(start, count))
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(8))]

    #[test]
    fn a_box_of_the_grid_has_its_chunks(
        rows in span(GRID[0]),
        columns in span(GRID[1]),
        hole in 2..50u64,
        memory in prop_oneof![Just(0), Just(2 << 20), Just(1 << 30)],
    ) {
        let stored = (0..GRID[0] * GRID[1]).filter(|index| index % hole != 0);
        let offsets: Offsets = stored.map(|index| (index, index * 31 % 1_000_003)).collect();
        let moved = |(index, offset): (&u64, &u64)| {
            let row = (index / GRID[1]).checked_sub(rows.start).filter(|it| *it < rows.count)?;
            let column = (index % GRID[1]).checked_sub(columns.start).filter(|it| *it < columns.count)?;
            Some((row * columns.count + column, *offset))
        };
        let expected: Offsets = offsets.iter().filter_map(moved).collect();

        let scratch = Scratch::new(memory);
        let whole = manifest(&offsets, &scratch);
        prop_assert_eq!(whole.pages().all(|page| page.resident().is_some()), memory == 1 << 30);
        let mut part = whole.within(&GRID, vec![rows, columns])?;
        prop_assert!(run(&scratch, async |job| listed(job, &part).await) == expected);
        run(&scratch, async |job| part.settle(job).await);
        prop_assert_eq!(part.len(), expected.len() as u64);
        prop_assert_eq!(part.stored_size(), expected.values().map(|offset| offset % 7).sum::<u64>());
    }
}
