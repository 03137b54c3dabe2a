"""Writes a set into an Icechunk store."""

import asyncio
import json
import math
import pathlib
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import quote

from zarr.buffer.cpu import Buffer
from zarr.core.sync import sync

from hdfref import _columns, _errors

WRITES_AT_ONCE = 256


def write(table: Mapping[str, Any], store: Any) -> None:
    _errors.warn_of(table["skipped"], table["renamed"])
    documents = [(key, _strict(key, text)) for key, text in table["documents"]]
    sync(_write_bytes(store, documents, table["arrays"]))
    # Icechunk refuses to read a file that is modified after this, which it counts in seconds.
    checksum = datetime.now(UTC) + timedelta(seconds=1)
    for columns in table["arrays"]:
        if not columns["files"]:
            continue
        urls, offsets, lengths = _columns.spread(columns, _url, object)
        key, counts = columns["key"], tuple(columns["counts"])
        if store.set_virtual_refs_arr(
            key, counts, urls.tolist(), offsets, lengths, checksum=checksum
        ):
            example = _url(columns["files"][0][0])
            raise _errors.ArgumentError(
                f"{key}: some of its files, which have URLs like {example}, lie in no virtual "
                "chunk container; add one to the repository's config, and start a new session"
            )


async def _write_bytes(store: Any, documents: list[tuple[str, bytes]], arrays: list[Any]) -> None:
    for columns in arrays:
        # Otherwise an older array's chunks would show through where this one has none.
        if await store.exists(f"{columns['key']}/zarr.json"):
            await store.delete_dir(columns["key"])
    for key, text in documents:
        await store.set(key, Buffer.from_bytes(text))
    chunks = [
        ("/".join([columns["key"], "c", *map(str, _columns.position(index, columns))]), content)
        for columns in arrays
        for index, content in columns["inline"]
    ]
    for start in range(0, len(chunks), WRITES_AT_ONCE):
        batch = chunks[start : start + WRITES_AT_ONCE]
        await asyncio.gather(*(store.set(key, Buffer.from_bytes(it)) for key, it in batch))


def _url(location: str) -> str:
    if location.startswith(("http://", "https://")):
        return location
    return quote(location, safe=":/") if "://" in location else pathlib.Path(location).as_uri()


def _strict(key: str, text: bytes) -> bytes:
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
    return json.dumps(strict).encode()
