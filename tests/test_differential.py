"""h5py writes random files, and hdfref must read what h5py reads.

HDFREF_SEEDS=START:STOP tries other seeds.
"""

import ctypes
import json
import os
import random

import h5py
import hdf5plugin
import numpy as np
import pytest

# netCDF4 points libhdf5 at plugins built for its own copy of the library.
hdf5plugin.register(force=True)

SEEDS = range(*map(int, os.environ.get("HDFREF_SEEDS", "0:25").split(":")))
NUMBERS = ["i1", "u1", "<i2", ">u2", "<i4", ">i4", "<u8", ">i8", "<f2", "<f4", ">f4", "<f8", ">f8"]
RECORD = np.dtype([("a", "u1"), ("b", ">f4"), ("c", "<i2", (2,)), ("d", "S3")])
TYPES = [*NUMBERS, "<c8", "S5", RECORD, h5py.string_dtype(), h5py.enum_dtype({"a": 1}, "i2")]
FILTERS = [
    {},
    {},
    {"compression": "gzip"},
    {"compression": "gzip", "shuffle": True, "fletcher32": True},
    {"compression": "lzf"},
    {"shuffle": True},
    dict(hdf5plugin.Zstd()),
    dict(hdf5plugin.LZ4()),
    dict(hdf5plugin.Blosc()),
]


def values(rng, dtype, shape):
    numbers = np.random.default_rng(rng.getrandbits(32)).integers(0, 120, shape)
    if dtype.hasobject:
        return np.vectorize(lambda n: "é" * (n % 4) + "x" * (n % 3), [object])(numbers)
    if dtype.names:
        records = np.zeros(shape, dtype)
        records["a"], records["b"], records["d"] = numbers, numbers / 4, numbers
        records["c"] = np.stack([numbers, -numbers], -1)
        return records
    return np.asarray(numbers).astype(dtype)


def random_slices(rng, shape):
    starts = [rng.randrange(length) for length in shape]
    return tuple(
        slice(start, rng.randint(start + 1, length), rng.choice([1, 1, 2, 5]))
        for start, length in zip(starts, shape, strict=True)
    )


def storage(rng, dtype, shape):
    if not shape or rng.random() < 0.2:
        return {}
    maxshape = tuple(rng.choice([None, length, length, length + 7]) for length in shape)
    chunks = tuple(rng.randint(1, rng.choice([min(2, length), length])) for length in shape)
    filters = rng.choice(FILTERS[:3] if dtype.hasobject else FILTERS)
    fill = {"fillvalue": rng.randrange(100)} if dtype.kind in "iuf" and rng.random() < 0.5 else {}
    return {"chunks": chunks, "maxshape": maxshape} | filters | fill


def write_dataset(rng, group, name):
    dtype = np.dtype(rng.choice(TYPES))
    rank = rng.randint(0, 4)
    shape = tuple(rng.randint(1, [0, 3000, 70, 14, 6][rank]) for _ in range(rank))
    dataset = group.create_dataset(name, shape, dtype, **storage(rng, dtype, shape))
    for _ in range(rng.randint(0, 4)):
        if dataset.size:
            part = random_slices(rng, dataset.shape) if rng.random() < 0.7 else ...
            dataset[part] = values(rng, dtype, np.empty(dataset.shape)[part].shape)
        if dataset.chunks and rng.random() < 0.4:
            limits = zip(dataset.maxshape, shape, strict=True)
            dataset.resize([rng.randint(0, most or length + 9) for most, length in limits])
    return dataset


def write_file(rng, path):
    options = {
        "libver": (rng.choice(["earliest", "v108", "v110", "latest"]), "latest"),
        "track_order": rng.random() < 0.5,
        "userblock_size": rng.choice([None, None, 512]),
    }
    with h5py.File(path, "w", **options) as file:
        groups = [file]
        for number in range(12):
            group, name = rng.choice(groups), f"object {number}"
            if rng.random() < 0.25:
                item = group.create_group(name, track_order=rng.random() < 0.5)
                groups.append(item)
            else:
                item = write_dataset(rng, group, name)
            for n in range(rng.choice([0, 2, 30])):
                item.attrs[f"a{n}"] = values(rng, np.dtype(rng.choice(NUMBERS)), (n % 3 + 1,))
            for key in rng.sample(sorted(item.attrs), len(item.attrs) // 3):
                del item.attrs[key]
            if isinstance(item, h5py.Dataset) and rng.random() < 0.15:
                del group[name]


def read(hdfref, path, dataset, out, part=()):
    flags = ["--slice", ",".join(f"{s.start}:{s.stop}:{s.step}" for s in part)] if part else []
    if dataset.dtype.hasobject:
        hdfref("read", path, dataset.name, *flags, "-o", out / "values.json")
        return json.loads((out / "values.json").read_text())
    hdfref("read", path, dataset.name, *flags, "-o", out / "values.npy")
    return np.load(out / "values.npy")


def assert_same(found, dataset, part=()):
    if dataset.dtype.hasobject:
        assert np.asarray(found).tolist() == np.asarray(dataset.asstr()[part]).tolist()
    else:
        np.testing.assert_array_equal(found, dataset[part], err_msg=dataset.name)


def assert_chunks(hdfref, path, dataset, rng):
    rows = [row.split("\t") for row in hdfref("chunks", path, dataset.name).stdout.splitlines()[1:]]
    assert len({row[0] for row in rows}) == len(rows) == dataset.id.get_num_chunks()
    with open(path, "rb") as raw:
        for origin, offset, length, mask in rng.sample(rows, min(len(rows), 500)):
            raw.seek(int(offset))
            stored = dataset.id.read_direct_chunk(tuple(map(int, origin.split(","))))
            assert (int(mask), raw.read(int(length))) == stored


@pytest.mark.parametrize("seed", SEEDS)
def test_random_file(hdfref, tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "random.h5"
    write_file(rng, path)
    listed = {o["path"]: o for o in json.loads(hdfref("ls", path, "--json").stdout)["objects"]}
    with h5py.File(path) as file:
        items = [file["/"]]
        file.visititems(lambda _, item: items.append(item))
        assert set(listed) == {item.name for item in items}
        for item in items:
            attributes = {key: value.tolist() for key, value in item.attrs.items()}
            assert listed[item.name]["attributes"] == attributes
        for dataset in (item for item in items if isinstance(item, h5py.Dataset)):
            assert listed[dataset.name]["shape"] == list(dataset.shape)
            assert_same(read(hdfref, path, dataset, tmp_path), dataset)
            if dataset.size and dataset.shape:
                part = random_slices(rng, dataset.shape)
                assert_same(read(hdfref, path, dataset, tmp_path, part), dataset, part)
            if dataset.chunks:
                assert_chunks(hdfref, path, dataset, rng)


@pytest.mark.parametrize(
    ("libver", "maxshape"),
    [("earliest", None), ("v110", None), ("v110", (150, None)), ("v110", (None, None))],
)
def test_deep_and_paged_indexes(hdfref, tmp_path, libver, maxshape):
    rng, path = random.Random(0), tmp_path / "large.h5"
    with h5py.File(path, "w", libver=(libver, "v110")) as file:
        dataset = file.create_dataset("v", (150, 900), "u1", chunks=(1, 1), maxshape=maxshape)
        dataset[::3, ::3] = values(rng, dataset.dtype, (50, 300))
    with h5py.File(path) as file:
        assert_chunks(hdfref, path, file["v"], rng)
        for part in ((), random_slices(rng, (150, 900))):
            assert_same(read(hdfref, path, file["v"], tmp_path, part), file["v"], part)


@pytest.mark.parametrize(
    ("libver", "maxshape"),
    [("earliest", None), ("v110", (None, 400)), ("v110", (200, None)), ("v110", (None, None))],
)
def test_an_index_that_threads_share(hdfref, tmp_path, libver, maxshape):
    """It is listed in several parts and written in several sections, with a hole between them."""
    path, out = tmp_path / "large.h5", tmp_path / "refs.json"
    expected = np.arange(200 * 400, dtype="<u4").reshape(200, 400)
    with h5py.File(path, "w", libver=(libver, "v110")) as file:
        dataset = file.create_dataset("v", (200, 400), "<u4", chunks=(1, 1), maxshape=maxshape)
        dataset[:180], dataset[181:] = expected[:180], expected[181:]
    texts = set()
    for jobs in (1, 2, 7):
        hdfref("index", path, "--zarr", 3, "--jobs", jobs, "-o", out)
        texts.add(out.read_text())
    [text], content = texts, path.read_bytes()
    pairs = dict(json.loads(text, object_pairs_hook=list))["refs"]
    stored = [(key, content[it[1] : it[1] + it[2]]) for key, it in pairs if isinstance(it, list)]
    assert sorted(stored) == sorted(
        (f"v/c/{row}/{column}", value.tobytes())
        for (row, column), value in np.ndenumerate(expected)
        if row != 180
    )


@pytest.mark.parametrize("libver", ["earliest", "latest"])
def test_offsets_past_4_gib(hdfref, open_zarr, tmp_path, libver):
    path = tmp_path / "sparse.h5"
    with h5py.File(path, "w", libver=libver) as file:
        # Only its last byte is written, so the rest takes no room on disk.
        file.create_dataset("gap", (5 << 30,), "u1", fill_time="never")[-1] = 7
        file.create_dataset("far/v", data=np.arange(5000), chunks=(100,), compression="gzip")
    with h5py.File(path) as file:
        assert file["far/v"].id.get_chunk_info(49).byte_offset > 1 << 32
        assert_chunks(hdfref, path, file["far/v"], random.Random(0))
        last = (slice((5 << 30) - 2, 5 << 30, 1),)
        assert read(hdfref, path, file["gap"], tmp_path, last).tolist() == [0, 7]
    hdfref("index", path, "-o", tmp_path / "refs.json")
    np.testing.assert_array_equal(open_zarr(tmp_path / "refs.json")["far/v"], np.arange(5000))


def test_revised_references_give_their_targets(hdfref, tmp_path):
    library, hid = ctypes.CDLL(h5py.h5p.__file__), ctypes.c_int64
    references = [ctypes.create_string_buffer(64) for _ in range(4)]
    with h5py.File(path := tmp_path / "references.h5", "w") as file:
        target = file.create_dataset("g/target", data=np.arange(4))
        target.attrs["units"] = 1
        space, root, default = target.id.get_space(), hid(file.id.id), hid(0)
        space.select_hyperslab((1,), (2,))
        library.H5Rcreate_object(root, b"g", default, references[0])
        library.H5Rcreate_region(root, b"g/target", hid(space.id), default, references[1])
        library.H5Rcreate_attr(root, b"g/target", b"units", default, references[2])
        kind, shape = hid.in_dll(library, "H5T_STD_REF_g"), h5py.h5s.create_simple((4,))
        library.H5Dcreate2.restype = hid
        dataset = hid(library.H5Dcreate2(root, b"r", kind, hid(shape.id), *[default] * 3))
        assert library.H5Dwrite(dataset, kind, *[default] * 3, b"".join(references)) >= 0
        library.H5Dclose(dataset)
        for reference in references[:3]:
            library.H5Rdestroy(reference)
    hdfref("read", path, "r", "-o", tmp_path / "r.json")
    assert json.loads((tmp_path / "r.json").read_text()) == [
        "/g",
        "/g/target",
        "/g/target@units",
        "",
    ]
