"""Writes the files that the browser tests open, and what xarray and h5py read from them.

Usage: oracle.py FOLDER. The readings go to FOLDER/expected.json.
"""

import json
import sys
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np
import xarray as xr

CALENDARS = ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]
MARKUP = "<img src=x onerror=alert(1)>"
SPIKE = 123_457
random = np.random.default_rng(1)


def add(file: Any, name: str, axes: str, values: Any, **attributes: Any) -> None:
    """Adds a variable that holds exactly `values`, along the dimensions that `axes` lists."""
    values = np.asarray(values)
    for axis, length in zip(axes.split(), values.shape, strict=True):
        if axis not in file.dimensions:
            file.createDimension(axis, length)
    dtype = str if values.dtype.kind == "O" else values.dtype
    fill = attributes.pop("fill", None)
    variable = file.createVariable(name, dtype, axes.split(), fill_value=fill)
    variable.set_auto_maskandscale(False)
    variable.setncatts(attributes)
    variable[...] = values


def write_climate(path: Path, first_step: int = 0, units: str = "K") -> None:
    with netCDF4.Dataset(path, "w") as file:
        hours = 729861.5 + (first_step + np.arange(12)) / 24
        add(file, "time", "time", hours, units="days since 0001-01-01", calendar="noleap")
        add(file, "lat", "lat", np.float32([60.1, 30.1, 0.1, -30.1]), units="degrees_north")
        add(file, "lon", "lon", np.arange(6) * 60 + 0.125, units="degrees_east")
        tas = random.uniform(250, 300, (12, 4, 6)).astype("f4")
        add(file, "tas", "time lat lon", tas, units=units, long_name="air temperature")
        packed = random.integers(-999, 999, (12, 4, 6), "i2")
        packed[:, 0, 1] = -1000
        coding = {"scale_factor": np.float32(0.01), "add_offset": np.float32(3.3)}
        add(file, "packed", "time lat lon", packed, fill=-1000, **coding)


def write_kinds(path: Path) -> None:
    with netCDF4.Dataset(path, "w") as file:
        for calendar in CALENDARS:
            name, days = f"in_{calendar}", [0, 58.5, 59.25, 60, 36583.75]
            add(file, name, name, days, units="days since 1500-01-01", calendar=calendar)
        seconds = 1700000062.75 + np.arange(3) / 4
        add(file, "second", "second", seconds, units="seconds since 1970-01-01")
        add(file, "station", "station", np.array(["Oslo", "Zürich", "=1+1"], object))
        add(file, "rain", "station second", random.uniform(0, 9, (3, 3)), units="mm")
        for name, units in [("glat", "degrees_north"), ("glon", "degrees_east")]:
            add(file, name, "y x", random.uniform(-90, 90, (3, 4)).astype("f4"), units=units)
        add(file, "sst", "y x", random.uniform(0, 30, (3, 4)), coordinates="glat glon")
        file.createVariable("partial", "f4", ["y", "x"])[:2] = random.uniform(1, 2, (2, 4))
        add(file, "ranged", "x", np.int16([1, 2, 30000, 4]), valid_range=np.int16([0, 9]))
        add(file, "far", "far", 123456789012.25 + np.arange(40) / 8)
        add(file, "wide", "far y", -1234567890123.5 + random.uniform(0, 1, (40, 3)))


def write_classic(path: Path) -> None:
    with netCDF4.Dataset(path, "w", format="NETCDF3_CLASSIC") as file:
        names = np.array([b"Bern", "Málaga".encode()], "S8").view("S1").reshape(2, 8)
        add(file, "name", "site letter", names)
        add(file, "height", "site", np.float32([540.1, 11.7]), coordinates="name", units="m")


def write_plain(path: Path) -> None:
    with h5py.File(path, "w") as file:
        file["numbers/single"] = np.float32([0.1, 1 / 3, 16777216, 1e-45, 3.4028235e38, -0.0])
        file["numbers/half"] = np.float16([0.1, 1 / 3, 65504])
        file["numbers/double"] = [729861.5, 1700000062.75, 0.1 + 0.2, float(np.float32(0.1))]
        file["numbers/long"] = np.int64([2**63 - 1, 2**53 + 1, 2**63 - 2, -(2**62) - 1])
        file["numbers/pixels"] = np.uint16([7, 65535])
        line = np.zeros(300_000, "f4")
        line[SPIKE] = 999
        file.create_dataset("line", data=line, chunks=(5000,), compression="gzip")
        image = file.create_dataset("image", (2500, 2000), "i2", chunks=(500, 500))
        image[1201, 777], image[2499, 1999] = 999, -5
        file.create_dataset("endless", (3 * 10**9,), "i4", chunks=(1000,))[-1] = 42
        place = np.dtype([("x", "f4"), ("y", "f8")])
        records = np.zeros(1000, [("id", "i8"), ("name", "S8"), ("place", place)])
        records["id"] = 2**60 + np.arange(1000)
        records["name"] = [f"r,{row}" for row in range(1000)]
        records["place"]["x"], records["place"]["y"] = random.normal(size=(2, 1000))
        file["records"] = records
        file["words"] = [[f"w{row}.{column}" for column in range(40)] for row in range(150)]
        file["words"].attrs.update(many=np.arange(5000), single=np.float32(0.1))
        file["soft"] = h5py.SoftLink("/numbers/long")
        file["external"] = h5py.ExternalLink("climate.nc", "/lon")
        file[MARKUP] = [MARKUP]
        file[MARKUP].attrs.update({MARKUP: MARKUP, "target": file["line"].ref})


def text_of(value: Any) -> Any:
    """As NumPy prints it, which is the shortest text that gives it back."""
    if isinstance(value, np.ndarray):
        return [text_of(item) for item in value] if value.ndim else text_of(value[()])
    if isinstance(value, np.void):
        return [text_of(value[name]) for name in value.dtype.names or ()]
    return value.decode() if isinstance(value, bytes) else str(value)


def read(path: Path) -> dict[str, Any]:
    if path.suffix == ".nc":
        coder = xr.coders.CFDatetimeCoder(use_cftime=True)
        with xr.open_dataset(path, engine="netcdf4", decode_times=coder) as dataset:
            return {str(name): text_of(it.values) for name, it in dataset.variables.items()}
    with h5py.File(path) as file:
        names = ["records", "words", *(f"numbers/{name}" for name in file["numbers"])]
        return {name: text_of(file[name][...]) for name in names}


def main(folder: Path) -> None:
    write_climate(folder / "climate.nc")
    write_climate(folder / "later.nc", first_step=12)
    write_climate(folder / "celsius.nc", first_step=12, units="degC")
    write_kinds(folder / "kinds.nc")
    write_classic(folder / "classic.nc")
    write_plain(folder / "plain.h5")
    expected = {path.stem: read(path) for path in folder.iterdir()}
    with h5py.File(folder / "climate.nc") as file:
        expected["stored"] = {name: text_of(file[name][...]) for name in ["time", "packed"]}
    with xr.open_dataset(folder / "climate.nc", decode_times=False) as dataset:
        np.save(folder / "packed.npy", dataset["packed"].values[:, 0, :])
    (folder / "expected.json").write_text(json.dumps(expected))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
