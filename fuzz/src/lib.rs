//! The bodies of the fuzz targets, and their seeds.
//!
//! They need no libFuzzer, so regressions replay in a plain test. A target sees only its input:
//! it opens no connection, and no file but samples from `testdata/` and temporary ones of its own.

pub mod alone;
pub mod codec;
pub mod combining;
mod digest;
pub mod formats;
mod image;
pub mod mutate;
pub mod packing;
pub mod parser;
pub mod reading;
pub mod references;
pub mod repositories;
mod store;
mod supply;
pub mod testdata;
pub mod updating;

use std::alloc::System;

use hdfref_core::Limits;

/// Without a sanitizer libFuzzer cannot see allocations, so this aborts on a runaway one.
#[global_allocator]
static ALLOCATOR: cap::Cap<System> = cap::Cap::new(System, 512 << 20);

/// Far below the defaults, so that any input which is slow or hungry has escaped a limit.
const LIMITS: Limits = Limits {
    max_depth: 128,
    max_rank: 32,
    max_objects: 20_000,
    max_attribute_size: 1 << 20,
    max_chunk_size: 1 << 20,
    max_work: 2,
};

/// One fuzz target.
pub struct Target {
    pub name: &'static str,
    /// Panics or aborts on a finding.
    pub run: fn(&[u8]),
    /// Inputs derived from `testdata/`.
    pub seeds: fn() -> Vec<Vec<u8>>,
}

macro_rules! targets {
    ($($module:ident::$name:ident from $seeds:expr,)*) => {
        /// Every target. Each has a file of its name in `fuzz_targets/`.
        pub const TARGETS: &[Target] =
            &[$(Target { name: stringify!($name), run: $module::$name, seeds: $seeds }),*];
    };
}

targets! {
    parser::structures from parser::file_seeds,
    parser::datatype from parser::datatype_seeds,
    alone::btree1 from || alone::seeds(alone::Part::BTree1),
    alone::btree2 from || alone::seeds(alone::Part::BTree2),
    alone::fixed_array from || alone::seeds(alone::Part::FixedArray),
    alone::extensible_array from || alone::seeds(alone::Part::ExtensibleArray),
    alone::unindexed from || alone::seeds(alone::Part::Unindexed),
    alone::fractal_heap from || alone::seeds(alone::Part::FractalHeap),
    alone::local_heap from || alone::seeds(alone::Part::LocalHeap),
    alone::global_heap from || alone::seeds(alone::Part::GlobalHeap),
    codec::filters from codec::seeds,
    reading::file from parser::file_seeds,
    reading::trickle from parser::file_seeds,
    reading::index from parser::file_seeds,
    reading::netcdf3 from reading::netcdf3_seeds,
    formats::hdf4 from || formats::seeds(&["hdf"]),
    formats::dmrpp from || formats::seeds(&["dmrpp"]),
    formats::eos5 from || formats::seeds(&["he5"]),
    formats::archive from || formats::seeds(&["tar", "zip"]),
    packing::pack from parser::file_seeds,
    references::json_references from references::json_seeds,
    references::parquet_references from references::parquet_seeds,
    repositories::icechunk_repository from repositories::seeds,
    updating::recipe from updating::seeds,
    combining::combine from combining::combine_seeds,
    combining::cf_time from combining::time_seeds,
}

/// Makes a libFuzzer program of one target's body.
#[macro_export]
macro_rules! fuzz {
    ($module:ident::$name:ident) => {
        libfuzzer_sys::fuzz_target!(|input: &[u8]| $crate::$module::$name(input));
        libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
            $crate::mutate::mutate(data, size, most, seed, libfuzzer_sys::fuzzer_mutate)
        });
    };
}
