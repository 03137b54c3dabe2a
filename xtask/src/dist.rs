//! The static binary with its completions and man pages, and the checks of how hdfref is shipped.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::shell::{Run, cargo, command, root, target};
use crate::tools;

/// The crates that are published, each after those that it needs.
const CRATES: [&str; 13] = [
    "hdfref-core",
    "hdfref-parse",
    "hdfref-codec",
    "hdfref-io",
    "hdfref-model",
    "hdfref-cf",
    "hdfref-read",
    "hdfref-combine",
    "hdfref-lower",
    "hdfref-emit",
    "hdfref-pack",
    "hdfref",
    "hdfref-cli",
];
/// Crates that the library must not need with its default features off.
const OPTIONAL: [&str; 6] = ["flatbuffers", "memmap2", "parquet", "rayon", "rustls", "tokio"];
/// Systems that the command must compile for, though it cannot be run for them here.
const OTHER_TARGETS: [&str; 2] = ["x86_64-pc-windows-msvc", "aarch64-apple-darwin"];

/// Builds `target/dist`, and gives the binary in it.
pub(crate) fn build() -> Result<PathBuf> {
    let dist = target().join("dist");
    fs::create_dir_all(&dist)?;
    let name = format!("hdfref{}", std::env::consts::EXE_SUFFIX);
    // The flag matters only to the last link, so crates that are built already serve as they are.
    let mut link = cargo("rustc --locked --release --package hdfref-cli --bin hdfref");
    link.args(["--", "-Ctarget-feature=+crt-static", "-Cstrip=symbols"])
        .env("CC", "false")
        .run()?;
    fs::copy(target().join("release").join(&name), dist.join(&name))?;
    // With the features of the tests, whose build then serves.
    cargo("build --locked --workspace --all-features --example manuals").run()?;
    command(target().join("debug/examples/manuals"), "").arg(&dist).run()?;
    for file in ["README.md", "LICENSE-APACHE", "LICENSE-MIT"] {
        fs::copy(root().join(file), dist.join(file))?;
    }
    Ok(dist.join(name))
}

pub(crate) fn test() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let binary = build()?;
    if cfg!(target_os = "linux") {
        runs_alone(&binary, &scratch.path().join("root"))?;
    }
    stays_small()?;
    compiles_elsewhere()?;
    let packages = CRATES.map(|name| format!("--package {name}")).join(" ");
    cargo(&format!("package --locked --quiet --allow-dirty --no-verify {packages}")).run()
}

/// Does the main job in a root that holds nothing but the binary and the data.
fn runs_alone(binary: &Path, jail: &Path) -> Result<()> {
    fs::create_dir_all(jail.join("days"))?;
    fs::copy(binary, jail.join("hdfref"))?;
    for day in fs::read_dir(root().join("testdata/samples/days"))? {
        let day = day?;
        fs::copy(day.path(), jail.join("days").join(day.file_name()))?;
    }
    let is_root = command("id", "-u").read()?.trim() == "0";
    for job in ["combine /days --concat time -o /all.json", "verify /all.json --deep"] {
        let mut jailed = if is_root {
            command("chroot", "")
        } else {
            command("unshare", "--map-root-user chroot")
        };
        jailed.arg(jail).arg("/hdfref").args(job.split(' ')).run()?;
    }
    Ok(())
}

fn stays_small() -> Result<()> {
    let tree =
        cargo("tree --locked --package hdfref --no-default-features --edges normal --prefix none")
            .read()?;
    for name in tree.lines().filter_map(|line| line.split(' ').next()) {
        ensure!(
            !OPTIONAL.contains(&name),
            "hdfref needs {name} even with its default features off"
        );
    }
    Ok(())
}

fn compiles_elsewhere() -> Result<()> {
    let mut check = cargo("check --locked --quiet --package hdfref-cli");
    if let Some(compiler) = tools::rust_for("rust-systems", &OTHER_TARGETS)? {
        check.path_first(&compiler)?;
    }
    check.args(OTHER_TARGETS.map(|name| format!("--target={name}")));
    check.arg("--target-dir").arg(target().join("systems")).run()
}
