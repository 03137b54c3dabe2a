"""S3 against MinIO, and HTTP against a server that refuses chosen files. All of it on loopback."""

import contextlib
import json
import os
import re
import shutil
import socket
import ssl
import subprocess
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import h5py
import numpy as np
import pytest
import s3fs
import xarray as xr
import zarr
from kerchunk.hdf import SingleHdf5ToZarr

KEY, SECRET = "test-key", "test-secret"
ODD_KEY = "odd/a b+c&d=é%20#?.nc"


def environment(**variables):
    """No credentials, proxy or certificates but those given."""
    return {"PATH": os.environ["PATH"], "AWS_EC2_METADATA_DISABLED": "true"} | variables


def joined(paths):
    parts = [xr.load_dataset(path, engine="netcdf4") for path in paths]
    return xr.concat(parts, "time", data_vars="minimal", coords="minimal", compat="override")


def load(refs, **options):
    """A reference set with remote sources, through stock fsspec, zarr and xarray."""
    options |= {"fo": str(refs), "skip_instance_cache": True}
    with zarr.config.set({"array.rectilinear_chunks": True}):
        return xr.load_dataset(
            "reference://", engine="zarr", consolidated=False, storage_options=options
        )


class Minio:
    def __init__(self, url, authority):
        self.url = url
        client = {"endpoint_url": url, "region_name": "us-east-1", "verify": authority}
        self.options = {"key": KEY, "secret": SECRET, "client_kwargs": client}
        self.files = s3fs.S3FileSystem(**self.options)

    def environment(self, **variables):
        keys = {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}
        return environment(AWS_ENDPOINT_URL=self.url, **keys | variables)

    def allow_anyone(self, bucket, *actions):
        resources = [f"arn:aws:s3:::{bucket}", f"arn:aws:s3:::{bucket}/*"]
        grant = {"Effect": "Allow", "Principal": "*", "Action": actions, "Resource": resources}
        policy = json.dumps({"Version": "2012-10-17", "Statement": [grant]})
        self.files.call_s3("put_bucket_policy", Bucket=bucket, Policy=policy)


@contextlib.contextmanager
def run_minio(folder, secure=False):
    """MinIO with the buckets `data` and `open`. Under TLS, it uses the certificate in `folder`."""
    assert shutil.which("minio"), "install MinIO: micromamba install -c conda-forge minio-server"
    for bucket in ("data", "open"):
        (folder / "buckets" / bucket).mkdir(parents=True)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    url = f"{'https' if secure else 'http'}://{address}"
    authority = str(folder / "authority.crt") if secure else None
    settings = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "HOME": str(folder)}
    env = environment(MINIO_UPDATE="off", MINIO_BROWSER="off", **settings)
    command = ["minio", "server", "--quiet", "--certs-dir", folder, "--address", address]
    with subprocess.Popen([*command, folder / "buckets"], env=env) as server:
        try:
            context = ssl.create_default_context(cafile=authority)
            for _ in range(600):
                with contextlib.suppress(OSError):
                    urllib.request.urlopen(f"{url}/minio/health/cluster", context=context).close()
                    break
                assert server.poll() is None, "MinIO ended at its start"
                time.sleep(0.1)
            yield Minio(url, authority)
        finally:
            server.kill()


@pytest.fixture(scope="module")
def days(samples):
    return sorted((samples / "days").iterdir())


@pytest.fixture(scope="module")
def minio(tmp_path_factory, days):
    with run_minio(tmp_path_factory.mktemp("minio")) as server:
        for at, path in enumerate(days):
            server.files.put(str(path), f"data/days/month{at // 2}/{path.name}")
        server.files.pipe("data/days/README.md", b"Not an input.")
        for key in (f"data/{ODD_KEY}", "open/day.nc"):
            server.files.pipe_file(key, days[0].read_bytes())
        server.allow_anyone("open", "s3:GetObject")
        yield server


@pytest.mark.parametrize(
    ("source", "out"),
    [
        ("s3://data/days", "refs.json"),
        ("s3://data/days/", "refs.parquet"),
        ("s3://data/d*/month?/day_*.nc", "refs.json"),
        ("s3://data/days/**/*.nc", "refs.json"),
        ("s3://data/days/month*", "refs.json"),
    ],
)
def test_prefixes_and_globs_read_back_through_s3fs(hdfref, minio, days, tmp_path, source, out):
    refs = tmp_path / out
    flags = ("--concat", "time", "--inline-below", 0, "-o", refs)
    hdfref("combine", source, *flags, env=minio.environment())
    options = minio.options | {"asynchronous": True}
    xr.testing.assert_equal(load(refs, remote_protocol="s3", remote_options=options), joined(days))
    hdfref("verify", refs, env=minio.environment())


def test_values_far_into_an_object(hdfref, minio, tmp_path):
    values = np.random.default_rng(0).normal(size=(40, 20_000))
    with h5py.File(tmp_path / "big.h5", "w") as file:
        file.create_dataset("v", data=values, chunks=(1, 5000), compression="gzip")
    minio.files.put(str(tmp_path / "big.h5"), "data/big.h5")
    out = tmp_path / "v.npy"
    hdfref("read", "s3://data/big.h5", "v", "--slice", "7:", "-o", out, env=minio.environment())
    np.testing.assert_array_equal(np.load(out), values[7:])


def test_an_odd_key_is_listed_signed_and_recorded(hdfref, minio, tmp_path):
    refs = tmp_path / "refs.json"
    hdfref("combine", "s3://data/odd/", "--concat", "time", "-o", refs, env=minio.environment())
    assert f"s3://data/{ODD_KEY}" in json.dumps(json.loads(refs.read_bytes()), ensure_ascii=False)


def test_denied_and_absent_objects_say_so(hdfref, minio):
    day = "s3://data/days/month0/day_1.nc"
    wrong = hdfref.fails("ls", day, env=minio.environment(AWS_SECRET_ACCESS_KEY="wrong-secret"))
    assert all(word in wrong for word in (day, "403", "SignatureDoesNotMatch"))
    assert "wrong-secret" not in wrong
    assert "anonymous" in hdfref.fails("ls", day, "--anonymous", env=minio.environment())
    assert "404" in hdfref.fails("ls", "s3://data/absent.nc", env=minio.environment())


def test_a_public_bucket_needs_no_keys(hdfref, minio):
    env = environment(AWS_ENDPOINT_URL=f"{minio.url}/overridden")
    listed = hdfref("ls", "s3://open/day.nc", "--endpoint-url", minio.url, env=env)
    assert "tas" in listed.stdout


def test_a_profile_signs(hdfref, minio, tmp_path):
    keys = f"aws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}"
    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/config").write_text(f"[profile lab]\nendpoint_url = {minio.url}\n{keys}\n")
    # The endpoint is given twice, so that a fault in reading the profile stays on loopback.
    env = environment(HOME=str(tmp_path), AWS_ENDPOINT_URL=minio.url)
    day = "s3://data/days/month0/day_1.nc"
    assert "tas" in hdfref("ls", day, "--profile", "lab", env=env).stdout


def test_a_presigned_url_is_recorded_without_its_signature(hdfref, minio, tmp_path):
    signed, refs = minio.files.sign("data/days/month0/day_1.nc"), tmp_path / "refs.json"
    done = hdfref("index", signed, "--inline-below", 0, "-o", refs, env=environment())
    said = refs.read_text() + done.stdout + done.stderr
    assert f'"{signed.partition("?")[0]}"' in said
    assert KEY not in said
    assert "Signature" not in said


def test_tls_needs_a_trusted_authority(hdfref, days, tmp_path):
    def certify(name, key, *options):
        new_key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", key]
        command = ["openssl", "req", "-x509", *new_key, "-subj", f"/CN={name}", "-out", name]
        subprocess.run([*command, *options], cwd=tmp_path, check=True, capture_output=True)

    certify("authority.crt", "authority.key", "-addext", "keyUsage=keyCertSign")
    leaf = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
    certify("public.crt", "private.key", "-CA", "authority.crt", "-CAkey", "authority.key", *leaf)
    with run_minio(tmp_path, secure=True) as server:
        server.files.put(str(days[0]), "data/day.nc")
        assert "SSL_CERT_FILE" in hdfref.fails("ls", "s3://data/day.nc", env=server.environment())
        trusting = server.environment(SSL_CERT_FILE=str(tmp_path / "authority.crt"))
        assert "tas" in hdfref("ls", "s3://data/day.nc", env=trusting).stdout


class RangeHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path in self.server.forbidden:
            self.send_error(403)
            return
        if not (path := self.server.root / self.path.lstrip("/")).is_file():
            self.send_error(404)
            return
        whole = path.read_bytes()
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        first, last = map(int, asked.groups()) if asked else (0, len(whole))
        part = whole[first : last + 1]
        self.send_response(206 if asked else 200)
        self.send_header("Content-Range", f"bytes {first}-{first + len(part) - 1}/{len(whole)}")
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        self.wfile.write(part)

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serve(root):
    with ThreadingHTTPServer(("127.0.0.1", 0), RangeHandler) as server:
        server.root, server.forbidden = root, set()
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield server
        finally:
            server.shutdown()


def test_a_coordinate_in_a_forbidden_source_is_an_error(hdfref, days, samples, tmp_path):
    """kerchunk leaves the time axis as a reference, because its one chunk is mostly padding."""
    refs = tmp_path / "refs.json"
    with serve(samples / "days") as server:
        sets = [tmp_path / f"{path.stem}.json" for path in days]
        for path, out in zip(days, sets, strict=True):
            with path.open("rb") as file:
                written = SingleHdf5ToZarr(file, f"{server.url}/{path.name}").translate()
            assert isinstance(written["refs"]["time/0"], list)
            out.write_text(json.dumps(written))
        command = ("combine", *sets, "--concat", "time", "-o", refs)
        hdfref(*command, env=environment())
        options = {"remote_protocol": "http", "remote_options": {"asynchronous": True}}
        xr.testing.assert_equal(load(refs, **options), joined(days))

        earlier = refs.read_bytes()
        server.forbidden.add("/day_3.nc")
        message = hdfref.fails(*command, env=environment())
    assert f"{server.url}/day_3.nc" in message
    assert "403" in message
    assert refs.read_bytes() == earlier


def uneven_files(folder):
    """Uneven files put padded chunks in mid-axis, and copies of that size go to a sidecar."""
    rng, paths = np.random.default_rng(0), [folder / "a.nc", folder / "b.nc"]
    for path, steps in zip(paths, (range(7), range(7, 16)), strict=True):
        rain = (("time", "x"), rng.normal(size=(len(steps), 70_000)))
        encoding = {"rain": {"chunksizes": (4, 70_000), "fletcher32": True}}
        xr.Dataset({"rain": rain}, {"time": list(steps)}).to_netcdf(path, encoding=encoding)
    return paths


def test_remote_sources_open_beside_a_local_sidecar(hdfref, tmp_path):
    paths, refs = uneven_files(tmp_path), tmp_path / "refs.json"
    with serve(tmp_path) as server:
        urls = [f"{server.url}/{path.name}" for path in paths]
        hdfref("combine", *urls, "--concat", "time", "-o", refs, env=environment())
        assert list(tmp_path.glob("refs*.bin"))
        opened = load(refs, remote_options={"asynchronous": True})
    xr.testing.assert_equal(opened, joined(paths))


def test_a_sidecar_is_recorded_under_a_replaced_prefix(hdfref, tmp_path):
    refs, prefix = tmp_path / "out/refs.json", f"{tmp_path}/out=s3://public/v1"
    refs.parent.mkdir()
    paths = uneven_files(tmp_path)
    hdfref("combine", *paths, "--concat", "time", "-o", refs, "--replace-prefix", prefix)
    [sidecar] = refs.parent.glob("*.bin")
    assert f'"s3://public/v1/{sidecar.name}"' in refs.read_text()


def test_a_fetched_set_may_list_local_inputs_that_it_does_not_point_into(hdfref, days, tmp_path):
    for inline, status in (("1MiB", 0), (0, 1)):
        for name in (f"{inline}.{ending}" for ending in ("json", "parquet", "icechunk")):
            hdfref("index", days[0], "--inline-below", inline, "-o", tmp_path / name)
            with serve(tmp_path) as server:
                words = ("pack", f"{server.url}/{name}", "-o", tmp_path / "out.nc")
                said = hdfref(*words, status=status, env=environment()).stderr
            assert ("names the local file" in said) == bool(status)
    xr.testing.assert_equal(xr.load_dataset(tmp_path / "out.nc"), joined(days[:1]))
