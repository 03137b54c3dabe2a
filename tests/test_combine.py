"""Where combine puts each input, and its flags, against xarray combining the decoded files."""

import h5py
import numpy as np
import pytest
import xarray as xr
from combining import EPOCH, joined, says, stacked, write


def test_finds_the_dimension_that_differs(days, combine):
    files = [days("b.nc", [2, 3]), days("a.nc", [0, 1])]
    xr.testing.assert_equal(combine(files), joined(files).sortby("time"))
    says(combine.notes, "--concat time")


@pytest.mark.parametrize("steps", [([0, 2], [1, 3]), ([0, 1], [3, 2], [4, 5]), ([0, 2, 1], [3])])
def test_sorts_steps_that_interleave_or_run_backwards(days, combine, steps):
    files = [days(f"{n}.nc", own) for n, own in enumerate(steps)]
    xr.testing.assert_equal(combine(files, "--concat time"), joined(files).sortby("time"))


def test_ensemble_by_time_with_a_variable_in_each_file(tmp_path, combine):
    files, members = [], []
    for member in (10, 2):
        own = [
            write(
                tmp_path / f"{name}_member{member}_{day}.nc",
                time=("time", [day, day + 1.0], {"units": EPOCH}),
                **{name: ("time", np.array([1.0, 2.0]) * member * len(name) + day)},
            )
            for name in ("pr", "tas")
            for day in (2, 0)
        ]
        files += own
        members.append(xr.combine_by_coords([xr.load_dataset(path) for path in own]))
    want = xr.concat(members, xr.DataArray([10, 2], dims="member", name="member")).sortby("member")
    xr.testing.assert_equal(combine(files, "--concat member --concat time"), want)


@pytest.mark.parametrize(("how", "order"), [("given", "012"), ("name", "120"), ("scan", "210")])
def test_order_by(days, combine, how, order):
    names = {"g10.nc": "2003", "g1.nc": "2002", "g2.nc": "2001"}
    files = [
        days(name, [0], scan=("time", [1], {"units": f"hours since {year}-01-01"}))
        for name, year in names.items()
    ]
    says(combine.fails(files, "--concat time"), "--order-by scan")
    want = joined([files[int(index)] for index in order])
    xr.testing.assert_equal(combine(files, f"--concat time --order-by {how}"), want)


DATES = np.array(["2020-03-01T06", "2020-02-29T12"], "M8[ns]")


@pytest.mark.parametrize(
    ("source", "labels"),
    [
        ("attr:model", ["b", "a"]),
        ("attr:tas/level", [850.0, 500.0]),
        ("attr:day+hour", DATES),
        ("name:_r{}i", [12, 3]),
        ("name:%Y%m%d_%H", DATES),
        ("name:{text}_r", ["cesm", "awi"]),
        ("list:0.5,-1", [0.5, -1.0]),
        ("list:2020-03-01T06,2020-02-29T12:00Z", DATES),
        ("var:seed", [7, 4]),
    ],
)
def test_label(tmp_path, combine, source, labels):
    rows = [
        ("cesm_r12i1_20200301_06.nc", "b", "20200301", "060000", 850.0, 7),
        ("awi_r3i1_20200229_12.nc", "a", "20200229", "120000", 500.0, 4),
    ]
    files = [
        write(
            tmp_path / name,
            {"model": model, "day": day, "hour": hour},
            tas=("x", [seed, 1.0], {"level": level}),
            seed=("", seed),
        )
        for name, model, day, hour, level, seed in rows
    ]
    got = combine(files, f"--label run={source}")
    xr.testing.assert_equal(got, stacked(files, "run", labels))
    assert got.tas.attrs["level_by_run"] == [500.0, 850.0]
    assert got.attrs["model_by_run"] == ["a", "b"]
    assert "model" not in got.attrs


def test_a_label_that_is_not_found_is_an_error(days, combine):
    files = [days("r1.nc", [0]), days("other.nc", [0])]
    says(combine.fails(files, "--label run=name:r{}"), "other.nc", "r{}")
    says(combine.fails(files, "--label run=list:1,2,3"), "3 labels for 2 inputs")
    says(combine.fails(files, "--concat tiem"), "tiem", "--label", "time, x")


def test_label_gives_a_coordinate_to_a_dimension_without_one(tmp_path, combine):
    stamps = ["2020-03-01_06:00:00", "2020-02-29_12:00:00"]
    files = [
        write(
            tmp_path / f"wrfout{n}.nc",
            Times=("Time DateStrLen", np.array([stamp], "S").view("S1").reshape(1, -1)),
            T2=("Time", [n + 0.5]),
        )
        for n, stamp in enumerate(stamps)
    ]
    want = joined(files, "Time").assign_coords(Time=DATES).sortby("Time")
    xr.testing.assert_equal(combine(files, "--label Time=var:Times"), want)


def test_label_places_tiles_without_coordinates(tmp_path, combine):
    whole = np.arange(24.0).reshape(4, 6)
    files = [
        write(tmp_path / f"t_y{y}_x{x}.nc", v=("y x", whole[y : y + 2, x : x + 3]))
        for x in (3, 0)
        for y in (0, 2)
    ]
    says(combine.fails(files, "--concat y --concat x"), "--label")
    got = combine(files, "--label y=name:_y{} --label x=name:_x{}")
    xr.testing.assert_equal(got, xr.Dataset({"v": (("y", "x"), whole)}))


def test_per_file(days, combine):
    files = [
        days("a.nc", [5, 6, 7], start=("", 1, {"units": "days since 2001-01-01"})),
        days("b.nc", [0, 1], start=("", 2, {"units": "days since 2000-01-01"})),
    ]
    says(combine.fails(files, "--concat time"), "--per-file start")
    got = combine(files, "--concat time --per-file start")
    want = joined(files[::-1]).assign(
        start=joined(files[::-1], "file", data_vars=["start"], join="outer").start,
        file_start_time=("file", [0, 2]),
    )
    xr.testing.assert_equal(got, want.assign_coords(file=["b.nc", "a.nc"]))


def test_tolerance(days, combine):
    def pair(shift):
        return [days("a.nc", [0]), days("b.nc", [1], x=("x", np.add([10.0, 20.0], shift)))]

    near = pair(1e-13)
    xr.testing.assert_equal(combine(near, "--concat time"), joined(near, join="override"))
    says(combine.fails(near, "--concat time --tolerance 0"), "The grid differs")
    far = pair(2e-4)
    says(combine.fails(far, "--concat time"), "10.0002 in b.nc", "--tolerance 1e-4")
    got = combine(far, "--concat time --tolerance 1e-4")
    xr.testing.assert_equal(got, joined(far, join="override"))


def test_assume_same(days, combine):
    files = [
        days("a.nc", [0], depth=("x", [1, 2])),
        days("b.nc", [1], depth=("x", [1, 3]), tas=("time x", [[5.0, 6.0]], {"units": "degC"})),
    ]
    says(combine.fails(files, "--concat time"), "--assume-same tas", "--assume-same depth")
    got = combine(files, "--concat time --assume-same tas --assume-same depth")
    xr.testing.assert_identical(got, joined(files))
    says(combine.fails(files, "--concat time --assume-same tsa"), "no input has such a variable")


@pytest.mark.parametrize("choice", ["first", "last", "keep"])
def test_overlap(days, combine, choice):
    files = [days("a.nc", [0, 1, 2, 3]), days("restart.nc", [2, 3, 4])]
    says(combine.fails(files, "--concat time"), "2000-01-03 to 2000-01-04", "--overlap")
    want = joined(files)
    want = want.sortby("time") if choice == "keep" else want.drop_duplicates("time", keep=choice)
    xr.testing.assert_equal(combine(files, f"--concat time --overlap {choice}"), want)


def test_missing_variable(days, combine):
    files = [days("a.nc", [0]), days("b.nc", [1, 2], qc=("time", np.int16([0, 3])))]
    says(combine.fails(files, "--concat time"), "qc", "a.nc", "--missing fill")
    want = joined(files)
    xr.testing.assert_equal(combine(files, "--concat time --missing fill"), want)
    xr.testing.assert_equal(combine(files, "--concat time --missing drop"), want.drop_vars("qc"))


def test_missing_tile(days, combine):
    files = [days("a.nc", [0]), days("b.nc", [1]), days("c.nc", [0], x=("x", [30.0, 40.0]))]
    says(combine.fails(files), "time 2000-01-02, x 30.0 to 40.0")
    want = xr.merge(map(xr.load_dataset, files), join="outer", compat="no_conflicts")
    xr.testing.assert_equal(combine(files, "--missing fill"), want)


def test_unlabelled(days, combine):
    files = [days("a.nc", [0, np.nan, 1]), days("b.nc", [2])]
    says(combine.fails(files, "--concat time"), "step 1 of a.nc", "--unlabelled drop")
    want = joined(files)
    xr.testing.assert_equal(combine(files, "--concat time --unlabelled keep"), want)
    got = combine(files, "--concat time --unlabelled drop")
    xr.testing.assert_equal(got, want.isel(time=[0, 2, 3]))


@pytest.mark.parametrize("flags", ["--concat time --per-file orbit", "--concat day"])
def test_a_tree_of_saved_sets_equals_combining_at_once(days, combine, tmp_path, flags):
    files = [
        days(f"day{n}.nc", [n if "time" in flags else 0], {"gain": n // 2 / 4}, orbit=("", 9 - n))
        for n in range(5)
    ]
    combine(files[0::2][:2], flags, "even.json")
    combine(files[1::2], flags, "odd.json")
    tree = combine([tmp_path / "odd.json", files[4], tmp_path / "even.json"], flags)
    xr.testing.assert_identical(tree, combine(files, flags))


@pytest.mark.parametrize("flags", ["--concat time", ""])
def test_append_equals_combining_at_once(days, combine, flags):
    later = {"units": "hours since 2000-01-04"}
    files = [
        days("a.nc", [0, 1]),
        days("c.nc", [4, 5, 6]),
        days("b.nc", [0], time=("time", [6], later), tas=("time x", [[0.1, 0.2]], {"units": "K"})),
    ]
    combine(files[:2], flags)
    xr.testing.assert_equal(combine(files, f"--append {flags}"), joined(files).sortby("time"))


@pytest.mark.parametrize("flags", ["--concat member", ""])
def test_append_along_a_new_dimension(days, combine, flags):
    files = [days(f"member{n}.nc", [0, 1]) for n in (1, 10, 2)]
    combine(files[:2], "--concat member")
    got = combine(files[2:], f"--append {flags}")
    xr.testing.assert_equal(got, stacked(files, "member", [1, 10, 2]))


def test_dry_run_shows_the_plan_and_writes_nothing(days, hdfref, tmp_path):
    files, out = [days("b.nc", [2, 3]), days("a.nc", [0, 1])], tmp_path / "out.json"
    plan = hdfref("combine", *files, "--dry-run", "-o", out).stdout
    says(plan, "a.nc: time 2000-01-01 to 2000-01-02\n  b.nc", "joined: time, tas")
    assert not out.exists()


def sweep(path, minute):
    return write(
        path,
        time=("time", np.arange(3) + 60.0 * minute, {"units": "seconds since 2024-01-01"}),
        elevation=("time", np.full(3, minute + 0.5)),
        fixed_angle=("sweep", [minute + 0.5]),
        sweep_start_ray_index=("sweep", np.int32([0])),
    )


def test_a_table_without_a_coordinate_follows_the_sorted_one(tmp_path, combine):
    files = [sweep(tmp_path / f"{n}.nc", minute) for n, minute in enumerate([2, 0, 3, 2])]
    got = combine(files, "--concat sweep --concat time --overlap first")
    assert got.fixed_angle.values.tolist() == [0.5, 2.5, 3.5]
    assert got.elevation[got.sweep_start_ray_index].values.tolist() == [0.5, 2.5, 3.5]
    between = [tmp_path / "out.json", sweep(tmp_path / "late.nc", 1)]
    says(combine.fails(between, "--concat sweep --concat time"), "lies within out.json")


def test_the_odd_files_are_blamed_with_their_own_lengths(tmp_path, combine):
    files = [
        write(tmp_path / f"{n}.nc", t=("cast z", np.ones((1, z))), qc=("cast z", [[b"1"] * z]))
        for n, z in enumerate([5, 4, 4, 3, 4])
    ]
    says(combine.fails(files, "--concat cast"), "4 in 1.nc (and 2", "5 in 0.nc, and 3 in 3.nc")
    got = combine(files, "--concat cast --missing fill")
    assert got.t.count("z").values.tolist() == [5, 4, 4, 3, 4]


def test_fields_that_differ_gain_a_time_that_they_lack(tmp_path, combine):
    files = [
        write(
            tmp_path / f"{n}.nc",
            time=("time", [n], {"units": EPOCH}),
            flow=("reach", np.arange(400) + n),
            snow=("reach", np.full(400, n // 2)),
            length=("reach", np.arange(400)),
        )
        for n in range(3)
    ]
    want = joined(files, data_vars=["flow", "snow"])
    xr.testing.assert_equal(combine(files), want)
    combine(files[:2])
    xr.testing.assert_equal(combine(files[2:], "--append"), want)
    xr.testing.assert_equal(combine(files, "--concat time --keep flow"), want[["flow"]])


@pytest.mark.parametrize("starts", [(0, 1, 2, 3), (0, 0, 1, 1)])
def test_fields_gain_only_the_lone_dimensions_that_tell_files_apart(tmp_path, combine, starts):
    steps = np.arange(4) % len(set(starts))
    files = [
        write(tmp_path / f"{n}.nc", time=("time", [time]), start=("start", [start]), q=("x", [n]))
        for n, (time, start) in enumerate(zip(steps, starts, strict=True))
    ]
    q = combine(files, "--concat time --concat start").q
    assert q.dims == (("time", "x") if steps[-1] == 3 else ("time", "start", "x"))
    assert q.T.values.ravel().tolist() == [0, 1, 2, 3]


def test_a_scalar_is_spread_along_the_axis_that_it_has_elsewhere(days, combine):
    files = [
        days("a.nc", [0, 1], expver=("time", ["1", "5"])),
        days("b.nc", [2, 3], expver=("", "5")),
    ]
    assert combine(files).expver.values.tolist() == ["1", "5", "5", "5"]


def test_forecast_runs_keep_their_valid_times(days, combine):
    files = [days(f"{n}.nc", [n, n + 1, n + 2], {"init": f"2000010{n + 1}"}) for n in range(3)]
    says(combine.fails(files, "--concat time"), "forecast runs", "--per-file time")
    refusal = combine.fails(files, "--label init=attr:init")
    assert "--per-file time" in refusal
    assert "--assume-same" not in refusal
    says(combine.fails(files, "--concat time --per-file tas"), "tas is joined")
    combine(files[:2], "--label init=attr:init --per-file time")
    got = combine(files[2:], "--label init=attr:init --per-file time --append")
    parts = [xr.load_dataset(path) for path in files]
    np.testing.assert_array_equal(got.coords["time_by_init"], [part.time for part in parts])
    np.testing.assert_array_equal(got.init, [part.time.values[0] for part in parts])
    np.testing.assert_array_equal(got.tas, [part.tas for part in parts])


def test_plain_hdf5_joins_whichever_groups_a_file_has(tmp_path, hdfref, open_zarr):
    want = {}
    for n, counts in enumerate([{"a": 4, "b": 3}, {"b": 5, "c": 6}, {"a": 2, "c": 3}]):
        with h5py.File(tmp_path / f"{n}.h5", "w") as file:
            file["header/box"] = want["header/box"] = [1, 2, 3]
            for group, count in counts.items():
                file[f"{group}/xyz"] = values = np.arange(count * 3).reshape(-1, 3) + 100 * n
                want.setdefault(f"{group}/xyz", []).extend(values.tolist())
    hdfref("combine", tmp_path, "-o", tmp_path / "out.json")
    root = open_zarr(tmp_path / "out.json")
    assert {path: root[path][:].tolist() for path in want} == want
