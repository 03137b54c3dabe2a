"""How time and memory grow when a workload is ten times as large."""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import h5py
from h5py import h5d, h5p
from measuring import Cost, hdfref, hdfref_writing, measure
from report import Growth
from workloads import INDEXES, workload


def writing(command: str, name: str) -> Callable[[Path], Cost]:
    def cost(path: Path) -> Cost:
        with tempfile.TemporaryDirectory() as scratch:
            return hdfref_writing(Path(scratch, name), command, path)

    return cost


def in_process(job: str) -> Callable[[Path], Cost]:
    def cost(path: Path) -> Cost:
        timer = os.environ["HDFREF_BENCH"]
        whole, printed = measure("env", "RAYON_NUM_THREADS=1", timer, "hdfref", job, path)
        return whole._replace(seconds=float(printed.split()[0]))

    return cost


def allocated(libver: str, maxshape: object) -> Callable[[Path, int], None]:
    """A million chunks for each time. They are allocated and not written, which is far quicker."""

    def write(path: Path, times: int) -> None:
        early = h5p.create(h5p.DATASET_CREATE)
        early.set_alloc_time(h5d.ALLOC_TIME_EARLY)
        options = {"chunks": (4, 2, 2), "maxshape": maxshape, "fill_time": "never", "dcpl": early}
        with h5py.File(path, "w", libver=libver) as file:
            file.create_dataset("t", (400 * times, 200, 200), "f4", **options)

    return write


def copied_groups(source: Path) -> Callable[[Path, int], None]:
    def write(path: Path, times: int) -> None:
        with h5py.File(source) as granule, h5py.File(path, "w") as file:
            for number in range(times):
                for name in granule:
                    file.copy(granule[name], f"{name}_{number}")

    return write


def packed(source: Path) -> Callable[[Path, int], None]:
    def write(path: Path, times: int) -> None:
        with tempfile.TemporaryDirectory(dir=path.parent) as parts:
            for number in range(times):
                Path(parts, f"{number}.h5").hardlink_to(source)
            hdfref("pack", parts, "--concat", "phony_dim_0", "-o", path)

    return write


def tenfold(folder: Path) -> list[Growth]:
    def grow(
        name: str, write: Callable[..., None], jobs: dict[str, Callable[[Path], Cost]]
    ) -> list[Growth]:
        once, more = (
            workload(folder, f"{name} x{it}.h5", partial(write, times=it)) for it in (1, 10)
        )
        return [Growth(work, cost(once), cost(more)) for work, cost in jobs.items()]

    granule, small, cube = (workload(folder, f"{it}.h5") for it in ("granule", "btree1", "cube"))
    index, results = writing("index", "out.json"), []
    for name, libver, maxshape in INDEXES.values():
        jobs = {f"index a million chunks, {name}": index}
        results += grow(name, allocated(libver, maxshape), jobs)
    results += grow("granule", copied_groups(granule), {"index the granule": index})
    results += grow("small", packed(small), {"read the small chunks": in_process("read")})
    jobs = {"read the cube": in_process("read"), "pack the cube": writing("pack", "out.nc")}
    return results + grow("cube", packed(cube), jobs)
