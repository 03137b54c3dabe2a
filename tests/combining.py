"""Small NetCDF files to combine, and what xarray makes of them."""

import netCDF4
import numpy as np
import pytest
import xarray as xr

MINIMAL = {"data_vars": "minimal", "coords": "minimal", "compat": "override"}
EPOCH = "days since 2000-01-01"


def write(path, attrs=None, **variables):
    """Each variable is (dimensions, stored values) or (dimensions, stored values, attributes)."""
    with netCDF4.Dataset(path, "w") as nc:
        nc.setncatts(attrs or {})
        for name, (dims, values, *rest) in variables.items():
            dims, values, own = dims.split(), np.asarray(values), dict(*rest)
            for dim, size in zip(dims, values.shape, strict=True):
                if dim not in nc.dimensions:
                    nc.createDimension(dim, size)
            text = values.dtype.kind == "U"
            dtype, fill = str if text else values.dtype, own.pop("_FillValue", None)
            var = nc.createVariable(
                name, dtype, dims, fill_value=fill, zlib=bool(dims) and not text
            )
            var.set_auto_maskandscale(False)
            var.setncatts(own)
            if values.size:
                var[...] = values.astype(object) if text else values
    return path


@pytest.fixture
def days(tmp_path):
    """Writes a file with tas(time, x), whose values no other file has."""

    def written(name, steps, attrs=None, **variables):
        tas = 100 * len(list(tmp_path.glob("*.nc"))) + np.arange(2 * len(steps), dtype="f4")
        usual = {
            "time": ("time", np.asarray(steps, "f8"), {"units": EPOCH}),
            "x": ("x", [10.0, 20.0]),
            "tas": ("time x", tas.reshape(-1, 2), {"units": "K"}),
        }
        return write(tmp_path / name, attrs, **usual | variables)

    return written


@pytest.fixture
def combine(hdfref, load_refs, tmp_path):
    """Combines files with flags given as one string; `.notes` and `.fails` give its stderr."""

    class Combine:
        def __call__(self, files, flags="", out="out.json", **options):
            self.notes = hdfref("combine", *files, *flags.split(), "-o", tmp_path / out).stderr
            return load_refs(tmp_path / out, **options)

        def fails(self, files, flags=""):
            message = hdfref.fails("combine", *files, *flags.split(), "-o", tmp_path / "no.json")
            assert not (tmp_path / "no.json").exists()
            return message

    return Combine()


def joined(files, dim="time", **options):
    parts = [xr.load_dataset(path) for path in files]
    return xr.concat(parts, dim, **{"join": "exact"} | MINIMAL | options)


def stacked(files, dim, labels):
    return joined(files, xr.DataArray(labels, dims=dim, name=dim), data_vars="all").sortby(dim)


def says(message, *words):
    assert all(word in message for word in words), message
