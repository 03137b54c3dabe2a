"""What is missing in a file is missing in its set and its packed copy, and xarray opens both."""

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr

VERSIONS = pytest.mark.parametrize("version", [2, 3])


@VERSIONS
@pytest.mark.parametrize("fills", [(-32768, -32768), (-1, -1), (-32768, -2)])
def test_unsigned_classic_integers(hdfref, load_refs, tmp_path, version, fills):
    for day, fill in enumerate(fills):
        with netCDF4.Dataset(tmp_path / f"{day}.nc", "w", format="NETCDF3_CLASSIC") as file:
            file.createDimension("time", 1)
            file.createDimension("x", 1200)
            file.createVariable("time", "i4", "time")[:] = day
            variable = file.createVariable("a", "i2", ("time", "x"), fill_value=fill)
            variable.set_auto_maskandscale(False)
            variable.setncattr("_Unsigned", "true")
            variable[0] = [fill, 128, 5, -7] * 300
    days = sorted(tmp_path.iterdir())
    want = xr.concat([xr.load_dataset(day, engine="netcdf4") for day in days], "time")
    hdfref("combine", *days, "--zarr", version, "-o", refs := tmp_path / "set.json")
    hdfref("pack", *days, "-o", packed := tmp_path / "packed.nc")
    xr.testing.assert_equal(load_refs(refs), want)
    xr.testing.assert_equal(xr.load_dataset(packed), want)


@VERSIONS
@pytest.mark.parametrize("fill", [complex(np.nan, np.nan), -9 - 9j])
def test_a_complex_fill_value(hdfref, load_refs, tmp_path, version, fill):
    fill, values = np.complex64(fill), np.arange(600, dtype="c8") * (1 + 2j)
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file.create_dataset("v", (1000,), "c8", chunks=(200,), fillvalue=fill)[:600] = values
        file["v"].attrs["_FillValue"] = fill
    hdfref("index", tmp_path / "in.h5", "--zarr", version, "-o", first := tmp_path / "first.json")
    hdfref("convert", first, "--zarr", 5 - version, "-o", second := tmp_path / "second.json")
    for refs in (first, second):
        got = load_refs(refs).v.values
        np.testing.assert_array_equal(got[:600], values)
        assert np.isnan(got[600:]).all()


@VERSIONS
def test_a_record_as_fill_value(hdfref, load_refs, tmp_path, version):
    rows = np.array([(1, 2.5), (-1, -1)], [("id", "i4"), ("value", "f4")])
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["rows"] = rows
        file["rows"].attrs["_FillValue"] = rows[1]
    hdfref("index", tmp_path / "in.h5", "--zarr", version, "-o", refs := tmp_path / "set.json")
    np.testing.assert_array_equal(load_refs(refs).rows, rows)
    hdfref("pack", refs, "-o", tmp_path / "packed.nc")
    with h5py.File(tmp_path / "packed.nc") as file:
        assert file["rows"].attrs["_FillValue"] == rows[1]


def test_matlabs_lists_of_names_are_packed_as_strings(hdfref, tmp_path):
    fields = np.empty(2, object)
    fields[:] = [np.array(list("xy"), "S1"), np.array(list("z"), "S1")]
    with h5py.File(tmp_path / "in.mat", "w", userblock_size=512) as file:
        file["s/xy"] = np.arange(6.0)
        file["s"].attrs.create("MATLAB_fields", fields, dtype=h5py.vlen_dtype("S1"))
    hdfref("pack", tmp_path / "in.mat", "-o", tmp_path / "packed.nc")
    packed = xr.load_dataset(tmp_path / "packed.nc", group="s")
    assert list(packed.MATLAB_fields) == ["xy", "z"]
    np.testing.assert_array_equal(packed.xy, np.arange(6.0))
