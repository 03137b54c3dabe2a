"""From files on MinIO to a Parquet set on MinIO, beside VirtualiZarr with obstore and threads."""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import xarray as xr
from measuring import hdfref
from peers import ALONG_TIME
from report import Result, beside_limit
from workloads import workload

FILES = 1000
# The peer's time grows with the files, and is minutes for all of them.
PEER_FILES = 50
THREADS = 8


def with_virtualizarr(store: Any, urls: list[str], out: str) -> float:
    from obspec_utils.registry import ObjectStoreRegistry
    from virtualizarr import open_virtual_mfdataset
    from virtualizarr.parsers import HDFParser

    start = time.perf_counter()
    open_virtual_mfdataset(
        urls,
        ObjectStoreRegistry({"s3://data": store}),
        HDFParser(),
        parallel=ThreadPoolExecutor,
        **ALONG_TIME,
    ).vz.to_kerchunk(out, format="parquet")
    return time.perf_counter() - start


def fetching(store: Any, keys: list[str]) -> float:
    start = time.perf_counter()
    with ThreadPoolExecutor(THREADS) as pool:
        sum(pool.map(lambda key: len(store.get(key).bytes()), keys))
    return time.perf_counter() - start


def bucket_to_bucket(folder: Path) -> list[Result]:
    from obstore.store import S3Store

    sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
    files = sorted(workload(folder, "archive").iterdir())[:FILES]
    keys = [f"archive/{path.name}" for path in files]
    job = ["combine", "s3://data/archive/", "--concat", "time", "-o"]
    with (
        tempfile.TemporaryDirectory() as scratch,
        import_module("test_remote").run_minio(Path(scratch)) as minio,
    ):
        os.environ.update(minio.environment())
        store = S3Store("data", client_options={"allow_http": True})
        for key, path in zip(keys, files, strict=True):
            store.put(key, path)
        seconds = min(hdfref(*job, f"s3://open/{run}.parquet").seconds for run in range(3))
        limit = beside_limit(
            seconds, min(fetching(store, keys) for _ in range(3)), "fetching the files"
        )
        urls = [f"s3://data/{key}" for key in keys[:PEER_FILES]]
        peer = with_virtualizarr(store, urls, "s3://open/peer.parquet") * len(files) / len(urls)
        options = {
            "fo": "s3://open/0.parquet",
            "remote_protocol": "s3",
            "remote_options": {"asynchronous": True},
        }
        got = xr.open_dataset(
            "reference://",
            engine="zarr",
            consolidated=False,
            mask_and_scale=False,
            storage_options=options,
        )
        with h5py.File(files[-1]) as last:
            if not np.array_equal(got["v35"][-1], last["v35"][-1]):
                sys.exit("v35 reads back wrong")
    remarks = f"{limit}; the peer's time is scaled up from {PEER_FILES} files"
    return [
        Result(
            "combine 1,000 files from MinIO to MinIO", seconds, "virtualizarr", peer, 100, remarks
        )
    ]
