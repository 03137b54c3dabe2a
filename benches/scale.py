"""Combining 100,000 files that hold 100 million chunks into Parquet, beside a tenth of that."""

import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
from measuring import Cost, hdfref, stock_array
from report import Growth

FILES = 100_000
FIELD = np.arange(1000, dtype="f4").reshape(1, 25, 40)


def write_archive(folder: Path) -> list[Path]:
    """Copies of one file of 1,000 chunks, each with its own time and its own last value."""
    files = [folder / f"{step // 1000}/step{step}.h5" for step in range(FILES)]
    if files[-1].exists():
        return files
    folder.mkdir(parents=True, exist_ok=True)
    with h5py.File(template := folder / "template", "w", libver="v110") as h5:
        v = h5.create_dataset("v", data=FIELD, chunks=(1, 1, 1))
        for axis, name, length in zip(v.dims, ("time", "y", "x"), FIELD.shape, strict=True):
            h5[name] = np.arange(length, dtype="f4")
            h5[name].make_scale(name)
            axis.attach_scale(h5[name])
        h5["time"].attrs["units"] = "hours since 2000-01-01"
        places = h5["time"].id.get_offset(), v.id.get_chunk_info_by_coord((0, 24, 39)).byte_offset
    content = bytearray(template.read_bytes())
    for step, path in enumerate(files):
        for place in places:
            content[place : place + 4] = np.float32(step).tobytes()
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)
    return files


def combine(files: list[Path]) -> Cost:
    with tempfile.TemporaryDirectory() as scratch:
        listed, out = Path(scratch, "inputs.txt"), Path(scratch, "all.parquet")
        listed.write_text("\n".join(map(str, files)))
        cost = hdfref("combine", f"@{listed}", "--concat", "time", "-o", out)
        v = stock_array(out, "v")
        if v.shape[0] != len(files) or not np.array_equal(v[-1, -1, -2:], [998, len(files) - 1]):
            sys.exit("the combined set reads back wrong")
    return cost


def hundred_million_chunks(folder: Path) -> list[Growth]:
    files = write_archive(folder / "scale")
    work = "combine 10,000 files of 1,000 chunks to Parquet"
    return [Growth(work, combine(files[: FILES // 10]), combine(files))]
