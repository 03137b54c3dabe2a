//! The tests: Rust's alone, or everything.

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::shell::{Run, cargo, target};
use crate::tools::{self, python};

pub(crate) fn run(args: &[String]) -> Result<()> {
    let all = match args {
        [] => false,
        [flag] if flag == "--all" => true,
        _ => bail!("usage: cargo xtask test [--all]"),
    };
    // A fixed seed, so that a run fails only for a change in the code.
    cargo("test --locked --workspace --all-features").env("PROPTEST_RNG_SEED", "1").run()?;
    if all {
        let binary = release_binary()?;
        tools::system("h5dump", "hdf5-tools")?;
        tools::system("ncdump", "netcdf-bin")?;
        let minio = tools::conda("minio", "minio-server")?;
        let azurite = tools::npm("azurite", "azurite@3.35.0")?;
        let gdal = tools::gdal()?;
        let mut pytest = python("-m pytest --quiet")?;
        pytest.env("HDFREF", &binary).path_first(&minio)?.path_first(&azurite)?;
        pytest.path_first(&gdal)?.run()?;
        crate::acceptance::of_the_command(&binary, || python(""))?;
        for stage in ["xtask fuzz --replay", "xtask web test", "xtask wheel", "xtask dist test"] {
            cargo(stage).run()?;
        }
    }
    Ok(())
}

/// Runs the documented commands that build and install, apart from the stages above.
pub(crate) fn docs(args: &[String]) -> Result<()> {
    python("-m pytest --verbose --durations=0 tests/documented_chores.py")?.args(args).run()
}

/// Builds the command with no C compiler to be had.
pub(crate) fn release_binary() -> Result<PathBuf> {
    cargo("build --locked --release").env("CC", "false").env("CXX", "false").run()?;
    Ok(target().join("release").join(format!("hdfref{}", std::env::consts::EXE_SUFFIX)))
}
