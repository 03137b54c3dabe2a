"""A server on loopback that is as slow as a bucket in the same region."""

import http.server
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

LATENCY = 0.03
BYTES_PER_SECOND = 90e6


class Ranges(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Server"

    def do_HEAD(self) -> None:
        self.answer(with_body=False)

    def do_GET(self) -> None:
        self.answer(with_body=True)

    def answer(self, with_body: bool) -> None:
        path = self.server.folder / self.path.lstrip("/")
        size = path.stat().st_size
        first, last = self.headers.get("Range", "bytes=0-").removeprefix("bytes=").split("-")
        wanted = range(size)[int(first) : int(last or size) + 1]
        sent = len(wanted) if with_body else 0
        self.server.replies.append(sent)
        time.sleep(LATENCY + sent / BYTES_PER_SECOND)
        self.send_response_only(206 if "Range" in self.headers else 200)
        self.send_header("Content-Range", f"bytes {wanted.start}-{wanted.stop - 1}/{size}")
        self.send_header("Content-Length", str(len(wanted)))
        self.send_header("ETag", f'"{size}"')
        self.end_headers()
        if sent:
            with path.open("rb") as file:
                self.connection.sendfile(file, wanted.start, sent)


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Ranges)
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}"
        self.replies: list[int] = []

    def traffic(self) -> tuple[int, float]:
        """The requests and the megabytes since it was last asked."""
        replies, self.replies = self.replies, []
        return len(replies), sum(replies) / 1e6


@contextmanager
def serving(folder: Path) -> Iterator[Server]:
    with Server(folder) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
