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
