"""How time and memory grow when a workload is ten times as large."""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import h5py
from h5py import h5d, h5p
from report import Growth
from tool import binary
from workloads import ensure

INDEXES = {
    "B-tree v1": ("earliest", None),
    "extensible array": ("v110", (None, 200, 200)),
    "B-tree v2": ("v110", (None, None, 200)),
}
Cost = tuple[float, float]


def measure(command: Sequence[object]) -> tuple[float, float, str]:
    """The seconds, the peak resident MB and the output of one process."""
    start = time.perf_counter()
    timed = ["/usr/bin/time", "-f", " %M", *map(str, command)]
    done = subprocess.run(timed, capture_output=True, text=True, check=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) / 1024, done.stdout


def index(path: Path) -> Cost:
    def once() -> Cost:
        with tempfile.TemporaryDirectory() as scratch:
            return measure([binary(), "index", path, "-o", Path(scratch, "out.json")])[:2]

    return min(once() for _ in range(3))


def in_process(job: str) -> Callable[[Path], Cost]:
    def cost(path: Path) -> Cost:
        command = ["env", "RAYON_NUM_THREADS=1", os.environ["HDFREF_BENCH"], "hdfref", job, path]
        _, peak, printed = measure(command)
        return float(printed.split()[0]), peak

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
            measure([binary(), "pack", parts, "--concat", "phony_dim_0", "-o", path])

    return write


def tenfold(folder: Path) -> list[Growth]:
    def grow(
        name: str, write: Callable[[Path, int], None], jobs: dict[str, Callable[[Path], Cost]]
    ) -> list[Growth]:
        paths = {times: folder / f"{name} x{times}.h5" for times in (1, 10)}
        for times, path in paths.items():
            if not path.exists():
                write(partial := path.with_suffix(".partial"), times)
                partial.rename(path)
        return [Growth(work, cost(paths[1]), cost(paths[10])) for work, cost in jobs.items()]

    granule, small, cube = (ensure(folder, f"{it}.h5") for it in ("granule", "btree1", "cube"))
    results = []
    for name, settings in INDEXES.items():
        jobs = {f"index a million chunks, {name}": index, f"list them, {name}": in_process("list")}
        results += grow(name, allocated(*settings), jobs)
    results += grow("granule", copied_groups(granule), {"index the granule": index})
    reads = {"read the small chunks": in_process("read"), "read one element": in_process("element")}
    results += grow("small", packed(small), reads)
    return results + grow("cube", packed(cube), {"read the cube": in_process("read")})
