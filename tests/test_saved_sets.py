"""Sets that a release stored still open whole. testdata/scripts/saved_sets.py wrote them."""

from pathlib import Path

import pytest
from test_pack import through_netcdf4

SETS = sorted((Path(__file__).resolve().parents[1] / "testdata/saved").glob("*/zarr*"))


def test_every_format_has_a_set():
    assert {saved.name for saved in SETS} == {"zarr2.json", "zarr3.json", "zarr2.parquet"}


@pytest.mark.parametrize("saved", SETS, ids=lambda saved: f"{saved.parent.name}/{saved.name}")
def test_a_stored_set_packs_to_what_netcdf4_wrote(hdfref, saved, tmp_path):
    moved, packed = tmp_path / "moved.json", tmp_path / "packed.nc"
    prefix = f"/archive={saved.parent}"
    hdfref("convert", saved, "--replace-prefix", prefix, "--inline-below", 0, "-o", moved)
    hdfref("pack", moved, "-o", packed)
    assert through_netcdf4(packed) == through_netcdf4(saved.with_name("whole.nc"))
