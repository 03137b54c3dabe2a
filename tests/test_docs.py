"""Every command in the README and the manual runs. Those for S3 and HTTP run against MinIO."""

import json
import os
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr
from test_remote import run_minio

ROOT = Path(__file__).resolve().parents[1]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


PAGES = [
    page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if blocks(page, "sh")
]


@pytest.fixture
def shell(hdfref, tmp_path, monkeypatch):
    """Run a script in an empty folder, where `cargo run` and `hdfref` are the binary at hand."""
    (tmp_path / "testdata").symlink_to(ROOT / "testdata")
    monkeypatch.chdir(tmp_path)

    def run(script, env=os.environ, status=0):
        script = script.replace("cargo run --release --", "hdfref")
        # documented_chores.py runs cargo itself.
        script = re.sub(r"(?m)^cargo .*", "", script)
        script = f'set -euo pipefail; hdfref() {{ "{hdfref.path}" "$@"; }}\n{script}'
        command = ["bash", "-c", script]
        done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done

    return run


def write_the_readers_files():
    """What the recipes suppose their reader to have."""
    for folder in ("radar", "granules", "runs", "cmip", "sst"):
        os.mkdir(folder)
    for number in (1, 2):
        values = np.full(3, number)
        member = xr.Dataset({"tas": ("time", values)}, {"time": [0, 1, 2]})
        member.to_netcdf(f"tas_r{number}i1p1.nc")
        scans = {"scan_time": ("scan", 10 * number + np.arange(3)), "v": ("scan", values)}
        xr.Dataset(scans | {"orbit": number}).to_netcdf(f"granules/{number}.nc")
        days = np.datetime64("2024-01-01", "ns") + np.arange(3).astype("m8[D]") * number
        run = xr.Dataset({"pr": ("time", values)}, {"time": days + np.timedelta64(number, "D")})
        run.to_netcdf(f"runs/2024010{number}00.nc")
        run.assign_attrs(source_id=f"m{number}", experiment_id="x").to_netcdf(f"cmip/{number}.nc")
        sst = {["analysed_sst", "sst"][number - 1]: ("time", [280.0], {"units": "m"})}
        xr.Dataset(sst, {"time": [number]}).to_netcdf(f"sst/{number}.nc")
        with h5py.File(f"rain_2024010{number}.h5", "w") as file:
            file["rain"], file["height"] = np.full((2, 2), number), np.eye(2)
        with h5py.File(f"radar/{number}.h5", "w") as file:
            file["dataset1/data"] = values
            file.create_group("what").attrs.update(date="20200101", time=f"0{number}0000")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_their_python(shell, page):
    write_the_readers_files()
    shell("\n".join(blocks(page, "sh")))
    if page.name == "README.md":
        [example] = blocks(page, "python")
        exec(example, {})


def test_stock_readers_get_the_files_values(shell, samples):
    page, names = ROOT / "docs/readers.md", {}
    shell("\n".join(blocks(page, "sh")))
    exec("\n".join(blocks(page, "python")), names)
    expected = xr.open_mfdataset(sorted((samples / "days").iterdir()), engine="netcdf4").tas
    for name in ("days", "tree", "group", "committed"):
        np.testing.assert_array_equal(names[name]["tas"][:], expected)
    for shown in ("from_json.txt", "from_parquet.txt"):
        np.testing.assert_array_equal(
            np.float32(json.loads(Path(shown).read_text())["values"]), expected
        )


def test_the_refusal_is_as_shown(shell):
    with h5py.File("deep.h5", "w") as file:
        file.create_group("g/" * 200)
    command, shown = blocks(ROOT / "docs/safety.md", "console")[0].splitlines()
    assert shell(command[2:], status=1).stderr.replace(f"{os.getcwd()}/", "").strip() == shown


def test_commands_for_s3_and_http(shell, samples, tmp_path):
    page = ROOT / "docs/remote.md"
    with run_minio(tmp_path / "minio") as minio:
        minio.files.mkdir("bucket")
        for day in (samples / "days").iterdir():
            minio.files.pipe_file(f"bucket/run/january/{day.name}", day.read_bytes())
        minio.files.pipe_file("bucket/data/granule.h5", (samples / "days/day_1.nc").read_bytes())
        minio.allow_anyone("bucket", "s3:GetObject", "s3:ListBucket")
        [commands] = blocks(page, "console")
        script = commands.replace("$ ", "").replace("https://example.org", f"{minio.url}/bucket")
        assert "tas" in shell(script, minio.environment()).stdout

        [call] = blocks(page, "python")
        here = {"endpoint_url": minio.url, "anon": True}
        opened = eval(call.replace("True}", "True, **here}"), {"xr": xr, "here": here})
        first = xr.load_dataset(samples / "days/day_1.nc", engine="netcdf4")
        np.testing.assert_array_equal(opened.tas[:1], first.tas)
