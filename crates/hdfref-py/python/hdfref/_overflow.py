"""Finds values that an integer encoding cannot hold. xarray wraps them around without a word."""

from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import xarray as xr
from xarray import conventions

from hdfref._errors import UnsupportedError

SCALES = {"add_offset", "calendar", "scale_factor", "units"}
MASKS = {"_FillValue", "missing_value"}


def meant_type(stored: np.dtype[Any], unsigned: Any) -> np.dtype[Any]:
    """The integers that `stored` stands for, given the attribute `_Unsigned`."""
    kind = {"true": "u", "false": "i"}.get(unsigned, stored.kind)
    return np.dtype(f"{kind}{stored.itemsize}")


def find(given: xr.Variable, encoded: xr.Variable) -> Any:
    """Whether encoding lost a value of `given`: a Dask array, if `given` is one."""
    applied = {key: value for key, value in encoded.attrs.items() if key not in given.attrs}
    scales = {key: applied[key] for key in applied.keys() & SCALES}
    is_unchanged = np.can_cast(given.dtype, encoded.dtype) and not scales
    is_wide_time = given.dtype.kind in "mMO" and encoded.dtype.itemsize == 8
    if encoded.dtype.kind not in "iu" or is_unchanged or is_wide_time:
        return False
    wide = xr.Variable(given.dims, given.data, encoding=scales | {"dtype": "f8"})
    exact = conventions.encode_cf_variable(wide).round()
    if given.dtype == np.int64 and "units" in given.attrs:
        # How xarray marks a missing time that it has not decoded.
        exact = exact.where(given != np.iinfo(np.int64).min)
    limits = np.iinfo(meant_type(encoded.dtype, applied.get("_Unsigned")))
    lost = (exact < float(limits.min)) | (exact > float(limits.max))
    # A value that is scaled onto the fill value would be read as missing.
    for key in applied.keys() & MASKS if scales else ():
        for fill in np.ravel(applied[key]).astype(limits.dtype):
            lost = lost | (exact == float(fill))
    return (lost if applied.keys() & MASKS else lost | exact.isnull()).any().data


def refuse(found: Mapping[Hashable, Any]) -> None:
    if names := ", ".join(str(name) for name, lost in found.items() if lost):
        raise UnsupportedError(
            f"{names}: some values do not fit the integer dtype of the encoding, are scaled onto "
            "its _FillValue, or are missing and it has none; change the encoding, or call "
            "drop_encoding()"
        )
