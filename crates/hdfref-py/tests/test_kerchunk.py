import json
import re

import fsspec
import hdfref
import kerchunk.hdf
import numpy as np
import pytest
import xarray as xr
import zarr
from hdfref.kerchunk import MultiZarrToZarr, SingleHdf5ToZarr, drop
from xarray.testing import assert_equal, assert_identical


def singles(paths, **arguments):
    return [SingleHdf5ToZarr(str(path), **arguments).translate() for path in paths]


def test_one_file_has_the_chunks_that_kerchunk_finds(years, oracle, stock):
    url = str(years[0])
    theirs = kerchunk.hdf.SingleHdf5ToZarr(url, inline_threshold=0).translate()["refs"]
    with fsspec.open(url) as file:
        ours = SingleHdf5ToZarr(file, url, inline_threshold=0).translate()
    chunks = [key for key in theirs if re.match(r"tas/\d", key)]
    assert len(chunks) == 24
    assert [ours["refs"][key] for key in chunks] == [theirs[key] for key in chunks]
    assert_identical(stock(ours), oracle(years[:1]))


def test_dicts_paths_and_globs_combine(days, oracle, tmp_path):
    paths = [tmp_path / f"{day.stem}.json" for day in days]
    for path, refs in zip(paths, singles(days), strict=True):
        path.write_text(json.dumps(refs))
    theirs = [kerchunk.hdf.SingleHdf5ToZarr(str(day)).translate() for day in days]
    for inputs in (singles(days), theirs, paths, str(tmp_path / "day_*.json")):
        MultiZarrToZarr(
            inputs, concat_dims="time", identical_dims=["lat", "lon"], remote_protocol="file"
        ).translate(tmp_path / "all.json")
        got = xr.load_dataset(str(tmp_path / "all.json"), engine="kerchunk")
        assert_equal(got, oracle(days))


def test_another_opening_call_is_given(years, oracle, tmp_path):
    combined = MultiZarrToZarr(singles(years), concat_dims=["time"], inline_threshold=0)
    with pytest.warns(hdfref.HdfrefWarning, match="rectilinear") as caught:
        combined.translate(tmp_path / "years.json")
    _, setting, call = str(caught[-1].message).splitlines()
    with eval(setting.removeprefix("import zarr; "), {"zarr": zarr}):
        assert_equal(eval(call, {"xarray": xr}), oracle(years))


@pytest.fixture
def members(tmp_path):
    paths = [tmp_path / f"run_{number}.nc" for number in (10, 20)]
    for at, path in enumerate(paths):
        variables = {"v": ("x", np.arange(3) + at, {"gain": at + 0.5}), "mask": ("x", [1, 0, 1])}
        xr.Dataset(variables | {"s": at + 7}, {"x": [1, 2, 3]}, {"seed": at + 3}).to_netcdf(path)
    return paths


@pytest.mark.parametrize(
    ("selector", "labels"),
    [
        ("INDEX", [0, 1]),
        ("attr:seed", [3, 4]),
        ("vattr:v:gain", [0.5, 1.5]),
        ("data:s", [7, 8]),
        (["a", "b"], ["a", "b"]),
        (re.compile(r"run_(\d+)\.nc"), [10, 20]),
        (lambda index, group, name, file: group.attrs["seed"] * 2, [6, 8]),
    ],
)
def test_coo_map(members, stock, selector, labels):
    arguments = {"coo_map": {"member": selector}, "identical_dims": ["x", "mask"]}
    got = stock(MultiZarrToZarr(singles(members), **arguments).translate())
    assert got.member.values.tolist() == labels
    assert got.v.values.tolist() == [[0, 1, 2], [1, 2, 3]]
    assert got["mask"].values.tolist() == [1, 0, 1]


def test_identical_dims_that_differ_are_named(stock, tmp_path):
    for step in range(2):
        part = xr.Dataset({"v": (("t", "x"), [[step]])}, {"t": [step], "x": [step + 5]})
        part.to_netcdf(tmp_path / f"{step}.nc")
    inputs = singles(sorted(tmp_path.iterdir()))
    with pytest.warns(hdfref.HdfrefWarning, match="identical_dims"):
        got = stock(MultiZarrToZarr(inputs, concat_dims="t", identical_dims=["x"]).translate())
    assert got.x.values.tolist() == [5]


def test_storage_options_reach_the_files(server, days, oracle):
    options = {"headers": {"X-Key": "open"}}
    urls = [f"{server}/days/{day.name}" for day in days]
    inputs = singles(urls, storage_options=options, inline_threshold=0)
    with pytest.raises(hdfref.AccessError):
        MultiZarrToZarr(inputs, concat_dims="time").translate()
    refs = MultiZarrToZarr(
        inputs, concat_dims="time", remote_protocol="http", remote_options=options
    ).translate()
    assert_equal(xr.load_dataset(refs, engine="hdfref", trust=server, **options), oracle(days))


def test_the_options_of_s3fs_sign_requests(server, days):
    options = {"secret": "s", "client_kwargs": {"endpoint_url": server, "region_name": "here"}}
    [refs] = singles(["s3://days/day_1.nc"], storage_options=options | {"key": "open"})
    assert refs["refs"]["tas/0.0.0"][0] == "s3://days/day_1.nc"
    with pytest.raises(hdfref.AccessError):
        singles(["s3://days/day_1.nc"], storage_options=options | {"key": "shut"})


def test_other_protocols_go_through_fsspec(days, oracle, stock):
    urls = [f"memory://samples/{day.name}" for day in days]
    fsspec.filesystem("memory").pipe(
        {url: day.read_bytes() for url, day in zip(urls, days, strict=True)}
    )
    combined = MultiZarrToZarr(singles(urls), concat_dims="time", remote_protocol="memory")
    assert_equal(stock(combined.translate()), oracle(days))


def test_what_is_not_honoured_is_an_error(days):
    with pytest.raises(TypeError, match="coo_dtypes"):
        MultiZarrToZarr([], concat_dims="time", coo_dtypes={})
    with pytest.raises(hdfref.ArgumentError, match="vlen_encode"):
        SingleHdf5ToZarr(days[0], vlen_encode="null")
    with pytest.raises(hdfref.ArgumentError, match="use_ssl"):
        SingleHdf5ToZarr(days[0], storage_options={"use_ssl": False})
    with pytest.raises(hdfref.ArgumentError, match="remote_protocol"):
        MultiZarrToZarr(singles(days), concat_dims="time", remote_protocol="s3").translate()


def test_preprocess_and_postprocess_see_the_references(days, oracle, stock):
    def preprocess(refs):
        drop("lon")(refs)
        for key in [key for key in refs if key.startswith("tas/")]:
            refs[key.replace("tas/", "t2m/")] = refs.pop(key)

    def postprocess(refs):
        return refs | {".zattrs": json.dumps(json.loads(refs[".zattrs"]) | {"by": "me"}).encode()}

    combined = MultiZarrToZarr(
        singles(days), concat_dims="time", preprocess=preprocess, postprocess=postprocess
    )
    got = stock(combined.translate())
    assert_equal(got, oracle(days).drop_vars("lon").rename(tas="t2m"))
    assert got.attrs["by"] == "me"
