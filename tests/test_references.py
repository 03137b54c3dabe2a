"""Reference sets, opened with stock zarr and xarray and compared with netCDF4 and h5py."""

import json
import os
import re
import shutil

import h5py
import hdf5plugin
import netCDF4
import numpy as np
import pytest
import xarray as xr
import zarr
from kerchunk.combine import MultiZarrToZarr
from kerchunk.hdf import SingleHdf5ToZarr

MINIMAL = {"data_vars": "minimal", "coords": "minimal", "compat": "override"}


def joined(files):
    return xr.concat([xr.load_dataset(path) for path in sorted(files)], "time", **MINIMAL)


def chunks_of(refs, name):
    entries = json.loads(refs.read_text())["refs"]
    return [ref for key, ref in entries.items() if re.match(rf"{name}/(c/)?\d", key)]


def noise(shape, dtype="f4"):
    return (1000 * np.random.default_rng(0).random(shape)).astype(dtype)


def uneven_files(folder, lengths=(40, 41, 40), **storage):
    """Incompressible steps of 64 KiB, in files whose lengths no chunk divides."""
    files, start = [], 0
    for length in lengths:
        files.append(folder / f"from_{start:04}.nc")
        values = noise((start + length, 128, 128))[start:]
        part = xr.Dataset({"v": (("time", "y", "x"), values)}, {"time": start + np.arange(length)})
        part.to_netcdf(files[-1], encoding={"v": storage})
        start += length
    return files


def test_the_main_job_opens_with_the_kerchunk_engine(hdfref, samples, tmp_path):
    files = list((samples / "days").iterdir())
    said = hdfref("combine", *files, "--concat", "time", "-o", tmp_path / "all.json").stderr
    assert 'engine="kerchunk"' in said
    xr.testing.assert_identical(
        xr.load_dataset(f"{tmp_path}/all.json", engine="kerchunk"), joined(files)
    )
    assert all(isinstance(ref, list) for ref in chunks_of(tmp_path / "all.json", "tas"))


@pytest.mark.parametrize("flags", [[], ["--zarr", 3], ["--inline-below", 0]])
@pytest.mark.parametrize("name", ["all.json", "all.parquet"])
def test_the_printed_call_opens_the_result(hdfref, samples, tmp_path, name, flags):
    if name.endswith("parquet") and 3 in flags:
        assert "--zarr 2" in hdfref.fails(
            "combine", samples / "years", "-o", tmp_path / name, *flags
        )
        return
    said = hdfref("combine", samples / "years", "-o", tmp_path / name, *flags).stderr
    *setup, call = [line.strip() for line in said.split("wrote ")[1].splitlines()[1:]]
    with zarr.config.set({"array.rectilinear_chunks": False}):
        exec("\n".join(setup), {"zarr": zarr})
        opened = eval(call, {"xarray": xr}).load()
    xr.testing.assert_equal(opened, joined((samples / "years").iterdir()))


def test_a_tiny_coordinate_is_inline_and_shrunk(hdfref, samples, tmp_path):
    hdfref("index", samples / "days/day_3.nc", "-o", tmp_path / "day.json")
    assert chunks_of(tmp_path / "day.json", "time") == ["base64:AAAAAAAAAEA="]  # 2.0


def test_large_copies_go_to_a_sidecar_named_after_its_content(hdfref, load_refs, tmp_path):
    files = uneven_files(tmp_path, zlib=True, chunksizes=(16, 128, 128))
    refs = tmp_path / "all.json"
    hdfref("combine", *files, "--zarr", 3, "-o", refs)
    first, (sidecar,) = refs.read_bytes(), tmp_path.glob("all.json.*.bin")
    assert [ref[0] for ref in chunks_of(refs, "v")].count(str(sidecar)) == 2
    xr.testing.assert_equal(load_refs(refs), joined(files))

    hdfref("combine", *reversed(files), "--zarr", 3, "--jobs", 1, "-o", refs)
    assert json.loads(refs.read_bytes())["refs"] == json.loads(first)["refs"]
    hdfref("combine", *files[1:], "--zarr", 3, "-o", refs)
    assert len(list(tmp_path.glob("all.json.*.bin"))) == 2
    refs.write_bytes(first)
    xr.testing.assert_equal(load_refs(refs), joined(files))


def test_past_the_cap_nothing_is_written_and_the_runs_are_named(hdfref, tmp_path):
    files = uneven_files(tmp_path, (32, 16, 25, 16), zlib=True, chunksizes=(16, 128, 128))
    said = hdfref.fails("combine", *files, "--max-copy", "100KiB", "-o", tmp_path / "all.json")
    assert "/v" in said and "from_0000.nc to from_0048.nc, 3 files" in said
    assert sorted(tmp_path.iterdir()) == files
    enough = re.search(r"--max-copy (\w+) allows", said)[1]
    hdfref("combine", *files, "--max-copy", enough, "-o", tmp_path / "all.json")


@pytest.mark.parametrize("storage", [{"contiguous": True}, {"chunksizes": (16, 128, 128)}])
def test_unfiltered_data_is_cut_with_no_copy(hdfref, load_refs, tmp_path, storage):
    files = uneven_files(tmp_path, **storage)
    hdfref("combine", *files, "--max-copy", 0, "-o", tmp_path / "all.json")
    xr.testing.assert_equal(
        xr.load_dataset(f"{tmp_path}/all.json", engine="kerchunk"), joined(files)
    )


@pytest.mark.parametrize("shape", [(5, 2048, 2048), (20_000_003,)])
def test_a_large_contiguous_array_is_cut_into_ranges(hdfref, open_zarr, tmp_path, shape):
    values = np.arange(np.prod(shape), dtype="i4").reshape(shape)
    with h5py.File(tmp_path / "big.h5", "w") as h5:
        h5["v"] = values
    hdfref("index", tmp_path / "big.h5", "-o", tmp_path / "big.json")
    assert max(ref[2] for ref in chunks_of(tmp_path / "big.json", "v")) <= 32 << 20
    assert np.array_equal(open_zarr(tmp_path / "big.json")["v"][...], values)


def test_a_vast_sparse_array_costs_only_its_stored_chunks(hdfref, open_zarr, tmp_path):
    with h5py.File(tmp_path / "sparse.h5", "w") as h5:
        vast = h5.create_dataset("v", (1 << 22, 1 << 22), "i4", chunks=(4, 4), fillvalue=-3)
        vast[123_456, 654_321] = 0
    hdfref("index", tmp_path / "sparse.h5", "-o", tmp_path / "sparse.json")
    assert len(chunks_of(tmp_path / "sparse.json", "v")) == 1
    assert open_zarr(tmp_path / "sparse.json")["v"][123_456, 654_319:654_322].tolist() == [
        -3,
        -3,
        0,
    ]
    assert "--zarr 3" in hdfref.fails(
        "index", tmp_path / "sparse.h5", "--zarr", 2, "-o", tmp_path / "v2.json"
    )


def test_a_billion_unwritten_chunks_share_one_copy_in_version_2(hdfref, open_zarr, tmp_path):
    with h5py.File(tmp_path / "empty.h5", "w") as h5:
        h5.create_dataset("v", (1 << 15, 1 << 15), "i1", chunks=(1, 1), fillvalue=5)
    hdfref("index", tmp_path / "empty.h5", "--zarr", 2, "-o", tmp_path / "empty.json")
    assert open_zarr(tmp_path / "empty.json")["v"][-1, -2:].tolist() == [5, 5]


FILTERS = {
    "checksum": {"fletcher32": True, "shuffle": True, "compression": "gzip"},
    "lzf": {"compression": "lzf"},
    "szip": {"compression": "szip"},
    "scaleoffset": {"scaleoffset": 0},
    "zstd": hdf5plugin.Zstd(),
    "bzip2": hdf5plugin.BZip2(),
    "lz4": hdf5plugin.LZ4(),
    "blosc": hdf5plugin.Blosc("zstd"),
    "snappy": hdf5plugin.Blosc("snappy"),
    "blosc2": hdf5plugin.Blosc2(),
    "bitshuffle": hdf5plugin.Bitshuffle(),
}


@pytest.mark.parametrize("version", [2, 3])
def test_every_filter_and_type_reads_as_h5py_reads_it(hdfref, open_zarr, tmp_path, version):
    padded = np.dtype({"names": ["b", "a"], "formats": [">f8", "u1"], "offsets": [8, 1]})
    others = {
        "big": noise(600, ">i2"),
        "complex": noise(300) * (1 + 2j),
        "half": noise(600, "f2"),
        "text": np.array([b"a", b"", b"three"] * 99),
        "record": np.array([(n / 2, n) for n in range(200)], padded),
    }
    with h5py.File(path := tmp_path / "all.h5", "w") as h5:
        for name, options in FILTERS.items():
            h5.create_dataset(name, data=noise((50, 37), "i8"), chunks=(20, 33), **options)
        for name, values in others.items():
            h5[name] = values
        h5.create_dataset("vectors", (300,), np.dtype("(2,3)f4"))[...] = noise((300, 2, 3))
        h5["strings"] = np.array(["å", "", "x" * 99] * 40, h5py.string_dtype())
    hdfref("index", path, "--zarr", version, "-o", tmp_path / "all.json")
    hdfref("convert", tmp_path / "all.json", "--zarr", 5 - version, "-o", tmp_path / "other.json")
    with h5py.File(path) as h5:
        for refs in ("all.json", "other.json"):
            root = open_zarr(tmp_path / refs)
            for name in [*FILTERS, "big", "complex", "half", "text", "vectors"]:
                assert np.array_equal(root[name][...], h5[name][...]), name
            assert root["strings"][...].tolist() == h5["strings"].asstr()[...].tolist()
            assert all(np.array_equal(root["record"][...][m], h5["record"][m]) for m in "ab")


def test_netcdf_checksums_of_doubles_are_referenced(hdfref, load_refs, tmp_path):
    want = xr.Dataset({"v": (("y", "x"), noise((30, 40), "f8"))})
    want.to_netcdf(tmp_path / "a.nc", encoding={"v": {"zlib": True, "fletcher32": True}})
    hdfref("index", tmp_path / "a.nc", "--max-copy", 0, "-o", tmp_path / "a.json")
    xr.testing.assert_equal(load_refs(tmp_path / "a.json"), want)
    hdfref("verify", tmp_path / "a.json", "--deep")


def test_what_zarr_cannot_hold_is_named_and_may_be_left_out(hdfref, open_zarr, tmp_path):
    with h5py.File(path := tmp_path / "a.h5", "w") as h5:
        h5.create_dataset("g/ragged", (2,), h5py.vlen_dtype("i4"))
        h5.create_dataset("latin", data=[b"\xe9"], dtype=h5py.string_dtype("ascii"))
        h5["fine"] = [1, 2]
    said = hdfref.fails("index", path, "-o", tmp_path / "a.json")
    assert all(word in said for word in ("a.h5", "/g/ragged", "sequences", "--skip-unsupported"))
    said = hdfref("index", path, "--skip-unsupported", "-o", tmp_path / "a.json").stderr
    assert "/g/ragged" in said and "/latin" in said
    assert list(open_zarr(tmp_path / "a.json").array_keys()) == ["fine"]


@pytest.mark.parametrize("version", [2, 3])
def test_odd_names_stay_text(hdfref, open_zarr, tmp_path, version):
    names = ["..", ".zarray", "zarr.json", "a\\b", 'q"uote', "{{x}}", "esc\x1b[31m", "a.b", b"\xff"]
    (folder := tmp_path / "{{folder}}").mkdir()
    with h5py.File(path := folder / "odd.h5", "w") as h5:
        for number, name in enumerate(names):
            h5[name] = np.full(300, number)
    said = hdfref("index", path, "--zarr", version, "-o", tmp_path / "odd.json").stderr
    assert all(f"renamed /{name} " in said for name in names[:4])
    found = sorted(int(array[0]) for _, array in open_zarr(tmp_path / "odd.json").arrays())
    assert found == list(range(len(names)))
    assert "\x1b" not in hdfref("ls", path).stdout
    hdfref("convert", tmp_path / "odd.json", "-o", tmp_path / "again.json")
    assert (tmp_path / "again.json").read_text() == (tmp_path / "odd.json").read_text()


def test_converting_there_and_back_loses_nothing(hdfref, tmp_path):
    with netCDF4.Dataset(path := tmp_path / "a.nc", "w") as nc:
        nc.createDimension("time", None)
        nc.setncatts({"f": np.float32(0.1), "nan": np.nan, "u": np.uint64(2**64 - 1), "e": ""})
        v = nc.createGroup("g").createVariable("v", "i2", ("time",), fill_value=-1, zlib=True)
        v.setncatts({"range": np.int8([1, 2]), "names": ["a", "b"], "scale_factor": np.float32(2)})
        v[:] = np.arange(3000)
    hdfref("index", path, "-o", tmp_path / "0.json")
    hdfref("convert", tmp_path / "0.json", "--zarr", 3, "-o", tmp_path / "1.json")
    hdfref("convert", tmp_path / "1.json", "-o", tmp_path / "2.parquet")
    hdfref("convert", tmp_path / "2.parquet", "-o", tmp_path / "3.json")
    assert (tmp_path / "3.json").read_text() == (tmp_path / "0.json").read_text()


SAVED_AS = {
    "bom": lambda text: "\ufeff" + text,
    "crlf": lambda text: "\r\n" + text.replace("\n", "\r\n\r\n"),
    "sorted": lambda text: json.dumps(json.loads(text), indent=4, sort_keys=True),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_set_as_people_save_it_is_the_same_set(hdfref, samples, tmp_path, form):
    hdfref(
        "combine", samples / "years", "--inline-below", 0, "-o", clean := tmp_path / "clean.json"
    )
    (tmp_path / "saved.json").write_bytes(SAVED_AS[form](clean.read_text()).encode())
    for name in ("clean", "saved"):
        hdfref("convert", tmp_path / f"{name}.json", "-o", tmp_path / f"{name}.out.json")
    assert (tmp_path / "saved.out.json").read_text() == (tmp_path / "clean.out.json").read_text()


def test_kerchunks_sets_are_inputs(hdfref, load_refs, samples, tmp_path):
    files = sorted((samples / "days").iterdir())
    sets = [SingleHdf5ToZarr(str(path)).translate() for path in files]
    options = {"concat_dims": ["time"], "identical_dims": ["lat", "lon"]}
    (tmp_path / "0.json").write_text(json.dumps(MultiZarrToZarr(sets[:2], **options).translate()))
    (tmp_path / "1.json").write_text(json.dumps(sets[2]["refs"]))  # version 0
    text = json.dumps(sets[3] | {"templates": {"d": "FOLDER"}}).replace(
        str(files[3].parent), "{{d}}"
    )
    (tmp_path / "2.json").write_text(text.replace("FOLDER", str(files[3].parent)))
    hdfref("combine", tmp_path / "*.json", "--concat", "time", "-o", out := tmp_path / ".all.json")
    xr.testing.assert_identical(load_refs(out), joined(files))


def test_kerchunks_embedded_strings_are_read(hdfref, load_refs, tmp_path):
    want = xr.Dataset(
        {"v": ("station", [1.0, 2.0])}, {"station": np.array(["Tromsø", "b"], object)}
    )
    want.to_netcdf(tmp_path / "a.nc")
    (tmp_path / "a.json").write_text(
        json.dumps(SingleHdf5ToZarr(str(tmp_path / "a.nc")).translate())
    )
    hdfref("convert", tmp_path / "a.json", "-o", tmp_path / "b.json")
    assert load_refs(tmp_path / "b.json")["station"].values.tolist() == ["Tromsø", "b"]


def test_generated_references_are_read(hdfref, open_zarr, tmp_path):
    np.arange(12, dtype="<i2").tofile(tmp_path / "raw_7.bin")
    array = {"zarr_format": 2, "shape": [8], "chunks": [4], "dtype": "<i2", "order": "C"}
    gen = {"key": "v/{{i}}", "url": "{{file(n=7)}}", "offset": "{{(i + 1) * 8}}", "length": "8"}
    refs = {
        "version": 1,
        "templates": {"file": f"{tmp_path}/raw_{{{{n}}}}.bin"},
        "gen": [gen | {"dimensions": {"i": {"stop": 2}}}],
        "refs": {".zgroup": {"zarr_format": 2}, "v/.zarray": array},
    }
    (tmp_path / "gen.json").write_text(json.dumps(refs))
    hdfref("convert", tmp_path / "gen.json", "--inline-below", 0, "-o", tmp_path / "out.json")
    assert open_zarr(tmp_path / "out.json")["v"][...].tolist() == list(range(4, 12))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        (["a/"], "has no name"),
        (["/"], "has no name"),
        (["g//a", "g/a"], "has no name"),
        (["/a", "a"], "have this name"),
        (["a", "a/b"], "have this name"),
    ],
)
def test_a_set_whose_nodes_would_share_a_key_is_refused(hdfref, tmp_path, keys, cause):
    array = {"zarr_format": 2, "shape": [1], "chunks": [1], "dtype": "|u1", "order": "C"}
    refs = {".zgroup": {"zarr_format": 2}} | {f"{key}/.zarray": array for key in keys}
    (odd := tmp_path / "odd.json").write_text(json.dumps({"version": 1, "refs": refs}))
    assert cause in hdfref.fails("convert", odd, "-o", tmp_path / "out.json")
    assert not (tmp_path / "out.json").exists()


def test_sets_of_version_1_with_slashes_in_names_still_open(hdfref, tmp_path):
    array = {"zarr_format": 2, "shape": [1], "chunks": [1], "dtype": "|u1", "order": "C"}
    values, refs = {"m": "A", "m/s": "B", "a": "C"}, {".zgroup": {"zarr_format": 2}}
    for key, value in values.items():
        refs |= {f"{key}/.zarray": array, f"{key}/0": value}
    block = {"version": 1, "nodes": [{"path": it} for it in ("/", "/m", "/m/s", "/a/")]}
    (old := tmp_path / "old.json").write_text(
        json.dumps({"version": 1, "refs": refs, "hdfref": block})
    )
    for key, value in values.items():
        assert json.loads(hdfref("read", old, key).stdout) == [ord(value)]


def test_prefixes_are_recorded_and_rewritten(hdfref, load_refs, samples, tmp_path):
    day, public = samples / "days/day_1.nc", "https://example.org/data"
    hdfref(
        "index", day, "--replace-prefix", f"{samples}={public}", "-o", refs := tmp_path / "a.json"
    )
    assert {ref[0] for ref in chunks_of(refs, "tas")} == {f"{public}/days/day_1.nc"}
    assert str(samples) not in refs.read_text()
    hdfref("convert", refs, "--replace-prefix", f"{public}={samples}", "-o", refs)
    xr.testing.assert_identical(load_refs(refs), xr.load_dataset(day))
    assert "/typo" in hdfref.fails("convert", refs, "--replace-prefix", "/typo=/x", "-o", refs)


@pytest.fixture
def days(samples, tmp_path):
    return sorted(shutil.copytree(samples / "days", tmp_path / "days").iterdir())


def test_copies_follow_an_archive_that_moved(hdfref, load_refs, days, tmp_path):
    want, old, new, refs = joined(days), days[0].parent, tmp_path / "moved", tmp_path / "all.json"
    hdfref("combine", old, "--inline-below", 0, "-o", refs)
    old.rename(new)
    assert "--replace-prefix" in hdfref.fails("verify", refs)
    assert "nowhere" in hdfref.fails(
        "convert", refs, "--replace-prefix", f"{old}=/nowhere", "-o", refs
    )
    hdfref("convert", refs, "--replace-prefix", f"{old}={new}", "-o", refs)
    xr.testing.assert_identical(load_refs(refs), want)


def spoil_in_place(path):
    """Make a file unreadable, with its size and time as they were."""
    before = path.stat()
    path.write_bytes(bytes(before.st_size))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_keep_brings_coordinates_and_drop_does_not_ask(hdfref, load_refs, days, tmp_path):
    refs = tmp_path / "all.json"
    hdfref("combine", *days, "--keep", "t?s", "-o", refs)
    xr.testing.assert_identical(load_refs(refs), joined(days))
    hdfref("combine", *days, "--keep", "time", "-o", refs)
    assert list(load_refs(refs).variables) == ["time"]
    hdfref("combine", *days, "--drop", "/l*", "-o", refs)
    xr.testing.assert_identical(load_refs(refs), joined(days).drop_vars(["lat", "lon"]))
    assert "--drop tass" in hdfref.fails("combine", *days, "--drop", "tass", "-o", refs)


@pytest.mark.parametrize("name", ["all.json", "all.parquet"])
def test_append_does_not_index_old_files_again(hdfref, load_refs, days, tmp_path, name):
    want, saved = joined(days), days[1].read_bytes()
    hdfref("combine", *days[1:3], "--concat", "time", "--append", "-o", tmp_path / name)
    spoil_in_place(days[1])
    hdfref("combine", days[0].parent, "--concat", "time", "--append", "-o", tmp_path / name)
    days[1].write_bytes(saved)
    xr.testing.assert_identical(load_refs(tmp_path / name), want)
    days[1].write_bytes(saved[:-1] + bytes([saved[-1] ^ 1]))
    assert "day_2.nc" in hdfref.fails("combine", *days, "--append", "-o", tmp_path / name)


@pytest.mark.parametrize("version", [2, 3])
def test_appending_uneven_years_equals_combining_them(
    hdfref, load_refs, samples, tmp_path, version
):
    years, refs = sorted((samples / "years").iterdir()), tmp_path / "all.json"
    hdfref("combine", *years[:2], "--zarr", version, "-o", refs)
    assert f"Zarr v{version}" in hdfref("combine", years[2], "--append", "-o", refs).stderr
    xr.testing.assert_equal(load_refs(refs), joined(years))


def test_the_cache_serves_only_unchanged_files(hdfref, days, tmp_path):
    run = ["combine", *days, "--cache", tmp_path / "cache", "-o"]
    hdfref(*run, tmp_path / "first.json")
    spoil_in_place(days[0])
    hdfref(*run, tmp_path / "second.json")
    assert (tmp_path / "second.json").read_text() == (tmp_path / "first.json").read_text()
    days[0].touch()
    assert "day_1.nc" in hdfref.fails(*run, tmp_path / "third.json")


def test_verify_names_what_is_wrong(hdfref, days, tmp_path):
    hdfref("combine", *days, "-o", refs := tmp_path / "all.json")
    with h5py.File(days[0]) as h5:
        stored = len(days) * h5["tas"].id.get_num_chunks()
    assert f"{stored + 3} were decoded" in hdfref("verify", refs, "--deep").stdout
    spoil_in_place(days[0])
    assert re.search(r"day_1\.nc: /tas: chunk at byte", hdfref.fails("verify", refs))
    days[1].unlink()
    days[2].write_bytes(b"shorter")
    spoil_in_place(days[3])
    days[3].touch()
    said = hdfref.fails("verify", refs)
    assert all(word in said for word in ("day_2.nc", "day_3.nc", "size", "day_4.nc", "content"))


def test_verify_finds_a_range_past_the_end(hdfref, days, tmp_path):
    refs = SingleHdf5ToZarr(str(days[0]), inline_threshold=0).translate()
    refs["refs"]["tas/0.0.0"][1] = days[0].stat().st_size
    (tmp_path / "a.json").write_text(json.dumps(refs))
    assert "past the end" in hdfref.fails("verify", tmp_path / "a.json")


def test_a_dry_run_shows_the_plan_and_writes_nothing(hdfref, days, tmp_path):
    done = hdfref("combine", *days, "--dry-run", "-o", tmp_path / "all.json")
    assert f"/tas {list(joined(days).tas.shape)}" in done.stdout
    assert not (tmp_path / "all.json").exists()
