"""hdfref beside its peers, each row in one run. `cargo xtask bench [ROW...]` builds and runs this.

The rows that were run replace their lines in docs/performance.md, and the chart is drawn again.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import report
from report import Growth, Result

ROOT = Path(__file__).resolve().parents[1]
ACCEPTANCE = ROOT.parent / "shared/acceptance"


def rows(folder: Path) -> dict[str, Callable[[], Sequence[Result | Growth]]]:
    import buckets
    import commits
    import formats
    import growth
    import in_process
    import rechunk
    import scale
    import whole_runs

    return {
        **{row: partial(whole_runs.beside_python, row, folder) for row in whole_runs.TARGETS},
        "remote-open": partial(whole_runs.beside_async_hdf5, folder),
        "bucket": partial(buckets.bucket_to_bucket, folder),
        "list": partial(in_process.listing, folder),
        "small-chunks": partial(in_process.small_chunks, folder),
        "cube": partial(in_process.cube, folder),
        "element": partial(in_process.element, folder),
        "rechunk": partial(rechunk.maps_to_series, folder),
        "hdf4": partial(formats.hdf4, folder),
        "dmrpp": partial(formats.dmrpp, folder),
        "tenfold": partial(growth.tenfold, folder),
        "scale": partial(scale.hundred_million_chunks, folder),
        "icechunk": partial(commits.beside_virtualizarr, folder),
        "billion": partial(commits.billion_chunks, folder),
    }


def main() -> None:
    sys.path.append(str(ACCEPTANCE))
    os.environ.update(NO_PROXY="127.0.0.1", no_proxy="127.0.0.1", AWS_EC2_METADATA_DISABLED="true")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=", ".join(rows(Path())))
    parser.add_argument("--dir", type=Path, default=Path(tempfile.gettempdir(), "hdfref-workloads"))
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="where to record")
    options = parser.parse_args()
    known = rows(options.dir.resolve())
    if unknown := set(options.rows) - set(known):
        parser.error(f"the rows are {', '.join(known)}, not {', '.join(unknown)}")
    for name in options.rows or known:
        report.record(known[name](), options.docs)


if __name__ == "__main__":
    main()
