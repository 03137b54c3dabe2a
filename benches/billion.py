"""A billion references built, updated and read, beside a tenth of that. It needs 20 GB of disk."""

import sys
import tempfile
from functools import partial
from pathlib import Path

import h5py
import numpy as np
from measuring import Cost, hdfref, stock_array
from report import Growth
from workloads import workload

MEMBERS = 1000
SPOT = (123, 45, 67)
STEPS = (
    "combine 100 million chunks",
    "update them with a million more",
    "read one value of them",
    "read one point in all 100 files",
)


def life_of_a_set(source: Path, ending: str, members: int) -> list[Cost]:
    """The cost of each of the steps, for so many links to `source`."""
    with tempfile.TemporaryDirectory(dir=source.parent) as scratch:
        *links, late = (Path(scratch, "in", f"member{number}.h5") for number in range(members + 1))
        out, value, series = (Path(scratch, it) for it in (f"all.{ending}", "1.npy", "2.npy"))
        late.parent.mkdir()
        for link in links:
            link.hardlink_to(source)
        costs = [hdfref("combine", late.parent, "--concat", "member", "-o", out)]
        late.hardlink_to(source)
        costs.append(hdfref("update", out))
        for along, path in ((members // 2, value), (":", series)):
            at = ",".join(map(str, (along, *SPOT)))
            costs.append(hdfref("read", out, "t", "--slice", at, "-o", path))
        found = [np.load(value).item(), *np.load(series), stock_array(out, "t")[members, *SPOT]]
        with h5py.File(source) as file:
            if found != [file["t"][SPOT]] * (members + 3):
                sys.exit("the set reads back wrong")
    return costs


def billion_chunks(ending: str, folder: Path) -> list[Growth]:
    costs = partial(life_of_a_set, workload(folder, "extensible.h5"), ending)
    works = (f"{step}, {ending.capitalize()}" for step in STEPS)
    return list(map(Growth, works, costs(MEMBERS // 10), costs(MEMBERS)))
