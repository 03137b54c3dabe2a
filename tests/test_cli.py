"""`ls`, `read`, inputs and outputs, as a user meets them."""

import json
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest


@pytest.fixture(scope="module")
def cubes(tmp_path_factory):
    """24 MB, which is several tiles, in each layout."""
    values = np.arange(6 * 1000 * 1001, dtype="i4").reshape(6, 1000, 1001)
    with h5py.File(path := tmp_path_factory.mktemp("cubes") / "cubes.h5", "w") as h5:
        h5["flat"] = values
        h5.create_dataset("maps", data=values, chunks=(1, 300, 500), compression="lzf")
        h5.create_dataset("series", data=values.astype(">i4"), chunks=(6, 70, 70))
    return path, values


@pytest.mark.parametrize("name", ["flat", "maps", "series"])
@pytest.mark.parametrize("text", [":", "1:5,3::7,::400", "...,-1", "2,5,7", "::5,-3:2000", "3:3"])
def test_slices_are_numpys(hdfref, cubes, tmp_path, name, text):
    path, values = cubes
    want = eval(f"values[{text}]")
    hdfref("read", path, name, "--slice", text, "-o", tmp_path / "out.npy")
    got = np.load(tmp_path / "out.npy")
    assert got.shape == want.shape and np.array_equal(got, want)
    if want.size < 10_000:
        assert json.loads(hdfref("read", path, name, "--slice", text).stdout) == want.tolist()


def test_wrong_slices_are_named(hdfref, cubes):
    assert "[6, 1000, 1001]" in hdfref.fails("read", cubes[0], "flat", "--slice", "6")
    assert "more axes" in hdfref.fails("read", cubes[0], "flat", "--slice", "0,0,0,0")
    assert "step" in hdfref("read", cubes[0], "flat", "--slice", "::-1", status=2).stderr


def test_ls_shows_a_tree(hdfref, samples):
    shown = hdfref("ls", samples / "years/year_2004.nc").stdout
    with h5py.File(samples / "years/year_2004.nc") as h5:
        ratio = h5["tas"].nbytes / h5["tas"].id.get_storage_size()
    assert "└── tas  float32 (time: 366 unlimited, lat: 4, lon: 6)  chunks 31×2×6, shuffle" in shown
    assert f"ratio {ratio:.1f}" in shown and 'units = "K"' in shown


def test_lists_globs_and_folders_name_the_same_inputs(hdfref, samples, tmp_path):
    files = sorted((samples / "days").iterdir())
    lines = "".join(f' "{path}" \r\n\r\n' for path in files)
    (tmp_path / "list.txt").write_bytes(f"\ufeff{lines}".encode())
    spellings = [
        files,
        [f"@{tmp_path / 'list.txt'}"],
        [samples / "days"],
        [samples / "d*/day_?.nc"],
    ]
    for number, inputs in enumerate(spellings):
        hdfref("combine", *inputs, "-o", tmp_path / f"{number}.json")
    first, *others = (json.loads(path.read_text())["refs"] for path in tmp_path.glob("*.json"))
    assert others == [first] * 3
    (tmp_path / "list.txt").write_text(str(files[0]), "utf-16")
    assert "UTF-8" in hdfref.fails(
        "combine", f"@{tmp_path / 'list.txt'}", "-o", tmp_path / "x.json"
    )


@pytest.mark.parametrize(
    ("command", "ending"), [(["index"], "json"), (["pack"], "nc"), (["read", "tas"], "npy")]
)
def test_an_output_that_is_the_input_is_refused(hdfref, samples, tmp_path, command, ending):
    path = Path(shutil.copy(samples / "days/day_1.nc", tmp_path / f"data.{ending}"))
    (link := tmp_path / f"link.{ending}").symlink_to(path)
    said = hdfref.fails(command[0], path, *command[1:], "-o", link)
    assert "overwrite" in said
    assert path.read_bytes() == (samples / "days/day_1.nc").read_bytes()


def test_a_folder_that_is_no_set_is_not_replaced(hdfref, samples, tmp_path):
    (tmp_path / "mine.parquet").mkdir()
    (tmp_path / "mine.parquet/notes").write_text("mine")
    hdfref.fails("index", samples / "days/day_1.nc", "-o", tmp_path / "mine.parquet")
    assert (tmp_path / "mine.parquet/notes").read_text() == "mine"


@pytest.mark.parametrize("killed", [False, True])
@pytest.mark.parametrize(("command", "name"), [("combine", "out.json"), ("pack", "out.nc")])
def test_a_full_disk_or_a_kill_leaves_the_output_as_it_was(
    hdfref, samples, tmp_path, command, name, killed
):
    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if killed else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    (out := tmp_path / name).write_text("earlier")
    status = -signal.SIGXFSZ if killed else 1
    done = hdfref(command, samples / "days", "-o", out, status=status, preexec_fn=little_room)
    assert out.read_text() == "earlier"
    if not killed:
        assert name in done.stderr and "too large" in done.stderr
        assert list(tmp_path.iterdir()) == [out]


def test_a_closed_pipe_is_no_error(hdfref, cubes):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([hdfref.path, "read", cubes[0], "flat"], **pipes) as process:
        assert process.stdout.read(7) == b"[[[0, 1"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
