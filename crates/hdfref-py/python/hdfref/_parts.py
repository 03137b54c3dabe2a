"""Cuts a variable into chunks, and stores the chunks of one block in a file of their own."""

import functools
import itertools
import math
import operator
import os
import uuid
from dataclasses import dataclass
from typing import Any

import numpy as np

from hdfref import _native

LARGEST_CHUNK = 8 << 20


@dataclass(frozen=True)
class Part:
    origin: tuple[int, ...]
    shape: tuple[int, ...]
    path: str
    lengths: list[int]


@dataclass(frozen=True)
class Writer:
    """All that a worker needs to store the blocks of one variable."""

    folder: str
    dtype: np.dtype[Any]
    chunk_shape: tuple[int, ...]
    pipeline: list[tuple[int, list[int]]]
    fill: Any

    def write(self, block: Any, origin: tuple[int, ...]) -> Part:
        block = np.asarray(block, self.dtype)
        # A task that is repeated must not write into the file of its first attempt.
        path = os.path.join(self.folder, uuid.uuid4().hex)
        axes = [
            [slice(start, start + size) for start in range(0, length, size)]
            for length, size in zip(block.shape, self.chunk_shape, strict=True)
        ]
        with open(path, "xb") as file:
            lengths = [file.write(self._encoded(block[box])) for box in itertools.product(*axes)]
        return Part(origin, block.shape, path, lengths)

    def _encoded(self, values: np.ndarray) -> Any:
        if values.shape != self.chunk_shape:
            padded = np.full(self.chunk_shape, self.fill, self.dtype)
            padded[tuple(map(slice, values.shape))] = values
            values = padded
        if self.pipeline:
            return _native.encode(self.pipeline, values.tobytes())
        return np.ascontiguousarray(values).reshape(-1).view(np.uint8)

    def lazily(self, array: Any) -> Any:
        """A Dask array of the `Part` of each block, recut first where a chunk would span two."""
        array = array.rechunk(tuple(map(_aligned, array.chunks, self.chunk_shape)))
        starts = [[0, *itertools.accumulate(sizes[:-1])] for sizes in array.chunks]
        one, meta = (1,) * array.ndim, np.empty((0,) * array.ndim, object)
        write = functools.partial(_write_block, self, starts)
        return array.map_blocks(write, chunks=one, meta=meta, name=f"write-{uuid.uuid4().hex}")


def _write_block(
    writer: Writer, starts: list[list[int]], block: Any, block_id: tuple[int, ...] = ()
) -> np.ndarray:
    boxed = np.empty((1,) * len(starts), object)
    boxed.flat[0] = writer.write(block, tuple(map(operator.getitem, starts, block_id)))
    return boxed


def _aligned(blocks: tuple[int, ...], chunk: int) -> tuple[int, ...] | int:
    if all(blocks) and all(size % chunk == 0 for size in blocks[:-1]):
        return blocks
    return max(1, max(blocks) // chunk) * chunk


def chunk_shape(shape: tuple[int, ...], block: tuple[int, ...], item_size: int) -> tuple[int, ...]:
    """The shape of a block, cut evenly along its first axes until a chunk is small enough."""
    chunk = [max(1, size) for size in block]
    for axis, size in enumerate(chunk):
        parts = min(size, math.ceil(math.prod(chunk) * item_size / LARGEST_CHUNK))
        if size < shape[axis]:
            parts = next(count for count in range(parts, size + 1) if size % count == 0)
        chunk[axis] = math.ceil(size / parts)
    return tuple(chunk)
