"""Write testdata/saved/VERSION: reference sets as `hdfref`, on the PATH, stores them today.

Later releases are tested against these, so a version that exists is never written again.
"""

import subprocess
import sys
from pathlib import Path

import netCDF4
import numpy as np

SAVED = Path(__file__).resolve().parents[1] / "saved"
PAIR = np.dtype([("id", "i4"), ("weight", "f8")], align=True)
SETS = {"zarr2.json": 2, "zarr3.json": 3, "zarr2.parquet": 2}


def write(path: Path, steps: range) -> None:
    """One of each thing that Zarr's metadata loses."""
    time = np.array(steps)
    with netCDF4.Dataset(path, "w") as nc:
        nc.setncatts({"gain": np.float32(0.1), "range": np.array([1, 2], "i1")})
        nc.setncattr("names", ["a", "b"])
        nc.createDimension("time", None)
        nc.createDimension("x", 3)
        nc.createVariable("time", "i4", ("time",))[:] = time
        field = nc.createVariable(
            "field", "i2", ("time", "x"), zlib=True, chunksizes=(2, 3), fill_value=-1
        )
        field[:] = 10 * time[:, None] + np.arange(3)
        field.scale_factor = np.float32(0.5)
        sky = nc.createEnumType("u1", "sky_t", {"clear": 0, "cloudy": 1})
        nc.createVariable("sky", sky, ("time",))[:] = time % 2
        group = nc.createGroup("group")
        pairs = group.createVariable("pairs", group.createCompoundType(PAIR, "pair_t"), ("x",))
        pairs[:] = np.array([(1, 0.5), (2, 1.5), (3, 2.5)], PAIR)
        group.createVariable("names", str, ("x",))[:] = np.array(["", "é", "three"], object)


def main(version: str) -> None:
    folder = SAVED / version
    folder.mkdir(parents=True)
    for name, steps in {"first": range(3), "second": range(3, 7), "whole": range(7)}.items():
        write(folder / f"{name}.nc", steps)
    combine = ["hdfref", "combine", "first.nc", "second.nc", "--inline-below", "0"]
    for name, zarr in SETS.items():
        flags = ["--zarr", str(zarr), "--replace-prefix", f"{folder}=/archive", "-o", name]
        subprocess.run([*combine, *flags], cwd=folder, check=True)


if __name__ == "__main__":
    main(sys.argv[1])
