"""Google Cloud Storage on loopback: its XML API, and what gcsfs reads of its JSON API.

Anyone may read but for the bucket `private`. Writing takes a token that the service account signed.
"""

import hashlib
import itertools
import json
import re
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

import google.auth.jwt
from cryptography.hazmat.primitives import serialization as pem
from cryptography.hazmat.primitives.asymmetric import rsa

PAGE = 3
LEAST_PART = 5 << 20
TIME = "2026-01-01T00:00:00.000Z"


@dataclass
class Blob:
    data: bytes
    generation: int

    @property
    def etag(self):
        return f'"{hashlib.md5(self.data).hexdigest()}"'


class RefusedError(Exception):
    """A status, and the code that goes with it."""


class GoogleMock(ThreadingHTTPServer):
    daemon_threads, request_queue_size = True, 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.blobs, self.uploads, self.lock = {}, {}, threading.Lock()
        self.numbers, self.ignores_conditions = itertools.count(1000), False
        key = rsa.generate_private_key(65537, 2048)
        self.public_key = key.public_key().public_bytes(pem.Encoding.PEM, pem.PublicFormat.PKCS1)
        private = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption())
        self.account = {
            "type": "service_account",
            "client_email": "tests@example.test",
            "private_key_id": "1",
            "private_key": private.decode(),
        }

    def store(self, name, data):
        blob = self.blobs[name] = Blob(data, next(self.numbers))
        return {"ETag": blob.etag, "x-goog-generation": blob.generation}

    def below(self, bucket, query):
        """The names and the folders that a listing has, in order."""
        prefix, found = query.get("prefix", ""), set()
        for name in self.blobs:
            if name.startswith(f"{bucket}/{prefix}"):
                rest = name.removeprefix(f"{bucket}/{prefix}")
                found.add(
                    prefix + ("".join(rest.partition("/")[:2]) if "delimiter" in query else rest)
                )
        return sorted(found)

    def handle_error(self, *_):
        """A client that hangs up is not the server's error."""


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def respond(self):
        length = int(self.headers.get("Content-Length", 0))
        self.body, url = self.rfile.read(length), urlsplit(self.path)
        if len(self.body) < length:
            self.close_connection = True
            return
        self.query = dict(parse_qsl(url.query, keep_blank_values=True))
        try:
            with self.server.lock:
                status, headers, body = self.route(unquote(url.path))
        except RefusedError as refusal:
            status, code = refusal.args
            headers, body = {}, f"<Error><Code>{code}</Code></Error>"
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = respond  # noqa: N815

    def route(self, path):
        if match := re.fullmatch(r"(?:/download)?/storage/v1/b/([^/]+)/o/?(.*)", path):
            return self.json_api(*match.groups())
        bucket, _, key = path[1:].partition("/")
        name = f"{bucket}/{key}"
        if bucket == "private" or self.command not in ("GET", "HEAD"):
            self.authenticate()
        if "uploads" in self.query or "uploadId" in self.query:
            return self.multipart(name)
        if self.command == "PUT":
            now = self.server.blobs[name].generation if name in self.server.blobs else 0
            wanted = int(self.headers.get("x-goog-if-generation-match", now))
            if wanted != now and not self.server.ignores_conditions:
                raise RefusedError(412, "PreconditionFailed")
            return 200, self.server.store(name, self.body), b""
        if self.command == "DELETE":
            self.blob(name)
            del self.server.blobs[name]
            return 204, {}, b""
        return self.download(name) if key else self.listing(bucket)

    def authenticate(self):
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        try:
            google.auth.jwt.decode(token, self.server.public_key, clock_skew_in_seconds=60)
        except ValueError:
            raise RefusedError(403, "AccessDenied") from None

    def blob(self, name):
        if name not in self.server.blobs:
            raise RefusedError(404, "NoSuchKey")
        return self.server.blobs[name]

    def download(self, name):
        blob = self.blob(name)
        headers = {"ETag": blob.etag, "x-goog-generation": blob.generation}
        headers["Last-Modified"] = "Thu, 01 Jan 2026 00:00:00 GMT"
        if self.headers.get("If-Match", blob.etag) != blob.etag:
            raise RefusedError(412, "PreconditionFailed")
        if not (asked := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))):
            return 200, headers, blob.data
        first = int(asked[1])
        if not (part := blob.data[first : int(asked[2] or len(blob.data)) + 1]):
            raise RefusedError(416, "InvalidRange")
        headers["Content-Range"] = f"bytes {first}-{first + len(part) - 1}/{len(blob.data)}"
        return 206, headers, part

    def listing(self, bucket):
        after = self.query.get("continuation-token", "")
        names = [name for name in self.server.below(bucket, self.query) if name > after]
        xml = ""
        for name in names[:PAGE]:
            if blob := self.server.blobs.get(f"{bucket}/{name}"):
                fields = f"<LastModified>{TIME}</LastModified><ETag>{blob.etag}</ETag>"
                xml += f"<Contents><Key>{escape(name)}</Key><Size>{len(blob.data)}</Size>"
                xml += f"{fields}</Contents>"
            else:
                xml += f"<CommonPrefixes><Prefix>{escape(name)}</Prefix></CommonPrefixes>"
        if len(names) > PAGE:
            xml += f"<NextContinuationToken>{escape(names[PAGE - 1])}</NextContinuationToken>"
        return 200, {}, f"<ListBucketResult>{xml}</ListBucketResult>"

    def multipart(self, name):
        uploads = self.server.uploads
        if "uploads" in self.query:
            uploads[number := str(next(self.server.numbers))] = {}
            tag = "InitiateMultipartUploadResult"
            return 200, {}, f"<{tag}><UploadId>{number}</UploadId></{tag}>"
        if self.query["uploadId"] not in uploads:
            raise RefusedError(404, "NoSuchUpload")
        if self.command == "PUT":
            uploads[self.query["uploadId"]][self.query["partNumber"]] = self.body
            return 200, {"ETag": Blob(self.body, 0).etag}, b""
        held = uploads.pop(self.query["uploadId"])
        if self.command == "DELETE":
            return 204, {}, b""
        parts = [held[it] for it in re.findall(r"<PartNumber>(\d+)", self.body.decode())]
        if any(len(part) < LEAST_PART for part in parts[:-1]):
            raise RefusedError(400, "EntityTooSmall")
        headers, tag = self.server.store(name, b"".join(parts)), "CompleteMultipartUploadResult"
        return 200, headers, f"<{tag}><ETag>{headers['ETag']}</ETag></{tag}>"

    def json_api(self, bucket, key):
        def resource(key):
            blob = self.blob(f"{bucket}/{key}")
            numbers = {"size": str(len(blob.data)), "generation": str(blob.generation)}
            return {"kind": "storage#object", "bucket": bucket, "name": key, **numbers}

        if self.query.get("alt") == "media":
            return self.download(f"{bucket}/{key}")
        if key:
            reply = resource(key)
        else:
            names = self.server.below(bucket, self.query)
            folders = [name for name in names if name.endswith("/")]
            items = [resource(name) for name in names if name not in folders]
            reply = {"kind": "storage#objects", "items": items, "prefixes": folders}
        return 200, {"Content-Type": "application/json"}, json.dumps(reply)

    def log_message(self, *_):
        pass
