//! Builds the Python wheel, and tests or measures it as users install it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::shell::{Run, command, root};
use crate::tools::{self, python};

pub(crate) fn test() -> Result<()> {
    let scratch = scratch()?;
    let scratch = scratch.path();
    let wheel = build(&scratch.join("dist"))?;
    let environment = Environment::new(scratch.join("test"))?;
    environment.install()?.arg(format!("{}[xarray]", wheel.display())).run()?;
    environment.run_main_job()?;
    environment.add_packages_of_tests()?;
    environment
        .python("-m pytest --quiet -p no:cacheprovider --numprocesses auto --dist loadfile")
        .arg(tests())
        .run()?;
    crate::acceptance::of_the_packages(&environment.0.join("bin/hdfref"), || {
        let mut python = environment.python("");
        tools::with_gdal(&mut python)?.current_dir(root());
        Ok(python)
    })
}

/// Runs benches/python.py with `args`.
pub(crate) fn bench(args: &[String]) -> Result<()> {
    let scratch = scratch()?;
    let wheel = build(&scratch.path().join("dist"))?;
    let environment = Environment::new(scratch.path().join("bench"))?;
    environment.install()?.arg("--no-deps").arg(wheel).run()?;
    environment.add_packages_of_tests()?;
    crate::bench::install_async_hdf5()?;
    environment.python("").arg(root().join("benches/python.py")).args(args).run()
}

fn scratch() -> Result<TempDir> {
    fs::create_dir_all(tools::folder()?)?;
    Ok(TempDir::with_prefix_in("wheel-", tools::folder()?)?)
}

fn tests() -> PathBuf {
    root().join("crates/hdfref-py/tests")
}

/// The wheel, built into `folder` with no C compiler to be had.
fn build(folder: &Path) -> Result<PathBuf> {
    let mut maturin = python("-m maturin build --strip --release --out")?;
    maturin.arg(folder).env("CC", "false").env("CXX", "false").run()?;
    Ok(fs::read_dir(folder)?.next().context("maturin made no wheel")??.path())
}

/// A new, empty Python environment outside the checkout.
struct Environment(PathBuf);

impl Environment {
    fn new(prefix: PathBuf) -> Result<Self> {
        python("-m venv --without-pip")?.arg(&prefix).run()?;
        Ok(Self(prefix))
    }

    fn python(&self, words: &str) -> Command {
        let mut python = command(self.0.join("bin/python"), words);
        python.current_dir(&self.0).env_remove("PYTHONPATH");
        python
    }

    fn install(&self) -> Result<Command> {
        let mut pip = python("-m pip --python")?;
        pip.arg(&self.0).args(["install", "--quiet", "--no-compile"]).current_dir(&self.0);
        pip.env_remove("PYTHONPATH");
        Ok(pip)
    }

    fn run_main_job(&self) -> Result<()> {
        self.python("").arg(tests().join("main_job.py")).arg(root().join("testdata/samples")).run()
    }

    /// Puts the tools' packages, which have the tested versions, before its own.
    fn add_packages_of_tests(&self) -> Result<()> {
        let site = "import sysconfig; print(sysconfig.get_path('purelib'))";
        let (own, tools) = (self.python("-c").arg(site).read()?, python("-c")?.arg(site).read()?);
        let line = format!("import sys; sys.path.insert(0, {:?})\n", tools.trim());
        Ok(fs::write(Path::new(own.trim()).join("tests.pth"), line)?)
    }
}
