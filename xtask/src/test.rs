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
        python("-m pytest --quiet")?.env("HDFREF", &binary).path_first(&minio)?.run()?;
        crate::acceptance::run(&binary)?;
        crate::fuzz::replay()?;
        crate::wheel::test()?;
        crate::web::test()?;
        crate::dist::test()?;
    }
    Ok(())
}

/// Builds the command with no C compiler to be had.
pub(crate) fn release_binary() -> Result<PathBuf> {
    // Naming the wheel's crate gives the dependencies its features too, so they are built once.
    let mut build = cargo("build --locked --release --bins -p hdfref-cli -p hdfref-py");
    build.env("CC", "false").env("CXX", "false").run()?;
    Ok(target().join("release").join(format!("hdfref{}", std::env::consts::EXE_SUFFIX)))
}
