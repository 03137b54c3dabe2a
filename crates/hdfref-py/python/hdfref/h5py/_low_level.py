"""The few names of h5py's lower modules that libraries use to read."""

from types import ModuleType, SimpleNamespace
from typing import Any

from hdfref.h5py import _types
from hdfref.h5py._dataset import Dataset
from hdfref.h5py._object import CLASSES, ObjectID

# The h5py whose behaviour this follows.
__version__ = "3.16.0"


def module(name: str, **members: Any) -> Any:
    made = ModuleType(f"h5py.{name}")
    vars(made).update(members)
    return made


def _dereference(reference: _types.Reference, start: ObjectID) -> Any:
    return start._file[reference].id if reference else None


def _info(target: ObjectID) -> SimpleNamespace:
    location, address = target._handle.identity
    return SimpleNamespace(addr=address, fileno=hash(location))


_checks = {name: it for name, it in vars(_types).items() if name.endswith("_dtype")}

filters = module("filters", encode=(), decode=("gzip", "lzf", "szip", "shuffle", "fletcher32"))
h5ds = module("h5ds", is_scale=lambda target: Dataset(target).is_scale)
h5o = module("h5o", get_info=_info)
h5r = module(
    "h5r",
    Reference=_types.Reference,
    RegionReference=_types.RegionReference,
    dereference=_dereference,
)
h5t = module("h5t", string_info=_types.StringInfo, **_checks, **CLASSES)
version = module(
    "version",
    version=__version__,
    version_tuple=(3, 16, 0),
    hdf5_version="2.0.0",
    hdf5_version_tuple=(2, 0, 0),
)
