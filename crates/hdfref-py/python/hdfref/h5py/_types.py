"""Types and values as h5py gives them."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from hdfref import _values


@dataclass
class Empty:
    """What has a type, and no shape and no value."""

    dtype: Any
    shape = None
    size = None

    def __post_init__(self) -> None:
        self.dtype = np.dtype(self.dtype)


class Reference:
    """Points at an object. `group[reference]` gives that."""

    __slots__ = ("_path",)

    def __init__(self, path: bytes = b"") -> None:
        self._path = path

    def __bool__(self) -> bool:
        return bool(self._path)

    def __repr__(self) -> str:
        kind = "region" if isinstance(self, RegionReference) else "object"
        return f"<HDF5 {kind} reference{'' if self else ' (null)'}>"


class RegionReference(Reference):
    """Points at a part of a dataset. `group[reference]` gives the whole."""

    __slots__ = ()


class StringInfo(NamedTuple):
    encoding: str
    length: int | None


def _marked(dtype: Any, **metadata: Any) -> np.dtype[Any]:
    return np.dtype(dtype, metadata=metadata)


ref_dtype = _marked(object, ref=Reference)
regionref_dtype = _marked(object, ref=RegionReference)


def string_dtype(encoding: str = "utf-8", length: int | None = None) -> np.dtype[Any]:
    if length is not None:
        return _marked(f"S{length}", h5py_encoding=encoding)
    return _marked(object, vlen=bytes if encoding == "ascii" else str)


def vlen_dtype(basetype: Any) -> np.dtype[Any]:
    return _marked(object, vlen=basetype)


def enum_dtype(values_dict: dict[str, int], basetype: Any = np.uint8) -> np.dtype[Any]:
    return _marked(basetype, enum=values_dict)


def special_dtype(**keyword: Any) -> np.dtype[Any]:
    [(name, value)] = keyword.items()
    return enum_dtype(value[1], value[0]) if name == "enum" else _marked(object, **keyword)


def check_dtype(**keyword: Any) -> Any:
    [(name, dtype)] = keyword.items()
    return (getattr(dtype, "metadata", None) or {}).get(name)


def check_vlen_dtype(dt: Any) -> Any:
    return check_dtype(vlen=dt)


def check_enum_dtype(dt: Any) -> Any:
    return check_dtype(enum=dt)


def check_ref_dtype(dt: Any) -> Any:
    return check_dtype(ref=dt)


def check_opaque_dtype(dt: Any) -> bool:
    return bool(check_dtype(h5py_opaque=dt))


def check_string_dtype(dt: Any) -> StringInfo | None:
    item = check_vlen_dtype(dt)
    if item is str or item is bytes or dt.kind == "T":
        return StringInfo("ascii" if item is bytes else "utf-8", None)
    return (
        StringInfo(check_dtype(h5py_encoding=dt) or "ascii", dt.itemsize)
        if dt.kind == "S"
        else None
    )


@lru_cache(maxsize=1024)
def dtype_of(kind: _values.Type) -> np.dtype[Any]:
    match kind.description:
        case ["string", encoding]:
            return string_dtype(encoding)
        case ["text", _, encoding]:
            return string_dtype(encoding, kind.stored.itemsize)
        case ["reference", is_region]:
            return regionref_dtype if is_region else ref_dtype
        case ["sequence", _]:
            return vlen_dtype(dtype_of(kind.item))
        case ["array", _, shape]:
            return np.dtype((dtype_of(kind.item), tuple(shape)))
        case ["enum", *_] if kind.members == {"FALSE": 0, "TRUE": 1}:
            return np.dtype(bool)
        case ["enum", *_]:
            return enum_dtype(kind.members, kind.stored)
        case ["opaque", _, str(tag)] if tag.startswith("NUMPY:"):
            return _tagged(tag.removeprefix("NUMPY:"), kind.stored)
        case ["odd", _, [size, is_big_endian]]:
            held = np.dtype(np.longdouble) if size > 8 else kind.stored
            return held.newbyteorder(">") if is_big_endian else held
        case ["record", *_]:
            return _record(kind)
    return kind.stored


def _tagged(name: str, stored: np.dtype[Any]) -> np.dtype[Any]:
    """A file must not be able to have its bytes taken for pointers."""
    try:
        dtype = _marked(name, h5py_opaque=True)
    except (TypeError, ValueError, SyntaxError):
        return stored
    return dtype if dtype.itemsize == stored.itemsize and not dtype.hasobject else stored


def _record(kind: _values.Type) -> np.dtype[Any]:
    members = {name: dtype_of(field) for name, field in kind.fields.items()}
    part = members["r"] if list(members) == ["r", "i"] else np.dtype(bool)
    if part.kind == "f" and part.itemsize > 2 and part == members["i"]:
        return np.dtype(f"{part.byteorder}c{2 * part.itemsize}")
    if any(members[name].itemsize != it.stored.itemsize for name, it in kind.fields.items()):
        return np.dtype(list(members.items()))
    offsets = [offset for _, offset, _ in kind.description[2]]
    layout: Any = {"offsets": offsets, "itemsize": kind.stored.itemsize}
    return np.dtype({"names": list(members), "formats": list(members.values())} | layout)


@lru_cache(maxsize=1024)
def lies_as_stored(kind: _values.Type) -> bool:
    """Whether its stored bytes are those of its `dtype_of`."""
    dtype = dtype_of(kind)
    if dtype.hasobject or dtype.itemsize != kind.stored.itemsize:
        return False
    if kind.kind == "array":
        return lies_as_stored(kind.item)
    if kind.kind == "odd":
        return dtype == kind.stored
    if dtype.kind == "c" and kind.fields and kind.description[2][0][1] != 0:
        return False
    return all(map(lies_as_stored, kind.fields.values()))


def array(encoded: Any) -> np.ndarray:
    """Values from the extension. Strings are `bytes`, as in h5py's datasets."""
    return _present(*_values.stored(encoded))


def _present(kind: _values.Type, stored: np.ndarray, heap: bytes) -> np.ndarray:
    if kind.kind == "array":
        return _present(kind.item, stored, heap)
    dtype = dtype_of(kind)
    if lies_as_stored(kind):
        return stored.view(dtype)
    if kind.kind in ("enum", "odd"):
        return stored.astype(dtype)
    shown = np.empty(stored.shape, dtype)
    if dtype.kind == "c":
        shown.real, shown.imag = stored["r"], stored["i"]
    elif kind.kind == "record":
        for name, field in kind.fields.items():
            shown[name] = _present(field, stored[name], heap)
    else:
        flat, pointer = shown.reshape(-1), check_ref_dtype(dtype)
        for at, (offset, length) in enumerate(stored.reshape(-1).tolist()):
            content = heap[offset : offset + length]
            if kind.kind == "sequence":
                flat[at] = _present(
                    kind.item, np.frombuffer(content, kind.item.stored).copy(), heap
                )
            else:
                flat[at] = pointer(content) if pointer else content
    return shown


def decoded(strings: np.ndarray, encoding: str, errors: str, dtype: Any = object) -> np.ndarray:
    text = np.empty(strings.shape, dtype)
    text.reshape(-1)[:] = [it.decode(encoding, errors) for it in strings.reshape(-1).tolist()]
    return text


def name_of(stored: bytes) -> Any:
    """A name as text, or as it is stored if that is not UTF-8."""
    try:
        return stored.decode()
    except UnicodeDecodeError:
        return stored


def stored_name(name: Any) -> bytes:
    if isinstance(name, str | bytes):
        return name.encode(errors="surrogateescape") if isinstance(name, str) else name
    raise TypeError(f"a name is str or bytes, not {type(name).__name__}")
