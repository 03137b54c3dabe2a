"""h5py for code that only reads: `import hdfref.h5py as h5py`.

It has h5py's types, order and exceptions, needs no libhdf5, takes no lock and releases the GIL. A
`File` may also be a URL or a reference set. `stand_in` gives it to libraries that import h5py.
"""

from hdfref.h5py._attributes import AttributeManager
from hdfref.h5py._dataset import Dataset
from hdfref.h5py._failures import ReadOnlyError
from hdfref.h5py._file import File, is_hdf5
from hdfref.h5py._group import ExternalLink, Group, HardLink, SoftLink
from hdfref.h5py._low_level import __version__, filters, h5ds, h5o, h5r, h5t, version
from hdfref.h5py._object import Datatype, HLObject
from hdfref.h5py._selection import MultiBlockSlice
from hdfref.h5py._stand_in import stand_in
from hdfref.h5py._types import (
    Empty,
    Reference,
    RegionReference,
    check_dtype,
    check_enum_dtype,
    check_opaque_dtype,
    check_ref_dtype,
    check_string_dtype,
    check_vlen_dtype,
    enum_dtype,
    ref_dtype,
    regionref_dtype,
    special_dtype,
    string_dtype,
    vlen_dtype,
)

__all__ = [
    "AttributeManager",
    "Dataset",
    "Datatype",
    "Empty",
    "ExternalLink",
    "File",
    "Group",
    "HLObject",
    "HardLink",
    "MultiBlockSlice",
    "ReadOnlyError",
    "Reference",
    "RegionReference",
    "SoftLink",
    "__version__",
    "check_dtype",
    "check_enum_dtype",
    "check_opaque_dtype",
    "check_ref_dtype",
    "check_string_dtype",
    "check_vlen_dtype",
    "enum_dtype",
    "filters",
    "h5ds",
    "h5o",
    "h5r",
    "h5t",
    "is_hdf5",
    "ref_dtype",
    "regionref_dtype",
    "special_dtype",
    "stand_in",
    "string_dtype",
    "version",
    "vlen_dtype",
]
