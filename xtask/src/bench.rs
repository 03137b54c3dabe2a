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
    python("-m pip install --quiet async-hdf5==0.1.0")?.run()?;
    let timer = target().join("release/hdfref-bench");
    python("benches/run.py")?.args(args).env("HDFREF", binary).env("HDFREF_BENCH", timer).run()
}
