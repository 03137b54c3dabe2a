"""`combine` on a Dask cluster: the workers index, and merge their results in a tree.

They also write the manifests of an Icechunk commit, which nothing names until the client commits.
No task has another effect or depends on its worker, so the scheduler can repeat those of one that
dies.
"""

import math
import os
import secrets
from collections.abc import Mapping
from typing import Any, NamedTuple

from hdfref import _errors, _native, _options
from hdfref._access import Access
from hdfref._references import ReferenceSet, index_all, join

MOST_IN_BATCH = 256
BATCHES_FOR_EACH_THREAD = 4
FAN_IN = 8

# What applies to a file or a batch by itself. The other options need all files at once, and but
# for those that select, they leave the joining to the last step.
EARLY = _options.ACCESS | {"group", "cache", "concat", "assume_same"}
SELECTING = {"keep", "drop"}


class Branch(NamedTuple):
    sets: list[ReferenceSet]
    notes: list[str]


class Held(NamedTuple):
    """A set, and the options whose secrets its pickle lacks."""

    refs: ReferenceSet
    options: Mapping[str, Any]


def combine(client: Any, inputs: list[Any], options: Mapping[str, Any]) -> ReferenceSet:
    concat = _options.names(options.get("concat"))
    late = [options[name] for name in options.keys() - EARLY - SELECTING]
    merges_early = len(concat) == 1 and all(it is None or str(it) == "error" for it in late)
    early = {name: options[name] for name in options.keys() & EARLY}
    # Indexing needs this one too, for the holes of virtual datasets.
    early["missing"] = options.get("missing")
    early["concat"] = concat
    files = _expanded(inputs, options)
    batches = BATCHES_FOR_EACH_THREAD * max(1, sum(client.nthreads().values()))
    size = min(MOST_IN_BATCH, max(2, math.ceil(len(files) / batches)))

    tasks = [
        client.submit(_leaf, batch, early, merges_early, pure=False)
        for batch in _batched(files, size)
    ]
    while merges_early and len(tasks) > FAN_IN:
        tasks = [client.submit(_node, fan, early, pure=False) for fan in _batched(tasks, FAN_IN)]
    try:
        sets, notes = _together(client.gather(tasks))
    except BaseException:
        client.cancel(tasks)
        raise
    for note in notes:
        _errors.warn(note)
    # The sets come back without secrets, which the options and the URLs give them again.
    urls = [it for it in files if isinstance(it, str) and _native.recordable(it) != it]
    combined = join(sets, {**options, "concat": concat, "group": None}, urls)
    combined._client = client
    return combined


def commit(client: Any, refs: ReferenceSet, path: str, writing: str) -> dict[str, Any]:
    """Has the workers write the manifests, and commits. The result is the extension's report."""
    path = path if "://" in path else os.path.abspath(path)
    seed, many = secrets.randbits(64), max(1, sum(client.nthreads().values()))
    # As the result of a task, unlike scattered data, it can be had again after its worker dies.
    held = client.submit(Held, refs, refs._access.options, pure=False)
    tasks = [
        client.submit(_share, held, path, writing, (seed, number, many), pure=False)
        for number in range(many)
    ]
    try:
        shares = client.gather(tasks)
    except BaseException:
        client.cancel(tasks)
        raise
    return refs._access.context.commit_shares(refs._model, path, writing, (seed, shares))


def _share(held: Held, path: str, writing: str, share: tuple[int, int, int]) -> str:
    access = Access(held.options)
    access.inherit([held.refs._access])
    # The client plans the same commit, and gives the same warnings.
    with _errors.holding_warnings():
        return access.context.save_share(held.refs._model, path, writing, share)


def _expanded(inputs: list[Any], options: Mapping[str, Any]) -> list[Any]:
    """The inputs, with paths that mean the same on every worker, and URLs with their secrets."""
    context = Access(options).context
    files = []
    for item in inputs:
        is_text = isinstance(item, str | os.PathLike)
        if is_text and not os.fspath(item).startswith(("http://", "https://")):
            files += context.expand(os.path.expanduser(item))
        else:
            files.append(item)
    return files


def _batched(items: list[Any], size: int) -> list[list[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def _together(branches: list[Branch]) -> Branch:
    sets = [one for branch in branches for one in branch.sets]
    return Branch(sets, list(dict.fromkeys(note for branch in branches for note in branch.notes)))


def _leaf(files: list[Any], options: Mapping[str, Any], merges: bool) -> Branch:
    with _errors.holding_warnings() as notes:
        branch = Branch(index_all(files, options), notes)
    return _node([branch], options) if merges else branch


def _node(branches: list[Branch], options: Mapping[str, Any]) -> Branch:
    sets, earlier = _together(branches)
    [dimension] = options["concat"]
    if len(sets) > 1 and all(_has_coordinate(refs, dimension) for refs in sets):
        try:
            with _errors.holding_warnings() as notes:
                return Branch([join(sets, {**options, "group": None})], earlier + notes)
        except (_errors.AccessError, _errors.ArgumentError, _errors.ConflictError):
            # What seems to be missing may lie in another branch. The last step sees them all.
            pass
    return Branch(sets, earlier)


def _has_coordinate(refs: ReferenceSet, dimension: str) -> bool:
    """Without one, only all inputs together tell whether the dimension is a new one."""
    return any(shape and path.endswith(f"/{dimension}") for path, shape in refs.arrays.items())
