"""The keyword options, which have the names and the words of the command's flags."""

import json
import math
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Literal, TypedDict

from hdfref._errors import ArgumentError

Path = str | os.PathLike[str]
Names = str | Iterable[str]
Size = int | str


class ReadOptions(TypedDict, total=False):
    jobs: int | None
    allow_outside: bool
    memory_map: bool
    chunk_cache: Size | None
    endpoint_url: str | None
    region: str | None
    profile: str | None
    credentials: tuple[str, str] | tuple[str, str, str | None] | None
    anonymous: bool
    requester_pays: bool
    bearer_token: str | None
    headers: Mapping[str, str] | None
    trust: Names | None
    variables: Mapping[str, str] | None
    output_endpoint_url: str | None
    output_region: str | None
    output_profile: str | None
    output_credentials: tuple[str, str] | tuple[str, str, str | None] | None
    output_variables: Mapping[str, str] | None
    stores: Any
    connections: int | None
    retries: int | None
    timeout: float | None
    max_depth: int | None
    max_rank: int | None
    max_objects: int | None
    max_attribute_size: Size | None
    max_chunk_size: Size | None
    max_work: int | None


class IndexOptions(ReadOptions, total=False):
    group: str | None
    from_branch: str | None
    tag: str | None
    snapshot: str | None
    keep: Names | None
    drop: Names | None
    cache: Path | None
    rename: Mapping[str, str] | None
    dims: Mapping[str, Names] | None
    set_attr: Mapping[str, Any] | None
    drop_attr: Names | None
    coord: Names | None
    sel: Mapping[str, Any] | None
    isel: Mapping[str, slice | int | str] | None
    missing: Literal["error", "fill", "drop"] | None


class CombineOptions(IndexOptions, total=False):
    concat: Names | None
    order_by: str | None
    label: Mapping[str, str | Iterable[Any]] | None
    tree: Names | None
    per_file: Names | None
    tolerance: float | None
    assume_same: Names | None
    overlap: Literal["error", "first", "last", "keep"] | None
    prefer: Names | None
    unlabelled: Literal["error", "drop", "keep"] | None
    skip_bad: bool
    report: Path | None


class TableOptions(TypedDict, total=False):
    inline_below: Size | None
    max_copy: Size | None
    skip_unsupported: bool
    replace_prefix: Mapping[Path, Path] | None
    signatures: Literal["keep", "drop"] | None


class WriteOptions(TableOptions, total=False):
    zarr: Literal[2, 3] | None


class SaveOptions(WriteOptions, total=False):
    branch: str | None
    message: str | None
    into: str | None


class UpdateOptions(CombineOptions, SaveOptions, total=False):
    prune: bool
    dry_run: bool
    forget: Names | None


class PackOptions(TypedDict, total=False):
    chunks: Mapping[str, int] | None
    skip_unsupported: bool


# The names in each of the extension's groups of options.
ACCESS = frozenset(ReadOptions.__annotations__)
INDEX = frozenset(IndexOptions.__annotations__) - ACCESS | {"drop_variables"}
COMBINE = frozenset(CombineOptions.__annotations__) - ACCESS - INDEX | {"missing"}
# Those that apply once, to all inputs together, however many steps it takes to index them.
SHAPING = frozenset(
    {"keep", "drop", "rename", "dims", "set_attr", "drop_attr", "coord", "sel", "isel"}
)
WRITE = frozenset(SaveOptions.__annotations__)
UPDATE = frozenset({"inputs", "prune", "dry_run", "forget"})
PACK = frozenset(PackOptions.__annotations__)

# The options that no pickle holds, and those that say how an origin is reached.
SECRET = {
    "bearer_token",
    "credentials",
    "headers",
    "variables",
    "output_credentials",
    "output_variables",
}
PER_ORIGIN = SECRET | {"anonymous", "endpoint_url", "profile", "region", "requester_pays"}


def names(given: Names | None) -> list[str]:
    return [given] if isinstance(given, str) else [] if given is None else list(given)


def _label(value: Any) -> str:
    text = value.isoformat() if hasattr(value, "isoformat") else str(value)
    if "," in text:
        raise ValueError(f"a listed label cannot hold a comma, as {text!r} does")
    return text


def _labels(given: Mapping[str, Any] | None) -> list[tuple[str, str]]:
    return [
        (name, source if isinstance(source, str) else "list:" + ",".join(map(_label, source)))
        for name, source in dict(given or {}).items()
    ]


def _range(given: Any) -> str:
    """A label or a slice of labels, as `sel` takes it."""
    if not isinstance(given, slice):
        return given.isoformat() if hasattr(given, "isoformat") else str(given)
    if given.step is not None:
        raise ValueError("a slice of labels has no step; isel takes one")
    return "..".join("" if end is None else _range(end) for end in (given.start, given.stop))


def _slice(given: Any) -> str:
    parts = (given.start, given.stop, given.step) if isinstance(given, slice) else [given]
    return ":".join("" if part is None else str(part) for part in parts)


def _attribute(given: Any) -> Any:
    """Quotes keep text from being read as a number."""
    return f'"{given}"' if isinstance(given, str) else _plain(given)


def _each(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda given: [(name, convert(value)) for name, value in dict(given).items()]


def _plain(given: Any) -> Any:
    """`given` in the types that JSON has. A mapping becomes pairs, which keep their order."""
    if isinstance(given, os.PathLike):
        return os.fspath(given)
    if hasattr(given, "tolist"):
        given = given.tolist()
    if isinstance(given, Mapping):
        return [[str(_plain(key)), _plain(value)] for key, value in given.items()]
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [_plain(item) for item in given]
    return str(given) if isinstance(given, float) and not math.isfinite(given) else given


# What only this process can make plain.
_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    "label": _labels,
    "sel": _each(_range),
    "isel": _each(_slice),
    "set_attr": _each(_attribute),
    "cache": os.path.abspath,
}


def check(options: Mapping[str, Any], known: Iterable[str]) -> None:
    """Fail as Python does on a keyword that a function does not have."""
    if unknown := sorted(set(options) - set(known)):
        choices = ", ".join(sorted(known))
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}; the options are {choices}")


def of(group: Collection[str], options: Mapping[str, Any]) -> str:
    """The options of one group, as the JSON that the extension takes and checks."""
    members = []
    for name, given in options.items():
        if name in group and given is not None:
            try:
                value = _CONVERSIONS.get(name, _plain)(given)
                members.append(f'"{name}": {json.dumps(value)}')
            except (TypeError, ValueError) as error:
                raise ArgumentError(f"{name}: {error}") from None
    return "{" + ", ".join(members) + "}"
