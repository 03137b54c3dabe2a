"""Writes a set into an Icechunk store."""

import asyncio
import json
import math
import pathlib
import posixpath
import time
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import numpy as np
from zarr.buffer import default_buffer_prototype
from zarr.buffer.cpu import Buffer
from zarr.core.sync import sync

from hdfref import _errors, _native

WRITES_AT_ONCE = 256

# Each file's location, ETag and time in nanoseconds. It raises if one is not as it was indexed.
Versions = Callable[[], list[tuple[str, str | None, int | None]]]


def write(table: Mapping[str, Any], versions: Versions, store: Any, group: str) -> None:
    _errors.warn_of(table["skipped"], table["renamed"])
    names = [name for name in group.split("/") if name]
    if {".", "..", "zarr.json"} & set(names):
        raise _errors.ArgumentError(f"group: Zarr cannot name a group {group!r}")
    root, checksums = "/".join(names), _checksums(versions)
    documents = {
        f"{'/'.join(names[:depth])}/zarr.json".lstrip("/"): {
            "zarr_format": 3,
            "node_type": "group",
            "attributes": {},
        }
        for depth in range(len(names))
    }
    documents |= {posixpath.join(root, key): _strict(key, text) for key, text in table["documents"]}
    sync(_write_documents(store, documents))
    # A file of which no version is known, or that lies elsewhere, must not change from now on.
    now = datetime.fromtimestamp(math.ceil(time.time()), UTC)
    for chunks in table["arrays"]:
        key = posixpath.join(root, chunks.key)
        sync(_write_inline(store, key, chunks))
        _write_references(store, key, chunks, lambda location: checksums.get(location, now))


def _checksums(versions: Versions) -> dict[str, str | datetime]:
    """What makes Icechunk refuse each file once it changes: its ETag, or else its time."""
    found = versions()
    # Times count in whole seconds there, so a change within a file's own second would pass.
    latest = max((-(-modified // 10**9) for _, _, modified in found if modified), default=0)
    if 0 < (wait := latest - time.time()) <= 1:
        time.sleep(wait + 0.02)
        found = versions()
    checksums: dict[str, str | datetime] = {}
    for location, etag, modified in found:
        # A weak tag never meets the condition of a request.
        if etag and not etag.startswith("W/"):
            # Icechunk takes a pair of quotes off, and web servers insist on the pair that is left.
            is_web = location.startswith(("http://", "https://"))
            checksums[location] = f'"{etag}"' if is_web else etag
        elif modified is not None:
            checksums[location] = datetime.fromtimestamp(-(-modified // 10**9), UTC)
    return checksums


async def _write_documents(store: Any, documents: Mapping[str, dict[str, Any]]) -> None:
    """Nothing is written unless each node can take its place."""
    prototype = default_buffer_prototype()
    held = {key: await store.get(key, prototype) for key in documents}
    earlier = {key: json.loads(text.to_bytes()) for key, text in held.items() if text is not None}
    for key, document in earlier.items():
        theirs, ours = document["node_type"], documents[key]["node_type"]
        if theirs != ours:
            raise _errors.ConflictError(
                f"/{posixpath.dirname(key)}: the session's {theirs} would be replaced by "
                f"the set's {ours}; delete it, or pass another group="
            )
    for key, document in documents.items():
        if key in earlier and document["node_type"] == "group":
            attributes = earlier[key].get("attributes", {}) | document["attributes"]
            document = document | {"attributes": attributes}
        elif key in earlier:
            # Otherwise an older array's chunks would show through where this one has none.
            await store.delete_dir(posixpath.dirname(key))
        await store.set(key, Buffer.from_bytes(json.dumps(document).encode()))


async def _write_inline(store: Any, key: str, chunks: _native.ChunkTable) -> None:
    inline = [("/".join([key, "c", *map(str, at)]), content) for at, content in chunks.inline]
    for start in range(0, len(inline), WRITES_AT_ONCE):
        batch = inline[start : start + WRITES_AT_ONCE]
        await asyncio.gather(*(store.set(at, Buffer.from_bytes(it)) for at, it in batch))


def _write_references(
    store: Any, key: str, chunks: _native.ChunkTable, checksum_of: Callable[[str], str | datetime]
) -> None:
    locations = chunks.locations
    for origin, shape, *columns in chunks.by_file():
        files, offsets, lengths = map(np.ndarray.view, map(np.asarray, columns), ("u4", "u8", "u8"))
        location = locations[files.max() - 1]
        url = _url(location)
        urls = [url if number else "" for number in files.tolist()]
        place = {"arr_offset": tuple(origin), "checksum": checksum_of(location)}
        if store.set_virtual_refs_arr(key, tuple(shape), urls, offsets, lengths, **place):
            raise _errors.ArgumentError(
                f"{key}: some of its files, which have URLs like {url}, lie in no virtual "
                "chunk container; add one to the repository's config, and start a new session"
            )


def _url(location: str) -> str:
    if location.startswith(("http://", "https://")):
        return location
    return quote(location, safe=":/") if "://" in location else pathlib.Path(location).as_uri()


def _strict(key: str, text: bytes) -> dict[str, Any]:
    """The document without the bare `NaN` and `Infinity` that Icechunk refuses."""
    lenient, strict = json.loads(text), json.loads(text, parse_constant=str)
    for name, value in lenient["attributes"].items():
        if json.dumps(value) == json.dumps(strict["attributes"][name]):
            continue
        if name == "missing_value" and isinstance(value, float) and math.isnan(value):
            # As text it would break decoding, and as a number it masks nothing.
            del strict["attributes"][name]
        else:
            _errors.warn(f"{key}: Icechunk has no NaN or infinity, so {name} holds them as text")
    return dict(strict)
