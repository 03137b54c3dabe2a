"""Icechunk repositories through the `icechunk` package, and files to put in them."""

import os

import icechunk
import netCDF4
import numpy as np
import xarray as xr
import zarr

icechunk.set_logs_filter("error")


def storage(path):
    return icechunk.local_filesystem_storage(str(path))


def repository(path):
    containers = icechunk.Repository.fetch_config(storage(path)).virtual_chunk_containers or {}
    access = dict.fromkeys(containers, icechunk.credentials.LocalFileSystemAccess)
    return icechunk.Repository.open(storage(path), authorize_virtual_chunk_access=access)


def stock(path, branch="main", **options):
    """What xarray reads through Icechunk."""
    with zarr.config.set({"array.rectilinear_chunks": True}):
        store = repository(path).readonly_session(branch).store
        return xr.load_dataset(store, engine="zarr", consolidated=False, **options)


def history(path, branch="main"):
    return list(repository(path).ancestry(branch=branch))


def commit(path, change, branch="main"):
    """Commits what `change` does to the root group, as another writer would."""
    session = repository(path).writable_session(branch)
    change(zarr.open_group(session.store))
    return session.commit("by another writer")


def as_printed(stderr):
    """What the opening call at the end of a run's messages gives."""
    *setup, call = (line.strip() for line in stderr.partition("wrote ")[2].splitlines()[1:])
    names = {"xarray": xr}
    with zarr.config.set({"array.rectilinear_chunks": False}):
        exec("\n".join(setup), names)
        return eval(call, names).load()


def write_days(path, first, count=1, side=24, tiles=2):
    """`count` days of `t`, each in `tiles` chunks along each side."""
    with netCDF4.Dataset(path, "w") as file:
        file.title = "days"
        for name, length in (("time", None), ("y", side), ("x", side)):
            file.createDimension(name, length)
        time = file.createVariable("time", "i4", ("time",))
        time.units = "days since 2000-01-01"
        time[:] = np.arange(first, first + count)
        chunks = (1, side // tiles, side // tiles)
        t = file.createVariable("t", "f4", ("time", "y", "x"), zlib=True, chunksizes=chunks)
        t[:] = np.random.default_rng(first).normal(size=(count, side, side))
    # A commit would wait for the end of the second that a file was written in.
    os.utime(path, (0, 1e9 + first))
    return path


def joined(paths):
    return xr.concat(map(xr.load_dataset, paths), "time")
