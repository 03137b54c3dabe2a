"""The Python tools, each driven as its manual shows. Every driver writes a set at `out`."""

import json
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import fsspec
import icechunk
import virtualizarr
from kerchunk.combine import MultiZarrToZarr
from kerchunk.hdf import SingleHdf5ToZarr
from obspec_utils.registry import ObjectStoreRegistry
from obstore.store import HTTPStore, LocalStore
from virtualizarr.parsers import HDFParser

Driver = Callable[[list[str], Path], None]
# xarray's fastest way to join, which compares nothing.
ALONG_TIME: dict[str, Any] = {
    "combine": "nested",
    "concat_dim": "time",
    "compat": "override",
    "coords": "minimal",
    "data_vars": "minimal",
}


def kerchunk(urls: list[str], out: Path) -> None:
    # Joining needs the times inline, and their chunk is 4 KiB.
    threshold = 500 if len(urls) == 1 else 4200
    sets = []
    for url in urls:
        with fsspec.open(url) as file:
            sets.append(SingleHdf5ToZarr(file, url, inline_threshold=threshold).translate())
    whole, *rest = sets
    if rest:
        joining = {"concat_dims": "time", "identical_dims": ["lat", "lon"]}
        protocol = urlsplit(urls[0]).scheme
        whole = MultiZarrToZarr(sets, remote_protocol=protocol, **joining).translate()
    with out.open("w") as file:
        json.dump(whole, file)


def _registry(url: str) -> Any:
    scheme, host, *_ = urlsplit(url)
    origin = f"{scheme}://{host}"
    store = HTTPStore(origin, client_options={"allow_http": True}) if host else LocalStore()
    return ObjectStoreRegistry({origin: store})


def _virtual(urls: list[str]) -> Any:
    registry = _registry(urls[0])
    if len(urls) == 1:
        return virtualizarr.open_virtual_dataset(urls[0], registry, HDFParser())
    return virtualizarr.open_virtual_mfdataset(urls, registry, HDFParser(), **ALONG_TIME)


def virtual_json(urls: list[str], out: Path) -> None:
    _virtual(urls).vz.to_kerchunk(out, format="json")


def virtual_groups(urls: list[str], out: Path) -> None:
    """It writes no tree as JSON, so each group is a set."""
    tree = virtualizarr.open_virtual_datatree(urls[0], _registry(urls[0]), HDFParser())
    with out.open("w") as file:
        json.dump([it.to_dataset().vz.to_kerchunk(None, "dict") for it in tree.leaves], file)


def virtual_icechunk(urls: list[str], out: Path) -> Any:
    """Gives a store that reads the commit."""
    prefix = urls[0].rsplit("/", 1)[0] + "/"
    files = icechunk.local_filesystem_store(urlsplit(prefix).path)
    config = icechunk.RepositoryConfig.default()
    config.set_virtual_chunk_container(icechunk.VirtualChunkContainer(prefix, files))
    access: Any = {prefix: icechunk.credentials.LocalFileSystemAccess}
    storage = icechunk.local_filesystem_storage(str(out))
    repository = icechunk.Repository.create(storage, config, access)
    session = repository.writable_session("main")
    _virtual(urls).vz.to_icechunk(session.store)
    session.commit("All files")
    return repository.readonly_session("main").store


def seconds_of(driver: Driver, urls: list[str], out: Path) -> float:
    with warnings.catch_warnings(action="ignore"):
        start = time.perf_counter()
        driver(urls, out)
        return time.perf_counter() - start
