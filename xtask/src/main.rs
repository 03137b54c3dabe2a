//! The project's chores: `cargo xtask TASK`.

mod acceptance;
mod bench;
mod dist;
mod fuzz;
mod lint;
mod shell;
mod test;
mod tools;
mod web;
mod wheel;

use anyhow::{Result, bail};

const USAGE: &str = "usage: cargo xtask TASK
  test [--rest | --all]
                the Rust tests; those that need Python, a server or a browser; or both
  bench [ROW...]
                hdfref beside its peers
  dist [test]   a static binary with completions and man pages, in target/dist; or its checks
  docs [--all]  runs the cargo, pip and npm commands of the manual; --all adds fuzzing and benchmarks
  fuzz [SECONDS [TARGET...] | --coverage | --replay]
                a campaign and its coverage, or the replay of past findings
  web [PORT | build | test | bench]
                serves the browser page, or builds, tests or measures it and the npm package
  wheel [bench [ROW...]]
                builds the Python wheel, and tests it in a clean environment or measures it
  lint          formatting, lints, types and licences";

fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("test", rest)) => test::run(rest),
        Some(("fuzz", rest)) => fuzz::run(rest),
        Some(("web", rest)) => web::serve(rest),
        Some(("lint", [])) => lint::run(),
        Some(("bench", rest)) => bench::run(rest),
        Some(("docs", rest)) => test::docs(rest),
        Some(("dist", [])) => dist::build().map(drop),
        Some(("dist", [word])) if word == "test" => dist::test(),
        Some(("wheel", [])) => wheel::test(),
        Some(("wheel", [word, rest @ ..])) if word == "bench" => wheel::bench(rest),
        _ => bail!(USAGE),
    }
}
