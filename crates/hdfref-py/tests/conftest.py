"""The tests of the installed package. netCDF4 and xarray are the oracle."""

import functools
import http.server
import os
import threading
from pathlib import Path

import pytest
import xarray as xr

os.environ.update(AWS_EC2_METADATA_DISABLED="true", NO_PROXY="127.0.0.1", no_proxy="127.0.0.1")

TESTDATA = Path(__file__).resolve().parents[3] / "testdata"


@pytest.fixture(scope="session")
def testdata():
    return TESTDATA


@pytest.fixture(scope="session")
def days():
    return sorted(TESTDATA.glob("samples/days/*.nc"))


@pytest.fixture(scope="session")
def years():
    return sorted(TESTDATA.glob("samples/years/*.nc"))


@pytest.fixture(scope="session")
def oracle():
    """The files as netCDF4 reads them, end to end."""

    def joined(paths, dimension="time"):
        parts = [xr.load_dataset(path, engine="netcdf4") for path in paths]
        return xr.concat(parts, dimension, data_vars="minimal")

    return joined


@pytest.fixture(scope="session")
def stock():
    """A kerchunk dictionary or file, through stock zarr."""

    def loaded(refs):
        options = {"fo": refs if isinstance(refs, dict) else str(refs), "skip_instance_cache": True}
        return xr.load_dataset(
            "reference://", engine="zarr", consolidated=False, storage_options=options
        )

    return loaded


class Ranges(http.server.SimpleHTTPRequestHandler):
    """Serves ranges to whoever has the key in a header, an S3 signature or the query."""

    protocol_version = "HTTP/1.1"

    def do_GET(self):
        is_signed = "Credential=open/" in self.headers.get("Authorization", "")
        if not (is_signed or self.headers["X-Key"] == "open" or "token=open" in self.path):
            return self.send_error(403)
        content = Path(self.translate_path(self.path)).read_bytes()
        first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        body = content[first : last + 1]
        self.send_response(206)
        self.send_header("Content-Range", f"bytes {first}-{first + len(body) - 1}/{len(content)}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *words):
        pass


@pytest.fixture(scope="session")
def server():
    """The URL of the samples, on loopback."""
    handler = functools.partial(Ranges, directory=TESTDATA / "samples")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as running:
        threading.Thread(target=running.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()
