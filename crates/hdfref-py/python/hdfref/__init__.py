"""Read, index and combine HDF5 and NetCDF files, with no libhdf5.

`index` and `combine` make a `ReferenceSet`, `to_netcdf` writes from many workers at once, and
`xarray.open_dataset(..., engine="hdfref")` reads. `hdfref.h5py`, `hdfref.kerchunk` and
`hdfref.virtualizarr` fit into the libraries of those names.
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
from hdfref._references import ReferenceSet, Summary, combine, index

__version__: str = _native.VERSION

__all__ = [
    "AccessError",
    "ArgumentError",
    "ChangedError",
    "ConflictError",
    "Error",
    "FormatError",
    "HdfrefWarning",
    "LimitError",
    "NotFoundError",
    "Problem",
    "ReferenceSet",
    "Summary",
    "TransferError",
    "UnsupportedError",
    "combine",
    "index",
    "to_netcdf",
]

# Tracebacks and pickles name what is public, so that the private modules may move.
for _name in __all__:
    globals()[_name].__module__ = __name__
