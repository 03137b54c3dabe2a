"""HDF4, HDF-EOS, DMR++ and archives, against libhdf4, libhdf5 and GDAL."""

import bz2
import gzip
import json
import os
import shutil
import subprocess
import tarfile
import zipfile
from pathlib import Path

import h5py
import numpy as np
import pyproj
import pytest
import xarray as xr
from pyhdf.SD import SD, SDC
from test_selection import counting

FORMATS = Path(__file__).resolve().parents[1] / "testdata/formats"
GRID = "MODIS_Grid_16DAY_1km_VI"


@pytest.mark.parametrize("name", ["storage.hdf", "chunked.hdf"])
def test_hdf4_values_equal_libhdf4s(hdfref, open_zarr, tmp_path, monkeypatch, name):
    monkeypatch.chdir(FORMATS)
    hdfref("index", name, "--inline-below", 0, "--zarr", 2, "-o", tmp_path / "refs.json")
    hdfref("pack", name, "--drop", "stations", "-o", tmp_path / "packed.nc")
    root, file = open_zarr(tmp_path / "refs.json"), SD(name)
    assert root.attrs["title"] == file.title
    with h5py.File(tmp_path / "packed.nc") as packed:
        for stored in file.datasets():
            path = "outer/inner/a%2Fb" if stored == "a/b" else stored
            expected = file.select(stored).get()
            np.testing.assert_array_equal(json.loads(hdfref("read", name, path).stdout), expected)
            if stored != "a/b":
                np.testing.assert_array_equal(root[path][...], expected)
                np.testing.assert_array_equal(packed[path][...], expected)
    assert root["outer/inner/stations"][...].tolist() == [
        (7, 0.5, 1.5, b"abc"),
        (8, 2.5, 3.5, b"def"),
    ]
    assert root["times"][...].tolist() == [1, 2, 4]
    refs = json.loads((tmp_path / "refs.json").read_text())["refs"]
    assert all(isinstance(refs[f"{it}/0.0"], list) for it in ("plain", "deflate", "external"))


def test_scattered_descriptors_take_few_requests(hdfref, tmp_path):
    file = SD(str(path := tmp_path / "long.hdf"), SDC.WRITE | SDC.CREATE)
    for number in range(200):
        array = file.create(f"v{number}", SDC.FLOAT32, (5000,))
        array.setcompress(SDC.COMP_DEFLATE, 1)
        array[:] = np.random.default_rng(number).random(5000, "f4")
        array.endaccess()
    file.end()
    with counting(path) as (url, sent):
        assert "200 arrays" in hdfref("index", url, "-o", tmp_path / "refs.json").stderr
    assert len(sent) <= 8


def gdal(*command):
    prefix = Path(shutil.which("gdalinfo")).parents[1]
    environment = os.environ | {"PROJ_DATA": str(prefix / "share/proj")}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    return done.stdout


def test_tiles_and_dates_make_gdals_mosaic(hdfref, load_refs, tmp_path):
    refs, label = tmp_path / "refs.json", "time=name:A%Y%j"
    hdfref(
        "combine",
        FORMATS / "tiles",
        "--label",
        label,
        "--concat",
        "YDim",
        "--concat",
        "XDim",
        "-o",
        refs,
    )
    ours = load_refs(refs, group=GRID)
    assert ours["NDVI"].dims == ("time", "YDim", "XDim")
    for step, day in enumerate(("001", "017")):
        fields = [
            f'HDF4_EOS:EOS_GRID:"{it}":{GRID}:NDVI' for it in FORMATS.glob(f"tiles/A2020{day}*")
        ]
        gdal("gdalbuildvrt", mosaic := tmp_path / "mosaic.vrt", *fields)
        cells = np.loadtxt(
            gdal("gdal_translate", "-q", "-of", "XYZ", mosaic, "/vsistdout/").splitlines()
        )
        x, y, stored = cells.T.reshape(3, 48, 48)
        np.testing.assert_allclose(ours["XDim"], x[0], rtol=0, atol=1e-3)
        np.testing.assert_allclose(ours["YDim"], y[:, 0], rtol=0, atol=1e-3)
        physical = np.where(stored == -3000, np.nan, stored / 10000)
        np.testing.assert_allclose(ours["NDVI"][step], physical)
    theirs = pyproj.CRS(json.loads(gdal("gdalinfo", "-json", mosaic))["coordinateSystem"]["wkt"])
    mapping = pyproj.CRS.from_cf(ours[ours["NDVI"].grid_mapping].attrs)
    places = [pyproj.Proj(crs)(x, y, inverse=True) for crs in (mapping, theirs)]
    np.testing.assert_allclose(*places, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("product", "scale", "offset", "is_calibrated", "physical"),
    [
        ("MOD06_L2", 0.01, -15000.0, False, 0.01 * (200 + 15000)),
        ("MOD11A1", 0.002, 0.49, True, 200 * 0.002 + 0.49),
        ("MYD09GA", 10000.0, 0.0, True, 200 / 10000),
        ("MYD09GA", 25.0, 0.0, False, 200 * 25),
        ("MYD21A2", 1.0, -65.0, True, 200 - 65),
        ("MOD13C2", 10000.0, 0.0, True, 200 / 10000),
        ("MOD09Q1", 0.0001, 0.0, True, 200 * 0.0001),
        ("other", 0.5, 4.0, True, 0.5 * (200 - 4)),
        ("other", 0.5, 0.0, False, 100),
        ("other", 0.5, 4.0, False, None),
        ("other", 100.0, 0.0, True, None),
    ],
)
def test_packing_follows_the_product(
    hdfref, load_refs, tmp_path, product, scale, offset, is_calibrated, physical
):
    file = SD(str(tmp_path / "a.hdf"), SDC.WRITE | SDC.CREATE)
    file.attr("CoreMetadata.0").set(SDC.CHAR8, f'OBJECT = SHORTNAME\n VALUE = "{product}"\n')
    array = file.create("v", SDC.INT16, (1,))
    array[:], array.scale_factor, array.add_offset = [200], scale, offset
    if is_calibrated:
        array.setcal(scale, 0.0, offset, 0.0, SDC.FLOAT32)
    file.end()
    said = hdfref("index", tmp_path / "a.hdf", "-o", tmp_path / "refs.json").stderr
    found = load_refs(tmp_path / "refs.json")["v"]
    assert found.item() == pytest.approx(physical or 200)
    assert ("left unscaled" in said) == (physical is None)
    assert found.attrs.get("hdf4_scale_factor", found.encoding.get("scale_factor")) == scale


def test_a_factor_whose_offset_has_another_name_is_not_applied(hdfref, load_refs, tmp_path):
    file = SD(str(tmp_path / "a.hdf"), SDC.WRITE | SDC.CREATE)
    array = file.create("sst", SDC.INT16, (1,))
    array[:], array.scale_factor, array.add_off = [200], 0.075, -3.0
    file.end()
    said = hdfref("index", tmp_path / "a.hdf", "-o", tmp_path / "refs.json").stderr
    assert load_refs(tmp_path / "refs.json")["sst"].item() == 200
    assert "left unscaled" in said


def test_eos5_fields_get_their_dimensions_and_places(hdfref, load_refs, tmp_path):
    def fields(structure):
        group = f"HDFEOS/{structure}/Data Fields"
        hdfref("index", FORMATS / "eos5.he5", "--group", group, "-o", tmp_path / "refs.json")
        return load_refs(tmp_path / "refs.json")["Ozone"]

    grid, swath = fields("GRIDS/Maps"), fields("SWATHS/Orbit")
    np.testing.assert_allclose(grid["XDim"], np.arange(-12, 12))
    np.testing.assert_allclose(grid["YDim"], np.arange(58.75, 0, -2.5))
    assert swath.dims == ("nTimes", "nXtrack")
    np.testing.assert_array_equal(swath["Longitude"], np.arange(9).reshape(3, 3) + 1)


def test_sidecars_combine_without_their_granules_being_parsed(hdfref, load_refs, tmp_path):
    expected = []
    for day in (1, 17):
        granule = FORMATS / f"granule_{day}.h5"
        with h5py.File(granule) as file:
            expected.append(file["rain"][0])
        (tmp_path / granule.name).write_bytes(bytes(8) + granule.read_bytes()[8:])
        shutil.copy(f"{granule}.dmrpp", tmp_path)
    hdfref("combine", tmp_path / "*.dmrpp", "-o", tmp_path / "refs.json")
    found = load_refs(tmp_path / "refs.json", mask_and_scale=False)
    np.testing.assert_array_equal(found["rain"], expected)
    assert (found["time"].values.tolist(), found["rain"].comment) == ([1, 17], "a < b")
    assert load_refs(tmp_path / "refs.json", group="extra")["pair"].values.tolist() == [1, 2]


def test_a_remote_sidecar_may_not_name_a_local_file(hdfref, tmp_path):
    text = (FORMATS / "granule_1.h5.dmrpp").read_text()
    local = (FORMATS / "granule_1.h5").as_uri()
    (sidecar := tmp_path / "a.dmrpp").write_text(text.replace("DATA_ACCESS_URL", local))
    assert json.loads(hdfref("read", sidecar, "time").stdout) == [1]
    with counting(sidecar) as (url, _):
        assert "--allow-outside" in hdfref.fails("read", url, "time")


@pytest.fixture(scope="module")
def days(samples):
    paths = sorted((samples / "days").glob("*.nc"))
    return paths, xr.concat(map(xr.load_dataset, paths), "time", data_vars="minimal")


def archived(path, members, **options):
    """The members lie in a folder whose name is too long for tar's own field."""
    is_zip = path.suffix == ".zip"
    mode = "w:gz" if path.suffix == ".tgz" else "w"
    with (zipfile.ZipFile if is_zip else tarfile.open)(path, mode, **options) as archive:
        for member in [*members, Path(__file__)]:
            (archive.write if is_zip else archive.add)(member, f"{'long' * 30}/{member.name}")
    return path


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.tar", {"format": tarfile.PAX_FORMAT}),
        ("a.tar", {"format": tarfile.GNU_FORMAT}),
        ("a.tar", {"format": tarfile.USTAR_FORMAT}),
        ("a.zip", {}),
    ],
)
def test_references_point_into_an_archive(hdfref, load_refs, days, tmp_path, name, options):
    archive, refs = archived(tmp_path / name, days[0], **options), tmp_path / "refs.json"
    hdfref("combine", f"{archive}::*.nc", "-o", refs)
    xr.testing.assert_equal(load_refs(refs), days[1])
    targets = {
        it[0] for it in json.loads(refs.read_text())["refs"].values() if isinstance(it, list)
    }
    assert targets == {str(archive)}
    hdfref("verify", refs)
    os.utime(archive, (1, 1))
    if archive.suffix == ".zip":
        hdfref("verify", refs)
    else:
        assert "changed" in hdfref.fails("verify", refs)
    size, last = archive.stat().st_size, tmp_path / days[0][-1].name
    last.write_bytes(days[0][-1].read_bytes()[:-1] + b"?")
    assert archived(archive, [*days[0][:-1], last], **options).stat().st_size == size
    assert "changed" in hdfref.fails("pack", refs, "-o", tmp_path / "packed.nc")
    archive.write_bytes(archive.read_bytes()[:-20_000])
    assert "copy the file again" in hdfref.fails("combine", f"{archive}::*.nc", "-o", refs)


def test_what_is_compressed_is_packed_but_not_pointed_into(hdfref, days, tmp_path):
    for number, path in enumerate(days[0]):
        module, ending = ((gzip, "gz"), (bz2, "bz2"))[number % 2]
        (tmp_path / f"{path.name}.{ending}").write_bytes(module.compress(path.read_bytes()))
    zipped = archived(tmp_path / "a.zip", days[0], compression=zipfile.ZIP_DEFLATED)
    for given in (
        tmp_path / "*.nc.*",
        f"{zipped}::*",
        f"{archived(tmp_path / 'a.tgz', days[0])}::*",
    ):
        hdfref("pack", given, "-o", tmp_path / "packed.nc")
        xr.testing.assert_equal(xr.load_dataset(tmp_path / "packed.nc"), days[1])
        assert "cannot point into" in hdfref.fails("combine", given, "-o", tmp_path / "refs.json")
    first = tmp_path / f"{days[0][0].name}.gz"
    assert "time" in hdfref("ls", first).stdout
    assert "--max-chunk-size" in hdfref.fails("ls", first, "--max-chunk-size", first.stat().st_size)
