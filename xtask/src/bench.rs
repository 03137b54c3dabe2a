//! Builds hdfref and its Rust peers, and runs the benchmarks.

use anyhow::Result;

use crate::shell::{Run, cargo, target};
use crate::test::release_binary;
use crate::tools::{self, python};

pub(crate) fn run(args: &[String]) -> Result<()> {
    let binary = release_binary()?;
    cargo("build --locked --release --manifest-path benches/rust/Cargo.toml --target-dir")
        .arg(target())
        .run()?;
    tools::system("time", "time")?;
    tools::system("nccopy", "netcdf-bin")?;
    install_async_hdf5()?;
    let timer = target().join("release/hdfref-bench");
    let mut bench = python("benches/run.py")?;
    bench.path_first(&tools::conda("minio", "minio-server")?)?;
    bench.args(args).env("HDFREF", binary).env("HDFREF_BENCH", timer).run()
}

/// The one Python peer that no test needs.
pub(crate) fn install_async_hdf5() -> Result<()> {
    python("-m pip install --quiet async-hdf5==0.1.0")?.run()
}
