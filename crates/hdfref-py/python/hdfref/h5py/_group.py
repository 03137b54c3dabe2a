"""A group, and the kinds of link in it."""

import posixpath
from collections.abc import Callable, ItemsView, Iterator, Mapping, ValuesView
from dataclasses import dataclass
from typing import Any

from hdfref import _errors, _native
from hdfref.h5py import _types
from hdfref.h5py._dataset import Dataset
from hdfref.h5py._failures import as_h5py, call, refuse_writing
from hdfref.h5py._object import Datatype, HLObject


@dataclass(frozen=True)
class HardLink:
    """A name of the object itself."""


@dataclass(frozen=True)
class SoftLink:
    """A name for a path in the same file."""

    path: str


@dataclass(frozen=True)
class ExternalLink:
    """A name for a path in another file."""

    filename: str
    path: str


class Group(HLObject, Mapping[Any, Any]):
    """Its members by name, by path or by reference."""

    def _links(self) -> dict[bytes, Any]:
        known: dict[int, dict[bytes, Any]] = self._file._links_by_address
        if (address := self._handle.identity[1]) not in known:
            known[address] = {name: _link(*rest) for name, *rest in call(self._handle.links)}
        return known[address]

    def _link(self, name: Any) -> Any:
        """The link that the path `name` ends in, or None. It need not lead anywhere."""
        folder, last = posixpath.split(_types.stored_name(name).rstrip(b"/"))
        if last in (b"", b"."):
            return HardLink() if name and self.get(name) is not None else None
        parent = self.get(folder) if folder else self
        return parent._links().get(last) if isinstance(parent, Group) else None

    def __getitem__(self, name: Any) -> Any:
        path = name._path if isinstance(name, _types.Reference) else _types.stored_name(name)
        if not path:
            raise ValueError(f"{name!r} names no object")
        try:
            handle = self._handle.get(path)
        except _errors.NotFoundError as error:
            raise KeyError(str(error)) from None
        except _errors.Error as error:
            raise as_h5py(error) from None
        if handle.identity[0] == self._file._location:
            return _KINDS[handle.kind]._of(handle, self._file)
        return self._beyond(path, handle)

    def _beyond(self, path: bytes, handle: _native.Handle) -> Any:
        """An object that an external link leads to has the file and the name that it has there."""
        folder, last = posixpath.split(path.rstrip(b"/"))
        parent = self[folder] if folder else self
        if parent._file is not self._file:
            return parent[last]
        if isinstance(link := parent._links().get(last), SoftLink):
            return parent[link.path]
        file = self._file._linked(handle)
        if isinstance(link, ExternalLink) and file.get(link.path, getlink=True) == HardLink():
            return file[link.path]
        return _KINDS[handle.kind]._of(handle, file)

    def get(
        self, name: Any, default: Any = None, getclass: bool = False, getlink: bool = False
    ) -> Any:
        """The object or its link, or the class of either, or else `default`."""
        try:
            found = self._link(name) if getlink else self[name]
        except KeyError:
            found = None
        return default if found is None else type(found) if getclass else found

    def __contains__(self, name: Any) -> bool:
        if not name or not self:
            return False
        return self.get(name) is not None or self._link(name) is not None

    def __iter__(self) -> Iterator[Any]:
        return map(_types.name_of, self._links())

    def __reversed__(self) -> Iterator[Any]:
        return map(_types.name_of, reversed(self._links()))

    def __len__(self) -> int:
        return len(self._links())

    def values(self) -> ValuesView[Any]:
        return _Values(self)

    def items(self) -> ItemsView[Any, Any]:
        return _Items(self)

    def __repr__(self) -> str:
        return (
            f'<HDF5 group "{self.name}" ({len(self)} members)>' if self else "<Closed HDF5 group>"
        )

    def _walk(self) -> Iterator[tuple[Any, Any, Any]]:
        """Each link below, by name, with the object of a hard one when it is first met."""
        seen, pending = {self.id}, [(b"", self, iter(sorted(self._links())))]
        while pending:
            prefix, group, names = pending[-1]
            if (name := next(names, None)) is None:
                pending.pop()
                continue
            link = group._links()[name]
            found = group[name] if link == HardLink() else None
            if found is not None and found.id in seen:
                found = None
            yield _types.name_of(prefix + name), link, found
            if found is not None:
                seen.add(found.id)
            if isinstance(found, Group):
                pending.append((prefix + name + b"/", found, iter(sorted(found._links()))))

    def visititems(self, func: Callable[[Any, Any], Any]) -> Any:
        """Call `func(name, object)` for each object below, until it returns something."""
        return _first(func(name, found) for name, _, found in self._walk() if found is not None)

    def visit(self, func: Callable[[Any], Any]) -> Any:
        return self.visititems(lambda name, _: func(name))

    def visititems_links(self, func: Callable[[Any, Any], Any]) -> Any:
        return _first(func(name, link) for name, link, _ in self._walk())

    def visit_links(self, func: Callable[[Any], Any]) -> Any:
        return self.visititems_links(lambda name, _: func(name))

    def require_group(self, name: Any) -> Any:
        if not isinstance(found := self[name] if name in self else refuse_writing(), Group):
            raise TypeError(f"Incompatible object ({type(found).__name__}) already exists")
        return found

    __setitem__ = __delitem__ = create_group = create_dataset = require_dataset = refuse_writing
    create_dataset_like = create_virtual_dataset = copy = move = pop = update = refuse_writing


class _Values(ValuesView[Any]):
    """A link that leads nowhere gives None."""

    _mapping: Group

    def __iter__(self) -> Iterator[Any]:
        return map(self._mapping.get, self._mapping)


class _Items(ItemsView[Any, Any]):
    _mapping: Group

    def __iter__(self) -> Iterator[tuple[Any, Any]]:
        return ((name, self._mapping.get(name)) for name in self._mapping)


_KINDS: dict[str, type[HLObject]] = {"group": Group, "dataset": Dataset, "datatype": Datatype}


def _link(is_hard: bool, file: str | None, path: str | None) -> Any:
    if path is None:
        # One that only its writer can follow has no class.
        return HardLink() if is_hard else object()
    return SoftLink(path) if file is None else ExternalLink(file, path)


def _first(results: Iterator[Any]) -> Any:
    return next((result for result in results if result is not None), None)
