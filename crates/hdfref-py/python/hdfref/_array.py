"""One variable as a lazy array of xarray's."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing

from hdfref import _native, _values
from hdfref._access import Access
from hdfref._references import PICKLE_VERSION, check_pickle_version

DEFLATE, SHUFFLE, FLETCHER32 = 1, 2, 3
# Uneven chunks are listed one by one, up to this many along an axis.
MOST_LISTED_CHUNKS = 1_000_000


class LazyArray(BackendArray):
    """Reads take no lock, and each opens its files anew."""

    def __init__(self, model: _native.Model, access: Access) -> None:
        """`model` holds this array alone, so that a task that reads it carries no other."""
        self.model, self.variable, self.access = model, model.variable(), access
        self.view = view = self.variable.describe()
        self.type = _values.parse_type(view["dtype"])
        self.shape, self.dtype = tuple(view["shape"]), self.type.shown
        if self.dtype.names:
            # xarray can swap the bytes of numbers, but not those of records.
            self.dtype = self.dtype.newbyteorder("=")

    def __getstate__(self) -> tuple[Any, ...]:
        return PICKLE_VERSION, self.access, *self.access.context.snapshot(self.model)[:2]

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        check_pickle_version(state[0])
        LazyArray.__init__(self, _native.Model(state[2], state[3], None, ""), state[1])

    def __deepcopy__(self, memo: dict[int, Any]) -> "LazyArray":
        return self

    def __getitem__(self, key: indexing.ExplicitIndexer) -> Any:
        # Dask asks for each chunk so, and the GIL that this spares is what its threads wait for.
        if all(isinstance(it, slice) and (it.step or 1) > 0 for it in key.tuple):
            return self._read(key.tuple)
        support = indexing.IndexingSupport.OUTER
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._outer)

    def _outer(self, key: tuple[Any, ...]) -> np.ndarray:
        """Integers, rising slices and arrays, each of which picks along its own axis."""
        is_kept = [isinstance(it, slice | np.ndarray) for it in key]
        picks = [it if kept else slice(it, it + 1) for it, kept in zip(key, is_kept, strict=True)]
        values = self._read(picks)
        return values.reshape([n for n, kept in zip(values.shape, is_kept, strict=True) if kept])

    def _read(self, picks: Sequence[slice | np.ndarray]) -> np.ndarray:
        axes = [_values.pick(it, length) for it, length in zip(picks, self.shape, strict=True)]
        values = _values.array(self.access.context.read(self.variable, axes))
        return values.astype(self.dtype, copy=False)

    def as_variable(self, source: str) -> xr.Variable:
        """The variable before CF decoding, with the encoding that the netCDF4 engine gives."""
        attributes = _values.attributes(self.view["attributes"])
        encoding = self._storage() | {"source": source, "original_shape": self.shape}
        if self.type.members:
            enum = {"enum": self.type.members, "enum_name": self.view["type_name"] or "enum_t"}
            encoding["dtype"] = np.dtype(self.dtype, metadata=enum)
        elif self.type.kind == "string":
            encoding["dtype"] = str
        if isinstance(fill := attributes.get("_FillValue"), str | bytes):
            raw = fill.encode() if isinstance(fill, str) else fill
            is_bytes = self.dtype.kind == "S"
            attributes["_FillValue"] = np.bytes_(raw) if is_bytes else raw.decode(errors="replace")
        if "least_significant_digit" in attributes:
            encoding["least_significant_digit"] = attributes.pop("least_significant_digit")
        lazy = indexing.LazilyIndexedArray(self)
        return xr.Variable(self.view["dimensions"], lazy, attributes, encoding)

    def _storage(self) -> dict[str, Any]:
        filters = dict(self.view["filters"])
        storage: dict[str, Any] = {
            "zlib": DEFLATE in filters,
            "complevel": next(iter(filters.get(DEFLATE, [])), 0),
            "shuffle": SHUFFLE in filters,
            "fletcher32": FLETCHER32 in filters,
        }
        chunks = tuple(self.view["chunk_shape"] or self.shape)
        if self.shape and (filters or chunks != self.shape):
            preferred = map(_preferred, self.view["runs"])
            storage["preferred_chunks"] = dict(zip(self.view["dimensions"], preferred, strict=True))
            storage["chunksizes"] = chunks
        return storage


def _preferred(runs: list[tuple[int, int]]) -> int | tuple[int, ...]:
    """One size if all chunks have it but for a shorter last one, and else the size of each."""
    largest = max((size for size, _ in runs), default=1)
    is_regular = len(runs) < 2 or (len(runs) == 2 and runs[0][0] == largest and runs[1][1] == 1)
    if is_regular or sum(count for _, count in runs) > MOST_LISTED_CHUNKS:
        return largest
    return tuple(size for size, count in runs for _ in range(count))
