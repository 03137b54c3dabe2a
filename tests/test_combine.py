"""Each flag and rule of combine, against xarray combining the decoded files."""

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr

MINIMAL = {"data_vars": "minimal", "coords": "minimal", "compat": "override"}
EPOCH = "days since 2000-01-01"


def write(path, attrs=None, **variables):
    """Each variable is (dimensions, stored values) or (dimensions, stored values, attributes)."""
    with netCDF4.Dataset(path, "w") as nc:
        nc.setncatts(attrs or {})
        for name, (dims, values, *rest) in variables.items():
            dims, values, own = dims.split(), np.asarray(values), dict(*rest)
            for dim, size in zip(dims, values.shape, strict=True):
                if dim not in nc.dimensions:
                    nc.createDimension(dim, size)
            text = values.dtype.kind == "U"
            dtype, fill = str if text else values.dtype, own.pop("_FillValue", None)
            var = nc.createVariable(
                name, dtype, dims, fill_value=fill, zlib=bool(dims) and not text
            )
            var.set_auto_maskandscale(False)
            var.setncatts(own)
            if values.size:
                var[...] = values.astype(object) if text else values
    return path


@pytest.fixture
def days(tmp_path):
    """Writes a file with tas(time, x), whose values no other file has."""

    def written(name, steps, attrs=None, **variables):
        tas = 100 * len(list(tmp_path.glob("*.nc"))) + np.arange(2 * len(steps), dtype="f4")
        usual = {
            "time": ("time", np.asarray(steps, "f8"), {"units": EPOCH}),
            "x": ("x", [10.0, 20.0]),
            "tas": ("time x", tas.reshape(-1, 2), {"units": "K"}),
        }
        return write(tmp_path / name, attrs, **usual | variables)

    return written


@pytest.fixture
def combine(hdfref, load_refs, tmp_path):
    """Combines files with flags given as one string; `.notes` and `.fails` give its stderr."""

    class Combine:
        def __call__(self, files, flags="", out="out.json", **options):
            self.notes = hdfref("combine", *files, *flags.split(), "-o", tmp_path / out).stderr
            return load_refs(tmp_path / out, **options)

        def fails(self, files, flags=""):
            message = hdfref.fails("combine", *files, *flags.split(), "-o", tmp_path / "no.json")
            assert not (tmp_path / "no.json").exists()
            return message

    return Combine()


def joined(files, dim="time", **options):
    parts = [xr.load_dataset(path) for path in files]
    return xr.concat(parts, dim, **{"join": "exact"} | MINIMAL | options)


def stacked(files, dim, labels):
    return joined(files, xr.DataArray(labels, dims=dim, name=dim), data_vars="all").sortby(dim)


def says(message, *words):
    assert all(word in message for word in words), message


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


ENCODINGS = {
    "fill values": (("i2", {"_FillValue": -1}), ("i2", {"_FillValue": 7})),
    "fill in one": (("i2", {}), ("i2", {"_FillValue": 7})),
    "missing value": (("f4", {"_FillValue": 7}), ("f8", {"missing_value": -1.0})),
    "packed in one": (("f4", {"_FillValue": -1}), ("i2", {"scale_factor": 0.1, "_FillValue": 7})),
    "single packing": (
        ("i2", {"scale_factor": np.float32(0.1), "add_offset": np.float32(3.3)}),
        ("i1", {"scale_factor": np.float32(0.3), "_Unsigned": "true", "_FillValue": -1}),
    ),
    "unsigned": (("i1", {"_Unsigned": "true"}), ("i2", {})),
    "byte order": ((">i4", {}), ("<u2", {})),
}


@pytest.mark.filterwarnings("ignore:endian-ness")
@pytest.mark.parametrize("encodings", ENCODINGS.values(), ids=ENCODINGS)
def test_encodings_are_mended(days, combine, encodings):
    files = [
        days(f"{n}.nc", np.arange(3) + 3 * n, v=("time", np.array([-1, 7, 9]).astype(dtype), attrs))
        for n, (dtype, attrs) in enumerate(encodings)
    ]
    xr.testing.assert_equal(combine(files, "--concat time"), joined(files))


def test_dimension_order_and_text_widths_are_mended(days, combine):
    def chars(text):
        return f"time string{len(text)}", np.array([text], "S").view("S1").reshape(1, -1)

    files = [
        days("a.nc", [0], version=chars("v1")),
        days("b.nc", [1], version=chars("final"), tas=("x time", [[5], [6]], {"units": "kelvin"})),
    ]
    xr.testing.assert_equal(combine(files, "--concat time"), joined(files))


@pytest.mark.parametrize(
    "calendar", ["standard", "proleptic_gregorian", "julian", "noleap", "all_leap", "360_day"]
)
def test_times_and_their_bounds_are_rebased_exactly(days, combine, calendar):
    def part(name, units, steps):
        clock = {"units": units, "calendar": calendar}
        return days(
            name,
            steps,
            time=("time", steps, clock | {"bounds": "bnds"}),
            bnds=("time nv", np.add.outer(steps, [-0.01, 0.01])),
            seen=("time", np.int32([3, 4]), clock),
        )

    files = [
        part("a.nc", "days since 1900-02-28", [0.1, 1.7]),
        part("b.nc", "hours since 2020-03-01 06:00", [1 / 3, 50.0]),
    ]
    xr.testing.assert_equal(combine(files, "--concat time"), joined(files))


def test_missing_times_stay_missing(days, combine):
    files = [
        days(f"{n}.nc", [2 * n, 2 * n + 1], seen=("time", np.int16([-1, 4]), attrs))
        for n in range(2)
        for attrs in [{"units": f"seconds since {2000 + n}-01-01", "_FillValue": -1}]
    ]
    xr.testing.assert_equal(combine(files, "--concat time"), joined(files))


def test_durations_in_the_units_that_xarray_picks(tmp_path, combine):
    files = [tmp_path / f"{hours}.nc" for hours in (6, 48)]
    for path in files:
        step = np.array([path.stem], int).astype("m8[h]").astype("m8[ns]")
        xr.Dataset({"v": ("step", [len(path.stem)])}, {"step": step}).to_netcdf(path)
    xr.testing.assert_equal(combine(files, "--concat step"), joined(files, "step"))


@pytest.mark.parametrize("dtype", ["i2", "i4", "f4", "u8"])
def test_a_time_that_was_never_written_is_refused(days, combine, dtype):
    steps = np.array([1, netCDF4.default_fillvals[dtype]], dtype)
    files = [days("a.nc", [0]), days("b.nc", steps, time=("time", steps, {"units": EPOCH}))]
    says(combine.fails(files, "--concat time"), "step 1 of b.nc has no label")


def test_indexed_ragged_arrays_are_shifted(tmp_path, combine):
    files = [
        write(
            tmp_path / f"{n}.nc",
            station=("station", stations),
            index=("obs", np.int8([1, 0, 1]), {"instance_dimension": "station"}),
        )
        for n, stations in enumerate((["Oslo", "Nuuk"], ["Bergen", "Oslo"]))
    ]
    says(combine.fails(files, "--concat obs --concat station"), "Oslo")
    for flags in ("--overlap first", "--order-by given"):
        got = combine(files, f"--concat obs --concat station {flags}")
        want = [part.station.values[part["index"]] for part in map(xr.load_dataset, files)]
        assert got.station.values[got["index"]].tolist() == np.concatenate(want).tolist()


def test_contiguous_ragged_arrays_follow_their_features(tmp_path, combine):
    files = [
        write(
            tmp_path / f"{first}.nc",
            cast=("cast", [first, first + 1]),
            size=("cast", [1, 2], {"sample_dimension": "obs"}),
            salt=("obs", np.arange(3.0) + 10 * first),
        )
        for first in (2, 0)
    ]
    says(combine.fails(files, "--concat cast"), "size", "--concat obs")
    parts = [xr.load_dataset(path) for path in files[::-1]]
    tables = {"size": "cast", "salt": "obs"}
    want = xr.merge(xr.concat([part[name] for part in parts], dim) for name, dim in tables.items())
    xr.testing.assert_equal(combine(files, "--concat cast --concat obs"), want)


def test_disputed_attributes_are_listed_and_left_out(days, combine):
    files = [days(f"{n}.nc", [n], {"title": "t", "id": f"run {n}"}) for n in range(2)]
    assert combine(files, "--concat time").attrs == {"title": "t"}
    says(combine.notes, "left out: id")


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


@pytest.mark.parametrize("kind", ["M8", "m8"])
def test_nat_stays_missing_when_times_are_rebased(tmp_path, combine, kind):
    files = [tmp_path / f"{n}.nc" for n in range(2)]
    for n, (path, unit) in enumerate(zip(files, ["s", "ms"], strict=True)):
        when = np.array([10**9 * n + 1, "NaT", 10**9 * n + 4], f"{kind}[{unit}]")
        xr.Dataset({"when": ("obs", when.astype(f"{kind}[ns]"))}).to_netcdf(path)
    xr.testing.assert_equal(combine(files, "--concat obs"), joined(files, "obs"))


RANGE = {"valid_range": np.int16([0, 100])}
RANGES = {
    "packing": [("i2", RANGE | {"scale_factor": 0.5}), ("i2", RANGE | {"scale_factor": 0.25})],
    "limits": [("i2", RANGE), ("i2", {"valid_max": np.int16(300)})],
    "in one": [("f4", {"valid_min": np.float32(0)}), ("f4", {})],
    "types": [("i2", RANGE | {"_FillValue": 7}), ("i4", {"valid_range": np.int32([-5, 100])})],
    "unsigned": [
        ("i2", {"_Unsigned": "true", "valid_range": np.int16([8, -6]), "_FillValue": 1}),
        ("u2", {"valid_range": np.uint16([8, 65530]), "_FillValue": 2}),
    ],
    "epochs": [("i2", RANGE | {"units": EPOCH}), ("i2", RANGE | {"units": "d since 2000-1-1 0:1"})],
}


@pytest.mark.parametrize("case", RANGES)
def test_values_outside_the_valid_range_stay_missing(days, hdfref, tmp_path, case):
    def read(path):
        with netCDF4.Dataset(path) as nc:
            return nc["v"][:]

    stored = np.array([-2, 7, 50, 200, 400])
    files = [
        days(f"{n}.nc", np.arange(5) + 5 * n, v=("time", stored.astype(dtype), attrs))
        for n, (dtype, attrs) in enumerate(RANGES[case])
    ]
    hdfref("pack", *files, "--concat", "time", "-o", tmp_path / "all.nc")
    got, want = read(tmp_path / "all.nc"), np.ma.concatenate([read(path) for path in files])
    assert np.ma.getmaskarray(got).tolist() == want.mask.tolist()
    assert case == "epochs" or got.tolist() == want.tolist()


def test_missing_strings_stay_missing(days, hdfref, tmp_path):
    files = [
        days("a.nc", [0, 1], site=("time", ["?", "-"], {"_FillValue": "?"})),
        days("b.nc", [2, 3], site=("time", ["Oslo", "n/a"], {"_FillValue": "n/a"})),
        days("c.nc", [4]),
    ]
    hdfref("pack", *files, "--concat", "time", "--missing", "fill", "-o", tmp_path / "all.nc")
    site = xr.load_dataset(tmp_path / "all.nc").site
    assert site.fillna("none").values.tolist() == ["none", "-", "Oslo", "none", "none"]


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


def test_other_quantities_are_refused_and_other_comments_are_not(days, combine):
    def files(name, *texts):
        return [
            days(f"{n}.nc", [n], v=("time", [1.0], {name: text} if text else {}))
            for n, text in enumerate(texts)
        ]

    odd = files("standard_name", None, "sea_ice", "snow", "snow")
    says(combine.fails(odd), '"sea_ice" in 1.nc', "--set-attr v:standard_name=snow")
    says(combine.fails(files("cell_methods", "time: mean", "time: sum")), "different quantities")
    combine(files("cell_methods", "time: mean (interval: 1 h)", "time: mean"))


@pytest.mark.parametrize("steps", [1, 3])
def test_numbers_that_differ_are_kept_for_each_file(days, combine, tmp_path, steps):
    slopes = [0.5, 0.25, 2.0, 4.0]
    files = [
        days(f"{n}.nc", np.arange(steps) + steps * n, v=("time", [1] * steps, {"Slope": slope}))
        for n, slope in enumerate(slopes)
    ]
    want = {"Slope_by_time": slopes}
    if steps > 1:
        want["Slope_starts_along_time"] = [0, 3, 6, 9]
    assert combine(files[::-1]).v.attrs == want
    combine(files[0::2], out="even.json")
    combine([tmp_path / "even.json", files[1]])
    assert combine(files[3:], "--append").v.attrs == want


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


def test_bounds_whose_units_name_no_epoch_move_with_their_times(days, combine):
    files = [
        days(
            f"{n}.nc",
            [0.5],
            time=("time", [0.5], {"units": f"days since 2000-01-0{n + 1}", "bounds": "bnds"}),
            bnds=("time nv", [[0, 24]], {"units": "hours"}),
        )
        for n in range(2)
    ]
    assert combine(files).bnds.dt.day.values.tolist() == [[1, 2], [2, 3]]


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
