"""kerchunk's two classes, so that switching is a change of import.

An argument that is not honoured is an error.
"""

import base64
import json
import os
import re
from collections.abc import Callable, Mapping
from typing import IO, Any, Self

from hdfref import _errors, _fsspec, _options
from hdfref._errors import ArgumentError, ConflictError
from hdfref._references import ReferenceSet, index_all, join, listed

__all__ = ["MultiZarrToZarr", "SingleHdf5ToZarr", "drop"]

StorageOptions = Mapping[str, Any] | None
Process = Callable[[dict[str, Any]], dict[str, Any] | None]


def drop(fields: _options.Names) -> Process:
    """A `preprocess` that removes the keys which begin with any of `fields`."""
    prefixes = tuple(_options.names(fields))

    def preprocess(refs: dict[str, Any]) -> dict[str, Any]:
        for key in [key for key in refs if key.startswith(prefixes)]:
            del refs[key]
        return refs

    return preprocess


class SingleHdf5ToZarr:
    """The references of one HDF5 or NetCDF file."""

    def __init__(
        self,
        h5f: _options.Path | IO[bytes],
        url: str | None = None,
        spec: int = 1,
        inline_threshold: int = 500,
        storage_options: StorageOptions = None,
        error: str = "warn",
        vlen_encode: str = "embed",
        **others: Any,
    ) -> None:
        _refuse(others)
        _choose("spec", spec, [1])
        _choose("error", error, ["warn", "ignore", "raise"])
        _choose("vlen_encode", vlen_encode, ["embed"])
        # As in kerchunk, a path is its own URL.
        url = None if isinstance(h5f, str | os.PathLike) else url
        self._refs = _fsspec.index(h5f, url, storage_options)
        self._options = {
            "inline_below": max(inline_threshold, 0),
            "skip_unsupported": error != "raise",
        }

    def translate(self) -> dict[str, Any]:
        """The kerchunk dictionary."""
        return _translated(self._refs, self._options)

    def close(self) -> None:
        """Nothing is held open."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()


class MultiZarrToZarr:
    """Many reference sets as one. Unlike kerchunk, it checks that they fit together."""

    def __init__(
        self,
        path: Any,
        indicts: list[Mapping[str, Any]] | None = None,
        coo_map: Mapping[str, Any] | None = None,
        concat_dims: _options.Names | None = None,
        *,
        identical_dims: _options.Names | None = None,
        target_options: StorageOptions = None,
        remote_protocol: str | None = None,
        remote_options: StorageOptions = None,
        inline_threshold: int = 500,
        preprocess: Process | None = None,
        postprocess: Process | None = None,
        **others: Any,
    ) -> None:
        _refuse(others)
        self._paths, self._indicts = listed(path), indicts
        self._selectors = dict.fromkeys(_options.names(concat_dims)) | dict(coo_map or {})
        self._preprocess, self._postprocess = preprocess, postprocess
        self._identical = _options.names(identical_dims)
        self._target_options, self._remote_options = target_options, remote_options
        self._remote_protocol, self._inline_below = remote_protocol, max(inline_threshold, 0)
        if not self._selectors:
            raise ArgumentError("give concat_dims or coo_map")
        if "var" in self._selectors:
            raise ArgumentError("the dimension 'var', which renames variables, is not honoured")
        if both := sorted(self._selectors.keys() & self._identical):
            raise ArgumentError(f"{both[0]} cannot be both joined and identical")
        if indicts is not None and len(indicts) != len(self._paths):
            raise ArgumentError("path and indicts differ in length")

    def translate(
        self, filename: _options.Path | None = None, storage_options: StorageOptions = None
    ) -> dict[str, Any]:
        """The kerchunk dictionary, which is also saved as JSON if there is a `filename`."""
        inputs = self._inputs()
        sources = {name: self._label(name, inputs) for name in self._selectors}
        labels = {name: source for name, source in sources.items() if source is not None}
        options = {"concat": list(self._selectors), "label": labels}
        refs = self._joined([refs for _, refs in inputs], options)
        translated = _translated(refs, {"inline_below": self._inline_below}, filename)
        if self._postprocess is not None:
            translated["refs"] = _processed(self._postprocess, translated["refs"])
        if filename is not None:
            import fsspec

            file = fsspec.open(os.fspath(filename), "wt", **(storage_options or {}))
            with file.fs.transaction, file as out:
                json.dump(translated, out)
        return translated

    def _inputs(self) -> list[tuple[str | None, ReferenceSet]]:
        """Each input's file name, if it has one, and its set."""
        names: list[Any] = []
        for path in self._paths:
            is_glob = isinstance(path, str) and "*" in path and self._indicts is None
            names += _matches(path, self._target_options) if is_glob else [path]
        inputs = []
        for name, source in zip(names, self._indicts or names, strict=True):
            options = None if isinstance(source, Mapping) else self._target_options
            refs = _fsspec.reaching(_fsspec.index(source, None, options), self._remote_options)
            if self._preprocess is not None:
                refs = self._preprocessed(self._preprocess, refs)
            self._check_protocol(refs)
            inputs.append((None if isinstance(name, Mapping) else os.fspath(name), refs))
        return inputs

    def _preprocessed(self, preprocess: Process, refs: ReferenceSet) -> ReferenceSet:
        """`refs` after `preprocess`, which sees the keys of Zarr 2 as it does in kerchunk."""
        whole = refs.to_dict(zarr=2, inline_below=0)
        whole["refs"] = _processed(preprocess, whole["refs"])
        return _fsspec.reaching(_fsspec.index(whole, None, None), self._remote_options)

    def _check_protocol(self, refs: ReferenceSet) -> None:
        """References are read by the protocol that they spell, so a path must be a local one."""
        paths = [location for location in refs.inputs if "://" not in location]
        if paths and self._remote_protocol not in (None, "file", "local"):
            raise ArgumentError(
                f"remote_protocol is {self._remote_protocol}, but a reference is to the local "
                f"{paths[0]}; give SingleHdf5ToZarr the whole URL, with its protocol"
            )

    def _label(self, dimension: str, inputs: list[tuple[str | None, ReferenceSet]]) -> Any:
        """A selector of `coo_map` as a source for the option `label`."""
        selector = self._selectors[dimension]
        if isinstance(selector, re.Pattern):
            return [_found(selector, name or refs.inputs[0]) for name, refs in inputs]
        if callable(selector):
            return [
                _single(selector(at, self._zarr_group(refs), dimension, name))
                for at, (name, refs) in enumerate(inputs)
            ]
        if not isinstance(selector, str):
            if selector is None:
                return None
            is_list = hasattr(selector, "__len__")
            return list(map(_single, selector)) if is_list else [selector] * len(inputs)
        match selector.split(":", 1):
            case ["INDEX"]:
                return range(len(inputs))
            case ["data" | "cf", name]:
                return None if name == dimension else f"var:{name}"
            case ["attr" | "vattr" as kind, name]:
                return "attr:" + (name.replace(":", "/", 1) if kind == "vattr" else name)
        raise ArgumentError(f"the selector {selector!r} of coo_map is not honoured")

    def _zarr_group(self, refs: ReferenceSet) -> Any:
        import zarr

        remote = {**(self._remote_options or {}), "asynchronous": True}
        options = {"fo": refs.to_dict(), "remote_options": remote, "skip_instance_cache": True}
        return zarr.open_group("reference://", mode="r", storage_options=options)

    def _joined(self, sets: list[ReferenceSet], options: dict[str, Any]) -> ReferenceSet:
        """The variables of `identical_dims` come from the first input, with a word if they vary."""
        first = sets[0].arrays if sets else {}
        identical = [path for path in first if path.split("/")[-1] in self._identical]
        with _errors.holding_warnings() as notes:
            try:
                refs = join(sets, options)
            except ConflictError as conflict:
                if not identical:
                    raise
                refs = join(sets, options | {"assume_same": identical})
                _errors.warn(f"identical_dims takes the first input's, although {conflict}")
            if stacked := _grown(identical, sets[0], refs):
                refs = _with_first_of(stacked, sets[0], refs, options["concat"])
        for note in dict.fromkeys(notes):
            _errors.warn(note)
        return refs


def _processed(process: Process, refs: dict[str, Any]) -> dict[str, Any]:
    """What `process` returns, or else `refs` as it has changed them."""
    result = process(refs)
    result = result if isinstance(result, Mapping) else refs
    return {key: _text(it) if isinstance(it, bytes) else it for key, it in result.items()}


def _text(content: bytes) -> str:
    """Bytes as JSON holds them."""
    return "base64:" + base64.b64encode(content).decode()


def _grown(paths: list[str], before: ReferenceSet, after: ReferenceSet) -> list[str]:
    old, new = before.arrays, after.arrays
    return [path for path in paths if len(new[path]) > len(old[path])]


def _with_first_of(
    paths: list[str], first: ReferenceSet, joined: ReferenceSet, concat: list[str]
) -> ReferenceSet:
    """`joined`, with data variables that gained a new dimension as they are in `first`."""
    parts = [*index_all([joined], {"drop": paths}), *index_all([first], {"keep": paths})]
    merged = join(parts, {"concat": concat, "assume_same": paths})
    if stacked := _grown(paths, first, merged):
        raise ArgumentError(f"identical_dims cannot keep {stacked[0]} off the new dimension")
    return merged


def _translated(
    refs: ReferenceSet, options: Mapping[str, Any], filename: _options.Path | None = None
) -> dict[str, Any]:
    translated, summary = refs._dict_and_summary(options)
    if summary.zarr != 2 or "\n" in summary.opening_call:
        name = json.dumps("refs.json" if filename is None else os.fspath(filename))
        call = summary.opening_call.replace('"refs.json"', name)
        _errors.warn(
            f'these references do not open as kerchunk\'s do. Use engine="hdfref", or:\n{call}'
        )
    return translated


def _refuse(others: Mapping[str, Any]) -> None:
    """Each of kerchunk's other arguments is None by default."""
    if given := sorted(name for name, value in others.items() if value is not None):
        raise TypeError(f"hdfref does not honour the argument {given[0]}")


def _choose(name: str, value: Any, choices: list[Any]) -> None:
    if value not in choices:
        raise ArgumentError(f"{name}={value!r} is not honoured; choose from {choices}")


def _matches(pattern: str, storage_options: StorageOptions) -> list[str]:
    import fsspec

    files = fsspec.open_files(pattern, **(storage_options or {}))
    return [file.full_name for file in files] or [pattern]


def _found(pattern: re.Pattern[str], name: str) -> str:
    if (match := pattern.search(name)) is None:
        raise ArgumentError(f"{name}: the pattern {pattern.pattern!r} of coo_map does not match")
    return match.group(1 if pattern.groups else 0)


def _single(label: Any) -> Any:
    if isinstance(label, list | tuple) or getattr(label, "ndim", 0) > 0:
        if len(label) != 1:
            raise ArgumentError("coo_map is honoured only with one label for each input")
        return _single(label[0])
    return label
