"""An xarray dataset, encoded as xarray's netCDF4 engine would encode it, and stored in parts."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import xarray as xr
from xarray import conventions
from xarray.backends.common import WritableCFDataStore
from xarray.coding import strings

from hdfref import _native, _options, _overflow, _parts
from hdfref._array import DEFLATE, FLETCHER32, SHUFFLE
from hdfref._errors import ArgumentError, UnsupportedError
from hdfref._values import array as from_native

# What is left of an encoding once xarray's coders have taken theirs.
STORAGE_KEYS = {
    "_FillValue",
    "chunksizes",
    "complevel",
    "compression",
    "contiguous",
    "dtype",
    "fletcher32",
    "shuffle",
    "zlib",
}
NETCDF_TYPES = {"i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f4", "f8", "S1"}


@dataclass
class Stored:
    """One variable, for the extension."""

    name: str
    dimensions: tuple[Hashable, ...]
    shape: tuple[int, ...]
    attributes: list[tuple[str, Any]]
    enumeration: tuple[str, list[tuple[str, int]]] | None
    values: Any = None
    chunk_shape: tuple[int, ...] | None = None
    pipeline: list[tuple[int, list[int]]] = field(default_factory=list)
    # A Dask array of them, until it is computed.
    parts: Any = field(default_factory=list)


class Encoder(WritableCFDataStore):
    def encode(self, variables: Any, attributes: Any) -> Any:
        """As xarray's, which drops `_Unsigned` from a variable that has no fill value."""
        variables, signs = dict(variables), {}
        for name, it in variables.items():
            stored = np.dtype(it.encoding.get("dtype", it.dtype))
            has_fill = any(it.encoding.get(key) is not None for key in _overflow.MASKS)
            if "_Unsigned" in it.encoding and stored.kind in "iu" and not has_fill:
                it = variables[name] = it.copy(deep=False)
                signs[name] = stored, (sign := it.encoding.pop("_Unsigned"))
                it.encoding["dtype"] = _overflow.meant_type(stored, sign)
        variables, attributes = super().encode(variables, attributes)
        for name, (stored, sign) in signs.items():
            it = variables[name]
            variables[name] = it.copy(deep=False, data=it.data.astype(stored))
            variables[name].attrs["_Unsigned"] = sign
        return variables, attributes

    def encode_variable(self, variable: xr.Variable, name: Any = None) -> xr.Variable:
        variable = strings.EncodedStringCoder(allows_unicode=True).encode(variable, name)
        return strings.CharacterArrayCoder().encode(variable, name)


def store(
    dataset: xr.Dataset,
    folder: str,
    encoding: Mapping[Hashable, Mapping[str, Any]],
    unlimited_dims: _options.Names | None,
) -> tuple[Any, list[Stored]]:
    """The root group and the variables of `dataset`, once all its blocks lie in `folder`."""
    if not isinstance(dataset, xr.Dataset):
        raise TypeError(f"expected an xarray.Dataset, not {type(dataset).__name__}")
    unlimited = _options.names(unlimited_dims)
    if unknown := [*encoding.keys() - dataset.variables.keys(), *set(unlimited) - {*dataset.dims}]:
        raise ArgumentError(f"the dataset has no variable or dimension {unknown[0]!r}")
    if unlimited_dims is None:
        unlimited = _options.names(dataset.encoding.get("unlimited_dims"))

    decoded, attributes = conventions.encode_dataset_coordinates(dataset)
    for name, given in encoding.items():
        decoded[name].encoding = dict(given)
    variables, attributes = Encoder().encode(decoded, attributes)
    for name in encoding:
        _check_encoding(name, variables[name].encoding)
    sizes = {name: size for it in variables.values() for name, size in it.sizes.items()}
    dimensions = [(_name(name), size, name in unlimited) for name, size in sizes.items()]
    root = _attributes("the dataset", attributes), dimensions

    stored = [_stored(_name(name), it, folder, unlimited) for name, it in variables.items()]
    overflows = {name: _overflow.find(decoded[name], it) for name, it in variables.items()}
    if any(it.chunks is not None for it in variables.values()):
        import dask

        # Together, so that each block is computed once.
        lazy = [it for it in stored if not isinstance(it.parts, list)]
        computed, overflows = dask.compute([it.parts for it in lazy], overflows)
        for variable, parts in zip(lazy, computed, strict=True):
            variable.parts = parts.reshape(-1).tolist()
    _overflow.refuse(overflows)
    return root, stored


def _stored(name: str, variable: xr.Variable, folder: str, unlimited: list[str]) -> Stored:
    attributes, dtype = dict(variable.attrs), variable.dtype.newbyteorder("<")
    is_text = strings.is_unicode_dtype(variable.dtype)
    if not is_text and dtype.str[1:] not in NETCDF_TYPES:
        raise UnsupportedError(f"{name}: NetCDF has no type for {variable.dtype}; convert it")
    fill = attributes.pop("_FillValue", None)
    if fill is not None:
        attributes = {"_FillValue": np.array(fill, None if is_text else dtype)} | attributes
    metadata = variable.dtype.metadata or {}
    members = [(member, int(value)) for member, value in metadata.get("enum", {}).items()]
    enumeration = (metadata["enum_name"], members) if members else None
    stored = Stored(name, variable.dims, variable.shape, _attributes(name, attributes), enumeration)
    if is_text or not variable.shape:
        # A lazy scalar time is computed in a wider type than it declares.
        stored.values = _values(np.asarray(variable.to_numpy(), None if is_text else dtype))
        return stored

    fill = np.array(from_native(_native.netcdf_fill(dtype.str)) if fill is None else fill, dtype)
    stored.values, stored.pipeline = _values(fill), _pipeline(variable.encoding, dtype.itemsize)
    stored.chunk_shape = _chunk_shape(name, variable, unlimited)
    writer = _parts.Writer(folder, dtype, stored.chunk_shape, stored.pipeline, fill)
    if variable.size and variable.chunks:
        stored.parts = writer.lazily(variable.data)
    elif variable.size:
        stored.parts = [writer.write(variable.to_numpy(), (0,) * variable.ndim)]
    return stored


def _check_encoding(name: Hashable, encoding: Mapping[str, Any]) -> None:
    """An encoding that was asked for is honoured or refused. One read from a file is a hint."""
    if unknown := sorted(encoding.keys() - STORAGE_KEYS):
        raise ArgumentError(f"{name}: the encoding {unknown[0]} is not honoured")
    if encoding.get("compression") not in (None, False, "zlib", "gzip"):
        raise ArgumentError(f"{name}: the only compression is zlib")
    if encoding.get("contiguous"):
        raise ArgumentError(f"{name}: contiguous is not honoured, since workers write chunks")


def _pipeline(encoding: Mapping[str, Any], item_size: int) -> list[tuple[int, list[int]]]:
    """The filters, with the defaults of netCDF4. The checksum comes last, as h5py has it."""
    compressors = ("compression", "zlib", "szip", "zstd", "bzip2", "blosc")
    level = int(encoding.get("complevel", 4)) if any(map(encoding.get, compressors)) else 0
    pipeline: list[tuple[int, list[int]]] = []
    if level and encoding.get("shuffle", True):
        pipeline.append((SHUFFLE, [item_size]))
    if level:
        pipeline.append((DEFLATE, [min(max(level, 1), 9)]))
    if encoding.get("fletcher32"):
        pipeline.append((FLETCHER32, []))
    return pipeline


def _chunk_shape(name: str, variable: xr.Variable, unlimited: list[str]) -> tuple[int, ...]:
    shape, given = variable.shape, variable.encoding.get("chunksizes")
    if given is None or variable.encoding.get("original_shape", shape) != shape:
        block = tuple(map(max, variable.chunks)) if variable.chunks else shape
        return _parts.chunk_shape(shape, block, variable.dtype.itemsize)
    if len(given) != len(shape) or min(given) < 1:
        raise ArgumentError(f"{name}: chunksizes {given} do not fit the shape {shape}")
    return tuple(
        int(size) if dimension in unlimited else max(1, min(int(size), length))
        for size, length, dimension in zip(given, shape, variable.dims, strict=True)
    )


def _name(name: Hashable) -> str:
    if not isinstance(name, str) or name in ("", ".") or "/" in name or "\0" in name:
        raise ArgumentError(f"NetCDF cannot hold the name {name!r}; rename it")
    return name


def _values(array: np.ndarray) -> tuple[Any, ...]:
    if array.dtype.kind in "UOT":
        return array.shape, array.reshape(-1).tolist()
    little = array.astype(array.dtype.newbyteorder("<"))
    return little.dtype.str, array.shape, little.tobytes()


def _attributes(owner: str, attributes: Mapping[Any, Any]) -> list[tuple[str, Any]]:
    converted: list[tuple[str, Any]] = []
    for name, value in attributes.items():
        array = np.asarray(value)
        if not isinstance(name, str) or array.dtype.kind not in "iufSU" or array.ndim > 1:
            raise UnsupportedError(f"{owner}: NetCDF cannot hold the attribute {name}={value!r}")
        is_one_text = array.dtype.kind == "U" and array.size == 1 and name != "_FillValue"
        is_one_bytes = array.dtype.kind == "S" and array.size == 1
        shaped = array.reshape(() if is_one_bytes else -1)
        converted.append((name, array.item() if is_one_text else _values(shaped)))
    return converted
