"""Write testdata/variety: small files, dense in features, from which the fuzzers start."""

import ctypes
from collections.abc import Callable
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import netCDF4
import numpy as np
from h5py import h5d, h5f, h5p, h5s, h5t

VARIETY = Path(__file__).resolve().parents[1] / "variety"
# h5py wraps only some of the properties. Its module leads to the library that it has loaded.
LIBRARY = ctypes.CDLL(h5p.__file__)
Fill = Callable[[h5py.File], None]
Calls = dict[str, tuple[Any, ...]]


def tune(properties: Any, calls: Calls) -> Any:
    for name, args in calls.items():
        status = getattr(LIBRARY, f"H5Pset_{name}")(ctypes.c_int64(properties.id), *args)
        assert status >= 0, name
    return properties


def write(name: str, fill: Fill, new: bool, create: Calls, access: Calls | None = None) -> None:
    creation = tune(h5p.create(h5p.FILE_CREATE), create)
    creation.set_obj_track_times(False)
    packed = {"meta_block_size": (ctypes.c_uint64(0),), "small_data_block_size": (0,)}
    opening = tune(h5p.create(h5p.FILE_ACCESS), packed | (access or {}))
    opening.set_libver_bounds(h5f.LIBVER_LATEST if new else h5f.LIBVER_EARLIEST, h5f.LIBVER_LATEST)
    path = bytes(VARIETY / f"{name}.h5")
    with h5py.File(h5f.create(path, h5f.ACC_TRUNC, fcpl=creation, fapl=opening)) as file:
        fill(file)


def ramp(*shape: int, dtype: str = "i2") -> np.ndarray:
    return np.arange(np.prod(shape)).astype(dtype).reshape(shape)


def layouts(file: h5py.File) -> None:
    compact, early, edges = (h5p.create(h5p.DATASET_CREATE) for _ in range(3))
    compact.set_layout(h5d.COMPACT)
    early.set_alloc_time(h5d.ALLOC_TIME_EARLY)
    file.create_dataset("compact", data=ramp(4), dcpl=compact)
    file.create_dataset("contiguous", data=ramp(2, 3, dtype=">f4"))
    file.create_dataset("implicit", data=ramp(5, 4), chunks=(2, 3), maxshape=(7, 7), dcpl=early)
    file.create_dataset("single", data=ramp(6), chunks=(6,))
    file.create_dataset("single_deflated", data=ramp(6), chunks=(6,), compression=1)
    file.create_dataset("unwritten", (9, 9), "f4", chunks=(2, 2), fillvalue=7)
    file.create_dataset("external", (4,), "i2", external=[("a.bin", 0, 4), ("b.bin", 2, 4)])
    file["scalar"], file["null"] = 1.5, h5py.Empty("i4")
    if file.libver[0] != "earliest":
        edges.set_chunk((2,))
        tune(edges, {"chunk_opts": (2,)})
        file.create_dataset("plain_edges", data=ramp(5), chunks=(2,), compression=1, dcpl=edges)


def grids(maxshape: tuple[int | None, ...], shape: tuple[int, ...]) -> Fill:
    def fill(file: h5py.File) -> None:
        options = {"chunks": (1, 2), "maxshape": maxshape}
        file.create_dataset("dense", data=ramp(*shape, dtype="u1"), **options)
        checked = file.create_dataset("checked", data=ramp(3, 3), fletcher32=True, **options)
        checked.id.write_direct_chunk((1, 0), b"skip", filter_mask=1)

    return fill


def sparse(length: int, maxshape: int | None) -> Fill:
    """So long that the index has pages, few of which are written."""

    def fill(file: h5py.File) -> None:
        data = file.create_dataset("sparse", (length,), "u1", chunks=(1,), maxshape=(maxshape,))
        data[0] = data[length - 1] = 1

    return fill


def numbers(file: h5py.File) -> None:
    for code in ["u1", ">i2", "<u8", "f2", ">f8", "c8", "g", "?", "S5", "V3"]:
        file[code] = np.ones(2, "u1").astype(code) if code != "V3" else np.zeros(2, code)
    narrow = h5t.STD_I32LE.copy()
    narrow.set_precision(20)
    narrow.set_offset(3)
    padded = h5t.C_S1.copy()
    padded.set_size(4)
    padded.set_strpad(h5t.STR_SPACEPAD)
    kinds = {"narrow": narrow, "padded": padded, "bits": h5t.STD_B16BE, "time": h5t.UNIX_D32LE}
    if file.libver[0] != "earliest":
        kinds["complex"] = h5t.COMPLEX_IEEE_F32LE
    for name, kind in kinds.items():
        data = h5d.create(file.id, name.encode(), kind, h5s.create_simple((2,)))
        data.write(h5s.ALL, h5s.ALL, ramp(16, dtype="u1"), kind)


def nested_types(file: h5py.File) -> None:
    colour = h5py.enum_dtype({"red": 1, "green": 2}, "i2")
    inner = np.dtype([("x", "f4", (2, 2)), ("colour", colour)])
    file["record_type"] = np.dtype([("id", "u2"), ("inner", inner), ("tag", "S3")])
    file.create_dataset("records", (2,), file["record_type"])[0, "id"] = 5
    file.attrs.create("record", file["records"][:1], dtype=file["record_type"])
    text = h5py.string_dtype()
    file.create_dataset("text", data=["", "é", "three"], dtype=text, chunks=(2,), fillvalue="-")
    file.create_dataset("lists", (2,), h5py.vlen_dtype("i4"))[0] = [1, 2, 3]
    file["mixed"] = np.array([(1, "one")], [("number", "u1"), ("name", text)])
    file["objects"] = np.array([file["text"].ref, file.ref], h5py.ref_dtype)
    regions = [file["text"].regionref[1:], file["text"].regionref[np.array([True, False, True])]]
    file["regions"] = np.array(regions, h5py.regionref_dtype)
    file.attrs.update(words=["a", "bc"], target=file["lists"].ref, nothing=h5py.Empty("f4"))


def links(count: int, length: int) -> Fill:
    def fill(file: h5py.File) -> None:
        file["a/b/data"] = ramp(2)
        file["a/b/up"], file["soft"] = file["a"], h5py.SoftLink("/a/b")
        file["loop"], file["a/far"] = h5py.SoftLink("/loop"), h5py.ExternalLink("layouts.h5", "/")
        for number in range(count):
            file[f"{number:0{length}}"] = file["a/b/data"]

    return fill


def attributes(file: h5py.File) -> None:
    for name, ordered in [("by_name", False), ("ordered", True)]:
        data = file.create_dataset(name, data=ramp(2), track_order=ordered, compression=1)
        data.attrs.update({f"a{number}": ramp(1 + number % 2) for number in range(10, 0, -1)})
    file["ordered"].attrs["huge"] = np.zeros(4200, "u1")


def deflated_links(file: h5py.File) -> None:
    creation = tune(h5p.create(h5p.GROUP_CREATE), {"deflate": (6,)})
    group = h5py.Group(h5py.h5g.create(file.id, b"group", gcpl=creation))
    # Enough to need indirect blocks below the root, and one link too long for any block.
    for number in range(180):
        group[f"{number:03}"] = h5py.SoftLink("/" + "x" * 3500)
    group["huge"] = h5py.SoftLink("/" + "x" * 5000)


def virtual(file: h5py.File) -> None:
    source = h5py.VirtualSource(file.create_dataset("source", data=ramp(4, 4), maxshape=(None, 4)))
    layout = h5py.VirtualLayout((8, 4), "i2", filename=file.filename)
    layout[:4], layout[4::2, :2], layout[5, [0, 1, 3]] = source, source[:2, ::2], source[0, :3]
    layout[7, :2] = h5py.VirtualSource("absent.h5", "source", (2,))
    layout[7, 2:] = h5py.VirtualSource("absent.h5", "source", (2,))
    file.create_virtual_dataset("virtual", layout, fillvalue=-1)
    creation, space = h5p.create(h5p.DATASET_CREATE), h5s.create_simple((0,), (h5s.UNLIMITED,))
    space.select_hyperslab((0,), (h5s.UNLIMITED,), (2,), (2,))
    creation.set_virtual(space, b".", b"part%b", h5s.create_simple((2,)))
    h5d.create(file.id, b"growing", h5t.STD_I16LE, space, creation)
    file["part0"], file["part1"] = ramp(2), ramp(2)


def filters(file: h5py.File) -> None:
    pipelines: dict[str, Any] = {
        "deflate": {"compression": 4, "shuffle": True, "fletcher32": True},
        "lzf": {"compression": "lzf"},
        "szip": {"compression": "szip"},
        "scaleoffset": {"scaleoffset": 0},
        "zstd": hdf5plugin.Zstd(),
        "blosc": hdf5plugin.Blosc(),
    }
    for name, options in pipelines.items():
        file.create_dataset(name, data=ramp(100) // 9, chunks=(64,), **options)


def netcdf(name: str, kind: Any, start: int) -> None:
    with netCDF4.Dataset(VARIETY / f"{name}.nc", "w", format=kind) as nc:
        nc.setncatts({"title": name, "numbers": ramp(3, dtype="f4"), "member": np.int32(start)})
        nc.createDimension("time", None)
        nc.createDimension("x", 3)
        time = nc.createVariable("time", "f8", ("time",))
        time.setncatts({"units": f"hours since {start}-01-01 00:00:00", "calendar": "noleap"})
        time[:] = [0, 6]
        nc.createVariable("x", "f4", ("x",))[:] = [1, 2, 3]
        packed = nc.createVariable("packed", "i2", ("time", "x"), fill_value=-1)
        packed.setncatts({"scale_factor": 0.5, "add_offset": float(start)})
        packed[:] = start + ramp(2, 3)
        if kind == "NETCDF4":
            group = nc.createGroup("group")
            group.createVariable("names", str, ("time",))[0] = "first"
            return
        nc.createVariable("letters", "S1", ("time", "x"))[:] = b"a"
        wide = ["u1", "u2", "u4", "i8", "u8"] if kind == "NETCDF3_64BIT_DATA" else []
        for code in ["i1", "i4", *wide]:
            nc.createVariable(code, code).assignValue(1)


def main() -> None:
    VARIETY.mkdir(exist_ok=True)
    low_trees: Calls = {"sym_k": (2, 2), "istore_k": (2,)}
    narrow: Calls = {"sizes": (ctypes.c_size_t(4), ctypes.c_size_t(4))}
    shared: Calls = {"shared_mesg_nindexes": (1,), "shared_mesg_index": (0, 0x182A, 1)}
    image = (ctypes.c_int * 3)(1, 1, -1)
    for fill in [layouts, numbers, nested_types, virtual]:
        write(fill.__name__, fill, True, {})
        write(f"{fill.__name__}_old", fill, False, low_trees if fill is layouts else {})
    write("btree1", grids((None, None), (6, 6)), False, low_trees | narrow)
    write("btree2", grids((None, None), (12, 16)), True, {})
    write("fixed_array", grids((9, 9), (5, 5)), True, narrow)
    write("fixed_array_paged", sparse(1030, 1030), True, narrow)
    write("extensible_array", grids((None, 8), (70, 8)), True, narrow)
    write("extensible_array_inner", grids((4, None), (3, 12)), True, low_trees)
    write("extensible_array_paged", sparse(135_000, None), True, narrow)
    write("links", links(60, 12), True, {"link_creation_order": (3,)})
    write("links_old", links(30, 3), False, low_trees | {"userblock": (ctypes.c_uint64(512),)})
    write("links_deflated", deflated_links, True, {})
    write("attributes", attributes, True, {})
    write("attributes_narrow", attributes, True, {"sizes": (ctypes.c_size_t(2),) * 2})
    write("attributes_shared", attributes, True, shared)
    write("cache_image", links(3, 1), True, {}, {"mdc_image_config": (image,)})
    write("filters", filters, True, {})
    netcdf("classic", "NETCDF3_CLASSIC", 2001)
    netcdf("offset64", "NETCDF3_64BIT_OFFSET", 2002)
    netcdf("data64", "NETCDF3_64BIT_DATA", 2003)
    netcdf("netcdf4", "NETCDF4", 2004)


if __name__ == "__main__":
    main()
