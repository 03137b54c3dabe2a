"""Encodings, times and attributes that differ, against xarray combining the decoded files."""

import re

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr
from combining import EPOCH, joined, says, write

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


RECORD = np.dtype([("a", "i2"), ("b", "f4")])
UNMENDED = {
    "real masks": ("c8", "missing_value", [-9.0, 7.0]),
    "complex masks": ("c8", "_FillValue", [np.complex64(-9), np.complex64(7)]),
    "a mask in one": ("c16", "_FillValue", [np.complex128(-9), None]),
    "packing": ("c8", "scale_factor", [2.0, 3.0]),
    "records": (RECORD, "_FillValue", list(np.array([-9, 7]).astype(RECORD))),
}


def with_attribute(folder, dtype, name, values):
    """For each of `values`, a file whose variable has it as the attribute `name`."""
    files = [folder / f"{n}.h5" for n in range(len(values))]
    for n, (path, value) in enumerate(zip(files, values, strict=True)):
        with h5py.File(path, "w") as file:
            file.create_dataset("time", data=np.arange(3) + 3 * n).make_scale("time")
            file["v"] = np.array([1, -9, 7]).astype(dtype)
            file["v"].dims[0].attach_scale(file["time"])
            file["v"].attrs.update({} if value is None else {name: value})
    return files


@pytest.mark.parametrize(("dtype", "name", "values"), UNMENDED.values(), ids=UNMENDED)
def test_codings_that_cannot_be_mended_are_refused(tmp_path, combine, dtype, name, values):
    files = with_attribute(tmp_path, dtype, name, values)
    message = combine.fails(files, "--concat time")
    says(message, name, "0.h5", "1.h5")
    way_out = re.search(r"--(set|drop)-attr \S+", message)[0].replace("'", "")
    assert combine(files, f"--concat time {way_out}").v.shape == (6,)


@pytest.mark.parametrize("name", ["missing_value", "_FillValue"])
def test_complex_numbers_keep_a_mask_that_they_share(tmp_path, combine, name):
    files = with_attribute(tmp_path, "c8", name, [np.complex64(-9) if name[0] == "_" else -9.0] * 2)
    want = xr.concat([xr.load_dataset(it, engine="h5netcdf") for it in files], "time")
    assert want.v.isnull().sum() == 2
    xr.testing.assert_equal(combine(files, "--concat time"), want)
