"""HDF4 beside pyhdf and kerchunk, and DMR++ beside VirtualiZarr's parser.

hdfref's times are those of whole commands. The peers' leave out their start and their imports.
"""

import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
from measuring import hdfref_writing
from pyhdf.SD import SD, SDC
from report import Result

ARRAYS, CHUNKS = 200, 100_000


def best(work: Callable[[], object]) -> float:
    return min(timeit.repeat(work, number=1, repeat=3))


def write_hdf4(path: Path, count: int, shape: tuple[int, int]) -> Path:
    """Deflated arrays of a smooth field with noise."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        file, rng = SD(str(path), SDC.WRITE | SDC.CREATE), np.random.default_rng(0)
        for number in range(count):
            array = file.create(f"v{number}", SDC.INT16, shape)
            array.setcompress(SDC.COMP_DEFLATE, 4)
            array.setfillvalue(-1)
            array.long_name, array.units = f"variable {number}", "K"
            array[:] = (np.arange(shape[1]) // 8 + rng.integers(0, 16, shape)).astype("i2")
            array.endaccess()
        file.end()
    return path


def hdf4(folder: Path) -> list[Result]:
    from kerchunk.hdf4 import HDF4ToZarr

    large = write_hdf4(folder / "large.hdf", 1, (4800, 4800))
    many = write_hdf4(folder / "many.hdf", ARRAYS, (200, 200))

    def read() -> None:
        np.save(folder / "theirs.npy", SD(str(large)).select("v0").get())

    reading = hdfref_writing(folder / "ours.npy", "read", large, "v0").seconds, best(read)
    np.testing.assert_array_equal(np.load(folder / "ours.npy"), np.load(folder / "theirs.npy"))
    indexing = hdfref_writing(folder / "many.json", "index", many).seconds
    peer = best(lambda: HDF4ToZarr(str(many)).translate())
    return [
        Result("read a 44 MiB HDF4 array to a file", reading[0], "pyhdf", reading[1], 1),
        Result(f"index an HDF4 file of {ARRAYS} arrays", indexing, "kerchunk", peer, 50),
    ]


def dmrpp(folder: Path) -> list[Result]:
    from obspec_utils.registry import ObjectStoreRegistry
    from obstore.store import LocalStore
    from virtualizarr.parsers import DMRPPParser

    chunks = "".join(
        f'<dmrpp:chunk offset="{at * 500}" nBytes="400" chunkPositionInArray="[{at},0]"/>\n'
        for at in range(CHUNKS)
    )
    folder.mkdir(parents=True, exist_ok=True)
    (path := folder / "granule.h5.dmrpp").write_text(f"""<Dataset name="granule.h5"
xmlns="http://xml.opendap.org/ns/DAP/4.0#" xmlns:dmrpp="http://xml.opendap.org/dap/dmrpp/1.0.0#">
<Dimension name="t" size="{CHUNKS}"/><Dimension name="x" size="1000"/>
<Float32 name="v"><Dim name="/t"/><Dim name="/x"/>
<dmrpp:chunks compressionType="deflate" deflateLevel="4" byteOrder="LE">
<dmrpp:chunkDimensionSizes>1 1000</dmrpp:chunkDimensionSizes>
{chunks}</dmrpp:chunks></Float32></Dataset>""")
    registry = ObjectStoreRegistry({"file://": LocalStore()})
    peer = best(lambda: DMRPPParser()(path.as_uri(), registry))
    seconds = hdfref_writing(folder / "granule.json", "index", path).seconds
    return [Result(f"index a DMR++ of {CHUNKS:,} chunks", seconds, "virtualizarr", peer, 50)]
