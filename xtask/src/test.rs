//! The tests: Rust's alone, or everything.

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::acceptance;
use crate::shell::{Run, cargo, target};
use crate::tools::{self, python};

pub(crate) fn run(args: &[String]) -> Result<()> {
    match args {
        [] => in_rust(),
        [flag] if flag == "--rest" => the_rest(),
        [flag] if flag == "--all" => in_rust().and_then(|()| the_rest()),
        _ => bail!("usage: cargo xtask test [--rest | --all]"),
    }
}

fn in_rust() -> Result<()> {
    // A fixed seed, so that a run fails only for a change in the code.
    cargo("test --locked --workspace --all-features").env("PROPTEST_RNG_SEED", "1").run()
}

/// Those that need Python, a server or a browser, and those of the packages.
fn the_rest() -> Result<()> {
    let binary = release_binary()?;
    tools::system("h5dump", "hdf5-tools")?;
    tools::system("ncdump", "netcdf-bin")?;
    let mut pytest = python("-m pytest --quiet --numprocesses auto --dist loadfile")?;
    pytest.path_first(&tools::conda("minio", "minio-server")?)?;
    pytest.path_first(&tools::npm("azurite", "azurite@3.35.0")?)?;
    tools::with_gdal(&mut pytest)?.env("HDFREF", &binary).run()?;
    acceptance::of_the_command(&binary, || python(""))?;
    // The wheel's black-box checks use the npm package too, so that comes first.
    let stages = ["xtask fuzz --replay", "xtask web test", "xtask wheel", "xtask dist test"];
    stages.into_iter().try_for_each(|stage| cargo(stage).run())
}

/// Runs the documented commands that build and install, apart from the stages above.
pub(crate) fn docs(args: &[String]) -> Result<()> {
    let mut pytest = python("-m pytest --verbose --durations=0 tests/documented_chores.py")?;
    match args {
        [] => pytest.args(["-m", "not long"]).run(),
        [flag] if flag == "--all" => pytest.run(),
        _ => bail!("usage: cargo xtask docs [--all]"),
    }
}

/// Builds the command with no C compiler to be had.
pub(crate) fn release_binary() -> Result<PathBuf> {
    cargo("build --locked --release").env("CC", "false").env("CXX", "false").run()?;
    Ok(target().join("release").join(format!("hdfref{}", std::env::consts::EXE_SUFFIX)))
}
