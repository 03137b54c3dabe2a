"""Through the references of one file, xarray sees what it sees through netCDF4."""

import json

import h5py
import netCDF4
import numpy as np
import pytest
import xarray as xr


@pytest.fixture
def path(tmp_path):
    return tmp_path / "input.nc"


@pytest.fixture(params=[0, 1024], ids=["referenced", "inlined"])
def index(request, hdfref, path):
    def indexed(*flags):
        refs = path.with_suffix(".json")
        hdfref("index", path, "-o", refs, "--inline-below", request.param, *flags)
        return refs

    return indexed


@pytest.fixture
def assert_like_netcdf4(index, load_refs, path):
    def check():
        refs = index()
        for name, wanted in xr.open_groups(path, engine="netcdf4").items():
            found = load_refs(refs, group=name.strip("/"))
            xr.testing.assert_identical(found, wanted.load())
            assert list(found.attrs) == list(wanted.attrs)

    return check


def put(group, name, dimensions, values, **options):
    values = np.asarray(values)
    variable = group.createVariable(name, values.dtype, dimensions, **options)
    variable[tuple(slice(length) for length in values.shape)] = values
    return variable


def ramp(*shape, dtype="f4"):
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


def test_dimensions_with_and_without_coordinates(path, assert_like_netcdf4):
    with netCDF4.Dataset(path, "w") as file:
        for name, length in {"y": 3, "x": 3, "site": 2, "letters": 4}.items():
            file.createDimension(name, length)
        put(file, "x", ("x",), ramp(3))
        put(file, "y", ("site",), ramp(2))
        put(file, "site", ("site", "letters"), np.array([b"abcd", b"ef"]).view("S1").reshape(2, 4))
        put(file, "field", ("y", "x"), ramp(3, 3))
        inner = file.createGroup("outer/inner")
        inner.createDimension("x", 5)
        put(inner, "shadowed", ("y", "x"), ramp(3, 5))
    assert_like_netcdf4()


@pytest.mark.parametrize("fill", [None, False, -9])
def test_variables_shorter_than_their_dimensions(path, assert_like_netcdf4, fill):
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time", None)
        file.createDimension("level", 5)
        options = {"chunksizes": (4, 2), "compression": "zlib"}
        put(file, "long", ("time", "level"), ramp(11, 5), **options)
        put(
            file,
            "short",
            ("time", "level"),
            ramp(5, 5, dtype="i2"),
            fill_value=fill or None,
            **options,
        )
        put(file, "row", ("time",), ramp(3), fill_value=fill, chunksizes=(4,))
        file.createVariable("unwritten", "i1", ("time",), fill_value=fill)
        file.createVariable("words", str, ("time",))[1] = "one"
    assert_like_netcdf4()


def test_a_variable_short_on_its_second_axis(path, index, load_refs):
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("x", 5)
        file.createDimension("time", None)
        put(file, "long", ("time",), ramp(9))
        put(file, "short", ("x", "time"), ramp(5, 3), chunksizes=(2, 2), fill_value=-1)
    wanted = np.pad(ramp(5, 3), ((0, 0), (0, 6)), constant_values=np.nan)
    np.testing.assert_array_equal(load_refs(index())["short"], wanted)


@pytest.mark.parametrize(
    "kind", ["NETCDF4", "NETCDF4_CLASSIC", "NETCDF3_CLASSIC", "NETCDF3_64BIT_DATA"]
)
def test_attributes_and_records_in_every_format(path, assert_like_netcdf4, kind):
    with netCDF4.Dataset(path, "w", format=kind) as file:
        file.setncatts({f"note{n}": n for n in range(12, 0, -1)})
        file.setncatts({"empty": "", "text": "é\0x", "pair": np.float64([0.5, np.nan])})
        file.createDimension("time", None)
        file.createDimension("x", 3)
        put(file, "time", ("time",), ramp(4, dtype="i2")).units = "days since 2000-01-01"
        put(file, "odd", ("time", "x"), ramp(4, 3, dtype="i1"), fill_value=5)
        put(file, "scalar", (), np.float64(2))
    assert_like_netcdf4()


def test_netcdf3_names_with_slashes_stay_variables(path, hdfref, index, load_refs, tmp_path):
    with netCDF4.Dataset(path, "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension("xQy", 3)
        for number, name in enumerate(["xQy", "m", "mQs", "Q"]):
            put(file, name, ("xQy",), ramp(3, dtype="i2") + number)
    # netCDF reads such names, but only other libraries write them.
    path.write_bytes(path.read_bytes().replace(b"Q", b"/"))
    with xr.open_dataset(path, engine="netcdf4") as stored:
        want = stored.rename({it: it.replace("/", "%2F") for it in stored.variables}).load()
    xr.testing.assert_equal(load_refs(index()), want)
    hdfref("pack", path, "-o", tmp_path / "packed.nc")
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "packed.nc"), want)
    for name in ("m/s", "m%2Fs"):
        assert json.loads(hdfref("read", path, name).stdout) == want["m%2Fs"].values.tolist()


@pytest.mark.parametrize("names", [(b"\xff", b"%FF"), (b"/", b"%2F")])
def test_netcdf3_names_that_would_become_one_are_refused(path, hdfref, tmp_path, names):
    with netCDF4.Dataset(path, "w", format="NETCDF3_CLASSIC") as file:
        file.createDimension("x", 3)
        for name in ("AQQ", "BBBQQ"):
            put(file, name, ("x",), ramp(3, dtype="i2"))
    renamed = path.read_bytes().replace(b"AQQ", names[0] + b"QQ").replace(b"BBB", names[1])
    path.write_bytes(renamed)
    assert "that of another" in hdfref.fails("index", path, "-o", tmp_path / "refs.json")


def test_plain_hdf5_without_groups_gets_netcdfs_made_up_dimensions(path, assert_like_netcdf4):
    with h5py.File(path, "w") as file:
        file["square"] = ramp(3, 3)
        file["cube"] = ramp(2, 3, 2)
        file["line"] = ramp(3)
        file.create_dataset("growing", data=ramp(3), maxshape=(None,))
        file.create_dataset("x", data=ramp(4)).make_scale()
        file["takes_x"] = ramp(4, 4)
        file["alias"] = h5py.SoftLink("/cube")
    assert_like_netcdf4()


def test_a_scale_of_another_length_is_not_believed(path, index, load_refs):
    with h5py.File(path, "w") as file:
        file.create_dataset("x", data=ramp(4), maxshape=(None,)).make_scale()
        file.create_dataset("v", data=ramp(2)).dims[0].attach_scale(file["x"])
    found = load_refs(index())
    assert found["v"].dims != ("x",)
    np.testing.assert_array_equal(found["v"], ramp(2))


def test_a_group_brings_the_coordinates_that_it_inherits(path, index, load_refs, hdfref):
    with netCDF4.Dataset(path, "w") as file:
        for name in ("used", "unused"):
            file.createDimension(name, 2)
            put(file, name, (name,), ramp(2) + 5)
        put(file.createGroup("a/b"), "v", ("used",), ramp(2))
        put(file.createGroup("ab"), "other", ("used",), ramp(2))
    found = load_refs(index("--group", "a/b/"))
    xr.testing.assert_identical(found, xr.Dataset({"v": ("used", [0, 1])}, {"used": [5, 6]}))
    assert "/a/c" in hdfref.fails("index", path, "--group", "a/c", "-o", path.with_name("no.json"))


def test_what_cannot_be_read_is_an_error_or_is_listed(path, hdfref, load_refs):
    with h5py.File(path, "w") as file:
        file["kept"] = ramp(2)
        file["linked"] = h5py.ExternalLink("absent.h5", "/v")
    refs = path.with_suffix(".json")
    message = hdfref.fails("index", path, "-o", refs)
    assert "/linked" in message and "absent.h5" in message and not refs.exists()
    assert "/linked" in hdfref("index", path, "-o", refs, "--skip-unsupported").stderr
    assert list(load_refs(refs)) == ["kept"]
