//! The project's chores: `cargo xtask TASK`.

mod lint;
mod shell;
mod test;
mod tools;

use anyhow::{Result, bail};

const USAGE: &str = "usage: cargo xtask TASK
  test [--all]  the Rust tests; with --all also those that need Python, a server or a browser
  lint          formatting, lints, types and licences";

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("test", rest)) => test::run(rest),
        Some(("lint", [])) => lint::run(),
        _ => bail!(USAGE),
    }
}
