"""Write structures/: small files that between them hold every structure of the format.

Beside each lies NAME.json, with what libhdf5 (or netCDF4, for NetCDF-3) reads from it.
"""

import ctypes
import itertools
import json
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import h5py
import netCDF4
import numpy as np
from h5py import h5d, h5f, h5g, h5p, h5s, h5t

OUT = Path(__file__).parent.parent / "structures"
MOST_VALUES = 1000
UNLIMITED = h5s.UNLIMITED
# An extension module of h5py also gives the functions of the library that it is linked to.
LIBRARY = ctypes.CDLL(h5p.__file__)


def call(name: str, handle: Any, *args: Any) -> None:
    """Call a function of libhdf5 that h5py does not wrap."""
    assert getattr(LIBRARY, name)(ctypes.c_int64(handle.id), *args) >= 0, name


@contextmanager
def create(name: str, low: int, creation: Any = None, access: Any = None) -> Iterator[h5py.File]:
    access = access or h5p.create(h5p.FILE_ACCESS)
    access.set_libver_bounds(low, h5f.LIBVER_LATEST)
    with h5py.File(h5f.create(name.encode(), h5f.ACC_TRUNC, creation, access)) as file:
        yield file


def ramp(*shape: int, dtype: str = "i2") -> np.ndarray:
    return np.arange(1, math.prod(shape) + 1).reshape(shape).astype(dtype)


def sparse(file: h5py.File, name: str, length: int, at: list[int], **options: Any) -> None:
    dataset = file.create_dataset(name, (length,), "u1", chunks=(1,), **options)
    for index in at:
        dataset[index] = index % 251


def chunk_indexes(file: h5py.File) -> None:
    layouts: dict[str, dict[str, Any]] = {
        "single": {"chunks": (7, 5)},
        "fixed": {"chunks": (2, 2), "maxshape": (9, 12)},
        "extensible": {"chunks": (1, 2), "maxshape": (None, 8)},
        "extensible_last": {"chunks": (2, 1), "maxshape": (11, None)},
        "btree2": {"chunks": (2, 2), "maxshape": (None, None)},
    }
    for name, layout in layouts.items():
        file.create_dataset(name, data=ramp(7, 5), **layout)
        file.create_dataset(f"{name}_deflated", data=ramp(7, 5), compression="gzip", **layout)
    early = h5p.create(h5p.DATASET_CREATE)
    early.set_alloc_time(h5d.ALLOC_TIME_EARLY)
    file.create_dataset("implicit", data=ramp(7, 5), chunks=(2, 2), maxshape=(8, 9), dcpl=early)
    edges = h5p.create(h5p.DATASET_CREATE)
    edges.set_chunk((4, 3))
    call("H5Pset_chunk_opts", edges, 2)
    file.create_dataset("raw_edges", data=ramp(7, 5), chunks=(4, 3), compression="gzip", dcpl=edges)
    masked = file.create_dataset("masked", data=ramp(8), chunks=(4,), shuffle=True)
    masked.id.write_direct_chunk((4,), ramp(4).tobytes(), filter_mask=1)


def a_little_of_everything(file: h5py.File) -> None:
    file["a/b/contiguous"] = ramp(3, 2)
    file.create_dataset("a/chunked", data=ramp(5, 3), chunks=(2, 2), compression="gzip")
    file.create_dataset("a/growing", data=ramp(9), chunks=(2,), maxshape=(200,), fillvalue=7)
    file["a/growing"].resize((14,))
    file["strings"] = ["one", "", "thrée"]
    file["soft"] = h5py.SoftLink("/a/b")
    file["a"].attrs.update({f"n{n}": n for n in range(10)} | {"text": "in the heap"})


def write_indexes() -> None:
    with create("indexes.h5", h5f.LIBVER_V110) as file:
        chunk_indexes(file)
    with create("indexes_layout5.h5", h5f.LIBVER_LATEST) as file:
        chunk_indexes(file)
    with create("large_indexes.h5", h5f.LIBVER_V110) as file:
        sparse(file, "fixed_paged", 2100, [0, 1023, 2048, 2099])
        places = [0, 3, 4, 19, 20, 243, 244, 700, 131_059, 131_060, 134_200]
        sparse(file, "extensible_paged", 134_300, places, maxshape=(None,))
        file.create_dataset("btree2", data=ramp(20, 15), chunks=(1, 1), maxshape=(None, None))
    narrow = h5p.create(h5p.FILE_CREATE)
    call("H5Pset_istore_k", narrow, 2)
    call("H5Pset_sym_k", narrow, 2, 2)
    with create("deep_trees.h5", h5f.LIBVER_EARLIEST, narrow) as file:
        file.create_dataset("full", data=ramp(16, 16), chunks=(1, 1))
        shrunk = file.create_dataset("shrunk", data=ramp(12, 12), chunks=(2, 2), maxshape=(12, 12))
        shrunk.resize((7, 5))
        for n in range(150):
            file[f"names/{n:03}"] = shrunk


def write_groups() -> None:
    with create("dense.h5", h5f.LIBVER_V18) as file:
        file["target"] = 1
        ordered = file.create_group("ordered", track_order=True)
        for n in range(300):
            file[f"many/{n * 37 % 300}"] = file["target"]
        for n in range(12, 0, -1):
            ordered[f"link{n}"] = file["target"]
            ordered.attrs[f"attribute{n}"] = n
        ordered.attrs["huge"] = np.bytes_("x" * 5000)
        del file["many/17"], ordered.attrs["attribute5"]
    with create("filtered_heap.h5", h5f.LIBVER_V18) as file:
        file["target"] = 1
        compressed = h5p.create(h5p.GROUP_CREATE)
        call("H5Pset_deflate", compressed, 6)
        group = h5py.Group(h5g.create(file.id, b"group", gcpl=compressed))
        for n in range(60):
            group[f"a fairly long name, number {n}"] = file["target"]
        group["huge"] = h5py.SoftLink("/." * 2500 + "/target")
    with create("links.h5", h5f.LIBVER_V18) as file:
        file["group/values"] = ramp(3)
        file["group/up"] = file["/"]
        file["group/relative"] = h5py.SoftLink("values")
        file["dangling"] = h5py.SoftLink("/nowhere")
        file["cycle"] = h5py.SoftLink("/cycle")
        file["external"] = h5py.ExternalLink("earliest.h5", "/soft")
        file["outside"] = h5py.ExternalLink("../samples/days/day_1.nc", "/lat")


def write_superblocks() -> None:
    with create("earliest.h5", h5f.LIBVER_EARLIEST) as file:
        a_little_of_everything(file)
    for offsets, lengths, low in [(2, 2, 0), (4, 8, 0), (8, 4, 0), (4, 4, 2), (16, 8, 1)]:
        sized = h5p.create(h5p.FILE_CREATE)
        sized.set_sizes(offsets, lengths)
        with create(f"sizes_{offsets}_{lengths}.h5", low, sized) as file:
            a_little_of_everything(file)
    shifted = h5p.create(h5p.FILE_CREATE)
    shifted.set_userblock(1024)
    with create("user_block.h5", h5f.LIBVER_V110, shifted) as file:
        a_little_of_everything(file)
    shared = h5p.create(h5p.FILE_CREATE)
    call("H5Pset_shared_mesg_nindexes", shared, 2)
    call("H5Pset_shared_mesg_index", shared, 0, 1 << 1 | 1 << 3, 0)
    call("H5Pset_shared_mesg_index", shared, 1, 1 << 5 | 1 << 11 | 1 << 12, 0)
    with create("shared_messages.h5", h5f.LIBVER_V18, shared) as file:
        a_little_of_everything(file)
        file.copy("a", "copy")
        file["strings"].attrs["n1"] = 1
    imaged = h5p.create(h5p.FILE_ACCESS)
    call("H5Pset_mdc_image_config", imaged, (ctypes.c_int * 3)(1, 1, -1))
    with create("cache_image.h5", h5f.LIBVER_V110, access=imaged) as file:
        a_little_of_everything(file)
    with h5py.File("writing.h5", "w", libver="v110") as file:
        growing = file.create_dataset("growing", data=ramp(5), chunks=(2,), maxshape=(None,))
        file.swmr_mode = True
        growing.resize((8,))
        growing[5:] = ramp(3)
        file.flush()
        shutil.copy("writing.h5", "left_open.h5")
    os.remove("writing.h5")


def with_type(file: h5py.File, name: str, stored: Any, values: np.ndarray) -> None:
    dataset = h5d.create(file.id, name.encode(), stored, h5s.create_simple(values.shape))
    dataset.write(h5s.ALL, h5s.ALL, values)


def odd_numbers(file: h5py.File) -> None:
    narrow = h5t.STD_I32BE.copy()
    narrow.set_precision(12)
    narrow.set_offset(5)
    with_type(file, "twelve_bits", narrow, np.array([-2048, -1, 0, 2047]))
    for size in (3, 16):
        wide = h5t.STD_I64LE.copy()
        wide.set_size(size)
        wide.set_precision(8 * size)
        with_type(file, f"integer_{size}_bytes", wide, np.array([-70_000, 5]))
    floats = np.array([0, 1.5, -1e-3, 3e10, np.inf, np.nan])
    brain = h5t.IEEE_F32BE.copy()
    brain.set_fields(15, 7, 8, 0, 7)
    brain.set_precision(16)
    brain.set_size(2)
    with_type(file, "bfloat16", brain, floats)
    for size in (32, 64):
        vax = h5t.typewrap(ctypes.c_int64.in_dll(LIBRARY, f"H5T_VAX_F{size}_g").value)
        with_type(file, f"vax{size}", vax.copy(), floats[:4])
        call("H5Iinc_ref", vax)
    with_type(file, "long_double", h5t.NATIVE_LDOUBLE, floats)
    with_type(file, "quadruple", h5t.IEEE_F128BE, floats)
    file["half"] = np.array([0.5, -2, 6e-8], "f2")


def write_types() -> None:
    text, ragged = h5py.string_dtype(), h5py.vlen_dtype("i2")
    with create("types.h5", h5f.LIBVER_V18) as file:
        odd_numbers(file)
        file["named"] = h5py.enum_dtype({"land": -1, "sea": 300}, ">i2")
        file.create_dataset("enum", data=[300, -1], dtype=file["named"])
        file["enum"].attrs.create("typed", [300], dtype=file["named"])
        inner = np.dtype([("x", ">f4"), ("tag", "S3")], align=True)
        file["record"] = np.array(
            [(1, (2.5, b"ab"), [3, 4])], [("n", "u1"), ("in", inner), ("v", "2i4")]
        )
        mixed = np.array(
            [(1, "a", ramp(2)), (2, "", ramp(0))], [("n", "u1"), ("s", text), ("v", ragged)]
        )
        file["mixed"] = file.attrs["mixed"] = mixed
        file.create_dataset("filled_strings", (5,), text, chunks=(2,), fillvalue="none")[0] = "é"
        spaced = h5t.C_S1.copy()
        spaced.set_size(6)
        spaced.set_strpad(h5t.STR_SPACEPAD)
        with_type(file, "spaced", spaced, np.array([b"a b", b"", b"sixsix"]))
        littered = h5t.C_S1.copy()
        littered.set_size(4)
        dataset = h5d.create(file.id, b"littered", littered, h5s.create_simple((2,)))
        dataset.write(h5s.ALL, h5s.ALL, np.array([b"a\0bc", b"full"]), littered)
        file["opaque"] = np.void(b"\x00\xff")
        file["null"] = file.attrs["null"] = h5py.Empty("f4")
        file["references"] = [file["enum"].ref, h5py.Reference(), file.ref]
        file["regions"] = [file["half"].regionref[1:]]
        compact = h5p.create(h5p.DATASET_CREATE)
        compact.set_layout(h5d.COMPACT)
        file.create_dataset("compact", data=ramp(2, 2), dcpl=compact)


def write_external() -> None:
    Path("external.bin").write_bytes(b"")
    with create("external.h5", h5f.LIBVER_V18) as file:
        for name, runs in {"rows": [(8, 6), (100, 18)], "split": [(200, 5), (300, 19)]}.items():
            file.create_dataset(
                name, data=ramp(4, 3), external=[("external.bin", *r) for r in runs]
            )


def slab(shape: tuple[int, ...], *pattern: tuple[int, ...]) -> Any:
    """A space that is unlimited on its first axis, with this start, count, stride and block."""
    space = h5s.create_simple(shape, (UNLIMITED, *shape[1:]))
    space.select_hyperslab(*pattern)
    return space


def unlimited_virtual(file: h5py.File) -> None:
    frames = h5p.create(h5p.DATASET_CREATE)
    numbered = h5p.create(h5p.DATASET_CREATE)
    for n, rows in enumerate((3, 1)):
        file.create_dataset(f"frames{n}", data=ramp(rows, 2) + 50 * n, maxshape=(None, 2))
        file[f"block{n}"] = ramp(2, 2) + 10 * n
        target = slab((0, 2), (n, 0), (UNLIMITED, 1), (2, 1), (1, 2))
        source = slab((0, 2), (0, 0), (1, 1), (1, 1), (UNLIMITED, 2))
        frames.set_virtual(target, b".", f"frames{n}".encode(), source)
    target = slab((0, 2), (1, 0), (UNLIMITED, 1), (3, 1), (2, 2))
    numbered.set_virtual(target, b".", b"block%b", h5s.create_simple((2, 2)))
    for name, mappings in {b"interleaved": frames, b"numbered": numbered}.items():
        h5d.create(
            file.id, name, h5t.STD_I16LE, h5s.create_simple((0, 2), (UNLIMITED, 2)), mappings
        )


def write_virtual() -> None:
    other = h5py.VirtualSource("earliest.h5", "a/chunked", (5, 3))
    own = h5py.VirtualSource(".", "own", (5, 3))
    mappings: dict[str, tuple[tuple[int, ...], list[Any]]] = {
        "stacked": ((3, 5, 3), [(0, other), (2, own)]),
        "overlapping": ((8, 4), [(np.s_[:5, :3], other), (np.s_[3:7, 2:], own[1:, 1:])]),
        "strided": ((10, 3), [(np.s_[::2], other), (np.s_[1:6:2], other[::2])]),
        "reshaped": ((18,), [(np.s_[:15], own), (np.s_[15:], other[2])]),
        "nested": ((2, 3), [(np.s_[:], h5py.VirtualSource(".", "strided", (10, 3))[4:6])]),
        "missing": ((4,), [(np.s_[:2], h5py.VirtualSource("absent.h5", "x", (2,)))]),
    }
    for name, low in (("virtual.h5", h5f.LIBVER_V110), ("virtual_encoding1.h5", h5f.LIBVER_LATEST)):
        with create(name, low) as file:
            file["own"] = ramp(5, 3) + 100
            for dataset, (shape, parts) in mappings.items():
                layout = h5py.VirtualLayout(shape, "i2")
                for where, source in parts:
                    layout[where] = source
                file.create_virtual_dataset(dataset, layout, fillvalue=-1)
            unlimited_virtual(file)


def write_netcdf3() -> None:
    formats: dict[str, Any] = {
        "classic": "NETCDF3_CLASSIC",
        "offset64": "NETCDF3_64BIT_OFFSET",
        "cdf5": "NETCDF3_64BIT_DATA",
    }
    for name, kind in formats.items():
        with netCDF4.Dataset(f"{name}.nc", "w", format=kind) as file:
            file.setncatts({"title": "odd", "pair": np.array([1.5, 2], "f4")})
            file.createDimension("time", None)
            file.createDimension("x", 3)
            file.createVariable("fixed", "u8" if name == "cdf5" else "f8", ("x",))[:] = ramp(3)
            file.createVariable("bytes", "i1", ("time", "x"))[:] = ramp(4, 3)
            if name != "classic":
                file.createVariable("time", "i2", ("time",))[:] = ramp(4)
    streamed = bytearray(Path("offset64.nc").read_bytes())
    streamed[4:8] = b"\xff" * 4
    Path("streamed.nc").write_bytes(streamed)


def plain(value: Any, file: Any) -> Any:
    """A value in the JSON form that `hdfref read` writes."""
    if isinstance(value, h5py.Empty):
        return []
    if isinstance(value, h5py.Reference):
        return file[value].name if value else ""
    if isinstance(value, np.ndarray):
        return [plain(item, file) for item in value] if value.ndim else plain(value[()], file)
    if isinstance(value, np.void):
        names = value.dtype.names
        return {name: plain(value[name], file) for name in names} if names else bytes(value).hex()
    if isinstance(value, np.floating) and not np.isfinite(value):
        return json.dumps(float(value))
    if isinstance(value, np.floating):
        return float(value)
    return value.decode() if isinstance(value, bytes) else np.asarray(value).item()


def values_of(dataset: h5py.Dataset) -> Any:
    """libhdf5 converts numbers itself, so their types need not be numpy's."""
    wide = {h5t.INTEGER: "i8", h5t.FLOAT: "f8"}.get(dataset.id.get_type().get_class())
    if not wide or dataset.shape is None:
        return dataset[()]
    values = np.zeros(dataset.shape, wide)
    dataset.id.read(h5s.ALL, h5s.ALL, values)
    return values


def chunks_of(dataset: h5py.Dataset) -> list[Any]:
    """The origin, filter mask and stored bytes of each chunk."""
    chunks = []
    axes = (range(0, n, step) for n, step in zip(dataset.shape, dataset.chunks, strict=True))
    for origin in itertools.product(*axes):
        with suppress(RuntimeError, OSError):
            mask, stored = dataset.id.read_direct_chunk(origin)
            chunks.append([origin, mask, stored.hex()])
    assert len(chunks) == dataset.id.get_num_chunks()
    return chunks


def describe(item: Any, path: str, seen: set[Any]) -> Iterator[dict[str, Any]]:
    """An entry for each link. An object's second name gives only its kind."""
    entry: dict[str, Any] = {"path": path or "/", "kind": type(item).__name__.lower()}
    if item in seen:
        yield entry
        return
    seen.add(item)
    entry["attributes"] = {name: plain(value, item.file) for name, value in item.attrs.items()}
    if isinstance(item, h5py.Dataset):
        entry["shape"] = item.shape
        if math.prod(item.shape or ()) <= MOST_VALUES:
            entry["values"] = plain(values_of(item), item.file)
        if item.chunks:
            entry["chunks"] = chunks_of(item)
    yield entry
    for name in item if isinstance(item, h5py.Group) else ():
        if isinstance(item.get(name, getlink=True), h5py.HardLink):
            yield from describe(item[name], f"{path}/{name}", seen)
        else:
            yield {"path": f"{path}/{name}", "kind": "link"}


def describe_netcdf3(file: netCDF4.Dataset) -> Iterator[dict[str, Any]]:
    attributes = {name: plain(file.getncattr(name), file) for name in file.ncattrs()}
    yield {"path": "/", "kind": "group", "attributes": attributes}
    for name, variable in file.variables.items():
        values = plain(np.asarray(variable[:]), file)
        yield {"path": f"/{name}", "kind": "dataset", "shape": variable.shape, "values": values}


def write_expected(path: Path) -> None:
    # netCDF-C cannot count a streamed file's records, and libhdf5 2.0 cannot load the cache image
    # that it wrote. Each has a twin with the same contents.
    twin = {"streamed": "offset64.nc", "cache_image": "user_block.h5"}.get(path.stem, path)
    if path.suffix == ".nc":
        with netCDF4.Dataset(twin) as file:
            entries = list(describe_netcdf3(file))
    else:
        # libhdf5 has to write to read the fill value of strings, so it gets a copy.
        copy = {"mode": "r+", "driver": "core", "backing_store": False}
        options: dict[str, dict[str, Any]] = {"left_open": {"swmr": True}, "types": copy}
        with h5py.File(twin, **options.get(path.stem, {})) as file:
            entries = list(describe(file["/"], "", set()))
    lines = ",\n".join(json.dumps(entry, separators=(",", ":")) for entry in entries)
    path.with_suffix(".json").write_text(f"[\n{lines}\n]\n")


def main() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    OUT.mkdir()
    os.chdir(OUT)
    write_indexes()
    write_groups()
    write_superblocks()
    write_types()
    write_external()
    write_virtual()
    write_netcdf3()
    for path in [*OUT.glob("*.h5"), *OUT.glob("*.nc")]:
        write_expected(path)


if __name__ == "__main__":
    main()
