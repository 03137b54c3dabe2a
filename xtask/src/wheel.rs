//! Builds the Python wheel, and tests or measures it as users install it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use tempfile::TempDir;

use crate::shell::{Run, cargo, command, root, target};
use crate::tools::{self, python};

pub(crate) fn test() -> Result<()> {
    let scratch = scratch()?;
    let scratch = scratch.path();
    let wheel = build(&scratch.join("dist"))?;
    let from_wheel = Environment::new(scratch.join("from-wheel"))?;
    from_wheel.install()?.arg(format!("{}[xarray]", wheel.display())).run()?;
    from_wheel.run_main_job()?;
    from_wheel.add_packages_of_tests()?;
    from_wheel.python("-m pytest --quiet -p no:cacheprovider").arg(tests()).run()?;
    let gdal = tools::gdal()?;
    crate::acceptance::of_the_packages(&from_wheel.0.join("bin/hdfref"), || {
        let mut python = from_wheel.python("");
        python.current_dir(root()).path_first(&gdal)?;
        Ok(python)
    })?;

    let from_git = Environment::new(scratch.join("from-git"))?;
    let settings = format!("build-args={}", unoptimised()?);
    let clone = scratch.join("repository");
    commit_checkout(&clone)?;
    let requirement = format!("hdfref[xarray] @ git+file://{}", clone.display());
    from_git.install()?.args(["--config-settings", &settings, &requirement]).run()?;
    from_git.run_main_job()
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

/// Cargo's flags to leave unoptimised what a clone has to compile again: our own crates and PyO3.
/// So it does that quickly, reuses the other crates, and overwrites nothing of the real build.
fn unoptimised() -> Result<String> {
    let tree = cargo("tree --locked --package hdfref-py --edges normal --prefix none").read()?;
    let mut names: Vec<&str> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    names.retain(|name| name.starts_with("hdfref") || ["pyo3", "pyo3-ffi"].contains(name));
    names.sort_unstable();
    names.dedup();
    let flag = |name: &&str| format!("--config profile.release.package.{name}.opt-level=0");
    Ok(names.iter().map(flag).collect::<Vec<_>>().join(" "))
}

/// Makes a repository whose one commit is the checkout as it is now, which need not be committed.
fn commit_checkout(folder: &Path) -> Result<()> {
    command("git", "init --quiet --bare").arg(folder).run()?;
    let git = |words| {
        let mut git = command("git", "-c user.name=xtask -c user.email=xtask@localhost");
        git.arg("--git-dir").arg(folder).arg("--work-tree").arg(root());
        git.args(str::split_whitespace(words)).run()
    };
    git("add --all")?;
    git("commit --quiet --no-gpg-sign --no-verify --message checkout")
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
        pip.env("CARGO_TARGET_DIR", target()).env_remove("PYTHONPATH");
        pip.env("CC", "false").env("CXX", "false");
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
