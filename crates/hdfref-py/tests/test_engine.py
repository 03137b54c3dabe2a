import pickle

import h5py
import hdfref
import numpy as np
import pytest
import xarray as xr
from xarray.testing import assert_allclose, assert_identical


@pytest.mark.parametrize("name", ["samples/years/year_2004.nc", "structures/classic.nc"])
def test_a_file_opens_as_with_netcdf4(testdata, name):
    want, got = (xr.load_dataset(testdata / name, engine=it) for it in ("netcdf4", "hdfref"))
    assert_identical(got, want)
    assert got.dtypes == want.dtypes
    assert got.encoding["unlimited_dims"] == want.encoding["unlimited_dims"]


@pytest.mark.parametrize(("name", "zarr"), [("a.json", 2), ("a.json", 3), ("a.parquet", 2)])
def test_every_saved_set_opens_with_no_flag(years, oracle, tmp_path, name, zarr):
    summary = hdfref.combine(years, concat="time").save(tmp_path / name, zarr=zarr)
    assert ("rectilinear" in summary.opening_call) == (zarr == 3)
    assert_identical(xr.load_dataset(tmp_path / name, engine="hdfref"), oracle(years))


def test_dask_gets_the_stored_chunks_and_can_pickle_them(years, oracle):
    lazy = xr.open_dataset(
        str(years[0].with_name("*.nc")), engine="hdfref", concat="time", chunks={}
    )
    steps = tuple(size for rest in (24, 25, 24) for size in [31] * 11 + [rest])
    assert lazy.tas.chunks == (steps, (2, 2), (6,))
    assert_identical(pickle.loads(pickle.dumps(lazy)).compute(), oracle(years))


@pytest.mark.parametrize(
    "picks",
    [
        {"time": 400, "lat": -1, "lon": 0},
        {"time": slice(900, 20, -7), "lon": slice(1, None, 2)},
        {"time": [1000, 3, 3, 4, 365], "lat": [2, 0], "lon": 5},
        {"time": []},
        {"time": slice(5, 5)},
        {"time": xr.Variable("point", [700, 2]), "lat": xr.Variable("point", [0, 3])},
    ],
)
def test_indexing(years, oracle, picks):
    lazy = xr.open_dataset(years, engine="hdfref", concat="time")
    assert_identical(lazy.isel(picks).load(), oracle(years).isel(picks))


def test_a_large_array_is_read_whole_and_can_be_changed(tmp_path):
    path = tmp_path / "a.h5"
    with h5py.File(path, "w") as file:
        options = {"chunks": (1, 1000, 1000), "compression": 1, "fillvalue": -1}
        stored = file.create_dataset("v", (9, 1000, 1000), ">i4", **options)
        stored[1:8:3] = np.arange(1_000_000).reshape(1000, 1000)
        expected = stored[...]
    values = xr.open_dataset(path, engine="hdfref").v.values
    values += 1
    np.testing.assert_array_equal(values, expected + 1)


def test_only_the_chunks_that_are_picked_are_read(tmp_path):
    path, values = tmp_path / "a.h5", np.arange(3000.0).reshape(3, 1000)
    with h5py.File(path, "w") as file:
        stored = file.create_dataset("v", data=values, chunks=(1, 1000), compression="gzip")
        stored.id.write_direct_chunk((1, 0), b"damaged")
    lazy = xr.open_dataset(path, engine="hdfref").v
    np.testing.assert_array_equal(lazy[[0, 2]], values[[0, 2]])
    with pytest.raises(hdfref.FormatError, match="a.h5: /v"):
        lazy.load()


def test_each_file_is_decoded_by_its_own_rules(oracle, tmp_path):
    encodings = [
        {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1, "chunksizes": (4, 30)},
        {"dtype": "i2", "scale_factor": 0.25, "_FillValue": -9, "zlib": True},
        {"dtype": "f4", "_FillValue": 1e30, "chunksizes": (3, 50), "fletcher32": True},
    ]
    paths = [tmp_path / f"{number}.nc" for number in range(3)]
    for number, (path, encoding) in enumerate(zip(paths, encodings, strict=True)):
        values = np.arange(1000.0).reshape(10, 100) / 2 + number
        values[number] = np.nan
        part = xr.Dataset({"v": (("time", "x"), values)}, {"time": np.arange(10) + 10 * number})
        part.to_netcdf(path, engine="netcdf4", encoding={"v": encoding})
    assert_allclose(xr.load_dataset(paths, engine="hdfref", concat="time"), oracle(paths), rtol=0)


def test_groups(tmp_path):
    nodes = {
        "/": xr.Dataset(coords={"x": [1, 2]}, attrs={"tags": ["a", "b"]}),
        "/a": xr.Dataset({"name": ("x", ["é", ""]), "count": 3}),
        "/a/b": xr.Dataset({"flag": ("x", [True, False]), "code": ("x", [b"ab", b"c"])}),
    }
    xr.DataTree.from_dict(nodes).to_netcdf(path := tmp_path / "tree.nc", engine="netcdf4")
    for opener, arguments in [
        (xr.open_datatree, {}),
        (xr.open_datatree, {"group": "a", "drop_variables": ["count", "absent"]}),
        (xr.open_dataset, {"group": "/a/b"}),
    ]:
        with opener(path, engine="netcdf4", **arguments) as want:
            assert_identical(opener(path, engine="hdfref", **arguments), want)
    assert list(xr.open_groups(path, engine="hdfref", group="a")) == [".", "b"]
    with pytest.raises(hdfref.NotFoundError, match="/c"):
        xr.open_dataset(path, engine="hdfref", group="c")


def test_types_that_netcdf_lacks(tmp_path):
    record = np.array(
        [(1, "one", [1, 2])], [("n", ">i2"), ("s", h5py.string_dtype()), ("a", "2f4")]
    )
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["record"] = record
        file.create_dataset("ragged", (2,), h5py.vlen_dtype("i4"))[0] = [1, 2, 3]
        file.create_dataset("pairs", (3,), "2i4")[1] = [7, 8]
    got = xr.load_dataset(tmp_path / "a.h5", engine="hdfref")
    [(number, text, pair)] = got.record.values.tolist()
    assert (number, text, list(pair)) == (1, "one", [1, 2])
    assert [row.tolist() for row in got.ragged.values] == [[1, 2, 3], []]
    assert got.pairs.values.tolist() == [[0, 0], [7, 8], [0, 0]]


def test_what_cannot_be_read_is_named(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["lost"] = h5py.ExternalLink("absent.h5", "/v")
    with pytest.warns(hdfref.HdfrefWarning, match="/lost"):
        xr.open_dataset(tmp_path / "a.h5", engine="hdfref")


def test_edits_and_selections_take_pythons_values(days, oracle):
    whole = oracle(days)
    period = slice(whole.time.values[1], whole.indexes["time"][2])
    got = xr.load_dataset(
        days[0].parent,
        engine="hdfref",
        rename={"tas": "t2m"},
        set_attr={"t2m:version": "2", "t2m:gains": [0.5, 2]},
        sel={"time": period},
        isel={"lon": slice(None, None, -5)},
    )
    want = whole.rename(tas="t2m").sel(time=period).isel(lon=slice(None, None, -5))
    xr.testing.assert_equal(got, want)
    assert (got.t2m.version, list(got.t2m.gains)) == ("2", [0.5, 2.0])


def test_one_value_needs_one_table(years, oracle, tmp_path):
    hdfref.combine(years, concat="time").save(tmp_path / "a.parquet", inline_below=0)
    for table in (tmp_path / "a.parquet/tas").iterdir():
        table.rename(table.with_suffix(".away"))
    lazy = xr.open_dataset(tmp_path / "a.parquet", engine="hdfref")
    (first := tmp_path / "a.parquet/tas/refs.0.away").rename(first.with_suffix(".parq"))
    assert lazy.tas[0, 0, 0] == oracle(years).tas[0, 0, 0]
