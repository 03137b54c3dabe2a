"""Edits, selections, trees and other chunks, against xarray doing the same to the decoded files."""

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from combining import EPOCH, joined, says, write


def test_references_follow_a_rename(days, combine):
    def day(n, height, edges):
        links = {"coordinates": height, "cell_methods": "x: mean"}
        variables = {height: ("", 2.0), edges: ("x nv", [[5, 15], [15, 25]])}
        x = ("x", [10.0, 20.0], {"bounds": edges})
        return days(f"{n}.nc", [n], tas=("time x", [[n, 1]], links), x=x, **variables)

    files = [day(0, "z", "edges"), day(1, "height", "edges")]
    says(combine.fails(files[:1], "--rename zz=height"), "--rename zz=height matches nothing")
    says(combine.fails(files, "--rename z=tas"), "0.nc", "two things")
    got = combine(files, "--rename z=height --rename x=lon --rename edges=lon_bnds")
    parts = [xr.load_dataset(files[0]).rename(z="height"), xr.load_dataset(files[1])]
    want = xr.concat(parts, "time", data_vars="minimal").rename(x="lon", edges="lon_bnds")
    xr.testing.assert_equal(got, want)
    assert (got.lon.bounds, got.tas.cell_methods) == ("lon_bnds", "lon: mean")


def test_a_conflict_suggests_the_rename_and_append_need_not_match_it(days, combine):
    files = [days(f"{n}.nc", [n], **{name: ("time", [n])}) for n, name in enumerate("abbb")]
    says(combine.fails(files), "--rename a=b")
    combine(files[:2], "--rename a=b")
    assert combine(files[2:], "--rename a=b --append").b.values.tolist() == [0, 1, 2, 3]


def test_an_attribute_keeps_its_type(days, hdfref, tmp_path):
    path = days("a.nc", [0], v=("x", np.int16([1, 2]), {"gain": np.float32(1), "id": "7"}))
    edits = ["v:gain=0.1", "v:id=8", "v:missing_value=2", ":version=1.10", ":sizes=1,2"]
    hdfref("pack", path, *(f"--set-attr={it}" for it in edits), "-o", tmp_path / "out.nc")
    with netCDF4.Dataset(tmp_path / "out.nc") as nc:
        got = nc["v"].__dict__
        assert got == {"gain": np.float32(0.1), "id": "8", "missing_value": 2}
        assert (got["gain"].dtype, got["missing_value"].dtype) == ("f4", "i2")
        assert (nc.version, nc.sizes.tolist()) == ("1.10", [1, 2])
    out = ["-o", tmp_path / "no.json"]
    says(hdfref.fails("index", path, "--set-attr", "v:valid_max=1e6", *out), "int16", "/v")
    says(hdfref.fails("index", path, "--drop-attr", "v:gian", *out), "matches nothing")


def test_plain_hdf5_gets_names_and_labels_from_outside_its_group(tmp_path, combine):
    for n in (2, 1):
        with h5py.File(tmp_path / f"{n}.h5", "w") as file:
            file["grid/rain"], file["grid/height"] = np.full((2, 2), n), np.eye(2)
            file["meta/day"] = 20240100 + n
            file.attrs["day"] = f"2024010{n}"
    coords = {
        "time": np.array(["2024-01-01", "2024-01-02"], "M8[ns]"),
        "height": (["y", "x"], np.eye(2)),
    }
    want = xr.Dataset(
        {"rain": (["time", "y", "x"], np.arange(4, 12).reshape(2, 2, 2) // 4)}, coords
    )
    for source in ("var:meta/day", "attr:day"):
        flags = f"--group grid --dims *=y,x --coord height --label time={source}"
        xr.testing.assert_equal(combine(sorted(tmp_path.glob("*.h5")), flags), want)


@pytest.mark.parametrize("calendar", ["standard", "360_day"])
def test_selections_of_dates_and_labels(days, combine, hdfref, load_refs, tmp_path, calendar):
    def month(n):
        steps = 30 * n + np.arange(0, 30, 7.25)
        time = ("time", steps, {"units": EPOCH, "calendar": calendar})
        x = ("x", np.float32([0.2, 0.1]))
        return days(f"{n}.nc", steps, time=time, x=x, v=("time", steps, {"gain": n}))

    files = [month(n) for n in range(4)]
    whole = joined(files)
    flags = "--concat time --sel time=2000-02.. --sel x=0.1.. --isel x=::-1"
    combine(files[:3], flags)
    got = combine(files[3:], f"{flags} --append")
    want = whole.sel(time=slice("2000-02", None), x=slice(0.1, None))
    xr.testing.assert_equal(got, want)

    out = tmp_path / "cut.json"
    hdfref(
        "convert", tmp_path / "out.json", "--sel", "time=..2000-03", "--isel", "time=1:", "-o", out
    )
    got, want = load_refs(out), want.sel(time=slice(None, "2000-03")).isel(time=slice(1, None))
    xr.testing.assert_equal(got, want)
    lengths = np.diff([*got.v.gain_starts_along_time, got.time.size])
    np.testing.assert_array_equal(np.repeat(got.v.gain_by_time, lengths), got.v // 30)
    says(combine.fails(files, "--sel x=0.1..0.2"), "picks no step", "from 0.2")
    says(combine.fails(files, "--sel time=2000-02-31"), "no date")


def test_whole_chunks_of_a_selection_stay_references(hdfref, samples, load_refs, tmp_path):
    files, out = sorted((samples / "days").iterdir()), tmp_path / "out.json"
    hdfref("combine", *files, "--isel=lat=8:", "--isel=time=::2", "--max-copy=0", "-o", out)
    want = joined(files).isel(lat=slice(8, None), time=slice(None, None, 2))
    xr.testing.assert_equal(load_refs(out), want)


def test_a_tree_of_labels_grows_leaf_by_leaf(days, combine):
    def run(model, n):
        return days(f"{len(model)}_{n}.nc", [n], {"model": model}, x=("x", [0.0, len(model)]))

    files = [run(model, n) for n in range(3) for model in ("a", "../b")]
    combine(files[:3], "--tree attr:model --concat time")
    got = combine(files[3:], "--tree attr:model --concat time --append", group="a")
    xr.testing.assert_equal(got, joined(files[0::2]))
    got = combine(files, "--tree attr:model", group="%2E.%2Fb")
    xr.testing.assert_equal(got, joined(files[1::2]))
    says(combine.fails(files, "--tree attr:modle"), "1_0.nc", "no single label")


def test_a_tree_of_encodings_needs_no_copy(tmp_path, combine):
    files = [
        write(
            tmp_path / f"{9 - n}.nc",
            time=("time", [n], {"units": EPOCH}),
            v=("time x", np.arange(n, n + 600, dtype=dtype)[None]),
        )
        for n, dtype in enumerate(["i2", "i2", "f4", "f4", "i2"])
    ]
    for group, run in {"part1": files[:2], "part2": files[2:4], "part3": files[4:]}.items():
        got = combine(files[::-1], "--tree encoding --max-copy 0", group=group)
        xr.testing.assert_equal(got, joined(run))


def test_pack_writes_the_chunks_that_are_asked_for(hdfref, samples, tmp_path):
    files, out = sorted((samples / "years").iterdir()), tmp_path / "series.nc"
    hdfref("pack", *files, "--chunks", "time=-1,lat=3,lon=1", "-o", out)
    got = xr.load_dataset(out)
    xr.testing.assert_equal(got, joined(files))
    assert got.tas.encoding["chunksizes"] == (got.time.size, 3, 1)
    says(hdfref.fails("pack", *files, "--chunks", "tiem=1", "-o", out), "tiem")
