"""xarray and hdfref write the same random dataset, and netCDF4 must read the same from both.

HDFREF_SEEDS sets how many are tried.
"""

import os

import hdfref
import netCDF4
import numpy as np
import pytest
import xarray as xr

NUMBERS = ["i1", "u1", "i2", "u2", ">i4", "u4", "i8", "u8", "f4", ">f8"]
KINDS = [*NUMBERS, "packed", "unsigned", "bool", "text", "objects", "bytes", "date", "span"]
ATTRIBUTES = ["é", "", 3, 2.5, np.float32(1), [1, 2], ["a", "bc"], ["one"], np.int8([7]), b"raw"]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_values(rng, kind, shape):
    """The values, and an encoding that suits them."""
    numbers = np.asarray(rng.integers(0, 100, shape))
    holes = np.where(numbers < 20, np.nan, numbers)
    words = np.asarray(np.array(["", "a", "éé", "word"])[numbers % 4])
    match kind:
        case "packed":
            mask = {pick(rng, ["_FillValue", "missing_value"]): -1}
            return holes / 4, {"dtype": "i2", "scale_factor": 0.25, "add_offset": -1.0} | mask
        case "unsigned":
            return holes * 2, {"dtype": "i1", "_Unsigned": "true", "_FillValue": -1}
        case "bool":
            return numbers > 50, {}
        case "text" | "objects":
            return words.astype(object) if kind == "objects" else words, {}
        case "bytes":
            return np.char.encode(words), {}
        case "date":
            units = {"units": "hours since 1999-01-01", "dtype": pick(rng, ["i4", "f8"])}
            return np.datetime64("2000-01-01", "ns") + numbers.astype("m8[D]"), units
        case "span":
            return numbers.astype("m8[h]").astype("m8[ns]"), {"units": "hours", "dtype": "i8"}
    fill = pick(rng, [{}, {"_FillValue": None}, {"_FillValue": 7}])
    return (holes if "f" in kind else numbers).astype(kind), fill


def random_variable(rng, sizes):
    dimensions = [str(name) for name in rng.permutation(list(sizes)) if rng.random() < 0.6]
    kind, shape = pick(rng, KINDS), [sizes[name] for name in dimensions]
    values, encoding = random_values(rng, kind, shape)
    if shape and kind not in ("text", "objects", "bytes"):
        encoding |= pick(rng, [{}, {"zlib": True}, {"zlib": True, "shuffle": False}])
        if rng.random() < 0.4:
            encoding["chunksizes"] = tuple(int(rng.integers(1, size + 1)) for size in shape)
    attributes = {f"a{number}": pick(rng, ATTRIBUTES) for number in range(rng.integers(3))}
    variable = xr.Variable(dimensions, values, attributes, encoding)
    if rng.random() < 0.7:
        cuts = ({0, size, *rng.integers(0, size, 2).tolist()} for size in shape)
        blocks = [tuple(np.diff(sorted(edges)).tolist()) for edges in cuts]
        return variable.chunk(dict(zip(dimensions, blocks, strict=True)))
    return variable


def content(path):
    def attributes(owner):
        return {name: repr(owner.getncattr(name)) for name in owner.ncattrs()}

    with netCDF4.Dataset(path) as file:
        file.set_auto_maskandscale(False)
        sizes = {name: (it.size, it.isunlimited()) for name, it in file.dimensions.items()}
        return {"/": (sizes, attributes(file))} | {
            name: (it.dimensions, it.dtype, attributes(it), repr(np.asarray(it[...]).tolist()))
            for name, it in file.variables.items()
        }


@pytest.mark.parametrize("seed", range(int(os.environ.get("HDFREF_SEEDS", 20))))
def test_netcdf4_reads_what_xarray_would_have_written(tmp_path, seed):
    rng = np.random.default_rng(seed)
    sizes = {name: int(rng.integers(1, 8)) for name in "tyx"}
    dataset = xr.Dataset({f"v{number}": random_variable(rng, sizes) for number in range(6)})
    dataset = dataset.set_coords(pick(rng, [[], ["v0"], ["v1", "v2"]]))
    dataset.attrs["note"] = pick(rng, ATTRIBUTES)
    unlimited = [name for name in dataset.dims if name == "t" and rng.random() < 0.5]
    dataset.to_netcdf(tmp_path / "theirs.nc", engine="netcdf4", unlimited_dims=unlimited)
    hdfref.to_netcdf(dataset, tmp_path / "ours.nc", unlimited_dims=unlimited)
    assert content(tmp_path / "ours.nc") == content(tmp_path / "theirs.nc")
