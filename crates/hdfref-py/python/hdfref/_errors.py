"""Exceptions and warnings."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType
from typing import Any, NamedTuple


class Problem(NamedTuple):
    """One thing that is wrong."""

    kind: type["Error"]
    """The class of the error that it would be by itself."""
    file: str | None
    object: str | None
    cause: str
    remedy: str | None
    """The way out, where one is known."""


class Error(Exception):
    """Any failure of hdfref. Its message gives the place, the cause and the way out."""

    file: str | None = None
    """The path or URL concerned, where there is one."""
    object: str | None = None
    """The path of the variable or group concerned, where there is one."""
    problems: Sequence[Problem] = ()
    """Each thing that is wrong, of which the message may spell out only the first."""


class TransferError(Error, OSError):
    """Reading or writing failed."""


class NotFoundError(Error, FileNotFoundError):
    """A file, or an object in it, does not exist."""


class AccessError(Error, PermissionError):
    """Access was denied, or credentials have expired."""


class FormatError(Error, ValueError):
    """An input is damaged, cut short, or neither HDF5, NetCDF nor a reference set."""


class UnsupportedError(Error, ValueError):
    """An input is valid, but cannot be read or cannot be expressed in the output."""


class LimitError(Error):
    """The work is past a limit that can be raised, such as `max_copy`."""


class ConflictError(Error, ValueError):
    """The inputs do not fit together."""


class ArgumentError(Error, ValueError):
    """An argument has a wrong value."""


class ChangedError(Error):
    """A file is no longer the one that was indexed."""


class HdfrefWarning(UserWarning):
    """Something was left out, renamed or decided for you."""


_BY_KIND: dict[str, type[Error]] = {
    "Changed": ChangedError,
    "Conflict": ConflictError,
    "Corrupt": FormatError,
    "InvalidInput": ArgumentError,
    "Io": TransferError,
    "Limit": LimitError,
    "NotFound": NotFoundError,
    "PermissionDenied": AccessError,
    "Truncated": FormatError,
    "UnknownFormat": FormatError,
    "Unsupported": UnsupportedError,
}

_held: ContextVar[list[str] | None] = ContextVar("held", default=None)


def of_kind(
    kind: str,
    message: str,
    file: str | None,
    path: str | None,
    problems: Iterable[tuple[Any, ...]] = (),
) -> Error:
    """The exception for an error of the extension."""
    error = _BY_KIND.get(kind, Error)(message)
    error.file, error.object = file, path
    error.problems = [Problem(_BY_KIND.get(it[0], Error), *it[1:]) for it in problems]
    return error


def warn(message: str) -> None:
    """Warn at the nearest line outside this package, unless warnings are being held."""
    if (held := _held.get()) is not None:
        held.append(message)
        return
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") in ("hdfref", "hdfref.h5py"):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, HdfrefWarning, stacklevel=level)


def warn_of(skipped: Iterable[tuple[str, str]], renamed: Iterable[tuple[str, str]] = ()) -> None:
    for path, reason in skipped:
        warn(f"left out {path}: {reason}")
    for path, key in renamed:
        warn(f"renamed {path} to {key}, since Zarr cannot use that name")


@contextmanager
def holding_warnings() -> Iterator[list[str]]:
    """Gather this thread's warnings. `warnings.catch_warnings` would take every thread's."""
    held: list[str] = []
    token = _held.set(held)
    try:
        yield held
    finally:
        _held.reset(token)
