"""Small files that ask for much are refused at once, by name, under a cap on memory and time."""

import bz2
import gzip
import io
import json
import os
import resource
import struct
import subprocess
import zipfile
import zlib

import h5py
import hdf5plugin
import numpy as np
import pytest
from h5py import h5a, h5d, h5p, h5s, h5t
from numcodecs import Zstd

MIB = 1 << 20
MEMORY, CPU_SECONDS = 1024 * MIB, 20


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


@pytest.fixture
def capped(hdfref, tmp_path):
    """Run a command on a file under the caps, and give its stderr."""

    def run(command, path, *flags, status=1):
        command, *args = command.split()
        output = [] if command == "ls" else ["-o", tmp_path / "out.json"]
        options = {"preexec_fn": cap, "status": status, "errors": "replace"}
        return hdfref(command, path, *args, *output, "--jobs", 2, *flags, **options).stderr

    return run


def written(folder, fill):
    path = folder / "input.h5"
    with h5py.File(path, "w", libver="latest") as file:
        fill(file)
    return path


def many_names(file, name, count):
    for number in range(count):
        file[f"{name}{number}"] = file[name]


def ordinary(file):
    data = file.create_dataset("a/b/c/x", data=np.ones((2, 2, 300)), compression=1)
    data.attrs["long"] = np.ones(100)


@pytest.mark.parametrize(
    ("command", "flag", "low", "enough"),
    [
        ("index", "--max-depth", 2, 3),
        ("index", "--max-rank", 2, 3),
        ("index", "--max-objects", 3, 5),
        ("index", "--max-attribute-size", 799, 800),
        ("read /a/b/c/x", "--max-chunk-size", 1000, 9600),
        ("index", "--max-work", 0, 1),
    ],
)
def test_each_limit_names_the_flag_that_lifts_it(capped, tmp_path, command, flag, low, enough):
    path = written(tmp_path, ordinary)
    message = capped(command, path, flag, low)
    assert flag in message and f"limit of {low}" in message and path.name in message
    capped(command, path, flag, enough, status=0)


def deep_groups(file):
    file.create_group("g/" * 1000)


def deep_type(file):
    kind = h5t.STD_U8LE
    for _ in range(300):
        kind = h5t.array_create(kind, (1,))
    h5d.create(file.id, b"x", kind, h5s.create_simple((1,)))


def link_cycle(file):
    file["x"], file["y"] = h5py.SoftLink("/y"), h5py.ExternalLink("input.h5", "/x")


def shared_subtrees(file):
    """2^60 paths."""
    group = file
    for _ in range(60):
        group["b"] = group.create_group("a")
        group = group["a"]


def shared_through_own_name(file):
    file.create_group("big").attrs["a"] = np.zeros(MIB // 2, "u1")
    for number in range(3000):
        file[f"link{number}"] = h5py.ExternalLink("input.h5", "/big")


def huge_chunk(file):
    data = file.create_dataset("x", (1,), "u1", chunks=(3 << 30,), maxshape=(None,), compression=1)
    data.id.write_direct_chunk((0,), zlib.compress(b"\0"))


def padded_bombs(file):
    """A thousand elements that take 32 GiB of decoding."""
    options = {"chunks": (1, 32 * MIB), "maxshape": (None, None), **hdf5plugin.BZip2()}
    data, bomb = file.create_dataset("x", (1000, 1), "u1", **options), bz2.compress(bytes(32 * MIB))
    for row in range(1000):
        data.id.write_direct_chunk((row, 0), bomb)


def huge_elements(file):
    file.create_dataset("x", (2,), f"S{50 * MIB}")
    many_names(file, "x", 100)


def shared_coordinate(file):
    data = file.create_dataset("x", (60 * MIB,), "u1", chunks=(1,), maxshape=(None,))
    data[0] = 1
    data.make_scale()
    many_names(file, "x", 100)


def shared_long_string(file):
    """Ten thousand elements that all point at one string of a mebibyte."""
    data = file.create_dataset("x", (10_000,), h5py.string_dtype(), chunks=(1,))
    data[0] = "s" * MIB
    _, pointer = data.id.read_direct_chunk((0,))
    for at in range(1, 10_000):
        data.id.write_direct_chunk((at,), pointer)


def long_field_name(file):
    file.attrs["a"] = np.zeros(MIB, [("n" * 30_000, "u1")])


def empty_lists(file):
    data = file.create_dataset("x", (1,), "u1")
    for number in range(500):
        h5a.create(data.id, b"%d" % number, h5t.STD_U8LE, h5s.create_simple((60_000, 0)))
    many_names(file, "x", 500)


def long_keys(file):
    early = h5p.create(h5p.DATASET_CREATE)
    early.set_alloc_time(h5d.ALLOC_TIME_EARLY)
    file.create_dataset("n" * 60_000, (500_000,), "u1", chunks=(1,), dcpl=early)


def endless_sources(file):
    """Each level shows the one below four times, under four spellings of its name."""
    file["v0"] = np.zeros(1, "u1")
    for level in range(1, 15):
        layout = h5py.VirtualLayout((4**level,), "u1")
        for part in range(4):
            size = 4 ** (level - 1)
            source = h5py.VirtualSource(".", "/" * part + f"v{level - 1}", (size,))
            layout[part * size : (part + 1) * size] = source
        file.create_virtual_dataset(f"v{level}", layout)


@pytest.mark.parametrize(
    ("fill", "command", "flag"),
    [
        (deep_groups, "ls", "--max-depth"),
        (deep_groups, "index", "--max-depth"),
        (deep_type, "read /x", "--max-depth"),
        (link_cycle, "read /x", "--max-depth"),
        (shared_subtrees, "index", "--max-work"),
        (shared_through_own_name, "index", "--max-work"),
        (huge_chunk, "read /x", "--max-chunk-size"),
        (padded_bombs, "read /x", "--max-work"),
        (padded_bombs, "index", "--max-work"),
        (huge_elements, "index", "--max-work"),
        (shared_coordinate, "index", "--max-work"),
        (shared_long_string, "read /x", "--max-work"),
        (long_field_name, "ls --json", "--max-work"),
        (empty_lists, "ls --json", "--max-work"),
        (long_keys, "index", "--max-work"),
        (endless_sources, "index", "--max-work"),
    ],
    ids=lambda value: getattr(value, "__name__", value),
)
def test_a_small_file_cannot_ask_for_much(capped, tmp_path, fill, command, flag):
    path = written(tmp_path, fill)
    assert path.stat().st_size < 2 * MIB
    assert flag in capped(command, path)


DAP = '<Dataset name="a.h5" xmlns:dmrpp="http://xml.opendap.org/dap/dmrpp/1.0.0#">{}</Dataset>'
ENTITIES = "".join(f'<!ENTITY e{it + 1} "{f"&e{it};" * 9}">' for it in range(20))


def crowded_zip():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for number in range(2000):
            archive.writestr(f"{number}.nc", b"")
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("zeros.nc.gz", lambda: gzip.compress(bytes(16 * MIB)) * 512, "--max-chunk-size"),
        ("zeros.nc.bz2", lambda: bz2.compress(bytes(16 * MIB)) * 512, "--max-chunk-size"),
        ("crowd.zip::1.nc", crowded_zip, "--max-objects"),
        ("deep.dmrpp", lambda: DAP.format("<Group name='g'>" * 10**5).encode(), "--max-depth"),
        (
            "laughs.dmrpp",
            lambda: f"<!DOCTYPE d [{ENTITIES}]>{DAP.format('&e20;')}".encode(),
            "document type",
        ),
        # One block of descriptors, which names itself as the next.
        (
            "circle.hdf",
            lambda: b"\x0e\x03\x13\x01" + struct.pack(">HIHHII", 1, 4, 1, 0, 0, 0),
            "descriptor",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_other_formats_have_limits(capped, tmp_path, name, content, cause):
    (tmp_path / name.partition("::")[0]).write_bytes(content())
    assert cause in capped(
        "ls", tmp_path / name, "--max-chunk-size", "64MiB", "--max-objects", 1000
    )


def test_a_repository_cannot_unpack_without_end(hdfref, capped, samples, tmp_path):
    hdfref("index", samples / "days/day_1.nc", "-o", repository := tmp_path / "a.icechunk")
    header, zeros = (repository / "repo").read_bytes()[:39], Zstd().encode(bytes(256 * MIB))
    (repository / "repo").write_bytes(header + zeros)
    assert "--max-work" in capped("ls", repository)


def test_shared_subtrees_are_listed_once(capped, tmp_path):
    capped("ls", written(tmp_path, shared_subtrees), status=0)


def test_one_huge_element_is_within_the_limits(capped, tmp_path):
    path = written(tmp_path, lambda file: file.create_dataset("x", (1,), ("f8", (16 * MIB + 1,))))
    capped("index", path, status=0)


def test_a_huge_shape_with_no_data_costs_nothing(capped, tmp_path, open_zarr):
    def fill(file):
        file.create_dataset("x", (1 << 30, 1 << 30), "u1", chunks=(1, 1), maxshape=(None, None))

    capped("index", written(tmp_path, fill), status=0)
    assert open_zarr(tmp_path / "out.json")["x"][-1, -1] == 0


def test_a_shape_past_64_bits_is_left_out_by_name(capped, tmp_path, open_zarr):
    def fill(file):
        file.create_dataset("x", (1 << 40, 1 << 40), "u1", chunks=(1 << 12, 1 << 12))
        file["y"] = [7]

    path = written(tmp_path, fill)
    assert "/x" in capped("index", path) and "64 bits" in capped("index", path)
    capped("index", path, "--skip-unsupported", status=0)
    assert list(open_zarr(tmp_path / "out.json")) == ["y"]


def test_a_long_dimension_name_is_not_repeated_without_end(capped, tmp_path):
    def words(*numbers):
        return struct.pack(f">{len(numbers)}I", *numbers)

    # The netCDF library refuses such a name, so this is the classic header by hand.
    header = b"CDF\1" + words(0, 0x0A, 1, MIB) + b"n" * MIB + words(1, 0, 0, 0x0B, 500)
    for number in range(500):
        header += words(4) + b"v%03d" % number + words(8, *[0] * 8, 0, 0, 1, 4, 0)
    path = tmp_path / "input.nc"
    path.write_bytes(header)
    assert "--max-work" in capped("index", path)


def reference_set(folder, arrays=1, dtype="|u1", url="/data", count=1, **more):
    array = {"zarr_format": 2, "shape": [count], "chunks": [1], "dtype": dtype}
    refs = {".zgroup": {"zarr_format": 2}} | {f"x{n}/.zarray": array for n in range(arrays)}
    entry = {"key": "x0/{{i}}", "url": url, "offset": "0", "length": "1"}
    gen = [entry | {"dimensions": {"i": {"stop": count}}}]
    path = folder / "input.json"
    path.write_text(json.dumps({"version": 1, "refs": refs, "gen": gen, **more}))
    return path


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"count": 1 << 40}, "--max-objects"),
        ({"count": 1 << 20, "url": "/{{u}}{{i}}", "templates": {"u": "u" * 60_000}}, "--max-work"),
        ({"arrays": 100, "dtype": f"|S{50 * MIB}"}, "--max-work"),
        ({"url": "{{" + " ~ ".join(["'a' * 99999999"] * 40) + "}}"}, "repeat"),
        ({"url": "{{ [1] * 99999999999 }}"}, "repeat"),
        ({"url": "{{ () * 99999999999 }}"}, "repeat"),
        ({"url": "{{" + "i+" * 50_000 + "i}}"}, "1024 bytes"),
    ],
)
def test_a_small_reference_set_cannot_ask_for_much(capped, tmp_path, options, cause):
    assert cause in capped("convert", reference_set(tmp_path, **options))


def test_wide_attributes_in_a_set_take_no_more_than_their_text(capped, tmp_path, open_zarr):
    """The block says that each of 10,000 empty strings has a mebibyte."""
    refs = {".zgroup": {"zarr_format": 2}, ".zattrs": {"a": [""] * 10_000}}
    block = {"version": 1, "nodes": [{"path": "/", "attributes": {"a": f"|S{MIB}"}}]}
    (path := tmp_path / "input.json").write_text(
        json.dumps({"version": 1, "refs": refs, "hdfref": block})
    )
    capped("convert", path, status=0)
    assert open_zarr(tmp_path / "out.json").attrs["a"] == [""] * 10_000


def test_combining_does_not_scan_a_vast_unwritten_array(capped, tmp_path):
    paths = [tmp_path / f"{step}.h5" for step in range(2)]
    for step, path in enumerate(paths):
        with h5py.File(path, "w") as file:
            file["time"] = [step]
            file["time"].make_scale()
            static = file.create_dataset("static", (1 << 50,), "u1", chunks=(1024,))
            static[step * 1024] = 0
    assert "--max-work" in capped("combine", paths[0], paths[1], "--concat", "time")


def test_a_long_fill_string_is_not_copied_for_every_element(capped, tmp_path):
    def unwritten(file):
        file.create_dataset("x", (100_000,), h5py.string_dtype(), fillvalue="s" * 50_000)

    assert "--max-chunk-size" in capped("index", written(tmp_path, unwritten), "--zarr", 2)


@pytest.mark.parametrize("name", ["layouts.h5", "links_old.h5", "netcdf4.nc", "classic.nc"])
def test_a_truncated_download_is_named_with_both_sizes(capped, samples, tmp_path, name):
    whole, path = (samples.parent / "variety" / name).read_bytes(), tmp_path / name
    path.write_bytes(whole[:-20])
    message = capped("index", path)
    # The last byte of the classic file only pads a record.
    expected = len(whole) - (name == "classic.nc")
    assert "truncated" in message
    assert f"should have {expected} bytes, but has {len(whole) - 20}" in message


def test_a_mapped_file_that_shrinks_ends_in_a_message(hdfref, tmp_path):
    def fill(file):
        file.create_dataset("x", (MIB // 2,), "S512")[-1] = b"last"

    path = written(tmp_path, fill)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([hdfref.path, "read", path, "/x"], **pipes) as process:
        # The text of the first block fills the pipe, so the second is not read yet.
        process.stdout.read(1)
        os.truncate(path, 4096)
        _, message = process.communicate(timeout=60)
    assert process.returncode == 1
    assert b"shrank" in message
