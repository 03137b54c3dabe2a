"""`to_netcdf`: every worker stores its own blocks, and one step packs them."""

from __future__ import annotations

import contextlib
import os
import shutil
import tempfile
from collections.abc import Hashable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from hdfref import _native, _options, _signals
from hdfref._access import Access
from hdfref._errors import ArgumentError
from hdfref._references import Summary, summary_of

if TYPE_CHECKING:
    import xarray


def to_netcdf(
    dataset: xarray.Dataset,
    path: _options.Path,
    *,
    encoding: Mapping[Hashable, Mapping[str, Any]] | None = None,
    unlimited_dims: _options.Names | None = None,
) -> Summary:
    """Write `dataset` as one NetCDF-4 file, from all of Dask's workers and with no lock.

    The arguments are those of `xarray.Dataset.to_netcdf`. The workers must all see the folder of
    `path`. A failure leaves `path` as it was.
    """
    from hdfref import _storage

    context, path = Access({}).context, os.path.expanduser(path)
    if "://" in path:
        raise ArgumentError(f"{_native.recordable(path)}: to_netcdf writes only to a local path")
    context.check_pack_output(path)
    path = os.path.abspath(path)
    folder, name = os.path.split(path)
    with _signals.unwinding(), _hidden_folder(folder, name) as parts:
        root, variables = _storage.store(dataset, parts, encoding or {}, unlimited_dims)
        return summary_of(context.pack_parts(root, variables, path))


@contextlib.contextmanager
def _hidden_folder(folder: str, name: str) -> Iterator[str]:
    parts = tempfile.mkdtemp(".parts", f".{name}.", folder)
    try:
        yield parts
    finally:
        # After a failure some tasks still run, and must not find the folder to add to.
        with contextlib.suppress(OSError):
            os.rename(parts, gone := f"{parts}.gone")
            parts = gone
        shutil.rmtree(parts, ignore_errors=True)
