"""A real cluster of worker processes, on loopback."""

import io
import os

import dask
import dask.array as da
import distributed
import hdfref
import icechunk
import numpy as np
import pytest
import xarray as xr
from xarray.testing import assert_identical


@pytest.fixture(scope="module")
def client():
    patient = {"distributed.comm.timeouts.connect": "300s", "distributed.comm.timeouts.tcp": "300s"}
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": None}
    with (
        dask.config.set(patient),
        distributed.LocalCluster(n_workers=2, threads_per_worker=2, **local) as cluster,
        distributed.Client(cluster, set_as_default=False) as connected,
    ):
        yield connected


@pytest.fixture
def die_once(tmp_path_factory):
    """Ends the first worker that calls it, at once. Its `marker` then exists."""
    marker, tester = tmp_path_factory.mktemp("marker") / "died", os.getpid()

    def die():
        if os.getpid() != tester and not marker.exists():
            marker.touch()
            os._exit(1)

    die.marker = marker
    return die


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    """Forty files of one step each, in no order."""
    folder = tmp_path_factory.mktemp("steps")
    values = np.arange(40 * 300.0).reshape(40, 300)
    whole = xr.Dataset({"v": (("time", "x"), values)}, {"time": np.arange(40)})
    for step in range(40):
        whole.isel(time=[step]).to_netcdf(folder / f"step_{step}.nc", engine="netcdf4")
    return whole, [folder / f"step_{step}.nc" for step in np.random.default_rng(0).permutation(40)]


def test_combine_survives_a_worker(client, steps, die_once):
    class Deadly(io.BytesIO):
        def read(self, size):
            die_once()
            return super().read(size)

    whole, paths = steps
    inputs = [*paths[:20], Deadly(paths[20].read_bytes()), *paths[21:]]
    refs = hdfref.combine(inputs, concat="time", client=client)
    assert die_once.marker.exists()
    assert_identical(refs.open_dataset().load(), whole)


def test_workers_write_a_commits_manifests_and_one_may_die(client, steps, die_once, tmp_path):
    class Deadly(distributed.WorkerPlugin):
        def transition(self, key, start, finish, **_):
            if finish == "memory" and key.startswith("_share"):
                die_once()

    whole, paths = steps
    refs, out = hdfref.combine(paths, concat="time", client=client), tmp_path / "all.icechunk"
    client.register_plugin(Deadly(), name="deadly")
    written, gather = set(), client.gather

    def noting(tasks):
        shares = gather(tasks)
        written.update(os.listdir(out / "manifests"))
        assert not (out / "repo").exists()
        return shares

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(client, "gather", noting)
        summary = refs.save(out, message="from a cluster")
    client.unregister_worker_plugin("deadly")
    assert die_once.marker.exists()
    # The client has added only the manifest of the joined coordinate, which is a copy.
    assert len(set(os.listdir(out / "manifests")) - written) == 1

    access = {f"{paths[0].parent.as_uri()}/": icechunk.credentials.LocalFileSystemAccess}
    storage = icechunk.local_filesystem_storage(str(out))
    repo = icechunk.Repository.open(storage, authorize_virtual_chunk_access=access)
    store = repo.readonly_session(snapshot_id=summary.snapshot).store
    assert_identical(xr.load_dataset(store, engine="zarr", consolidated=False), whole)
    assert_identical(xr.load_dataset(out, engine="hdfref", snapshot=summary.snapshot), whole)


@pytest.mark.parametrize("options", [{}, {"concat": "time", "keep": "v"}])
def test_workers_read_what_they_combined(client, steps, options):
    whole, paths = steps
    lazy = hdfref.combine(paths[0].parent, client=client, **options).open_dataset(chunks={})
    assert_identical(lazy.compute(scheduler=client), whole)


def test_the_tree_gives_the_references_of_one_machine(client, steps):
    _, paths = steps
    spread, local = (hdfref.combine(paths, concat="time", client=it) for it in (client, None))
    assert spread.to_dict()["refs"] == local.to_dict()["refs"]
    assert sorted(spread.inputs) == sorted(local.inputs)
    assert len(spread.plan.splitlines()) < len(local.plan.splitlines())


def test_errors_come_back_with_their_types(client, steps):
    _, paths = steps
    with pytest.raises(hdfref.NotFoundError, match="absent"):
        hdfref.combine([*paths, paths[0].with_name("absent.nc")], concat="time", client=client)
    with pytest.raises(hdfref.ConflictError, match="overlap"):
        hdfref.combine([paths[0].read_bytes(), *paths], concat="time", client=client)


def test_to_netcdf_survives_a_worker(client, die_once, tmp_path):
    def deadly(block):
        if block[0, 0] == 20:
            die_once()
        return block

    values = np.arange(6 * 40.0).reshape(6, 40)
    lazy = da.from_array(values, (6, 4)).map_blocks(deadly, meta=values[:0, :0])
    with client.as_current(), dask.config.set(scheduler=client):
        hdfref.to_netcdf(xr.Dataset({"v": (("x", "z"), lazy)}), tmp_path / "a.nc")
    assert die_once.marker.exists()
    assert os.listdir(tmp_path) == ["a.nc"]
    np.testing.assert_array_equal(xr.load_dataset(tmp_path / "a.nc", engine="netcdf4").v, values)
