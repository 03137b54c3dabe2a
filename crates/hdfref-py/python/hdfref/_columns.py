"""The extension's columns of references, spread over an array's whole grid of chunks."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from hdfref._errors import LimitError

# Stores that take references in bulk want a row for each chunk, written or not.
MOST_CHUNKS = 1 << 30


class Grid(NamedTuple):
    """Flat arrays in C order. A chunk that no file holds has the empty URL."""

    urls: np.ndarray
    offsets: np.ndarray
    lengths: np.ndarray


def spread(columns: Mapping[str, Any], url_of: Callable[[str], str], text: Any) -> Grid:
    """`text` is the dtype of the URLs."""
    size = math.prod(columns["counts"])
    if size > MOST_CHUNKS:
        raise LimitError(
            f"{columns['key']}: a manifest cannot list its {size} chunks; "
            "drop it, or save the set as JSON, which lists only those that are written"
        )
    indexes, offsets, lengths = (
        np.asarray(columns[name]).view(np.uint64) for name in ("indexes", "offsets", "lengths")
    )
    files = np.array(["", *(url_of(location) for location, _ in columns["files"])], text)
    if len(files) == 2 and len(indexes) == size and (indexes[:-1] < indexes[1:]).all():
        return Grid(np.broadcast_to(files[1:], size), offsets, lengths)

    def scattered(column: np.ndarray) -> np.ndarray:
        whole = np.zeros(size, column.dtype)
        whole[indexes] = column
        return whole

    numbers = np.repeat(np.arange(1, len(files)), [rows for _, rows in columns["files"]])
    return Grid(files[scattered(numbers)], scattered(offsets), scattered(lengths))


def position(index: int, columns: Mapping[str, Any]) -> tuple[int, ...]:
    return tuple(map(int, np.unravel_index(index, columns["counts"])))
