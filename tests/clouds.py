"""The three clouds on loopback, and a proxy that breaks chosen requests on their way to one."""

import base64
import contextlib
import http.client
import json
import os
import re
import shutil
import subprocess
import threading
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from azure.storage.blob import BlobServiceClient
from google_mock import GoogleMock
from test_remote import KEY, SECRET, environment, run_minio

# Else gcsfs would ask Google what kind of bucket it has.
os.environ.update(GCSFS_EXPERIMENTAL_ZB_HNS_SUPPORT="false", NO_GCE_CHECK="true")


@dataclass
class Cloud:
    """A service with the buckets `data` and `open`."""

    scheme: str
    url: str
    # What hdfref is given, and what a user of fsspec has set up.
    variables: dict[str, str]
    fsspec_defaults: dict[str, dict]
    put: Callable[[str, bytes], object]
    server: object = None


@contextlib.contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def s3(folder):
    with run_minio(folder) as minio:
        defaults = {"s3": {"key": KEY, "secret": SECRET}}
        yield Cloud("s3", minio.url, minio.environment(), defaults, minio.files.pipe_file, minio)


@contextlib.contextmanager
def google(folder):
    with serving(GoogleMock()) as mock:
        (folder / "account.json").write_text(json.dumps(mock.account))
        variables = environment(
            STORAGE_EMULATOR_HOST=mock.url, GOOGLE_APPLICATION_CREDENTIALS=f"{folder}/account.json"
        )
        yield Cloud("gs", mock.url, variables, {"gs": {"token": "anon"}}, mock.store, mock)


@contextlib.contextmanager
def azure(folder):
    assert shutil.which("azurite-blob"), "install Azurite: npm install --global azurite"
    key = base64.b64encode(SECRET.encode()).decode()
    flags = "--blobHost 127.0.0.1 --blobPort 0 --inMemoryPersistence --disableTelemetry"
    command = ["azurite-blob", *flags.split(), "--skipApiVersionCheck", "--silent"]
    options = {"env": environment(AZURITE_ACCOUNTS=f"tests:{key}"), "cwd": folder, "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as server:
        try:
            said = (re.search(r"listens on (http://\S+)", line) for line in server.stdout)
            url = next(filter(None, said))[1]
            text = f"AccountName=tests;AccountKey={key};BlobEndpoint={url}/tests"
            service = BlobServiceClient.from_connection_string(text)
            for container in ("data", "open"):
                service.create_container(container)

            def put(name, data):
                service.get_blob_client(*name.split("/", 1)).upload_blob(data, overwrite=True)

            variables = environment(AZURE_STORAGE_CONNECTION_STRING=text)
            yield Cloud("az", url, variables, {"abfs": {"connection_string": text}}, put)
        finally:
            server.kill()


class Saboteur(ThreadingHTTPServer):
    """A proxy for one server. `fault(step)` gives a status, "lost", "cut", a function or None.

    A step is a request's method, target and condition. A function is called in place of replying.
    """

    daemon_threads, request_queue_size = True, 256

    def __init__(self, target, fault):
        super().__init__(("127.0.0.1", 0), Relay)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.target, self.fault, self.lock = urlsplit(target).netloc, fault, threading.Lock()

    def handle_error(self, *_):
        """A client that hangs up is not the proxy's error."""


class Relay(BaseHTTPRequestHandler):
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        target = self.path.removeprefix(f"http://{self.server.target}")
        names = ("If-Match", "If-None-Match", "x-goog-if-generation-match")
        condition = "".join(self.headers.get(name, "") for name in names)
        with self.server.lock:
            fault = self.server.fault((self.command, target, condition))
        if isinstance(fault, int):
            return self.send_error(fault)
        with contextlib.closing(http.client.HTTPConnection(self.server.target)) as server:
            if fault == "cut" and body:
                return server.request(self.command, target, body[: len(body) // 2], self.headers)
            server.request(self.command, target, body, self.headers)
            reply = server.getresponse()
            content = reply.read()
        if fault:
            return fault() if callable(fault) else None
        self.send_response_only(reply.status)
        for name, value in reply.getheaders():
            if name.lower() not in ("connection", "transfer-encoding"):
                self.send_header(name, value)
        self.end_headers()
        return self.wfile.write(content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay  # noqa: N815

    def log_message(self, *_):
        pass
