"""hdfref's exceptions, as also the ones that h5py raises."""

from collections.abc import Callable
from typing import Any, NoReturn

from hdfref import _errors


class ReadOnlyError(_errors.UnsupportedError, OSError):
    """Something was to be written."""


class FormatError(_errors.FormatError, OSError):
    pass


class UnsupportedError(_errors.UnsupportedError, OSError):
    pass


class ChangedError(_errors.ChangedError, OSError):
    pass


class LimitError(_errors.LimitError, OSError):
    pass


_AS_OS_ERROR = {
    it.__bases__[0]: it for it in (FormatError, UnsupportedError, ChangedError, LimitError)
}


def as_h5py(error: _errors.Error) -> _errors.Error:
    """Whatever keeps h5py from reading is an `OSError`."""
    if type(error) not in _AS_OS_ERROR:
        return error
    made = _AS_OS_ERROR[type(error)](str(error))
    made.__dict__.update(error.__dict__)
    return made


def refuse_writing(*arguments: Any, **keywords: Any) -> NoReturn:
    raise ReadOnlyError("hdfref.h5py only reads; write with h5py itself, or with hdfref.to_netcdf")


def call(operation: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return operation(*arguments)
    except _errors.Error as error:
        raise as_h5py(error) from None
