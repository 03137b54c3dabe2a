"""Whole runs of the command, from its start to its exit, beside the Python tools."""

import asyncio
import sys
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import peers
from distant import serving
from measuring import hdfref_writing, stock_array
from report import Result
from workloads import INDEXES, workload

BLOCK_SIZES = (64 << 10, 256 << 10, 1 << 20)
KERCHUNK = ("kerchunk", peers.kerchunk)


@dataclass
class Row:
    work: str
    target: float
    workload: str
    peer: tuple[str, peers.Driver]
    """The faster of kerchunk and VirtualiZarr at this work."""
    variable: str = "t"
    files: int = 1
    is_distant: bool = False
    ending: str = "json"


LAST = "beam5/part9/v19"
ROWS = {
    **{
        name: Row(f"index a million chunks, {index}", 300, f"{name}.h5", KERCHUNK)
        for name, (index, *_) in INDEXES.items()
    },
    "granule": Row("index a granule of 1,200 datasets", 500, "granule.h5", KERCHUNK, LAST),
    "combine": Row(
        "combine 1,000 files", 1000, "archive", ("virtualizarr", peers.virtual_json), "v35", 1000
    ),
    "icechunk": Row(
        "commit a million chunks to Icechunk",
        100,
        "btree1.h5",
        ("virtualizarr", peers.virtual_icechunk),
        ending="icechunk",
    ),
    "remote-granule": Row(
        "index that granule over HTTP",
        40,
        "granule.h5",
        ("virtualizarr", peers.virtual_groups),
        LAST,
        is_distant=True,
    ),
    "remote-combine": Row(
        "combine 100 files over HTTP", 50, "archive", KERCHUNK, "v35", 100, is_distant=True
    ),
}


def beside_python(row: Row, folder: Path) -> list[Result]:
    path = workload(folder, row.workload)
    files = sorted(path.iterdir())[: row.files] if path.is_dir() else [path]
    job = ["combine", "--concat", "time"] if path.is_dir() else ["index"]
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        out, (peer, driver) = scratch / f"ours.{row.ending}", row.peer
        if row.is_distant:
            server = stack.enter_context(serving(folder))
            urls = [f"{server.url}/{file.relative_to(folder)}" for file in files]
            cost = hdfref_writing(out, *job, *urls)
            requests, megabytes = server.traffic()
            remarks = f"{requests // 3} requests for {megabytes / 3:.1f} MB"
            out.write_text(out.read_text().replace(server.url, str(folder)))
        else:
            urls, cost = [file.as_uri() for file in files], hdfref_writing(out, *job, *files)
            remarks = f"{cost.megabytes:.0f} MB"
        with h5py.File(files[-1]) as file:
            ours, last = stock_array(out, row.variable), file[row.variable]
            if ours.shape[0] != len(files) * len(last) or not np.array_equal(ours[-1], last[-1]):
                sys.exit(f"{row.variable} reads back wrong")
        peer_seconds = peers.seconds_of(driver, urls, scratch / "theirs")
    return [Result(row.work, cost.seconds, peer, peer_seconds, row.target, remarks)]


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
    name, runs = workload(folder, "granule.h5").name, []
    with serving(folder) as server, tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch, "out.json")
        seconds = hdfref_writing(out, "index", f"{server.url}/{name}").seconds
        chunks, fetched = out.read_text().count(f'["{server.url}'), server.traffic()[1] / 3
        for block_size in BLOCK_SIZES:
            start = time.perf_counter()
            if asyncio.run(_open_with_async_hdf5(server.url, name, block_size)) != chunks:
                sys.exit("async-hdf5 and hdfref found different numbers of chunks")
            runs.append((time.perf_counter() - start, server.traffic()[1], block_size))
    peer_seconds, peer_fetched, block_size = min(runs)
    remarks = f"{fetched:.1f} MB against {peer_fetched:.1f} MB in blocks of {block_size >> 10} KiB"
    return [Result("open that granule over HTTP", seconds, "async-hdf5", peer_seconds, 1, remarks)]
