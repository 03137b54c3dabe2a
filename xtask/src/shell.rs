//! Runs other programs from the project's root.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};

/// The project's root.
pub(crate) fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(1).map(Path::to_owned).unwrap_or_default()
}

/// Where cargo builds.
pub(crate) fn target() -> PathBuf {
    root().join(std::env::var_os("CARGO_TARGET_DIR").unwrap_or_else(|| "target".into()))
}

/// `program` with the arguments in `words`, which are split at spaces, to run in the root.
pub(crate) fn command(program: impl AsRef<OsStr>, words: &str) -> Command {
    let mut command = Command::new(program);
    command.args(words.split_whitespace()).current_dir(root());
    command.env("AWS_EC2_METADATA_DISABLED", "true").env("PYTHONDONTWRITEBYTECODE", "1");
    command
}

/// The same for cargo.
pub(crate) fn cargo(words: &str) -> Command {
    command("cargo", words)
}

/// Whether `program` is on the PATH.
pub(crate) fn is_installed(program: &str) -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let name = format!("{program}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&path).any(|folder| folder.join(&name).is_file())
}

/// Ways to run a command that fail unless it succeeds.
pub(crate) trait Run {
    /// Shows the command, lets it print, and shows its time if that was long.
    fn run(&mut self) -> Result<()>;

    /// What it prints to stdout.
    fn read(&mut self) -> Result<String>;

    /// Puts `folder` first on its PATH.
    fn path_first(&mut self, folder: &Path) -> Result<&mut Self>;
}

impl Run for Command {
    fn run(&mut self) -> Result<()> {
        eprintln!("$ {}", shown(self));
        let start = Instant::now();
        let status = self.status().with_context(|| format!("cannot start {}", shown(self)))?;
        if let seconds @ 10.. = start.elapsed().as_secs() {
            eprintln!("[{seconds} s] {}", shown(self));
        }
        ensure!(status.success(), "{} failed: {status}", shown(self));
        Ok(())
    }

    fn read(&mut self) -> Result<String> {
        let output = self.stderr(Stdio::inherit()).output();
        let output = output.with_context(|| format!("cannot start {}", shown(self)))?;
        ensure!(output.status.success(), "{} failed: {}", shown(self), output.status);
        Ok(String::from_utf8(output.stdout)?)
    }

    fn path_first(&mut self, folder: &Path) -> Result<&mut Self> {
        let own = self.get_envs().find(|(name, _)| *name == "PATH").and_then(|(_, path)| path);
        let path =
            own.map(OsStr::to_owned).or_else(|| std::env::var_os("PATH")).unwrap_or_default();
        let folders = [folder.to_owned()].into_iter().chain(std::env::split_paths(&path));
        Ok(self.env("PATH", std::env::join_paths(folders)?))
    }
}

fn shown(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(OsStr::to_string_lossy).collect::<Vec<_>>().join(" ")
}
