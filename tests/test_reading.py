"""`ls`, `read`, `chunks` and `diff` on files and on sets. h5py and netCDF4 are the oracle."""

import csv
import json
import subprocess

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr


@pytest.fixture
def run(hdfref, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def command(*words, status=0):
        done = subprocess.run(
            [hdfref.path, *map(str, words)], capture_output=True, text=True, check=False
        )
        assert done.returncode == status, done.stderr
        return done.stdout

    return command


@pytest.mark.parametrize("name", ["years.json", "years.parquet"])
def test_a_set_opens_like_a_file(run, samples, name):
    years = sorted(samples.glob("years/*.nc"))
    run("combine", *years, "--concat", "time", "-o", name)
    expected = xr.concat([xr.load_dataset(it) for it in years], "time", data_vars="minimal")
    got = json.loads(run("read", name, "tas", "--decode", "--slice", "360:370,1,2"))
    np.testing.assert_array_equal(np.float32(got), expected.tas[360:370, 1, 2])
    date = json.loads(run("read", name, "time", "--decode", "--slice", "424"))
    assert np.datetime64(date) == expected.time.values[424]
    [listed] = json.loads(run("ls", "--json", name, "tas"))["objects"]
    assert listed["shape"] == list(expected.tas.shape)
    assert run("chunks", name, "tas").splitlines()[0].endswith("\tfile")
    expected.to_netcdf("whole.nc")
    assert run("diff", name, "whole.nc", "--no-attributes") == ""


@pytest.mark.parametrize("dtype", ["<c8", ">c16"])
def test_complex_numbers_are_decoded_and_compared_as_decoded(run, dtype):
    stored = np.array([1 + 2j, -9, 7 + 1j, 7], dtype)
    for name, factor in {"a.h5": 2.0, "b.h5": 3.0}.items():
        with h5py.File(name, "w") as file:
            file["masked"] = file["packed"] = stored
            file["masked"].attrs.update(_FillValue=stored[2], missing_value=-9.0)
            file["packed"].attrs.update(scale_factor=factor, add_offset=0.5)
    masked = xr.load_dataset("a.h5", engine="h5netcdf", phony_dims="sort").masked
    assert masked.isnull().sum() == 2
    for name, want in {"masked": masked, "packed": stored * 2 + 0.5}.items():
        run("read", "a.h5", name, "--decode", "-o", "got.npy")
        np.testing.assert_array_equal(np.load("got.npy"), want)
    assert "packed" in run("diff", "a.h5", "b.h5", "--no-attributes", status=1)


def test_ls_shows_references_fills_sources_and_dangling_links(run):
    with h5py.File("a.h5", "w") as file:
        file.create_dataset("g/deep/x", (2,), "i4", fillvalue=7)
        file.create_dataset("cell", data=[file["g"].ref], dtype=h5py.ref_dtype)
        file["lost"], layout = h5py.SoftLink("/absent"), h5py.VirtualLayout((2,), "i4")
        layout[:] = h5py.VirtualSource(".", "g/deep/x", (2,))
        file.create_virtual_dataset("view", layout)
    found = {it["path"]: it for it in json.loads(run("ls", "--json", "a.h5"))["objects"]}
    assert (found["/cell"]["type"], found["/g/deep/x"]["fill_value"]) == ("reference", 7)
    assert (found["/lost"]["dangling"], found["/view"]["sources"]) == (
        True,
        [{"file": ".", "path": "g/deep/x"}],
    )
    assert run("ls", "a.h5", "g", "--depth", "1").splitlines() == ["/g/", "└── deep/"]


def test_csv_keeps_text_as_text(run):
    rows = [(-1, "=1+1"), (2, 'a,"b"')]
    with h5py.File("a.h5", "w") as file:
        file["t"] = np.array(rows, [("n", "i2"), ("@s", h5py.string_dtype())])
        file["t"].attrs["unit"] = "m"
    got = list(csv.reader(run("read", "a.h5", "t", "--csv").splitlines()))
    assert got == [["index_0", "n", "'@s"], ["0", "-1", "'=1+1"], ["1", "2", 'a,"b"']]
    assert run("read", "a.h5", "t", "--attribute", "unit") == '"m"\n'


def test_diff_goes_by_value(run):
    for name, kind, scale, last in [("a", "i2", 0.5, 3), ("b", "f8", 1, 3), ("c", "f8", 1, 3.001)]:
        with netCDF4.Dataset(f"{name}.nc", "w") as file:
            file.createDimension("x", 3)
            variable = file.createVariable("v", kind, "x", fill_value=-9 if name == "a" else 99)
            variable.scale_factor = float(scale)
            variable[:] = np.ma.masked_equal([1.5, 0, last], 0)
    assert run("diff", "a.nc", "b.nc") == ""
    assert run("diff", "a.nc", "c.nc", status=1).startswith("/v: 1 of 3 values differ")
    assert run("diff", "a.nc", "c.nc", "--tolerance", "1e-3") == ""
    run("diff", "a.nc", "absent.nc", status=2)
