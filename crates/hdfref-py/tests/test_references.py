import gzip
import io
import multiprocessing
import pickle
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import hdfref
import pytest
import xarray as xr
from xarray.testing import assert_equal, assert_identical


def test_a_set_is_saved_pickled_and_turned_into_a_dict(days, oracle, stock, tmp_path):
    refs, want = hdfref.combine(reversed(days), concat="time"), oracle(days)
    assert refs.inputs == list(map(str, days))
    assert refs.arrays["/tas"] == want.tas.shape
    summary = refs.save(tmp_path / "days.json", max_copy="1MiB")
    assert (summary.inputs, summary.zarr, summary.copied_bytes) == (4, 2, 0)
    assert_identical(stock(tmp_path / "days.json"), want)
    assert_identical(stock(refs.to_dict()), want)
    assert_identical(pickle.loads(pickle.dumps(refs)).open_dataset().load(), want)
    refs.pack(tmp_path / "days.nc")
    assert_identical(xr.load_dataset(tmp_path / "days.nc", engine="netcdf4"), want)


def test_update_follows_a_folder_and_reports_bad_files(days, oracle, stock, tmp_path):
    (folder := tmp_path / "days").mkdir()
    first, _ = (shutil.copy(day, folder) for day in days[:2])
    hdfref.combine(folder, concat="time").save(saved := tmp_path / "days.json")
    added = [shutil.copy(day, folder) for day in days[2:]]
    (bad := folder / "day_5.nc").write_text("<html>Try again later</html>")
    Path(first).unlink()
    with pytest.raises(hdfref.NotFoundError, match="prune=True"):
        hdfref.update(saved, skip_bad=True)
    with pytest.warns(hdfref.HdfrefWarning, match=bad.name):
        done = hdfref.update(saved, skip_bad=True, prune=True)
    assert (list(done.added), list(done.removed)) == (added, [first])
    assert len(done.report.skipped) == 1 and str(bad) in str(done.report.skipped)
    assert_identical(stock(saved), oracle(days[1:]))


def test_a_pickle_of_version_1_still_loads(days, oracle):
    refs = pickle.loads(Path(__file__).with_name("version_1.pickle").read_bytes())
    assert_identical(refs.open_dataset().load(), oracle(days[:1]))


def test_a_later_pickle_is_refused(days):
    state = hdfref.index(days[0]).__getstate__()
    with pytest.raises(hdfref.UnsupportedError, match="upgrade"):
        object.__new__(hdfref.ReferenceSet).__setstate__((2, *state[1:]))


def test_every_kind_of_input_joins(days, oracle):
    inputs = [hdfref.index(days[0]), days[1].read_bytes(), io.BytesIO(days[2].read_bytes())]
    refs = hdfref.combine([*inputs, hdfref.index(days[3]).to_dict()], concat="time")
    assert_identical(pickle.loads(pickle.dumps(refs)).open_dataset().load(), oracle(days))


def test_references_point_only_where_the_bytes_are(days, oracle, stock, tmp_path):
    with days[0].open("rb") as file:
        assert hdfref.index(file).inputs == [str(days[0])]
    assert_identical(
        stock(hdfref.index(days[0].read_bytes(), url=days[0]).to_dict()), oracle(days[:1])
    )
    (tmp_path / "day.gz").write_bytes(gzip.compress(days[0].read_bytes()))
    with gzip.open(tmp_path / "day.gz") as file, pytest.raises(hdfref.ArgumentError, match="url="):
        hdfref.index(file).to_dict()


def test_urls_keep_their_secrets_for_reading_only(server, days, oracle):
    urls = [f"{server}/days/{day.name}" for day in days]
    with pytest.raises(PermissionError):
        hdfref.index(urls[0])
    signed = hdfref.combine([f"{url}?token=open" for url in urls], concat="time")
    assert "token" not in str(signed.to_dict())
    for refs in (signed, hdfref.combine(urls, concat="time", headers={"X-Key": "open"})):
        assert_identical(pickle.loads(pickle.dumps(refs)).open_dataset().load(), oracle(days))


def test_options_are_the_flags(days, oracle):
    refs = hdfref.combine(days[:1], label={"member": ["a"]}, drop="lon")
    assert refs.arrays["/tas"] == (1, 1, 16, 24)
    assert "/lon" not in refs.arrays
    grown = hdfref.combine(days[:2], concat="time").append(days, concat="time")
    assert_equal(grown.open_dataset(), oracle(days))


def test_errors_have_types(days, years, tmp_path):
    cut = tmp_path / "cut.nc"
    cut.write_bytes(days[0].read_bytes()[:3000])
    with pytest.raises(hdfref.FormatError) as caught:
        hdfref.index(cut)
    assert pickle.loads(pickle.dumps(caught.value)).file == str(cut)
    with pytest.raises(FileNotFoundError, match="absent.nc"):
        hdfref.index(tmp_path / "absent.nc")
    with pytest.raises(hdfref.ConflictError, match="lat"):
        hdfref.combine([days[0], years[0]], concat="time")
    with pytest.raises(hdfref.LimitError, match='engine="hdfref"'):
        hdfref.combine(years, concat="time").to_dict(max_copy=0)
    with pytest.raises(hdfref.ArgumentError, match="overlap"):
        hdfref.combine(days, overlap="both")
    with pytest.raises(TypeError, match="concat_dim"):
        hdfref.combine(days, concat_dim="time")
    refs = hdfref.index(shutil.copy(days[0], cut))
    refs.verify(deep=True)
    cut.write_bytes(b"gone")
    with pytest.raises(hdfref.ChangedError):
        refs.open_dataset().load()


def test_ctrl_c_stops_the_work(days):
    """The signal arrives during a read, which goes on only once Python has handled it."""
    handled, reads = threading.Event(), set()

    class Interrupting(io.BytesIO):
        def read(self, size):
            if not reads:
                signal.raise_signal(signal.SIGINT)
            reads.add(id(self))
            assert handled.wait(120)
            threading.Event().wait(0.01)
            return super().read(size)

    def interrupt(*details):
        handled.set()
        raise KeyboardInterrupt

    files = [Interrupting(days[0].read_bytes()) for _ in range(1000)]
    before = signal.signal(signal.SIGINT, interrupt)
    try:
        with pytest.raises(KeyboardInterrupt):
            hdfref.combine(files, concat="time", jobs=1)
    finally:
        signal.signal(signal.SIGINT, before)
    assert 0 < len(reads) < len(files)


def count_steps(days):
    return hdfref.combine(days, concat="time").arrays["/time"]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_has_threads_of_its_own(days):
    assert count_steps(days) == (4,)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(count_steps, [days]).get(120) == (4,)


def test_importing_loads_no_other_package():
    probe = "import sys, hdfref; sys.exit(bool({'numpy', 'xarray', 'dask'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", probe], check=True)


def test_the_command_keeps_its_exit_status(tmp_path):
    for words, status in ((["--version"], 0), (["ls", tmp_path / "absent"], 1), (["what"], 2)):
        done = subprocess.run([sys.executable, "-m", "hdfref", *words], capture_output=True)
        assert done.returncode == status


def _verify_inherited():
    _INHERITED[0].verify(deep=True)


_INHERITED = []


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_has_connections_of_its_own(server):
    _INHERITED[:] = [hdfref.index(f"{server}/days/day_1.nc", headers={"X-Key": "open"})]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        pool.apply_async(_verify_inherited).get(timeout=60)
    _verify_inherited()
