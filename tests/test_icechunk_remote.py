"""Repositories and sources on MinIO, with commits that are killed, refused and raced."""

import contextlib
import itertools
import subprocess

import clouds
import pytest
import xarray as xr
import zarr
from repositories import as_printed, icechunk, joined, write_days
from test_remote import KEY, SECRET

JOIN = ("--concat", "time", "--append")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")


@pytest.fixture(scope="module")
def days(tmp_path_factory):
    folder = tmp_path_factory.mktemp("days")
    return [write_days(folder / f"day {day}+.nc", day) for day in range(4)]


@pytest.fixture(scope="module")
def cloud(tmp_path_factory, days):
    with clouds.s3(tmp_path_factory.mktemp("s3")) as cloud, pytest.MonkeyPatch.context() as patch:
        for day in days:
            cloud.put(f"data/{day.name}", day.read_bytes())
        for name, value in cloud.variables.items():
            patch.setenv(name, value)
        yield cloud


def urls(days):
    return [f"s3://data/{day.name}" for day in days]


def opened(cloud, name):
    keys = {"access_key_id": KEY, "secret_access_key": SECRET}
    service = {"endpoint_url": cloud.url, "allow_http": True, "force_path_style": True}
    storage = icechunk.s3_storage(bucket="open", prefix=name, region="us-east-1", **service, **keys)
    access = icechunk.containers_credentials({"s3://data/": icechunk.s3_credentials(**keys)})
    return icechunk.Repository.open(storage, authorize_virtual_chunk_access=access)


def stock(cloud, name, **options):
    store = opened(cloud, name).readonly_session("main").store
    return xr.load_dataset(store, engine="zarr", consolidated=False, **options)


@contextlib.contextmanager
def sabotaged(cloud, fault):
    """The flags with which the output's bucket is reached through a proxy."""
    with clouds.serving(clouds.Saboteur(cloud.url, fault)) as proxy:
        yield ("--output-endpoint-url", proxy.url)


def is_commit(step):
    return step[0] == "PUT" and step[1].endswith("/repo")


def test_from_bucket_to_bucket_by_the_printed_call(hdfref, cloud, days, tmp_path):
    out = "s3://open/plain.icechunk"
    hdfref("combine", *urls(days[:2]), *JOIN, "-o", out, env=cloud.variables)
    said = hdfref("combine", *urls(days), *JOIN, "-o", out, env=cloud.variables).stderr
    assert SECRET not in said
    xr.testing.assert_identical(as_printed(said), joined(days))
    hdfref("pack", out, "-o", tmp_path / "ours.nc", env=cloud.variables)
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "ours.nc"), joined(days))


def test_a_repository_in_a_bucket_needs_no_ending(hdfref, cloud, days, tmp_path):
    hdfref("index", *urls(days[:1]), "-o", tmp_path / "r.icechunk", env=cloud.variables)
    cloud.server.files.put(str(tmp_path / "r.icechunk"), "open/archive", recursive=True)
    hdfref("pack", "s3://open/archive", "-o", tmp_path / "ours.nc", env=cloud.variables)
    xr.testing.assert_identical(xr.load_dataset(tmp_path / "ours.nc"), joined(days[:1]))


@pytest.mark.parametrize("scheme", ["s3", "http"])
def test_a_replaced_object_is_refused_by_its_etag(hdfref, cloud, days, tmp_path, scheme):
    cloud.server.allow_anyone("open", "s3:GetObject")
    cloud.put(f"open/{scheme}.nc", days[0].read_bytes())
    url = f"{'s3:/' if scheme == 's3' else cloud.url}/open/{scheme}.nc"
    said = hdfref("index", url, "-o", tmp_path / "r.icechunk", env=cloud.variables).stderr
    xr.testing.assert_identical(as_printed(said), joined(days[:1]))
    cloud.put(f"open/{scheme}.nc", days[1].read_bytes())
    with pytest.raises(icechunk.IcechunkError, match="checksum"):
        as_printed(said)


def test_a_killed_commit_leaves_the_old_version_or_the_new(hdfref, cloud, days):
    name, flags = "killed.icechunk", ("--concat", "time", "-o", "s3://open/killed.icechunk")
    hdfref("combine", *urls(days[:2]), *flags, env=cloud.variables)
    for fatal in itertools.count():
        steps = []

        def fault(step, fatal=fatal, steps=steps):
            steps += [step] * (step[0] == "PUT" and name in step[1])
            return (lambda: run.kill()) if len(steps) > fatal else None  # noqa: B023, PLW0108

        with sabotaged(cloud, fault) as proxy:
            command = [hdfref.path, "combine", *urls(days), *flags, *proxy]
            run = subprocess.Popen(command, env=cloud.variables, stderr=subprocess.PIPE)
            run.communicate()
        assert run.returncode == -9
        has_landed = any(map(is_commit, steps))
        xr.testing.assert_identical(stock(cloud, name), joined(days if has_landed else days[:2]))
        if has_landed:
            break
    assert fatal >= 5


def test_a_commit_whose_reply_is_lost_is_made_once(hdfref, cloud, days):
    faults = iter(["lost"])
    with sabotaged(cloud, lambda step: next(faults, None) if is_commit(step) else None) as proxy:
        flags = ("-o", "s3://open/lost.icechunk", *proxy)
        hdfref("combine", *urls(days), *JOIN, *flags, env=cloud.variables)
    assert len(list(opened(cloud, "lost.icechunk").ancestry(branch="main"))) == 2
    xr.testing.assert_identical(stock(cloud, "lost.icechunk"), joined(days))


@pytest.mark.parametrize("rival", ["another array", "ours", "ours, under an append"])
def test_a_racing_commit_is_followed_or_refused(hdfref, cloud, days, rival):
    name = f"race{len(rival)}.icechunk"
    flags = ("--concat", "time", "-o", f"s3://open/{name}")
    hdfref("combine", *urls(days[:2]), *flags, env=cloud.variables)
    commits = []

    def overtake(step):
        commits.extend([step] * is_commit(step))
        if is_commit(step) and len(commits) == 1:
            session = opened(cloud, name).writable_session("main")
            root = zarr.open_group(session.store)
            if rival == "another array":
                root.create_array("n", shape=(), dtype="i4", fill_value=7, dimension_names=[])
            else:
                root["t"][0, 0, 0] = 7
            session.commit("first")

    refused = rival == "ours"
    with sabotaged(cloud, overtake) as proxy:
        flags += (*proxy, *(() if refused else ("--append",)))
        run = hdfref("combine", *urls(days), *flags, env=cloud.variables, status=int(refused))
    want = joined(days[:2] if refused else days)
    if rival == "another array":
        want["n"] = 7
    else:
        want.t[0, 0, 0] = 7
    xr.testing.assert_equal(stock(cloud, name), want)
    assert len(commits) == (1 if refused else 2)
    assert ("another run has written it" in run.stderr) == refused
