"""Write the files that run.js reads into the folder given."""

import sys
from pathlib import Path

import h5py
import numpy as np


def write_cubes(folder: Path) -> None:
    """A smooth field with noise, 64 MiB of float32, stored in three ways."""
    t, y, x = np.ogrid[:64, :512, :512]
    noise = np.random.default_rng(0).normal(0, 0.2, (64, 512, 512))
    field = np.round(280 + 20 * np.sin(y / 80) * np.cos(x / 60 + t / 9) + noise, 2).astype("f4")
    with h5py.File(folder / "deflated.h5", "w") as file:
        file.create_dataset("v", data=field, chunks=(1, 256, 256), compression="gzip", shuffle=True)
    with h5py.File(folder / "contiguous.h5", "w") as file:
        file["v"] = field
    with h5py.File(folder / "small_chunks.h5", "w") as file:
        file.create_dataset("v", data=field[:16], chunks=(1, 16, 16))


def write_tree(folder: Path) -> None:
    with h5py.File(folder / "tree.h5", "w") as file:
        for number in range(2000):
            dataset = file.create_dataset(f"g{number // 50}/v{number}", data=np.arange(number % 9))
            dataset.attrs.update(units="m", long_name=f"variable {number}", scale=number / 8)


if __name__ == "__main__":
    out = Path(sys.argv[1])
    out.mkdir(parents=True, exist_ok=True)
    write_cubes(out)
    write_tree(out)
