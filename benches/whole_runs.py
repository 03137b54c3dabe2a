"""Whole runs of the command, from its start to its exit, beside the Python tools."""

import asyncio
import bisect
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import speed
from range_server import RangeServer
from report import Result, beside_limit
from tool import binary
from workloads import ensure

TARGETS = {
    "btree1": ("index a million chunks, B-tree v1", 100),
    "extensible": ("index a million chunks, extensible array", 100),
    "btree2": ("index a million chunks, B-tree v2", 100),
    "granule": ("index a granule of 1,200 datasets", 300),
    "combine": ("combine 1,000 files", 500),
    "remote-granule": ("index that granule over HTTP", 40),
    "remote-combine": ("combine 100 files over HTTP", 50),
}
BLOCK_SIZES = (16 << 10, 64 << 10, 256 << 10, 1 << 20, 8 << 20)
FIGURES = re.compile(r"\S+ +(\w+) +([\d.]+) s +(\d+) MB(?: +(\d+) requests +([\d.]+) MB)?")


def beside_python(row: str, folder: Path) -> list[Result]:
    """speed.py runs all three tools, and reads hdfref's result back."""
    command = [sys.executable, speed.__file__, row, "--dir", folder]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(printed, end="")
    figures = {tool: rest for tool, *rest in FIGURES.findall(printed)}
    seconds, _, requests, fetched = figures.pop("hdfref")
    peer = min(figures, key=lambda tool: float(figures[tool][0]))
    if requests:
        remarks = f"{requests} requests for {fetched} MB"
    else:
        remarks = limit_and_heap(float(seconds), ensure(folder, speed.ROWS[row][0]))
    work, target = TARGETS[row]
    return [Result(work, float(seconds), peer, float(figures[peer][0]), target, remarks)]


def limit_and_heap(seconds: float, source: Path) -> str:
    """The time beside that of writing the same bytes, and the least cap on heap that will do."""
    with tempfile.TemporaryDirectory() as scratch:
        out, copy = Path(scratch, "out.json"), Path(scratch, "copy")
        job = ["combine", "--concat", "time"] if source.is_dir() else ["index"]

        def fits(megabytes: int) -> bool:
            out.unlink(missing_ok=True)
            cap = ["prlimit", f"--data={megabytes * 10**6}", "--core=0"]
            command = [*cap, binary(), *job, str(source), "-o", str(out)]
            return subprocess.run(command, capture_output=True, check=False).returncode == 0

        def write() -> float:
            copy.unlink(missing_ok=True)
            start = time.perf_counter()
            copy.write_bytes(text)
            return time.perf_counter() - start

        heap = bisect.bisect_left(range(512), True, key=fits)
        if not fits(512):
            sys.exit(f"{source.name} needs over 512 MB of heap")
        text = out.read_bytes()
        limit = beside_limit(seconds, min(write() for _ in range(3)), "writing the output")
    return f"{limit}; {heap} MB of heap"


async def _count_chunks(group: Any) -> int:
    async def of_dataset(name: str) -> int:
        dataset = await group.dataset(name)
        _, index = await asyncio.gather(dataset.attributes(), dataset.chunk_index())
        return len(index)

    async def of_group(name: str) -> int:
        return await _count_chunks(await group.group(name))

    datasets, groups = await asyncio.gather(group.dataset_names(), group.group_names())
    return sum(await asyncio.gather(*map(of_dataset, datasets), *map(of_group, groups)))


async def _open_with_async_hdf5(url: str, name: str, block_size: int) -> int:
    from async_hdf5 import HDF5File
    from obstore.store import HTTPStore

    store = HTTPStore.from_url(url, client_options={"allow_http": True, "timeout": "600s"})
    file = await HDF5File.open(name, store=store, block_size=block_size)
    return await _count_chunks(await file.root_group())


def beside_async_hdf5(folder: Path) -> list[Result]:
    """The peer only lists attributes and chunks, all datasets at once, at each block size."""
    name = ensure(folder, "granule.h5").name
    runs = []
    with RangeServer(folder, speed.LATENCY, speed.CONNECTION_BYTES_PER_SECOND) as server:
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "out.json")
            command = [binary(), "index", f"{server.url}/{name}", "-o", out]
            seconds, _, _, fetched, _ = min(speed.measure(command, server) for _ in range(3))
            chunks = out.read_text().count(f'["{server.url}')
        for block_size in BLOCK_SIZES:
            server.bytes_sent, start = 0, time.perf_counter()
            if asyncio.run(_open_with_async_hdf5(server.url, name, block_size)) != chunks:
                sys.exit("async-hdf5 and hdfref found different numbers of chunks")
            runs.append((time.perf_counter() - start, server.bytes_sent / 1e6, block_size))
            print("async-hdf5: {:.2f} s, {:.1f} MB, blocks of {}".format(*runs[-1]))
    peer_seconds, peer_fetched, block_size = min(runs)
    remarks = f"{fetched:.1f} MB against {peer_fetched:.1f} MB in blocks of {block_size >> 10} KiB"
    return [Result("open that granule over HTTP", seconds, "async-hdf5", peer_seconds, 1, remarks)]
