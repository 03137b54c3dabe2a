"""A source is known again however it is named or copied, and never mistaken once it has changed."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr

FORMATS = pytest.mark.parametrize("ending", ["json", "parquet"])


def write_day(path, day, start=0.0, length=500):
    path.parent.mkdir(exist_ok=True)
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time", 1)
        file.createDimension("x", length)
        file.createVariable("time", "i4", "time")[:] = day
        file.createVariable("v", "f4", ("time", "x"))[:] = np.arange(length) + day + start
    return path


def joined(paths):
    return xr.concat([xr.load_dataset(path) for path in paths], "time")


def write_pair(path, names, length):
    with h5py.File(path, "w") as file:
        for name in names:
            file[name] = np.full(length, ord(name), "f4")


@FORMATS
@pytest.mark.parametrize("length", [1000, 200_000], ids=["small", "large"])
def test_a_copy_reads_and_a_rewrite_of_the_same_size_does_not(hdfref, tmp_path, ending, length):
    source, refs, packed = tmp_path / "a.h5", tmp_path / f"set.{ending}", tmp_path / "out.nc"
    write_pair(source, "ab", length)
    hdfref("index", source, "-o", refs)
    size = source.stat().st_size
    os.utime(source, (1, 1))
    hdfref("pack", refs, "-o", packed)
    assert (xr.load_dataset(packed).a == ord("a")).all()

    write_pair(source, "ba", length)
    assert source.stat().st_size == size
    for command in (["pack", refs, "-o", packed], ["verify", refs]):
        assert "a.h5" in (said := hdfref.fails(*command)) and "has changed" in said


@FORMATS
def test_append_knows_a_file_under_any_name(hdfref, load_refs, tmp_path, ending):
    days = [write_day(tmp_path / f"in/{day}.nc", day) for day in (1, 2)]
    (tmp_path / "link").symlink_to("in")
    shutil.copytree(tmp_path / "in", tmp_path / "public")
    refs, first = tmp_path / f"all.{ending}", tmp_path / "first.json"
    moved = ["--replace-prefix", f"{tmp_path}/in={tmp_path}/public"]
    run = ["--concat", "time", "--order-by", "given", "--append", "-o", refs]
    hdfref("index", days[0], "-o", first)
    hdfref("combine", days[0], *moved, *run)
    for again in (tmp_path / "in", tmp_path / "link", first):
        hdfref("combine", again, *moved, *run)
        xr.testing.assert_identical(load_refs(refs), joined(days))


def test_a_set_and_a_newer_version_of_one_of_its_files(hdfref, load_refs, tmp_path):
    days = [write_day(tmp_path / f"{day}.nc", day) for day in (1, 2, 3)]
    hdfref("combine", *days, "-o", old := tmp_path / "old.json")
    run = ["--concat", "time", "--overlap", "last", "-o", new := tmp_path / "new.json"]
    hdfref("combine", old, write_day(days[1], 2, start=50), *run)
    xr.testing.assert_identical(load_refs(new), joined(days))
    hdfref("verify", new, "--deep")
    assert "2.nc" in hdfref.fails("combine", old, write_day(days[1], 4), *run)


def test_a_link_to_an_input_is_the_same_file(hdfref, tmp_path):
    days = [write_day(tmp_path / f"in/{day}.nc", day) for day in (1, 2)]
    (tmp_path / "in/latest.nc").symlink_to(days[1])
    run = ["--concat", "time", "--order-by", "name", "-o", tmp_path / "all.json"]
    assert "same file" in hdfref.fails("combine", tmp_path / "in", *run)


@pytest.mark.parametrize("fate", ["changed", "deleted"])
def test_append_checks_the_files_that_it_is_not_given(hdfref, tmp_path, fate):
    days = [write_day(tmp_path / f"{day}.nc", day) for day in (1, 2, 3)]
    hdfref("combine", *days[:2], "-o", refs := tmp_path / "all.json")
    before = refs.read_bytes()
    write_day(days[0], 1, start=9) if fate == "changed" else days[0].unlink()
    assert "1.nc" in hdfref.fails("combine", days[2], "--append", "-o", refs)
    assert refs.read_bytes() == before


@FORMATS
def test_racing_appends_lose_no_day(hdfref, load_refs, tmp_path, ending):
    days = [write_day(tmp_path / f"{day}.nc", day) for day in range(6)]
    run = ["--concat", "time", "--append", "-o", refs := tmp_path / f"all.{ending}"]
    with ThreadPoolExecutor(len(days)) as pool:
        list(pool.map(lambda day: hdfref("combine", day, *run), days))
    xr.testing.assert_identical(load_refs(refs), joined(days))


def test_a_parquet_output_spares_all_that_is_not_its_own(hdfref, tmp_path):
    day, store = write_day(tmp_path / "1.nc", 1), tmp_path / "store.parquet"
    xr.load_dataset(day).to_zarr(store, zarr_format=2, consolidated=True)
    assert "not a reference set" in hdfref.fails("index", day, "-o", store)
    xr.testing.assert_identical(xr.load_dataset(store, engine="zarr"), xr.load_dataset(day))

    hdfref("index", day, "-o", refs := tmp_path / "set.parquet")
    inside = write_day(refs / "2.nc", 2)
    hdfref("index", inside, "-o", refs)
    hdfref("verify", refs)


def test_signatures_are_neither_lost_nor_passed_on_unasked(hdfref, tmp_path):
    hdfref("index", write_day(tmp_path / "1.nc", 1), "-o", refs := tmp_path / "set.json")
    signed = "http://127.0.0.1:9/1.nc?rlkey=secret"
    text = json.dumps({"version": 1, "refs": json.loads(refs.read_text())["refs"]})
    refs.write_text(text.replace(str(tmp_path / "1.nc"), signed))
    run = ["convert", refs, "--inline-below", 0, "-o", out := tmp_path / "out.json"]
    assert "--signatures keep" in (said := hdfref.fails(*run)) and "secret" not in said
    hdfref(*run, "--signatures", "keep")
    assert json.loads(out.read_text())["refs"]["v/0.0"][0] == signed
    hdfref(*run, "--signatures", "drop")
    assert "secret" not in out.read_text()


def test_attributes_with_equal_bytes_may_differ(hdfref, tmp_path):
    """Text lies in a heap, and a named type elsewhere. Only their addresses are equal."""
    for number, (units, dtype) in enumerate([("mm", "i1"), ("cm", "u1")]):
        with h5py.File(tmp_path / f"{number}.h5", "w") as file:
            file["type"], file["a"], file["b"] = np.dtype(dtype), [1], [1]
            file["a"].attrs["units"] = units
            file["b"].attrs.create("gain", np.uint8(200).view(dtype), dtype=file["type"])
    run = ["combine", tmp_path / "*.h5", "--concat", "n", "--label", "n=list:0,1", "--jobs", 1]
    said = hdfref.fails(*run, "-o", out := tmp_path / "all.json")
    assert "mm" in said and "cm" in said
    hdfref(*run, "--drop", "a", "-o", out)
    assert json.loads(json.loads(out.read_text())["refs"]["b/.zattrs"])["gain_by_n"] == [-56, 200]


def test_gdal_opens_a_json_set(hdfref, tmp_path):
    days = [write_day(tmp_path / f"{day}.nc", day) for day in (1, 2)]
    hdfref("combine", *days, "-o", refs := tmp_path / "all.json")
    command = ["gdalmdiminfo", "-detailed", "-array", "v", f'ZARR:"{refs}"']
    shown = subprocess.run(command, capture_output=True, check=True).stdout
    np.testing.assert_array_equal(json.loads(shown)["values"], joined(days).v)
