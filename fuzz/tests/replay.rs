//! Runs each target over its seeds, and over the inputs that once broke it.

use std::fs;
use std::path::Path;

use hdfref_fuzz::{TARGETS, testdata};

fn folder(name: &str) -> std::path::PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

#[test]
fn every_target_has_seeds_and_survives_them() {
    for target in TARGETS {
        let seeds = (target.seeds)();
        assert!(!seeds.is_empty(), "{} has no seeds", target.name);
        assert!(folder("fuzz_targets").join(target.name).with_extension("rs").exists());
        seeds.iter().for_each(|seed| (target.run)(seed));
    }
}

#[test]
#[cfg_attr(
    not(fuzzing),
    ignore = "checksums would stop these inputs: use `cargo xtask fuzz --replay`"
)]
fn no_regression_comes_back() {
    let paths = testdata::files_below(&folder("regressions"));
    assert!(!paths.is_empty());
    for path in paths {
        println!("{}", path.display());
        let target = TARGETS.iter().find(|it| path.parent().unwrap().ends_with(it.name)).unwrap();
        (target.run)(&fs::read(path).unwrap());
    }
}

/// `MUTATIONS` says how many each target gets.
#[test]
fn the_other_formats_survive_seeded_mutations() {
    let count = std::env::var("MUTATIONS").map_or(200, |count| count.parse().unwrap());
    let mut state = 1u64;
    let mut below = |bound: usize| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % bound
    };
    for target in
        TARGETS.iter().filter(|it| ["hdf4", "dmrpp", "eos5", "archive"].contains(&it.name))
    {
        for mut input in (target.seeds)().into_iter().cycle().take(count) {
            for _ in 0..1 << below(4) {
                // Structures lie at both ends of these files, and values between.
                let (length, at) = (input.len(), below(input.len().min(6000)));
                let at = if below(2) == 0 { at } else { length - 1 - at };
                input[at] = [0, 1, 0xff, b'0' + below(10) as u8, below(256) as u8][below(5)];
            }
            (target.run)(&input);
        }
    }
}
