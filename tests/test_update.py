"""`update` makes a set equal to a fresh `combine`. The oracle is xarray on the files."""

import json
import os
import random
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import netCDF4
import numpy as np
import pytest
import xarray as xr

FORMATS = pytest.mark.parametrize("ending", ["json", "parquet", "icechunk"])
HEIGHT = np.arange(600.0).reshape(20, 30)


def write(path, days, seed=0, comment="usual", scale=None, height=HEIGHT):
    """A file of `days`, with a static field that is too large to be inlined."""
    path.parent.mkdir(exist_ok=True)
    values = np.random.default_rng([seed, *days]).integers(0, 99, (len(days), 20, 30))
    with netCDF4.Dataset(path, "w") as file:
        file.setncatts({"title": "days", "comment": comment})
        for name, length in ("time", None), ("y", 20), ("x", 30):
            file.createDimension(name, length)
        time = file.createVariable("time", "f8", "time")
        time.units = f"days since 2020-01-{1 + days[0] % 28:02}"
        time[:] = np.subtract(days, days[0] % 28)
        file.createVariable("height", "f8", ("y", "x"))[:] = height
        v = file.createVariable("v", "i2", ("time", "y", "x"), zlib=True, chunksizes=(1, 10, 30))
        v.setncatts({"comment": comment} | ({"scale_factor": scale} if scale else {}))
        v[:] = values
    return path


def days(folder, numbers, **options):
    return [write(folder / f"day_{number:03}.nc", [number], **options) for number in numbers]


def joined(paths):
    parts = sorted(map(xr.load_dataset, paths), key=lambda part: part.time.values[0])
    return xr.concat(parts, "time", data_vars="minimal", compat="equals")


@contextmanager
def unreadable(paths):
    """Files that have their size and time, and nothing else."""
    kept = [(path, path.read_bytes(), path.stat().st_mtime_ns) for path in paths]

    def put(content):
        for path, saved, modified in kept:
            path.write_bytes(content(saved))
            os.utime(path, ns=(modified, modified))

    put(lambda saved: bytes(len(saved)))
    yield
    put(lambda saved: saved)


def content(refs):
    return {path: path.read_bytes() for path in (refs, *refs.rglob("*")) if path.is_file()}


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "in"


@pytest.fixture
def combine(hdfref, folder, tmp_path):
    def combined(*flags, name="all.json"):
        hdfref("combine", folder, "--concat", "time", *flags, "-o", tmp_path / name)
        return tmp_path / name

    return combined


@FORMATS
@pytest.mark.parametrize("seed", range(2))
def test_any_history_ends_in_a_fresh_combine(hdfref, combine, load_refs, folder, ending, seed):
    choose = random.Random(seed)
    good, flags = {}, ["--skip-bad"]

    def put(slot, version):
        steps = [3 * slot + step for step in range(choose.randint(1, 3))]
        comment, scale = choose.choice(["usual"] * 4 + ["odd"]), choose.choice([1.0] * 5 + [0.5])
        good[slot] = write(folder / f"{slot}.nc", steps, version, comment, scale)

    put(5, 0)
    refs = combine(*flags, name=f"all.{ending}")
    for version in range(1, 10):
        for _ in range(choose.randint(1, 2)):
            slot, event = choose.randrange(9), choose.choice(["put", "put", "remove", "break"])
            if event == "put" or list(good) == [slot]:
                put(slot, version)
            elif good.pop(slot, None) and event == "remove":
                (folder / f"{slot}.nc").unlink()
            elif event == "break":
                (folder / f"{slot}.nc").write_text("<html>503</html>")
        hdfref("update", refs, "--prune")
        got, fresh = load_refs(refs), load_refs(combine(*flags, name="fresh.json"))
        xr.testing.assert_equal(got, joined(good.values()))
        xr.testing.assert_identical(got, fresh)
        assert got.v.encoding["dtype"] == fresh.v.encoding["dtype"]
    hdfref("verify", refs, "--deep")


@FORMATS
def test_unchanged_files_are_not_read(hdfref, combine, load_refs, folder, ending):
    files = days(folder, [2, 3, 5, 6, 7])
    refs = combine(name=f"all.{ending}")
    # The static field of a new file has to be compared with that of one old file.
    with unreadable(files[1:]):
        late = days(folder, [4, 8])
        assert "2 added" in hdfref("update", refs).stderr
    with unreadable([*files[1:3], *late]):
        days(folder, [6], seed=1)
        assert "1 changed" in hdfref("update", refs).stderr
    files[0].unlink()
    with unreadable([*files[1:], *late]):
        assert "1 removed" in hdfref("update", refs, "--prune").stderr
    xr.testing.assert_equal(load_refs(refs), joined(folder.iterdir()))


@FORMATS
def test_nothing_is_written_without_need_or_leave(hdfref, combine, folder, ending):
    files = days(folder, [1, 2, 3])
    before = content(refs := combine(name=f"all.{ending}"))
    assert "up to date" in hdfref("update", refs).stderr
    days(folder, [4])
    files[0].unlink()
    said = hdfref.fails("update", refs)
    assert "day_001.nc" in said and "--prune" in said
    shown = hdfref("update", refs, "--prune", "--dry-run").stdout
    assert f"- {files[0]}" in shown and f"+ {folder}/day_004.nc" in shown
    assert content(refs) == before


def test_a_new_static_field_that_differs_is_refused(hdfref, combine, folder):
    days(folder, [1, 2, 3])
    refs = combine()
    days(folder, [0], height=HEIGHT + 1)
    said = hdfref.fails("update", refs)
    assert "day_000.nc" in said and "height" in said


def test_the_preliminary_returns_when_the_final_goes(hdfref, combine, load_refs, folder):
    early = days(folder, [1, 2, 3])
    refs = combine("--prefer", "*final*")
    final = write(folder / "final.nc", [1, 2], seed=7)
    hdfref("update", refs, "--report", report := refs.with_name("report.json"))
    xr.testing.assert_equal(load_refs(refs), joined([final, early[2]]))
    assert json.loads(report.read_text())["unused"] == list(map(str, early[:2]))
    final.unlink()
    hdfref("update", refs, "--prune")
    xr.testing.assert_equal(load_refs(refs), joined(early))


def test_a_filled_hole_gives_way(hdfref, combine, load_refs, folder):
    def tile(day, name):
        data = {name: (("time", "x"), np.full((1, 400), day + 0.5))}
        xr.Dataset(data, {"time": [day]}).to_netcdf(folder / f"{name}{day}.nc")

    folder.mkdir()
    for day, name in (1, "a"), (1, "b"), (2, "a"):
        tile(day, name)
    refs = combine("--missing", "fill")
    assert load_refs(refs).b[1].isnull().all()
    tile(2, "b")
    hdfref("update", refs)
    want = xr.combine_by_coords([xr.load_dataset(path) for path in folder.iterdir()])
    xr.testing.assert_equal(load_refs(refs), want)


def test_flags_change_the_recipe_for_good(hdfref, combine, load_refs, folder):
    days(folder, [1, 2])
    refs = combine()
    hdfref("update", refs, "--drop", "height")
    days(folder, [3])
    hdfref("update", refs)
    xr.testing.assert_equal(load_refs(refs), joined(folder.iterdir()).drop_vars("height"))
    hdfref("update", refs, "--forget", "drop")
    xr.testing.assert_equal(load_refs(refs), joined(folder.iterdir()))
    assert "concat" in hdfref.fails("update", refs, "--forget", "drop")


@FORMATS
def test_append_and_convert_keep_the_recipe(hdfref, combine, load_refs, folder, tmp_path, ending):
    days(folder, [1, 2])
    refs, (extra,) = combine("--drop", "height"), days(tmp_path / "more", [4])
    hdfref("combine", extra, "--append", "-o", refs)
    hdfref("convert", refs, "-o", converted := tmp_path / f"converted.{ending}")
    with unreadable([*folder.iterdir(), extra]):
        days(folder, [3])
        hdfref("update", converted)
    want = joined([*folder.iterdir(), extra]).drop_vars("height")
    xr.testing.assert_equal(load_refs(converted), want)


@FORMATS
def test_a_set_that_is_published_under_another_prefix(hdfref, combine, load_refs, folder, ending):
    files, public = days(folder, [1, 2, 3]), folder.with_name("public")
    refs = combine("--replace-prefix", f"{folder}={public}", name=f"all.{ending}")
    with unreadable(files[1:]):
        days(folder, [4])
        hdfref("update", refs)
    want = joined(folder.iterdir())
    folder.rename(public)
    xr.testing.assert_equal(load_refs(refs), want)
    hdfref("verify", refs, "--deep")


def test_a_set_without_a_recipe_is_given_one_once(hdfref, load_refs, folder, tmp_path):
    files = days(folder, [1, 2])
    hdfref("index", files[0], "-o", refs := tmp_path / "all.json")
    assert "does not remember" in hdfref.fails("update", refs)
    assert "--prune" in hdfref.fails("update", refs, files[1])
    hdfref("update", refs, folder, "--concat", "time")
    days(folder, [3])
    hdfref("update", refs)
    xr.testing.assert_equal(load_refs(refs), joined(folder.iterdir()))


def test_a_recipe_cannot_choose_where_a_run_writes(hdfref, combine, folder, tmp_path):
    days(folder, [1, 2])
    stored = json.loads((refs := combine("--cache", tmp_path / "own")).read_text())
    block = json.loads(stored["hdfref"])
    assert "index" not in block["recipe"]
    block["recipe"]["index"] = {"cache": str(tmp_path / "a"), "report": str(tmp_path / "b")}
    block["recipe"]["ledger"] = block["recipe"]["ledger"][:-40]
    refs.write_text(json.dumps(stored | {"hdfref": json.dumps(block)}))
    days(folder, [3])
    assert "from 3 files" in hdfref("update", refs).stderr
    assert not (tmp_path / "a").exists() and not (tmp_path / "b").exists()


def test_one_run_finds_all_bad_files(hdfref, combine, load_refs, folder, tmp_path):
    files = days(folder, range(1, 121))
    days(folder, [1], height=-HEIGHT)
    for path in files[8:]:
        path.write_bytes(path.read_bytes()[:2000])
    bad, report = {str(path) for path in [files[0], *files[8:]]}, tmp_path / "report.json"
    run = ["combine", folder, "--concat", "time", "--report", report, "-o", tmp_path / "all.json"]
    assert "--skip-bad" in hdfref.fails(*run)
    assert {it["file"] for it in json.loads(report.read_text())["skipped"]} == bad
    refs = combine("--skip-bad")
    xr.testing.assert_equal(load_refs(refs), joined(files[1:8]))
    assert "up to date" in hdfref("update", refs).stderr
    days(folder, [1, 9])
    hdfref("update", refs)
    xr.testing.assert_equal(load_refs(refs), joined(files[:9]))


def test_skipping_needs_a_majority_and_access(hdfref, folder, tmp_path):
    files = days(folder, [1, 2]) + days(folder, [3, 4], height=-HEIGHT)
    run = ["--concat", "time", "--skip-bad", "-o", tmp_path / "all.json"]
    assert "height" in hdfref.fails("combine", folder, *run)
    unreachable = "http://127.0.0.1:9/day.nc"
    assert unreachable in hdfref.fails("combine", *files[:2], unreachable, "--retries", 0, *run)


@FORMATS
def test_racing_and_killed_updates_leave_a_whole_set(hdfref, combine, load_refs, folder, ending):
    days(folder, [1, 2])
    refs = combine(name=f"all.{ending}")

    def add(day):
        staged.pop(day).rename(folder / f"day_{day:03}.nc")
        hdfref("update", refs)

    staged = {day: write(folder.with_name(f"{day}.nc"), [day]) for day in range(3, 8)}
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(add, list(staged)))
    xr.testing.assert_equal(load_refs(refs), joined(folder.iterdir()))

    for day, delay in enumerate(np.linspace(0.002, 0.05, 6), 8):
        days(folder, [day])
        with subprocess.Popen([hdfref.path, "update", refs], stderr=subprocess.DEVNULL) as run:
            time.sleep(delay)
            run.kill()
        got = load_refs(refs)
        xr.testing.assert_equal(got, joined(sorted(folder.iterdir())[: got.sizes["time"]]))


def test_adding_at_the_end_rewrites_only_the_last_table(hdfref, open_zarr, folder, tmp_path):
    folder.mkdir()

    def member(number):
        with netCDF4.Dataset(folder / f"member{number}.nc", "w", format="NETCDF3_CLASSIC") as file:
            file.createDimension("step", None)
            file.createDimension("x", 16)
            for name in "ab":
                rows = np.arange(60_000).repeat(16).reshape(-1, 16) + number
                file.createVariable(name, "i4", ("step", "x"))[:] = rows

    for number in range(4):
        member(number)
    refs = tmp_path / "all.parquet"
    hdfref("combine", folder, "--concat", "step", "--inline-below", 0, "-o", refs)
    before = {path.name: path.stat().st_ino for path in (refs / "a").iterdir()}
    member(4)
    hdfref("update", refs)
    kept = {it.name for it in (refs / "a").iterdir() if before.get(it.name) == it.stat().st_ino}
    assert kept == {"refs.0.parq", "refs.1.parq"}
    stock = open_zarr(refs)["a"]
    assert [stock[60_000 * number + 7, 0] for number in range(5)] == [7, 8, 9, 10, 11]


@FORMATS
def test_ls_shows_what_a_set_is_made_of(hdfref, combine, folder, ending):
    files = days(folder, [1, 2, 3, 4, 7, 8])
    refs = combine(name=f"all.{ending}")
    made_of = json.loads(hdfref("ls", refs, "--json").stdout)["set"]
    dates = list(joined(files).time.dt.strftime("%Y-%m-%d").values)
    axis = {"path": "/time", "steps": 6, "ends": [dates[0], dates[-1]], "gaps": [dates[3:5]]}
    assert made_of["axes"] == [axis]
    assert made_of["sources"] == list(map(str, files))
    assert made_of["recipe"]["inputs"] == [str(folder)]
    assert f"gap between {dates[3]} and {dates[4]}" in hdfref("ls", refs).stdout


def test_a_dry_run_counts_the_copies_of_the_real_one(hdfref, folder, tmp_path):
    for day in range(12):
        days(folder, [day], scale=1 / (day + 1))
    run = ["combine", folder, "--concat", "time", "-o", tmp_path / "all.json"]
    dry, real = hdfref(*run, "--dry-run").stderr, hdfref(*run).stderr
    copied = [said.split(" copied")[0].split(", ")[-1] for said in (dry, real)]
    assert copied[0] == copied[1] != "nothing"
