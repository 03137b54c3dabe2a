//! Listing chunks allocates nothing for each one. It is alone here, as the count is the process's.
#![cfg(test)]

use std::alloc::System;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

#[test]
fn nothing_is_allocated_from_the_first_chunk_to_the_last() {
    let mut chunks = 0;
    for name in ["deep_trees", "indexes", "large_indexes"] {
        let path = format!("{}/../../testdata/structures/{name}.h5", env!("CARGO_MANIFEST_DIR"));
        let bytes = std::fs::read(path).unwrap();
        let file = hdfref_parse::File::open(&bytes).unwrap();
        for object in file.objects().unwrap().map(Result::unwrap) {
            let mut at_first = None;
            let visit = |_: hdfref_parse::Chunk<'_>| {
                let now = ALLOCATOR.stats();
                let now = now.allocations + now.reallocations;
                assert_eq!(*at_first.get_or_insert(now), now);
                chunks += 1;
            };
            file.chunks(&object, visit).unwrap();
        }
    }
    assert!(chunks > 600);
}
