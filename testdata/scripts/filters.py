"""Write filters/chunks.{jsonl,bin}: chunks as libhdf5 stores them, and as it reads them back.

Each line of the index names a case, its pipeline, and where its stored and decoded bytes lie.
"""

import io
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin
import numpy as np
from h5py import h5d, h5p, h5s, h5t, h5z

OUT = Path(__file__).parent.parent / "filters"
Case = tuple[str, np.ndarray, dict[str, Any]]


def wave(dtype: str, shape: int | tuple[int, ...] = 333) -> np.ndarray:
    """Smooth, flat, nearly flat and noisy stretches, so that each coder uses all its modes."""
    count = int(np.prod(shape))
    rng = np.random.default_rng(0)
    values = 60 + 50 * np.sin(np.arange(count) / 25)
    values[count // 5 : count // 2] = 0
    values[count // 2 : count * 2 // 3] = rng.random(count * 2 // 3 - count // 2) < 0.15
    values[-count // 10 :] = rng.integers(0, 127, len(values[-count // 10 :]))
    return (np.round(values * 8) / 8).astype(dtype).reshape(shape)


def builtin() -> Iterator[Case]:
    for dtype in ("u2", "f4", "f8", "S3"):
        yield f"deflate {dtype}", wave(dtype), {"compression": "gzip", "shuffle": True}
    yield "deflate tiny", wave("f4", 16), {"compression": "gzip", "shuffle": True}
    yield "fletcher32 odd", wave("u1"), {"fletcher32": True}
    yield "fletcher32 ones", np.full(9001, 255, "u1"), {"fletcher32": True}
    yield "fletcher32 zeros", np.zeros(40, "u1"), {"fletcher32": True}
    yield "lzf", wave("f4"), {"compression": "lzf", "shuffle": True, "fletcher32": True}
    for dtype in ("u1", "<i2", ">i2", "f4", ">f8"):
        for coding in (("nn", 8), ("ec", 10), ("nn", 32)):
            options = {"compression": "szip", "compression_opts": coding}
            yield f"szip {dtype} {coding}", wave(dtype, (9, 37)), options
    for coding in (("nn", 2), ("ec", 2)):
        options = {"compression": "szip", "compression_opts": coding}
        yield f"szip long runs {coding}", np.repeat(wave("u1", 30), 50), options
    for dtype in ("i1", ">u2", "i4", ">i8"):
        yield f"scaleoffset {dtype}", wave(dtype), {"scaleoffset": 0, "fillvalue": 60}
    yield "scaleoffset negative", -wave("i2"), {"scaleoffset": 0, "compression": "gzip"}
    yield "scaleoffset constant", np.full(9, 7, "i4"), {"scaleoffset": 0}
    yield "scaleoffset wide", np.array([5, 2**60, 77]), {"scaleoffset": 0}
    yield "scaleoffset full", np.array([-32768, 32767, 3], ">i2"), {"scaleoffset": 0}
    yield "scaleoffset fixed", wave("i2"), {"scaleoffset": 16}
    for dtype in ("f4", ">f4", "f8"):
        yield f"scaleoffset {dtype}", wave(dtype), {"scaleoffset": 2, "fillvalue": 60}


def plugins() -> Iterator[Case]:
    plugin: Any = hdf5plugin
    yield "zstd", wave("f4"), dict(plugin.Zstd(19))
    yield "bzip2", wave("f4"), dict(plugin.BZip2(1))
    yield "lz4", wave("f4"), dict(plugin.LZ4())
    yield "lz4 blocks", wave("f4"), dict(plugin.LZ4(nbytes=100))
    for name in ("none", "lz4", "zstd"):
        yield f"bitshuffle {name}", wave("f4"), dict(plugin.Bitshuffle(cname=name))
        yield f"bitshuffle {name} blocks", wave("S3"), dict(plugin.Bitshuffle(64, name))
    for name in ("blosclz", "lz4", "snappy", "zlib", "zstd"):
        for shuffle in range(3):
            yield (
                f"blosc {name} {shuffle}",
                wave("f4", 336),
                dict(plugin.Blosc(name, 9, shuffle)),
            )
    yield "blosc ragged bits", wave("f4"), dict(plugin.Blosc("zstd", 5, 2))
    yield "blosc2 copied", wave("f4"), dict(plugin.Blosc2("lz4", 0))
    noise = np.random.default_rng(1).integers(0, 255, 300, "u1")
    distant = np.concatenate([noise, np.zeros(8500, "u1"), noise, noise[:77]])
    yield "blosc distant", distant, dict(plugin.Blosc("blosclz", 9, 0))
    for name in ("blosclz", "lz4", "zlib", "zstd"):
        yield f"blosc2 {name}", wave("f4"), dict(plugin.Blosc2(name))
    for step in range(4):
        # The filter's second parameter is the block length, which hdf5plugin leaves at 0.
        options = {
            "compression": plugin.BLOSC2_ID,
            "compression_opts": (0, 512, 0, 0, 5, step, 5),
        }
        yield f"blosc2 blocks {step}", wave("f4"), options
        yield f"blosc2 tiles {step}", wave("f4", (5, 7, 11)), options
    yield "blosc2 one tile", wave("f4", (9, 37)), dict(plugin.Blosc2())
    yield "blosc2 zeros", np.zeros(333, "f4"), dict(plugin.Blosc2())
    yield "blosc2 zero tiles", np.zeros((9, 37), "f4"), dict(plugin.Blosc2())
    yield "blosc2 runs", np.full(333, 2.5, "f4"), dict(plugin.Blosc2())


def narrowed(base: h5t.TypeID, precision: int, offset: int = 0) -> h5t.TypeID:
    narrow = base.copy()
    narrow.set_precision(precision)
    narrow.set_offset(offset)
    return narrow


def custom_types() -> Iterator[tuple[str, h5t.TypeID, Callable[[h5p.PropDCID], None]]]:
    def nbit(plist: h5p.PropDCID) -> None:
        plist.set_filter(h5z.FILTER_NBIT)

    yield "nbit little", narrowed(h5t.STD_I32LE, 13, 5), nbit
    yield "nbit big", narrowed(h5t.STD_U64BE, 61, 2), nbit
    yield "nbit full", h5t.STD_I16LE, nbit
    for base in (h5t.STD_U64LE, h5t.STD_U64BE):
        wide = base.copy()
        wide.set_size(16)
        yield f"nbit wide {base.get_order()}", narrowed(wide, 70, 3), nbit
    inner = h5t.create(h5t.COMPOUND, 6)
    inner.insert(b"text", 0, h5t.py_create(np.dtype("S3")))
    inner.insert(b"small", 4, narrowed(h5t.STD_I16BE, 3, 7))
    outer = h5t.create(h5t.COMPOUND, 20)
    outer.insert(b"list", 0, h5t.array_create(narrowed(h5t.STD_U16LE, 9), (3,)))
    outer.insert(b"pairs", 7, h5t.array_create(inner, (2,)))
    yield "nbit compound", outer, nbit


def write_cases(file: h5py.File) -> None:
    for name, data, options in (*builtin(), *plugins()):
        file.create_dataset(name, data=data, chunks=data.shape, **options)
    for name, kind, add_filter in custom_types():
        plist = h5p.create(h5p.DATASET_CREATE)
        plist.set_chunk((21,))
        add_filter(plist)
        dataset = h5d.create(file.id, name.encode(), kind, h5s.create_simple((21,)), plist)
        noise = np.random.default_rng(2).integers(0, 256, 21 * kind.get_size(), "u1")
        dataset.write(h5s.ALL, h5s.ALL, noise.view(f"V{kind.get_size()}"), kind)


def main() -> None:
    image = io.BytesIO()
    with h5py.File(image, "w") as file:
        write_cases(file)
    blob, lines = bytearray(), []

    def place(data: bytes) -> list[int]:
        if data not in blob:
            blob.extend(data)
        return [blob.find(data), len(data)]

    with h5py.File(image) as file:
        for name in file:
            dataset = h5d.open(file.id, name.encode())
            kind, plist = dataset.get_type(), dataset.get_create_plist()
            plain = np.empty(dataset.shape, f"V{kind.get_size()}")
            dataset.read(h5s.ALL, h5s.ALL, plain, kind)
            mask, stored = dataset.read_direct_chunk((0,) * dataset.rank)
            assert mask == 0, f"{name}: libhdf5 skipped a filter"
            stages = map(plist.get_filter, range(plist.get_nfilters()))
            filters = [{"id": code, "params": params, "name": ""} for code, _, params, _ in stages]
            case = {"name": name, "filters": filters}
            lines.append(
                json.dumps(case | {"stored": place(stored), "plain": place(plain.tobytes())})
            )
    OUT.mkdir(exist_ok=True)
    (OUT / "chunks.jsonl").write_text("\n".join(lines) + "\n")
    (OUT / "chunks.bin").write_bytes(blob)


if __name__ == "__main__":
    main()
