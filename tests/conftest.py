"""Fixtures that run the binary and open its output with stock zarr and xarray."""

import os
import subprocess
from pathlib import Path

import hdf5plugin
import imagecodecs.numcodecs
import imagecodecs.zarr
import pytest
import xarray as xr
import zarr
from combining import combine, days  # noqa: F401
from repositories import repository

ROOT = Path(__file__).resolve().parents[1]

os.environ.update(AWS_EC2_METADATA_DISABLED="true", NO_PROXY="127.0.0.1", no_proxy="127.0.0.1")
imagecodecs.numcodecs.register_codecs(verbose=False)
imagecodecs.zarr.register_codecs(verbose=False)
# Once netCDF4 is imported, h5py would take its filters, which are bound to another libhdf5.
hdf5plugin.register(force=True)


class Command:
    """The binary that HDFREF names, else the release build."""

    path = Path(os.environ.get("HDFREF", ROOT / "target/release/hdfref")).resolve()

    def __call__(self, *args, status=0, **options):
        """Run it, insist on its exit status, and give the finished process."""
        options = {"capture_output": True, "text": True, "timeout": 120} | options
        done = subprocess.run([self.path, *map(str, args)], check=False, **options)
        assert done.returncode == status, done.stderr
        return done

    def fails(self, *args, **options):
        """Run it, insist on an error, and give the message."""
        return self(*args, status=1, **options).stderr


@pytest.fixture(scope="session")
def hdfref():
    return Command()


@pytest.fixture(scope="session")
def samples():
    return ROOT / "testdata/samples"


def reference_store(refs):
    if str(refs).endswith(".icechunk"):
        return repository(refs).readonly_session("main").store
    options = {"fo": str(refs), "skip_instance_cache": True}
    if str(refs).endswith(".parquet"):
        options["remote_protocol"] = "file"
    return zarr.storage.FsspecStore.from_url("reference://", options, read_only=True)


@pytest.fixture(scope="session")
def open_zarr():
    """The root group of a reference set, through zarr."""

    def opened(refs):
        return zarr.open_group(reference_store(refs), mode="r", use_consolidated=False)

    return opened


@pytest.fixture(scope="session")
def load_refs():
    """The values of a reference set of either Zarr version, through xarray."""

    def loaded(refs, **options):
        with zarr.config.set({"array.rectilinear_chunks": True}):
            store = reference_store(refs)
            return xr.load_dataset(store, engine="zarr", consolidated=False, **options)

    return loaded
