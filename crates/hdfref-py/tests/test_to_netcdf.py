import dask.array as da
import hdfref
import netCDF4
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from xarray.testing import assert_identical


def varied():
    values = np.random.default_rng(0).normal(280, 10, (7, 5, 6))
    values[0, 0] = np.nan
    cube = ("time", "y", "x")
    return xr.Dataset(
        {
            "plain": (cube, values, {"units": "K", "range": np.array([1, 2], "f4"), "empty": ""}),
            "packed": (cube, values),
            "big_endian": ("x", np.arange(6, dtype=">i4"), {"tags": ["a", "bé"], "n": 3}),
            "flag": (("y", "x"), values[1] > 280),
            "name": ("y", ["a", "", "ccc", "é", "e"]),
            "code": ("y", [b"ab", b"c", b"", b"d", b"e"]),
            "nothing": ("none", np.zeros(0, "f4")),
            "scalar": 2.5,
            "word": "hello",
        },
        {"time": pd.date_range("2000-01-01", periods=7), "lat": (("y", "x"), values[2])},
        {"title": "varied"},
    )


@pytest.mark.parametrize("chunks", [None, {"x": 4}, {"time": (1, 4, 2), "y": 2}])
def test_the_file_is_the_one_that_xarray_writes(tmp_path, chunks):
    dataset = varied() if chunks is None else varied().chunk(chunks)
    packing = {"dtype": "i2", "scale_factor": 0.01, "add_offset": 280.0, "_FillValue": -1}
    storage = {"zlib": True, "complevel": 2, "fletcher32": True, "chunksizes": (3, 5, 4)}
    arguments = {"encoding": {"packed": packing | storage}, "unlimited_dims": ["time"]}
    dataset.to_netcdf(tmp_path / "theirs.nc", engine="netcdf4", **arguments)
    hdfref.to_netcdf(dataset, tmp_path / "ours.nc", **arguments)

    paths = sorted(tmp_path.iterdir())
    assert [path.name for path in paths] == ["ours.nc", "theirs.nc"]
    got, want = (xr.load_dataset(path, engine="netcdf4", decode_cf=False) for path in paths)
    assert_identical(got, want)
    assert dict(got.dtypes) == dict(want.dtypes)
    assert storage.items() <= got.packed.encoding.items()
    assert "time" in got.encoding["unlimited_dims"]


def test_an_opened_file_keeps_its_encoding(years, oracle, tmp_path):
    lazy = xr.open_dataset(years, engine="hdfref", concat="time", chunks={})
    hdfref.to_netcdf(lazy, tmp_path / "all.nc")
    assert_identical(xr.load_dataset(tmp_path / "all.nc", engine="netcdf4"), oracle(years))
    with netCDF4.Dataset(tmp_path / "all.nc") as file:
        assert (file["tas"].chunking(), file["tas"].filters()["zlib"]) == ([31, 2, 6], True)


def test_large_blocks_become_several_chunks(tmp_path):
    values = da.arange(9 * 400_000 * 2, dtype="f8").reshape(9, 400_000, 2).rechunk((6, -1, 1))
    hdfref.to_netcdf(xr.Dataset({"v": (("x", "y", "z"), values)}), tmp_path / "a.nc")
    with netCDF4.Dataset(tmp_path / "a.nc") as file:
        assert file["v"].chunking() == [2, 400_000, 1]
        np.testing.assert_array_equal(file["v"][:], values.compute())


def test_a_failure_leaves_the_old_file(tmp_path):
    def failing(block):
        if block[0] == 4:
            raise ZeroDivisionError
        return block

    (path := tmp_path / "a.nc").write_text("old")
    values = da.arange(8, chunks=2).map_blocks(failing, meta=np.zeros(0, int))
    with pytest.raises(ZeroDivisionError):
        hdfref.to_netcdf(xr.Dataset({"v": ("x", values)}), path, encoding={"v": {"zlib": True}})
    assert [it.read_text() for it in tmp_path.iterdir()] == ["old"]


def test_refusals(tmp_path):
    with pytest.raises(hdfref.ArgumentError, match="significant_digits"):
        hdfref.to_netcdf(varied(), tmp_path / "a.nc", encoding={"plain": {"significant_digits": 2}})
    with pytest.raises(hdfref.UnsupportedError, match="odd"):
        hdfref.to_netcdf(varied().assign_attrs(odd={}), tmp_path / "a.nc")
    with pytest.raises(hdfref.ArgumentError, match="a/b"):
        hdfref.to_netcdf(varied().rename(plain="a/b"), tmp_path / "a.nc")
    assert not list(tmp_path.iterdir())


SECONDS = {"dtype": "i4", "units": "seconds since 1970-01-01"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize("shape", [(), (2,)])
@pytest.mark.parametrize(
    ("encoding", "fits", "does_not"),
    [
        ({"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1}, 16383.5, 16384.0),
        ({"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1}, np.nan, -0.5),
        ({"dtype": "u1", "add_offset": 10.0, "missing_value": 255}, 264.0, 265.0),
        ({"dtype": "i1", "_Unsigned": "true", "scale_factor": 2.0, "_FillValue": -1}, 508.0, 510.0),
        ({"dtype": "u1", "add_offset": 10.0, "missing_value": 255}, 10.0, 9.0),
        ({"dtype": "i1", "_Unsigned": "true", "_FillValue": -1}, 200.0, -2.0),
        ({"dtype": "i4", "_Unsigned": "true", "scale_factor": 2.0}, 8e9, 9e9),
        ({"dtype": "u1", "_Unsigned": "false"}, -128, 128),
        ({"dtype": "i1", "_FillValue": -1}, np.nan, np.inf),
        ({"dtype": "i4"}, 1.0, np.nan),
        ({"dtype": "i1"}, -128, 128),
        (SECONDS, np.datetime64("2038-01-01", "ns"), np.datetime64("2039-01-01", "ns")),
    ],
)
def test_no_value_wraps_around(tmp_path, encoding, fits, does_not, shape, lazy):
    def write(value):
        dataset = xr.Dataset({"v": (["x"] * len(shape), np.full(shape, value), {}, encoding)})
        hdfref.to_netcdf(dataset.chunk(1) if lazy else dataset, tmp_path / "out.nc")

    write(fits)
    with pytest.raises(hdfref.UnsupportedError, match="v: some values do not fit"):
        write(does_not)
    with xr.open_dataset(tmp_path / "out.nc", engine="netcdf4") as kept:
        assert kept.v.encoding["dtype"] == encoding["dtype"]
        np.testing.assert_array_equal(kept.v, np.full(shape, fits))


def test_a_missing_time_that_was_not_decoded_stays_missing(tmp_path):
    with netCDF4.Dataset(tmp_path / "in.nc", "w") as file:
        file.createDimension("x", 2)
        file.createVariable("age", "i2", ("x",), fill_value=-9).units = "seconds"
        file["age"][0] = 5
    hdfref.to_netcdf(xr.load_dataset(tmp_path / "in.nc", engine="netcdf4"), tmp_path / "out.nc")
    with netCDF4.Dataset(tmp_path / "out.nc") as file:
        assert file["age"][:].tolist() == [5, None]


def test_each_block_is_computed_once(tmp_path):
    computed = []

    def block(values):
        computed.append(values)
        return values

    values = da.arange(6.0, chunks=2).map_blocks(block, meta=np.empty(0))
    encoding = {"v": {"dtype": "i2", "scale_factor": 0.5, "_FillValue": -1}}
    hdfref.to_netcdf(xr.Dataset({"v": ("x", values)}), tmp_path / "out.nc", encoding=encoding)
    assert len(computed) == 3
