"""h5py's keys, as what the extension reads."""

import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from hdfref import _values


@dataclass(frozen=True)
class MultiBlockSlice:
    """`count` blocks of `block` indexes, `stride` apart. Without a count, as many as fit."""

    start: int = 0
    stride: int = 1
    count: int | None = None
    block: int = 1

    def _indexes(self, length: int) -> np.ndarray:
        fitting = (length - self.start - self.block) // max(self.stride, 1) + 1
        count = fitting if self.count is None else self.count
        if self.start < 0 or not (1 <= self.block <= self.stride and 1 <= count <= fitting):
            raise ValueError(f"{self} does not fit an axis of length {length}")
        return np.add.outer(
            self.start + self.stride * np.arange(count), np.arange(self.block)
        ).ravel()


def picks(keys: tuple[Any, ...], shape: tuple[int, ...]) -> tuple[list[Any], list[int]]:
    """What `keys` take along each axis of `shape`, and the axes that the result keeps."""
    ellipses = [at for at, key in enumerate(keys) if key is Ellipsis]
    if len(ellipses) > 1:
        raise ValueError("Only one ellipsis may be used.")
    if (given := len(keys) - len(ellipses)) > len(shape):
        raise ValueError(f"{given} indexing arguments for {len(shape)} dimensions")
    at = ellipses[0] if ellipses else len(keys)
    keys = (*keys[:at], *[slice(None)] * (len(shape) - given), *keys[at + 1 :])
    axes = [_along(key, length) for key, length in zip(keys, shape, strict=True)]
    lists = [key for key, it in zip(keys, axes, strict=True) if isinstance(it, np.ndarray)]
    if sum(not isinstance(key, MultiBlockSlice) for key in lists) > 1:
        raise TypeError("Only one indexing vector or array is currently allowed for fancy indexing")
    taken = [
        (it, 1, 1) if isinstance(it, int) else _values.pick(it, length)
        for it, length in zip(axes, shape, strict=True)
    ]
    return taken, [axis for axis, it in enumerate(axes) if not isinstance(it, int)]


def _along(key: Any, length: int) -> int | slice | np.ndarray:
    if isinstance(key, slice):
        if key.step is not None and key.step < 1:
            raise ValueError(f"Step must be >= 1 (got {key.step})")
        return key
    if isinstance(key, MultiBlockSlice):
        return key._indexes(length)
    if key is None:
        raise TypeError("Indexing with None (or np.newaxis) is not supported")
    indexes = np.asarray(key)
    if indexes.ndim == 0:
        index = operator.index(key)
        if not -length <= index < length:
            raise IndexError(f"Index ({index}) out of range for (0-{length - 1})")
        return index % length
    if indexes.ndim > 1:
        raise TypeError("Only 1D arrays allowed for fancy indexing")
    if indexes.dtype == bool:
        if len(indexes) != length:
            raise TypeError("boolean index did not match")
        return np.flatnonzero(indexes)
    if indexes.size and indexes.dtype.kind not in "iu":
        raise TypeError("Indexing arrays must have integer dtypes")
    if indexes.size and not -length <= int(indexes.min()) <= int(indexes.max()) < length:
        raise IndexError(f"Fancy indexing out of range for (0-{length - 1})")
    indexes = indexes.astype(np.int64) % max(length, 1)
    if (np.diff(indexes) <= 0).any():
        raise TypeError("Indexing elements must be in increasing order")
    return indexes


def points(mask: np.ndarray) -> tuple[list[bytes], tuple[np.ndarray, ...]]:
    """The indexes along each axis that hold what `mask` marks, and where that lies among them."""
    axes = [np.unique(along, return_inverse=True) for along in np.nonzero(mask)]
    return [it.astype(np.int64).tobytes() for it, _ in axes], tuple(at for _, at in axes)
