"""The keyword options, which have the names and the words of the command's flags."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypedDict

from hdfref._errors import ArgumentError

Path = str | os.PathLike[str]
Names = str | Iterable[str]
Size = int | str


class ReadOptions(TypedDict, total=False):
    jobs: int | None
    allow_outside: bool
    memory_map: bool
    endpoint_url: str | None
    region: str | None
    profile: str | None
    credentials: tuple[str, str] | tuple[str, str, str | None] | None
    anonymous: bool
    requester_pays: bool
    headers: Mapping[str, str] | None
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
    keep: Names | None
    drop: Names | None
    cache: Path | None


class CombineOptions(IndexOptions, total=False):
    concat: Names | None
    order_by: str | None
    label: Mapping[str, str | Iterable[Any]] | None
    per_file: Names | None
    tolerance: float | None
    assume_same: Names | None
    overlap: Literal["error", "first", "last", "keep"] | None
    missing: Literal["error", "fill", "drop"] | None
    unlabelled: Literal["error", "drop", "keep"] | None


class TableOptions(TypedDict, total=False):
    inline_below: Size | None
    max_copy: Size | None
    skip_unsupported: bool
    replace_prefix: Mapping[Path, Path] | None


class WriteOptions(TableOptions, total=False):
    zarr: Literal[2, 3] | None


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


def _pairs(given: Mapping[Path, Path] | None) -> list[tuple[str, str]]:
    return [(os.fspath(key), os.fspath(value)) for key, value in dict(given or {}).items()]


def _credentials(given: Any) -> tuple[Any, ...]:
    if isinstance(given, str) or len(given) not in (2, 3):
        raise ValueError("expected (key, secret) or (key, secret, token)")
    return (*given, None)[:3]


def _whole(least: int, most: int = 2**32 - 1) -> Callable[[Any], int]:
    def checked(given: Any) -> int:
        if int(given) != given or not least <= given <= most:
            raise ValueError(f"expected a whole number from {least} to {most}, not {given!r}")
        return int(given)

    return checked


def _seconds(given: float) -> float:
    if not given > 0:
        raise ValueError("expected seconds, more than 0")
    return given


def _optional(convert: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda given: None if given is None else convert(given)


_text = _optional(str)
_limit = _optional(_whole(0, 2**64 - 1))

# How each option becomes what the extension takes. One that is not given is None.
Kind = dict[str, Callable[[Any], Any]]
READING: Kind = {
    **dict.fromkeys(["allow_outside", "memory_map", "anonymous", "requester_pays"], bool),
    **dict.fromkeys(["endpoint_url", "region", "profile"], _text),
    **dict.fromkeys(["max_attribute_size", "max_chunk_size"], _text),
    **dict.fromkeys(["max_depth", "max_rank", "max_objects", "max_work"], _limit),
    **dict.fromkeys(["jobs", "connections"], _optional(_whole(1))),
    "retries": _optional(_whole(0)),
    "timeout": _optional(_seconds),
    "credentials": _optional(_credentials),
    "headers": _pairs,
}
TAKING: Kind = {
    **dict.fromkeys(["keep", "drop", "drop_variables"], names),
    "group": _text,
    "cache": _optional(os.path.abspath),
}
JOINING: Kind = {
    **dict.fromkeys(["concat", "per_file", "assume_same"], names),
    **dict.fromkeys(["order_by", "overlap", "missing", "unlabelled"], _text),
    "label": _labels,
    "tolerance": _optional(float),
}
WRITING: Kind = {
    **dict.fromkeys(["inline_below", "max_copy"], _text),
    "zarr": _optional(_whole(2, 3)),
    "skip_unsupported": bool,
    "replace_prefix": _pairs,
}


def check(options: Mapping[str, Any], known: Iterable[str]) -> None:
    """Fail as Python does on a keyword that a function does not have."""
    if unknown := sorted(set(options) - set(known)):
        choices = ", ".join(sorted(known))
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}; the options are {choices}")


def of(kind: Kind, options: Mapping[str, Any]) -> dict[str, Any]:
    """Every option of one kind, as the extension takes it."""
    converted = {}
    for name, convert in kind.items():
        try:
            converted[name] = convert(options.get(name))
        except (TypeError, ValueError) as error:
            raise ArgumentError(f"{name}: {error}") from None
    return converted
