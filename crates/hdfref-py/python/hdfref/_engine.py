"""`engine="hdfref"` for xarray."""

import contextlib
import os
import posixpath
from collections.abc import Mapping
from typing import Any

import xarray as xr
from xarray.backends import AbstractDataStore, BackendEntrypoint, StoreBackendEntrypoint

from hdfref import _errors, _options, _references, _values
from hdfref._array import LazyArray
from hdfref._references import ReferenceSet

DECODERS = (
    "mask_and_scale",
    "decode_times",
    "decode_timedelta",
    "decode_coords",
    "concat_characters",
    "use_cftime",
)


class Engine(BackendEntrypoint):
    """Opens a file, a saved set, a `ReferenceSet`, or a list or glob of them as one dataset.

    It takes the options of `hdfref.combine`.
    """

    description = "Open HDF5 and NetCDF files, lists of them, and kerchunk reference sets"
    open_dataset_parameters = ("filename_or_obj", "drop_variables", *DECODERS)
    supports_groups = True

    def guess_can_open(self, filename_or_obj: Any) -> bool:
        # Installing hdfref must not change which engine opens a file.
        return isinstance(filename_or_obj, ReferenceSet)

    def open_dataset(self, filename_or_obj: Any, **arguments: Any) -> xr.Dataset:
        return _open(filename_or_obj, arguments, is_tree=False)["/"]

    def open_groups_as_dict(self, filename_or_obj: Any, **arguments: Any) -> dict[str, xr.Dataset]:
        groups = _open(filename_or_obj, arguments, is_tree=True)
        if arguments.get("group"):
            return {path[1:] or ".": group for path, group in groups.items()}
        return groups

    def open_datatree(self, filename_or_obj: Any, **arguments: Any) -> xr.DataTree:
        return xr.DataTree.from_dict(_open(filename_or_obj, arguments, is_tree=True))


class GroupStore(AbstractDataStore):
    """One group, for xarray to decode."""

    def __init__(self, refs: ReferenceSet, group: Mapping[str, Any], dropped: list[str]) -> None:
        self.refs, self.group, self.dropped = refs, group, dropped

    def get_variables(self) -> dict[str, xr.Variable]:
        paths = {posixpath.basename(path): path for path in self.group["variables"]}
        return {name: self._variable(at) for name, at in paths.items() if name not in self.dropped}

    def get_attrs(self) -> dict[str, Any]:
        return _values.attributes(self.group["attributes"])

    def get_encoding(self) -> dict[str, Any]:
        return {"unlimited_dims": set(self.group["unlimited"])}

    def _variable(self, path: str) -> xr.Variable:
        model = self.refs._model
        return LazyArray(model.only(path), self.refs._access).as_variable(model.name)


def _open(given: Any, arguments: Mapping[str, Any], is_tree: bool) -> dict[str, xr.Dataset]:
    """The group that the arguments name, and for a tree those below it, by their paths from it."""
    decoders = {name: arguments[name] for name in DECODERS if name in arguments}
    options = {name: arguments[name] for name in arguments.keys() - decoders.keys()}
    _options.check(options, {*_options.CombineOptions.__annotations__, "drop_variables"})
    dropped = options["drop_variables"] = _options.names(options.get("drop_variables"))
    refs, top = _reference_set(given, options)

    def is_wanted(path: str) -> bool:
        return path == top or (is_tree and path.startswith(top.rstrip("/") + "/"))

    all_groups = refs._model.groups()
    groups = [group for group in all_groups if is_wanted(group["path"])]
    if not groups:
        name = refs._model.name
        raise _errors.of_kind("NotFound", f"{name}: {top}: there is no such group", name, top)
    # A path is that in its file, which differs where indexing made another group the root.
    others = {group["path"] for group in all_groups if not is_wanted(group["path"])}
    _errors.warn_of(
        (f"{path} of {file}", reason)
        for file, path, reason in refs._model.skipped()
        if is_wanted(path) or posixpath.dirname(path) not in others
    )
    opened = {}
    for group in groups:
        dataset = StoreBackendEntrypoint().open_dataset(
            GroupStore(refs, group, dropped), **decoders
        )
        dataset.set_close(None)
        opened["/" + group["path"].removeprefix(top).lstrip("/")] = dataset
    return opened


def _reference_set(given: Any, options: Mapping[str, Any]) -> tuple[ReferenceSet, str]:
    """The set that `given` stands for, and the path in it of the group that was asked for."""
    top = "/" + (options.get("group") or "").strip("/")
    ungrouped = {**options, "group": None}
    if options.keys() & _options.COMBINE or _is_many(given):
        inputs = _references.listed(given)
        # The groups of a tree are those of the result.
        if options.get("tree") or any(isinstance(it, ReferenceSet) for it in inputs):
            return _references.join(inputs, ungrouped), top
        # The other groups need not fit together.
        return _references.join(inputs, options), "/"
    if not isinstance(given, ReferenceSet):
        return _index_for_reading(given, ungrouped, top), top
    if any(ungrouped.values()):
        [given] = _references.index_all([given], ungrouped)
    return given, top


def _index_for_reading(given: Any, options: Mapping[str, Any], top: str) -> ReferenceSet:
    """One file, of which only the group at `top` is needed. Holes read as in libhdf5."""
    options = {"missing": "fill", **options}
    if top != "/" and not any(options.get(name) for name in _options.SHAPING):
        # If there is no such group, the whole index shows that.
        with contextlib.suppress(_errors.ArgumentError):
            return _references.index_one(given, None, {**options, "keep": top}, for_reading=True)
    return _references.index_one(given, None, options, for_reading=True)


def _is_many(given: Any) -> bool:
    """Whether it is a list, a glob, or a folder that is no Parquet set or Icechunk repository."""
    if not isinstance(given, str | os.PathLike):
        return not _references.is_single(given)
    text = os.path.expanduser(given)
    if os.path.isdir(text):
        marks = (".zmetadata", "repo", "refs/branch.main")
        return not any(os.path.exists(os.path.join(text, mark)) for mark in marks)
    if os.path.exists(text) or text.startswith(("http://", "https://")):
        return False
    return text.endswith("/") or any(wildcard in text for wildcard in "*?[")
