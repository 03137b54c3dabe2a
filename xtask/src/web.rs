//! The npm package and the page: building, testing, measuring and serving them.

use std::fs;
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use crate::shell::{Run, cargo, command, is_installed, root, target};
use crate::tools;

const USAGE: &str = "usage: cargo xtask web [PORT | build | test | bench]";
const TARGET: &str = "wasm32-unknown-unknown";
/// The version in crates/hdfref-wasm/Cargo.toml.
const BINDGEN: &str = "0.2.130";
/// The libraries whose code is in the page.
const BUNDLED: [&str; 4] = ["d3-array", "d3-color", "d3-interpolate", "d3-scale-chromatic"];
const PEERS: &str = "h5wasm@0.10.3 jsfive@0.4.2";

/// Serves the page on loopback, or does the other chore that `args` name.
pub(crate) fn serve(args: &[String]) -> Result<()> {
    let port: u16 = match args {
        [] => 8000,
        [word] if word == "build" => return build(),
        [word] if word == "test" => return test(),
        [word] if word == "bench" => return bench(),
        [port] => port.parse().context(USAGE)?,
        _ => bail!(USAGE),
    };
    build()?;
    let mut server = npm(&format!("exec --no -- sirv site --dev --host localhost --port {port}"));
    // It would prefer these to its flags.
    server.env_remove("HOST").env_remove("PORT").run()
}

/// Builds and lints the package and the page, and tests them in Node, Chromium and Firefox.
fn test() -> Result<()> {
    build()?;
    npm("run lint").run()?;
    tools::system("chromium", "chromium")?;
    if !is_installed("firefox") {
        tools::system("firefox-esr", "firefox-esr")?;
    }
    npm("test").env("PYTHON", tools::python_bin()?.join("python")).run()
}

fn bench() -> Result<()> {
    build()?;
    let install = |prefix: &PathBuf| {
        npm(&format!("install --no-audit --no-fund {PEERS} --prefix")).arg(prefix).run()
    };
    let peers = tools::installed("web-peers", PEERS, install)?;
    let files = target().join("web-bench");
    tools::python("js/bench/workloads.py")?.arg(&files).run()?;
    command("node", "js/bench/run.js").arg(peers).arg(files).run()
}

/// Makes the package in js/dist and the page in js/site.
fn build() -> Result<()> {
    ensure!(is_installed("node"), "install Node.js 20.16 or later, with npm");
    let js = root().join("js");
    let (dist, site) = (js.join("dist"), js.join("site"));
    for folder in [&dist, &site].into_iter().filter(|folder| folder.exists()) {
        fs::remove_dir_all(folder)?;
    }
    let compiler = tools::rust_for("rust-wasm", &[TARGET])?;
    let (bindgen, compiler) = (bindgen()?, compiler.as_deref());
    let make = |feature: &str| {
        command(&bindgen, "--target web --remove-name-section --remove-producers-section")
            .args(["--out-name", &format!("wasm_{feature}"), "--out-dir"])
            .args([&dist, &compile(feature, compiler)?])
            .run()
    };
    // Side by side, since each ends in a long link on one core.
    std::thread::scope(|scope| {
        let files = scope.spawn(|| make("files"));
        make("references").and(files.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })?;
    npm("ci --no-audit --no-fund --prefer-offline").run()?;
    npm("exec --no -- tsc").run()?;
    copy_files(&root(), &dist, |name| name.starts_with("LICENSE"))?;

    npm("exec --no -- tsc --project page").run()?;
    npm("run bundle").run()?;
    copy_files(&dist, &site, |name| name.ends_with(".wasm") || name.starts_with("LICENSE"))?;
    copy_files(&js.join("page"), &site, |name| name.ends_with(".html"))?;
    for library in BUNDLED {
        let notice = js.join("node_modules").join(library).join("LICENSE");
        fs::copy(notice, site.join(format!("LICENSE-{library}")))?;
    }
    copy_files(&root().join("testdata/samples/days"), &site.join("samples"), |_| true)
}

/// Compiles the module of one `feature`, and gives its path. `compiler` is a folder of programs.
fn compile(feature: &str, compiler: Option<&Path>) -> Result<PathBuf> {
    // A folder of its own: the compiler may not be the one that builds the rest, and the modules
    // have one file name, so in a shared folder each would make the other stale.
    let folder = target().join("wasm-build").join(feature);
    let mut build = cargo("rustc --locked --package hdfref-wasm --crate-type cdylib");
    if let Some(folder) = compiler {
        build.path_first(folder)?;
    }
    build.args((feature == "files").then_some("--no-default-features"));
    build.args(["--profile", "wasm", "--target", TARGET, "--target-dir"]).arg(&folder);
    // The stack that a native thread has, which the limit on nesting is set for.
    build.args(["--", "-Clink-arg=-zstack-size=2097152"]);
    build.env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128").run()?;
    Ok(folder.join(TARGET).join("wasm/hdfref_wasm.wasm"))
}

fn bindgen() -> Result<PathBuf> {
    let install = |prefix: &PathBuf| {
        cargo("install wasm-bindgen-cli --force --debug --bin wasm-bindgen --version")
            .args([BINDGEN, "--root"])
            .arg(prefix)
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .run()
    };
    Ok(tools::installed("wasm-bindgen", BINDGEN, install)?.join("bin/wasm-bindgen"))
}

fn npm(words: &str) -> Command {
    let mut npm = command(if cfg!(windows) { "npm.cmd" } else { "npm" }, words);
    npm.current_dir(root().join("js"));
    npm
}

fn copy_files(from: &Path, to: &Path, is_wanted: impl Fn(&str) -> bool) -> Result<()> {
    fs::create_dir_all(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        if is_wanted(&name.to_string_lossy()) {
            fs::copy(from.join(&name), to.join(&name))?;
        }
    }
    Ok(())
}
