"""An open file or reference set."""

import os
from typing import Any, Self, Unpack

from hdfref import _errors, _native, _options
from hdfref._access import Access, Source
from hdfref._references import ReferenceSet
from hdfref.h5py._failures import call, refuse_writing
from hdfref.h5py._group import Group

# They tune libhdf5 or its writing, and change nothing that is read.
WITHOUT_EFFECT = {"libver", "locking", "rdcc_nslots", "rdcc_w0", "track_order", "track_times"}
WITHOUT_EFFECT |= {"page_buf_size", "min_meta_keep", "min_raw_keep", "backing_store"}
WHOLE_FILE_DRIVERS = (None, "sec2", "stdio", "core", "fileobj", "windows", "ros3")


class File(Group):
    """A path, a URL, a binary file object, a saved set, a kerchunk dictionary or a `ReferenceSet`.

    The options are those that `hdfref.index` has for reaching files, and h5py's own that only tune
    it. It may be used from many threads and after a fork, and pickles as what it was opened from.
    """

    mode = "r"
    swmr_mode = False

    def __init__(
        self,
        name: Source | ReferenceSet,
        mode: str = "r",
        driver: str | None = None,
        *,
        swmr: bool = False,
        rdcc_nbytes: int | None = None,
        **options: Unpack[_options.ReadOptions],
    ) -> None:
        if mode != "r":
            refuse_writing()
        if swmr or driver not in WHOLE_FILE_DRIVERS:
            what = "follow a file that is being written" if swmr else f"use the driver {driver}"
            raise _errors.UnsupportedError(f"hdfref.h5py cannot {what}")
        _options.check(options, _options.ACCESS | WITHOUT_EFFECT)
        access = Access({"chunk_cache": rdcc_nbytes, **options})
        if isinstance(name, ReferenceSet):
            access.inherit([name._access])
            self._open(access, name, name._model.name)
            return
        # To h5py, bytes are a path.
        name = os.fsdecode(name) if isinstance(name, bytes) else name
        text = access.add(name)
        location = access.context.locate(text)
        is_path = isinstance(name, str | os.PathLike) and "://" not in text
        self._open(access, location, text if is_path else location)

    def _open(self, access: Access, source: str | ReferenceSet, filename: str) -> None:
        handle = call(access.context.open, source if isinstance(source, str) else source._model)
        self._adopt(handle, access, source, filename)

    def _adopt(self, root: _native.Handle, access: Access, source: Any, filename: str) -> None:
        self._handle, self._access, self._source, self.filename = root, access, source, filename
        self._location = root.identity[0]
        self._links_by_address: dict[int, Any] = {}

    @property
    def _file(self) -> "File":  # type: ignore[override]
        # As a field it would be a cycle, which keeps the file open until Python collects those.
        return self

    def _linked(self, handle: _native.Handle) -> "File":
        """The file that holds `handle`. It closes with this one."""
        file, location = object.__new__(File), handle.identity[0]
        file._adopt(call(handle.get, b"/"), self._access, location, location)
        return file

    def close(self) -> None:
        """Let go of the file. Its objects can no longer be read."""
        self._handle.close()

    def flush(self) -> None:
        """There is never anything to write."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, (self._access, self._source, self.filename)

    def __repr__(self) -> str:
        return (
            f'<HDF5 file "{os.path.basename(self.filename)}" (mode r)>'
            if self
            else "<Closed HDF5 file>"
        )


def _reopened(access: Access, source: str | ReferenceSet, filename: str) -> File:
    file = object.__new__(File)
    file._open(access, source, filename)
    return file


def is_hdf5(fname: _options.Path) -> bool:
    """Whether it is a file with HDF5's signature, at its start or after a user block."""
    if not os.path.isfile(fname):
        return False
    with open(fname, "rb") as file:
        offset, size = 0, os.path.getsize(fname)
        while offset < size:
            file.seek(offset)
            if file.read(8) == b"\x89HDF\r\n\x1a\n":
                return True
            offset = max(512, 2 * offset)
    return False
