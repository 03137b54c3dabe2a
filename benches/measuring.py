"""Runs a program for its time and memory, and reads sets back with stock zarr."""

import os
import shutil
import subprocess
import time
from pathlib import Path
from typing import Any, NamedTuple

import zarr


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The resident peak, which includes the pages of mapped inputs."""


def measure(*command: object) -> tuple[Cost, str]:
    """What one process costs, by GNU time, and what it prints."""
    start = time.perf_counter()
    done = subprocess.run(
        ["time", "--format", "\n%M", *map(str, command)],
        capture_output=True,
        text=True,
        check=False,
    )
    seconds = time.perf_counter() - start
    if done.returncode:
        raise SystemExit(f"{command[:2]} failed: {done.stderr}")
    return Cost(seconds, int(done.stderr.splitlines()[-1]) / 1024), done.stdout


def hdfref(*arguments: object) -> Cost:
    return measure(os.environ["HDFREF"], *arguments)[0]


def hdfref_writing(out: Path, *arguments: object, runs: int = 3) -> Cost:
    """The best of `runs`, each of which makes `out` anew."""

    def once() -> Cost:
        if out.is_dir():
            shutil.rmtree(out)
        out.unlink(missing_ok=True)
        return hdfref(*arguments, "-o", out)

    return min(once() for _ in range(runs))


def stock_array(saved: Path, name: str) -> Any:
    """An array of a set whose files are local."""
    store: Any
    if saved.suffix == ".icechunk":
        import icechunk

        storage = icechunk.local_filesystem_storage(str(saved))
        config: Any = icechunk.Repository.fetch_config(storage)
        local: Any = icechunk.credentials.LocalFileSystemAccess
        access = dict.fromkeys(config.virtual_chunk_containers, local)
        store = icechunk.Repository.open(storage, None, access).readonly_session("main").store
    else:
        options = {"fo": str(saved), "remote_protocol": "file", "skip_instance_cache": True}
        store = zarr.storage.FsspecStore.from_url("reference://", options, read_only=True)
    # fsspec fails when it is asked for Zarr v3's document in a Parquet set.
    version: Any = 2 if saved.suffix == ".parquet" else None
    return zarr.open_array(store, path=name, mode="r", zarr_format=version)
