"""Reference sets, and the two functions that make them."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Unpack, cast

from hdfref import _errors, _native, _options, _signals
from hdfref._access import UNNAMED, Access, Source
from hdfref._errors import ArgumentError, UnsupportedError
from hdfref._options import (
    COMBINE,
    INDEX,
    PACK,
    WRITE,
    CombineOptions,
    IndexOptions,
    PackOptions,
    Path,
    SaveOptions,
    TableOptions,
    WriteOptions,
)

if TYPE_CHECKING:
    import distributed
    import icechunk
    import xarray

PICKLE_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Summary:
    """What was written."""

    inputs: int
    """The data files that it was made from."""
    arrays: int
    chunks: int
    copied_bytes: int
    """The bytes copied, apart from small arrays and joined coordinates. Of a packed file, all."""
    zarr: int | None
    """The Zarr version of a reference set."""
    sidecar: os.PathLike[str] | None
    """The file beside a reference set that holds its large copies."""
    snapshot: str | None = None
    """The id of the snapshot that an Icechunk branch is at afterwards."""
    skipped: list[tuple[str, str]]
    """The path of each object that was left out, and why."""
    renamed: list[tuple[str, str]]
    """The path of each object that Zarr cannot name so, and the key that it has instead."""
    opening_call: str
    """The lines of Python that open the result with stock xarray."""


@dataclass(frozen=True, kw_only=True)
class InputReport:
    """What became of each input of a combination."""

    used: list[str]
    skipped: list[tuple[str, str]]
    """The bad files that `skip_bad` left out, each with the cause."""
    unused: list[str]
    """Those that are in order, but of which the dataset holds nothing, as after `prefer`."""


def summary_of(report: Mapping[str, Any]) -> Summary:
    _errors.warn_of(report["skipped"], report["renamed"])
    return Summary(**report)


class ReferenceSet:
    """Where every chunk of a dataset lies, in one file or many. `index` and `combine` make one.

    It never changes, holds no file open, and can be pickled.
    """

    __slots__ = ("_access", "_client", "_model")
    _access: Access
    _client: distributed.Client | None
    _model: _native.Model

    def __init__(self) -> None:
        raise TypeError("a ReferenceSet comes from hdfref.index or hdfref.combine")

    @classmethod
    def _of(cls, model: _native.Model, access: Access) -> ReferenceSet:
        made = object.__new__(cls)
        made._model, made._access, made._client = model, access, None
        return made

    def __getstate__(self) -> tuple[Any, ...]:
        return PICKLE_VERSION, self._access, *self._access.context.snapshot(self._model)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        check_pickle_version(state[0])
        self._access, self._model, self._client = state[1], _native.Model(*state[2:]), None

    def __repr__(self) -> str:
        return f"<hdfref.ReferenceSet: arrays={len(self.arrays)}, inputs={len(self.inputs)}>"

    @property
    def inputs(self) -> list[str]:
        """The locations of the data files that it was made from."""
        return self._model.inputs()

    @property
    def arrays(self) -> dict[str, tuple[int, ...]]:
        """The shape of each array, by its path."""
        return {path: tuple(shape) for path, shape in self._model.arrays()}

    @property
    def plan(self) -> str:
        """What `combine` joined and in what order, for people to read."""
        return self._model.plan

    @property
    def report(self) -> InputReport:
        """What became of each input of `combine`."""
        return InputReport(**self._model.report())

    def append(
        self, inputs: Source | Iterable[Source], **options: Unpack[CombineOptions]
    ) -> ReferenceSet:
        """A new set: this one joined with those of `inputs` that it does not hold yet."""
        _options.check(options, CombineOptions.__annotations__)
        access = Access(options)
        access.inherit([self._access])
        locations = [access.add(source) for source in listed(inputs)]
        selecting, joining = _options.of(INDEX, options), _options.of(COMBINE, options)
        return self._of(access.context.append(self._model, locations, selecting, joining), access)

    def save(self, path: Path, *, dry_run: bool = False, **options: Unpack[SaveOptions]) -> Summary:
        """Save it as `.json`, `.parquet` or `.icechunk`. A failure leaves `path` as it was.

        If a Dask cluster has combined it, that also writes the manifests of an Icechunk commit.
        """
        writing = self._writing(options, SaveOptions)
        path = os.path.expanduser(path)
        is_commit = path.rstrip("/").lower().endswith(".icechunk") and not dry_run
        with _signals.unwinding():
            if is_commit and self._client and self._client.status == "running":
                from hdfref import _cluster

                return summary_of(_cluster.commit(self._client, self, path, writing))
            return summary_of(self._access.context.save(self._model, path, writing, dry_run))

    def to_dict(self, **options: Unpack[WriteOptions]) -> dict[str, Any]:
        """The kerchunk dictionary, version 1, with every copy inline."""
        return self._dict_and_summary(options)[0]

    def to_icechunk(
        self,
        session: icechunk.Session,
        *,
        group: str | None = None,
        **options: Unpack[TableOptions],
    ) -> None:
        """Write it into an Icechunk session as virtual chunks, for the caller to commit.

        It goes below `group`, if one is given. Arrays of the same paths are replaced, and all else
        that the session has stays. A file that has changed since it was indexed is an error.
        """
        from hdfref import _icechunk

        writing = self._writing(options, TableOptions)
        context = self._access.context
        table = context.table(self._model, writing, False)
        _icechunk.write(table, lambda: context.versions(self._model), session.store, group or "")

    def pack(self, path: Path, **options: Unpack[PackOptions]) -> Summary:
        """Write the data itself as one NetCDF-4 file, copying compressed chunks as they are."""
        _options.check(options, PACK)
        path = os.path.expanduser(path)
        with _signals.unwinding():
            return summary_of(
                self._access.context.pack(self._model, path, _options.of(PACK, options))
            )

    def verify(self, *, deep: bool = False) -> None:
        """Raise unless the files are unchanged and some chunks decode, or all if `deep`."""
        self._access.context.verify(self._model, deep)

    def open_dataset(self, **arguments: Any) -> xarray.Dataset:
        """Open it lazily, with no copy. The arguments are those of `xarray.open_dataset`."""
        import xarray

        return xarray.open_dataset(cast(Any, self), engine="hdfref", **arguments)

    def open_datatree(self, **arguments: Any) -> xarray.DataTree:
        """The same for all its groups. The arguments are those of `xarray.open_datatree`."""
        import xarray

        return xarray.open_datatree(cast(Any, self), engine="hdfref", **arguments)

    def _dict_and_summary(self, options: Mapping[str, Any]) -> tuple[dict[str, Any], Summary]:
        text, report = self._access.context.json(self._model, self._writing(options, WriteOptions))
        return json.loads(text), summary_of(report)

    def _writing(self, options: Mapping[str, Any], known: type) -> str:
        _options.check(options, known.__annotations__)
        if any(location.startswith(UNNAMED) for location in self.inputs):
            raise ArgumentError(
                "references cannot point into bytes or a file object that has no location; "
                "give it one with hdfref.index(source, url=...)"
            )
        return _options.of(WRITE, options)


def check_pickle_version(version: int) -> None:
    if version != PICKLE_VERSION:
        raise UnsupportedError(f"the pickle has format version {version}; upgrade hdfref")


def is_single(given: Any) -> bool:
    """Whether it is one input, and not a collection of them."""
    single = str | os.PathLike | bytes | bytearray | memoryview | Mapping
    return isinstance(given, single) or hasattr(given, "read") or not isinstance(given, Iterable)


def listed(inputs: Any) -> list[Any]:
    return [inputs] if is_single(inputs) else list(inputs)


def index(
    source: Source, *, url: Path | None = None, **options: Unpack[IndexOptions]
) -> ReferenceSet:
    """Index one HDF5 or NetCDF file, or load a saved set.

    `source` is a path, a URL, bytes, a binary file object or a kerchunk dictionary. For bytes and
    file objects, `url` is where the references will point. The options are the command's flags.
    """
    _options.check(options, IndexOptions.__annotations__)
    return index_one(source, url, options)


def combine(
    inputs: Source | ReferenceSet | Iterable[Source | ReferenceSet],
    *,
    client: distributed.Client | None = None,
    **options: Unpack[CombineOptions],
) -> ReferenceSet:
    """Index `inputs` in parallel, check that they fit together, and join them.

    An input is whatever `index` takes, a folder, a glob or a `ReferenceSet`. With a Dask `client`,
    its workers do the work. The options are the command's flags.
    """
    _options.check(options, CombineOptions.__annotations__)
    if client is None:
        return join(listed(inputs), options)
    from hdfref import _cluster

    return _cluster.combine(client, listed(inputs), options)


def index_one(
    source: Source, url: Path | None, options: Mapping[str, Any], for_reading: bool = False
) -> ReferenceSet:
    access = Access(options)
    text = access.add(source, url)
    model = access.context.index(text, _options.of(INDEX, options), for_reading)
    if isinstance(source, Mapping):
        access.unmount(text)
    return ReferenceSet._of(model, access)


def index_all(inputs: list[Any], options: Mapping[str, Any]) -> list[ReferenceSet]:
    """One set for each file that `inputs` stand for."""
    access, given = _resolved(inputs, options)
    models = access.context.index_each(given, _options.of(INDEX, options))
    return [ReferenceSet._of(model, access) for model in models]


def join(inputs: list[Any], options: Mapping[str, Any], signed: Iterable[str] = ()) -> ReferenceSet:
    selecting, joining = _options.of(INDEX, options), _options.of(COMBINE, options)
    access, given = _resolved(inputs, options)
    access.signed += signed
    return ReferenceSet._of(access.context.combine(given, selecting, joining), access)


def _resolved(
    inputs: list[Any], options: Mapping[str, Any]
) -> tuple[Access, list[str | _native.Model]]:
    """What reaches all the inputs, and each of them as the extension takes it."""
    if options.get("group") and any(isinstance(it, ReferenceSet) for it in inputs):
        raise ArgumentError("group does not apply to a ReferenceSet; pass it to hdfref.index")
    unselective = {name: options[name] for name in options.keys() - _options.SHAPING}
    inputs = [index_one(it, None, unselective) if isinstance(it, Mapping) else it for it in inputs]
    access = Access(options)
    access.inherit(it._access for it in inputs if isinstance(it, ReferenceSet))
    return access, [it._model if isinstance(it, ReferenceSet) else access.add(it) for it in inputs]
