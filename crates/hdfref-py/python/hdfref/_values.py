"""The extension's types and values as NumPy's."""

import json
from functools import lru_cache
from typing import Any

import numpy as np

# A string or a sequence is a slot, which says where in the heap its bytes lie.
SLOT = np.dtype([("offset", "<u8"), ("length", "<u8")])


class Type:
    """A type as the extension stores it, and as the user sees it."""

    def __init__(self, description: list[Any]) -> None:
        self.kind: str = description[0]
        self.description = description
        self.members: dict[str, int] = {}
        self.fields: dict[str, Type] = {}
        self.stored: np.dtype[Any]
        self.shown: np.dtype[Any]
        match description:
            case ["string" | "reference", _]:
                self.stored, self.shown = SLOT, np.dtype(object, metadata={"element_type": str})
            case ["sequence", item]:
                self.item = Type(item)
                self.stored, self.shown = SLOT, np.dtype(object)
            case ["array", item, shape]:
                self.item = Type(item)
                self.stored = np.dtype((self.item.stored, tuple(shape)))
                self.shown = np.dtype((self.item.shown, tuple(shape)))
            case ["record", size, fields]:
                self.fields = {name: Type(field) for name, _, field in fields}
                formats = [field.stored for field in self.fields.values()]
                layout: Any = {"offsets": [offset for _, offset, _ in fields], "itemsize": size}
                self.stored = np.dtype({"names": list(self.fields), "formats": formats} | layout)
                packed = np.dtype([(name, field.shown) for name, field in self.fields.items()])
                self.shown = packed if packed.hasobject else self.stored
            case ["enum", name, members]:
                self.members = {member: int(value) for member, value in members}
                self.stored = self.shown = np.dtype(name)
            case _:
                self.stored = self.shown = np.dtype(description[1])

    def present(self, stored: np.ndarray, heap: bytes) -> np.ndarray:
        """Stored elements with their slots replaced by what these point at."""
        if not self.shown.hasobject:
            return stored
        if self.kind == "array":
            return self.item.present(stored, heap)
        shown = np.empty(stored.shape, self.shown)
        if self.kind == "record":
            for name, field in self.fields.items():
                shown[name] = field.present(stored[name], heap)
            return shown
        flat = shown.reshape(-1)
        for at, (offset, length) in enumerate(stored.reshape(-1).tolist()):
            content = heap[offset : offset + length]
            if self.kind != "sequence":
                flat[at] = content.decode(errors="surrogateescape")
            else:
                flat[at] = self.item.present(np.frombuffer(content, self.item.stored).copy(), heap)
        return shown


@lru_cache(maxsize=256)
def parse_type(text: str) -> Type:
    return Type(json.loads(text))


def stored(encoded: tuple[str, list[int], Any, bytes]) -> tuple[Type, np.ndarray, bytes]:
    """The type, the elements in the memory that they were decoded into, and their heap."""
    text, shape, buffer, heap = encoded
    kind = parse_type(text)
    return kind, np.ndarray(shape, kind.stored, np.asarray(buffer)), heap


def array(encoded: tuple[str, list[int], Any, bytes]) -> np.ndarray:
    kind, elements, heap = stored(encoded)
    return kind.present(elements, heap)


def attributes(encoded: list[tuple[str, Any]]) -> dict[str, Any]:
    """Attributes as netCDF4 gives them: one element bare, and text as `str`."""
    return {name: _attribute(name, array(values)) for name, values in encoded}


def _attribute(name: str, values: np.ndarray) -> Any:
    if values.dtype.kind == "S" and name == "_FillValue" and values.size == 1:
        return values.flat[0]
    if values.dtype.kind == "S":
        values = np.strings.decode(values, "utf-8", "replace")
    if values.dtype.kind == "U" or values.dtype.metadata:
        return values.item() if values.size == 1 else values.tolist() if values.size else ""
    if values.size == 1:
        return values.flat[0]
    return values if values.dtype.isnative else values.astype(values.dtype.newbyteorder("="))


def pick(key: slice | np.ndarray, length: int) -> tuple[int, int, int] | bytes:
    """A rising slice or an array of indexes, as the extension takes it."""
    if isinstance(key, np.ndarray):
        return key.astype(np.int64).tobytes()
    span = range(length)[key]
    return span.start, len(span), span.step
