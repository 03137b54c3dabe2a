"""Stores of the user's own."""

import pickle

import hdfref
import numpy as np
import pytest
import xarray as xr
from obstore.store import LocalStore, MemoryStore, S3Store


@pytest.fixture
def store(days):
    store = MemoryStore()
    for day in days:
        store.put(f"days/{day.name}", day)
    store.put("days/desktop.ini", b"Not an input.")
    return store


@pytest.mark.parametrize("name", ["refs.json", "refs.parquet"])
def test_a_store_is_listed_read_and_written(store, days, oracle, name):
    access, out = {"stores": {"mem://data": store}}, f"mem://data/out/{name}"
    for pattern in ("day_[12].nc", ""):
        hdfref.combine(f"mem://data/days/{pattern}", concat="time", **access).save(out)
    xr.testing.assert_equal(xr.load_dataset(out, engine="hdfref", **access), oracle(days))
    assert not [it for it in store.list().collect() if ".hdfref-" in it["path"]]


def test_a_set_that_another_has_replaced_is_not_saved_over(store):
    access, out = {"stores": {"mem://data": store}}, "mem://data/refs.json"
    hdfref.index("mem://data/days/day_1.nc", **access).save(out)
    early = hdfref.index(out, **access)
    hdfref.index("mem://data/days/day_2.nc", **access).save(out)
    with pytest.raises(hdfref.Error, match="another run has written it"):
        early.save(out)


def test_a_large_file_is_packed_into_a_store(tmp_path):
    values = xr.Dataset({"v": ("x", np.arange(1_200_000.0))})
    values.to_netcdf(tmp_path / "a.nc")
    stores = {"here://files": LocalStore(tmp_path)}
    hdfref.index("here://files/a.nc", stores=stores).pack("here://files/packed.nc")
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "packed.nc"), values)
    with pytest.raises(FileNotFoundError, match=r"here://files/b\.nc"):
        hdfref.index("here://files/b.nc", stores=stores)


def test_a_cloud_store_knows_its_root_and_stays_out_of_pickles(days):
    keys = {"access_key_id": "id", "secret_access_key": "hush", "endpoint": "http://127.0.0.1:1"}
    refs = hdfref.index(days[0], stores=S3Store("bucket", prefix="run", **keys))
    assert list(refs._access.mounts) == ["s3://bucket/run"]
    assert b"hush" not in pickle.dumps(refs)
    with pytest.raises(hdfref.Error, match="which URLs it serves"):
        hdfref.index(days[0], stores=MemoryStore())
