"""A year of daily maps rewritten for time series, beside nccopy and xarray."""

import os
import sys
import tempfile
from pathlib import Path

import netCDF4
import numpy as np
from measuring import Cost, measure
from report import Result
from workloads import workload

SHAPE, CHUNKS = (365, 360, 720), (365, 8, 8)
DIMENSIONS = ("time", "lat", "lon")
XARRAY = f"""
import sys, xarray
with xarray.open_dataset(sys.argv[1]) as maps:
    maps.sst.encoding["chunksizes"] = {CHUNKS}
    maps.to_netcdf(sys.argv[2])
"""


def write_maps(path: Path) -> None:
    """Smooth fields with noise, rounded as measurements are."""
    random = np.random.default_rng(0)
    field = np.add.outer(20 * np.sin(np.linspace(0, 3, SHAPE[1])), np.linspace(270, 275, SHAPE[2]))
    with netCDF4.Dataset(path, "w") as file:
        for name, length in zip(DIMENSIONS, SHAPE, strict=True):
            file.createDimension(name, length)
            file.createVariable(name, "f8", name)[:] = np.arange(length)
        sst = file.createVariable("sst", "f4", DIMENSIONS, zlib=True, chunksizes=(1, *SHAPE[1:]))
        for day in range(SHAPE[0]):
            sst[day] = np.round(field + np.sin(day / 58) + random.normal(0, 0.1, field.shape), 2)


def cost_of(command: list[str], maps: Path, out: Path) -> Cost:
    """That of a command whose result must be right."""
    out.unlink(missing_ok=True)
    cost, _ = measure(*command)
    with netCDF4.Dataset(maps) as want, netCDF4.Dataset(out) as got:
        is_same = np.array_equal(got["sst"][:], want["sst"][:])
        if not is_same or tuple(got["sst"].chunking()) != CHUNKS:
            sys.exit(f"{command[0]} wrote other values or chunks")
    return cost


def maps_to_series(folder: Path) -> list[Result]:
    """Both peers hold the whole variable in memory: nccopy in a large chunk cache."""
    maps = workload(folder, "maps.nc", write_maps)
    lengths = ",".join(f"{name}={size}" for name, size in zip(DIMENSIONS, CHUNKS, strict=True))
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "series.nc")
        cache = ["-h", "1G", "-e", "10007"]
        commands = {
            "hdfref": [
                os.environ["HDFREF"],
                "pack",
                str(maps),
                "--chunks",
                lengths,
                "-o",
                str(out),
            ],
            "nccopy": ["nccopy", *cache, "-c", lengths.replace("=", "/"), str(maps), str(out)],
            "xarray": [sys.executable, "-c", XARRAY, str(maps), str(out)],
        }
        costs = {tool: cost_of(it, maps, out) for tool, it in commands.items()}
    seconds, peak = costs.pop("hdfref")
    peer = min(costs, key=lambda tool: costs[tool][0])
    remarks = f"{peak:.0f} MB against {costs[peer][1]:.0f} MB"
    return [
        Result("rechunk a year of maps for time series", seconds, peer, costs[peer][0], 3, remarks)
    ]
