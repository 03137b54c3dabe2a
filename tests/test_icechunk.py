"""Repositories that the binary writes and reads, with the `icechunk` package on the other side."""

import datetime
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import h5py
import icechunk
import netCDF4
import numpy as np
import pytest
import xarray as xr
import zarr
from repositories import as_printed, commit, history, joined, repository, stock, storage, write_days

JOIN = ("--concat", "time")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")


@pytest.fixture
def days(tmp_path):
    (folder := tmp_path / "daily é #1 100%").mkdir()
    return [write_days(folder / f"day {day}.nc", day) for day in range(6)]


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.icechunk"


@pytest.fixture
def ours(hdfref, tmp_path):
    """What hdfref reads in a repository."""

    def packed(path, *flags):
        hdfref("pack", path, *flags, "-o", tmp_path / "packed.nc")
        return xr.load_dataset(tmp_path / "packed.nc")

    return packed


def files(path, folder):
    return set(os.listdir(path / folder))


def test_icechunk_reads_a_new_repository_by_the_printed_call(hdfref, days, out, ours):
    said = hdfref("combine", *days, *JOIN, "-o", out, "--message", "six days").stderr
    xr.testing.assert_identical(as_printed(said), joined(days))
    xr.testing.assert_identical(ours(out), joined(days))
    assert [it.message for it in history(out)] == ["six days", "Repository initialized"]
    located = repository(out).readonly_session("main").all_virtual_chunk_locations()
    assert set(located) == {day.as_uri() for day in days}
    hdfref("verify", out)


def test_a_second_run_logs_only_what_differs(hdfref, days, out):
    hdfref("combine", *days[:4], *JOIN, "-o", out)
    assert "nothing was committed" in hdfref("combine", *days[:4], *JOIN, "-o", out).stderr
    hdfref("combine", days[4], *JOIN, "--append", "-o", out)
    new, old, _ = history(out)
    diff = repository(out).diff(from_snapshot_id=old.id, to_snapshot_id=new.id)
    assert (diff.new_arrays, diff.deleted_arrays) == (set(), set())
    assert diff.updated_arrays == {"/t", "/time"}
    assert diff.updated_chunks["/t"] == [[4, y, x] for y in (0, 1) for x in (0, 1)]
    xr.testing.assert_identical(stock(out), joined(days[:5]))

    hdfref("combine", *days[:2], *JOIN, "--drop", "t", "-o", out)
    diff = repository(out).diff(from_snapshot_id=new.id, to_branch="main")
    assert diff.deleted_arrays == {"/t"}


@pytest.mark.parametrize("axis", [0, 1])
def test_an_append_leaves_full_manifests_unread(hdfref, tmp_path, out, axis):
    values = np.random.default_rng(0).integers(0, 99, (4, 2, 25_001), "i1")
    paths = [tmp_path / f"{at}.h5" for at in range(4)]
    for path, part in zip(paths, values, strict=True):
        with h5py.File(path, "w") as file:
            file.create_dataset("v", data=part.T if axis else part, chunks=(1, 1))
    flags = ("--concat", f"phony_dim_{axis}", "--order-by", "given", "-o", out)
    hdfref("combine", *paths[:3], *flags)
    before = files(out, "manifests")
    (out / "manifests").rename(tmp_path / "hidden")
    hdfref("combine", paths[3], "--append", *flags[:2], "--order-by", "given", "-o", out)
    assert (len(before), len(files(out, "manifests"))) == (2, 1)
    shutil.copytree(tmp_path / "hidden", out / "manifests", dirs_exist_ok=True)
    v = zarr.open_array(repository(out).readonly_session("main").store, path="v", mode="r")
    got = v[::5000, :].T if axis else v[:, ::5000]
    np.testing.assert_array_equal(got, values.reshape(8, -1)[:, ::5000])


def test_copies_become_native_chunks_and_outlive_a_move(hdfref, tmp_path, out, ours):
    tiles = {0: 2, 5: 4, 10: 5}
    paths = [write_days(tmp_path / f"{at}.nc", at, 5, 160, tiles[at]) for at in tiles]
    hdfref("combine", *paths[:2], *JOIN, "-o", out)
    assert len(files(out, "chunks")) == 1
    moved = out.rename(tmp_path / "moved.icechunk")
    hdfref("combine", paths[2], *JOIN, "--append", "-o", moved)
    repository(moved).garbage_collect(datetime.datetime.now(datetime.UTC))
    xr.testing.assert_identical(stock(moved), joined(paths))
    xr.testing.assert_identical(ours(moved), joined(paths))


def test_icechunk_commits_expires_and_collects_and_we_go_on(hdfref, days, out, ours):
    hdfref("combine", *days[:2], *JOIN, "-o", out)
    hdfref("combine", days[2], *JOIN, "--append", "-o", out)

    def annotate(root):
        root.attrs["licence"] = "CC0"
        root["t"].attrs["comment"] = "checked"
        root.create_array("notes", data=np.arange(3), dimension_names=["note"])

    commit(out, annotate)
    commit(out, lambda root: root["t"].__setitem__((0, 0, 0), 7))
    repo, now = repository(out), datetime.datetime.now(datetime.UTC)
    repo.create_tag("gone", history(out)[0].id)
    repo.delete_tag("gone")
    repo.set_metadata({"owner": "them"})
    repo.set_feature_flag("move_node", False)
    assert repo.expire_snapshots(now)
    assert repo.garbage_collect(now).snapshots_deleted
    operations = [repr(it) for it in repo.ops_log()]

    # The set still knows its files, so it takes only the new one.
    hdfref("combine", *days[:4], *JOIN, "--append", "-o", out)
    want = joined(days[:4]).assign(notes=("note", np.arange(3))).assign_attrs(licence="CC0")
    want.t[0, 0, 0], want.t.attrs["comment"] = 7, "checked"
    xr.testing.assert_identical(stock(out), want)
    xr.testing.assert_equal(ours(out), want)

    repo = repository(out)
    assert repo.get_metadata() == {"owner": "them"}
    assert not next(it for it in repo.feature_flags() if it.name == "move_node").enabled
    assert [repr(it) for it in repo.ops_log()][2:] == operations[1:]
    with pytest.raises(icechunk.IcechunkError):
        repo.create_tag("gone", history(out)[0].id)

    hdfref("combine", *days, *JOIN, "-o", out)
    again = stock(out)
    assert (again.licence, again.t.comment, again.notes.size) == ("CC0", "checked", 3)


def test_branches_tags_snapshots_and_groups(hdfref, days, out, ours):
    hdfref("combine", *days[:2], *JOIN, "-o", out, "--into", "a/early")
    first = history(out)[0].id
    repository(out).create_tag("v1", first)
    hdfref("combine", *days[4:], *JOIN, "-o", out, "--into", "late", "--append")
    flags = ("-o", out, "--into", "a/early", "--branch", "more", "--append")
    said = hdfref("combine", *days[:3], *JOIN, *flags).stderr
    xr.testing.assert_identical(as_printed(said), joined(days[:3]))
    xr.testing.assert_identical(stock(out, "more", group="late"), joined(days[4:]))
    for version, count in [
        ((), 2),
        (("--from-branch", "more"), 3),
        (("--tag", "v1"), 2),
        (("--snapshot", first), 2),
    ]:
        xr.testing.assert_identical(ours(out, "--group", "a/early", *version), joined(days[:count]))
    assert '"main", "more"' in hdfref.fails("pack", out, "--from-branch", "x", "-o", f"{out}.nc")
    assert ".icechunk" in hdfref.fails("index", days[0], "--branch", "x", "-o", f"{out}.json")


@pytest.mark.parametrize("version", [1, 2])
def test_another_writers_repository_is_an_input(hdfref, days, out, ours, version):
    config, folder = icechunk.RepositoryConfig.default(), out.with_name("raw")
    folder.mkdir()
    prefix, store = f"{folder.as_uri()}/", icechunk.local_filesystem_store(str(folder))
    config.set_virtual_chunk_container(icechunk.VirtualChunkContainer(prefix, store, name="raw"))
    session = icechunk.Repository.create(storage(out), config, spec_version=version)
    session = session.writable_session("main")
    want = joined(days[:2])
    want.to_zarr(session.store, consolidated=False)
    # From a thousand references on, Icechunk compresses their URLs.
    values = np.arange(1200, dtype="<i4")
    for part in range(60):
        values[part * 20 :][:20].tofile(folder / f"part{part}")
    options = {"chunks": (1,), "compressors": None, "dimension_names": ["n"], "fill_value": -1}
    zarr.create_array(session.store, name="raw", shape=(1200,), dtype="<i4", **options)
    start = "vcc://raw/" if version == 2 else prefix
    soon = datetime.datetime.now(datetime.UTC) + datetime.timedelta(seconds=2)
    specs = [
        icechunk.VirtualChunkSpec([n], f"{start}part{n // 20}", n % 20 * 4, 4, None, soon)
        for n in range(1200)
    ]
    session.store.set_virtual_refs("raw", specs)
    session.commit("theirs")

    xr.testing.assert_equal(ours(out, "--drop", "raw"), want)
    np.testing.assert_array_equal(ours(out).raw, values)
    refusal = hdfref.fails("combine", *days, *JOIN, "-o", out)
    assert ("upgrade_icechunk_repository" if version == 1 else "--into") in refusal
    if version == 1:
        icechunk.upgrade_icechunk_repository(repository(out), dry_run=False)
    hdfref("combine", *days, *JOIN, "-o", out, "--into", "new")
    xr.testing.assert_identical(stock(out, group="new"), joined(days))
    np.testing.assert_array_equal(stock(out).raw, values)
    os.utime(folder / "part7", (0, soon.timestamp() + 9))
    assert "part7" in hdfref.fails("pack", out, "-o", f"{out}.nc")


def test_a_changed_source_is_refused_by_icechunk_too(hdfref, days, out):
    os.utime(days[0], (0, 1_000_000.5))
    hdfref("combine", *days, *JOIN, "-o", out)
    stock(out)
    os.utime(days[0], (0, 1_000_002))
    with pytest.raises(icechunk.IcechunkError, match="checksum"):
        stock(out)


def test_so_is_one_that_changes_right_after_it_was_written(hdfref, days, out):
    days[0].touch()
    hdfref("index", days[0], "-o", out)
    days[0].touch()
    with pytest.raises(icechunk.IcechunkError, match="checksum"):
        stock(out)


def test_attributes_that_json_lacks_stay_strict_and_come_back(hdfref, days, out, tmp_path):
    with netCDF4.Dataset(days[0], "a") as file:
        file["t"].setncatts({"limits": [-np.inf, 1.0], "missing_value": np.float32("nan")})
    hdfref("index", days[0], "-o", out)
    commit(out, lambda root: root.attrs.update(more=1))
    attributes = zarr.open_group(repository(out).readonly_session("main").store, mode="r")[
        "t"
    ].attrs
    json.dumps(dict(attributes), allow_nan=False)
    hdfref("pack", out, "-o", tmp_path / "back.nc")
    with netCDF4.Dataset(tmp_path / "back.nc") as file:
        assert list(file["t"].limits) == [-np.inf, 1] and np.isnan(file["t"].missing_value)


def test_racing_runs_lose_nothing(hdfref, days, out):
    def run(flags):
        hdfref("combine", *JOIN, "--append", "-o", out, *flags)

    runs = [(day, "--into", group) for day in days[:4] for group in "ab"]
    with ThreadPoolExecutor(len(runs)) as threads:
        list(threads.map(run, runs))
    assert len(history(out)) == len(runs) + 1
    for group in "ab":
        xr.testing.assert_identical(stock(out, group=group), joined(days[:4]))


def test_what_is_not_ours_to_write_is_left_alone(hdfref, days, out):
    out.mkdir()
    (out / "thesis.tex").touch()
    assert "not an Icechunk repository" in hdfref.fails("index", days[0], "-o", out)
    (out / "thesis.tex").unlink()
    prefix = ("--replace-prefix", f"{days[0].parent}=ftp://host/data")
    assert "--replace-prefix" in hdfref.fails("index", days[0], "-o", out, *prefix)
    assert not os.listdir(out)
    hdfref("index", days[0], "-o", out)
    closed = icechunk.RepoStatus(icechunk.RepoAvailability.read_only)
    repository(out).set_status(closed)
    assert "read-only" in hdfref.fails("index", days[1], "-o", out)
    hdfref("verify", out)


@pytest.mark.parametrize("folder", ["", "snapshots", "manifests", "hdfref"])
def test_a_damaged_file_is_named(hdfref, days, out, folder):
    hdfref("combine", *days, *JOIN, "-o", out)
    path = max((it for it in (out / folder).iterdir() if it.is_file()), key=os.path.getsize)
    path.write_bytes(path.read_bytes()[:-9])
    assert str(path) in hdfref.fails("pack", out, "-o", f"{out}.nc")
