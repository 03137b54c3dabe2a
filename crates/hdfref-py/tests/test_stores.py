"""VirtualiZarr and Icechunk."""

import shutil

import h5py
import hdfref
import icechunk
import numpy as np
import pytest
import virtualizarr
import xarray as xr
import zarr
from hdfref.virtualizarr import Parser
from obspec_utils.registry import ObjectStoreRegistry
from obstore.store import LocalStore, MemoryStore
from virtualizarr.parsers import HDFParser
from xarray.testing import assert_identical

LOCAL = ObjectStoreRegistry({"file://": LocalStore()})


def load(store):
    return xr.load_dataset(store, engine="zarr", consolidated=False, zarr_format=3)


def repository(folder, data):
    prefix = f"{data.as_uri()}/"
    config = icechunk.RepositoryConfig.default()
    container = icechunk.VirtualChunkContainer(prefix, icechunk.local_filesystem_store(str(data)))
    config.set_virtual_chunk_container(container)
    storage = icechunk.local_filesystem_storage(str(folder))
    return icechunk.Repository.create(
        storage, config, {prefix: icechunk.credentials.LocalFileSystemAccess}
    )


def test_the_manifest_is_that_of_virtualizarr(years, oracle):
    ours, theirs = (parser(years[1].as_uri(), LOCAL) for parser in (Parser(), HDFParser()))
    assert (
        ours.to_virtual_dataset().tas.data.manifest.dict()
        == theirs.to_virtual_dataset().tas.data.manifest.dict()
    )
    assert_identical(load(ours), oracle(years[1:2]))


def test_any_store_serves_groups_strings_and_holes(tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("a/b/sparse", (4, 6), "i4", chunks=(2, 3), fillvalue=5)[2:, :3] = 1
        file["a/names"], file["scalar"], file["unwanted"] = ["x", "yy"], 2.5, 0
    store = MemoryStore()
    store.put("a.h5", (tmp_path / "a.h5").read_bytes())
    registry = ObjectStoreRegistry({"memory://": store})
    root = zarr.open_group(
        Parser(drop_variables=["unwanted"])("memory:///a.h5", registry), mode="r"
    )
    with h5py.File(tmp_path / "a.h5") as file:
        np.testing.assert_array_equal(root["a/b/sparse"][...], file["a/b/sparse"][...])
    assert (root["a/names"][...].tolist(), root["scalar"][...]) == (["x", "yy"], 2.5)
    assert sorted(root.keys()) == ["a", "scalar"]


def test_virtual_datasets_concatenate_and_commit(days, oracle, tmp_path):
    parts = [virtualizarr.open_virtual_dataset(day.as_uri(), LOCAL, Parser()) for day in days]
    repo = repository(tmp_path, days[0].parent)
    session = repo.writable_session("main")
    xr.concat(parts, "time").vz.to_icechunk(session.store)
    session.commit("days")
    assert_identical(load(repo.readonly_session("main").store), oracle(days))


def test_a_rectilinear_set_is_committed(years, oracle, tmp_path):
    (data := tmp_path / "50% #1").mkdir()
    refs = hdfref.combine([shutil.copy(year, data) for year in years], concat="time")
    repo = repository(tmp_path / "repo", tmp_path)
    for message in ("written", "replaced"):
        session = repo.writable_session("main")
        refs.to_icechunk(session)
        session.commit(message)
    session = repo.readonly_session("main")
    assert len(set(session.all_virtual_chunk_locations())) == len(years)
    with pytest.raises(ValueError, match="rectilinear"):
        load(session.store)
    with zarr.config.set({"array.rectilinear_chunks": True}):
        assert_identical(load(session.store), oracle(years))


def test_icechunk_gets_no_nan_and_no_stray_reference(days, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["v"], file["s"] = np.arange(5.0), 7
        file["v"].attrs["limit"] = np.inf
    session = repository(tmp_path / "repo", tmp_path).writable_session("main")
    with pytest.warns(hdfref.HdfrefWarning, match="limit"):
        hdfref.index(tmp_path / "a.h5").to_icechunk(session, inline_below=0)
    got = load(session.store)
    assert (got.v.values.tolist(), got.v.limit, got.s.item()) == ([0, 1, 2, 3, 4], "Infinity", 7)
    with pytest.raises(hdfref.ArgumentError, match="container"):
        hdfref.index(days[0]).to_icechunk(session)
