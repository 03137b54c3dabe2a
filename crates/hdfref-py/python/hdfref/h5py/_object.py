"""What groups, datasets and named types have in common."""

import operator
import posixpath
from functools import cached_property
from typing import Any

import numpy as np

from hdfref import _native, _values
from hdfref.h5py import _types
from hdfref.h5py._attributes import AttributeManager
from hdfref.h5py._failures import call

# HDF5's numbers for the classes of types.
CLASSES = {"INTEGER": 0, "FLOAT": 1, "STRING": 3, "OPAQUE": 5, "COMPOUND": 6, "REFERENCE": 7}
CLASSES |= {"ENUM": 8, "VLEN": 9, "ARRAY": 10, "COMPLEX": 11}
_CLASS_OF_KIND = {"text": "STRING", "record": "COMPOUND", "sequence": "VLEN"}
_CLASS_OF_NUMBER = {"f": "FLOAT", "c": "COMPLEX", "b": "ENUM"}


class ObjectID:
    """Equal for one object, by whichever name it was reached."""

    def __init__(self, handle: _native.Handle, file: Any) -> None:
        self._handle, self._file = handle, file

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ObjectID) and self._handle.identity == other._handle.identity

    def __hash__(self) -> int:
        return hash(self._handle.identity)

    def __bool__(self) -> bool:
        return self._handle.is_open

    @property
    def valid(self) -> bool:
        return self._handle.is_open

    @cached_property
    def _type(self) -> _values.Type:
        return _values.parse_type(call(self._handle.dtype))

    @property
    def dtype(self) -> np.dtype[Any]:
        return _types.dtype_of(self._type)

    def get_type(self) -> "ObjectID":
        return self

    def get_class(self) -> int:
        kind = self._type.kind
        if kind == "plain":
            return CLASSES[_CLASS_OF_NUMBER.get(self.dtype.kind, "INTEGER")]
        return CLASSES[_CLASS_OF_KIND.get(kind, kind.upper())]


class HLObject:
    """A group, a dataset or a named type. It pickles as its file and its name."""

    _ID = ObjectID

    def __init__(self, bind: ObjectID) -> None:
        self._handle, self._file = bind._handle, bind._file

    @classmethod
    def _of(cls, handle: _native.Handle, file: Any) -> Any:
        made = object.__new__(cls)
        made._handle, made._file = handle, file
        return made

    @property
    def id(self) -> Any:
        return self._id

    @cached_property
    def _id(self) -> Any:
        return self._ID(self._handle, self._file)

    @property
    def file(self) -> Any:
        return self._file

    @property
    def name(self) -> Any:
        return _types.name_of(self._handle.path)

    @property
    def parent(self) -> Any:
        return self.file[posixpath.dirname(self._handle.path)]

    @property
    def attrs(self) -> AttributeManager:
        return self._attrs

    @cached_property
    def _attrs(self) -> AttributeManager:
        return AttributeManager(self._handle)

    @property
    def ref(self) -> _types.Reference:
        return _types.Reference(self._handle.path)

    def __eq__(self, other: object) -> bool:
        return bool(self.id == other.id) if isinstance(other, HLObject) else NotImplemented

    def __hash__(self) -> int:
        return hash(self.id)

    def __bool__(self) -> bool:
        return bool(self.id)

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.getitem, (self._file, self._handle.path)


class Datatype(HLObject):
    """A named type."""

    @property
    def dtype(self) -> np.dtype[Any]:
        return _types.dtype_of(self.id._type)

    def __repr__(self) -> str:
        return f'<HDF5 named type "{posixpath.basename(self.name)}" (dtype {self.dtype.str})>'
