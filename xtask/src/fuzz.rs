//! A fuzzing campaign, the parser's coverage under its corpus, and the replay of its findings.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::shell::{Run, cargo, command, root, target};
use crate::tools;

const USAGE: &str = "usage: cargo xtask fuzz [SECONDS [TARGET...] | --coverage | --replay]";
const CARGO_FUZZ: &str = "cargo-fuzz@0.13.2";
/// The share of the parser's lines that a corpus has to reach.
const LEAST_COVERAGE: f64 = 90.0;

pub(crate) fn run(args: &[String]) -> Result<()> {
    match args {
        [flag] if flag == "--replay" => replay(),
        [flag] if flag == "--coverage" => coverage(),
        [] => campaign(60, &[]),
        [seconds, names @ ..] => campaign(seconds.parse().context(USAGE)?, names),
    }
}

/// Runs the targets over their seeds and regressions, without libFuzzer.
fn replay() -> Result<()> {
    plain("test --tests", "replay", "").run()
}

/// A cargo command for the targets' bodies alone. `cfg(fuzzing)` turns checksums off.
fn plain(words: &str, folder: &str, flags: &str) -> Command {
    let mut command = cargo(words);
    command.args(["--manifest-path", "fuzz/Cargo.toml", "--no-default-features", "--target-dir"]);
    command
        .arg(target().join("fuzz").join(folder))
        .env("RUSTFLAGS", format!("--cfg fuzzing {flags}"));
    command
}

/// Runs the corpus tool, built to record coverage into `profile`.
fn corpus(action: &str, profile: &str) -> Result<PathBuf> {
    let folder = target().join("fuzz/coverage");
    let scratch = folder.join("other.profraw");
    plain("build --example corpus", "coverage", "-C instrument-coverage")
        .env("LLVM_PROFILE_FILE", scratch)
        .run()?;
    let program = folder.join("debug/examples/corpus");
    command(&program, action)
        .arg("fuzz/corpus")
        .env("LLVM_PROFILE_FILE", folder.join(profile))
        .run()?;
    Ok(program)
}

/// Fuzzes each target for `seconds`, adding to `fuzz/corpus`.
fn campaign(seconds: u32, names: &[String]) -> Result<()> {
    ensure!(seconds > 0, USAGE);
    let install = |prefix: &PathBuf| {
        cargo("install --locked --debug --root").arg(prefix).arg(CARGO_FUZZ).run()
    };
    let program = tools::installed("cargo-fuzz", CARGO_FUZZ, install)?.join("bin/cargo-fuzz");
    let all = command(&program, "list").read()?;
    let names: Vec<&str> = if names.is_empty() {
        all.lines().collect()
    } else {
        names.iter().map(String::as_str).collect()
    };
    corpus("seed", "other.profraw")?;
    // The product is safe Rust, so overflow checks and assertions find more than a sanitizer would.
    let options = "run --sanitizer none --debug-assertions --codegen-units 16";
    let limits = format!("-- -max_total_time={seconds} -timeout=10 -max_len=65536");
    let mut failed = Vec::new();
    for name in names {
        if let Err(error) = command(&program, &format!("{options} {name} {limits}")).run() {
            eprintln!("{error}");
            failed.push(name);
        }
    }
    if !failed.is_empty() {
        bail!("see fuzz/artifacts for the findings of {}", failed.join(", "));
    }
    coverage()
}

/// Prints the parser's line coverage under the corpus.
fn coverage() -> Result<()> {
    let version = command("rustc", "-vV").read()?;
    let llvm =
        version.lines().find_map(|line| line.strip_prefix("LLVM version: ")?.split('.').next());
    let tools =
        tools::conda("llvm", &format!("llvm-tools={}", llvm.context("rustc names no LLVM")?))?;
    corpus("seed", "other.profraw")?;
    let program = corpus("replay", "corpus.profraw")?;
    let merged = target().join("fuzz/coverage/corpus.profdata");
    command(tools.join("llvm-profdata"), "merge --sparse --output")
        .arg(&merged)
        .arg(merged.with_extension("profraw"))
        .run()?;
    let report = command(
        tools.join("llvm-cov"),
        "report --show-region-summary=false --show-branch-summary=false --instr-profile",
    )
    .args([merged, program, fs::canonicalize(root().join("crates/hdfref-parse/src"))?])
    .read()?;
    print!("{report}");
    let total = report.split_whitespace().last().and_then(|word| word.strip_suffix('%'));
    let percent: f64 = total.context("llvm-cov gave no total")?.parse()?;
    ensure!(percent >= LEAST_COVERAGE, "the corpus reaches only {percent}% of the parser's lines");
    Ok(())
}
