"""hdfref beside its peers, each row in one run. `cargo xtask bench [ROW...]` builds and runs this.

The rows that were run replace their lines in docs/performance.md, and the chart is drawn again.
"""

import argparse
import os
import tempfile
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import billion
import buckets
import formats
import growth
import in_process
import rechunk
import report
import scale
import whole_runs
from report import Growth, Result

ROOT = Path(__file__).resolve().parents[1]
ROWS: dict[str, Callable[[Path], Sequence[Result | Growth]]] = {
    **{name: partial(whole_runs.beside_python, row) for name, row in whole_runs.ROWS.items()},
    "remote-open": whole_runs.beside_async_hdf5,
    "bucket": buckets.bucket_to_bucket,
    "list": in_process.listing,
    "small-chunks": in_process.small_chunks,
    "cube": in_process.cube,
    "element": in_process.element,
    "rechunk": rechunk.maps_to_series,
    "hdf4": formats.hdf4,
    "dmrpp": formats.dmrpp,
    "tenfold": growth.tenfold,
    "scale": scale.hundred_million_chunks,
    **{f"billion-{it}": partial(billion.billion_chunks, it) for it in ("icechunk", "parquet")},
}


def main() -> None:
    os.environ.update(NO_PROXY="127.0.0.1", no_proxy="127.0.0.1", AWS_EC2_METADATA_DISABLED="true")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=", ".join(ROWS))
    parser.add_argument("--dir", type=Path, default=Path(tempfile.gettempdir(), "hdfref-benches"))
    parser.add_argument("--docs", type=Path, default=ROOT / "docs", help="where to record")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"the rows are {', '.join(ROWS)}, not {', '.join(unknown)}")
    for name in options.rows or ROWS:
        report.record(ROWS[name](options.dir.resolve()), options.docs)


if __name__ == "__main__":
    main()
