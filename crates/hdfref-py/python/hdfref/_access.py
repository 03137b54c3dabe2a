"""How a set's files are reached: the options for reading, and the sources that live in Python."""

import base64
import io
import json
import os
import threading
import uuid
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import IO, Any, Protocol

from hdfref import _native, _options
from hdfref._errors import ArgumentError

Source = str | os.PathLike[str] | bytes | bytearray | memoryview | IO[bytes] | Mapping[str, Any]
Ranges = Sequence[tuple[int, int]]

# Stands for the location of bytes that have none.
UNNAMED = "unnamed://"


class Reader(Protocol):
    size: int
    is_batched: bool

    def read_ranges(self, ranges: Ranges) -> list[bytes]: ...


class FileReader:
    """A file object, whose one position many threads have to share."""

    is_batched = False

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._lock = file, threading.Lock()
        file.seek(0, os.SEEK_END)
        self.size = file.tell()

    def __reduce__(self) -> tuple[Any, ...]:
        return FileReader, (self._file,)

    def read_ranges(self, ranges: Ranges) -> list[bytes]:
        with self._lock:
            return [self._read(start, end - start) for start, end in ranges]

    def _read(self, offset: int, length: int) -> bytes:
        self._file.seek(offset)
        parts = []
        while length > 0 and (part := self._file.read(length)):
            parts.append(part)
            length -= len(part)
        return b"".join(parts)


class Access:
    """Pickles with all that it was given, credentials included, so that workers can read too.

    Stored pickles name this class and its three fields, so those have to stay.
    """

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = {name: options[name] for name in _options.ACCESS if name in options}
        self.mounts: dict[str, bytes | Reader] = {}
        self.signed: list[str] = []

    def __getstate__(self) -> dict[str, Any]:
        return {"options": self.options, "mounts": self.mounts, "signed": self.signed}

    @cached_property
    def context(self) -> _native.Context:
        reading = _options.of(_options.ACCESS, self.options)
        return _native.Context(reading, self.mounts, self.signed)

    def inherit(self, others: Iterable["Access"]) -> None:
        """Reach what the others reach. An option that is given here wins."""
        for other in dict.fromkeys(others):
            self.options = other.options | self.options
            self.mounts.update(other.mounts)
            self.signed += other.signed

    def add(self, source: Source, url: _options.Path | None = None) -> str:
        """The text by which the extension finds `source`."""
        if isinstance(source, str | os.PathLike):
            if url is not None:
                raise ArgumentError("url is for bytes and file objects; use replace_prefix")
            text = os.path.expanduser(source)
            if _native.recordable(text) != text:
                self.signed.append(text)
            return text
        if isinstance(source, bytes | bytearray | memoryview):
            return self.mount(bytes(source), url)
        if isinstance(source, Mapping):
            return self.mount(json.dumps(dict(source), default=_inlined).encode(), url)
        if isinstance(source, io.TextIOBase):
            raise ArgumentError("the file is open as text; open it with 'rb'")
        if not (hasattr(source, "read") and hasattr(source, "seek")):
            kind = type(source).__name__
            raise TypeError(f"expected a path, a URL, bytes, a file or references, not {kind}")
        if url is None and (path := _local_path(source)):
            return path
        return self.mount(FileReader(source), url or _fsspec_url(source))

    def mount(self, content: bytes | Reader, url: _options.Path | None) -> str:
        text = f"{UNNAMED}{uuid.uuid4().hex}" if url is None else os.fspath(url)
        is_url = "://" in text and not text.startswith("file://")
        path = text.removeprefix("file://")
        location = _native.recordable(text) if is_url else os.path.abspath(path)
        self.mounts[location] = content
        return location


def _inlined(value: Any) -> str:
    if not isinstance(value, bytes):
        raise TypeError(f"references cannot hold a value of type {type(value).__name__}")
    return "base64:" + base64.b64encode(value).decode()


def _local_path(file: Any) -> str | None:
    """The path of an ordinary open file. Others, such as gzip's, have names of other bytes."""
    if type(file).__name__ == "LocalFileOpener":
        file = file.f
    if not isinstance(getattr(file, "raw", file), io.FileIO) or not isinstance(file.name, str):
        return None
    file.flush()
    path = os.path.abspath(file.name)
    is_there = os.path.exists(path) and os.path.samestat(os.stat(path), os.fstat(file.fileno()))
    return path if is_there else None


def _fsspec_url(file: Any) -> str | None:
    is_fsspec = any(kind.__name__ == "AbstractBufferedFile" for kind in type(file).__mro__)
    return file.full_name if is_fsspec else None
