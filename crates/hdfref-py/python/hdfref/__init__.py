"""Read, index and combine HDF5 and NetCDF files, with no libhdf5.

`index` and `combine` make a `ReferenceSet`, `update` keeps a saved one current, `to_netcdf` writes
from many workers at once, and `xarray.open_dataset(..., engine="hdfref")` reads. `hdfref.h5py`,
`hdfref.kerchunk` and `hdfref.virtualizarr` fit into the libraries of those names.
"""

from hdfref import _native
from hdfref._errors import (
    AccessError,
    ArgumentError,
    ChangedError,
    ConflictError,
    Error,
    FormatError,
    HdfrefWarning,
    LimitError,
    NotFoundError,
    Problem,
    TransferError,
    UnsupportedError,
)
from hdfref._netcdf import to_netcdf
from hdfref._references import InputReport, ReferenceSet, Summary, combine, index
from hdfref._update import Update, update

__version__: str = _native.VERSION

__all__ = [
    "AccessError",
    "ArgumentError",
    "ChangedError",
    "ConflictError",
    "Error",
    "FormatError",
    "HdfrefWarning",
    "InputReport",
    "LimitError",
    "NotFoundError",
    "Problem",
    "ReferenceSet",
    "Summary",
    "TransferError",
    "UnsupportedError",
    "Update",
    "combine",
    "index",
    "to_netcdf",
    "update",
]

# Tracebacks and pickles name what is public, so that the private modules may move.
for _name in __all__:
    globals()[_name].__module__ = __name__
