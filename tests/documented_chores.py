"""Runs each `cargo`, `pip` and `npm` command of the README and the manual: `cargo xtask docs`.

They take many minutes, so plain pytest leaves this file out. test_docs.py runs the other examples.
"""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

import pytest
import xarray as xr

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", ROOT / "js/README.md", *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"(?:\$ )?((?:cargo|pip|npm) [^#]+)")

# The same chores on less work.
SHORTENED = {
    "cargo xtask fuzz": "cargo xtask fuzz 1",
    "cargo xtask fuzz 600 index file": "cargo xtask fuzz 1 index file",
    "cargo xtask wheel bench [ROW...]": "cargo xtask wheel bench --scale 0.01 --runs 1",
}
LONG = re.compile(r"cargo xtask (fuzz|(\w+ )?bench)")
CHECKS = {}


def commands_in(page):
    text = page.read_text()
    lines = "\n".join(FENCED.findall(text)).splitlines()
    spans = re.findall(r"`([^`]+)`", FENCED.sub("", text))
    return [" ".join(found[1].split()) for it in lines + spans if (found := COMMAND.match(it))]


def is_a_step_of_ci(command):
    steps = (ROOT / ".ci/run").read_text().splitlines()
    stages = re.findall(r'"(xtask [^"]+)"', (ROOT / "xtask/src/test.rs").read_text())
    return command.removesuffix(" --all") in steps + [f"cargo {stage}" for stage in stages]


DOCUMENTED = dict.fromkeys(command for page in PAGES for command in commands_in(page))


def run(command, cwd=ROOT, **variables):
    """Run it as a shell would, and give what it printed."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    options = {"cwd": cwd, "env": environment, "stdout": subprocess.PIPE, "text": True}
    done = subprocess.run(command, shell=True, check=False, **options)
    assert done.returncode == 0, done.stdout
    return done.stdout


def checks(start):
    """Registers the way to run and check the commands that start so."""
    return lambda check: CHECKS.setdefault(start, check)


@checks("cargo run ")
def main_job(command, _):
    days = xr.open_mfdataset(sorted(ROOT.glob("testdata/samples/days/*.nc")), engine="netcdf4")
    # Cargo finds the workspace from any folder in it.
    (ROOT / "target").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=ROOT / "target") as folder:
        Path(folder, "testdata").symlink_to(ROOT / "testdata")
        run(command, folder)
        xr.testing.assert_equal(xr.open_dataset(f"{folder}/all.json", engine="kerchunk"), days)


@checks("cargo install ")
def install(command, folder):
    run(command, CARGO_INSTALL_ROOT=folder)
    assert "tas" in run("hdfref ls testdata/samples/days/day_1.nc", PATH=folder / "bin")


@checks("cargo doc ")
def library_manual(command, _):
    page = run(command, BROWSER="echo").strip()
    assert "ReferenceSet" in Path(page).read_text()


@checks("pip install ")
def python_package(command, folder):
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    path = f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"
    run(command, PATH=path)
    job = [ROOT / "crates/hdfref-py/tests/main_job.py", ROOT / "testdata/samples"]
    subprocess.run([folder / "bin/python", *job], cwd=folder, check=True)


@checks("npm pack")
def tarball(command, folder):
    name = run(command, ROOT / "js", npm_config_pack_destination=folder).strip()
    assert ".wasm" in run(f"tar -tf {name}", folder)


@checks("cargo xtask bench")
def benchmark(command, folder):
    """One row, since the peers need minutes for most. No time is judged."""
    command = f"{command.removesuffix(' [ROW...]')} element --docs {folder}"
    page = Path(shutil.copy(ROOT / "docs/performance.md", folder))
    assert run(command).strip().splitlines()[-1] in page.read_text().splitlines()
    assert "read one element" in (folder / "performance.svg").read_text()


def serve(command):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = str(probe.getsockname()[1])
    words = command.replace("[PORT]", port).split()
    options = {"stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(words, cwd=ROOT, **options) as server:
        try:
            printed = (re.search(r"http://localhost:\d+", line) for line in server.stdout)
            url = next(filter(None, printed))[0]
            assert "[PORT]" not in command or url.endswith(port)
            assert b"<title>hdfref" in urllib.request.urlopen(url).read()
            assert urllib.request.urlopen(f"{url}/wasm_files_bg.wasm").read(4) == b"\0asm"
        finally:
            os.killpg(server.pid, signal.SIGTERM)


def marked(command):
    return pytest.param(command, marks=[pytest.mark.long] if LONG.match(command) else [])


def test_no_special_case_outlives_its_command():
    assert SHORTENED.keys() <= DOCUMENTED.keys()
    assert all(any(command.startswith(start) for command in DOCUMENTED) for start in CHECKS)


@pytest.mark.parametrize("command", [marked(it) for it in DOCUMENTED if not is_a_step_of_ci(it)])
def test_the_command_works(command, tmp_path):
    if command.removesuffix(" [PORT]") == "cargo xtask web":
        serve(command)
    elif check := next((CHECKS[start] for start in CHECKS if command.startswith(start)), None):
        check(command, tmp_path)
    else:
        run(SHORTENED.get(command, command))
