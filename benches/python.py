"""Time the Python package and `pack` beside their peers: `cargo xtask wheel bench [ROW...]`.

Each contender runs `--runs` times, its best time counts, and its result must equal hdfref's. Files
are in the page cache, and the time of a writer includes flushing its output to disk.
"""

import argparse
import asyncio
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dask.array as da
import distributed
import hdfref
import numpy as np
import peers
import xarray as xr
from async_hdf5.virtualizarr import open_virtual_hdf5
from hdfref.virtualizarr import Parser
from obspec_utils.registry import ObjectStoreRegistry
from obstore.store import LocalStore
from virtualizarr.parsers import HDFParser
from workloads import archive, cube, field, tiny_chunks

WORKERS = 2
# Together they have half of the 4 GB that they write.
WORKER_MEMORY = "1GB"
# The seconds that xarray gets for its default layout.
PATIENCE = 60


class Bench:
    def __init__(self, folder: Path, scale: float, runs: int) -> None:
        self.folder, self.scale, self.runs = folder, scale, runs

    def scaled(self, length: int) -> int:
        return max(4, round(length * self.scale))

    def race(self, row: str, contenders: dict[str, Callable[[], Any]]) -> dict[str, Any]:
        """Print each one's time and its ratio to the first's, and give their results."""
        results, first = {}, None
        for name, work in contenders.items():
            times = []
            for _ in range(self.runs):
                for output in self.folder.glob(f"{name}.out"):
                    output.unlink()
                os.sync()
                start = time.perf_counter()
                results[name] = work()
                times.append(time.perf_counter() - start)
            first = first or min(times)
            print(f"{row:10} {name:16} {min(times):9.3f} s {min(times) / first:8.2f} x", flush=True)
        return results

    def writer(self, name: str, write: Callable[[Path], object]) -> dict[str, Callable[[], Path]]:
        """A contender whose result is a file on disk."""

        def work() -> Path:
            write(path := self.folder / f"{name}.out")
            with path.open("rb") as file:
                os.fsync(file.fileno())
            return path

        return {name: work}


def assert_same_files(one: Path, other: Path) -> None:
    with (
        xr.open_dataset(one, engine="netcdf4", chunks={}) as a,
        xr.open_dataset(other, engine="netcdf4") as b,
    ):
        xr.testing.assert_equal(a, b.chunk(a.chunks))


def parser(bench: Bench) -> None:
    """The manifest of a million chunks under a version 1 B-tree."""
    tiny_chunks("btree1", path := bench.folder / "btree1.h5", bench.scaled(400))
    url, registry = path.as_uri(), ObjectStoreRegistry({"file://": LocalStore()})
    contenders = {
        "hdfref": lambda: Parser()(url, registry),
        "VirtualiZarr": lambda: HDFParser()(url, registry),
        "async-hdf5": lambda: asyncio.run(
            open_virtual_hdf5(str(path).lstrip("/"), store=LocalStore("/"), url=url)
        ),
    }
    ours, *others = (
        store.to_virtual_dataset(loadable_variables=[]).t.data.manifest
        for store in bench.race("parser", contenders).values()
    )
    assert all(ours == other for other in others)


def mean(bench: Bench) -> None:
    """A threaded Dask mean over 512 MiB of float32 under shuffle and deflate."""
    cube(path := bench.folder / "cube.h5", bench.scaled(128))

    def through(engine: str, chunks: Any) -> Callable[[], float]:
        def work() -> float:
            with xr.open_dataset(path, engine=engine, chunks=chunks) as dataset:
                return float(dataset.t.mean().compute(scheduler="threads"))

        return work

    for row, chunks in {"mean": {}, "mean auto": "auto"}.items():
        engines = {it: through(it, chunks) for it in ("hdfref", "netcdf4")}
        ours, theirs = bench.race(row, engines).values()
        assert ours == theirs


def folder(bench: Bench) -> None:
    """From a folder of 1,000 files to the mean of one variable."""
    archive(steps := bench.folder / "archive", bench.scaled(1000))
    files = sorted(steps.iterdir())

    def with_icechunk() -> xr.Dataset:
        repository = Path(tempfile.mkdtemp(dir=bench.folder))
        store = peers.virtual_icechunk([file.as_uri() for file in files], repository)
        return xr.open_zarr(store, consolidated=False, chunks=None)

    def mean_of(opened: Callable[[], xr.Dataset]) -> Callable[[], float]:
        return lambda: float(opened().v35.values.mean())

    contenders = {
        "hdfref": mean_of(lambda: xr.open_dataset(steps, engine="hdfref", concat="time")),
        "open_mfdataset": mean_of(
            lambda: xr.open_mfdataset(files, engine="netcdf4", **peers.ALONG_TIME)
        ),
        "VirtualiZarr": mean_of(with_icechunk),
    }
    assert len(set(bench.race("folder", contenders).values())) == 1


def pack(bench: Bench) -> None:
    """Sixteen compressed parts, of 1 GiB together when decoded, into one file."""
    steps = bench.scaled(64) // 4
    parts = [bench.folder / f"part_{number:02}.nc" for number in range(16)]
    for number, path in enumerate(parts):
        first = number * steps
        values = {"v": (("z", "y", "x"), field(steps, first))}
        encoding = {"v": {"zlib": True, "chunksizes": (1, 512, 512)}}
        xr.Dataset(values, {"z": first + np.arange(steps)}).to_netcdf(path, encoding=encoding)

    def with_cat(output: Path) -> None:
        with output.open("wb") as file:
            subprocess.run(["cat", *parts], stdout=file, check=True)

    def with_xarray(output: Path) -> None:
        with xr.open_mfdataset(parts, engine="netcdf4") as dataset:
            dataset.to_netcdf(output, engine="netcdf4", encoding=encoding)

    results = bench.race(
        "pack",
        bench.writer("hdfref", lambda output: hdfref.combine(parts, concat="z").pack(output))
        | bench.writer("cat", with_cat)
        | bench.writer("open_mfdataset", with_xarray),
    )
    assert_same_files(results["hdfref"], results["open_mfdataset"])


def write_from_workers(bench: Bench, row: str, storage: dict[str, Any]) -> None:
    """4 GB in blocks of 4 along the last axis, from workers that have half as much memory."""
    shape = (700, bench.scaled(1440), 1000)
    values = da.random.default_rng(0).random(shape, "f4", chunks=(-1, -1, 4))
    dataset = xr.Dataset({"v": (("x", "y", "z"), values)})
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    encoding: Any = {"v": storage}

    def with_xarray(path: Path) -> None:
        writing = dataset.to_netcdf(path, encoding=encoding, compute=False)
        client.compute(writing).result(timeout=None if storage else PATIENCE)

    with (
        distributed.LocalCluster(n_workers=WORKERS, memory_limit=WORKER_MEMORY, **local) as cluster,
        distributed.Client(cluster) as client,
    ):
        ours = bench.writer("hdfref", lambda it: hdfref.to_netcdf(dataset, it, encoding=encoding))
        try:
            results = bench.race(row, ours | bench.writer("xarray", with_xarray))
        except TimeoutError:
            print(f"{row:10} xarray was stopped, unfinished after {PATIENCE} s")
            with xr.open_dataset(bench.folder / "hdfref.out", engine="netcdf4") as written:
                client.restart()
                xr.testing.assert_equal(written.isel(z=-1), dataset.isel(z=-1).compute())
            return
    assert_same_files(results["hdfref"], results["xarray"])


def to_netcdf(bench: Bench) -> None:
    """With no encoding. xarray then writes contiguous data, where a block spans the file."""
    write_from_workers(bench, "to_netcdf", {})


def chunked(bench: Bench) -> None:
    """With the chunks that suit xarray best."""
    write_from_workers(bench, "chunked", {"chunksizes": (175, bench.scaled(1440), 4)})


ROWS: dict[str, Callable[[Bench], None]] = {
    row.__name__: row for row in (parser, mean, folder, pack, to_netcdf, chunked)
}


def main() -> None:
    command = argparse.ArgumentParser(description=__doc__)
    command.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    command.add_argument("--scale", type=float, default=1.0, help="the share of the full size")
    command.add_argument("--runs", type=int, default=3)
    command.add_argument("--folder", help="where to write; the largest row needs 12 GB")
    arguments = command.parse_args()
    if unknown := set(arguments.rows) - ROWS.keys():
        command.error(f"there is no row {unknown.pop()}")
    for name in arguments.rows or ROWS:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            ROWS[name](Bench(Path(folder).resolve(), arguments.scale, arguments.runs))


if __name__ == "__main__":
    main()
