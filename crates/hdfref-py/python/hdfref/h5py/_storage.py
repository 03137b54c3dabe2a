"""How a dataset is stored: its chunks, its filters and its dimension scales."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from hdfref.h5py import _types
from hdfref.h5py._failures import call, refuse_writing
from hdfref.h5py._object import ObjectID

FILTER_NAMES = {1: "gzip", 2: "shuffle", 3: "fletcher32", 4: "szip", 6: "scaleoffset", 32000: "lzf"}
SZIP_NEAREST_NEIGHBOUR = 32


class StoreInfo(NamedTuple):
    chunk_offset: tuple[int, ...] | None
    filter_mask: int
    byte_offset: int | None
    size: int


class VirtualSource(NamedTuple):
    file_name: str
    dset_name: str


class DatasetID(ObjectID):
    """The queries about chunks."""

    @cached_property
    def _chunks(self) -> list[StoreInfo]:
        return [StoreInfo(tuple(origin), *rest) for origin, *rest in call(self._handle.chunks)]

    @property
    def shape(self) -> tuple[int, ...] | None:
        shape = self._handle.describe()["shape"]
        return None if shape is None else tuple(shape)

    def get_storage_size(self) -> int:
        return int(call(self._handle.stored_size))

    def get_offset(self) -> int | None:
        is_contiguous = self._handle.describe()["layout"] == "Contiguous"
        return self._chunks[0].byte_offset if is_contiguous and self._chunks else None

    def get_num_chunks(self) -> int:
        return len(self._chunks)

    def get_chunk_info(self, index: int) -> StoreInfo:
        return self._chunks[index]

    def get_chunk_info_by_coord(self, chunk_offset: Sequence[int]) -> StoreInfo:
        found = call(self._handle.chunk_at, chunk_offset)
        return StoreInfo(tuple(found[0]), *found[1:]) if found else StoreInfo(None, 0, None, 0)

    def chunk_iter(self, func: Callable[[StoreInfo], Any]) -> Any:
        return next((it for it in map(func, self._chunks) if it is not None), None)

    def read_direct_chunk(self, offsets: Sequence[int]) -> tuple[int, bytes]:
        found: tuple[int, bytes] | None = call(self._handle.read_chunk, offsets)
        if found is None:
            raise RuntimeError(f"no chunk is stored at {tuple(offsets)}")
        return found

    write = write_direct_chunk = refuse_writing


def filter_settings(pipeline: Sequence[tuple[int, str, list[int]]]) -> dict[str, Any]:
    """Each filter's settings by h5py's name for it, which is its number if it has none."""
    settings: dict[str, Any] = {}
    for number, _, parameters in pipeline:
        name = FILTER_NAMES.get(number, str(number))
        match name, parameters:
            case "gzip", [level, *_]:
                settings[name] = level
            case "szip", [mask, pixels, *_]:
                settings[name] = "nn" if mask & SZIP_NEAREST_NEIGHBOUR else "ec", pixels
            case _:
                settings[name] = None if name == "lzf" else tuple(parameters) or None
    return settings


class DimensionProxy:
    """One axis: its label, and the scales that are attached to it, by number or by name."""

    def __init__(self, dataset: Any, axis: int) -> None:
        self._dataset, self._axis = dataset, axis

    def _along(self, attribute: str, absent: Any) -> Any:
        each = self._dataset.attrs.get(attribute, ())
        return each[self._axis] if self._axis < len(each) else absent

    @property
    def label(self) -> str:
        label = self._along("DIMENSION_LABELS", "")
        # NetCDF-3 files and sets have dimensions, and no attributes for them.
        if not label and not len(self) and not self._dataset.is_scale:
            return call(self._dataset._handle.dimensions)[self._axis] or ""
        return str(label)

    def values(self) -> list[Any]:
        return [self._dataset.file[it] for it in self._along("DIMENSION_LIST", ())]

    def items(self) -> list[tuple[str, Any]]:
        names = [(scale.attrs.get("NAME", b""), scale) for scale in self.values()]
        return [(_types.name_of(_types.stored_name(name)), scale) for name, scale in names]

    def keys(self) -> list[str]:
        return [name for name, _ in self.items()]

    def __getitem__(self, item: int | str) -> Any:
        return dict(self.items())[item] if isinstance(item, str) else self.values()[item]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self._along("DIMENSION_LIST", ()))

    attach_scale = detach_scale = refuse_writing
