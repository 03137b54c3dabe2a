"""The files that the benchmarks read. Each is written once, on first use, from a fixed seed."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import h5py
import netCDF4
import numpy as np

# What makes libhdf5 choose each chunk index: the oldest format that it may use, and the limits.
INDEXES: dict[str, tuple[str, str, tuple[int | None, ...] | None]] = {
    "btree1": ("B-tree v1", "earliest", None),
    "extensible": ("extensible array", "v110", (None, 200, 200)),
    "btree2": ("B-tree v2", "v110", (None, None, 200)),
}
DEFLATED = {"compression": "gzip", "shuffle": True}


def field(steps: int, first: int = 0) -> np.ndarray:
    """Maps of 1024 by 1024, smooth with some noise, so that they compress as measured data does."""
    k, y, x = np.ogrid[first : first + steps, :1024, :1024]
    noise = np.random.default_rng(first).normal(0, 0.1, (steps, 1024, 1024))
    exact = 280 + 20 * np.sin(y / 90 + k) * np.cos(x / 70) + noise
    return (np.round(exact * 64) / 64).astype("f4")


def tiny_chunks(index: str, path: Path, steps: int = 400) -> None:
    """2,500 chunks of 16 values for each step."""
    _, libver, maxshape = INDEXES[index]
    values = np.random.default_rng(0).normal(280, 10, (steps, 200, 200)).astype("f4")
    with h5py.File(path, "w", libver=libver) as file:
        file.create_dataset("t", data=values, chunks=(4, 2, 2), maxshape=maxshape, **DEFLATED)


def cube(path: Path, steps: int = 128) -> None:
    """4 MiB for each step, in chunks of 1 MiB."""
    with h5py.File(path, "w") as file:
        t = file.create_dataset("t", (steps, 1024, 1024), "f4", chunks=(1, 512, 512), **DEFLATED)
        for step in range(steps):
            t[step] = field(1, step)[0]


def granule(path: Path) -> None:
    """1,200 datasets in 60 groups. 400 kB of values lie between one header and the next."""
    values = np.random.default_rng(0).standard_normal(100_000, "f4")
    storage = {"chunks": (10_000,), "compression": 1}
    with h5py.File(path, "w") as file:
        for beam, part, number in np.ndindex(6, 10, 20):
            dataset = file.create_dataset(
                f"beam{beam}/part{part}/v{number}", data=values, **storage
            )
            dataset.attrs.update({f"note{it}": np.bytes_(f"on v{number}: {it}") for it in range(6)})


def archive(folder: Path, files: int = 1000) -> None:
    """A land model's output: one step of 36 variables a file, and its time in a chunk of 512."""
    folder.mkdir()
    random, axes = np.random.default_rng(0), {"time": None, "lat": 30, "lon": 60}
    for step in range(files):
        with netCDF4.Dataset(folder / f"step{step:05}.nc", "w") as file:
            for name, length in axes.items():
                file.createDimension(name, length)
                axis = file.createVariable(
                    name, "f4" if length else "f8", name, chunksizes=None if length else (512,)
                )
                axis[:] = np.arange(length) if length else [3 * step]
            file["time"].units = "hours since 2000-01-01"
            variables = [
                file.createVariable(
                    f"v{number}",
                    "f4",
                    tuple(axes),
                    zlib=True,
                    complevel=1,
                    chunksizes=(1, 15, 30),
                    fill_value=-9999,
                )
                for number in range(36)
            ]
            for variable in variables:
                variable.setncatts(
                    {"long_name": f"the quantity {variable.name}", "units": "kg m-2"}
                )
            for variable in variables:
                variable[0] = random.standard_normal((30, 60))


WRITERS: dict[str, Callable[[Path], None]] = {
    **{f"{index}.h5": partial(tiny_chunks, index) for index in INDEXES},
    "cube.h5": cube,
    "granule.h5": granule,
    "archive": archive,
}


def workload(folder: Path, name: str, write: Callable[[Path], None] | None = None) -> Path:
    """The file or folder `name` in `folder`. An interrupted run leaves no part of it."""
    if not (path := folder / name).exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            (write or WRITERS[name])(draft := Path(scratch, name))
            draft.rename(path)
    return path
