"""Real products that need a flag. They are skipped where the corpus is absent."""

import csv
import os
from pathlib import Path

import h5py
import numpy as np
import pytest
import xarray as xr

SHARED = Path(__file__).resolve().parents[2] / "shared/corpus"
CORPUS = Path(os.environ.get("HDFREF_CORPUS", SHARED))

pytestmark = pytest.mark.skipif(not CORPUS.exists(), reason="no corpus")


def series(name):
    with open(CORPUS / "MANIFEST.tsv", newline="") as manifest:
        rows = csv.DictReader(manifest, delimiter="\t")
        files = sorted(CORPUS / row["file"] for row in rows if row["series"].startswith(f"{name}:"))
    assert len(files) > 1
    return files


def plain(value):
    return value.decode() if isinstance(value, bytes) else value


@pytest.mark.parametrize("name", ["odim-paza", "odim-pazb", "odim-behel"])
def test_radar_scans_keep_their_data_and_attributes(hdfref, open_zarr, load_refs, tmp_path, name):
    files, out = series(name), tmp_path / "out.json"
    hdfref("combine", *files[::-1], "--label", "time=attr:what/date+what/time", "-o", out)
    root, times = open_zarr(out), load_refs(out).time.dt.strftime("%Y%m%d%H%M%S").values
    for step, path in enumerate(files):

        def check(name, item, step=step):
            if isinstance(item, h5py.Dataset):
                np.testing.assert_array_equal(root[name][step], item[...])
                return
            found = root[name].attrs
            for key, value in item.attrs.items():
                kept = found[key] if key in found else found[f"{key}_by_time"][step]
                np.testing.assert_array_equal(np.ravel(kept), np.ravel(plain(value)))

        with h5py.File(path) as file:
            assert times[step] == plain(file["what"].attrs["date"] + file["what"].attrs["time"])
            file.visititems(check)


def test_members_of_one_model(hdfref, load_refs, tmp_path):
    files, out = series("dcpp-mpi-ensemble"), tmp_path / "out.json"
    hdfref("combine", *files, "--label", "realization=attr:realization_index", "-o", out)
    got = load_refs(out)
    for want in map(xr.load_dataset, files):
        xr.testing.assert_equal(got.sel(realization=int(want.realization_index), drop=True), want)


def test_models_with_other_calendars(hdfref, load_refs, tmp_path):
    files, out = series("bccaq-ensemble"), tmp_path / "out.json"
    command = ["combine", *files, "--label", "realization=name:300_{text}_", "-o", out]
    assert "--assume-same time" in hdfref.fails(*command)
    hdfref(*command, "--assume-same", "time")
    got = load_refs(out)
    for path in files:
        want = xr.load_dataset(path)
        member = got.sel(realization=path.name.split("_")[1], drop=True)
        np.testing.assert_array_equal(member.time.dt.strftime("%F"), want.time.dt.strftime("%F"))
        xr.testing.assert_equal(member.drop_vars("time"), want.drop_vars("time"))


def test_the_way_out_for_a_constant_time_works(hdfref, load_refs, tmp_path):
    files, out = series("nemo-sst"), tmp_path / "out.json"
    command = ["combine", *files[::-1], "--concat", "time_counter", "-o", out]
    assert "--order-by time_centered " in hdfref.fails(*command)
    hdfref(*command, "--order-by", "time_centered")
    parts = [xr.load_dataset(path) for path in files]
    minimal = {"data_vars": "minimal", "coords": "minimal", "compat": "override"}
    xr.testing.assert_equal(load_refs(out), xr.concat(parts, "time_counter", **minimal))


def test_the_way_out_for_lightning_tables_works(hdfref, load_refs, tmp_path):
    files, out = series("goes-glm-lcfa"), tmp_path / "out.json"
    command = ["combine", *files, "--concat", "number_of_events", "-o", out]
    ways = [line.split(",")[0] for line in hdfref.fails(*command).splitlines() if "Way out" in line]
    words = " ".join(ways).split()
    flags = [
        word for at, flag in enumerate(words) if flag[:2] == "--" for word in words[at : at + 2]
    ]
    assert {"number_of_groups", "number_of_flashes"} <= set(flags)
    hdfref(*command, *flags)
    got, parts = load_refs(out), [xr.load_dataset(path) for path in files]
    for name, first in parts[0].variables.items():
        found, each = got.variables[name], [part.variables[name] for part in parts]
        if found.shape != first.shape:
            first = xr.Variable.concat(each, found.dims[0])
        xr.testing.assert_allclose(found, first, rtol=1e-6, atol=1e-5)
