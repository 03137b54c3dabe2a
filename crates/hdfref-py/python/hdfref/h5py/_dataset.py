"""A dataset, and the views that convert what is read from it."""

import itertools
import math
import posixpath
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from hdfref import _errors
from hdfref.h5py import _selection, _storage, _types
from hdfref.h5py._failures import UnsupportedError, as_h5py, call, refuse_writing
from hdfref.h5py._object import HLObject


class Dataset(HLObject):
    """An array in a file or a set. Reads give the stored values."""

    _ID = _storage.DatasetID

    @cached_property
    def _view(self) -> Any:
        return self._handle.describe()

    @cached_property
    def _simple_dtype(self) -> np.dtype[Any] | None:
        """Its dtype, if the extension can make arrays of that by itself."""
        return (
            self.dtype if _types.lies_as_stored(self._id._type) and not self.dtype.shape else None
        )

    @cached_property
    def _filters(self) -> dict[str, Any]:
        return _storage.filter_settings(self._view["filters"])

    @property
    def shape(self) -> Any:
        return _tuple(self._view["shape"])

    @property
    def dtype(self) -> np.dtype[Any]:
        return _types.dtype_of(self._id._type)

    @property
    def ndim(self) -> int:
        return len(self.shape or ())

    @property
    def size(self) -> int | None:
        return None if self.shape is None else math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return (self.size or 0) * self.dtype.itemsize

    @property
    def maxshape(self) -> Any:
        return None if self.shape is None else tuple(self._view["max_shape"])

    @property
    def chunks(self) -> Any:
        return _tuple(self._view["chunk_shape"])

    @property
    def compression(self) -> str | None:
        known = (name for name in ("gzip", "lzf", "szip") if name in self._filters)
        return next(known, "unknown" if any(map(str.isdigit, self._filters)) else None)

    @property
    def compression_opts(self) -> Any:
        return self._filters.get(self.compression or "")

    @property
    def shuffle(self) -> bool:
        return "shuffle" in self._filters

    @property
    def fletcher32(self) -> bool:
        return "fletcher32" in self._filters

    @property
    def scaleoffset(self) -> int | None:
        settings = list(self._filters.get("scaleoffset") or ())
        return settings[1] if len(settings) > 1 else None

    @property
    def filter_ids(self) -> tuple[int, ...]:
        return tuple(number for number, _, _ in self._view["filters"])

    @property
    def filter_names(self) -> tuple[str, ...]:
        return tuple(name for _, name, _ in self._view["filters"])

    @property
    def fillvalue(self) -> Any:
        return _types.array(call(self._handle.fill_value))[()]

    @property
    def dims(self) -> tuple[_storage.DimensionProxy, ...]:
        return tuple(_storage.DimensionProxy(self, axis) for axis in range(self.ndim))

    @property
    def is_scale(self) -> bool:
        return bool(np.array_equal(self.attrs.get("CLASS", b""), b"DIMENSION_SCALE"))

    @property
    def is_virtual(self) -> bool:
        return bool(self._view["layout"] == "Virtual")

    def virtual_sources(self) -> list[_storage.VirtualSource]:
        """The file and the name of each source, once."""
        return [_storage.VirtualSource(*it) for it in call(self._handle.virtual_sources)]

    def __getitem__(self, args: Any, new_dtype: Any = None) -> Any:
        try:
            dtype = self._simple_dtype if new_dtype is None else None
            if dtype is not None and (values := self._handle.read_simply(args, dtype)) is not None:
                return values
            return self._read(args if isinstance(args, tuple) else (args,), new_dtype)
        except _errors.Error as error:
            raise as_h5py(error) from None

    def _read(self, args: tuple[Any, ...], new_dtype: Any) -> Any:
        names = [it for it in args if isinstance(it, str)]
        keys = tuple(it for it in args if not isinstance(it, str))
        if names:
            return self.fields(names[0] if len(names) == 1 else names)[keys]
        if any(isinstance(it, _types.RegionReference) for it in keys):
            raise UnsupportedError("a region reference gives its dataset, but not its selection")
        shape = tuple(self._view["shape"] or ())
        if not shape and (len(keys) > 1 or any(it is not Ellipsis for it in keys)):
            raise ValueError("Illegal slicing argument for scalar dataspace")
        if self._view["shape"] is None:
            return _types.Empty(self.dtype)
        if len(keys) == 1 and isinstance(mask := keys[0], np.ndarray) and mask.ndim > 1:
            if mask.dtype != bool or mask.shape != shape:
                raise TypeError("Boolean indexing array has incompatible shape")
            around, within = _selection.points(mask)
            values = _types.array(self._handle.read(around))[within]
        else:
            picks, kept = _selection.picks(keys, shape)
            values = _types.array(self._handle.read(picks))
            values = values.reshape(
                [values.shape[at] for at in kept] + [*values.shape[len(shape) :]]
            )
        if new_dtype is not None:
            values = _converted(values, np.dtype(new_dtype))
        return values if values.ndim or (keys and not shape) else values[()]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        if copy is False:
            raise ValueError("a dataset cannot be an array without being read into one")
        return np.asarray(self._read((...,), dtype))

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("Attempt to take len() of scalar dataset")
        return int(self.shape[0])

    len = __len__

    def __iter__(self) -> Iterator[Any]:
        if not self.shape:
            raise TypeError("Can't iterate over a scalar dataset")
        return map(self.__getitem__, range(self.shape[0]))

    def __repr__(self) -> str:
        if not self:
            return "<Closed HDF5 dataset>"
        name = posixpath.basename(self.name)
        return f'<HDF5 dataset "{name}": shape {self.shape}, type "{self.dtype.str}">'

    def astype(self, dtype: Any) -> "View":
        """A view that converts what it reads. Integers are clipped to their range, as in HDF5."""
        return View(self, np.dtype(dtype), lambda args: self.__getitem__(args, dtype))

    def asstr(self, encoding: str | None = None, errors: str = "strict") -> "View":
        """A view that gives strings as `str`."""
        if (text := _types.check_string_dtype(self.dtype)) is None:
            raise TypeError(
                "dset.asstr() can only be used on datasets with an HDF5 string datatype"
            )

        def read(args: Any) -> Any:
            stored, name = self[args], encoding or text.encoding
            is_one = isinstance(stored, bytes)
            return stored.decode(name, errors) if is_one else _types.decoded(stored, name, errors)

        return View(self, np.dtype(object), read)

    def fields(self, names: str | Sequence[str]) -> "View":
        """A view of one member of its records, or of several."""
        wanted = [names] if isinstance(names, str) else list(names)
        if absent := [name for name in wanted if name not in (self.dtype.names or ())]:
            raise ValueError(f"Field {absent[0]} does not appear in this type.")
        if isinstance(names, str):
            return View(self, self.dtype[names], lambda args: self[args][names])
        dtype = np.dtype([(name, self.dtype[name]) for name in wanted])
        return View(self, dtype, lambda args: self.__getitem__(args, dtype))

    def read_direct(self, dest: np.ndarray, source_sel: Any = None, dest_sel: Any = None) -> None:
        """Read into `dest`, converting to its type."""
        values = self.__getitem__(() if source_sel is None else source_sel, dest.dtype)
        try:
            dest[... if dest_sel is None else dest_sel] = values
        except ValueError as error:
            raise TypeError(str(error)) from None

    def iter_chunks(self, sel: Any = None) -> Iterator[tuple[slice, ...]]:
        """The part of each chunk that lies within the slices `sel`, written or not."""
        if self.chunks is None:
            raise TypeError("Chunked dataset required")
        keys = (
            (slice(None),) * self.ndim if sel is None else sel if isinstance(sel, tuple) else (sel,)
        )
        axes = []
        for key, length, size in zip(keys, self.shape, self.chunks, strict=True):
            low, high, _ = key.indices(length) if isinstance(key, slice) else (key, key + 1, 1)
            starts = range(low - low % size, high, size)
            axes.append([slice(max(at, low), min(at + size, high), 1) for at in starts])
        return itertools.product(*axes)

    __setitem__ = resize = write_direct = make_scale = refuse_writing


class View:
    """A dataset whose values are converted as they are read."""

    def __init__(self, dataset: Dataset, dtype: np.dtype[Any], read: Callable[[Any], Any]) -> None:
        self._dataset, self._read, self.dtype = dataset, read, dtype
        self.shape, self.ndim, self.size = dataset.shape, dataset.ndim, dataset.size

    def __getitem__(self, args: Any) -> Any:
        return self._read(args)

    def __len__(self) -> int:
        return len(self._dataset)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self[()], dtype or self.dtype.base)


def _tuple(lengths: list[int] | None) -> tuple[int, ...] | None:
    return None if lengths is None else tuple(lengths)


def _converted(values: np.ndarray, dtype: np.dtype[Any]) -> np.ndarray:
    """As HDF5 converts: records by their members' names, and integers to their nearest bound."""
    if dtype.names and values.dtype.names:
        records = np.zeros(values.shape, dtype)
        for name in dtype.names:
            records[name] = _converted(values[name], dtype[name].base)
        return records
    if dtype.kind == "T":
        return _types.decoded(values, "utf-8", "strict", dtype)
    if dtype.kind not in "iu" or values.dtype.kind not in "iuf" or np.can_cast(values.dtype, dtype):
        return values.astype(dtype, copy=False)
    bounds = np.iinfo(dtype)
    with np.errstate(invalid="ignore", over="ignore"):
        converted = values.astype(dtype)
        converted[values <= bounds.min], converted[values >= bounds.max] = bounds.min, bounds.max
    return converted
