"""Secrets stay out of pickles and away from other servers, and no output is left half made."""

import os
import pickle
import shutil
import signal
import subprocess
import sys

import distributed
import hdfref
import icechunk
import pytest
import zarr
from xarray.testing import assert_identical


def test_pickles_hold_no_secret_and_workers_still_read(server, days, oracle):
    urls = [f"{server}/days/{day.name}" for day in days]
    by_header = hdfref.combine(urls, concat="time", headers={"X-Key": "open", "X-More": "hush"})
    by_url = hdfref.combine([f"{url}?token=open" for url in urls], concat="time")
    for refs in (by_header, by_url):
        stored = pickle.dumps((refs, refs.open_dataset()))
        assert b"hush" not in stored and b"token=" not in stored
    elsewhere = "import pickle, sys; pickle.load(sys.stdin.buffer)[0].verify()"
    done = subprocess.run(
        [sys.executable, "-c", elsewhere], input=stored, capture_output=True, check=False
    )
    assert b"AccessError" in done.stderr
    with distributed.Client(n_workers=1, threads_per_worker=1, dashboard_address=None):
        for refs in (by_header, by_url):
            assert_identical(refs.open_dataset(chunks={}).compute(), oracle(days))


def test_a_header_stays_with_its_own_server(server, days):
    here = hdfref.index(f"{server}/days/{days[0].name}", headers={"X-Key": "open"})
    elsewhere = f"{server.replace('127.0.0.1', 'localhost')}/days/{days[1].name}"
    with pytest.raises(hdfref.AccessError):
        hdfref.combine([here, elsewhere], concat="time")


def test_an_error_lists_its_problems(tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.nc").write_bytes(b"not NetCDF")
    with pytest.raises(hdfref.FormatError) as caught:
        hdfref.combine(tmp_path)
    found = [(os.path.basename(it.file), it.kind) for it in caught.value.problems]
    assert found == [("a.nc", hdfref.FormatError), ("b.nc", hdfref.FormatError)]


def test_icechunk_keeps_what_is_not_ours_and_refuses_what_has_changed(days, oracle, tmp_path):
    prefix, config = f"{tmp_path.as_uri()}/", icechunk.RepositoryConfig.default()
    files = icechunk.local_filesystem_store(str(tmp_path))
    config.set_virtual_chunk_container(icechunk.VirtualChunkContainer(prefix, files))
    access = {prefix: icechunk.credentials.LocalFileSystemAccess}
    repo = icechunk.Repository.create(icechunk.in_memory_storage(), config, access)
    session, refs = repo.writable_session("main"), hdfref.index(shutil.copy(days[0], tmp_path))
    zarr.open_group(session.store, attributes={"licence": "CC-BY"}).create_group("tas")
    with pytest.raises(hdfref.ConflictError, match="group="):
        refs.to_icechunk(session)
    refs.to_icechunk(session, group="a/b")
    root = zarr.open_group(session.store)
    assert dict(root.attrs) == {"licence": "CC-BY"}
    assert (root["a/b/tas"][:] == oracle(days[:1]).tas.values).all()

    shutil.copy(days[1], tmp_path / days[0].name)
    with pytest.raises(icechunk.IcechunkError):
        root["a/b/tas"][:]
    with pytest.raises(hdfref.ChangedError):
        refs.to_icechunk(session, group="c")


ENDED = """
import dask.array, hdfref, os, signal, xarray
def block(values):
    if values.size:
        os.kill(os.getpid(), signal.SIGTERM)
    return values
lazy = dask.array.ones(4).map_blocks(block, dtype=float)
hdfref.to_netcdf(xarray.Dataset({"v": ("x", lazy)}), "out.nc")
"""


def test_sigterm_leaves_nothing_behind(tmp_path):
    done = subprocess.run([sys.executable, "-c", ENDED], cwd=tmp_path, check=False)
    assert (done.returncode, os.listdir(tmp_path)) == (-signal.SIGTERM, [])
