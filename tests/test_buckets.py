"""From one bucket into another on each cloud, with faults and races. Stock xarray reads it back."""

import contextlib
import itertools
import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import clouds
import fsspec
import pytest
import xarray as xr
import zarr
from test_remote import environment, joined, uneven_files

JOIN = ("--concat", "time", "--inline-below", 0)


@pytest.fixture(scope="module")
def days(samples):
    return sorted((samples / "days").iterdir())


@pytest.fixture(scope="module")
def start(tmp_path_factory, days):
    """Gives a cloud by its name, with the days in its bucket `data`. Each starts once."""
    running = {}
    with contextlib.ExitStack() as stack, pytest.MonkeyPatch.context() as patch:

        def started(name):
            if name not in running:
                cloud = stack.enter_context(getattr(clouds, name)(tmp_path_factory.mktemp(name)))
                for path in days:
                    cloud.put(f"data/days/{path.name}", path.read_bytes())
                cloud.put("data/days/desktop.ini", b"Not an input.")
                for protocol, defaults in cloud.fsspec_defaults.items():
                    patch.setitem(fsspec.config.conf, protocol, defaults)
                # So that a call which is printed without its endpoint stays on loopback too.
                for variable in {"AWS_ENDPOINT_URL", "STORAGE_EMULATOR_HOST"} & set(
                    cloud.variables
                ):
                    patch.setenv(variable, cloud.url)
                running[name] = cloud
            return running[name]

        yield started


@pytest.fixture(params=["s3", "google", "azure"])
def cloud(request, start):
    return start(request.param)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """Two uneven files, whose copies need a sidecar and whose packed file needs two parts."""
    return uneven_files(tmp_path_factory.mktemp("large"))


def as_printed(stderr):
    """What the opening call at the end of a run's messages gives."""
    for protocol in ("reference", "s3", "gs", "az"):
        fsspec.get_filesystem_class(protocol).clear_instance_cache()
    *setup, call = (line.strip() for line in stderr.partition("wrote ")[2].splitlines()[1:])
    with zarr.config.set({"array.rectilinear_chunks": False}):
        exec("\n".join(setup), names := {"xarray": xr})
        return eval(call, names).load()


def in_bucket(cloud, days):
    return [f"{cloud.scheme}://data/days/{day.name}" for day in days]


def names_below(cloud, prefix):
    endpoint = {} if cloud.scheme == "az" else {"endpoint_url": cloud.url}
    files = fsspec.filesystem(cloud.scheme, skip_instance_cache=True, **endpoint)
    return {name.removeprefix(prefix) for name in files.find(prefix)}


@pytest.mark.parametrize("name", ["refs.json", "refs.parquet", "whole.nc"])
def test_one_bucket_into_another(hdfref, cloud, days, name):
    command = ("pack", "--concat", "time") if name.endswith(".nc") else ("combine", *JOIN)
    source, out = f"{cloud.scheme}://data/days/", f"{cloud.scheme}://open/plain/{name}"
    done = hdfref(*command, source, "-o", out, env=cloud.variables)
    assert "desktop.ini" in done.stderr
    assert "warning" not in done.stderr
    xr.testing.assert_equal(as_printed(done.stderr), joined(days))
    assert not [it for it in names_below(cloud, "open/plain/") if ".hdfref-" in it]


def test_a_sidecar_lies_beside_its_set(hdfref, cloud, large):
    for path in large:
        cloud.put(f"data/large/{path.name}", path.read_bytes())
    source, out = f"{cloud.scheme}://data/large/?.nc", f"{cloud.scheme}://open/large/refs.json"
    done = hdfref("combine", source, *JOIN, "-o", out, env=cloud.variables)
    assert f"copies in {out}." in done.stderr
    xr.testing.assert_equal(as_printed(done.stderr), joined(large))
    hdfref("verify", out, "--deep", env=cloud.variables)


@contextlib.contextmanager
def sabotaged(cloud, fault):
    with clouds.serving(clouds.Saboteur(cloud.url, fault)) as proxy:
        yield cloud.variables | {"http_proxy": proxy.url}


def test_a_fault_at_every_step_changes_nothing(hdfref, cloud, days, large):
    def write(fault, name):
        def once(step):
            return None if step in seen else seen.add(step) or fault

        seen, out = set(), ("-o", f"{cloud.scheme}://open/{fault}/{name}")
        if name == "whole.nc":
            words, whole = ("pack", *large, "--concat", "time"), large
        else:
            hdfref("combine", *in_bucket(cloud, days[:1]), *JOIN, *out, env=cloud.variables)
            words, whole = ("combine", *in_bucket(cloud, days), *JOIN, "--append"), days
        with sabotaged(cloud, once) as env:
            printed = hdfref(*words, *out, env=env).stderr
        assert any(re.search("partNumber|comp=block&", it[1]) for it in seen) == (whole is large)
        return printed, whole

    cases = list(itertools.product(["lost", "cut", 503], ["refs.json", "refs.parquet", "whole.nc"]))
    # Most of the time goes in pauses.
    with ThreadPoolExecutor(len(cases)) as pool:
        for printed, whole in pool.map(write, *zip(*cases, strict=True)):
            xr.testing.assert_equal(as_printed(printed), joined(whole))


def kind_of(step):
    """The same for the steps that do the same to another table, or in another run."""
    method, target, condition = step
    name = re.sub(r"hdfref-\w+", "", unquote(target.partition("?")[0]))
    return method, re.sub(r"\w+/refs\.\d+\.parq$", "table", name), bool(condition)


@pytest.mark.parametrize("name", ["refs.json", "refs.parquet"])
def test_a_refused_or_killed_run_leaves_a_whole_set(hdfref, cloud, days, tmp_path, name):
    """Two sets of one shape take turns, so a mix of their tables would open without an error."""
    out, steps = f"{cloud.scheme}://open/killed/{name}", []
    runs = [("combine", *in_bucket(cloud, it), *JOIN, "-o", out) for it in (days[:2], days[2:])]
    wholes = [joined(days[:2]), joined(days[2:])]
    printed = hdfref(*runs[1], env=cloud.variables).stderr
    with sabotaged(cloud, steps.append) as env:
        hdfref(*runs[0], env=env)
    writes = [kind_of(step) for step in steps if step[0] != "GET" and step[0] != "HEAD"]
    writes = [
        (kind, count)
        for kind in dict.fromkeys(writes)
        for count in range(min(2, writes.count(kind)))
    ]
    for (kind, count), is_killed in itertools.product(writes, (False, True)):
        if "probe" in kind[1] or (count and not kind[2]):
            continue
        met = itertools.count()

        def fault(step, kind=kind, count=count, is_killed=is_killed, met=met):
            if kind_of(step) == kind and next(met) == count:
                return (lambda: run.kill()) if is_killed else 412  # noqa: B023, PLW0108
            return None

        with sabotaged(cloud, fault) as env:
            run = subprocess.Popen(
                [hdfref.path, *map(str, runs[1])], env=env, stderr=subprocess.PIPE
            )
            run.communicate()
        hdfref("pack", out, "-o", tmp_path / "ours.nc", env=cloud.variables)
        ours = xr.load_dataset(tmp_path / "ours.nc")
        assert any(ours.equals(whole) for whole in wholes[run.returncode == 0 :]), kind
        try:
            xr.testing.assert_equal(as_printed(printed), ours)
        except zarr.errors.GroupNotFoundError:
            assert is_killed, kind
            assert name == "refs.parquet"
        hdfref(*runs[0], env=cloud.variables)
    xr.testing.assert_equal(as_printed(printed), wholes[0])


@pytest.mark.parametrize("name", ["refs.json", "refs.parquet"])
def test_racing_appends_lose_no_day(hdfref, cloud, days, name):
    def append(day):
        out = f"{cloud.scheme}://open/race/{name}"
        return hdfref("combine", day, *JOIN, "--append", "-o", out, env=cloud.variables).stderr

    with ThreadPoolExecutor(len(days)) as pool:
        printed, *_ = pool.map(append, in_bucket(cloud, days))
    xr.testing.assert_equal(as_printed(printed), joined(days))


@pytest.mark.parametrize("ending", ["json", "parquet", "icechunk"])
def test_an_update_follows_a_prefix(hdfref, start, days, ending):
    cloud, prefix, out = start("s3"), f"data/{ending}", f"s3://open/living.{ending}"
    for name, day in {"a": 0, "b": 3}.items():
        cloud.put(f"{prefix}/{name}.nc", days[day].read_bytes())
    hdfref("combine", f"s3://{prefix}/", *JOIN, "-o", out, env=cloud.variables)
    for name, day in {"b": 1, "c": 2}.items():
        cloud.put(f"{prefix}/{name}.nc", days[day].read_bytes())
    said = hdfref("update", out, env=cloud.variables).stderr
    with pytest.MonkeyPatch.context() as patch:
        for name, value in cloud.variables.items():
            patch.setenv(name, value)
        xr.testing.assert_equal(as_printed(said), joined(days[:3]))
    assert "wrote" not in hdfref("update", out, env=cloud.variables).stderr


def test_a_recipe_in_a_bucket_reads_no_local_file_unasked(hdfref, start, days, tmp_path):
    cloud, out = start("s3"), "s3://open/stranger.json"
    (tmp_path / "1.nc").write_bytes(days[0].read_bytes())
    published = ("--replace-prefix", f"{tmp_path}=s3://data/published")
    hdfref("combine", tmp_path, *JOIN, *published, "-o", out, env=cloud.variables)
    (tmp_path / "2.nc").write_bytes(days[1].read_bytes())
    assert "--allow-outside" in hdfref.fails("update", out, env=cloud.variables)
    assert "from 2 files" in hdfref("update", out, "--allow-outside", env=cloud.variables).stderr


def test_a_store_that_ignores_conditions_is_named(hdfref, start, days, monkeypatch):
    cloud = start("google")
    monkeypatch.setattr(cloud.server, "ignores_conditions", True)
    done = hdfref("combine", *days, *JOIN, "-o", "gs://open/lax.parquet", env=cloud.variables)
    assert "gs://open/ ignores conditional writes" in done.stderr
    xr.testing.assert_equal(as_printed(done.stderr), joined(days))


def test_google_is_read_anonymously_without_credentials(hdfref, start, days):
    cloud = start("google")
    cloud.put("private/day.nc", days[0].read_bytes())
    nobody = environment(STORAGE_EMULATOR_HOST=cloud.url)
    assert "tas" in hdfref("ls", f"gs://data/days/{days[0].name}", env=nobody).stdout
    assert "anonymous" in hdfref.fails("ls", "gs://private/day.nc", env=nobody)
    assert "tas" in hdfref("ls", "gs://private/day.nc", env=cloud.variables).stdout


def test_azure_urls_may_name_their_account(hdfref, start, days, tmp_path):
    source, refs = "abfss://data@tests.dfs.core.windows.net/days", tmp_path / "refs.json"
    done = hdfref("combine", source, *JOIN, "-o", refs, env=start("azure").variables)
    assert f"{source}/{days[0].name}" in refs.read_text()
    xr.testing.assert_equal(as_printed(done.stderr), joined(days))


def test_the_two_sides_have_their_own_endpoints_and_keys(hdfref, start, days):
    """Google's mock speaks enough S3 to be an archive that anyone may read."""
    archive, own = start("google"), start("s3")
    keys = {f"HDFREF_OUTPUT_{name}": it for name, it in own.variables.items() if "KEY" in name}
    sides = ("--endpoint-url", archive.url, "--anonymous", "--output-endpoint-url", own.url)
    for pattern in ("day_[12].nc", "*.nc"):
        words = ("combine", f"s3://data/days/{pattern}", *JOIN, *sides, "--append")
        done = hdfref(*words, "-o", "s3://data/days/refs.json", env=environment(**keys))
    xr.testing.assert_equal(as_printed(done.stderr), joined(days))
    assert json.loads(own.server.files.cat("data/days/refs.json"))["refs"]
    assert "data/days/refs.json" not in archive.server.blobs
    denied = hdfref.fails("index", days[0], "-o", "s3://data/a.json", *sides, env=environment())
    assert "s3://data/a.json: cannot write the output: access is denied" in denied
