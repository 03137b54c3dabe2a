"""The main job in a clean environment, which has xarray but no libhdf5: `main_job.py SAMPLES`."""

import importlib.util
import subprocess
import sys
import sysconfig
from pathlib import Path

import hdfref
import numpy as np
import xarray as xr


def main(samples):
    assert not any(map(importlib.util.find_spec, ["h5py", "netCDF4", "zarr"]))
    assert Path(hdfref.__file__).is_relative_to(sys.prefix)
    assert Path(hdfref.__file__).with_name("py.typed").exists()
    parts = sorted(samples.glob("parts/*.nc"))
    command = Path(sysconfig.get_path("scripts")) / "hdfref"
    subprocess.run([command, "combine", *parts, "--concat", "z", "-o", "command.json"], check=True)
    hdfref.combine(parts, concat="z").save("library.json")
    hdfref.to_netcdf(xr.open_dataset(parts, engine="hdfref", concat="z"), "written.nc")

    # What testdata/scripts/samples.py put into the parts.
    values = np.arange(6 * 10 * 24).reshape(6, 10, 24)
    for output in ("command.json", "library.json", "written.nc"):
        np.testing.assert_array_equal(xr.open_dataset(output, engine="hdfref").field, values)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
