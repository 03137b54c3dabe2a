"""The attributes of one object."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from hdfref import _native, _values
from hdfref.h5py import _types
from hdfref.h5py._failures import call, refuse_writing


class AttributeManager(Mapping[Any, Any]):
    """They are read together on first use, but for references, which take a walk of the file."""

    def __init__(self, handle: _native.Handle) -> None:
        self._handle = handle

    @cached_property
    def _all(self) -> dict[bytes, tuple[bool, Any]]:
        return {name: (is_null, it) for name, is_null, it in call(self._handle.attributes)}

    def _encoded(self, name: Any) -> tuple[bool, Any]:
        stored = _types.stored_name(name)
        if stored not in self._all:
            raise KeyError(f"there is no attribute {name!r}")
        is_null, encoded = self._all[stored]
        return is_null, encoded or call(self._handle.attribute, stored)

    def __getitem__(self, name: Any) -> Any:
        is_null, encoded = self._encoded(name)
        if is_null:
            return _types.Empty(_types.dtype_of(_values.parse_type(encoded[0])))
        values = _types.array(encoded)
        if values.dtype.kind == "O" and (text := _types.check_string_dtype(values.dtype)):
            values = _types.decoded(values, text.encoding, "surrogateescape", values.dtype)
        # The memory is that of the next lookup too.
        return values.copy() if values.ndim else values.copy()[()]

    def __iter__(self) -> Iterator[Any]:
        return map(_types.name_of, self._all)

    def __len__(self) -> int:
        return len(self._all)

    def __contains__(self, name: Any) -> bool:
        return _types.stored_name(name) in self._all

    def __repr__(self) -> str:
        return f"<Attributes of HDF5 object at {self._handle.identity[1]}>"

    def get_id(self, name: Any) -> SimpleNamespace:
        """Its `name`, `dtype` and `shape`."""
        is_null, (text, shape, *_) = self._encoded(name)
        dtype = _types.dtype_of(_values.parse_type(text))
        shape = None if is_null else tuple(shape)
        return SimpleNamespace(name=_types.stored_name(name), dtype=dtype, shape=shape)

    __setitem__ = __delitem__ = create = modify = update = pop = clear = refuse_writing
