//! Installs the programs that tests need, outside the checkout so that they are fetched once.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::shell::{Run, command, is_installed, root};

/// The first release for which conda-forge has every standard library that we need.
const CONDA_RUST: &str = "1.96.0";

/// Where tools are kept: `HDFREF_TOOLS`, else `~/.cache/hdfref-tools`.
pub(crate) fn folder() -> Result<PathBuf> {
    let cache = || Some(std::env::home_dir()?.join(".cache/hdfref-tools"));
    std::env::var_os("HDFREF_TOOLS")
        .map(PathBuf::from)
        .or_else(cache)
        .context("set HDFREF_TOOLS to a folder")
}

/// The folder `name` among the tools, made by `install` unless it was already, from `recipe`.
pub(crate) fn installed(
    name: &str,
    recipe: &str,
    install: impl FnOnce(&PathBuf) -> Result<()>,
) -> Result<PathBuf> {
    let prefix = folder()?.join(name);
    let record = prefix.join("recipe.txt");
    if fs::read_to_string(&record).ok().as_deref() != Some(recipe) {
        fs::create_dir_all(folder()?)?;
        install(&prefix)?;
        fs::write(record, recipe)?;
    }
    Ok(prefix)
}

/// The `bin` folder of the conda-forge `packages`, which are split at spaces.
pub(crate) fn conda(name: &str, packages: &str) -> Result<PathBuf> {
    let install = |prefix: &PathBuf| {
        let manager =
            ["micromamba", "mamba", "conda"].into_iter().find(|manager| is_installed(manager));
        let manager = manager
            .with_context(|| format!("install micromamba, which then fetches {packages}"))?;
        if prefix.exists() {
            fs::remove_dir_all(prefix)?;
        }
        command(manager, "create --quiet --yes --override-channels --channel conda-forge --prefix")
            .arg(prefix)
            .args(packages.split_whitespace())
            .run()
    };
    Ok(installed(name, packages, install)?.join("bin"))
}

/// The folder of a compiler for `targets`, unless the usual one has them or rustup can add them.
pub(crate) fn rust_for(name: &str, targets: &[&str]) -> Result<Option<PathBuf>> {
    let is_at_hand = |target: &&str| {
        let libraries = command("rustc", "--print target-libdir --target").arg(target).read();
        libraries.is_ok_and(|folder| Path::new(folder.trim()).exists())
            || (is_installed("rustup") && command("rustup", "target add").arg(target).run().is_ok())
    };
    if targets.iter().all(is_at_hand) {
        return Ok(None);
    }
    let libraries = targets.iter().map(|target| format!(" rust-std-{target}={CONDA_RUST}"));
    conda(name, &format!("rust={CONDA_RUST}{}", libraries.collect::<String>())).map(Some)
}

/// Gives `command` GDAL's programs, with the drivers for HDF4 and Parquet.
pub(crate) fn with_gdal(command: &mut Command) -> Result<&mut Command> {
    let bin = conda("gdal", "libgdal-hdf4=3.12 libgdal-arrow-parquet=3.12")?;
    command.env("GDAL_DRIVER_PATH", bin.join("../lib/gdalplugins")).path_first(&bin)
}

/// The folder with the programs of npm's `package`.
pub(crate) fn npm(name: &str, package: &str) -> Result<PathBuf> {
    let install = |prefix: &PathBuf| {
        command("npm", "install --silent --no-audit --no-fund --ignore-scripts --prefix")
            .arg(prefix)
            .arg(package)
            .run()
    };
    Ok(installed(name, package, install)?.join("node_modules/.bin"))
}

/// The `bin` folder of a Python environment that holds `tests/requirements.txt`.
pub(crate) fn python_bin() -> Result<PathBuf> {
    let requirements = root().join("tests/requirements.txt");
    let install = |prefix: &PathBuf| {
        let is_recent = command("python3", "-c")
            .arg("import sys; sys.exit(sys.version_info < (3, 12))")
            .read()
            .is_ok();
        let base = if is_recent {
            "python3".into()
        } else {
            conda("python", "python=3.12")?.join("python")
        };
        command(base, "-m venv").arg(prefix).run()?;
        command(prefix.join("bin/python"), "-m pip install --quiet --requirement")
            .arg(&requirements)
            .run()
    };
    Ok(installed("venv", &fs::read_to_string(&requirements)?, install)?.join("bin"))
}

/// That environment's Python, with the arguments in `words`.
pub(crate) fn python(words: &str) -> Result<Command> {
    let bin = python_bin()?;
    let mut python = command(bin.join("python"), words);
    python.path_first(&bin)?;
    Ok(python)
}

/// Installs Debian's `packages` unless `program` is on the PATH.
pub(crate) fn system(program: &str, packages: &str) -> Result<()> {
    if is_installed(program) {
        return Ok(());
    }
    let apt =
        |words: &str| command("apt-get", words).env("DEBIAN_FRONTEND", "noninteractive").run();
    apt("update -qq")
        .and_then(|()| apt(&format!("install -qq --yes --no-install-recommends {packages}")))
        .with_context(|| format!("install {program} yourself: on Debian it is in {packages}"))
}
