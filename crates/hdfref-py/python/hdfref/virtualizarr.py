"""A parser for VirtualiZarr."""

import json
import os
import pathlib
import posixpath
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Unpack

import numpy as np
from obstore.store import LocalStore
from virtualizarr.manifests import ChunkManifest, ManifestArray, ManifestGroup, ManifestStore
from virtualizarr.manifests.manifest import INLINED_CHUNK_PATH
from zarr.core.metadata import ArrayV3Metadata

from hdfref import _errors, _native, _options
from hdfref._access import Access, Ranges

__all__ = ["Parser"]


class Parser:
    """Parses HDF5 and NetCDF files, in place of `HDFParser` and `NetCDF3Parser`.

    What cannot be referenced, such as strings, is inlined in the manifest, up to `max_copy` bytes.
    """

    def __init__(
        self,
        group: str | None = None,
        drop_variables: Iterable[str] | None = None,
        **options: Unpack[_options.TableOptions],
    ) -> None:
        _options.check(options, _options.TableOptions.__annotations__)
        selecting = {"group": group, "drop_variables": drop_variables}
        self._selecting = _options.of(_options.INDEX, selecting)
        self._writing = _options.of(_options.WRITE, {"inline_below": 0, **options})

    def __call__(self, url: str, registry: Any) -> ManifestStore:
        """Index the file at `url`, which is read through its store in `registry`."""
        store, path = registry.resolve(url)
        access = Access({})
        if isinstance(store, LocalStore):
            text = url if url.startswith("file://") else os.path.join(store.prefix or "/", path)
            location = access.context.locate(text)
        else:
            location = access.mount(_StoreReader(store, path), url)
        model = access.context.index(location, self._selecting, False)
        table = access.context.table(model, self._writing, True)
        _errors.warn_of(table["skipped"], table["renamed"])

        def url_of(other: str) -> str:
            if other == location:
                return url
            return other if "://" in other else pathlib.Path(other).as_uri()

        return ManifestStore(_root(table, url_of), registry=registry)


class _StoreReader:
    """An object in a store of obstore's, which fetches the ranges of one round side by side."""

    is_batched = True

    def __init__(self, store: Any, path: str) -> None:
        self._store, self._path = store, path
        self.size: int = store.head(path)["size"]

    def read_ranges(self, ranges: Ranges) -> list[bytes]:
        starts, ends = zip(*ranges, strict=True)
        return list(map(bytes, self._store.get_ranges(self._path, starts=starts, ends=ends)))


def _root(table: Mapping[str, Any], url_of: Callable[[str], str]) -> ManifestGroup:
    documents = {posixpath.dirname(key): json.loads(text) for key, text in table["documents"]}
    arrays: dict[str, dict[str, ManifestArray]] = {key: {} for key in documents}
    groups: dict[str, dict[str, ManifestGroup]] = {key: {} for key in documents}
    for chunks in table["arrays"]:
        parent, name = posixpath.split(chunks.key)
        metadata = ArrayV3Metadata.from_dict(documents.pop(chunks.key))
        arrays[parent][name] = ManifestArray(metadata, _manifest(chunks, url_of))

    def group(key: str) -> ManifestGroup:
        return ManifestGroup(arrays[key], groups[key], documents[key]["attributes"])

    # Each group comes after its parent, so backwards its members are ready.
    for key in filter(None, reversed(documents)):
        parent, name = posixpath.split(key)
        groups[parent] = {name: group(key)} | groups[parent]
    return group("")


def _manifest(chunks: _native.ChunkTable, url_of: Callable[[str], str]) -> ChunkManifest:
    _, shape, *columns = chunks.whole()
    files = np.asarray(columns[0]).view(np.uint32).reshape(shape)
    offsets, lengths = (np.asarray(it).view(np.uint64).reshape(shape) for it in columns[1:])
    names = np.array(["", *map(url_of, chunks.locations)], np.dtypes.StringDType())
    inlined = {tuple(position): content for position, content in chunks.inline}
    urls: Any
    if len(names) == 2 and files.all():
        urls = np.broadcast_to(names[1:].reshape(()), shape)
    else:
        urls = names[files.reshape(-1)].reshape(shape)
    for position, content in inlined.items():
        urls[position], lengths[position] = INLINED_CHUNK_PATH, len(content)
    return ChunkManifest.from_arrays(
        paths=urls, offsets=offsets, lengths=lengths, validate_paths=False, inlined=inlined
    )
