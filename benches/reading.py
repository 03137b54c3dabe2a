"""Time `hdfref.h5py` beside h5py and pyfive: `python benches/reading.py`, with the wheel installed.

Each row opens its file, which is in the page cache. The best of five runs counts, and each reader's
result must equal h5py's.
"""

import http.server
import os
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import fsspec
import h5py
import hdfref.h5py
import numpy as np
import pyfive

READERS = {"hdfref": hdfref.h5py, "h5py": h5py, "pyfive": pyfive}
RANDOM = np.random.default_rng(0)
ROWS = RANDOM.integers(0, 16_000, 300).tolist()


def write(path: str) -> None:
    values = RANDOM.integers(0, 1000, (16_000, 1024)).astype("f4")
    with h5py.File(path, "w") as file:
        file.create_dataset("packed", data=values, chunks=(250, 1024), compression="gzip")
        file["plain"] = values
        for number in range(5000):
            file[f"groups/{number}/x"] = [number]
        for number in range(200):
            attributes = {f"a{it}": f"text {it}" if it % 2 else it for it in range(20)}
            file.create_dataset(f"granule/v{number}", (1,), "i1").attrs.update(attributes)


def one_by_one(name: str, rows: Any) -> Callable[[Any], Any]:
    def read(file: Any) -> list[Any]:
        dataset = file[name]
        return [dataset[row] for row in rows]

    return read


def from_two_threads(file: Any) -> list[Any]:
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(lambda at: file["packed"][at : at + 250], range(0, 16_000, 250)))


PATTERNS: dict[str, Callable[[Any], Any]] = {
    "1,000 rows one by one, compressed": one_by_one("packed", range(1000)),
    "1,000 rows one by one, contiguous": one_by_one("plain", range(1000)),
    "300 random rows, compressed": one_by_one("packed", ROWS),
    "300 random rows, contiguous": one_by_one("plain", ROWS),
    "200 groups of 5,000": lambda file: [file[f"groups/{it}/x"][0] for it in range(0, 5000, 25)],
    "4,000 attributes": lambda file: [len(dict(it.attrs)) for it in file["granule"].values()],
    "64 MiB compressed, from two threads": from_two_threads,
}


def timed(reader: Any, path: str, pattern: Callable[[Any], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    with reader.File(path, "r") as file:
        result = pattern(file)
    return time.perf_counter() - start, result


def requests_for_ten_values(path: str) -> list[int]:
    """Each reader's, where the peers read through fsspec with its defaults."""
    content, asked = Path(path).read_bytes(), []

    class Ranges(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self) -> None:
            asked.append(self.command)
            first, last = map(
                int, (self.headers["Range"] or f"bytes=0-{len(content)}")[6:].split("-")
            )
            body = content[first : last + 1]
            self.send_response(206 if self.headers["Range"] else 200)
            self.send_header(
                "Content-Range", f"bytes {first}-{first + len(body) - 1}/{len(content)}"
            )
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_GET = do_HEAD

        def log_message(self, *words: Any) -> None:
            pass

    counts = []
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Ranges) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/all.h5"
        for reader in READERS.values():
            asked.clear()
            with reader.File(
                url if reader is hdfref.h5py else fsspec.open(url).open(), "r"
            ) as file:
                file["packed"][9000, :10]
            counts.append(len(asked))
        server.shutdown()
    return counts


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write(path := os.path.join(folder, "all.h5"))
        print("| | " + " | ".join(READERS) + " |\n|---|--:|--:|--:|")
        for name, pattern in PATTERNS.items():
            expected, cells = timed(h5py, path, pattern)[1], []
            for reader in READERS.values():
                runs = [timed(reader, path, pattern) for _ in range(5)]
                np.testing.assert_array_equal(runs[0][1], expected)
                cells.append(f"{min(seconds for seconds, _ in runs) * 1000:.1f} ms")
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
        counts = " | ".join(map(str, requests_for_ten_values(path)))
        print(f"| requests for ten values over HTTP | {counts} |")


if __name__ == "__main__":
    main()
