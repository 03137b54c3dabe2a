"""Icechunk: a million references beside VirtualiZarr, and a billion built, appended to and read."""

import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import readback
import speed
import zarr
from growth import measure
from report import Growth, Result
from tool import binary
from whole_runs import FIGURES
from workloads import ensure

MEMBERS = 1000
SPOT = (123, 45, 67)
Cost = tuple[float, float]


def beside_virtualizarr(folder: Path) -> list[Result]:
    """speed.py runs both tools, and reads hdfref's result back."""
    command = [sys.executable, speed.__file__, "icechunk", "--dir", folder]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(printed, end="")
    figures = {tool: (float(seconds), peak) for tool, seconds, peak, *_ in FIGURES.findall(printed)}
    (seconds, peak), (peer_seconds, peer_peak) = figures["hdfref"], figures["icechunk"]
    work, remarks = "commit a million chunks to Icechunk", f"{peak} MB against {peer_peak} MB"
    return [Result(work, seconds, "virtualizarr", peer_seconds, 100, remarks)]


def life_of_a_set(source: Path, members: int, ending: str) -> tuple[Cost, Cost, Cost]:
    """The costs of combining so many links to `source`, appending one more, and reading a value."""
    with tempfile.TemporaryDirectory(dir=source.parent) as scratch:
        links = [Path(scratch, "in", f"{number}.h5") for number in range(members + 1)]
        links[0].parent.mkdir()
        out, spot = Path(scratch, f"all.{ending}"), Path(scratch, "spot.npy")
        for link in links[:-1]:
            link.hardlink_to(source)
        built = measure([binary(), "combine", links[0].parent, "--concat", "member", "-o", out])
        links[-1].hardlink_to(source)
        appended = measure([binary(), "update", out])
        at = ",".join(map(str, (members // 2, *SPOT)))
        read = measure([binary(), "read", out, "t", "--slice", at, "-o", spot])
        t = zarr.open_array(readback.store(out), path="t", mode="r")
        with h5py.File(source) as file:
            if {np.load(spot).item(), t[members, *SPOT]} != {file["t"][SPOT]}:
                sys.exit("the set reads back wrong")
    return built[:2], appended[:2], read[:2]


def billion_chunks(folder: Path) -> list[Growth]:
    """It needs about 20 GB of disk."""
    source, results = ensure(folder, "extensible.h5"), []
    for ending in ("icechunk", "parquet"):
        tenth, whole = (life_of_a_set(source, it, ending) for it in (MEMBERS // 10, MEMBERS))
        name = ending.capitalize()
        works = (
            f"combine 100 million chunks to {name}",
            f"add a million to those, {name}",
            f"read one value of those, {name}",
        )
        results += map(Growth, works, tenth, whole)
    return results
