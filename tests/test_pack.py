"""Readers see in a packed file what they see in its inputs, and libhdf5 can append to it."""

import json
import shutil
import subprocess

import h5netcdf
import h5py
import hdf5plugin
import netCDF4
import numpy as np
import pytest
import xarray as xr

PAIR = np.dtype([("id", "i4"), ("position", "f8", (2,))], align=True)
SKY = {"clear": 0, "cloudy": 1, "unknown": 255}


def write_dimensions(file):
    for name, length in {"time": None, "y": 6, "letters": 3, "spare": 7, "x": 5}.items():
        file.createDimension(name, length)
    file.createVariable("time", "f8", ("time",))[:] = np.arange(5)
    file.createVariable("x", "S1", ("x", "letters"))[:] = np.full((5, 3), b"q")
    file.createVariable("letters", "i2", ("y",))[:] = np.arange(6)
    inner = file.createGroup("outer").createGroup("inner")
    inner.createDimension("x", 2)
    inner.createVariable("inherits", "u8", ("time", "y", "x"))[:] = np.arange(60).reshape(5, 6, 2)


def write_numbers(file):
    packed = {"zlib": True, "fletcher32": True, "chunksizes": (2, 4, 2), "fill_value": -9}
    cube = file.createVariable("température", "i4", ("time", "y", "x"), **packed)
    cube[:, :4] = np.arange(100).reshape(5, 4, 5)
    cube.setncatts({"gain": np.float32(0.1), "range": np.array([1, 2], "u2"), "empty": ""})
    cube.nothing = np.array([], "i4")
    file.createVariable("big", ">f4", ("y", "x"), endian="big")[:] = np.arange(30).reshape(6, 5)
    file.createVariable("scalar", "i8", ())[...] = 2**60 + 1
    file.createVariable("unwritten", "f4", ("time", "x"), zlib=True, chunksizes=(3, 5))


def write_types(file):
    sky = file.createEnumType("u1", "sky_t", SKY)
    file.createVariable("sky", sky, ("y",), fill_value=255)[:3] = [0, 1, 0]
    file["outer"].createVariable("sky_below", sky, ("y",), fill_value=255)[1] = 1
    pairs = np.array([(i, [i, -i]) for i in range(6)], PAIR)
    file.createVariable("pairs", file.createCompoundType(PAIR, "pair_t"), ("y",))[:] = pairs
    ragged = file.createVariable("ragged", file.createVLType("i2", "row_t"), ("y",))
    names = file.createVariable("names", str, ("time",), fill_value="nobody")
    for i in range(5):
        ragged[i] = np.arange(i, dtype="i2")
        names[i] = "é" * i
    file.setncattr_string("authors", ["one", "two"])
    file.title = "every kind of thing"


@pytest.fixture
def rich(tmp_path):
    with netCDF4.Dataset(tmp_path / "rich.nc", "w") as file:
        write_dimensions(file)
        write_numbers(file)
        write_types(file)
    return tmp_path / "rich.nc"


@pytest.fixture
def crowded(tmp_path):
    """More links and attributes than a header holds, and attributes of over 64 KiB."""
    with netCDF4.Dataset(tmp_path / "crowded.nc", "w") as file:
        file.createDimension("x", 2)
        file.setncatts({f"a{-i}": i for i in range(700)})
        for i in range(700):
            file.createVariable(f"v{-i}", "i2", ("x",))[:] = [i, -i]
        file["v0"].setncatts({"text": "long " * 20_000, "numbers": np.arange(30_000)})
    return tmp_path / "crowded.nc"


@pytest.fixture
def pack(hdfref, tmp_path):
    def packed(*arguments):
        hdfref("pack", *arguments, "-o", tmp_path / "packed.nc")
        return tmp_path / "packed.nc"

    return packed


def plain(values):
    values = np.asarray(values)
    if values.dtype.kind == "O":
        return [plain(item) for item in values.flat]
    if values.dtype.names:
        return {name: plain(values[name]) for name in values.dtype.names}
    return values.dtype.str, values.tolist()


def netcdf4_view(group):
    def attributes(owner):
        return [(name, plain(owner.getncattr(name))) for name in owner.ncattrs()]

    group.set_auto_maskandscale(False)
    return {
        "attributes": attributes(group),
        "dimensions": [(d.name, d.size, d.isunlimited()) for d in group.dimensions.values()],
        "variables": [
            (name, v.dimensions, str(v.datatype), v.filters(), attributes(v), plain(v[...]))
            for name, v in group.variables.items()
        ],
        "groups": [(name, netcdf4_view(below)) for name, below in group.groups.items()],
    }


def h5netcdf_view(group):
    return {
        "dimensions": {name: (d.size, d.isunlimited()) for name, d in group.dimensions.items()},
        "variables": {
            name: (v.dimensions, v.dtype, list(v.attrs), plain(v[...]))
            for name, v in group.variables.items()
        },
        "groups": {name: h5netcdf_view(below) for name, below in group.groups.items()},
    }


def through_netcdf4(path):
    with netCDF4.Dataset(path) as file:
        return netcdf4_view(file)


def through_h5netcdf(path):
    with h5netcdf.File(path, "r") as file:
        return h5netcdf_view(file)


def run(program, *arguments):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")
    done = subprocess.run([program, *arguments], capture_output=True, text=True, check=True)
    assert not done.stderr
    return done.stdout


def through_ncdump(path):
    return run("ncdump", "-n", "file", path)


def stored_chunks(path, name):
    with h5py.File(path) as file:
        dataset = file[name].id
        corners = (dataset.get_chunk_info(i).chunk_offset for i in range(dataset.get_num_chunks()))
        return [dataset.read_direct_chunk(corner) for corner in corners]


@pytest.mark.parametrize("view", [through_netcdf4, through_h5netcdf, through_ncdump])
@pytest.mark.parametrize("source", ["rich", "crowded"])
def test_readers_see_what_they_see_in_the_input(pack, request, source, view):
    source = request.getfixturevalue(source)
    assert view(pack(source)) == view(source)


def test_h5dump_prints_the_same_values(pack, rich):
    packed = pack(rich)
    assert "DIMENSION_LIST" in run("h5dump", packed)
    for name in ["température", "pairs", "ragged", "sky", "big"]:
        dumps = [run("h5dump", "-A", "0", "-d", name, path) for path in (rich, packed)]
        assert dumps[0].split("\n")[1:] == dumps[1].split("\n")[1:]


def test_h5py_sees_scales_chunks_and_fill_values(pack, rich):
    with h5py.File(rich) as source, h5py.File(pack(rich)) as packed:
        for name in ["température", "unwritten", "big", "scalar", "outer/inner/inherits"]:
            want, got = source[name], packed[name]
            for setting in ["dtype", "chunks", "maxshape", "fillvalue", "compression"]:
                assert getattr(got, setting) == getattr(want, setting), (name, setting)
            assert [axis[0].name for axis in got.dims] == [axis[0].name for axis in want.dims]
            assert all(h5py.h5ds.is_attached(got.id, a[0].id, i) for i, a in enumerate(got.dims))


@pytest.mark.parametrize(("folder", "dim"), [("days", "time"), ("years", "time"), ("parts", "z")])
@pytest.mark.parametrize("via", [None, "refs.json", "refs.parquet"])
def test_joined_files_equal_xarray(hdfref, pack, samples, tmp_path, folder, dim, via):
    files = sorted((samples / folder).glob("*.nc"))
    arguments = [*files, "--concat", dim]
    if via:
        hdfref("combine", *arguments, "-o", tmp_path / via)
        arguments = [tmp_path / via]
    parts = [xr.load_dataset(path) for path in files]
    want = xr.concat(parts, dim, data_vars="minimal", coords="minimal", compat="equals")
    xr.testing.assert_equal(xr.load_dataset(pack(*arguments)), want)


def write_part(path, start, length, **storage):
    with netCDF4.Dataset(path, "w") as file:
        file.createDimension("time", None)
        file.createDimension("x", 300)
        file.createVariable("time", "i4", ("time",))[:] = np.arange(start, start + length)
        values = np.random.default_rng(start).integers(0, 999, (length, 300))
        storage = {"zlib": True, "chunksizes": (4, 3)} | storage
        file.createVariable("v", "f4", ("time", "x"), **storage)[:] = values
    return path


def test_only_chunks_off_the_grid_change(pack, tmp_path):
    first = write_part(tmp_path / "a.nc", 0, 8, complevel=1)
    second = write_part(tmp_path / "b.nc", 8, 6, complevel=9)
    third = write_part(tmp_path / "c.nc", 14, 2)
    packed = pack(first, second, third, "--concat", "time")
    aligned = stored_chunks(first, "v") + stored_chunks(second, "v")[:100]
    assert stored_chunks(packed, "v")[:300] == aligned
    want = np.concatenate([xr.load_dataset(path).v for path in (first, second, third)])
    np.testing.assert_array_equal(xr.load_dataset(packed).v, want)


def test_listing_needs_only_the_front(hdfref, pack, tmp_path):
    packed = pack(write_part(tmp_path / "a.nc", 0, 200))

    def listing():
        with h5py.File(packed) as file:
            chunks = []
            for name in ("time", "v"):
                file[name].id.chunk_iter(chunks.append)
            scales = [axis[0].name for axis in file["v"].dims]
        return chunks, scales, hdfref("ls", packed, "--json").stdout

    before = listing()
    front, size = min(chunk.byte_offset for chunk in before[0]), packed.stat().st_size
    assert front + sum(chunk.size for chunk in before[0]) == size
    packed.write_bytes(packed.read_bytes()[:front].ljust(size, b"\xff"))
    assert listing() == before


def append_to_rich(file):
    file["time"][5:300] = np.arange(5, 300)
    file["température"][3:300] = np.arange(297 * 30).reshape(297, 6, 5)
    file["unwritten"][7] = 1
    file["names"][1], file["names"][299] = "changed", "last"
    file["ragged"][2] = np.arange(9, dtype="i2")
    file["big"][0] = 5
    file["température"].delncattr("gain")
    file["température"].setncatts({f"new{i}": i for i in range(80)})
    file.createVariable("more_sky", file["sky"].datatype, ("y",), fill_value=255)[0] = 1
    for i in range(70):
        file.createVariable(f"new{i}", "f4", ("y", "spare"))[:] = i
    file.createGroup("added").note = "new"


def test_netcdf4_appends_as_it_does_to_the_input(pack, rich):
    packed = pack(rich)
    for path in (rich, packed):
        with netCDF4.Dataset(path, "a") as file:
            append_to_rich(file)
    assert through_netcdf4(packed) == through_netcdf4(rich)


@pytest.mark.parametrize("route", ["files", "set"])
def test_a_gap_in_a_rebased_coordinate_is_masked(hdfref, pack, samples, tmp_path, route):
    hdfref("combine", samples / "years", "-o", refs := tmp_path / "years.json")
    with netCDF4.Dataset(pack(refs if route == "set" else samples / "years"), "a") as file:
        file["time"][1097] = 1097
        assert file["time"][1095:].tolist() == [1095, None, 1097]


def test_libhdf5_adds_to_and_takes_from_dense_storage(pack, crowded):
    def edited(path):
        with h5py.File(path, "a") as file:
            for i in range(1, 690):
                del file.attrs[f"a{-i}"], file[f"v{-i}"]
            file.attrs.update({f"b{i}": np.arange(i) for i in range(1, 700)})
            file.update({f"w{i}": file["v0"] for i in range(700)})
            del file["v0"].attrs["text"]
            file["v0"].attrs.update({"more": np.arange(20_000), "small": 1})
        with h5py.File(path) as file:
            attributes = {**file.attrs, **file["w9"].attrs}
            own = {name: plain(value) for name, value in attributes.items() if name.islower()}
            return list(own.items()), list(file)

    assert edited(pack(crowded)) == edited(crowded)


def test_libhdf5_fills_and_extends_a_deep_chunk_index(pack, tmp_path):
    want = np.zeros((130, 130), "i2")
    want[:100:2] = np.arange(130)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        grid = file.create_dataset(
            "v", (100, 130), "i2", chunks=(1, 1), maxshape=(None, 130), compression="gzip"
        )
        grid[::2] = want[:100:2]
    with h5py.File(pack(tmp_path / "a.h5"), "a") as file:
        file["v"].resize(130, axis=0)
        file["v"][1::2] = want[1::2] = 7
    with h5py.File(tmp_path / "packed.nc") as file:
        np.testing.assert_array_equal(file["v"], want)


def test_hdf5_types_and_plugin_filters_become_netcdf(pack, tmp_path):
    ramp = np.arange(1000)
    want = {
        "half": ramp.astype("f2"),
        "flags": ramp % 3 == 0,
        "waves": ramp * 1j,
        "words": np.array([b"one", b"three", b""]),
        "colours": np.array([0, 1], h5py.enum_dtype({"red": 0, "green": 1}, ">i4")),
        "blobs": np.frombuffer(b"abcdef", "V3"),
    }
    filters = {"zstd": hdf5plugin.Zstd(), "lzf": {"compression": "lzf"}}
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update(want)
        for name, options in filters.items():
            want[name] = file.create_dataset(name, data=ramp, **options)[...]
    packed = pack(tmp_path / "a.h5")
    with h5py.File(packed) as file:
        assert {name: file[name][...].tolist() for name in want} == {
            name: values.tolist() for name, values in want.items()
        }
        assert {file[name].compression for name in filters} == {"gzip"}
    dump = through_ncdump(packed)
    assert all(f" {name} =" in dump for name in want)


@pytest.mark.parametrize("fill", ["", "nobody"])
def test_libhdf5_reads_strings_that_are_mostly_unwritten(pack, tmp_path, fill):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        file.createDimension("x", 12)
        file.createVariable("v", str, ("x",), chunksizes=(2,), fill_value=fill)[2] = "one"
    with h5py.File(pack(tmp_path / "a.nc")) as file:
        assert file["v"].asstr()[...].tolist() == [fill] * 2 + ["one"] + [fill] * 9


def test_what_netcdf_cannot_hold_is_named_or_skipped(hdfref, tmp_path):
    source, out = tmp_path / "a.h5", tmp_path / "out.nc"
    with h5py.File(source, "w") as file:
        file["kept"] = np.arange(3)
        file["kept"].attrs["matrix"] = np.eye(2)
        file["records"] = np.zeros(2, [("half", "f2")])
        file["long" * 70 + "/below/v"] = 1
    out.write_text("earlier")
    said = hdfref.fails("pack", source, "-o", out)
    assert all(word in said for word in ["a.h5", "matrix", "/records", "--skip-unsupported"])
    assert out.read_text() == "earlier"
    assert set(tmp_path.iterdir()) == {source, out}
    said = hdfref("pack", source, "-o", out, "--skip-unsupported").stderr
    assert "matrix" in said
    assert "/records" in said
    assert "longlong/below" in said
    assert list(xr.load_dataset(out)) == ["kept"]


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("refs.json", "use .nc"),
        ("absent/out.nc", "folder does not exist"),
        (".", "it is a folder"),
    ],
)
def test_a_wrong_output_is_refused_before_any_input_is_read(hdfref, tmp_path, out, cause):
    (tmp_path / "refs.json").write_text("earlier")
    assert cause in hdfref.fails("pack", "refs.json", "absent.nc", "-o", out, cwd=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_a_source_that_changed_leaves_no_output(hdfref, tmp_path):
    source = write_part(tmp_path / "a.nc", 0, 8)
    hdfref("index", source, "-o", tmp_path / "refs.json")
    write_part(source, 0, 40)
    assert "changed" in hdfref.fails("pack", tmp_path / "refs.json", "-o", tmp_path / "out.nc")
    assert {path.name for path in tmp_path.iterdir()} == {"a.nc", "refs.json"}


def test_a_file_past_4_gib(pack, tmp_path):
    rows, row = 65, np.arange(2**23, dtype="<f8")
    row.tofile(tmp_path / "row.bin")
    (row + 1).tofile(tmp_path / "last.bin")
    array = {"zarr_format": 2, "shape": [rows, row.size], "chunks": [1, row.size], "dtype": "<f8"}
    array |= {"fill_value": None, "order": "C", "filters": None, "compressor": None}
    refs = {f"v/{i}.0": [str(tmp_path / "row.bin"), 0, row.nbytes] for i in range(rows - 1)}
    refs[f"v/{rows - 1}.0"] = [str(tmp_path / "last.bin"), 0, row.nbytes]
    refs |= {".zgroup": {"zarr_format": 2}, "v/.zarray": array}
    (tmp_path / "refs.json").write_text(json.dumps({"version": 1, "refs": refs}))
    packed = pack(tmp_path / "refs.json")
    try:
        with h5py.File(packed) as file:
            assert file["v"].id.get_chunk_info(rows - 1).byte_offset > 2**32
            np.testing.assert_array_equal(file["v"][-2:], [row, row + 1])
    finally:
        packed.unlink()


def test_dimensions_keep_their_order(hdfref, tmp_path):
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as nc:
        for name in "cab":
            nc.createDimension(name, 2)
        nc.createVariable("b", "i4", ("b",))[:] = [1, 2]
        nc.createVariable("c", "i4", ("c",))[:] = [3, 4]
    hdfref("pack", tmp_path / "a.nc", "-o", tmp_path / "packed.nc")
    with netCDF4.Dataset(tmp_path / "packed.nc") as packed:
        assert list(packed.dimensions) == ["c", "a", "b"]
