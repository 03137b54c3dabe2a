"""Taking part of a file: what comes along, what it costs, and what plain HDF5 needs."""

import contextlib
import json
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr


class Counting(BaseHTTPRequestHandler):
    def do_GET(self):
        whole = self.server.content
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers["Range"])
        first, last = map(int, asked.groups())
        part = whole[first : last + 1]
        self.server.sent.append(len(part))
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {first}-{first + len(part) - 1}/{len(whole)}")
        self.send_header("Content-Length", str(len(part)))
        self.send_header("ETag", '"1"')
        self.end_headers()
        self.wfile.write(part)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def counting(path):
    """The file's URL, and the list of the sizes of the answers."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Counting) as server:
        server.content, server.sent = path.read_bytes(), []
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{path.name}", server.sent
        finally:
            server.shutdown()


def arrays_of(refs):
    keys = json.loads(refs.read_text())["refs"]
    return sorted(key.removesuffix("/.zarray") for key in keys if key.endswith("/.zarray"))


@pytest.fixture(scope="module")
def granule(tmp_path_factory):
    """40 groups of 5 variables, each of whose headers lies between 200 kB of data."""
    path, values = tmp_path_factory.mktemp("granule") / "granule.h5", np.arange(50_000, dtype="f4")
    with h5py.File(path, "w") as file:
        for group in range(40):
            for name in "abcde":
                file.create_dataset(f"g{group}/{name}", data=values + group, chunks=(5000,))
    return path


@pytest.mark.parametrize(
    ("options", "arrays"),
    [(["--group", "g27"], list("abcde")), (["--keep", "/g27/c"], ["g27/c"])],
)
def test_a_part_costs_few_requests(hdfref, granule, tmp_path, options, arrays):
    with counting(granule) as (url, sent):
        hdfref("index", url, *options, "-o", tmp_path / "refs.json")
    assert arrays_of(tmp_path / "refs.json") == arrays
    # The nodes of the root group take eight, and each object that is read about one.
    assert len(sent) <= 15
    assert sum(sent) < granule.stat().st_size / 10


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    path = tmp_path_factory.mktemp("tree") / "tree.nc"
    with netCDF4.Dataset(path, "w") as file:
        for name, length in (("time", None), ("x", 2), ("nv", 2), ("other", 5)):
            file.createDimension(name, length)
        file.createVariable("time", "f8", ("time",)).bounds = "time_bnds"
        file["time"][:] = [1, 2]
        file.createVariable("time_bnds", "f8", ("time", "nv"))[:] = [[0, 1], [1, 2]]
        file.createVariable("lat", "f4", ("x",))[:] = [10, 20]
        file.createVariable("unused", "f4", ("other",))[:] = 0
        rain = file.createGroup("Grid").createVariable("rain", "f4", ("time", "x"), fill_value=-1)
        rain.coordinates, rain[:] = "lat", [[1, 2], [3, 4]]
        file.createGroup("Longer").createVariable("wind", "f4", ("time",))[:] = [5, 6, 7]
    return path


@pytest.mark.parametrize("through_a_set", [False, True])
@pytest.mark.parametrize(
    ("options", "arrays"),
    [
        (["--group", "Grid"], ["lat", "rain", "time", "time_bnds"]),
        (["--group", "Grid", "--drop", "lat"], ["rain", "time", "time_bnds"]),
        (["--keep", "Grid"], ["Grid/rain", "lat", "time", "time_bnds"]),
        (["--keep", "/G*/r*", "--drop", "time"], ["Grid/rain", "lat"]),
        (["--drop", "Longer"], ["Grid/rain", "lat", "time", "time_bnds", "unused"]),
    ],
)
def test_what_a_variable_needs_comes_along(
    hdfref, open_zarr, tree, tmp_path, options, arrays, through_a_set
):
    source, refs = tree, tmp_path / "refs.json"
    if through_a_set:
        hdfref("index", tree, "-o", source := tmp_path / "all.json")
    hdfref("convert" if through_a_set else "index", source, *options, "-o", refs)
    assert arrays_of(refs) == arrays
    [rain] = [name for name in arrays if name.endswith("rain")]
    with netCDF4.Dataset(tree) as file:
        np.testing.assert_array_equal(open_zarr(refs)[rain][...], file["Grid/rain"][...].data)


def test_a_dropped_variable_is_remembered_by_the_cache(hdfref, tree, tmp_path):
    for _ in range(2):
        hdfref("index", tree, "--drop", "unused", "--cache", tmp_path, "-o", tmp_path / "a.json")
    assert "matches no" in hdfref.fails("index", tree, "--drop", "x1", "-o", tmp_path / "a.json")


def test_made_up_names_do_not_depend_on_other_groups(hdfref, open_zarr, tmp_path):
    names = []
    for groups in ("abc", "c"):
        with h5py.File(tmp_path / "part.h5", "w") as file:
            file["top"] = np.zeros(7)
            for group in groups:
                file[f"{group}/position"] = np.zeros((ord(group), 3))
        hdfref("index", tmp_path / "part.h5", "-o", refs := tmp_path / f"{groups}.json")
        names.append(open_zarr(refs)["c/position"].attrs["_ARRAY_DIMENSIONS"])
    assert names == [["phony_dim_1", "phony_dim_2"]] * 2


def test_booleans_stay_booleans_in_plain_hdf5(hdfref, open_zarr, tmp_path):
    mask = np.arange(3000) % 3 == 0
    records = np.array([(1, True), (2, False)], [("n", "i2"), ("ok", "?")])
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("mask", data=mask, chunks=(1000,), compression="gzip")
        file["records"], file["mask"].attrs["sorted"] = records, True
    assert "nothing copied" in hdfref("index", tmp_path / "a.h5", "-o", tmp_path / "a.json").stderr
    root = open_zarr(tmp_path / "a.json")
    np.testing.assert_array_equal(root["mask"][...], mask, strict=True)
    np.testing.assert_array_equal(root["records"][...], records, strict=True)
    assert root["mask"].attrs["sorted"] is True


@pytest.mark.parametrize("rows", [1900, 1001])
def test_last_chunks_without_padding(hdfref, open_zarr, tmp_path, rows):
    path, values = tmp_path / "a.h5", np.arange(rows * 4, dtype="i4").reshape(rows, 4)
    with h5py.File(path, "w") as file:
        short, shorter = (
            file.create_dataset(name, values.shape, "i4", chunks=(1000, 2), compression="gzip")
            for name in ("short", "shorter")
        )
        for row in range(0, rows, 1000):
            for column in (0, 2):
                chunk = values[row : row + 1000, column : column + 2].tobytes()
                short.id.write_direct_chunk((row, column), zlib.compress(chunk))
                shorter.id.write_direct_chunk((row, column), zlib.compress(chunk[:-4]))
    np.testing.assert_array_equal(json.loads(hdfref("read", path, "short").stdout), values)
    assert "decodes to" in hdfref.fails("read", path, "shorter")
    hdfref("index", path, "--keep", "short", "-o", tmp_path / "a.json")
    np.testing.assert_array_equal(open_zarr(tmp_path / "a.json")["short"][...], values)


def test_a_missing_source_is_filled_only_when_asked(hdfref, open_zarr, tmp_path):
    layout, path = h5py.VirtualLayout((2, 500), "f4"), tmp_path / "all.h5"
    for row in range(2):
        layout[row] = h5py.VirtualSource(f"{row}.h5", "v", (500,))
    with h5py.File(tmp_path / "0.h5", "w") as file:
        file["v"] = np.ones(500, "f4")
    with h5py.File(path, "w") as file:
        expected = file.create_virtual_dataset("v", layout, fillvalue=-5)[...]
    for command, output in (("index", "a.json"), ("combine", "b.json"), ("pack", "c.nc")):
        run = (command, path, "-o", tmp_path / output)
        assert "--missing fill" in hdfref.fails(*run)
        assert "1.h5" in hdfref(*run, "--missing", "fill").stderr
    np.testing.assert_array_equal(open_zarr(tmp_path / "a.json")["v"][...], expected)
    np.testing.assert_array_equal(xr.load_dataset(tmp_path / "c.nc")["v"], expected)
    assert "1.h5" in hdfref("read", path, "v").stderr
