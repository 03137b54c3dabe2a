"""How a set's files are reached: the options for reading, and the sources that live in Python."""

import base64
import io
import json
import os
import sys
import threading
import uuid
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from multiprocessing.reduction import ForkingPickler
from typing import IO, Any, Protocol

from hdfref import _native, _obstore, _options, _vault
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
        # A file of fsspec's pickles with its URL and its storage options.
        options, url = (
            getattr(getattr(file, "fs", None), "storage_options", None),
            _fsspec_url(file),
        )
        self.is_private = bool(options or (url and _native.recordable(url) != url))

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
    """A pickle of it holds a ticket in place of its secrets.

    The ticket is good in this process, in its children, and on a running Dask client's workers.
    Stored pickles name this class, so its name has to stay.
    """

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = {name: options[name] for name in _options.ACCESS if name in options}
        stores = _obstore.by_root(self.options.pop("stores", None))
        self.mounts: dict[str, bytes | Reader | _obstore.Store] = {**stores}
        self.keyrings: list[str] = []
        # The options go to the origins of those keyrings too, if they say how to reach any.
        self.renews = any(self.options.get(name) for name in _options.PER_ORIGIN)
        self.signed: list[str] = []
        self.ticket: str | None = None

    def __getstate__(self) -> dict[str, Any]:
        whole, storable = self.context.keyring()
        options = {name: self.options[name] for name in self.options.keys() & _options.SECRET}
        mounts = {at: it for at, it in self.mounts.items() if getattr(it, "is_private", False)}
        ticket = self.ticket
        if any(options.values()) or mounts or whole != storable:
            held = _vault.Secrets(options, whole, mounts)
            identity = _options.of(options, options), whole, tuple(map(id, mounts.values()))
            ticket = _vault.deposit(held, identity)
            if "distributed" in sys.modules:
                from hdfref import _workers

                _workers.share(ticket, held)
        plain = {name: it for name, it in self.options.items() if name not in options}
        for name in plain.keys() & {"endpoint_url", "output_endpoint_url"}:
            plain[name] = plain[name] and _native.recordable(plain[name])
        return {
            "options": plain,
            "mounts": {at: it for at, it in self.mounts.items() if at not in mounts},
            "keyrings": [storable],
            "ticket": ticket,
        }

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        Access.__init__(self, {})
        self.__dict__.update(state)
        if held := _vault.find(self.ticket):
            self.options |= held.options
            self.mounts |= held.mounts
            self.keyrings = [held.keyring]

    @cached_property
    def context(self) -> _native.Context:
        context = _native.Context(_options.of(_options.ACCESS, self.options), self.mounts)
        for keyring in self.keyrings:
            context.add_keyring(keyring, self.renews)
        # Locating a URL is what makes its secrets known.
        for url in self.signed:
            context.locate(url)
        return context

    def inherit(self, others: Iterable["Access"]) -> None:
        """Reach each origin as the others do, and send none of their secrets anywhere else."""
        for other in dict.fromkeys(others):
            names = other.options.keys() - _options.SECRET - {"trust"}
            self.options = {name: other.options[name] for name in names} | self.options
            self.mounts.update(other.mounts)
            self.keyrings.append(other.context.keyring()[0])

    def unmount(self, location: str) -> None:
        self.keyrings, self.renews = [self.context.keyring()[0]], False
        del self.mounts[location], self.context

    def add(self, source: Source, url: _options.Path | None = None) -> str:
        """The text by which the extension finds `source`."""
        if isinstance(source, str | os.PathLike):
            if url is not None:
                raise ArgumentError("url is for bytes and file objects; use replace_prefix")
            return os.path.expanduser(source)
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


def _for_a_child(access: Access) -> tuple[Any, ...]:
    """`multiprocessing` pickles only into its pipes, so the secrets may go along."""
    state = access.__getstate__()
    return _in_a_child, (state, _vault.find(state["ticket"]))


def _in_a_child(state: Mapping[str, Any], held: _vault.Secrets | None) -> Access:
    if held:
        _vault.accept(state["ticket"], held)
    access = Access({})
    access.__setstate__(state)
    return access


ForkingPickler.register(Access, _for_a_child)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_native.await_reads, after_in_child=_native.forget_threads)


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
