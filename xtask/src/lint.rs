//! Formatting, lints, licences, and the proof that no C is built.

use anyhow::{Result, ensure};

use crate::shell::{Run, cargo, command, root, target};
use crate::tools::python;

/// Licences that a dependency may be used under.
const LICENCES: [&str; 12] = [
    "0BSD",
    "Apache-2.0",
    "Apache-2.0 WITH LLVM-exception",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "CDLA-Permissive-2.0",
    "ISC",
    "MIT",
    "MIT-0",
    "Unicode-3.0",
    "Zlib",
    "bzip2-1.0.6",
];

/// Crates whose job is to compile or bind C.
const C_BUILDERS: [&str; 3] = ["bindgen", "cc", "cmake"];

pub(crate) fn run() -> Result<()> {
    cargo("fmt --all --check").run()?;
    cargo("clippy --locked --workspace --all-targets --all-features -- -D warnings").run()?;
    cargo("clippy --locked --package hdfref --no-default-features -- -D warnings").run()?;
    cargo("doc --locked --no-deps --all-features --package hdfref --package hdfref-parse")
        .env("RUSTDOCFLAGS", "-D warnings")
        .run()?;
    for apart in ["fuzz", "benches/rust"] {
        let manifest = format!("--manifest-path {apart}/Cargo.toml");
        cargo(&format!("fmt {manifest} --check")).run()?;
        let clippy = format!("clippy --locked {manifest} --all-targets -- -D warnings");
        cargo(&clippy).env("CARGO_TARGET_DIR", target()).run()?;
    }
    dependencies()?;
    python("-m ruff check")?.run()?;
    python("-m ruff format --check")?.run()?;
    type_check_python()
}

/// Checks each folder of Python that is not a test.
fn type_check_python() -> Result<()> {
    let files = command("git", "ls-files *.py").read()?;
    let is_source =
        |file: &&str| !file.split('/').any(|part| part == "tests") && root().join(file).exists();
    let mut folders: Vec<&str> =
        files.lines().filter(is_source).filter_map(|file| Some(file.rsplit_once('/')?.0)).collect();
    folders.sort_unstable();
    folders.dedup();
    folders.into_iter().try_for_each(|folder| python("-m mypy")?.arg(folder).run())
}

fn dependencies() -> Result<()> {
    let tree = "tree --locked --workspace --exclude xtask --all-features --edges normal,build --prefix none --format {p}|{l}|";
    for line in cargo(tree).read()?.lines().filter(|line| !line.is_empty()) {
        let mut fields = line.split('|');
        let (package, licence) =
            (fields.next().unwrap_or_default(), fields.next().unwrap_or_default());
        let name = package.split(' ').next().unwrap_or_default();
        ensure!(
            !C_BUILDERS.contains(&name),
            "{package} builds C: `cargo tree -i {name}` shows what needs it"
        );
        ensure!(is_allowed(licence), "{package} has the licence {licence:?}, which is not allowed");
    }
    Ok(())
}

fn is_allowed(licence: &str) -> bool {
    let expression = spdx::Expression::parse_mode(licence, spdx::ParseMode::LAX);
    expression.is_ok_and(|expression| {
        expression.evaluate(|it| LICENCES.contains(&it.to_string().as_str()))
    })
}

#[cfg(test)]
mod tests {
    use super::is_allowed;

    #[test]
    fn one_allowed_choice_is_enough_but_every_demand_counts() {
        assert!(
            is_allowed("MIT/Apache-2.0") && is_allowed("(MIT OR GPL-3.0-only) AND Unicode-3.0")
        );
        assert!(
            !is_allowed("AGPL-3.0-only") && !is_allowed("MIT AND GPL-3.0-only") && !is_allowed("")
        );
    }
}
