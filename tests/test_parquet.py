"""Kerchunk Parquet: fsspec reads what hdfref writes, and hdfref reads what others write."""

import base64
import json

import h5py
import kerchunk.df
import kerchunk.hdf
import netCDF4
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import virtualizarr
import xarray as xr
from obspec_utils.registry import ObjectStoreRegistry
from obstore.store import LocalStore
from virtualizarr.parsers import HDFParser


@pytest.fixture
def source(tmp_path):
    """Stored, missing and inline chunks, and a variable with no data."""
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        file.createDimension("y", 40)
        file.createDimension("x", 60)
        file.createVariable("x", "f8", ("x",))[:] = np.arange(60)
        file.createVariable("crs", "i4", (), fill_value=-1)
        v = file.createVariable("v", "f4", ("y", "x"), chunksizes=(8, 30), fill_value=np.nan)
        v[:, :30] = np.arange(1200).reshape(40, 30)
        v[32:, 30:] = 7
        v.limit = np.inf
    return tmp_path / "a.nc"


@pytest.fixture
def refs(hdfref, source):
    hdfref("index", source, "-o", source.with_name("refs.parquet"))
    return source.with_name("refs.parquet")


@pytest.fixture
def convert(hdfref, tmp_path):
    def converted(refs, name="converted.json"):
        hdfref("convert", refs, "-o", tmp_path / name)
        return tmp_path / name

    return converted


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_fsspec_reads_the_values(refs, source, load_refs):
    xr.testing.assert_identical(load_refs(refs), xr.load_dataset(source))


def test_converting_both_ways_changes_nothing(refs, source, convert, load_refs):
    as_json = convert(refs)
    xr.testing.assert_identical(load_refs(as_json), xr.load_dataset(source))
    assert contents(convert(as_json, "again.parquet")) == contents(refs)


def test_many_tables_joined_along_the_last_axis(hdfref, tmp_path, convert, open_zarr):
    want = np.arange(500 * 420, dtype="i4").reshape(500, 420)
    for part in range(2):
        columns = np.arange(210 * part, 210 * (part + 1))
        dataset = xr.Dataset({"v": (("y", "x"), want[:, columns])}, {"x": columns})
        dataset.to_netcdf(tmp_path / f"{part}.nc", encoding={"v": {"chunksizes": (1, 1)}})
    refs = tmp_path / "refs.parquet"
    hdfref("combine", tmp_path / "0.nc", tmp_path / "1.nc", "--concat", "x", "-o", refs)
    assert len(list((refs / "v").iterdir())) == 3
    where = np.unravel_index([0, 209, 210, 99_999, 100_000, 200_000, want.size - 1], want.shape)
    np.testing.assert_array_equal(open_zarr(refs)["v"].vindex[where], want[where])
    assert contents(convert(refs, "again.parquet") / "v") == contents(refs / "v")


def test_inline_bytes_that_look_like_base64_stay_as_they_are(hdfref, tmp_path, convert, open_zarr):
    want = np.frombuffer(b"base64:QUJD", "u1")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["v"] = want
    refs = tmp_path / "refs.parquet"
    hdfref("index", tmp_path / "a.h5", "-o", refs)
    np.testing.assert_array_equal(open_zarr(refs)["v"][:], want)
    inline = json.loads(convert(refs).read_text())["refs"]["v/0"]
    assert base64.b64decode(inline.removeprefix("base64:")) == want.tobytes()


def test_names_stay_inside_the_folder(hdfref, tmp_path, open_zarr):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["../v"] = np.arange(3)
    hdfref("index", tmp_path / "a.h5", "-o", tmp_path / "refs.parquet")
    assert {path.name for path in tmp_path.iterdir()} == {"a.h5", "refs.parquet"}
    assert open_zarr(tmp_path / "refs.parquet")["%2E%2E/v"][:].tolist() == [0, 1, 2]


@pytest.mark.parametrize(("name", "length"), [("sparse", 2**40), (".zone", 2000)])
def test_what_only_json_holds_is_refused(hdfref, tmp_path, name, length):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset(name, (length,), "i4", chunks=(1,))[5] = 1
    said = hdfref.fails("index", tmp_path / "a.h5", "-o", tmp_path / "refs.parquet")
    assert name in said
    assert ".json" in said
    assert [path.name for path in tmp_path.iterdir()] == ["a.h5"]


def by_kerchunk(source, out):
    translated = kerchunk.hdf.SingleHdf5ToZarr(str(source), inline_threshold=500).translate()
    kerchunk.df.refs_to_dataframe(translated, str(out), record_size=4)


def by_virtualizarr(source, out):
    registry = ObjectStoreRegistry({"file://": LocalStore()})
    options = {"parser": HDFParser(), "registry": registry, "drop_variables": ["crs"]}
    with virtualizarr.open_virtual_dataset(source.as_uri(), **options) as dataset:
        dataset.vz.to_kerchunk(str(out), format="parquet")


@pytest.mark.parametrize("write", [by_kerchunk, by_virtualizarr])
def test_sets_of_other_writers_are_inputs(source, tmp_path, convert, load_refs, write):
    write(source, tmp_path / "theirs.parquet")
    got = load_refs(convert(tmp_path / "theirs.parquet"))
    xr.testing.assert_equal(got.v, xr.load_dataset(source).v)


@pytest.mark.parametrize("compression", ["none", "snappy", "zstd"])
@pytest.mark.parametrize("pages", ["1.0", "2.0"])
def test_other_variants_of_parquet_are_read(refs, convert, compression, pages):
    want = convert(refs).read_bytes()
    metadata = json.loads((refs / ".zmetadata").read_text())
    for node in metadata["hdfref"]["nodes"]:
        node.pop("tables", None)
    (refs / ".zmetadata").write_text(json.dumps(metadata))
    for path in refs.rglob("*.parq"):
        table = pq.read_table(path)
        table = table.set_column(1, "offset", table["offset"].cast(pa.int32()))
        pq.write_table(table, path, 3, compression=compression, data_page_version=pages)
    assert convert(refs).read_bytes() == want


def remove(path):
    path.unlink()


def cut(path):
    path.write_bytes(path.read_bytes()[:-20])


def drop_rows(path):
    pq.write_table(pq.read_table(path)[:5], path)


def drop_offsets(path):
    pq.write_table(pq.read_table(path).drop_columns("offset"), path)


@pytest.mark.parametrize("damage", [remove, cut, drop_rows, drop_offsets])
def test_a_damaged_table_is_an_error(hdfref, refs, tmp_path, damage):
    damage(refs / "v/refs.0.parq")
    assert "refs.0.parq" in hdfref.fails("convert", refs, "-o", tmp_path / "out.json")
    assert not (tmp_path / "out.json").exists()


def test_a_table_that_another_writer_lacks_is_never_silent(hdfref, source, tmp_path):
    theirs, out = tmp_path / "theirs.parquet", tmp_path / "out.json"
    by_kerchunk(source, theirs)
    assert "crs/refs.0.parq" in hdfref("convert", theirs, "-o", out).stderr
    (theirs / "v/refs.1.parq").unlink()
    assert "v/refs.1.parq" in hdfref.fails("convert", theirs, "-o", out)


def test_keys_cannot_lead_out_of_the_folder(hdfref, refs, tmp_path):
    (refs / "v").rename(tmp_path / "v")
    metadata = refs / ".zmetadata"
    metadata.write_text(metadata.read_text().replace('"v/.z', '"../v/.z'))
    assert "leads out" in hdfref.fails("convert", refs, "-o", tmp_path / "out.json")
