"""The library beside h5py and the Rust readers, timed from open within their processes."""

import os
import subprocess
import sys
import timeit
from pathlib import Path

import h5py
import numpy as np
from report import Result, beside_limit
from workloads import INDEXES, workload

RUST_PEERS = ("hdf5-reader", "hdf5-pure")
UNSUPPORTED = {("hdf5-pure", "list", "btree2")}


def rust(reader: str, job: str, path: Path, digest: int, threads: int = 1) -> float:
    """The seconds that a Rust reader takes to get the result whose digest h5py gave."""
    command = [os.environ["HDFREF_BENCH"], reader, job, str(path)]
    environment = os.environ | {"RAYON_NUM_THREADS": str(threads)}
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, env=environment, check=True)
    seconds, found = done.stdout.split()
    if int(found) != digest and reader != "limit" and (reader, job) != ("hdf5-reader", "list"):
        sys.exit(f"{reader} and h5py disagree about {path.name}")
    return float(seconds)


def fastest_peer(job: str, path: Path, digest: int) -> tuple[str, float]:
    peers = (peer for peer in RUST_PEERS if (peer, job, path.stem) not in UNSUPPORTED)
    times = {peer: rust(peer, job, path, digest) for peer in peers}
    return min(times.items(), key=lambda entry: entry[1])


def with_h5py(path: Path, selection: tuple[int, ...], runs: int) -> tuple[float, int]:
    """The least seconds, and the digest that benches/rust makes of the values."""
    values = np.empty(0, "f4")

    def read() -> None:
        nonlocal values
        with h5py.File(path) as file:
            values = file["t"][selection]

    seconds = min(timeit.repeat(read, number=1, repeat=runs))
    sample = np.ravel(values)[::97].view("u4").astype("u8")
    return seconds, int((sample * np.arange(1, sample.size + 1, dtype="u8")).sum())


def listing(folder: Path) -> list[Result]:
    results = []
    for name, (index, *_) in INDEXES.items():
        path = workload(folder, f"{name}.h5")
        with h5py.File(path) as file:
            count = file["t"].id.get_num_chunks()
        seconds = rust("hdfref", "list", path, count)
        peer = fastest_peer("list", path, count)
        limit = beside_limit(seconds, rust("limit", "list", path, count), "loading the index")
        results.append(Result(f"list a million chunks, {index}", seconds, *peer, 5, limit))
    return results


def small_chunks(folder: Path) -> list[Result]:
    path = workload(folder, "btree1.h5")
    _, digest = with_h5py(path, (), runs=1)
    seconds = rust("hdfref", "read", path, digest)
    limit = beside_limit(seconds, rust("limit", "read", path, digest), "zlib-rs alone")
    peer = fastest_peer("read", path, digest)
    return [Result("read a million small chunks", seconds, *peer, 6, limit)]


def cube(folder: Path) -> list[Result]:
    path = workload(folder, "cube.h5")
    h5py_seconds, digest = with_h5py(path, (), runs=3)
    one, two = (rust("hdfref", "read", path, digest, threads) for threads in (1, 2))
    limit = beside_limit(one, rust("limit", "read", path, digest), "zlib-rs alone")
    return [
        Result("read a 512 MiB cube, beside libhdf5", one, "h5py", h5py_seconds, 2.5, limit),
        Result("read that cube, beside Rust", one, *fastest_peer("read", path, digest), 1.2),
        Result("read that cube on two threads", two, "hdfref on one", one, 1.8),
    ]


def element(folder: Path) -> list[Result]:
    path = workload(folder, "btree1.h5")
    h5py_seconds, digest = with_h5py(path, (200, 100, 100), runs=10)
    seconds = rust("hdfref", "element", path, digest)
    return [Result("read one element of a million chunks", seconds, "h5py", h5py_seconds, 1)]
